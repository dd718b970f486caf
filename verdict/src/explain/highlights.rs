//! Picks the few rows to read first. One slow kernel moves its routine, the total, the ranges around it and the
//! calls that wait for it, and only the kernel is news.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use warplens_analysis::Table;
use warplens_analysis::thresholds::{ASSUMED_DEVICE_NOISE, MOST};

use super::causes;
use crate::compare::rows::Judged;
use crate::compare::sides::Sides;
use crate::compare::whole::Whole;
use crate::{Cause, Change, ComparedRow, RowKind, Verdict};

/// A host row explains the whole if it moved the same way by this share of the whole's change.
const EXPLAINING_SHARE: f64 = 0.15;
/// Once the highlighted rows add up to this share of the whole's change, it is explained.
const EXPLAINED_SHARE: f64 = 0.7;
const MAX_OPERATORS: usize = 3;

/// Without a measurement, the rows that two machines or compilers have in common.
pub(crate) fn side_by_side(rows: &mut [ComparedRow]) {
    let kinds = [RowKind::Routine, RowKind::Range, RowKind::Function];
    let kind = kinds.into_iter().find(|&kind| rows.iter().any(|row| row.kind == kind));
    rows.iter_mut().for_each(|row| row.highlight = Some(row.kind) == kind && row.phase.is_none());
}

/// Work on one rank is small on the average rank, yet the others' waits only follow from it.
pub(crate) fn of_causes(rows: &mut [ComparedRow], causes: &[Cause]) {
    for cause in causes {
        let Cause::CausedWait { work, .. } = cause else { continue };
        let blamed = rows.iter_mut().find(|row| row.title == *work && row.change.added_ns() > 0.0);
        blamed.into_iter().for_each(|row| row.highlight = true);
    }
}

/// `lead` is the row that made the `verdict`.
pub(crate) fn mark(
    rows: &mut [Judged<'_>],
    whole: Option<&Whole>,
    (verdict, lead): (Verdict, Option<usize>),
    sides: &Sides<'_>,
) {
    let is_sum = |judged: &Judged<'_>| matches!(judged.row.kind, RowKind::Routine | RowKind::Gpu);
    add(rows, |judged| judged.weight.is_some() && !is_sum(judged));

    // Kernels that traded time are news, unless they were only regrouped or overlapped.
    let large = |judged: &&Judged<'_>| judged.row.matters && judged.is_on_device() && !is_sum(judged);
    let is_regrouped = rows.iter().filter(large).any(|judged| judged.row.change.ratio().is_none());
    let overlaps = |judged: &Judged<'_>| judged.row.causes.contains(&Cause::Overlaps);
    let loses_in_a_gain = |judged: &Judged<'_>| verdict == Verdict::Improved && judged.row.change.ratio() > Some(0.0);
    add(rows, |judged| large(&judged) && (!is_regrouped || loses_in_a_gain(judged)) && !overlaps(judged));

    let has_traded =
        |judged: &Judged<'_>| judged.row.causes.iter().any(|cause| matches!(*cause, Cause::Replaces { .. }));
    if rows.iter().any(|judged| judged.row.highlight && has_traded(judged)) {
        add(rows, |judged| large(&judged) && has_traded(judged));
    }

    // A change that is spread over small kernels shows in their routine, or only in the total.
    let told: Vec<_> = rows.iter().filter(|judged| judged.row.highlight).filter_map(Judged::single).collect();
    let is_told = |judged: &Judged<'_>| {
        judged.parts.iter().any(|&pairing| told.iter().any(|&other| std::ptr::eq(pairing, other)))
    };
    add(rows, |judged| judged.row.kind == RowKind::Routine && judged.weight.is_some() && !is_told(judged));
    let total = rows
        .iter()
        .find(|judged| judged.row.kind == RowKind::Gpu && judged.weight.is_some())
        .map(|judged| judged.row.change);
    if let Some(total) =
        total.filter(|&total| !rows.iter().any(|judged| judged.row.highlight && share(judged, total) > 0.0))
    {
        add(rows, |judged| large(&judged) && share(judged, total) >= EXPLAINING_SHARE);
    }
    if !rows.iter().any(|judged| judged.row.highlight) {
        add(rows, |judged| judged.row.kind == RowKind::Gpu);
    }
    if let Some(at) = lead {
        rows[at].row.highlight |= rows[at].row.kind != RowKind::Gpu;
    }
    if let Some(whole) = whole.filter(|whole| {
        whole.outcome.has_moved() || whole.doubt.is_some() && whole.outcome.growth > ASSUMED_DEVICE_NOISE
    }) {
        explain_whole(rows, whole.outcome.change, sides);
    }
    // A library's kernel serves many operators, and they say which call it was.
    let kernels = rows.iter().filter(|judged| judged.row.highlight && judged.is_on_device());
    if let Some(top) = kernels.map(|judged| judged.row.change).next().filter(|_| verdict != Verdict::Unchanged) {
        let operators = rows.iter_mut().filter(|it| it.row.kind == RowKind::Operator && it.outcome.has_moved());
        operators
            .filter(|it| share(it, top) >= EXPLAINING_SHARE)
            .take(MAX_OPERATORS)
            .for_each(|it| it.row.highlight = true);
    }
}

/// Adds host rows, from the most to the least specific kind, until they account for the whole's change.
fn explain_whole(rows: &mut [Judged<'_>], whole: Change, sides: &Sides<'_>) {
    let mut inside: FxHashMap<&str, f64> = FxHashMap::default();
    let ranges = rows.iter().filter(|judged| judged.row.kind == RowKind::Range);
    let shares: FxHashMap<&str, f64> =
        ranges.map(|judged| (&*judged.row.name, share(judged, whole).max(0.0))).collect();
    let tree = sides.run().tables.rows(Table::Tree);
    // A library's range says no more than the user's own around it.
    let own: FxHashSet<&String> = tree.iter().filter(|range| range.domain.is_none()).map(|range| &range.name).collect();
    let paths = tree.iter().filter_map(|range| range.path.last_chunk::<2>());
    let paths = paths.filter(|[parent, name]| own.contains(name) || !own.contains(parent));
    let parents = paths.map(|[parent, name]| (name.as_str(), parent.as_str())).unique().into_group_map();
    // A range that is called from several others says less than the one of them that grew.
    for (name, parents) in parents.into_iter().filter(|(_, parents)| parents.len() == 1) {
        *inside.entry(parents[0]).or_default() += shares.get(name).unwrap_or(&0.0);
    }
    // A range that was only renamed, or put around old code, adds no time. Nor is the step itself an explanation.
    let is_range_work = |judged: &Judged<'_>| {
        let nested = inside.get(judged.row.name.as_str()).copied().unwrap_or(0.0);
        let is_step =
            sides.steps().is_some_and(|(new, old)| [new, old].iter().any(|steps| steps.name == judged.row.name))
                && judged.row.change.larger_ns() >= MOST * whole.larger_ns();
        let waits = judged.single().is_some_and(|pairing| causes::is_waiting(pairing, judged.row.change));
        let is_relabelled = judged.row.change.ratio().is_none() && share(judged, whole) > 1.0 / EXPLAINED_SHARE;
        judged.row.kind == RowKind::Range && !is_step && !waits && !is_relabelled && nested < 0.5 * share(judged, whole)
    };
    let waits = |name: &str| sides.run().timing.routines.iter().any(|routine| routine.waits && routine.name == name);
    let is_own_routine = |judged: &Judged<'_>| judged.row.kind == RowKind::Function && !waits(&judged.row.name);
    let is_communication = |judged: &Judged<'_>| judged.single().is_some_and(causes::is_communication);
    let has_late_rank = causes::late_rank(sides.run().summary).is_some();
    let explains = |judged: &Judged<'_>| share(judged, whole) >= EXPLAINING_SHARE;
    let is_explained = |rows: &[Judged<'_>]| {
        let told = rows.iter().filter(|judged| judged.row.highlight && judged.row.kind != RowKind::Function);
        told.map(|judged| share(judged, whole)).sum::<f64>() >= EXPLAINED_SHARE
    };

    if !is_explained(rows) {
        add(rows, |judged| judged.row.kind == RowKind::Memory && explains(judged));
    }
    if !is_explained(rows) {
        // Samples say what the host did inside those ranges.
        add(rows, |judged| (is_range_work(judged) || is_own_routine(judged)) && explains(judged));
    }
    if has_late_rank || !is_explained(rows) {
        add(rows, |judged| is_communication(judged) && explains(judged));
    }
    if !rows.iter().any(|judged| judged.row.highlight && share(judged, whole) > 0.0) {
        // A row that holds most of the change is the place to look, even if it is noisy by itself.
        let is_work = |judged: &Judged<'_>| is_range_work(judged) || judged.row.kind == RowKind::Kernel;
        match rows.iter_mut().find(|judged| is_work(judged) && share(judged, whole) >= EXPLAINED_SHARE) {
            Some(judged) => judged.row.highlight = true,
            None => add(rows, |judged| judged.row.kind == RowKind::Api && explains(judged)),
        }
    }
}

fn share(judged: &Judged<'_>, of: Change) -> f64 {
    judged.row.change.added_ns() / of.added_ns()
}

fn add(rows: &mut [Judged<'_>], is_wanted: impl Fn(&Judged<'_>) -> bool) {
    for judged in rows.iter_mut().filter(|judged| judged.outcome.has_moved()) {
        judged.row.highlight |= is_wanted(judged);
    }
}
