//! GPU work, held back until every call is known: Kineto names the process only there, and on AMD the grid too.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Launch, SizedCall, Window};

use super::event::{Args, Category};
use super::{collective, xla};
use crate::recorder::{Gpu, Host, Lane, Recorder, Timing, cuda_direction};
use crate::rocm::{Operation, Shape, counts_work_items};

#[derive(Default)]
pub struct GpuWork {
    events: Vec<Work>,
    /// Each name once, with its number.
    names: FxHashMap<String, usize>,
    /// By the trace that it was merged from, and its correlation id there.
    calls: FxHashMap<(Origin, u64), Call>,
    /// Likewise, by the id of their operator.
    collectives: FxHashMap<(Origin, u64), Collective>,
}

/// A hash of [`super::event::origin`].
pub type Origin = u64;
type Collective = (String, SizedCall);

struct Work {
    category: Category,
    origin: Origin,
    name: usize,
    gpu: Gpu,
    /// Whether `gpu.pid` is a process. Only `warplens export` writes one there, and Kineto the GPU's number.
    knows_process: bool,
    timing: Timing,
    launch: Launch,
    bytes: Option<u64>,
    pageable: Option<bool>,
    operator: Option<u64>,
    collective: Option<Box<Collective>>,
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

    pub fn add_call(&mut self, (origin, pid): (Origin, u64), name: &str, args: &Args, timing: Timing) {
        let mut launch = args.launch();
        if counts_work_items(name) {
            let sizes = |sizes: Option<[u32; 3]>| sizes.map_or([None; 3], |sizes| sizes.map(|size| Some(size.into())));
            launch = Shape { grid: sizes(launch.grid), workgroup: sizes(launch.block), ..Shape::default() }.launch();
        }
        if let Some(link) = timing.link {
            self.calls.insert((origin, link), Call { pid, launch, bytes: args.size.uint() });
        }
    }

    pub fn add_operator(&mut self, origin: Origin, args: &Args) {
        self.collectives.extend(args.operator.uint().map(|id| (origin, id)).zip(collective::sized_call(args)));
    }

    /// `written` is the event's `pid` and `tid`. The other `Args` are those of that lane and that process.
    pub fn add(
        &mut self,
        category: Category,
        name: &str,
        (origin, written): (Origin, Host),
        [args, lane, process]: [&Args; 3],
        timing: Timing,
    ) {
        let device = args.device.get().or(lane.device.get()).or(xla::gpu(process)).unwrap_or(0);
        let stream = args.stream.uint().or(lane.stream.uint()).unwrap_or(written.tid);
        let pageable = [("Pageable", true), ("Pinned", false)].into_iter().find(|(word, _)| name.contains(word));
        if !self.names.contains_key(name) {
            self.names.insert(name.to_owned(), self.names.len());
        }
        self.events.push(Work {
            category,
            origin,
            name: self.names[name],
            gpu: Gpu { pid: written.pid, device, lane: Lane::Stream(stream) },
            knows_process: lane.device.uint().is_some(),
            timing,
            launch: xla::launch(args).unwrap_or_else(|| args.launch()),
            bytes: args.bytes.uint().or_else(|| xla::bytes(args)),
            operator: args.operator.uint(),
            collective: collective::sized_call(args).map(Box::new),
            pageable: args.pageable.get().or(pageable.map(|(_, pageable)| pageable)),
        });
    }

    /// Gives each process's collectives. `hosts` has the process of each origin that gets the work of an unknown call.
    pub fn record(&self, recorder: &mut Recorder, hosts: &FxHashMap<Origin, u64>) -> Result<Vec<(u64, Collective)>> {
        let (mut launchers, mut collectives) = (hosts.clone(), Vec::new());
        let call_of = |work: &Work| self.calls.get(&(work.origin, work.timing.link?)).filter(|_| !work.knows_process);
        launchers.extend(self.events.iter().rev().filter_map(|work| Some((work.origin, call_of(work)?.pid))));
        let mut names = vec![""; self.names.len()];
        self.names.iter().for_each(|(name, &number)| names[number] = name);
        for work in &self.events {
            let call = call_of(work);
            let launcher = call.map(|call| call.pid).or(launchers.get(&work.origin).copied());
            let pid = if work.knows_process { work.gpu.pid } else { launcher.unwrap_or(0) };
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
                    let by_operator = || self.collectives.get(&(work.origin, work.operator?));
                    let sized = work.collective.as_deref().or_else(by_operator).zip(timing.start.zip(timing.end));
                    collectives.extend(sized.map(|((name, call), (start, end))| {
                        (pid, (name.clone(), SizedCall { window: Window::new(start, end), ..*call }))
                    }));
                    recorder.kernel(gpu, name, Launch { grid, block, ..work.launch }, timing)
                }
            }?;
        }
        Ok(collectives)
    }
}
