//! The code or the machine? Where other programs took the CPU, the clock says little about the code.

use itertools::Itertools;
use warplens_analysis::Table;
use warplens_analysis::measure::{Certainty, CpuUse};
use warplens_analysis::numbers::sum;
use warplens_analysis::thresholds::{ASSUMED_HOST_NOISE, MAX_UNEXPLAINED, PHASE_SHARE, SAME_COUNT};

use super::figure::Figure;
use super::sides::{Side, Sides};
use crate::noise::Tolerance;
use crate::{Obstacle, RowVerdict};

fn cpu<'a>(side: &Side<'a>) -> Option<&'a CpuUse> {
    side.timing.cpu.as_ref()
}

/// Turns the sides of a CPU program to its CPU time, if the machine was busier for some than for others, or very busy.
pub(super) fn choose_clock(mut sides: Sides<'_>) -> Sides<'_> {
    let stretches: Option<Vec<f64>> = sides.all.iter().map(|side| Some(cpu(side)?.stretch())).collect();
    let range = stretches.and_then(|all| all.into_iter().minmax().into_option());
    // Ranks that wait for each other's turn can take twice as long in one run as in the next, under the same load.
    let misleads =
        range.is_some_and(|(least, most)| most > ((1.0 + PHASE_SHARE) * least).min(1.0 + ASSUMED_HOST_NOISE));
    // A machine does not pick one side in every round.
    let is_one_sided = || {
        let by_rounds = Figure::of(&sides, |_, side| side.clock()).judge_rounds();
        by_rounds.is_some_and(|outcome| outcome.change.verdict == RowVerdict::Regressed)
    };
    if misleads && sides.all.iter().all(|side| !side.summary.has_kernels()) && !is_one_sided() {
        sides.all.iter_mut().for_each(|side| side.cpu_time = cpu(side));
    }
    sides
}

/// The most that waiting for a CPU is taken to have added: a rank waits for its own, and then for its neighbour's.
fn delay_ns(side: &Side<'_>) -> f64 {
    cpu(side).map_or(0.0, |cpu| cpu.most_ready_ns * side.scale * f64::from(side.summary.run.rank_count.min(2)))
}

/// Widens the `tolerance` of the whole, which takes `least_ns` on the quicker side, by what the machine can explain.
pub(super) fn allow_for(tolerance: Tolerance, sides: &Sides<'_>, least_ns: f64) -> Tolerance {
    let Some((now, before)) = sides.run().cpu_time.zip(sides.base().cpu_time) else {
        return tolerance.at_least((delay_ns(sides.run()) - delay_ns(sides.base())).abs() / least_ns);
    };
    // A core that is shared is slower too, through its caches and its other hardware thread.
    let shared = 2.0 * MAX_UNEXPLAINED;
    let is_unlike = RowVerdict::of(now.stretch() / before.stretch(), SAME_COUNT - 1.0) != RowVerdict::Unchanged;
    Tolerance { assumed: tolerance.assumed.min(shared), ..tolerance }.at_least(if is_unlike { shared } else { 0.0 })
}

/// What CPU time does not show, and has grown beyond every baseline: the clock, sleep, other threads, or messages.
pub(super) fn doubt(sides: &Sides<'_>) -> Option<(f64, Obstacle)> {
    let figure = |ns: &dyn Fn(usize, &Side<'_>, &CpuUse) -> f64| {
        Figure::of(sides, |at, side| Some(side.constant(ns(at, side, side.cpu_time?))))
    };
    let (count, work_ns) = (sides.baselines().len(), sides.base().cpu_time?.work.mean() * sides.base().scale);
    let clock = figure(&|at, side, cpu| {
        let is_excused = at < sides.reference && cpu.certainty == Certainty::Switches;
        (cpu.outside_mpi.elapsed_ns + cpu.in_mpi.elapsed_ns) * side.scale - f64::from(is_excused) * delay_ns(side)
    });
    let over_latest = clock.growth_over_all(1).filter(|&growth| growth > ASSUMED_HOST_NOISE && sides.pairs.is_empty());
    let beside_work =
        figure(&|_, side, cpu| work_ns + (cpu.outside_mpi.blocked_ns() + cpu.other_threads_ns) * side.scale);
    let [now, before] = [sides.run(), sides.base()].map(|side| {
        let rows = side.tables.rows(Table::Mpi);
        let each = |total| rows.first().map_or(0.0, |row| side.each(row, total));
        [each(sum(rows.iter().map(|row| row.count))), each(sum(rows.iter().filter_map(|row| row.bytes)))]
    });
    let messages = now.into_iter().zip(before).map(|(now, before)| Some(now / before.max(1.0) - 1.0));
    let most = messages
        .chain([over_latest, clock.growth_over_all(count), beside_work.growth_over_all(count)])
        .flatten()
        .reduce(f64::max)?;
    (most > MAX_UNEXPLAINED).then_some((most, Obstacle::BusyMachine))
}
