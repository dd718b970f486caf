//! What ROCm's words and figures mean in the model.

use anyhow::Result;
use warplens_profile::{Allotment, Architecture, CopyDirection, Detail, Launch, RangeStyle};

use super::LEFT_OUT;
use crate::recorder::{Gpu, Host, Recorder, Timing};

/// The kind of an event, by the domain or category that a tool gave it.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Annotation,
    Api,
    Mpi,
    Os,
    /// GPU work, of the kind that [`Operation::named`] tells.
    Gpu,
    LeftOut,
}

impl Category {
    /// Takes rocprofv3's `HIP_RUNTIME_API_EXT` as well as rocprof-sys's `rocm_hip_api`.
    pub fn named(name: &str) -> Category {
        const BY_WORD: &[(&[&str], Category)] = &[
            (&["marker_control", "marker_name"], Category::Api),
            (&["marker", "roctx"], Category::Annotation),
            (&["kernel_dispatch", "memory_copy", "device_h"], Category::Gpu),
            (&["sampl", "smi", "scratch", "alloc", "counter", "kfd", "page_", "hip_stream"], Category::LeftOut),
            (&["api", "hip", "hsa", "rccl", "ompt", "openmp"], Category::Api),
            (&["pthread"], Category::Os),
        ];
        let name = name.to_ascii_lowercase();
        let known = BY_WORD.iter().find(|(words, _)| words.iter().any(|word| name.contains(word)));
        // The rest are rocprof-sys's regions: instrumented functions, Kokkos, Python and the user's own.
        known.map_or(if name == "mpi" { Category::Mpi } else { Category::Annotation }, |&(_, category)| category)
    }

    /// Adds an event that ran on a thread. `style` matters only to a range.
    pub fn record(
        self,
        recorder: &mut Recorder,
        host: Host,
        name: &str,
        style: RangeStyle,
        timing: Timing,
    ) -> Result<()> {
        if self == Category::Annotation
            && matches!(name, "roctxThreadRangeA" | "roctxProcessRangeA" | "roctxRangePushA")
        {
            recorder.count("ranges have no text in the trace, and are listed together under their ROCTx function");
        }
        match self {
            Category::Annotation if name != "roctxGetThreadId" => {
                return recorder.annotation(host, name, style, timing);
            }
            Category::Annotation | Category::Api => return recorder.host(host, name, Detail::Api, timing),
            Category::Mpi => return recorder.host(host, name, Detail::Mpi { bytes: None }, timing),
            Category::Os => return recorder.host(host, name, Detail::Os, timing),
            // Some versions of rocprof-sys repeat each kernel and copy as a region.
            Category::Gpu => recorder.count("regions that repeat a kernel or a copy were left out"),
            Category::LeftOut => recorder.count(LEFT_OUT),
        }
        Ok(())
    }
}

/// The style of a range, by the ROCTx function that made it.
pub fn range_style(function: &str) -> RangeStyle {
    if matches!(function, "roctxProcessRangeA" | "roctxRangeStartA") {
        RangeStyle::StartEnd
    } else {
        RangeStyle::PushPop
    }
}

/// A kind of GPU work.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Kernel,
    Copy(CopyDirection),
    Fill,
    /// A marker or barrier packet, which only waits.
    Barrier,
}

impl Operation {
    /// Any name that is not one of the runtime's own is a kernel's.
    pub fn named(name: &str) -> Operation {
        let direction = match name.strip_prefix("MEMORY_COPY_").unwrap_or(name) {
            "HOST_TO_DEVICE" | "CopyHostToDevice" | "CopyHostToDevice2D" | "WriteImage" => CopyDirection::HostToDevice,
            "DEVICE_TO_HOST" | "CopyDeviceToHost" | "CopyDeviceToHost2D" | "ReadImage" => CopyDirection::DeviceToHost,
            "DEVICE_TO_DEVICE" | "CopyDeviceToDevice" | "CopyDeviceToDevice2D" => CopyDirection::DeviceToDevice,
            "HOST_TO_HOST" | "CopyHostToHost" => CopyDirection::HostToHost,
            "NONE" | "async-copy" | "COPY" | "CopyImage" | "CopyBufferToImage" | "CopyImageToBuffer" => {
                CopyDirection::Unknown
            }
            "FillBuffer" | "FillImage" => return Operation::Fill,
            "Marker"
            | "InternalMarker"
            | "Barrier"
            | "BARRIER"
            | "<barrier packet>"
            | "Unknown command type"
            | "StreamWait"
            | "StreamWrite" => return Operation::Barrier,
            _ => return Operation::Kernel,
        };
        Operation::Copy(direction)
    }

    /// The direction of something that is known to be a copy.
    pub fn direction(name: &str) -> CopyDirection {
        if let Operation::Copy(direction) = Operation::named(name) { direction } else { CopyDirection::Unknown }
    }

    /// Adds the work. `name` and `launch` matter only to a kernel, and `bytes` only to the others.
    pub fn record(
        self,
        recorder: &mut Recorder,
        gpu: Gpu,
        name: &str,
        launch: Launch,
        bytes: Option<u64>,
        timing: Timing,
    ) -> Result<()> {
        match self {
            Operation::Kernel if name.is_empty() => recorder.nameless_kernel(gpu, launch, timing),
            Operation::Kernel => recorder.kernel(gpu, name, launch, timing),
            Operation::Copy(direction) => recorder.copy(gpu, direction, bytes, timing),
            Operation::Fill => recorder.gpu(gpu, |process| process.fill_label(bytes), timing),
            Operation::Barrier => {
                recorder.count("barrier and marker packets were left out: they wait, and do no work on the GPU");
                Ok(())
            }
        }
    }
}

/// Whether a HIP call takes its grid in work-items, where the others take blocks.
pub fn counts_work_items(call: &str) -> bool {
    matches!(call, "hipExtModuleLaunchKernel" | "hipHccModuleLaunchKernel")
}

/// A launch as ROCm states it.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Where only a product is known, it is the first of the three.
    pub grid: [Option<u64>; 3],
    pub grid_counts_blocks: bool,
    pub workgroup: [Option<u64>; 3],
    pub vector_registers: Option<u64>,
    pub accumulation_registers: Option<u64>,
    pub lds_bytes: Option<u64>,
    pub scratch_bytes: Option<u64>,
}

impl Shape {
    pub fn launch(self) -> Launch {
        self.launch_on(None)
    }

    pub fn launch_on(self, architecture: Option<Architecture>) -> Launch {
        let sizes =
            |[x, y, z]: [Option<u64>; 3]| Some([x?, y.unwrap_or(1), z.unwrap_or(1)]).filter(|all| !all.contains(&0));
        let narrow = |value: u64| u32::try_from(value).ok();
        let narrow_all = |[x, y, z]: [u64; 3]| Some([narrow(x)?, narrow(y)?, narrow(z)?]);
        let (grid, block) = (sizes(self.grid), sizes(self.workgroup));
        let per_block = if self.grid_counts_blocks { Some([1; 3]) } else { block };
        let grid = grid.zip(per_block).map(|(grid, each)| [0, 1, 2].map(|axis| grid[axis].div_ceil(each[axis])));
        let accumulation = self.accumulation_registers.unwrap_or(0);
        let registers = self.vector_registers.map(|vector| match architecture {
            // There the two kinds have a file each. Later they share one, in which the second starts at a multiple of 4.
            Some(Architecture::Amd(0x908)) => vector.max(accumulation),
            _ if accumulation > 0 => vector.div_ceil(4).saturating_mul(4).saturating_add(accumulation),
            _ => vector,
        });
        Launch {
            grid: grid.and_then(narrow_all),
            block: block.and_then(narrow_all),
            // No kernel runs without registers: zero means that the tool could not tell.
            registers: registers.filter(|&count| count > 0).and_then(narrow),
            shared_bytes: self.lds_bytes.and_then(narrow),
            local_bytes: self.scratch_bytes.and_then(narrow),
        }
    }
}

/// Older tools report half of a gfx950 kernel's registers. A true total is a multiple of 8, which gives them away.
pub fn register_factor(architecture: Option<Architecture>, mut reported: impl Iterator<Item = u32>) -> u32 {
    if architecture == Some(Architecture::Amd(0x950)) && reported.any(|count| count % 8 == 4) { 2 } else { 1 }
}

/// The tools round scalar registers up to 16, which is too coarse for occupancy. Any other number is exact.
pub fn scalar_allotment(registers: Option<u64>) -> Option<Allotment> {
    let exact = registers.filter(|count| !count.is_multiple_of(16))?;
    Some(Allotment { scalar_registers: exact.try_into().ok(), carve_out_bytes: None })
}
