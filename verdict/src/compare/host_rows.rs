//! Lets the host's ranges and routines make a verdict, in a run that has no kernels or no loop.
//!
//! A busy machine slows all of them together, so one counts only if it moved against the rest, and the whole with it.

use warplens_analysis::Table;
use warplens_analysis::measure::Course;

use super::lines::Line;
use super::noise::{Before, Outcome, Tolerance};
use super::rows::{Judge, Judged};
use super::whole::Whole;
use super::{Cause, Change, Per, causes, obstacles};

/// The least share of the whole. The host's small rows are too noisy.
const MIN_SHARE: f64 = 0.1;
/// What runs only once shows no scatter, and often reads files. So it must change by this factor.
const ONE_OFF_FACTOR: f64 = 1.5;

/// On a shared machine, pauses blur a range's mean more than its median. `None` if the mean tells enough.
pub(super) fn by_median(line: &Line<'_>, by_mean: Outcome, tolerance: Tolerance) -> Option<Outcome> {
    let now = line.sides.run.median(line.row?).filter(|_| !by_mean.has_moved())?;
    let before = line.before().map(|(side, row)| Some(Before::plain(Course::constant(side.median(row)?))));
    let outcome = tolerance.judge(Some(Course::constant(now)), &before.collect::<Option<Vec<_>>>()?);
    // A median can jump between two kinds of step, so the mean must agree.
    let agrees = by_mean.growth * outcome.growth.signum() > tolerance.floor;
    (agrees || !outcome.has_moved()).then_some(outcome)
}

pub(super) fn weigh(rows: &mut [Judged<'_>], judge: &Judge<'_>, whole: Option<&Whole>) {
    let host_decides = judge.sides.per == Per::Run || !obstacles::has_kernels(judge.sides.run.summary());
    let Some(whole) = whole.filter(|whole| host_decides && whole.has_clock) else { return };
    let least_ns = MIN_SHARE.max(judge.rules.min_share) * whole.outcome.change.larger_ns();
    for judged in rows.iter_mut().filter(|judged| !judged.is_on_device()) {
        let is_work = judged.line().is_some_and(|line| line.table == Table::Ranges && causes::is_host_work(line));
        judged.row.matters = (judged.row.matters || is_work) && judged.row.change.larger_ns() >= least_ns;
    }
    // A range that holds others is only asked if none of them says more.
    for wants_parents in [false, true] {
        let is_parent = |judged: &Judged<'_>| judged.line().is_some_and(|line| !judge.is_innermost(line));
        let on_host = rows.iter_mut().filter(|judged| judged.row.matters && !judged.is_on_device());
        let asked = on_host.filter(|judged| is_parent(judged) == wants_parents);
        if asked.filter_map(|judged| weigh_one(judged, whole, judge)).count() > 0 {
            return;
        }
    }
}

fn weigh_one(judged: &mut Judged<'_>, whole: &Whole, judge: &Judge<'_>) -> Option<()> {
    let is_median = judged.row.causes.iter().any(|cause| *cause == Cause::Typical);
    let (own, all) = (judged.row.change, whole.median_step.filter(|_| is_median).unwrap_or(whole.outcome.change));
    let less =
        |all: Option<f64>, own: Option<f64>| Some(all? - own?).filter(|&rest| rest >= MIN_SHARE * all.unwrap_or(0.0));
    let rest =
        Change { ns: less(all.ns, own.ns), baseline_ns: less(all.baseline_ns, own.baseline_ns), ..all }.ratio()?;

    let sign = own.added_ns().signum();
    let beyond = |growth: f64, least: f64| growth.ln_1p() * sign > least.ln_1p();
    let growth = (1.0 + own.ratio()?) / (1.0 + if rest * sign > 0.0 { rest } else { 0.0 }) - 1.0;
    let is_one_off = judge.sides.per == Per::Run && judged.line().is_some_and(|line| line.calls()[0] < 3.0);
    let is_real = judged.outcome.has_moved()
        && beyond(growth, if is_one_off { ONE_OFF_FACTOR - 1.0 } else { own.band / 2.0 })
        && beyond(all.ratio()?, judge.rules.host_floor)
        && all.added_ns() / own.added_ns() >= 0.5;
    is_real.then(|| {
        judged.weight = Some(growth);
        judged.explain([Cause::Rest { change: rest }]);
    })
}
