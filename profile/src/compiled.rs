//! What a compiler reports of a kernel.

use serde::{Deserialize, Serialize};

use crate::Architecture;

/// The diagnostic that counts a log's torn records.
pub const TORN_RECORDS: &str =
    "kernels in the build log were left out, since their lines are cut off or mixed: build with Ninja or make -O";

/// Figures are for one thread, but shared memory is a block's static part. The fields are an allow-list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct CompiledKernel {
    pub name: String,
    pub mangled_name: String,
    /// Such as `sm_90`. AMD's compilers name none.
    pub target: Option<String>,
    pub registers: Option<u32>,
    pub spill_store_bytes: Option<u32>,
    pub spill_load_bytes: Option<u32>,
    /// What AMD's compilers count in place of those bytes.
    pub spilled_registers: Option<u32>,
    pub stack_bytes: Option<u32>,
    pub shared_bytes: Option<u32>,
    /// On AMD, the waves that a SIMD can hold of it, and whether it is for a GPU with accumulation registers.
    pub waves: Option<u32>,
    pub is_for_cdna: bool,
}

impl CompiledKernel {
    pub fn architecture(&self) -> Option<Architecture> {
        let digits = self.target.as_ref()?.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic);
        digits.parse().ok().map(|number: u32| Architecture::Nvidia(number / 10, number % 10))
    }

    /// The bytes that it stores, on either vendor's GPU.
    pub fn spill_bytes(&self) -> Option<u32> {
        self.spill_store_bytes.or(self.spilled_registers.map(|count| count.saturating_mul(4)))
    }

    /// Whether it can be the code that such a GPU runs.
    pub fn may_run_on(&self, gpu: Architecture) -> bool {
        match gpu {
            Architecture::Nvidia(..) => self.architecture() == Some(gpu),
            Architecture::Amd(_) => self.spilled_registers.is_some(),
        }
    }

    /// Whether a trace gives this number for its registers, which profilers round up.
    pub fn agrees_with(&self, traced: u32) -> bool {
        let is_amd = self.spilled_registers.is_some();
        self.registers.is_none_or(|own| if is_amd { traced.abs_diff(own) < 8 } else { traced.max(16) == own.max(16) })
    }
}
