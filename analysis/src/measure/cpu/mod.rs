//! What the main thread's time was spent on: running, asleep, or waiting for a CPU on a busy machine.

mod clock;
mod places;
mod thread;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub(super) use self::thread::of_rank;
use crate::thresholds::SLIGHT;
use crate::{Breakdown, Segments};

const MAX_RANGES: usize = 200;

/// Times are for one step of the average rank or, without steps, for its work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CpuUse {
    /// The time on a CPU outside MPI and other spinning waits, on the rank that has most.
    pub work: Segments,
    /// The share of each large range's time that was such work.
    pub range_shares: BTreeMap<String, f32>,
    pub outside_mpi: Spent,
    pub in_mpi: Spent,
    /// All waiting for a CPU, on the rank that has most.
    pub most_ready_ns: f64,
    /// The running time of the process's other threads, which may be who took the CPU.
    pub other_threads_ns: f64,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub elapsed_ns: f64,
    pub running_ns: f64,
    /// It could have run, but had no CPU.
    pub ready_ns: f64,
}

/// How well waiting for a CPU is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Certainty {
    /// Nothing repeats that could tell it from sleep.
    #[default]
    Guessed,
    /// Samples may leave out time in the kernel, which then looks the same.
    Sampled,
    Switches,
}

impl Spent {
    /// Asleep, or in input and output.
    pub fn blocked_ns(self) -> f64 {
        (self.elapsed_ns - self.running_ns - self.ready_ns).max(0.0)
    }

    fn plus(self, other: Spent, factor: f64) -> Spent {
        Spent {
            elapsed_ns: self.elapsed_ns + other.elapsed_ns * factor,
            running_ns: self.running_ns + other.running_ns * factor,
            ready_ns: self.ready_ns + other.ready_ns * factor,
        }
    }

    fn ready_share(self) -> f64 {
        (self.ready_ns / self.elapsed_ns.max(1.0)).min(1.0)
    }
}

impl CpuUse {
    /// The waiting for a CPU that is worth showing.
    pub fn ready_ns(&self) -> f64 {
        let all = self.outside_mpi.plus(self.in_mpi, 1.0);
        if self.certainty > Certainty::Guessed && all.ready_share() >= SLIGHT { all.ready_ns } else { 0.0 }
    }

    /// How many times as long the worst rank took as it would have with a CPU of its own.
    pub fn stretch(&self) -> f64 {
        let elapsed_ns = (self.outside_mpi.elapsed_ns + self.in_mpi.elapsed_ns).max(1.0);
        elapsed_ns / (elapsed_ns - self.most_ready_ns).max(SLIGHT * elapsed_ns)
    }

    /// Takes the waiting for a CPU out of the host's work and of communication. Kernels run on without a CPU.
    pub(crate) fn amend(&self, all: Breakdown) -> Breakdown {
        if self.ready_ns() == 0.0 || all.has_gpu {
            return all;
        }
        let outside_ns = all.compute_ns * self.outside_mpi.ready_share();
        let in_mpi_ns = all.communication_ns * self.in_mpi.ready_share();
        let (compute_ns, communication_ns) = (all.compute_ns - outside_ns, all.communication_ns - in_mpi_ns);
        Breakdown { compute_ns, communication_ns, ready_ns: outside_ns + in_mpi_ns, ..all }
    }
}

/// A [`CpuUse`] of some ranks, still open to others.
pub(super) struct CpuSums {
    /// Its times are summed over the ranks.
    all: CpuUse,
    /// The work of each range, and its whole time.
    ranges: BTreeMap<String, [f64; 2]>,
    ranks: f64,
}

impl CpuSums {
    pub fn plus(mut self, CpuSums { all, ranges, ranks }: CpuSums) -> CpuSums {
        for (name, [work_ns, elapsed_ns]) in ranges {
            let own = self.ranges.entry(name).or_default();
            *own = [own[0] + work_ns, own[1] + elapsed_ns];
        }
        let own = self.all;
        let all = CpuUse {
            work: if all.work.mean() > own.work.mean() { all.work } else { own.work },
            range_shares: BTreeMap::new(),
            outside_mpi: own.outside_mpi.plus(all.outside_mpi, 1.0),
            in_mpi: own.in_mpi.plus(all.in_mpi, 1.0),
            most_ready_ns: own.most_ready_ns.max(all.most_ready_ns),
            other_threads_ns: own.other_threads_ns + all.other_threads_ns,
            certainty: own.certainty.min(all.certainty),
        };
        CpuSums { all, ranges: self.ranges, ranks: self.ranks + ranks }
    }

    pub fn mean(&self) -> CpuUse {
        let largest = self.ranges.iter().sorted_by(|a, b| b.1[1].total_cmp(&a.1[1])).take(MAX_RANGES);
        let share = |[work_ns, elapsed_ns]: [f64; 2]| (work_ns.max(0.0) / elapsed_ns.max(1.0)) as f32;
        let each = |sum: Spent| Spent::default().plus(sum, 1.0 / self.ranks);
        CpuUse {
            range_shares: largest.map(|(name, &times)| (name.clone(), share(times))).collect(),
            outside_mpi: each(self.all.outside_mpi),
            in_mpi: each(self.all.in_mpi),
            other_threads_ns: self.all.other_threads_ns / self.ranks,
            ..self.all.clone()
        }
    }
}
