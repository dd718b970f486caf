//! What keeps two runs from being compared at all.

use warplens_analysis::thresholds::MAX_LOST;
use warplens_analysis::{Summary, Table};
use warplens_profile::Loss;

use super::loops;
use crate::{Obstacle, Role};

pub(crate) fn has_lost_records(run: &Summary) -> bool {
    let alone = incomplete(run, &Summary::default(), Role::Run);
    matches!(alone, Some(Obstacle::CutOff(_) | Obstacle::LostRecords { .. } | Obstacle::Dropped(_)))
}

pub(super) fn find(run: &Summary, baseline: &Summary) -> Option<Obstacle> {
    let sides = [(run, baseline, Role::Run), (baseline, run, Role::Baseline)];
    let of_one = sides.iter().find_map(|&(side, other, role)| incomplete(side, other, role));
    // A baseline that has loops of its own only lacks one that was added since.
    let ended_early = || {
        sides.iter().find(|(side, other, role)| {
            (*role == Role::Run || side.loops.is_empty()) && loops::ended_early(side, other)
        })
    };
    let of_both = || of_counters(run, baseline).or_else(|| difference(run, baseline));
    of_one.or_else(of_both).or_else(|| ended_early().map(|&(.., role)| Obstacle::EndedEarly(role)))
}

fn incomplete(side: &Summary, other: &Summary, role: Role) -> Option<Obstacle> {
    let (launches, damaged, events) = (
        side.measures.launches,
        side.diagnostics.lost(Loss::Damaged),
        side.run.events.max(side.whole.rows(Table::Kernels).len() as u64),
    );
    // A filter on kernels takes the same launches out of every recording.
    let is_filtered = launches == other.measures.launches;
    if side.is_compiled_only() {
        Some(Obstacle::OnlyCompiled(role))
    } else if side.diagnostics.lost(Loss::CutOff) > 0 {
        Some(Obstacle::CutOff(role))
    } else if damaged as f64 > MAX_LOST * events as f64 {
        Some(Obstacle::LostRecords { role, lost: damaged, all: damaged.saturating_add(events) })
    } else if launches.lost_share() > MAX_LOST && !is_filtered {
        Some(Obstacle::LostRecords { role, lost: launches.lost, all: launches.all })
    } else if side.diagnostics.lost(Loss::Dropped) > 0 && side.has_kernels() && !side.has(Table::Api) {
        // The warning is common, and harmless where the launch calls show that no kernel is missing.
        Some(Obstacle::Dropped(role))
    } else if !side.has_kernels() && other.has_kernels() {
        Some(Obstacle::NoKernels(role))
    } else {
        let can_be_timed = side.measures.work_ns.is_some() || side.has_kernels() || side.has(Table::Ranges);
        (!can_be_timed).then_some(Obstacle::NothingToTime(role))
    }
}

/// Counters are read with clocks held and caches flushed, and often for only some launches.
fn of_counters(run: &Summary, baseline: &Summary) -> Option<Obstacle> {
    match [run, baseline].map(|side| side.counters_alone()) {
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
    } else if let Some((now, before)) = new.world_size.zip(old.world_size).filter(|(now, before)| now != before) {
        Some(Obstacle::RankCounts { now, before })
    } else if !run.has_kernels() {
        None
    } else if now != before {
        Some(Obstacle::WorkingRanks { now, before })
    } else if new.gpu_count != old.gpu_count && new.gpu_count.min(old.gpu_count) > 0 {
        Some(Obstacle::GpuCounts { now: new.gpu_count, before: old.gpu_count })
    } else {
        (!is_same_model && new.tools != old.tools).then_some(Obstacle::Profilers)
    }
}
