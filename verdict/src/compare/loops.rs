//! Relates the main loop of a run to that of a baseline. Each was found without the other, and a range may have been
//! renamed, wrapped, added or removed in between.

use warplens_analysis::{Row, StepSource, Steps, Summary, Table};

use super::lines;

/// Calls and thread counts within this factor of each other are equal.
const SAME_FACTOR: f64 = 1.15;
/// A ratio of calls holds for the loop if it does for this share of its time.
const AGREEING_SHARE: f64 = 0.8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    /// One of the run's steps is this many of the baseline's.
    Steps(f64),
    /// One side has no loop, or each has another phase for its main one.
    None,
    /// The counts differ, and nothing tells whether the step or the run's length changed.
    Unclear,
}

pub(super) fn relate(run: &Summary, baseline: &Summary) -> Relation {
    let (Some(new), Some(old)) = (run.steps(), baseline.steps()) else { return Relation::None };
    let is_named = |steps: &Steps| steps.source == StepSource::Range;
    if is_named(new) && is_named(old) && new.name == old.name {
        return Relation::Steps(1.0);
    }
    let tables = [Table::Kernels, Table::Graphs, Table::Mpi, Table::Ranges];
    let table = tables.into_iter().find(|&table| !run.main_tables().rows(table).is_empty()).unwrap_or(Table::Ranges);
    if is_outside_loop(run, baseline, table) || is_outside_loop(baseline, run, table) {
        return Relation::None;
    }
    if new.count.abs_diff(old.count) <= 1 {
        return Relation::Steps(1.0);
    }
    let by_count = f64::from(old.count) / f64::from(new.count.max(1));
    match ratio_of_calls(run, baseline, table) {
        Some(ratio) if (ratio / by_count).ln().abs() < ratio.ln().abs().min(SAME_FACTOR.ln()) => {
            Relation::Steps(by_count)
        }
        Some(ratio) => Relation::Steps(if is_same(ratio, 1.0) { 1.0 } else { ratio }),
        None => by_time(new.mean_ns / old.mean_ns.max(1.0), by_count),
    }
}

/// Whether the largest row of one side's loop is in the other side too, but not in its loop.
fn is_outside_loop(side: &Summary, other: &Summary, table: Table) -> bool {
    let Some(largest) = side.main_tables().rows(table).first() else { return false };
    let (rows, others) = (side.whole.rows(table), other.whole.rows(table));
    let twin = rows.iter().position(|row| row.id() == largest.id()).and_then(|at| lines::find(table, rows, others)[at]);
    let twin = twin.filter(|twin| !twin.guessed).map(|twin| others[twin.baseline].id());
    twin.is_some_and(|twin| other.main_tables().rows(table).iter().all(|row| row.id() != twin))
}

/// How many times as often a step of the run makes the calls that both sides make alike.
fn ratio_of_calls(run: &Summary, baseline: &Summary, table: Table) -> Option<f64> {
    let [new, old] = [run, baseline].map(|side| side.main_tables().rows(table));
    let pairs =
        new.iter().zip(lines::find(table, new, old)).filter_map(|(row, twin)| Some((row, &old[twin?.baseline])));
    let ratio = |(new, old): (&Row, &Row)| Some((new.per_step?.calls / old.per_step?.calls, new.total_ns as f64));
    let ratios: Vec<(f64, f64)> = pairs.filter(|&(new, old)| do_equal_work(new, old)).filter_map(ratio).collect();

    let all_ns: f64 = new.iter().map(|row| row.total_ns as f64).sum();
    let share_of =
        |wanted: f64| ratios.iter().filter(|(own, _)| is_same(*own, wanted)).map(|(_, ns)| ns).sum::<f64>() / all_ns;
    let of_largest = ratios.first().map(|&(ratio, _)| ratio).filter(|&ratio| share_of(ratio) >= AGREEING_SHARE);
    of_largest.or((share_of(1.0) > 1.0 - AGREEING_SHARE).then_some(1.0))
}

/// A kernel that is launched twice as often on half the data has been split, and its loop is no longer.
fn do_equal_work(new: &Row, old: &Row) -> bool {
    let threads = |row: &Row| -> Vec<f64> {
        let shapes =
            row.variants.iter().filter_map(|variant| variant.launch.and_then(|launch| launch.grid.zip(launch.block)));
        shapes.map(|(grid, block)| grid.into_iter().chain(block).map(f64::from).product()).collect()
    };
    let (new, old) = (threads(new), threads(old));
    new.is_empty() || old.is_empty() || new.iter().any(|&one| old.iter().any(|&other| is_same(one, other)))
}

/// Either a step is a step, or the whole loops do the same. The time tells, if it is much nearer to one of the two.
fn by_time(time_ratio: f64, by_count: f64) -> Relation {
    let toward_count = time_ratio.ln() / by_count.ln();
    if toward_count < 1.0 / 3.0 {
        Relation::Steps(1.0)
    } else if toward_count > 2.0 / 3.0 {
        Relation::Steps(by_count)
    } else {
        Relation::Unclear
    }
}

fn is_same(a: f64, b: f64) -> bool {
    a.max(b) <= SAME_FACTOR * a.min(b)
}
