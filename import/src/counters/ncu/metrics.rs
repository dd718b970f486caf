//! Which of ncu's metrics are read, and the figures that follow from them.

use warplens_profile::{Allotment, Gauge, Launch, PeakSource, Peaks};

use crate::csv::is_same_title;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Metric {
    Duration,
    Cycles,
    Clock,
    Registers,
    BlockSize,
    GridSize,
    StaticShared,
    DynamicShared,
    CarveOut,
    Processors,
    Occupancy,
    AchievedOccupancy,
    DramBytes,
    DramRead,
    DramWritten,
    DramSectorsRead,
    DramSectorsWritten,
    DramRate,
    DramShare,
    DramPerCycle,
    DramClock,
    L2HitRate,
    ComputeBusy,
    /// Of any of their pipelines.
    TensorBusy,
    MemoryBusy,
    BankConflicts,
    LoadSectors,
    LoadRequests,
    LocalLoadSectors,
    LocalStoreSectors,
    /// Indexes [`OPERATIONS`]: the count, the count in each cycle, and the most in a cycle.
    Executed(u8),
    PerCycle(u8),
    PeakPerCycle(u8),
}

const OPERATIONS: [&str; 9] = ["fadd", "fmul", "ffma", "dadd", "dmul", "dfma", "fadd2", "fmul2", "ffma2"];
const SECTOR_BYTES: f64 = 32.0;

/// Each metric by its own names and by its labels in a section. `sm__` stands for `smsp__` too.
const NAMES: [(Metric, &str); 29] = [
    (Metric::Duration, "gpu__time_duration.sum|Duration"),
    (Metric::Cycles, "sm__cycles_elapsed.avg"),
    (Metric::Clock, "sm__cycles_elapsed.avg.per_second|SM Frequency"),
    (Metric::Registers, "launch__registers_per_thread|Registers Per Thread"),
    (Metric::BlockSize, "launch__block_size|Block Size"),
    (Metric::GridSize, "launch__grid_size|Grid Size"),
    (Metric::StaticShared, "launch__shared_mem_per_block_static|Static Shared Memory Per Block"),
    (Metric::DynamicShared, "launch__shared_mem_per_block_dynamic|Dynamic Shared Memory Per Block"),
    (Metric::CarveOut, "launch__shared_mem_config_size|Shared Memory Configuration Size"),
    (Metric::Processors, "launch__sm_count|device__attribute_multiprocessor_count|# SMs"),
    (Metric::Occupancy, "sm__maximum_warps_per_active_cycle_pct|Theoretical Occupancy"),
    (Metric::AchievedOccupancy, "sm__warps_active.avg.pct_of_peak_sustained_active|Achieved Occupancy"),
    (Metric::DramBytes, "dram__bytes.sum"),
    (Metric::DramRead, "dram__bytes_read.sum|dram__bytes_op_read.sum"),
    (Metric::DramWritten, "dram__bytes_write.sum|dram__bytes_op_write.sum"),
    (Metric::DramSectorsRead, "dram__sectors_read.sum|dram__sectors_op_read.sum"),
    (Metric::DramSectorsWritten, "dram__sectors_write.sum|dram__sectors_op_write.sum"),
    (Metric::DramRate, "dram__bytes.sum.per_second|Memory Throughput"),
    (
        Metric::DramShare,
        "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed|dram__throughput.avg.pct_of_peak_sustained_elapsed\
         |DRAM Throughput|SOL DRAM|SOL FB",
    ),
    (Metric::DramPerCycle, "dram__bytes.sum.peak_sustained"),
    (Metric::DramClock, "dram__cycles_elapsed.avg.per_second|DRAM Frequency"),
    (Metric::L2HitRate, "lts__t_sector_hit_rate.pct|L2 Hit Rate"),
    (
        Metric::ComputeBusy,
        "sm__throughput.avg.pct_of_peak_sustained_elapsed|Compute (SM) Throughput|Compute (SM) [%]|SM [%]",
    ),
    (Metric::MemoryBusy, "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed|Memory [%]"),
    (Metric::BankConflicts, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"),
    (Metric::LoadSectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"),
    (Metric::LoadRequests, "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"),
    (Metric::LocalLoadSectors, "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"),
    (Metric::LocalStoreSectors, "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"),
];

impl Metric {
    /// `name` is the metric's own, its label in a section, or `label (name)`.
    pub fn named(name: &str, unit: &str) -> Option<Metric> {
        let name = name.rsplit_once(" (").map(|(_, own)| own).filter(|own| own.contains("__")).unwrap_or(name);
        let name = name.to_ascii_lowercase().replacen("smsp", "sm", 1);
        let is_among = |names: &str| names.split('|').any(|known| is_same_title(known, &name));
        let of_operation = |(at, operation): (u8, &str)| {
            let (own, label) = (
                format!("sm__sass_thread_inst_executed_op_{operation}_pred_on.sum"),
                format!("Predicated-On {operation} Thread Instructions Executed"),
            );
            let names = [
                (Metric::PerCycle(at), format!("{own}.per_cycle_elapsed|{label} Per Cycle")),
                (Metric::PeakPerCycle(at), format!("{own}.peak_sustained|Theoretical {label}")),
                (Metric::Executed(at), own),
            ];
            names.into_iter().find(|(_, names)| is_among(names)).map(|(metric, _)| metric)
        };
        let known = NAMES.iter().find(|(_, names)| is_among(names)).map(|&(metric, _)| metric);
        match (known, unit == "%") {
            // One label stands for two metrics.
            (Some(Metric::DramRate), true) => Some(Metric::MemoryBusy),
            (Some(Metric::DramShare | Metric::MemoryBusy), false) => None,
            (Some(metric), _) => Some(metric),
            (None, true)
                if name.starts_with("sm__pipe_tensor") && name.contains("cycles_active") && name.contains(".avg.") =>
            {
                Some(Metric::TensorBusy)
            }
            (None, _) => (0..).zip(OPERATIONS).filter(|(_, operation)| name.contains(operation)).find_map(of_operation),
        }
    }
}

/// Of one launch. Where a metric comes twice, as in a chart of what-ifs, the first counts.
#[derive(Default)]
pub struct Values(pub Vec<(Metric, f64)>);

impl Values {
    pub fn get(&self, wanted: Metric) -> Option<f64> {
        self.0.iter().find(|(metric, _)| *metric == wanted).map(|&(_, value)| value)
    }

    pub fn nanoseconds(&self) -> Option<f64> {
        self.get(Metric::Duration).or_else(|| Some(1e9 * self.get(Metric::Cycles)? / self.get(Metric::Clock)?))
    }

    /// `grid` and `block` are those of the row, which older versions lack.
    pub fn launch(&self, grid: Option<[u32; 3]>, block: Option<[u32; 3]>) -> (Launch, Allotment) {
        let whole = |metric| self.get(metric).map(|value| value.round() as u32);
        let launch = Launch {
            grid: grid.or(whole(Metric::GridSize).map(|blocks| [blocks, 1, 1])),
            block: block.or(whole(Metric::BlockSize).map(|threads| [threads, 1, 1])),
            registers: whole(Metric::Registers),
            shared_bytes: self.sum(Metric::StaticShared, Metric::DynamicShared).map(|bytes| bytes.round() as u32),
            local_bytes: None,
        };
        (launch, Allotment { carve_out_bytes: whole(Metric::CarveOut), scalar_registers: None })
    }

    pub fn gauges(&self) -> [(Gauge, Option<f64>); 14] {
        let per_load = || Some(self.get(Metric::LoadSectors)? / self.get(Metric::LoadRequests)?);
        let spilled = self.sum(Metric::LocalLoadSectors, Metric::LocalStoreSectors);
        let tensor = self.0.iter().filter(|it| it.0 == Metric::TensorBusy).map(|it| it.1).reduce(f64::max);
        [
            (Gauge::MatrixBusy, tensor),
            (Gauge::Nanoseconds, self.nanoseconds()),
            (Gauge::Occupancy, self.get(Metric::Occupancy)),
            (Gauge::AchievedOccupancy, self.get(Metric::AchievedOccupancy)),
            (Gauge::DramBytes, self.dram_bytes()),
            (Gauge::DramShare, self.get(Metric::DramShare)),
            // From Blackwell on, a packed instruction works on two floats.
            (Gauge::Fp32Flops, self.flops(0).map(|plain| plain + 2.0 * self.flops(6).unwrap_or(0.0))),
            (Gauge::Fp64Flops, self.flops(3)),
            (Gauge::L2HitRate, self.get(Metric::L2HitRate)),
            (Gauge::ComputeBusy, self.get(Metric::ComputeBusy)),
            (Gauge::MemoryBusy, self.get(Metric::MemoryBusy)),
            (Gauge::BankConflicts, self.get(Metric::BankConflicts)),
            (Gauge::SectorsPerLoad, per_load()),
            (Gauge::SpillBytes, spilled.map(|sectors| sectors * SECTOR_BYTES)),
        ]
    }

    pub fn peaks(&self) -> Peaks {
        let product = |a, b| Some(self.get(a)? * self.get(b)?);
        // A share that is printed with two decimals says little when it is small.
        let by_share = || {
            Some(1e9 * self.dram_bytes()? / self.nanoseconds()? / self.get(Metric::DramShare).filter(|&it| it > 0.02)?)
        };
        let flops = |fused| product(Metric::PeakPerCycle(fused), Metric::Clock).map(|fused| 2.0 * fused);
        let dram_bytes = product(Metric::DramPerCycle, Metric::DramClock).or_else(by_share);
        let [dram_bytes, fp32_flops, fp64_flops] =
            [dram_bytes, flops(2), flops(5)].map(|peak| peak.filter(|it| it.is_normal()));
        Peaks { dram_bytes, fp32_flops, fp64_flops, source: PeakSource::HeldClocks }
    }

    fn sum(&self, a: Metric, b: Metric) -> Option<f64> {
        Some(self.get(a)? + self.get(b)?)
    }

    fn dram_bytes(&self) -> Option<f64> {
        let by_sectors = || Some(SECTOR_BYTES * self.sum(Metric::DramSectorsRead, Metric::DramSectorsWritten)?);
        let by_rate = || Some(self.get(Metric::DramRate)? * self.nanoseconds()? / 1e9);
        self.get(Metric::DramBytes)
            .or(self.sum(Metric::DramRead, Metric::DramWritten))
            .or_else(by_sectors)
            .or_else(by_rate)
    }

    /// Adds, multiplies, and twice the fused ones, which follow `add` in [`OPERATIONS`].
    fn flops(&self, add: u8) -> Option<f64> {
        let by_rate = |op| Some(self.get(Metric::PerCycle(op))? * self.get(Metric::Clock)? * self.nanoseconds()? / 1e9);
        let executed = |op| self.get(Metric::Executed(op)).or_else(|| by_rate(op));
        Some(executed(add)? + executed(add + 1)? + 2.0 * executed(add + 2)?)
    }
}
