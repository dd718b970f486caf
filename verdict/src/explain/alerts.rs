//! What a verdict leaves out, and how far it can be trusted.

use warplens_analysis::measure::CpuUse;
use warplens_analysis::thresholds::{MAX_CARD_SHIFT, MAX_LOST, MAX_UNEXPLAINED, MIN_OUTSIDE_NS, PHASE_SHARE, SLIGHT};
use warplens_analysis::{PhaseKind, Summary, Table};
use warplens_profile::Loss;

use crate::compare::card::Card;
use crate::compare::choice::Choice;
use crate::compare::loops::{is_known_to, partners};
use crate::compare::pairing::Pairing;
use crate::compare::sides::{Side, Sides};
use crate::{Cause, Caveat, Comparison, Per, Role, RowVerdict};

const MEMORY_FACTOR: f64 = 1.1;
const MIN_ADDED_BYTES: f64 = 16e6;
const MAX_IGNORED_TITLES: usize = 5;

/// Changes that make no verdict, but that nobody should miss. `cuts` are the loops that were judged.
pub(crate) fn for_headline(
    comparison: &Comparison,
    (choice, cuts): (&Choice<'_>, &[Sides<'_>]),
    card: &Card,
    given_repeats: usize,
) -> Vec<Caveat> {
    let sides = &cuts[0];
    let card = card.shift.filter(|_| sides.pairs.is_empty()).and_then(|shift| match shift.abs() {
        size if size > MAX_CARD_SHIFT => Some(Caveat::TooLargeForCard { shift }),
        size => (size >= SLIGHT).then_some(Caveat::OtherCard { shift }),
    });
    let [now, before] = [sides.run(), sides.base()].map(|side| side.timing.cpu.as_ref().map_or(1.0, CpuUse::stretch));
    let is_busier = RowVerdict::of(now / before, MAX_UNEXPLAINED) != RowVerdict::Unchanged;
    let [now, before] = [now, before].map(|stretch| 1.0 - 1.0 / stretch);
    let memory = sides.base().measures().peak_device_bytes.zip(sides.run().measures().peak_device_bytes);
    let memory = memory.filter(|&(before, now)| now > MEMORY_FACTOR * before && now - before >= MIN_ADDED_BYTES);
    let count = (given_repeats + 1 - choice.reference) as u32;
    let unjudged = comparison.metrics.iter().filter(|judged| judged.metric.gates && judged.baseline.is_none());

    let mut alerts = Vec::from_iter(card);
    alerts.extend((comparison.is_cpu_time || is_busier).then_some(Caveat::BusyMachine { now, before }));
    alerts.extend(cuts.iter().enumerate().filter_map(|(place, sides)| step_counts(sides, place == 0)));
    alerts.extend(other_phases(comparison, sides));
    alerts.extend(outside_the_steps(comparison, sides).filter(|_| !comparison.is_cpu_time));
    alerts.extend(memory.map(|(before, now)| Caveat::MoreDeviceMemory { now, before }));
    alerts.extend(losses(sides.run().summary, Role::Run));
    alerts.extend((count > 0).then_some(Caveat::SkippedRepeats { count }));
    alerts.extend(unjudged.map(|judged| Caveat::UnjudgedMetric { name: judged.metric.name.clone() }));
    alerts
}

fn step_counts(sides: &Sides<'_>, is_main: bool) -> Option<Caveat> {
    let (new, old) = sides.steps()?;
    let (before, phase) = ((f64::from(old.count) / sides.base().scale).round(), (!is_main).then(|| new.name.clone()));
    (RowVerdict::of(f64::from(new.count) / before, MAX_UNEXPLAINED) != RowVerdict::Unchanged
        && (f64::from(new.count) - before).abs() > 1.0)
        .then_some(Caveat::StepCounts { phase, now: new.count, before: before as u32 })
}

/// The loops that only one side has, and a large kernel after the loop that is gone.
fn other_phases(comparison: &Comparison, sides: &Sides<'_>) -> Vec<Caveat> {
    let (run, base) = (sides.run().summary, sides.base().summary);
    let unpaired = |own: &Summary, other: &Summary| -> Vec<(String, f64)> {
        let found = partners(own, other);
        let phases = own.phases().into_iter().filter(|it| {
            sides.per == Per::Step
                && it.place.is_some_and(|at| found[at].is_none() && !is_known_to(&own.loops[at], other))
        });
        phases.map(|phase| (phase.name.to_owned(), phase.total_ns as f64)).collect()
    };
    let kernel = comparison.rows.iter().find(|row| row.change.ns.is_none() && row.causes.contains(&Cause::OutsideLoop));
    let gone =
        unpaired(base, run).into_iter().map(|(title, _)| title).chain(kernel.map(|row| row.title.clone())).take(1);
    let new = unpaired(run, base).into_iter().map(|(title, ns)| Caveat::NewPhase { title, ns });
    new.chain(gone.map(|title| Caveat::PhaseGone { title })).collect()
}

/// The start-up and the warm-up, if they have doubled by a fair share of the time that was judged.
fn outside_the_steps(comparison: &Comparison, sides: &Sides<'_>) -> impl Iterator<Item = Caveat> {
    let judged_ns = comparison.whole.map_or(0.0, |whole| whole.larger_ns() * sides.run().length());
    let much_longer = |least_ns: f64, figure: &dyn Fn(&Side<'_>) -> Option<f64>| {
        let times = figure(sides.base()).zip(figure(sides.run()));
        times.filter(|&(before, now)| now >= 2.0 * before && now - before >= least_ns.max(PHASE_SHARE * judged_ns))
    };
    let start_up = |side: &Side<'_>| {
        Some(side.summary.phases().first().filter(|it| it.kind == PhaseKind::StartUp)?.total_ns as f64)
    };
    let warm_up = |side: &Side<'_>| {
        side.steps.map(|_| side.mean_step(0.0..side.stretch.start, |it| it.ns) / side.scale * side.stretch.start)
    };
    let alerts = [
        much_longer(MIN_OUTSIDE_NS, &start_up).map(|(before_ns, now_ns)| Caveat::SlowStartUp { now_ns, before_ns }),
        much_longer(0.0, &warm_up).map(|(before_ns, now_ns)| Caveat::SlowWarmUp { now_ns, before_ns }),
    ];
    alerts.into_iter().flatten()
}

/// The limits of the comparison.
pub(crate) fn caveats(
    comparison: &Comparison,
    (choice, sides): (&Choice<'_>, &Sides<'_>),
    card: &Card,
    ignored: &[Pairing<'_>],
) -> Vec<Caveat> {
    let has_loop = sides.all.iter().any(|side| side.summary.steps().is_some());
    let titles = ignored.iter().take(MAX_IGNORED_TITLES).map(|pairing| pairing.title.clone()).collect();
    // A highlighted row can run on the GPU, and yet leave the GPU's total where it was.
    let is_outside_total = comparison.rows.iter().filter(|row| row.highlight).filter_map(|row| row.row).any(|it| {
        let row = sides.run().tables.find(it).filter(|_| matches!(it.table, Table::Kernels | Table::Memory));
        row.is_some_and(|row| !sides.run().is_on_device(it.table, row))
    });
    let clocks: Vec<f64> = sides.baselines().iter().filter_map(|side| Some(side.clock()?.mean())).collect();
    let band = comparison.whole.map_or(0.0, |whole| whole.band).max(MAX_UNEXPLAINED);
    let shifted =
        clocks.get(1).map(|before| clocks[0] / before).filter(|&it| RowVerdict::of(it, band) != RowVerdict::Unchanged);
    let earlier_pairs = sides.design.earlier(|pair| pair.whole).len() as u32;
    let caveats = [
        (!ignored.is_empty()).then_some(Caveat::Ignored { titles, count: ignored.len() as u64 }),
        shifted.filter(|_| sides.pairs.is_empty()).map(|factor| Caveat::BaseShifted { change: factor - 1.0 }),
        (sides.per == Per::Run && has_loop).then_some(Caveat::NoCommonLoop),
        (sides.base().scale != 1.0).then_some(Caveat::OtherStep { baseline_steps: sides.base().scale }),
        (sides.baselines().len() == 1 && comparison.is_measured() && earlier_pairs == 0).then_some(Caveat::OneBaseline),
        (earlier_pairs > 0).then_some(Caveat::NoiseOfPairs { count: earlier_pairs }),
        card.shift.filter(|_| sides.pairs.is_empty()).map(|_| Caveat::OtherHardware),
        sides.all.iter().any(|side| !side.summary.is_current()).then_some(Caveat::OlderTables),
        is_outside_total.then_some(Caveat::OutsideTotal),
    ];
    let all = choice.caveats.iter().cloned().chain(caveats.into_iter().flatten());
    all.chain(losses(sides.base().summary, Role::Baseline)).filter(|it| !comparison.alerts.contains(it)).collect()
}

/// Those too small to be an obstacle.
fn losses(summary: &Summary, role: Role) -> impl Iterator<Item = Caveat> {
    let (steps, events) =
        (summary.steps().map_or(0, |steps| steps.unfinished), summary.diagnostics.lost(Loss::Damaged));
    let unfinished = (steps > 0).then_some(Caveat::UnfinishedSteps { role, steps });
    let damaged = (events > 0).then_some(Caveat::DamagedEvents { role, events });
    unfinished.or(lost_launches(summary, role)).into_iter().chain(damaged)
}

/// Set if kernels were launched of which the trace has no record. A few are lost where a recording begins and ends.
pub fn lost_launches(summary: &Summary, role: Role) -> Option<Caveat> {
    let launches = Some(summary.measures.launches).filter(|launches| launches.lost_share() > MAX_LOST)?;
    Some(Caveat::LostLaunches { role, lost: launches.lost, all: launches.all })
}
