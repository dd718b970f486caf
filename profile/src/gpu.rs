//! What a model of GPU can do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stable_hash;

/// What a process's GPUs can do, and what they set aside for its kernels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gpus {
    /// By [`crate::Device::number`].
    pub specs: BTreeMap<u32, GpuSpec>,
    /// By a hash of the kernel's name, and its shared bytes per block.
    pub(crate) allotments: BTreeMap<(u64, Option<u32>), Allotment>,
}

impl Gpus {
    pub fn allot(&mut self, kernel: &str, shared_bytes: Option<u32>, allotment: Allotment) {
        self.allotments.insert((stable_hash(kernel), shared_bytes), allotment);
    }

    pub fn allotment(&self, kernel: &str, shared_bytes: Option<u32>) -> Option<Allotment> {
        self.allotments.get(&(stable_hash(kernel), shared_bytes)).copied()
    }

    pub(crate) fn absorb(&mut self, other: &Gpus) {
        self.specs.extend(&other.specs);
        self.allotments.extend(&other.allotments);
    }
}

/// What bears on a kernel's occupancy besides its [`crate::Launch`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allotment {
    /// On NVIDIA, how much of an SM's on-chip memory was set aside as shared memory.
    pub carve_out_bytes: Option<u32>,
    /// On AMD, if the exact number is known.
    pub scalar_registers: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GpuSpec {
    pub architecture: Option<Architecture>,
    /// Its SMs or compute units.
    pub processors: Option<u32>,
    pub peaks: Peaks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Architecture {
    /// The compute capability: 8.6 is `Nvidia(8, 6)`.
    Nvidia(u32, u32),
    /// The digits of the target's name: gfx90a is `Amd(0x90a)`.
    Amd(u32),
}

/// For each second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peaks {
    pub dram_bytes: Option<f64>,
    pub fp32_flops: Option<f64>,
    pub fp64_flops: Option<f64>,
    pub source: PeakSource,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PeakSource {
    /// Computed from the GPU's units and highest clocks.
    #[default]
    Specification,
    /// As Nsight Compute found them, at the clocks that it held.
    HeldClocks,
    /// By rocprof-compute's benchmarks.
    Benchmark,
}

impl Architecture {
    /// Reads `8.6` or `gfx90a:xnack-`.
    pub fn parse(text: &str) -> Option<Architecture> {
        if let Some(target) = text.trim().strip_prefix("gfx") {
            return u32::from_str_radix(target.split(':').next()?, 16).ok().map(Architecture::Amd);
        }
        // A spreadsheet saves 8.0 as 8.
        let (major, minor) = text.trim().split_once(['.', ',']).unwrap_or((text.trim(), "0"));
        Some(Architecture::Nvidia(major.parse().ok()?, minor.parse().ok()?))
    }

    /// How many FP32 and FP64 multiply-adds one processor starts in a cycle, without tensor or matrix cores.
    fn lanes(self) -> Option<[f64; 2]> {
        Some(match self {
            Architecture::Nvidia(6..=8, 0) => [64.0, 32.0],
            Architecture::Nvidia(7, _) => [64.0, 2.0],
            Architecture::Nvidia(9 | 10, 0) => [128.0, 64.0],
            Architecture::Nvidia(8 | 10..=12, _) => [128.0, 2.0],
            Architecture::Amd(0x906 | 0x908) => [64.0, 32.0],
            Architecture::Amd(0x90a) => [64.0, 64.0],
            Architecture::Amd(0x940..=0x942 | 0x950) => [128.0, 64.0],
            _ => return None,
        })
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Architecture::Nvidia(major, minor) => write!(f, "compute capability {major}.{minor}"),
            Architecture::Amd(target) => write!(f, "gfx{target:x}"),
        }
    }
}

impl GpuSpec {
    /// Profilers write zero for what they do not know.
    pub fn new(architecture: Option<Architecture>, processors: Option<u64>) -> GpuSpec {
        let processors = processors.and_then(|count| count.try_into().ok()).filter(|&count| count > 0);
        GpuSpec { architecture, processors, peaks: Peaks::default() }
    }

    /// Adds the peaks that follow from the highest clock and the memory's bytes per second.
    pub fn with_speeds(self, clock_hz: Option<f64>, dram_bytes: Option<f64>) -> GpuSpec {
        let flops =
            |kind: usize| Some(2.0 * self.architecture?.lanes()?[kind] * f64::from(self.processors?) * clock_hz?);
        let [dram_bytes, fp32_flops, fp64_flops] =
            [dram_bytes, flops(0), flops(1)].map(|peak| peak.filter(|peak| peak.is_normal() && *peak > 0.0));
        GpuSpec { peaks: Peaks { dram_bytes, fp32_flops, fp64_flops, source: PeakSource::Specification }, ..self }
    }
}
