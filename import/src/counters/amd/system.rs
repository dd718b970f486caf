//! The GPU that counters were read on. These files hold host names and command lines too, which are never read.

use anyhow::Result;
use warplens_profile::{Architecture, GpuSpec, PeakSource, Peaks};

use super::formulas::MATRIX_TYPES;
use crate::Input;
use crate::csv::Header;

#[derive(Default)]
pub struct System {
    pub model: Option<String>,
    pub gpu: GpuSpec,
    pub waves_per_unit: Option<f64>,
    /// A counter of cycles is their sum.
    pub dies: Option<f64>,
    /// FLOPs per second, for each of [`MATRIX_TYPES`].
    pub matrix_peaks: [Option<f64>; 4],
}

impl System {
    /// From rocprof-compute's `sysinfo.csv` or rocprofv3's `agent_info.csv`: the first GPU in it.
    pub fn read(&mut self, input: &Input, header: &Header) -> Result<()> {
        let [architecture, model, units, waves, dies, clock, bandwidth] = [
            "gpu_arch|gpu_soc|Name",
            "Product_Name|gpu_model|name",
            "cu_per_gpu|numCU|Cu_Count",
            "max_waves_per_cu",
            "num_xcd|Num_Xcc",
            "max_sclk|sclk|Max_Engine_Clk_Fcompute",
            "hbm_bw",
        ]
        .map(|names| header.column(names));
        // Titles are compared without their underscores, so these find Omniperf 1's too.
        header.ragged_rows(input, header.names().len(), |row| {
            let Some(architecture @ Architecture::Amd(_)) = Architecture::parse(&row.text(architecture)) else {
                return Ok(true);
            };
            let number = |column| row.float(column).ok().flatten().filter(|&number| number > 0.0);
            let gpu = GpuSpec::new(Some(architecture), number(units).map(|units| units as u64));
            *self = System {
                model: Some(row.text(model).into_owned()).filter(|model| !model.is_empty()),
                gpu: gpu.with_speeds(number(clock).map(|mhz| mhz * 1e6), number(bandwidth).map(|giga| giga * 1e9)),
                waves_per_unit: number(waves),
                dies: number(dies),
                ..System::default()
            };
            Ok(false)
        })?;
        Ok(())
    }

    /// From `roofline.csv`. Its rows are alike, and their numbers need not be those of the counters' GPUs.
    pub fn read_peaks(&mut self, input: &Input, header: &Header) -> Result<()> {
        header.ragged_rows(input, header.names().len(), |row| {
            let peak = |name: &str| {
                row.float(header.column(name)).ok().flatten().filter(|&giga| giga > 0.0).map(|giga| giga * 1e9)
            };
            let [dram_bytes, fp32_flops, fp64_flops] = ["HBMBw", "FP32Flops", "FP64Flops"].map(peak);
            if dram_bytes.is_some() {
                self.gpu.peaks = Peaks { dram_bytes, fp32_flops, fp64_flops, source: PeakSource::Benchmark };
                self.matrix_peaks = MATRIX_TYPES.map(|kind| peak(&format!("MFMA{kind}Flops")));
            }
            Ok(dram_bytes.is_none())
        })?;
        Ok(())
    }
}
