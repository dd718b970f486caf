//! The figures of one run, as a comparison takes them. A history keeps these.

use warplens_analysis::{Row, RowRef, Rules, Summary, Table, names};

use crate::compare::sides::Side;
use crate::{Per, RowKind};

const TABLES: [Table; 7] =
    [Table::Kernels, Table::Routines, Table::Graphs, Table::Memory, Table::Ranges, Table::Mpi, Table::Api];

pub struct RunFigures {
    pub per: Per,
    /// The time of a step, or of the run's work. `None` without timestamps.
    pub whole_ns: Option<f64>,
    pub gpu_ns: Option<f64>,
    /// Largest first.
    pub rows: Vec<RowFigure>,
}

pub struct RowFigure {
    pub kind: RowKind,
    pub name: String,
    pub title: String,
    pub row: Option<RowRef>,
    /// For one step or, without steps, one call.
    pub ns: f64,
}

impl RunFigures {
    pub fn of(run: &Summary, rules: &Rules) -> RunFigures {
        let side = run.loops.first().map_or_else(|| Side::of_run(run, 1.0), |main| Side::of_loop(run, main, 1.0));
        let per = if side.steps.is_some() { Per::Step } else { Per::Run };
        let each = |ns: f64, calls: f64| if per == Per::Run && calls > 0.0 { ns / calls } else { ns };
        let figure = |kind, name: &str, title, row, ns| RowFigure { kind, name: name.to_owned(), title, row, ns };
        let counts = |table, row: &Row| !rules.ignores(table, row);

        let (mut rows, mut launches) = (Vec::new(), 0.0);
        for table in TABLES {
            let titled = side.tables.rows(table).iter().zip(side.tables.titles(table));
            for (row, title) in titled.filter(|(row, _)| counts(table, row)) {
                let (calls, reference) = (side.each(row, row.count), Some(RowRef { table, id: row.id() }));
                let title = if table == Table::Routines { names::clip(&title, 72) } else { title };
                launches += if side.is_on_device(table, row) { calls } else { 0.0 };
                rows.push(figure(RowKind::of(table), &row.name, title, reference, each(side.time(row).mean(), calls)));
            }
        }
        for routine in side.timing.routines.iter().filter(|routine| counts(Table::Functions, &routine.row())) {
            let (row, table) = (routine.row(), Table::Functions);
            rows.push(figure(
                RowKind::Function,
                &row.name,
                row.title(table),
                Some(RowRef { table, id: row.id() }),
                routine.ns,
            ));
        }
        for steps in run.loops.iter().skip(1).map(|other| &other.steps) {
            rows.push(figure(RowKind::Phase, &steps.name, steps.name.clone(), None, steps.mean_ns));
        }
        let gpu_ns = side.gpu_time(rules).map(|time| time.mean());
        let all_work = |ns| {
            figure(RowKind::Gpu, RowKind::ALL_GPU_WORK, RowKind::ALL_GPU_WORK.to_owned(), None, each(ns, launches))
        };
        rows.extend(gpu_ns.map(all_work));
        rows.sort_by(|a, b| b.ns.total_cmp(&a.ns));
        RunFigures { per, whole_ns: side.clock().map(|clock| clock.mean()), gpu_ns, rows }
    }
}
