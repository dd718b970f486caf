//! rocprof, and the roctracer library under it. All their outputs hold the same records.

pub mod database;
pub mod json;
pub mod text;

mod enclosing;

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{CopyDirection, Detail, Launch, Profile, RangeStyle, Window};

use self::enclosing::Enclosing;
use super::{Machine, Operation, Shape, Tool, counts_work_items};
use crate::recorder::{Gpu, Host, Lane, Recorder, Timing, numbers_in};

/// The fields of a kernel's record that [`dispatch_launch`] takes.
const DISPATCH_FIELDS: [&str; 6] = ["grd", "wgr", "arch_vgpr|vgpr", "accum_vgpr", "lds", "scr"];

fn dispatch_launch([grid, workgroup, vector, accumulation, lds, scratch]: [Option<u64>; 6]) -> Launch {
    let shape = Shape {
        grid: [grid, None, None],
        grid_counts_blocks: false,
        workgroup: [workgroup, None, None],
        vector_registers: vector,
        accumulation_registers: accumulation,
        lds_bytes: lds,
        scratch_bytes: scratch,
    };
    shape.launch()
}

/// How a record of GPU work points at the call that launched it.
#[derive(Clone, Copy)]
enum Origin {
    HipCall(u64),
    HsaCall(u64),
    /// A thread, and a stretch that overlaps the call.
    Time(u64, Window),
    Unknown,
}

/// A record of GPU work.
struct Work {
    name: String,
    pid: Option<u64>,
    device: Option<u64>,
    queue: Option<u64>,
    timing: Timing,
    /// Only the records of `rocprof --stats` have one. The others take it from their call.
    launch: Option<Launch>,
    origin: Origin,
}

/// What the arguments of a call say about the work that it launches.
#[derive(Default)]
struct Arguments {
    launch: Launch,
    bytes: Option<u64>,
    direction: Option<CopyDirection>,
    kernel: Option<String>,
}

/// Collects records in any order. GPU work is held back until all calls and ranges are in.
#[derive(Default)]
struct Records {
    recorder: Recorder,
    work: Vec<Work>,
    links: u64,
    /// Calls that launch something, by process and id.
    hip_ids: FxHashMap<(u64, u64), u64>,
    hsa_ids: FxHashMap<(u64, u64), (Host, i64)>,
    arguments: FxHashMap<u64, Arguments>,
    /// HIP launches, HSA copies and ranges: the best to link to first.
    launchers: [Enclosing; 3],
}

impl Records {
    fn call(&mut self, host: Host, name: &str, arguments: &str, id: Option<u64>, timing: Timing) -> Result<()> {
        let is_hsa = name.starts_with("hsa_");
        let launches = ["Launch", "Memcpy", "Memset", "memory_async_copy"].iter().any(|word| name.contains(word));
        let link = if launches { self.launcher(usize::from(is_hsa), host, timing) } else { None };
        if let Some((link, start)) = link.zip(timing.start) {
            if is_hsa {
                self.hsa_ids.extend(id.map(|id| ((host.pid, id), (host, start))));
            } else {
                self.hip_ids.extend(id.map(|id| ((host.pid, id), link)));
                self.arguments.insert(link, Arguments::parse(name, arguments));
            }
        }
        self.recorder.host(host, name, Detail::Api, Timing { link, ..timing })
    }

    fn annotation(&mut self, host: Host, name: &str, style: RangeStyle, timing: Timing) -> Result<()> {
        let link = if timing.start == timing.end { None } else { self.launcher(2, host, timing) };
        self.recorder.annotation(host, name, style, Timing { link, ..timing })
    }

    /// rocprof's own files make a mark last 1 ns, and put start/stop ranges on lane 0.
    fn converted_annotation(&mut self, host: Host, name: &str, lane: Option<u64>, timing: Timing) -> Result<()> {
        let is_mark = timing.start.zip(timing.end).is_some_and(|(start, end)| end.checked_sub(start) == Some(1));
        let style = if lane == Some(0) { RangeStyle::StartEnd } else { RangeStyle::PushPop };
        self.annotation(host, name, style, Timing { end: if is_mark { timing.start } else { timing.end }, ..timing })
    }

    /// Gives a call or a range its link.
    fn launcher(&mut self, class: usize, host: Host, timing: Timing) -> Option<u64> {
        self.links += 1;
        self.launchers[class].add(host, Window::new(timing.start?, timing.end?), self.links);
        Some(self.links)
    }

    fn link(&self, pid: u64, origin: Origin) -> Option<u64> {
        let (host, window) = match origin {
            Origin::HipCall(id) => return self.hip_ids.get(&(pid, id)).copied(),
            Origin::HsaCall(id) => self.hsa_ids.get(&(pid, id)).map(|&(host, time)| (host, Window::new(time, time)))?,
            Origin::Time(tid, window) => (Host { pid, tid }, window),
            Origin::Unknown => return None,
        };
        self.launchers.iter().find_map(|spans| spans.at(host, window.start).or_else(|| spans.at(host, window.end)))
    }

    fn finish(mut self, tool: &Tool) -> Result<Profile> {
        self.launchers.iter_mut().for_each(Enclosing::sort);
        // Early versions put the number of a lane where the process id belongs.
        let pids: Vec<u64> = self.recorder.builder.processes().map(|part| part.process.pid).collect();
        let only_pid = if let [pid] = pids[..] { Some(pid) } else { None };
        // A copy that HSA traced names no GPU.
        let usual_device = self.work.iter().find_map(|work| work.device).unwrap_or(0);
        let unknown = Arguments::default();
        for work in std::mem::take(&mut self.work) {
            let pid = only_pid.or(work.pid).unwrap_or(0);
            let link = self.link(pid, work.origin);
            let arguments = link.and_then(|link| self.arguments.get(&link)).unwrap_or(&unknown);
            let operation = match (Operation::named(&work.name), arguments.direction) {
                (Operation::Copy(CopyDirection::Unknown), Some(direction)) => Operation::Copy(direction),
                (operation, _) => operation,
            };
            let is_anonymous = matches!(&*work.name, "KernelExecution" | "hcCommandKernel" | "Task");
            let name = if is_anonymous { arguments.kernel.as_deref().unwrap_or_default() } else { &work.name };
            let lane = work.queue.map_or(Lane::Copies, Lane::Queue);
            let gpu = Gpu { pid, device: work.device.unwrap_or(usual_device) as u32, lane };
            let launch = work.launch.unwrap_or(arguments.launch);
            operation.record(&mut self.recorder, gpu, name, launch, arguments.bytes, Timing { link, ..work.timing })?;
        }
        super::finish(self.recorder, tool, &Machine::default())
    }
}

impl Arguments {
    /// Takes roctracer's `(sizeBytes=8, kind=1)` as well as rocprof's `( sizeBytes(8) kind(1))`.
    fn parse(call: &str, text: &str) -> Arguments {
        let after = |name: &str| {
            let starts = text.match_indices(name).map(|(at, _)| &text[at + name.len()..]);
            starts.filter_map(|rest| rest.strip_prefix(['=', '('])).next()
        };
        let number = |name: &str| numbers_in(after(name)?).next();
        let sizes = |structure: &str, fields: [&str; 2]| match after(structure) {
            // A dim3 is printed as z, y, x.
            Some(rest) => [2, 1, 0].map(|position| numbers_in(rest).nth(position)),
            None => ['X', 'Y', 'Z'].map(|axis| fields.iter().find_map(|field| number(&format!("{field}{axis}")))),
        };
        let shape = Shape {
            grid: sizes("numBlocks", ["gridDim", "globalWorkSize"]),
            grid_counts_blocks: !counts_work_items(call),
            workgroup: sizes("dimBlocks", ["blockDim", "localWorkSize"]),
            ..Shape::default()
        };
        let directions = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"];
        let direction = number("kind").and_then(|kind| directions.get(kind as usize));
        Arguments {
            launch: shape.launch(),
            bytes: number("sizeBytes"),
            direction: direction.map(|direction| Operation::direction(&format!("Copy{direction}"))),
            kernel: text.rsplit_once(" kernel=").map(|(_, name)| name.trim().to_owned()),
        }
    }
}
