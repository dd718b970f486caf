//! What a comparison needs beyond the tables. It is stored with the summary, because events expire.

mod counts;
mod cpu;
mod gpu_use;
mod launches;
mod machine;
mod samples;
mod span;

use std::collections::BTreeMap;

pub use counts::{Counted, PerStepCount};
pub use cpu::{Certainty, CpuUse};
pub(crate) use gpu_use::communication;
pub use launches::Launches;
pub use machine::Machine;
pub use samples::SampledRoutine;
use serde::{Deserialize, Serialize};
use warplens_profile::{CopyDirection, Counter, Detail, Dictionary, Window};

use self::counts::CountSums;
use self::cpu::CpuSums;
use self::gpu_use::GpuUse;
use self::samples::Routines;
use crate::index::{Outline, PartIndex};
use crate::intervals::Coverage;
use crate::tally::Scope;
use crate::{Loop, OnRank, Row, RowId, Table};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measures {
    /// For the whole run.
    pub whole: Timing,
    /// From the first work to the last, without the driver's set-up, on the rank where that is longest.
    pub work_ns: Option<u64>,
    /// The time between the loops, and from the last to the end of the last work.
    pub wind_down_ns: f64,
    pub machine: Machine,
    pub launches: Launches,
    /// The most that any GPU had allocated.
    pub peak_device_bytes: Option<f64>,
    pub directions: Directions,
}

/// What the tables of a loop, or of the whole run, do not tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// The share of the device rows' time that ran beside other device work, and so kept the GPU busy no longer.
    pub overlap: f64,
    /// All device work of the rank with most, if there are several.
    pub busiest: Option<OnRank>,
    pub routines: Vec<SampledRoutine>,
    /// `None` unless the switches or samples of every rank were recorded.
    pub cpu: Option<CpuUse>,
    /// `None` for the whole run, and from earlier releases.
    pub counts: Option<Vec<Counted>>,
}

/// The direction of each `memory` row. Fills have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Directions(pub BTreeMap<RowId, CopyDirection>);

impl Directions {
    pub fn of(dictionary: &Dictionary) -> Directions {
        let copies = dictionary.labels.iter().filter_map(|label| match label.detail {
            Detail::Copy { direction, .. } => Some((RowId::of(dictionary.string(label.name)), direction)),
            _ => None,
        });
        Directions(copies.collect())
    }

    pub fn is_fill(&self, row: &Row) -> bool {
        !self.0.contains_key(&row.id())
    }

    pub fn crosses_to_host(&self, row: &Row) -> bool {
        matches!(self.0.get(&row.id()), Some(CopyDirection::HostToDevice | CopyDirection::DeviceToHost))
    }

    /// Whether the GPU alone decides a row's time. Copies to the host and NCCL kernels wait for other things.
    pub fn is_on_device(&self, table: Table, row: &Row) -> bool {
        match table {
            Table::Kernels => !row.is_communication(),
            Table::Graphs => true,
            Table::Memory => !self.crosses_to_host(row) && row.pageable_ns.unwrap_or(0) == 0,
            _ => false,
        }
    }
}

/// A [`Timing`] of some ranks, still open to others.
#[derive(Default)]
pub(crate) struct TimingSums {
    gpu: GpuUse,
    routines: Routines,
    cpu: Option<CpuSums>,
    counts: Option<CountSums>,
    ranks: usize,
    /// Of all ranks together. A whole run is one step.
    steps: usize,
}

impl TimingSums {
    pub fn of(index: &PartIndex<'_>, scope: Scope<'_>) -> TimingSums {
        let steps = if let Scope::Steps(steps) = scope { steps.len() } else { 1 };
        let Some(rank) = index.rank.filter(|_| steps > 0) else { return TimingSums::default() };
        let cpu = match scope {
            Scope::Steps(steps) => cpu::of_rank(index, steps),
            _ => cpu::of_rank(index, span::work_window(index).as_slice()),
        };
        TimingSums {
            gpu: GpuUse::of(index, rank, scope, steps),
            routines: Routines::of(index, scope),
            cpu,
            counts: if let Scope::Steps(steps) = scope { Some(CountSums::of(index, steps)) } else { None },
            ranks: 1,
            steps,
        }
    }

    pub fn cpu(&self) -> Option<CpuUse> {
        self.cpu.as_ref().map(CpuSums::mean)
    }

    pub fn absorb(&mut self, other: TimingSums) {
        self.gpu.absorb(other.gpu);
        self.routines.absorb(other.routines);
        other.counts.into_iter().for_each(|more| self.counts.get_or_insert_default().absorb(more));
        self.cpu = match (self.ranks, other.ranks) {
            (0, _) => other.cpu,
            (_, 0) => self.cpu.take(),
            _ => self.cpu.take().zip(other.cpu).map(|(own, more)| own.plus(more)),
        };
        (self.ranks, self.steps) = (self.ranks + other.ranks, self.steps + other.steps);
    }

    pub fn finish(self) -> Timing {
        let (cpu, overlap, routines) = (self.cpu(), self.gpu.overlap(), samples::routines(self.routines, self.steps));
        let counts = self.counts.map(|sums| sums.finish(self.ranks));
        Timing { overlap, busiest: self.gpu.busiest.filter(|_| self.ranks > 1), routines, cpu, counts }
    }
}

/// The [`Measures`] of some parts, still open to others.
#[derive(Default)]
pub(crate) struct MeasureSums {
    directions: Directions,
    launches: Launches,
    work_ns: Option<u64>,
    /// On the run's clock.
    work_end: Option<i64>,
    peak_device_bytes: Option<f64>,
    pub whole: TimingSums,
}

impl MeasureSums {
    pub fn of(index: &PartIndex<'_>) -> MeasureSums {
        let directions = Directions::of(&index.part.dictionary);
        if index.rank.is_none() {
            return MeasureSums { directions, ..MeasureSums::default() };
        }
        let in_use = index.part.counters.iter().filter(|counter| counter.name == Counter::DEVICE_MEMORY);
        MeasureSums {
            directions,
            launches: Launches::count(index),
            work_ns: span::work_ns(index),
            work_end: span::work_window(index).map(|window| index.on_run_clock(window).end),
            peak_device_bytes: in_use.flat_map(|counter| counter.values.iter().copied()).reduce(f64::max),
            whole: TimingSums::of(index, Scope::None),
        }
    }

    pub fn absorb(&mut self, other: MeasureSums) {
        self.directions.0.extend(other.directions.0);
        self.launches = [self.launches, other.launches].into_iter().sum();
        (self.work_ns, self.work_end) = (self.work_ns.max(other.work_ns), self.work_end.max(other.work_end));
        self.peak_device_bytes = self.peak_device_bytes.into_iter().chain(other.peak_device_bytes).reduce(f64::max);
        self.whole.absorb(other.whole);
    }

    pub fn finish(self, outlines: &[Outline], loops: &[Loop]) -> Measures {
        let MeasureSums { directions, launches, work_ns, work_end, peak_device_bytes, whole } = self;
        let mut stretches: Vec<Window> =
            loops.iter().map(|own| Window::new(own.steps.began(), own.steps.steady.end)).collect();
        stretches.sort_by_key(|stretch| stretch.start);
        let work =
            stretches.first().zip(work_end).map_or(Window::default(), |(first, end)| Window::new(first.start, end));
        let wind_down_ns = work.duration_ns().saturating_sub(Coverage::new(stretches).within(work)) as f64;
        let (whole, machine) = (whole.finish(), Machine::of(outlines));
        Measures { whole, work_ns, wind_down_ns, machine, launches, peak_device_bytes, directions }
    }
}
