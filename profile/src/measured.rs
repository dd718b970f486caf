//! What hardware counters say of kernels, in the same terms for both vendors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Allotment, Detail, GpuSpec, Launch, Part, ProfileBuilder, Total};

/// One run under a tool that reads counters. Like [`crate::Process`], its fields are an allow-list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CounterRun {
    pub tool: String,
    pub gpu_model: Option<String>,
    pub gpu: GpuSpec,
    /// In the order of their first launch.
    pub kernels: Vec<MeasuredKernel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MeasuredKernel {
    pub name: String,
    pub shapes: Vec<MeasuredShape>,
    /// Each over the launches that have it. A figure that the files cannot tell is absent.
    pub means: BTreeMap<Gauge, f64>,
    /// The shortest and the longest launch of the shape that takes most time.
    pub spread_ns: Option<[f64; 2]>,
}

/// The launches of a kernel that were alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeasuredShape {
    pub launch: Launch,
    pub allotment: Allotment,
    pub count: u64,
    pub total_ns: f64,
}

/// A figure of one launch. Shares run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gauge {
    Nanoseconds,
    /// The theoretical one, as the tool states it.
    Occupancy,
    AchievedOccupancy,
    DramBytes,
    /// Of the peak, as the tool states it.
    DramShare,
    Fp32Flops,
    Fp64Flops,
    L2HitRate,
    /// How busy the busiest unit of that kind was.
    ComputeBusy,
    MemoryBusy,
    BankConflicts,
    /// For each load from global memory. Poor coalescing raises it.
    SectorsPerLoad,
    /// Traffic to local memory, where registers spill.
    SpillBytes,
    /// How busy the tensor or matrix cores were.
    MatrixBusy,
    /// The part of the FP32 and FP64 FLOPs that they did.
    MatrixFlops,
}

impl Gauge {
    /// Whether it is the load of a unit over a launch's time, so that a long launch counts for more in a mean.
    pub fn is_share_of_time(self) -> bool {
        use Gauge::{ComputeBusy, DramShare, MatrixBusy, MemoryBusy};
        matches!(self, DramShare | ComputeBusy | MemoryBusy | MatrixBusy)
    }
}

impl MeasuredKernel {
    pub fn count(&self) -> u64 {
        self.shapes.iter().map(|shape| shape.count).fold(0, u64::saturating_add)
    }

    pub fn mean(&self, gauge: Gauge) -> Option<f64> {
        self.means.get(&gauge).copied()
    }
}

impl CounterRun {
    /// The kernels' times as a process, for a run that has no trace.
    pub fn to_part(&self) -> Part {
        let mut builder = ProfileBuilder::default();
        let process = builder.process(0);
        process.process.tool = Some(self.tool.clone());
        for kernel in self.kernels.iter().filter(|kernel| kernel.mean(Gauge::Nanoseconds).is_some()) {
            for &MeasuredShape { launch, count, total_ns, .. } in &kernel.shapes {
                let (label, total_ns) = (process.label(&kernel.name, Detail::Kernel(launch)), total_ns.round() as u64);
                process.push_total(Total { label, count, total_ns, min_ns: None, max_ns: None, stddev_ns: None });
            }
        }
        builder.finish().parts.pop().unwrap_or_default()
    }
}
