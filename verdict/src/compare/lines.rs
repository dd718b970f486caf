//! Lines up each row of the run with the same row of each baseline.

use rustc_hash::{FxHashMap, FxHashSet};
use warplens_analysis::identity::Match;
use warplens_analysis::numbers::median;
use warplens_analysis::{Row, RowId, Rules, Table, identity};

use super::sides::{Side, Sides};

const TABLES: [Table; 6] = [Table::Kernels, Table::Graphs, Table::Memory, Table::Ranges, Table::Mpi, Table::Api];
/// An older baseline has other kernels than the reference if this share of their time has no partner.
const OTHER_KERNELS_SHARE: f64 = 0.01;
/// A kernel outside the main loop is compared if it has this share of the time of all kernels.
const OUTSIDE_SHARE: f64 = 0.1;

/// One row on all sides. The run has it, or the reference baseline does.
pub(super) struct Line<'a> {
    pub sides: &'a Sides<'a>,
    pub table: Table,
    pub title: String,
    pub row: Option<&'a Row>,
    /// One for each baseline. If the reference lacks it, all do.
    pub baselines: Vec<Option<&'a Row>>,
    pub guessed: bool,
    pub is_on_device: bool,
    /// It runs in no steady step, so `sides` are the whole runs.
    pub is_outside: bool,
}

impl<'a> Line<'a> {
    /// The row in the reference.
    pub fn baseline(&self) -> Option<&'a Row> {
        self.baselines[0]
    }

    pub fn any(&self) -> &'a Row {
        self.row.or(self.baseline()).expect("a line is made from a row")
    }

    /// The baselines that have it.
    pub fn before(&self) -> impl Iterator<Item = (&'a Side<'a>, &'a Row)> {
        self.sides.baselines.iter().zip(&self.baselines).filter_map(|(side, row)| Some((side, (*row)?)))
    }

    /// A figure's median over the baselines, and its value in the run.
    pub fn both(&self, figure: impl Fn(&Side<'_>, &Row) -> Option<f64>) -> Option<(f64, f64)> {
        let before: Vec<f64> = self.before().filter_map(|(side, row)| figure(side, row)).collect();
        (!before.is_empty()).then(|| median(before)).zip(figure(&self.sides.run, self.row?))
    }

    /// Its calls in the run and in the baselines, zero where it is absent.
    pub fn calls(&self) -> [f64; 2] {
        let now = self.row.map_or(0.0, |row| self.sides.run.each(row, row.count));
        [now, median(self.before().map(|(side, row)| side.each(row, row.count)))]
    }
}

pub(super) fn all<'a>(sides: &'a Sides<'a>, whole_run: Option<&'a Sides<'a>>, rules: &Rules) -> Vec<Line<'a>> {
    let in_loop = TABLES.into_iter().flat_map(|table| of_table(sides, table, rules));
    in_loop.chain(whole_run.into_iter().flat_map(|whole_run| outside_loop(sides, whole_run, rules))).collect()
}

pub(super) fn of_table<'a>(sides: &'a Sides<'a>, table: Table, rules: &Rules) -> Vec<Line<'a>> {
    let (new, old) = (sides.run.tables.rows(table), sides.baselines[0].tables.rows(table));
    let older: Vec<Vec<Option<&Row>>> = sides.baselines[1..].iter().map(|side| follow(table, old, side)).collect();
    let baselines = |at: Option<usize>| {
        let older = older.iter().map(|rows| rows[at?]);
        std::iter::once(at.map(|at| &old[at])).chain(older).collect()
    };
    let line = |side: &Side<'_>, own: &Row, title, row, at, guessed| {
        let is_on_device = side.is_on_device(table, own);
        Line { sides, table, title, row, baselines: baselines(at), guessed, is_on_device, is_outside: false }
    };

    let (found, mut is_kept) = (find(table, new, old), vec![false; old.len()]);
    found.iter().flatten().for_each(|found| is_kept[found.baseline] = true);
    let present = new.iter().zip(sides.run.tables.titles(table)).zip(found).map(|((row, title), found)| {
        line(
            &sides.run,
            row,
            title,
            Some(row),
            found.map(|found| found.baseline),
            found.is_some_and(|found| found.guessed),
        )
    });
    let removed = sides.baselines[0].tables.titles(table).into_iter().enumerate().filter(|&(at, _)| !is_kept[at]);
    let removed = removed.map(|(at, title)| line(&sides.baselines[0], &old[at], title, None, Some(at), false));

    let is_ignored = |line: &Line<'_>| line.row.into_iter().chain(line.baseline()).any(|row| rules.ignores(table, row));
    present.chain(removed).filter(|line| !is_ignored(line)).collect()
}

/// The reference's rows in an older baseline. If kernels were fused or split in between, a name there is other work.
fn follow<'a>(table: Table, reference: &[Row], older: &Side<'a>) -> Vec<Option<&'a Row>> {
    let rows = older.tables.rows(table);
    let twins: Vec<Option<&Row>> =
        find(table, reference, rows).into_iter().map(|found| Some(&rows[found?.baseline])).collect();
    let time = |rows: &mut dyn Iterator<Item = &Row>| rows.map(|row| row.total_ns as f64).sum::<f64>().max(1.0);
    let paired = reference.iter().zip(&twins).filter_map(|(row, twin)| twin.and(Some(row)));
    let shares = [
        time(&mut { paired }) / time(&mut reference.iter()),
        time(&mut twins.iter().copied().flatten()) / time(&mut rows.iter()),
    ];
    let has_other_kernels = table == Table::Kernels && shares.iter().any(|share| 1.0 - share > OTHER_KERNELS_SHARE);
    if has_other_kernels { vec![None; reference.len()] } else { twins }
}

/// The large kernels of the run's other phases. Those that come and go before the loop are a library's tuning.
fn outside_loop<'a>(sides: &Sides<'_>, whole_run: &'a Sides<'a>, rules: &Rules) -> Vec<Line<'a>> {
    let about = |side: &Side<'_>| {
        let in_loop: FxHashSet<RowId> = side.tables.rows(Table::Kernels).iter().map(Row::id).collect();
        let all_ns: f64 = side.summary().whole.rows(Table::Kernels).iter().map(|row| row.total_ns as f64).sum();
        (in_loop, all_ns, side.summary().steps().map_or(0, |steps| steps.steady.end))
    };
    let both = [about(&sides.run), about(&sides.baselines[0])];
    let length = sides.steps().map_or(1.0, |(new, old)| f64::from(new.count) / f64::from(old.count.max(1)));
    let is_a_phase = |line: &Line<'_>| {
        let rows = || [line.row, line.baseline()].into_iter().zip(&both).filter_map(|(row, about)| Some((row?, about)));
        let is_called_alike = line.row.zip(line.baseline()).is_some_and(|(new, old)| new.count == old.count);
        let is_as_long_as_the_loop =
            |(new, old): (&Row, &Row)| (new.count as f64 / old.count.max(1) as f64 / length).ln().abs() < 0.1;
        let is_resized = !is_called_alike && line.row.zip(line.baseline()).is_some_and(is_as_long_as_the_loop);
        line.is_on_device
            && !is_resized
            && rows().all(|(row, (in_loop, ..))| !in_loop.contains(&row.id()))
            && rows().any(|(row, (_, all_ns, _))| row.total_ns as f64 >= OUTSIDE_SHARE * all_ns)
            && (is_called_alike || rows().all(|(row, (.., loop_end))| row.first_ns >= *loop_end))
    };
    let lines = of_table(whole_run, Table::Kernels, rules).into_iter().filter(is_a_phase);
    lines.map(|line| Line { is_outside: true, ..line }).collect()
}

pub(super) fn find(table: Table, rows: &[Row], among: &[Row]) -> Vec<Option<Match>> {
    if table == Table::Kernels {
        return identity::matches(rows, among);
    }
    let places: FxHashMap<RowId, usize> = among.iter().enumerate().map(|(at, row)| (row.id(), at)).collect();
    rows.iter().map(|row| places.get(&row.id()).map(|&baseline| Match { baseline, guessed: false })).collect()
}
