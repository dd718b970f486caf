//! The figures that need no stopwatch, and the limits that a user sets on them.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Exact {
    Launches,
    Synchronisations,
    Allocations,
    CopiesToHost,
    CopiesToDevice,
    CopiedBytes,
    Messages,
    Registers,
    SpillBytes,
    LocalBytes,
    Steps,
    DeviceMemoryBytes,
    Grid,
    Block,
    SharedBytes,
    Occupancy,
}

impl Exact {
    pub const PER_STEP: [Exact; 7] = [
        Exact::Launches,
        Exact::Synchronisations,
        Exact::Allocations,
        Exact::CopiesToHost,
        Exact::CopiesToDevice,
        Exact::CopiedBytes,
        Exact::Messages,
    ];
    pub const OF_KERNELS: [Exact; 3] = [Exact::Registers, Exact::SpillBytes, Exact::LocalBytes];
    pub const OF_THE_RUN: [Exact; 2] = [Exact::Steps, Exact::DeviceMemoryBytes];

    /// Its key in `warplens.toml`, and its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn with_budgets() -> impl Iterator<Item = Exact> {
        Exact::PER_STEP.into_iter().chain(Exact::OF_KERNELS).chain(Exact::OF_THE_RUN)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// A range, routine or kernel, with `*` and `?`. Without it, the step and every kernel.
    pub place: Option<String>,
    pub what: Exact,
    /// `None` is the baseline's figure.
    pub at_most: Option<f64>,
}
