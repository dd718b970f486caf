//! Picks the few rows to read first. One slow kernel moves its routine, the total, the ranges around it and the
//! calls that wait for it, and only the kernel is news.

use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::routine_key;
use super::rows::Judged;
use super::sides::Sides;
use super::{Change, Kind, RowVerdict, TreeChange, causes};
use crate::{Table, names};

/// A host row explains the step if it moved the same way by this share of the step's change.
const EXPLAINING_SHARE: f64 = 0.15;
/// Once the highlighted rows add up to this share of the step's change, it is explained.
const EXPLAINED_SHARE: f64 = 0.7;

pub(super) fn mark(rows: &mut [Judged<'_>], tree: &[TreeChange], step: Option<Change>, sides: &Sides<'_>) {
    if sides.obstacle.is_some() {
        let kind = if rows.iter().any(|judged| judged.row.kind == Kind::Routine) { Kind::Routine } else { Kind::Range };
        rows.iter_mut().for_each(|judged| judged.row.highlight = judged.row.kind == kind);
        return;
    }
    add(rows, |judged| judged.row.matters && judged.line.is_some());
    let highlighted = rows.iter().filter(|judged| judged.row.highlight);
    let told: FxHashSet<String> =
        highlighted.filter_map(|judged| judged.line.as_ref()?.any().routine.as_deref().map(routine_key)).collect();
    add(rows, |judged| {
        judged.row.matters && judged.row.kind == Kind::Routine && !told.contains(&routine_key(&judged.row.name))
    });
    if !rows.iter().any(|judged| judged.row.highlight) {
        add(rows, |judged| judged.row.kind == Kind::Gpu);
    }
    if let Some(step) = step.filter(|step| step.verdict != RowVerdict::Unchanged) {
        explain_step(rows, tree, step, sides);
    }
}

/// Adds host rows, from the most to the least specific kind, until they account for the step's change.
fn explain_step(rows: &mut [Judged<'_>], tree: &[TreeChange], step: Change, sides: &Sides<'_>) {
    let share = |change: Change| change.added_ns() / step.added_ns();
    let mut inside: FxHashMap<&str, f64> = FxHashMap::default();
    for range in tree {
        if let [.., parent, _] = range.path.as_slice() {
            *inside.entry(parent).or_default() += share(range.host).max(0.0);
        }
    }
    let is_own_work = |judged: &Judged<'_>| {
        let waits = judged
            .line
            .as_ref()
            .and_then(|line| line.row.zip(line.baseline()))
            .is_some_and(|(new, old)| causes::is_waiting(new, old, judged.row.change));
        let nested = inside.get(judged.row.name.as_str()).copied().unwrap_or(0.0);
        judged.row.kind == Kind::Range && !waits && nested < 0.5 * share(judged.row.change)
    };
    let is_communication = |judged: &Judged<'_>| {
        judged.line.as_ref().is_some_and(|line| {
            line.table == Table::Mpi || (line.table == Table::Kernels && names::is_communication(&judged.row.name))
        })
    };
    let has_late_rank = causes::late_rank(sides.run).is_some();
    let kinds: [&dyn Fn(&Judged<'_>) -> bool; 3] = [
        &|judged| judged.row.kind == Kind::Memory,
        &|judged| is_own_work(judged) || (has_late_rank && is_communication(judged)),
        &is_communication,
    ];
    for is_of_kind in kinds {
        if rows.iter().filter(|judged| judged.row.highlight).map(|judged| share(judged.row.change)).sum::<f64>()
            >= EXPLAINED_SHARE
        {
            return;
        }
        add(rows, |judged| is_of_kind(judged) && share(judged.row.change) >= EXPLAINING_SHARE);
    }
    if !rows.iter().any(|judged| judged.row.highlight) {
        add(rows, |judged| judged.row.kind == Kind::Api && share(judged.row.change) >= EXPLAINING_SHARE);
    }
}

fn add(rows: &mut [Judged<'_>], is_wanted: impl Fn(&Judged<'_>) -> bool) {
    for judged in rows.iter_mut().filter(|judged| judged.row.change.verdict != RowVerdict::Unchanged) {
        judged.row.highlight |= is_wanted(judged);
    }
}
