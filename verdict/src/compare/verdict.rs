//! The verdict, from the whole down: the whole, then the GPU's work, then single rows.

use super::rows::{Judge, Judged};
use super::tolerances::MAX_UNMEASURED;
use super::whole::Whole;
use super::{Change, Obstacle, Reason, Role, RowKind, RowVerdict, Verdict};

pub(super) struct Decision {
    pub verdict: Verdict,
    pub reason: Reason,
    pub worst_growth: Option<f64>,
}

/// `rows` have the largest change first.
pub(super) fn decide(
    obstacle: Option<Obstacle>,
    whole: Option<&Whole>,
    rows: &[Judged<'_>],
    judge: &Judge<'_>,
) -> Decision {
    let incomparable =
        |obstacle| Decision { verdict: Verdict::Incomparable, reason: Reason::Obstacle(obstacle), worst_growth: None };
    let whole = match (obstacle, whole) {
        (None, Some(whole)) => whole,
        (obstacle, _) => return incomparable(obstacle.unwrap_or(Obstacle::NothingToTime(Role::Run))),
    };
    let wall = Some(whole.outcome).filter(|_| whole.has_clock);
    let wall_is = |verdict| wall.is_some_and(|wall| wall.change.verdict == verdict);
    let gpu = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu).map(|judged| judged.row.change);
    let regressed = |reason| {
        let least_ns = judge.rules.min_step_share * whole.outcome.change.baseline_ns.unwrap_or(0.0);
        let of_rows =
            rows.iter().filter(|judged| judged.row.change.larger_ns() >= least_ns).filter_map(|judged| judged.weight);
        let of_wall = wall.filter(|_| wall_is(RowVerdict::Regressed)).map(|wall| wall.growth);
        Decision { verdict: Verdict::Regressed, reason, worst_growth: of_rows.chain(of_wall).reduce(f64::max) }
    };
    let improved = |reason| Decision { verdict: Verdict::Improved, reason, worst_growth: None };

    let is_trade = gpu.is_some_and(|gpu| gpu.verdict == RowVerdict::Improved);
    // Less work on the GPU is no gain if the clock went the other way.
    let can_gain = wall.is_none_or(|wall| wall.growth <= judge.rules.host_floor);
    let is_wild = |change: &Change| {
        change.verdict == RowVerdict::Unchanged
            && change.ratio().is_some_and(|ratio| ratio.ln_1p().abs() > MAX_UNMEASURED.ln_1p())
    };
    // A stall is all that a run of a few milliseconds shows on the clock, so there the GPU's work is the measurement.
    let clock = wall.map(|wall| wall.change).filter(|change| gpu.is_none() || change.added_ns().abs() > whole.stall_ns);
    let wild =
        [(false, clock), (true, gpu)].into_iter().find_map(|(on_gpu, change)| Some((on_gpu, change.filter(is_wild)?)));

    if wall_is(RowVerdict::Regressed) {
        regressed(Reason::Whole)
    } else if wall_is(RowVerdict::Improved) {
        improved(Reason::Whole)
    } else if let Some(row) = lead(rows, 1.0).filter(|_| !is_trade) {
        regressed(row)
    } else if let Some((on_gpu, change)) = wild {
        incomparable(Obstacle::WildNoise { on_gpu, change: change.ratio().unwrap_or(0.0), band: change.band })
    } else if let Some(row) = lead(rows, -1.0).filter(|_| can_gain) {
        improved(row)
    } else {
        Decision { verdict: Verdict::Unchanged, reason: Reason::NoChange, worst_growth: None }
    }
}

/// What to name first of the rows that make a verdict in the direction of `sign`: a lone row, or else the total.
fn lead(rows: &[Judged<'_>], sign: f64) -> Option<Reason> {
    let deciding = || (0..).zip(rows).filter(|(_, judged)| judged.weight.is_some_and(|weight| weight * sign > 0.0));
    let single = || deciding().filter(|(_, judged)| !matches!(judged.row.kind, RowKind::Gpu | RowKind::Routine));
    let total = deciding().find(|(_, judged)| judged.row.kind == RowKind::Gpu);
    let lone = single().next().filter(|_| total.is_none() || single().count() == 1);
    lone.or(total).or(deciding().next()).map(|(at, _)| Reason::Row(at))
}
