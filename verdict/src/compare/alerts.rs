//! What a verdict leaves out, and how far it can be trusted.

use warplens_analysis::numbers::median;
use warplens_analysis::{StepSource, Summary, Table};
use warplens_profile::{Loss, Window};

use super::card::{
    Card, {self},
};
use super::rows::{Judge, Judged};
use super::sides::{Side, Sides};
use super::whole::Whole;
use super::{Caveat, Per, Role, RowKind, Skipped, Verdict};

/// Time outside the steady steps is the noisiest in a trace. It must double, and add this much and this share of the
/// time that was judged.
const MIN_ADDED_NS: f64 = 100e6;
const MIN_ADDED_SHARE: f64 = 0.1;
/// Kernels that moved together by less than this are not worth a word.
const MIN_SHIFT: f64 = 0.015;
const SHORTER_FACTOR: f64 = 0.8;
const LONGER_FACTOR: f64 = 1.8;
const MEMORY_FACTOR: f64 = 1.1;
const MIN_ADDED_BYTES: f64 = 16e6;

/// Changes that make no verdict, but that nobody should miss.
pub(super) fn for_headline(judge: &Judge<'_>, rows: &[Judged<'_>], verdict: Verdict) -> Vec<Caveat> {
    let sides = judge.sides;
    let card = match judge.card {
        Card::Other { shift } if shift.abs() > card::MAX_SHIFT => Some(Caveat::TooLargeForCard { shift }),
        Card::Other { shift } if shift.abs() >= MIN_SHIFT => Some(Caveat::OtherCard { shift }),
        Card::Other { .. } if verdict != Verdict::Unchanged => Some(Caveat::OtherHardware),
        _ => None,
    };
    let steps = sides.steps().map(|(steps, _)| steps);
    let judged_ns = steps.map_or(work_ns(&sides.run), |steps| Some(steps.steady.duration_ns() as f64)).unwrap_or(0.0);
    let much_longer = |figure: &dyn Fn(&Side<'_>) -> Option<f64>| {
        let least_ns = MIN_ADDED_NS.max(MIN_ADDED_SHARE * judged_ns);
        both(sides, figure).filter(|&(before, now)| now >= 2.0 * before && now - before >= least_ns)
    };
    let start_up = much_longer(&|side| start_up_ns(side, sides.per));
    let ending = much_longer(&|side| steps.map(|_| side.measures().wind_down_ns));
    let pauses = much_longer(&|side| steps.map(|_| side.measures().pauses_ns));
    let counts = both(sides, &|side| steps.and(side.summary().steps()).map(|own| f64::from(own.count) / side.scale));
    // Without a range, what looks like more steps may be more work in each.
    let is_named = steps.is_some_and(|steps| steps.source == StepSource::Range);
    let longer = if is_named { LONGER_FACTOR } else { 1.0 / SHORTER_FACTOR };
    let counts = counts.filter(|&(before, now)| !(SHORTER_FACTOR * before..longer * before).contains(&now));
    let memory = both(sides, &|side| side.measures().peak_device_bytes);
    let memory = memory.filter(|&(before, now)| now > MEMORY_FACTOR * before && now - before >= MIN_ADDED_BYTES);
    let gone = rows.iter().filter_map(Judged::line).find(|line| line.is_outside && line.row.is_none());
    let alerts = [
        card,
        counts.map(|(before, now)| Caveat::StepCounts { now: now as u32, before: before.round() as u32 }),
        gone.map(|line| Caveat::PhaseGone { title: line.title.clone() }),
        start_up.map(|(before_ns, now_ns)| Caveat::SlowStartUp { now_ns, before_ns }),
        ending.map(|(before_ns, now_ns)| Caveat::SlowEnding { now_ns, before_ns }),
        pauses.map(|(before_ns, now_ns)| Caveat::Pauses { added_ns: now_ns - before_ns }),
        memory.map(|(before, now)| Caveat::MoreDeviceMemory { now, before }),
    ];
    alerts.into_iter().flatten().chain(losses(&sides.run, Role::Run)).collect()
}

/// The limits of the comparison.
pub(super) fn caveats(judge: &Judge<'_>, whole: Option<&Whole>, rows: &[Judged<'_>]) -> Vec<Caveat> {
    let (sides, reference) = (judge.sides, &judge.sides.baselines[0]);
    let has_loop = sides.all().any(|side| side.summary().steps().is_some());
    let gpu = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu).map(|judged| judged.outcome);
    let totals = whole.map(|whole| whole.outcome).into_iter().chain(gpu);
    let odd = totals.map(|outcome| outcome.odd.count_ones()).max().filter(|&count| count > 0);
    let usual_band = judge.on_host().unmeasured;
    let noisy =
        rows.iter().filter(|judged| judged.row.matters && judged.is_on_device() && judged.row.change.band > usual_band);
    let noisiest =
        noisy.max_by(|a, b| a.row.change.band.total_cmp(&b.row.change.band)).filter(|_| sides.baselines.len() > 1);
    // A highlighted row can run on the GPU, and yet leave the GPU's total where it was.
    let mut highlighted = rows.iter().filter(|judged| judged.row.highlight).filter_map(Judged::line);
    let is_outside = highlighted.any(|line| matches!(line.table, Table::Kernels | Table::Memory) && !line.is_on_device);
    let caveats = [
        odd.map(|count| Caveat::SkippedBaselines { count, why: Skipped::Odd }),
        (sides.per == Per::Run && has_loop).then_some(Caveat::NoCommonLoop),
        (reference.scale != 1.0).then_some(Caveat::OtherStep { baseline_steps: reference.scale }),
        (sides.baselines.len() == 1).then_some(Caveat::OneBaseline),
        (judge.card != Card::Same).then_some(Caveat::OtherHardware),
        noisiest.map(|judged| Caveat::NoisyBaselines { title: judged.row.title.clone(), band: judged.row.change.band }),
        sides.all().any(|side| side.subject.summary.measures.is_none()).then_some(Caveat::OlderTables),
        is_outside.then_some(Caveat::OutsideTotal),
    ];
    caveats.into_iter().flatten().chain(losses(reference, Role::Baseline)).collect()
}

/// Those too small to be an obstacle.
fn losses(side: &Side<'_>, role: Role) -> impl Iterator<Item = Caveat> {
    let analysis = side.subject.summary;
    let (steps, events) =
        (analysis.steps().map_or(0, |steps| steps.unfinished), analysis.diagnostics.lost(Loss::Damaged));
    let unfinished = (steps > 0).then_some(Caveat::UnfinishedSteps { role, steps });
    let damaged = (events > 0).then_some(Caveat::DamagedEvents { role, events });
    unfinished.or(lost_launches(analysis, role)).into_iter().chain(damaged)
}

/// A figure's median over the baselines that have it, and its value in the run.
fn both(sides: &Sides<'_>, figure: &dyn Fn(&Side<'_>) -> Option<f64>) -> Option<(f64, f64)> {
    let before: Vec<f64> = sides.baselines.iter().filter_map(figure).collect();
    (!before.is_empty()).then(|| median(before)).zip(figure(&sides.run))
}

/// All that comes before the steady steps or, without them, all that is not the run's work.
fn start_up_ns(side: &Side<'_>, per: Per) -> Option<f64> {
    let extent = side.summary().run.extent?;
    match side.summary().steps() {
        Some(steps) if per == Per::Step => Some(Window::new(extent.start, steps.steady.start).duration_ns() as f64),
        _ => Some((extent.duration_ns() as f64 - work_ns(side)?).max(0.0)),
    }
}

fn work_ns(side: &Side<'_>) -> Option<f64> {
    Some(side.measures().whole.wall.as_ref()?.mean())
}

/// Set if kernels were launched of which the trace has no record. A few are lost where a recording begins and ends.
pub fn lost_launches(summary: &Summary, role: Role) -> Option<Caveat> {
    let launches = Some(summary.measures.as_ref()?.launches).filter(|launches| launches.lost_share() > 0.01)?;
    Some(Caveat::LostLaunches { role, lost: launches.lost, all: launches.all })
}
