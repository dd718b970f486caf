//! The figures of one run, as a comparison would take them. A history keeps these.

use warplens_analysis::{RowRef, Rules, Summary};

use super::{Per, RowKind, compare};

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
        let own = compare(run, &[run], rules);
        let (whole_ns, gpu_ns) =
            (own.whole.filter(|_| own.has_clock).and_then(|it| it.ns), own.gpu().and_then(|it| it.ns));
        let figure = |it: super::ComparedRow| {
            Some(RowFigure {
                ns: it.change_per_step_or_call().ns?,
                kind: it.kind,
                name: it.name,
                title: it.title,
                row: it.row,
            })
        };
        let mut rows: Vec<RowFigure> = own.rows.into_iter().filter_map(figure).collect();
        rows.sort_by(|a, b| b.ns.total_cmp(&a.ns));
        RunFigures { per: own.per, whole_ns, gpu_ns, rows }
    }
}
