//! What is worth a look in a run, as plain data.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::flow::Exchange;
use crate::tuning::Bound;
use crate::{Place, RowRef};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub what: FindingKind,
    /// The time at stake for the average rank, over all steady steps.
    pub total_ns: u64,
    pub ns_per_step: Option<f64>,
    /// Of [`crate::Breakdown::total_ns`].
    pub share: f64,
    /// Where the timeline shows it.
    pub place: Option<Place>,
    pub row: Option<RowRef>,
}

impl Finding {
    /// Its name in JSON and CSV.
    pub fn kind(&self) -> &str {
        match &self.what {
            FindingKind::Worded { kind, .. } => kind,
            typed => typed.into(),
        }
    }
}

/// Times are for the average rank: in one step or, without steps, in the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum FindingKind {
    /// `is_shared` says that other ranks use the GPU too.
    GpuIdle {
        ns: f64,
        is_shared: bool,
        /// The short gaps between launches, which `ns` leaves out.
        launching_ns: Option<f64>,
        has_calls: bool,
        host: Vec<HostTime>,
    },
    LaunchBound {
        ns: f64,
        gaps: f64,
        shorter_than_ns: f64,
        range: Option<String>,
    },
    WaitingRange {
        range: String,
        ns: f64,
        blocked_share: f64,
        launched_ns: Option<f64>,
    },
    OtherThread {
        range: String,
        own_ns: f64,
        other_ns: f64,
    },
    LateRank {
        rank: u32,
        also_late: Vec<u32>,
        own_ns: f64,
        usual_ns: f64,
        on_gpu: bool,
        mostly_in: Option<String>,
    },
    /// `call` takes `call_ns` of it.
    Communication {
        ns: f64,
        in_mpi: bool,
        call: String,
        call_ns: f64,
    },
    CopiesEveryStep {
        time: CopyTime,
        copies: Vec<Copies>,
        mostly_in: Option<String>,
    },
    PageableCopies {
        time: CopyTime,
        row: String,
        bytes_per_second: Option<f64>,
    },
    SpilledRegisters {
        kernels: u64,
        ns: f64,
        top: String,
        local_bytes: u32,
        registers: Option<u32>,
    },
    /// `others` is how many more kernels have such a grid.
    SmallGrid {
        top: String,
        blocks: u64,
        processors: u64,
        ns: f64,
        others: u64,
    },
    /// `flops` is its share of that peak, and whether it is the one for FP64.
    BelowRoof {
        kernel: String,
        share: f64,
        dram_share: f64,
        flops: Option<(f64, bool)>,
        bound: Bound,
        #[serde(default)]
        on_matrix_cores: bool,
    },
    CausedWait {
        work: String,
        rank: Option<u32>,
        path_ns: f64,
        wait_ns: f64,
        #[serde(default)]
        is_alike_in_steps: bool,
    },
    Staging(Exchange),
    /// `in_mpi` is the share of all time that is in MPI calls, with or without a CPU.
    BusyMachine {
        ns: f64,
        in_mpi: f64,
    },
    /// From a file that kept only the sentence.
    Worded {
        kind: String,
        text: String,
    },
}

/// What the launching thread did. Without a call, it was in its own code or in one that was not traced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostTime {
    pub ns: f64,
    pub call: Option<String>,
    pub range: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CopyTime {
    /// Over all streams.
    pub ns: f64,
    /// The part that overlaps no other work.
    pub exposed_ns: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Copies {
    pub row: String,
    pub calls: f64,
    pub bytes: Option<f64>,
}
