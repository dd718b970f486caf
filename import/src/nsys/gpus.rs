//! The machine's GPUs, and which of them a process means by a number.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Architecture, GpuSpec, stable_hash};

use super::export::{Export, fit};

const THREADS_PER_WARP: u64 = 32;

pub struct Gpu {
    /// The profiler's own number for it.
    pub id: i64,
    pub model: Option<String>,
    pub identity: Option<u64>,
    /// How many threads it can hold at once.
    pub resident_threads: Option<u64>,
    pub spec: GpuSpec,
}

pub struct Gpus {
    all: Vec<Gpu>,
    /// By process and CUDA's number in that process, which `CUDA_VISIBLE_DEVICES` changes.
    ids: FxHashMap<(u64, u32), i64>,
}

impl Gpus {
    pub fn read(export: &Export) -> Result<Gpus> {
        let database = &export.database;
        // Before 2021.2, the first of these tables says little.
        let table =
            if database.has_column("TARGET_INFO_GPU", "id") { "TARGET_INFO_GPU" } else { "TARGET_INFO_CUDA_GPU" };
        let columns =
            ["id|deviceId", "name", "uuid", "smCount|numMultiprocessors", "maxWarpsPerSm|maxWarpsPerMultiprocessor"];
        let mut all = Vec::new();
        let speeds =
            ["computeMajor", "computeMinor", "clockRate|coreClockRate", "memoryBandwidth|globalMemoryBandwidth"];
        database.select(table, &columns).and(&speeds).rows(|row| {
            let capability =
                fit(row.int(5)).zip(fit(row.int(6))).map(|(major, minor)| Architecture::Nvidia(major, minor));
            let warps = row.uint(3).zip(row.uint(4)).and_then(|(processors, each)| processors.checked_mul(each));
            all.extend(row.int(0).map(|id| Gpu {
                id,
                spec: GpuSpec::new(capability, row.uint(3)).with_speeds(row.float(7), row.float(8)),
                model: row.text(1).map(String::from),
                identity: row.text(2).filter(|uuid| !uuid.is_empty()).map(|uuid| stable_hash(&uuid)),
                resident_threads: warps.and_then(|warps| warps.checked_mul(THREADS_PER_WARP)),
            }));
            Ok(())
        })?;
        let mut ids = FxHashMap::default();
        database.select("TARGET_INFO_CUDA_DEVICE", &["pid", "cudaId", "gpuId"]).rows(|row| {
            ids.extend(row.uint(0).zip(fit(row.int(1))).zip(row.int(2)));
            Ok(())
        })?;
        Ok(Gpus { all, ids })
    }

    /// Exports before 2025 have no mapping, and `nsys stats` then takes the number for the id.
    pub fn id(&self, pid: u64, number: u32) -> i64 {
        self.ids.get(&(pid, number)).copied().unwrap_or(number.into())
    }

    pub fn get(&self, pid: u64, number: u32) -> Option<&Gpu> {
        let id = self.id(pid, number);
        self.all.iter().find(|gpu| gpu.id == id)
    }
}
