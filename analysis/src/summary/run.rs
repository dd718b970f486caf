//! Figures about a run as a whole.

use serde::{Deserialize, Serialize};
use warplens_profile::{Alignment, RankSource, Window};

use super::{EventRef, RowRef, Table};
use crate::thresholds::WARM_UP_SHARE;

/// What ran, and on what. Each list is sorted and holds a name once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub programs: Vec<String>,
    /// The models of the GPUs that did work.
    pub gpus: Vec<String>,
    pub gpu_count: u32,
    pub node_count: u32,
    pub rank_count: u32,
    /// How many ranks the job had, recorded or not, if the trace says so.
    pub world_size: Option<u32>,
    pub tools: Vec<String>,
    pub drivers: Vec<String>,
    /// When the recording began, in nanoseconds since the Unix epoch.
    pub started_ns: Option<i64>,
    pub events: u64,
    /// `None` for a run without timestamps.
    pub extent: Option<Window>,
    pub notes: Vec<Note>,
}

/// What a reader should know before trusting a run's figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    RanksFrom(Vec<RankSource>),
    Aligned(Alignment),
    SharedGpus {
        ranks: u64,
        gpus: u64,
    },
    MissingRanks {
        recorded: u32,
        all: u32,
    },
    /// A process has several GPUs.
    MeanOverGpus,
    /// So many ranges are nested deeper than the tree goes.
    TooDeep {
        ranges: u64,
        limit: u32,
    },
    /// From a file that kept only the sentence.
    Worded(String),
}

impl Run {
    pub fn missing_ranks(&self) -> u32 {
        self.world_size.unwrap_or(0).saturating_sub(self.rank_count)
    }

    /// Whether advice on recording `table` is of use. That for some tables is about nsys alone.
    pub fn could_record(&self, table: Table) -> bool {
        let needs_nsys = matches!(table, Table::Mpi | Table::Offload | Table::Os | Table::Functions);
        !needs_nsys || self.tools.iter().any(|tool| tool.starts_with("Nsight") || tool.starts_with("nsys"))
    }

    /// AMD's tools need a flag for them, so a trace without any may only lack that.
    pub fn always_records_copies(&self) -> bool {
        self.could_record(Table::Mpi) || self.tools.iter().any(|tool| tool.starts_with("PyTorch"))
    }
}

/// The stretch of the program that repeats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steps {
    /// The range's name, or `step` where a period was found.
    pub name: String,
    pub source: StepSource,
    pub count: u32,
    /// How many steps at the start are left out of the steady figures.
    pub warm_up: u32,
    /// How many more steps followed, on some rank, without all their GPU work. They are left out.
    pub unfinished: u32,
    /// The time before the first step.
    pub start_up_ns: u64,
    /// Over the steady steps.
    pub median_ns: f64,
    pub mean_ns: f64,
    /// From the first steady step to the last.
    pub steady: Window,
    /// A steady step of the first rank whose time is nearest to its median.
    pub typical: Window,
    /// Every step or, in a long run, groups of neighbours.
    pub times: Vec<StepTime>,
    /// Costs that most steps do not have, largest first.
    pub occasional: Vec<Occasional>,
}

impl Steps {
    /// The most steps of a loop that can be its warm-up.
    pub fn longest_warm_up(count: usize) -> usize {
        (count.div_ceil((1.0 / WARM_UP_SHARE) as usize)).min(count.saturating_sub(1))
    }

    pub fn began(&self) -> i64 {
        self.times.first().map_or(self.steady.start, |first| first.window.start)
    }

    pub fn steady_count(&self) -> u32 {
        self.count.saturating_sub(self.warm_up)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepSource {
    Range,
    /// The sequence of launches, or of MPI calls, repeats.
    Period,
}

/// One step, or `count` neighbours. Warm-up and steady steps are never in one group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepTime {
    /// Counted from zero.
    pub first: u32,
    pub count: u32,
    /// The mean over ranks and over the group.
    pub ns: f64,
    /// The longest of any rank.
    pub max_ns: u64,
    pub window: Window,
}

/// A cost that recurs every few steps, such as saving a checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occasional {
    pub title: String,
    pub row: RowRef,
    pub every_steps: u32,
    /// What it adds each time, beyond the row's usual time a step.
    pub ns: f64,
}

/// Where the time goes: in the mean steady step or, without steps, in the active part of the run.
///
/// The five parts add up to `total_ns`. A moment counts for the first of them that is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breakdown {
    /// Without a GPU, `compute_ns` is host time outside MPI, and copies and idle time are zero.
    pub has_gpu: bool,
    pub total_ns: f64,
    pub compute_ns: f64,
    /// Copies and fills.
    pub copy_ns: f64,
    /// MPI calls, and NCCL and RCCL kernels.
    pub communication_ns: f64,
    pub idle_ns: f64,
    /// Without a GPU: the time in which the program could have run, but had no CPU.
    pub ready_ns: f64,
    /// Copy time that overlapped compute, and so cost nothing.
    pub hidden_copy_ns: f64,
    /// Communication time that overlapped compute or copies.
    pub hidden_communication_ns: f64,
}

impl Breakdown {
    /// An overlap, or zero if it is too small to mention.
    pub fn notable(&self, hidden_ns: f64) -> f64 {
        if hidden_ns < 0.005 * self.total_ns { 0.0 } else { hidden_ns }
    }
}

/// One rank, over the same time as the [`Breakdown`] but summed over the steady steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RankRow {
    pub rank: u32,
    /// Machines are numbered in the order of their lowest rank.
    pub node: Option<u32>,
    /// How many steady steps the figures cover, or 1 without steps.
    pub steps: u32,
    pub elapsed_ns: u64,
    /// GPU busy time or, without a GPU, host time outside MPI.
    pub work_ns: u64,
    /// In MPI calls, and NCCL and RCCL kernels.
    pub wait_ns: u64,
    /// It has clearly more work than the others.
    pub late: bool,
}

impl RankRow {
    pub fn work_a_step_ns(&self) -> f64 {
        self.work_ns as f64 / f64::from(self.steps.max(1))
    }
}

/// A stretch of the timeline to show, and maybe an event in it to select.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Indexes the profile's parts.
    pub part: u32,
    pub rank: Option<u32>,
    pub window: Window,
    pub event: Option<EventRef>,
}

impl From<EventRef> for Place {
    fn from(event: EventRef) -> Place {
        Place { part: event.part, rank: event.rank, window: event.window, event: Some(event) }
    }
}

/// A range, or a function sampled inside it. Figures are for the average rank: a steady step or, without steps, the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IcicleNode {
    /// Indexes [`super::Summary::icicle`].
    pub parent: Option<u32>,
    pub name: String,
    /// A row of `tree`, or of `functions`. Samples are estimates, so they can add up to more than their range.
    pub row: RowRef,
    pub host_ns: f64,
    pub gpu_busy_ns: Option<f64>,
}
