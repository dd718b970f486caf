//! The rows of the user's routines, from CPU samples.

use itertools::Itertools;
use warplens_analysis::measure::SampledRoutine;
use warplens_analysis::thresholds::DEVIATIONS;
use warplens_analysis::{RowRef, Table, names};

use super::figure::Figure;
use super::rows::{Judge, Judged};
use super::sides::Side;
use crate::explain::causes;
use crate::{Cause, RowKind, RowVerdict};

/// None unless the run and the reference were both sampled.
pub(super) fn rows<'a>(judge: &Judge<'_>) -> Vec<Judged<'a>> {
    let (new, old) = (&judge.sides.run().timing.routines, &judge.sides.base().timing.routines);
    let routines = new.iter().chain(old).filter(|_| !new.is_empty() && !old.is_empty()).unique_by(|it| &it.name);
    let routines = routines.filter(|routine| !judge.sides.rules.ignores(Table::Functions, &routine.row()));
    // With more samples a library's function has a known caller, and then counts for that.
    let has_callers = new.iter().any(|routine| !routine.callees.is_empty());
    let routines =
        routines.filter(|it| !(has_callers && it.lacks_caller() && find(judge.sides.run(), &it.name).is_none()));
    let mut rows: Vec<Judged<'a>> = routines.map(|routine| row(judge, routine)).collect();
    rows.sort_by(|a, b| b.row.change.added_ns().abs().total_cmp(&a.row.change.added_ns().abs()));

    let mut titles: Vec<String> = rows.iter().map(|judged| judged.row.title.clone()).collect();
    names::make_distinct(&mut titles, |at| rows[at].row.name.clone());
    rows.iter_mut().zip(titles).for_each(|(judged, title)| judged.row.title = title);
    rows
}

/// By name alone, because the executable is often named after its build.
fn find<'s>(side: &Side<'s>, name: &str) -> Option<&'s SampledRoutine> {
    side.timing.routines.iter().find(|routine| routine.name == name)
}

fn row<'a>(judge: &Judge<'_>, routine: &SampledRoutine) -> Judged<'a> {
    let (sides, scale) = (judge.sides, judge.sides.base().scale);
    let (now, before) = (find(sides.run(), &routine.name), find(sides.base(), &routine.name));
    let error_ns = now.map_or(0.0, |now| now.error_ns).hypot(before.map_or(0.0, |old| old.error_ns * scale));
    let least_ns =
        now.map(|now| now.ns).into_iter().chain(before.map(|old| old.ns * scale)).fold(f64::INFINITY, f64::min);
    let figure = Figure::of(sides, |_, side| Some(side.constant(find(side, &routine.name)?.ns * side.scale)));
    let mut outcome = figure.judge(judge.on_host().at_least(DEVIATIONS * error_ns / least_ns.max(1.0)));
    if outcome.change.added_ns().abs() <= DEVIATIONS * error_ns {
        // A routine with a few samples can have none in the next run.
        outcome.change.verdict = RowVerdict::Unchanged;
    }

    let title = routine.row().title(Table::Functions);
    let mut judged = Judged::new(RowKind::Function, &routine.name, title, (outcome, None));
    let reference = |routine: &SampledRoutine| RowRef { table: Table::Functions, id: routine.row().id() };
    (judged.row.row, judged.row.baseline_row) = (now.map(reference), before.map(reference));
    judged.row.matters = !routine.waits && !sides.run().summary.has_kernels();
    let callee = causes::callee(now, before, scale, outcome.change).filter(|_| outcome.has_moved());
    judged.row.causes.extend(callee.into_iter().chain([Cause::Sampled { error_ns }]));
    judged
}
