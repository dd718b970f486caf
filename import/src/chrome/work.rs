//! GPU work, held back until every call is known: Kineto names the process only there, and on AMD the grid too.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Launch};

use super::event::{Args, Category};
use crate::recorder::{Gpu, Host, Lane, Recorder, Timing, cuda_direction};
use crate::rocm::{Operation, Shape, counts_work_items};

#[derive(Default)]
pub struct GpuWork {
    events: Vec<Work>,
    /// Each name once, with its number.
    names: FxHashMap<String, usize>,
    /// By correlation id.
    calls: FxHashMap<u64, Call>,
}

struct Work {
    category: Category,
    name: usize,
    gpu: Gpu,
    /// Whether `gpu.pid` is a process. Only `warplens export` writes one there, and Kineto the GPU's number.
    knows_process: bool,
    timing: Timing,
    launch: Launch,
    bytes: Option<u64>,
    pageable: Option<bool>,
}

#[derive(Clone, Copy, Default)]
struct Call {
    pid: u64,
    launch: Launch,
    bytes: Option<u64>,
}

impl GpuWork {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn add_call(&mut self, pid: u64, name: &str, args: &Args, timing: Timing) {
        let mut launch = args.launch();
        if counts_work_items(name) {
            let sizes = |sizes: Option<[u32; 3]>| sizes.map_or([None; 3], |sizes| sizes.map(|size| Some(size.into())));
            launch = Shape { grid: sizes(launch.grid), workgroup: sizes(launch.block), ..Shape::default() }.launch();
        }
        if let Some(link) = timing.link {
            self.calls.insert(link, Call { pid, launch, bytes: args.size.uint() });
        }
    }

    /// `written` is the event's `pid` and `tid`. The second `Args` are those of that lane.
    pub fn add(&mut self, category: Category, name: &str, written: Host, [args, lane]: [&Args; 2], timing: Timing) {
        let device = args.device.uint().or(lane.device.uint()).unwrap_or(0) as u32;
        let stream = args.stream.uint().or(lane.stream.uint()).unwrap_or(written.tid);
        let pageable = [("Pageable", true), ("Pinned", false)].into_iter().find(|(word, _)| name.contains(word));
        if !self.names.contains_key(name) {
            self.names.insert(name.to_owned(), self.names.len());
        }
        self.events.push(Work {
            category,
            name: self.names[name],
            gpu: Gpu { pid: written.pid, device, lane: Lane::Stream(stream) },
            knows_process: lane.device.uint().is_some(),
            timing,
            launch: args.launch(),
            bytes: args.bytes.uint(),
            pageable: args.pageable.get().or(pageable.map(|(_, pageable)| pageable)),
        });
    }

    pub fn record(&self, recorder: &mut Recorder) -> Result<()> {
        let mut names = vec![""; self.names.len()];
        self.names.iter().for_each(|(name, &number)| names[number] = name);
        let first_pid = recorder.builder.processes().next().map_or(0, |part| part.process.pid);
        for work in &self.events {
            let call = work.timing.link.and_then(|link| self.calls.get(&link)).filter(|_| !work.knows_process);
            let pid = if work.knows_process { work.gpu.pid } else { call.map_or(first_pid, |call| call.pid) };
            let (gpu, name, call) = (Gpu { pid, ..work.gpu }, names[work.name], call.copied().unwrap_or_default());
            let (bytes, timing) = (work.bytes.or(call.bytes), work.timing);
            match work.category {
                Category::Copy => {
                    // Early versions of Kineto on AMD keep roctracer's names.
                    let direction = if let Operation::Copy(direction) = Operation::named(name) {
                        direction
                    } else {
                        cuda_direction(name)
                    };
                    recorder.gpu(gpu, |process| process.copy_label(direction, bytes, work.pageable), timing)
                }
                Category::Fill => recorder.gpu(gpu, |process| process.fill_label(bytes), timing),
                Category::Graph => recorder.gpu(gpu, |process| process.label(name, Detail::Graph), timing),
                _ => {
                    let (grid, block) =
                        (work.launch.grid.or(call.launch.grid), work.launch.block.or(call.launch.block));
                    recorder.kernel(gpu, name, Launch { grid, block, ..work.launch }, timing)
                }
            }?;
        }
        Ok(())
    }
}
