//! The time of a step or, without a common loop, of the run's work. No name enters it.

use warplens_analysis::numbers::{mean, sum};
use warplens_analysis::thresholds::{
    ASSUMED_HOST_NOISE, HOST_PART_NOISE, MAX_UNEXPLAINED, MIN_ROUNDS, PHASE_SHARE, SLIGHT, STALL_NS,
};
use warplens_analysis::{Row, StepTime, Steps, Table};

use super::figure::{Figure, Outcome};
use super::pairing::Pairing;
use super::rows::{Judge, Judged};
use super::sides::{Side, Sides};
use super::{load, metrics};
use crate::noise::Tolerance;
use crate::{Cause, Change, Obstacle, Per, RowKind, RowVerdict};

pub(crate) struct Whole {
    pub outcome: Outcome,
    pub has_clock: bool,
    /// A growth that noise may explain, but that is too large to pass, and what to say of it.
    pub doubt: Option<(f64, Obstacle)>,
    /// The clock would be in doubt, but the user's gating metrics are steady.
    pub leaves_it_to_metrics: bool,
}

/// `None` if a side has nothing to time.
pub(super) fn of(judge: &Judge<'_>, rows: &mut [Judged<'_>]) -> Option<Whole> {
    let sides = judge.sides;
    let gpu = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu).map(|judged| judged.outcome);
    let gpu_doubt = gpu.and_then(|gpu| doubt(sides, &judge.gpu, gpu, true));
    let has_clock = sides.all.iter().all(|side| side.clock().is_some());
    if let (false, Some(outcome)) = (has_clock, gpu) {
        return Some(Whole { outcome, has_clock, doubt: gpu_doubt, leaves_it_to_metrics: false });
    }
    let longest_range = |side: &Side<'_>| Some(side.time(side.tables.rows(Table::Ranges).first()?));
    let figure = Figure::of(sides, |_, side| if has_clock { side.clock() } else { longest_range(side) });
    let plain = figure.judge(judge.on_host()).change;
    let least_ns = plain.ns?.min(plain.baseline_ns?).max(1.0);

    let parts = sides.base().summary.breakdown.filter(|parts| parts.has_gpu && sides.steps().is_some());
    let gpu_share = parts.map_or(0.0, |_| (judge.gpu_ns[1] / plain.baseline_ns.unwrap_or(0.0).max(1.0)).min(1.0));
    // GPU work that fell counts too, since the host may have taken it over.
    let gpu_explains =
        gpu.is_some_and(|gpu| gpu.has_moved() && 2.0 * gpu.change.added_ns().abs() > plain.added_ns().abs());
    let host_explains = has_other_calls(sides, rows, plain) || moved_against_the_rest(sides, rows, plain);
    let assumed =
        if gpu_explains || host_explains { 0.0 } else { (HOST_PART_NOISE * (1.0 - gpu_share)).min(ASSUMED_HOST_NOISE) };
    let tolerance = Tolerance { assumed: assumed.max(MAX_UNEXPLAINED), ..judge.on_host() }
        .at_least(if host_explains { 0.0 } else { figure.stall_ns / least_ns })
        .at_least(judge.card.floor().max(judge.card.shift.map_or(0.0, |_| assumed / 2.0)));
    let tolerance = load::allow_for(tolerance.after(&sides.design.earlier(|pair| pair.whole)), sides, least_ns);
    let outcome = figure.judge_on_card(tolerance, |at| 1.0 + gpu_share * (judge.card.factor(at) - 1.0));

    let late = if sides.steps().is_some() && sides.run().cpu_time.is_none() { after_warm_up(sides) } else { figure };
    let of_clock = doubt(sides, &late, outcome, false);
    // Only measured noise shows that the clock cannot tell.
    let is_noisy =
        |(growth, _): &(f64, Obstacle)| sides.baselines().len() >= MIN_ROUNDS && *growth <= outcome.change.band;
    let leaves_it_to_metrics = of_clock.as_ref().is_some_and(is_noisy) && metrics::can_decide(sides, judge.card);
    let doubts = [
        of_clock.filter(|_| !leaves_it_to_metrics),
        gpu_doubt,
        slow_extra_steps(sides),
        slow_range(sides, rows, outcome),
        load::doubt(sides),
    ];
    let doubt = doubts.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0));
    Some(Whole { outcome, has_clock: true, doubt, leaves_it_to_metrics })
}

/// A figure that is much slower than in every baseline, or far slower than the latest, does not pass for noise.
fn doubt(sides: &Sides<'_>, figure: &Figure, outcome: Outcome, on_gpu: bool) -> Option<(f64, Obstacle)> {
    let over_all = figure.growth_over_all(outcome.since_shift).filter(|&growth| growth > MAX_UNEXPLAINED);
    if let Some(limit) = sides.design.limit().filter(|_| over_all.is_none() && figure.judge_rounds().is_some()) {
        let unsettled = Obstacle::WildNoise { on_gpu, change: outcome.growth, band: outcome.change.band };
        return (outcome.growth > limit && !outcome.has_moved()).then_some((outcome.growth, unsettled));
    }
    let growth = over_all.or(figure.growth_over_all(1).filter(|&growth| growth > ASSUMED_HOST_NOISE))?;
    Some((growth, Obstacle::WildNoise { on_gpu, change: growth.max(outcome.growth), band: outcome.change.band }))
}

/// The mean step after the longest warm-up that there can be, with all that came between the steps.
fn after_warm_up(sides: &Sides<'_>) -> Figure {
    let elapsed = |side: &Side<'_>| {
        let first = (Steps::longest_warm_up(side.stretch.end as usize) as f64).max(side.stretch.start);
        let times = side.steps.map_or(&[][..], |steps| &steps.times);
        let until_next = |time: &StepTime| {
            let next = times.get(times.partition_point(|other| other.first <= time.first));
            let end = next.map_or(time.window.end, |next| next.window.start);
            (end as f64 - time.window.start as f64) / f64::from(time.count.max(1))
        };
        // Where ranks do not wait for each other in every step, the run lasts as long as the slowest.
        let ranks = side.summary.ranks.iter().filter(|_| side.steps == side.summary.steps());
        let each = ranks.map(|rank| rank.elapsed_ns as f64 / f64::from(rank.steps.max(1)));
        let slowest = (each.clone().fold(0.0, f64::max) / mean(each).max(1.0)).max(1.0);
        side.mean_step(first..side.stretch.end, until_next)
            .max(slowest * side.mean_step(first..side.stretch.end, |it| it.ns))
    };
    Figure::of(sides, |_, side| Some(side.constant(elapsed(side))))
}

/// Steps that only the run has are held against the slowest stretch of the reference.
fn slow_extra_steps(sides: &Sides<'_>) -> Option<(f64, Obstacle)> {
    let (run, slowest_ns) = (
        sides.run(),
        sides.base().clock().filter(|_| sides.run().cpu_time.is_none())?.points.into_iter().reduce(f64::max)?,
    );
    let (steps, extra) = (run.steps?, run.stretch.end..run.steps?.count.into());
    let added_ns = (run.mean_step(extra.clone(), |it| it.ns) - slowest_ns) * (extra.end - extra.start);
    let change = added_ns / (steps.mean_ns * f64::from(steps.steady_count()) - added_ns).max(1.0);
    (added_ns > STALL_NS && change > MAX_UNEXPLAINED).then_some((change, Obstacle::SlowExtraSteps { change }))
}

/// A machine that drifts moves all ranges together. So even on a noisy one, a range does not pass if it is much slower than in
/// each of several baselines, by itself and beside the rest of the step.
fn slow_range(sides: &Sides<'_>, rows: &[Judged<'_>], whole: Outcome) -> Option<(f64, Obstacle)> {
    let count = sides.baselines().len();
    let of_range = |range: &Pairing<'_>| {
        let ns = |side: &Side<'_>, row: &Row| side.time_in(Table::Ranges, row).mean();
        let beside_rest = |side: &Side<'_>, row: &Row| {
            let (own_ns, all_ns) = (ns(side, row), side.clock()?.mean());
            let is_a_part =
                own_ns.min(all_ns - own_ns) >= PHASE_SHARE * all_ns && row.mpi_ns.unwrap_or(0) < row.total_ns / 2;
            is_a_part.then(|| side.constant(own_ns / (all_ns - own_ns) * whole.change.larger_ns()))
        };
        let own = range.figure(|side, row| Some(side.constant(ns(side, row)))).growth_over_all(count)?;
        let change = own.min(range.figure(beside_rest).growth_over_all(count)?);
        (change > MAX_UNEXPLAINED)
            .then(|| (whole.growth, Obstacle::SlowRange { title: range.title.clone(), change: own }))
    };
    let is_open = count >= MIN_ROUNDS
        && !sides.run().summary.has_kernels()
        && whole.growth > sides.rules.host_floor
        && !whole.has_moved();
    rows.iter().filter_map(Judged::single).filter(|it| is_open && it.table == Table::Ranges).find_map(of_range)
}

/// Whether the host does something else now, for half of the change: more or fewer calls, bytes or ranges.
fn has_other_calls(sides: &Sides<'_>, rows: &[Judged<'_>], whole: Change) -> bool {
    let share = |judged: &Judged<'_>| judged.row.change.added_ns() / whole.added_ns();
    let is_exact = |judged: &&Judged<'_>| {
        let Some(single) = judged.single().filter(|it| !it.is_on_device && judged.view.is_none()) else { return false };
        let [calls, baseline_calls] = single.calls();
        let bytes = single.both(|side, row| Some(side.each(row, row.bytes?)));
        let follows =
            |(before, now): (f64, f64)| (now - before) * whole.added_ns().signum() > PHASE_SHARE * before.min(now);
        // Over the whole run, the calls into the driver are mostly set-up. A range that is far longer than the change
        // was only put around old code.
        let is_telling = match single.table {
            Table::Api => sides.per == Per::Step,
            Table::Ranges => share(judged) < 2.0,
            _ => true,
        };
        is_telling && (follows((baseline_calls, calls)) || bytes.is_some_and(follows))
    };
    let mut is_late = sides.all.iter().map(|side| side.summary.ranks.iter().any(|rank| rank.late));
    let has_new_late_rank =
        is_late.next() == Some(true) && whole.added_ns() > 0.0 && !is_late.skip(sides.reference - 1).any(|it| it);
    has_new_late_rank || rows.iter().filter(is_exact).map(share).sum::<f64>() > 0.5
}

/// A busy machine slows all of the host's work together. Without kernels or a loop to go by, a large range or routine
/// that moved while the rest stood still is the code's doing.
fn moved_against_the_rest(sides: &Sides<'_>, rows: &mut [Judged<'_>], whole: Change) -> bool {
    let stands_out = |judged: &&mut Judged<'_>| {
        let is_work = |row: &Row| {
            sum([row.mpi_ns.unwrap_or(0), row.gpu.map_or(0, |gpu| gpu.busy_ns.saturating_add(gpu.wait_ns))])
                < row.total_ns / 2
        };
        let is_range = judged.single().is_some_and(|it| it.table == Table::Ranges && is_work(it.any()));
        (is_range || judged.row.kind == RowKind::Function && judged.row.matters)
            && judged.row.change.added_ns() / whole.added_ns() >= 0.5
    };
    let rest_of = |own: Change| {
        let less =
            |all: Option<f64>, own: Option<f64>| Some(all? - own?).filter(|&rest| Some(rest / PHASE_SHARE) >= all);
        Change { ns: less(whole.ns, own.ns), baseline_ns: less(whole.baseline_ns, own.baseline_ns), ..whole }.ratio()
    };
    let host_decides = sides.per == Per::Run || !sides.run().summary.has_kernels();
    let mut is_so = false;
    for judged in rows.iter_mut().filter(|_| host_decides).filter(stands_out) {
        let Some((own, rest)) = judged.row.change.ratio().zip(rest_of(judged.row.change)) else { continue };
        let verdict = RowVerdict::of((1.0 + own) / (1.0 + rest).max(SLIGHT), judged.row.change.band / 2.0);
        if judged.outcome.has_moved() && verdict == judged.row.change.verdict {
            judged.row.causes.push(Cause::Rest { change: rest });
            is_so = true;
        }
    }
    is_so
}
