//! Why a time changed, why there is no verdict, and what a verdict leaves out. All are plain data.

use serde::{Deserialize, Serialize};
use warplens_analysis::Occasional;
use warplens_analysis::findings::Finding;

/// Something that changed along with a time.
/// Times and counts are in the unit of the comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    Moved {
        what: Quantity,
        before: f64,
        now: f64,
    },
    /// Before, and now.
    Grid([u32; 3], [u32; 3]),
    Block([u32; 3], [u32; 3]),
    /// Each side is its registers and its occupancy. `spilled` is in bytes per thread.
    RegisterTrade {
        before: (u32, f64),
        now: (u32, f64),
        spilled: Option<u32>,
        growth: Option<f64>,
    },
    DoublesForFloats,
    DramWasNoLimit,
    SameTraffic {
        growth: f64,
        and_occupancy: bool,
    },
    CausedWait {
        work: String,
        rank: Option<u32>,
        added_ns: f64,
    },
    NewCopies {
        more: f64,
        are_fills: bool,
        size: Option<u64>,
        within: Option<String>,
    },
    New {
        calls: f64,
        within: Option<String>,
    },
    Was {
        title: String,
        is_guess: bool,
    },
    /// Of a sum, so many kernels were added, or removed.
    Kernels {
        added: bool,
        count: u64,
    },
    LargestPart {
        title: String,
        added_ns: f64,
    },
    /// Other rows made up for it. `growth` is what is left.
    Replaces {
        growth: f64,
    },
    Overlaps,
    OnRank {
        rank: u32,
        ns: f64,
        others_ns: f64,
    },
    /// The row's figures are not those of the average rank.
    BusiestRank {
        rank: u32,
    },
    OnlyWaits {
        rank: u32,
        late: u32,
    },
    LateRank(Box<Finding>),
    NoLongerLate {
        rank: u32,
    },
    Occasional {
        every_steps: f64,
    },
    Periodic(Occasional),
    OutsideLoop,
    CallsHeldEqual,
    /// The counts of a loop's steps.
    Steps {
        now: u32,
        before: u32,
    },
    /// The change of all other time, which shows whether the machine as a whole was slower.
    Rest {
        change: f64,
    },
    MostlyIn {
        function: String,
    },
    Sampled {
        error_ns: f64,
    },
    /// From a page or site that kept only the sentence.
    Worded(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quantity {
    Registers,
    LocalMemory,
    SharedMemory,
    Occupancy,
    AchievedOccupancy,
    DramBytes,
    DramShare,
    Fp32Flops,
    Fp64Flops,
    L2Hits,
    BankConflicts,
    SectorsPerLoad,
    SpillBytes,
    Calls,
    Size,
    WaitForKernels,
    InMpi,
    LaunchedWork,
    Idle,
    Copies,
    Communication,
}

/// Which side something is true of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Run,
    Baseline,
}

/// Why there can be no verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    NothingToTime(Role),
    CutOff(Role),
    /// Its profiler dropped events, and nothing shows how many.
    Dropped(Role),
    /// It never reached a loop that the other side has.
    EndedEarly(Role),
    LostRecords {
        role: Role,
        lost: u64,
        all: u64,
    },
    GpuModels {
        now: Vec<String>,
        before: Vec<String>,
    },
    GpuCounts {
        now: u32,
        before: u32,
    },
    RankCounts {
        now: u32,
        before: u32,
    },
    /// The ranks that have GPU work.
    WorkingRanks {
        now: u32,
        before: u32,
    },
    NoKernels(Role),
    /// That side is counter results without a trace, and the other is not.
    OnlyCounters(Role),
    /// It has a build log and no trace.
    OnlyCompiled(Role),
    Profilers,
    /// It gated the baseline.
    LostMetric {
        name: String,
    },
    /// The counts of the steps.
    UnrelatedLoops {
        now: u32,
        before: u32,
    },
    /// The steps beyond those of the baseline are slower, and make the loop longer by this share.
    SlowExtraSteps {
        change: f64,
    },
    /// The work between and after the loops has grown, and too few baselines show whether that is usual.
    SlowRest {
        now_ns: f64,
        before_ns: f64,
    },
    /// The whole is within its noise, but this range is so much slower than in every baseline.
    SlowRange {
        title: String,
        change: f64,
    },
    /// CPU time was judged, and what it leaves out has grown by more than the machine explains.
    BusyMachine,
    /// Most recordings of the run had to be skipped.
    RepeatsDiffer,
    /// No earlier run of the case has had a count of steps like this.
    UnusualStepCount {
        now: u32,
        before: u32,
    },
    /// Of the GPU's work, or of the whole.
    WildNoise {
        on_gpu: bool,
        change: f64,
        band: f64,
    },
}

/// A limit of a comparison, or a change that its verdict leaves out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Caveat {
    OtherCard {
        shift: f64,
    },
    TooLargeForCard {
        shift: f64,
    },
    OtherHardware,
    /// The shares of their time in which the run and the reference waited for a CPU.
    BusyMachine {
        now: f64,
        before: f64,
    },
    /// The clock is too noisy to tell.
    MetricsDecide,
    /// The noise is that of so many earlier pairs of runs.
    NoiseOfPairs {
        count: u32,
    },
    /// Commits between these two have no run.
    Unprofiled {
        since: String,
        commit: String,
    },
    /// A slowdown was accepted, in this pull request if it is known, and this one is larger or elsewhere.
    BeyondAccepted {
        pr: Option<u64>,
    },
    SlowStartUp {
        now_ns: f64,
        before_ns: f64,
    },
    SlowWarmUp {
        now_ns: f64,
        before_ns: f64,
    },
    /// What keeps a run that regressed a little from passing a wider gate.
    Doubt(Obstacle),
    StepCounts {
        /// The loop, unless it is the main one.
        #[serde(default)]
        phase: Option<String>,
        now: u32,
        before: u32,
    },
    /// A loop that only the run has.
    NewPhase {
        title: String,
        ns: f64,
    },
    /// This loop or kernel was a large part of the baseline, and does not run now.
    PhaseGone {
        title: String,
    },
    /// The largest of the rows that the rules leave out, and how many there are.
    Ignored {
        titles: Vec<String>,
        count: u64,
    },
    /// In bytes.
    MoreDeviceMemory {
        now: f64,
        before: f64,
    },
    LostLaunches {
        role: Role,
        lost: u64,
        all: u64,
    },
    DamagedEvents {
        role: Role,
        events: u64,
    },
    UnfinishedSteps {
        role: Role,
        steps: u32,
    },
    SkippedBaselines {
        count: u32,
        why: Skipped,
    },
    NoCommonLoop,
    /// One of the run's steps is this many of the baseline's.
    OtherStep {
        baseline_steps: f64,
    },
    OneBaseline,
    OlderTables,
    OutsideTotal,
    SkippedRepeats {
        count: u32,
    },
    /// It should gate, but no baseline has it.
    UnjudgedMetric {
        name: String,
    },
    /// The latest baseline, whose level counts, differs from the one before it by this much.
    BaseShifted {
        change: f64,
    },
    /// The base commit has no run, so that of this one stands in.
    OtherBase {
        commit: String,
    },
    /// The base branch has no run, so those of this one stand in.
    OtherBranch {
        wanted: String,
        taken: String,
    },
    /// The case has run on other hardware only.
    NewHardware,
    /// From a page or site that kept only the sentence.
    Worded(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Skipped {
    Incomparable,
    OtherLoop,
}
