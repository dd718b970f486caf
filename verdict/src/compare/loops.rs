//! Cuts two runs alike. Each found its loops without the other, and a range may have been renamed, wrapped, added or
//! removed in between.

use itertools::{Itertools, iproduct};
use warplens_analysis::thresholds::{MIN_ROUNDS, PHASE_SHARE, SAME_COUNT, SLIGHT};
use warplens_analysis::{Loop, Row, StepSource, Summary, Table, Tables};

use super::pairing::{find, time_share};

/// The loop of another run that does the same work.
#[derive(Clone, Copy)]
pub(crate) struct Partner {
    /// Indexes its loops.
    pub place: usize,
    /// One step of ours is this many of its steps. `None` if nothing tells whether the step or the run's length changed.
    pub scale: Option<f64>,
}

/// For each loop of `run`.
pub(crate) fn partners(run: &Summary, other: &Summary) -> Vec<Option<Partner>> {
    let likeness = |(at, place): (usize, usize)| {
        let (own, theirs) = (&run.loops[at], &other.loops[place]);
        let shares_work = || shared(&own.tables, &theirs.tables).min(shared(&theirs.tables, &own.tables)) >= 0.5;
        let is_rewritten =
            || (at, place) == (0, 0) && !runs_elsewhere(own, other, theirs) && !runs_elsewhere(theirs, run, own);
        let kind = has_one_name(own, theirs)
            .then_some(0)
            .or_else(|| shares_work().then_some(1))
            .or_else(|| is_rewritten().then_some(2))?;
        Some((kind, own.steps.count.abs_diff(theirs.steps.count), at, place))
    };
    let mut found = vec![None::<Partner>; run.loops.len()];
    for (.., at, place) in iproduct!(0..run.loops.len(), 0..other.loops.len()).filter_map(likeness).sorted() {
        if found[at].is_none() && found.iter().flatten().all(|taken| taken.place != place) {
            found[at] = Some(Partner { place, scale: scale(&run.loops[at], &other.loops[place]) });
        }
    }
    found
}

/// Whether `side` did nothing but what `other` did before one of its loops got going.
pub(crate) fn ended_early(side: &Summary, other: &Summary) -> bool {
    let missed = |(theirs, _): (&Loop, _)| {
        let table = work_table(&theirs.tables);
        let (rows, others) = (side.whole.rows(table), other.whole.rows(table));
        let twins =
            rows.iter().zip(find(table, rows, others)).filter_map(|(row, it)| Some((row, &others[it?.baseline])));
        let twins = twins.collect_vec();
        let early = twins.iter().filter(|(_, twin)| twin.first_ns < theirs.steps.steady.start).map(|&(row, _)| row);
        let is_missing =
            |main: &Row| twins.iter().all(|(row, twin)| twin.id() != main.id() || 2 * row.count < main.count);
        let has_other_work = side.has_kernels() && !side.has(table);
        (rows.is_empty() || time_share(early, rows) > 1.0 - PHASE_SHARE)
            && !has_other_work
            && theirs.tables.rows(table).first().is_some_and(is_missing)
    };
    other.loops.iter().zip(partners(other, side)).filter(|(_, partner)| partner.is_none()).any(missed)
}

/// Whether the largest row of a loop is anywhere in the `other` run.
pub(crate) fn is_known_to(own: &Loop, other: &Summary) -> bool {
    has_largest(own, &other.whole)
}

fn has_largest(own: &Loop, tables: &Tables) -> bool {
    let table = work_table(&own.tables);
    twins(table, &own.tables, tables).next().is_some_and(|(row, _)| std::ptr::eq(row, &own.tables.rows(table)[0]))
}

fn has_one_name(a: &Loop, b: &Loop) -> bool {
    [a, b].iter().all(|own| own.steps.source == StepSource::Range) && a.steps.name == b.steps.name
}

fn work_table(tables: &Tables) -> Table {
    let found = [Table::Kernels, Table::Graphs, Table::Mpi].into_iter().find(|&table| !tables.rows(table).is_empty());
    found.unwrap_or(Table::Ranges)
}

/// The rows of `own` work that are surely among `theirs` too, largest first.
fn twins<'a>(table: Table, own: &'a Tables, theirs: &'a Tables) -> impl Iterator<Item = (&'a Row, &'a Row)> {
    let (rows, others) = (own.rows(table), theirs.rows(table));
    let pairs = rows.iter().zip(find(table, rows, others));
    pairs.filter_map(|(row, twin)| Some((row, &others[twin.filter(|twin| !twin.guessed || rows.len() == 1)?.baseline])))
}

fn shared(own: &Tables, theirs: &Tables) -> f64 {
    let table = work_table(own);
    time_share(twins(table, own, theirs).map(|(row, _)| row), own.rows(table))
}

/// Whether the largest row of a loop is in the `other` run too, but not in `their` loop.
fn runs_elsewhere(own: &Loop, other: &Summary, their: &Loop) -> bool {
    is_known_to(own, other) && !has_largest(own, &their.tables)
}

fn scale(own: &Loop, theirs: &Loop) -> Option<f64> {
    if has_one_name(own, theirs) || own.steps.count.abs_diff(theirs.steps.count) <= 1 {
        return Some(1.0);
    }
    // The work that is done least often is done once in an outermost step, so more iterations inside it are no longer run.
    let table = work_table(&own.tables);
    let least_ns = SLIGHT * own.tables.rows(table).iter().map(|row| row.total_ns as f64).sum::<f64>();
    let sets_pace = |&(new, old): &(&Row, &Row)| {
        new.total_ns as f64 >= least_ns && new.count.min(old.count) >= MIN_ROUNDS as u64 && do_equal_work(new, old)
    };
    let outermost = twins(table, &own.tables, &theirs.tables).filter(sets_pace).min_by_key(|(new, _)| new.count);
    let by_count = f64::from(theirs.steps.count) / f64::from(own.steps.count.max(1));
    let nearest = |ratio: f64, within: f64| {
        let distance = |scale: &f64| (ratio / scale).ln().abs();
        [1.0, by_count]
            .into_iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .filter(|it| distance(it) <= within)
    };
    match outermost.and_then(|(new, old)| Some(new.per_step?.calls / old.per_step?.calls)) {
        Some(ratio) => nearest(ratio, SAME_COUNT.ln()).filter(|&scale| scale == 1.0).or(Some(ratio)),
        // Either a step is a step, or the whole loops do the same. The time tells, unless it lies well between.
        None => {
            let ratio = (own.steps.mean_ns / theirs.steps.mean_ns.max(1.0)).clamp(by_count.min(1.0), by_count.max(1.0));
            nearest(ratio, SAME_COUNT.ln().max(by_count.ln().abs() / 3.0))
        }
    }
}

/// A kernel that is launched twice as often on half the data has been split, and its loop is no longer.
fn do_equal_work(new: &Row, old: &Row) -> bool {
    let threads = |row: &Row| -> Vec<f64> {
        let shapes =
            row.variants.iter().filter_map(|variant| variant.launch.and_then(|launch| launch.grid.zip(launch.block)));
        shapes.map(|(grid, block)| grid.into_iter().chain(block).map(f64::from).product()).collect()
    };
    let (new, old) = (threads(new), threads(old));
    new.is_empty() || old.is_empty() || iproduct!(new, old).any(|(one, other)| is_same_count(one, other))
}

/// A scale near 1 evens out the runs' lengths. What one step does is not to be scaled by it.
pub(crate) fn scale_of_counts(scale: f64) -> f64 {
    if is_same_count(scale, 1.0) { 1.0 } else { scale }
}

pub(crate) fn is_same_count(a: f64, b: f64) -> bool {
    a.max(b) <= SAME_COUNT * a.min(b)
}
