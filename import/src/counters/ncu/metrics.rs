//! Which of ncu's metrics are read, and the figures that follow from them.

use warplens_profile::{Allotment, Gauge, Launch, PeakSource, Peaks};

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

const OPERATIONS: [&str; 6] = ["fadd", "fmul", "ffma", "dadd", "dmul", "dfma"];
const SECTOR_BYTES: f64 = 32.0;
const PERCENT_OF_PEAK: &str = ".avg.pct_of_peak_sustained_elapsed";

impl Metric {
    /// `name` is the metric's own, or its label in a section.
    pub fn named(name: &str, unit: &str) -> Option<Metric> {
        use Metric::*;
        let on_processor = name.strip_prefix("smsp__").or(name.strip_prefix("sm__"));
        if let Some(rest) = on_processor.and_then(|name| name.strip_prefix("sass_thread_inst_executed_op_")) {
            let (operation, how) = rest.split_once("_pred_on.sum")?;
            let operation = OPERATIONS.iter().position(|known| *known == operation)? as u8;
            return match how {
                "" => Some(Executed(operation)),
                ".per_cycle_elapsed" => Some(PerCycle(operation)),
                ".peak_sustained" => Some(PeakPerCycle(operation)),
                _ => None,
            };
        }
        let is_share = unit == "%";
        Some(match on_processor.unwrap_or(name) {
            "gpu__time_duration.sum" | "Duration" => Duration,
            "cycles_elapsed.avg" => Cycles,
            "cycles_elapsed.avg.per_second" | "SM Frequency" => Clock,
            "launch__registers_per_thread" | "Registers Per Thread" => Registers,
            "launch__block_size" | "Block Size" => BlockSize,
            "launch__grid_size" | "Grid Size" => GridSize,
            "launch__shared_mem_per_block_static" | "Static Shared Memory Per Block" => StaticShared,
            "launch__shared_mem_per_block_dynamic" | "Dynamic Shared Memory Per Block" => DynamicShared,
            "launch__shared_mem_config_size" | "Shared Memory Configuration Size" => CarveOut,
            "launch__sm_count" | "device__attribute_multiprocessor_count" | "# SMs" => Processors,
            "maximum_warps_per_active_cycle_pct" | "Theoretical Occupancy" => Occupancy,
            "warps_active.avg.pct_of_peak_sustained_active" if name.starts_with("sm__") => AchievedOccupancy,
            "Achieved Occupancy" => AchievedOccupancy,
            "dram__bytes.sum" => DramBytes,
            "dram__bytes_read.sum" | "dram__bytes_op_read.sum" => DramRead,
            "dram__bytes_write.sum" | "dram__bytes_op_write.sum" => DramWritten,
            "dram__sectors_read.sum" | "dram__sectors_op_read.sum" => DramSectorsRead,
            "dram__sectors_write.sum" | "dram__sectors_op_write.sum" => DramSectorsWritten,
            // One label stands for two metrics.
            "Memory Throughput" | "Memory [%]" if is_share => MemoryBusy,
            "dram__bytes.sum.per_second" | "Memory Throughput" => DramRate,
            "DRAM Throughput" | "SOL DRAM" | "SOL FB" if is_share => DramShare,
            "dram__bytes.sum.peak_sustained" => DramPerCycle,
            "dram__cycles_elapsed.avg.per_second" | "DRAM Frequency" => DramClock,
            "lts__t_sector_hit_rate.pct" | "L2 Hit Rate" => L2HitRate,
            "Compute (SM) Throughput" | "Compute (SM) [%]" | "SM [%]" => ComputeBusy,
            "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum" => BankConflicts,
            "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum" => LoadSectors,
            "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum" => LoadRequests,
            "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum" => LocalLoadSectors,
            "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum" => LocalStoreSectors,
            _ => match name.strip_suffix(PERCENT_OF_PEAK)? {
                "gpu__dram_throughput" | "dram__throughput" => DramShare,
                "sm__throughput" => ComputeBusy,
                "gpu__compute_memory_throughput" => MemoryBusy,
                _ => return None,
            },
        })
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

    pub fn gauges(&self) -> [(Gauge, Option<f64>); 13] {
        let per_load = || Some(self.get(Metric::LoadSectors)? / self.get(Metric::LoadRequests)?);
        let spilled = self.sum(Metric::LocalLoadSectors, Metric::LocalStoreSectors);
        [
            (Gauge::Nanoseconds, self.nanoseconds()),
            (Gauge::Occupancy, self.get(Metric::Occupancy)),
            (Gauge::AchievedOccupancy, self.get(Metric::AchievedOccupancy)),
            (Gauge::DramBytes, self.dram_bytes()),
            (Gauge::DramShare, self.get(Metric::DramShare)),
            (Gauge::Fp32Flops, self.flops(0)),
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
