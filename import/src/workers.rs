//! Tells a program's ranks from the launchers, shells and data loaders that are recorded with them.

use warplens_profile::{Part, TrackKind};

/// Slurm's comes last, because a batch script passes its own on to whatever launcher it starts.
const RANK_VARIABLES: [&str; 7] = [
    "OMPI_COMM_WORLD_RANK",
    "PMI_RANK",
    "PMIX_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "FLUX_TASK_RANK",
    "SLURM_PROCID",
];

/// The rank that `mpiexec` or `srun` put in an environment whose variables `lookup` gives.
pub fn launcher_rank(lookup: impl Fn(&str) -> Option<String>) -> Option<u32> {
    RANK_VARIABLES.iter().find_map(|name| lookup(name)?.parse().ok())
}

/// What tells whether a process is a rank. It outlives the events.
#[derive(Clone, Debug)]
pub struct RankEvidence {
    strength: Strength,
    /// Its samples, and all its events.
    activity: (usize, u64),
    program: Option<String>,
}

/// How surely a process is part of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    None,
    Annotated,
    UsesGpuOrMpi,
    HasRank,
}

impl RankEvidence {
    pub fn of(part: &Part) -> RankEvidence {
        let has = |kinds: &[TrackKind]| part.tracks.iter().any(|track| kinds.contains(&track.kind));
        let strength = if part.process.rank.is_some() {
            Strength::HasRank
        } else if has(&[TrackKind::Gpu, TrackKind::Mpi]) || !part.totals.is_empty() {
            Strength::UsesGpuOrMpi
        } else if has(&[TrackKind::Ranges, TrackKind::Api, TrackKind::Offload]) {
            Strength::Annotated
        } else {
            Strength::None
        };
        let samples = part.tracks_of(TrackKind::Samples).map(|track| track.spans.len()).sum();
        RankEvidence { strength, activity: (samples, part.event_count()), program: part.process.program.clone() }
    }

    /// Whether it is a rank whatever else ran.
    pub fn is_sure(&self) -> bool {
        self.strength >= Strength::UsesGpuOrMpi
    }

    /// The indices of those processes of one trace that are ranks.
    pub fn workers(all: &[RankEvidence]) -> Vec<usize> {
        let best = all.iter().map(|one| one.strength).max();
        // With only samples and OS calls to go by, the program is the one that ran most.
        let busiest = all.iter().max_by_key(|one| one.activity).map(|one| &one.program);
        let is_worker = |one: &RankEvidence| match best {
            Some(Strength::None) => Some(&one.program) == busiest,
            best => Some(one.strength) == best,
        };
        (0..all.len()).filter(|&index| is_worker(&all[index])).collect()
    }
}
