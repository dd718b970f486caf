//! The rows of the user's routines, from CPU samples.

use rustc_hash::FxHashSet;
use warplens_analysis::measure::{Course, SampledRoutine};
use warplens_analysis::numbers::median;
use warplens_analysis::{RowRef, Table, names};

use super::noise::{Before, STANDARD_ERRORS};
use super::rows::{Judge, Judged};
use super::sides::Side;
use super::{Cause, RowKind, RowVerdict, obstacles};

/// None unless the run and the reference were both sampled.
pub(super) fn rows<'a>(judge: &Judge<'_>) -> Vec<Judged<'a>> {
    let (new, old) = (&judge.sides.run.timing.routines, &judge.sides.baselines[0].timing.routines);
    let mut seen = FxHashSet::default();
    let routines =
        new.iter().chain(old).filter(|routine| !new.is_empty() && !old.is_empty() && seen.insert(&routine.name));
    let routines = routines.filter(|routine| !judge.rules.ignores(Table::Functions, &routine.row()));
    let mut rows: Vec<Judged<'a>> = routines.map(|routine| row(judge, routine)).collect();

    let mut titles: Vec<String> = rows.iter().map(|judged| judged.row.title.clone()).collect();
    names::make_distinct(&mut titles, |at| rows[at].row.name.clone());
    rows.iter_mut().zip(titles).for_each(|(judged, title)| judged.row.title = title);
    rows
}

fn row<'a>(judge: &Judge<'_>, routine: &SampledRoutine) -> Judged<'a> {
    // By name alone, because the executable is often named after its build.
    fn find<'s>(side: &Side<'s>, name: &str) -> Option<(&'s SampledRoutine, f64)> {
        side.timing.routines.iter().find(|routine| routine.name == name).map(|routine| (routine, side.scale))
    }
    let now = find(&judge.sides.run, &routine.name).map(|(routine, _)| routine);
    let before: Vec<_> = judge.sides.baselines.iter().filter_map(|side| find(side, &routine.name)).collect();
    let before_ns = median(before.iter().map(|(old, scale)| old.ns * scale));
    let before_error_ns =
        median(before.iter().map(|(old, scale)| old.error_ns * scale)) / (before.len().max(1) as f64).sqrt();
    let error_ns = now.map_or(0.0, |now| now.error_ns).hypot(before_error_ns);

    let least_ns = now.map_or(before_ns, |now| if before.is_empty() { now.ns } else { now.ns.min(before_ns) });
    let tolerance = judge.on_host().at_least(STANDARD_ERRORS * error_ns / least_ns.max(1.0));
    let courses: Vec<Before> =
        before.iter().map(|(old, scale)| Before::plain(Course::constant(old.ns * scale))).collect();
    let mut outcome = tolerance.judge(now.map(|now| Course::constant(now.ns)), &courses);
    if outcome.change.added_ns().abs() <= STANDARD_ERRORS * error_ns {
        // A routine with a few samples can have none in the next run.
        outcome.change.verdict = RowVerdict::Unchanged;
    }

    let mut judged = Judged::new(RowKind::Function, &routine.name, routine.row().title(Table::Functions), outcome);
    let reference = |routine: &SampledRoutine| RowRef { table: Table::Functions, id: routine.row().id() };
    (judged.row.row, judged.row.baseline_row) = (now.map(reference), before.first().map(|(old, _)| reference(old)));
    judged.row.matters = !routine.waits && !obstacles::has_kernels(judge.sides.run.summary());
    judged.only_waits = routine.waits;

    let in_callee = |routine: &SampledRoutine, callee: &str| {
        routine.callees.iter().find(|(name, _)| name == callee).map_or(0.0, |&(_, ns)| ns)
    };
    let holds_the_change = |callee: &&String| {
        let before_ns = median(before.iter().map(|(old, scale)| in_callee(old, callee) * scale));
        (now.map_or(0.0, |now| in_callee(now, callee)) - before_ns) / outcome.change.added_ns() > 0.5
    };
    let callees = routine.callees.iter().chain(before.iter().flat_map(|(old, _)| &old.callees));
    let callee = callees.map(|(name, _)| name).filter(|_| outcome.has_moved()).find(holds_the_change);
    judged.explain(callee.map(|function| Cause::MostlyIn { function: function.clone() }));
    judged.explain([Cause::Sampled { error_ns }]);
    judged
}
