//! What keeps two runs from being compared at all.

use warplens_analysis::{Summary, Table};
use warplens_profile::Loss;

use super::sides::Subject;
use super::{Obstacle, Role};

/// With more of its launches or events lost than this, a trace does not show the run.
const MAX_LOST_LAUNCHES: f64 = 0.05;
const MAX_DAMAGED_EVENTS: f64 = 0.01;

pub(super) fn find(run: &Subject<'_>, baseline: &Subject<'_>) -> Option<Obstacle> {
    let sides = [(run, baseline, Role::Run), (baseline, run, Role::Baseline)];
    let of_one = sides.into_iter().find_map(|(side, other, role)| incomplete(side, other, role));
    of_one.or_else(|| of_counters(run, baseline)).or_else(|| difference(run.summary(), baseline.summary()))
}

pub(super) fn has_kernels(summary: &Summary) -> bool {
    summary.has(Table::Kernels) || summary.has(Table::Graphs)
}

fn incomplete(side: &Subject<'_>, other: &Subject<'_>, role: Role) -> Option<Obstacle> {
    let (summary, launches) = (side.summary(), side.measures.launches);
    let (damaged, events) = (side.summary.diagnostics.lost(Loss::Damaged), summary.run.events);
    // A filter on kernels takes the same launches out of every recording.
    let is_filtered = launches == other.measures.launches;
    if side.summary.diagnostics.lost(Loss::CutOff) > 0 {
        Some(Obstacle::CutOff(role))
    } else if damaged as f64 > MAX_DAMAGED_EVENTS * events as f64 {
        Some(Obstacle::LostRecords { role, lost: damaged, all: damaged.saturating_add(events) })
    } else if launches.lost_share() > MAX_LOST_LAUNCHES && !is_filtered {
        Some(Obstacle::LostRecords { role, lost: launches.lost, all: launches.all })
    } else if !has_kernels(summary) && has_kernels(other.summary()) {
        Some(Obstacle::NoKernels(role))
    } else {
        let can_be_timed = side.measures.whole.wall.is_some() || has_kernels(summary) || summary.has(Table::Ranges);
        (!can_be_timed).then_some(Obstacle::NothingToTime(role))
    }
}

/// Counters are read with clocks held and caches flushed, and often for only some launches.
fn of_counters(run: &Subject<'_>, baseline: &Subject<'_>) -> Option<Obstacle> {
    match [run, baseline].map(|side| side.summary.counters_alone()) {
        [Some(now), Some(before)] => {
            let (now, before) = now.run.gpu.architecture.zip(before.run.gpu.architecture)?;
            (now != before)
                .then(|| Obstacle::GpuModels { now: vec![now.to_string()], before: vec![before.to_string()] })
        }
        [Some(_), None] => Some(Obstacle::OnlyCounters(Role::Run)),
        [None, Some(_)] => Some(Obstacle::OnlyCounters(Role::Baseline)),
        [None, None] => None,
    }
}

fn difference(run: &Summary, baseline: &Summary) -> Option<Obstacle> {
    let (new, old) = (&run.run, &baseline.run);
    let [now, before] = [run, baseline].map(|side| {
        side.run.rank_count.saturating_sub(side.ranks.iter().filter(|rank| rank.work_ns == 0).count() as u32)
    });
    let is_same_model = new.gpus.join(",").eq_ignore_ascii_case(&old.gpus.join(","));
    if !is_same_model && !new.gpus.is_empty() && !old.gpus.is_empty() {
        Some(Obstacle::GpuModels { now: new.gpus.clone(), before: old.gpus.clone() })
    } else if new.rank_count != old.rank_count {
        Some(Obstacle::RankCounts { now: new.rank_count, before: old.rank_count })
    } else if !has_kernels(run) {
        None
    } else if now != before {
        Some(Obstacle::WorkingRanks { now, before })
    } else if new.gpu_count != old.gpu_count && new.gpu_count.min(old.gpu_count) > 0 {
        Some(Obstacle::GpuCounts { now: new.gpu_count, before: old.gpu_count })
    } else {
        (!is_same_model && new.tools != old.tools).then_some(Obstacle::Profilers)
    }
}
