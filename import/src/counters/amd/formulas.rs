//! Which of AMD's counters are read, and the figures that follow from them, as rocprof-compute computes them.

use warplens_profile::{Architecture, Gauge};

use super::system::System;
use crate::csv::is_same_title;

/// The counters' names. gfx942 and later write `TCC_EA0` for `TCC_EA`.
const NAMES: [&str; 33] = [
    "TCC_EA_RDREQ_sum",
    "TCC_EA_RDREQ_32B_sum",
    "TCC_EA_RDREQ_64B_sum",
    "TCC_EA_RDREQ_128B_sum",
    "TCC_EA_WRREQ_sum",
    "TCC_EA_WRREQ_64B_sum",
    "TCC_BUBBLE_sum",
    "TCC_HIT_sum",
    "TCC_MISS_sum",
    "FETCH_SIZE",
    "WRITE_SIZE",
    "L2CacheHit",
    "VALUBusy",
    "MemUnitBusy",
    "GRBM_GUI_ACTIVE",
    "SQ_LEVEL_WAVES_ACCUM",
    "SQ_ACTIVE_INST_VALU",
    "TA_TA_BUSY_sum",
    "SQ_LDS_BANK_CONFLICT",
    "SQ_INSTS_VALU_ADD_F32",
    "SQ_INSTS_VALU_MUL_F32",
    "SQ_INSTS_VALU_TRANS_F32",
    "SQ_INSTS_VALU_FMA_F32",
    "SQ_INSTS_VALU_MFMA_MOPS_F32",
    "SQ_INSTS_VALU_ADD_F64",
    "SQ_INSTS_VALU_MUL_F64",
    "SQ_INSTS_VALU_TRANS_F64",
    "SQ_INSTS_VALU_FMA_F64",
    "SQ_INSTS_VALU_MFMA_MOPS_F64",
    "SQ_INSTS_VALU_MFMA_MOPS_F16",
    "SQ_INSTS_VALU_MFMA_MOPS_BF16",
    "SQ_VALU_MFMA_BUSY_CYCLES",
    CYCLES_OF_WAVES,
];
/// `GRBM_GUI_ACTIVE` in the pass that counted waves, by which Omniperf 1 divides.
pub const CYCLES_OF_WAVES: &str = "cycles of the pass for waves";
const FIRST_FP32: usize = 19;
const FIRST_FP64: usize = 24;
/// For an add, a multiply, a transcendental and a fused instruction of 64 lanes, and for a unit of matrix work.
const FLOPS: [f64; 5] = [64.0, 64.0, 64.0, 128.0, MATRIX_FLOPS];
const MATRIX_FLOPS: f64 = 512.0;
/// As the names of their counters and roofs spell them.
pub const MATRIX_TYPES: [&str; 4] = ["F32", "F64", "F16", "BF16"];
const MATRIX_CORES_OF_A_UNIT: f64 = 4.0;

/// Where a counter is kept, if it is wanted.
pub fn place(name: &str) -> Option<usize> {
    let name = name.to_ascii_uppercase().replacen("EA0", "EA", 1);
    NAMES.iter().position(|known| is_same_title(known, &name))
}

/// Of one launch, by [`place`].
pub struct Values(pub [Option<f64>; NAMES.len()]);

impl Default for Values {
    fn default() -> Values {
        Values([None; NAMES.len()])
    }
}

impl Values {
    pub fn gauges(&self, system: &System, ns: Option<f64>) -> [(Gauge, Option<f64>); 11] {
        let has_one_die = !matches!(system.gpu.architecture, Some(Architecture::Amd(0x940..=0x950)));
        let dies = system.dies.or(has_one_die.then_some(1.0));
        let of_all_units = |count: Option<f64>, cycles: Option<f64>| {
            Some(count? / (cycles.or(self.get("GRBM_GUI_ACTIVE"))? / dies?) / f64::from(system.gpu.processors?))
        };
        let waves = of_all_units(self.get("SQ_LEVEL_WAVES_ACCUM"), self.get(CYCLES_OF_WAVES));
        let busy = |percentage, cycles| self.percentage(percentage).or(of_all_units(self.get(cycles), None));
        let hits = self.get("TCC_HIT_sum").zip(self.get("TCC_MISS_sum")).map(|(hits, misses)| hits / (hits + misses));
        let on_matrix = MATRIX_TYPES.map(|it| Some(MATRIX_FLOPS * self.get(&format!("SQ_INSTS_VALU_MFMA_MOPS_{it}"))?));
        let of_roofs =
            on_matrix.iter().zip(system.matrix_peaks).filter_map(|(flops, peak)| Some((*flops)? * 1e9 / ns? / peak?));
        let matrix_busy =
            of_all_units(self.get("SQ_VALU_MFMA_BUSY_CYCLES"), None).map(|it| it / MATRIX_CORES_OF_A_UNIT);
        [
            (Gauge::Nanoseconds, ns),
            (Gauge::MatrixBusy, of_roofs.reduce(|a, b| a + b).into_iter().chain(matrix_busy).reduce(f64::max)),
            (Gauge::MatrixFlops, on_matrix[0].zip(on_matrix[1]).map(|(single, double)| single + double)),
            (Gauge::AchievedOccupancy, waves.zip(system.waves_per_unit).map(|(waves, most)| waves / most)),
            (Gauge::DramBytes, self.bytes_read(system).zip(self.bytes_written()).map(|(read, written)| read + written)),
            (Gauge::Fp32Flops, self.flops(FIRST_FP32)),
            (Gauge::Fp64Flops, self.flops(FIRST_FP64)),
            (Gauge::L2HitRate, hits.or(self.percentage("L2CacheHit"))),
            (Gauge::ComputeBusy, busy("VALUBusy", "SQ_ACTIVE_INST_VALU")),
            (Gauge::MemoryBusy, busy("MemUnitBusy", "TA_TA_BUSY_sum")),
            (Gauge::BankConflicts, self.get("SQ_LDS_BANK_CONFLICT")),
        ]
    }

    fn get(&self, name: &str) -> Option<f64> {
        self.0[NAMES.iter().position(|known| *known == name)?]
    }

    fn percentage(&self, name: &str) -> Option<f64> {
        Some(self.get(name)? / 100.0)
    }

    fn bytes_read(&self, system: &System) -> Option<f64> {
        let small = self.get("TCC_EA_RDREQ_32B_sum");
        let by_size = || {
            Some(32.0 * small? + 64.0 * self.get("TCC_EA_RDREQ_64B_sum")? + 128.0 * self.get("TCC_EA_RDREQ_128B_sum")?)
        };
        let by_count = || {
            // A bubble is the second half of a request for 128 bytes.
            let bubbles = match system.gpu.architecture? {
                Architecture::Amd(0x900..=0x90a) => 0.0,
                Architecture::Amd(0x940..=0x942) => self.get("TCC_BUBBLE_sum")?,
                _ => return None,
            };
            Some(64.0 * (self.get("TCC_EA_RDREQ_sum")? + bubbles) - 32.0 * small?)
        };
        by_size().or_else(by_count).or_else(|| Some(1024.0 * self.get("FETCH_SIZE")?))
    }

    fn bytes_written(&self) -> Option<f64> {
        let by_count = || Some(32.0 * (self.get("TCC_EA_WRREQ_sum")? + self.get("TCC_EA_WRREQ_64B_sum")?));
        by_count().or_else(|| Some(1024.0 * self.get("WRITE_SIZE")?))
    }

    fn flops(&self, first: usize) -> Option<f64> {
        FLOPS.iter().zip(&self.0[first..]).map(|(each, count)| Some(each * (*count)?)).sum()
    }
}
