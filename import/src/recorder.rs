//! Adds events as the formats give them, with the same names, lanes and repairs for all.

use anyhow::Result;
use warplens_profile::{
    Allotment, CopyDirection, Detail, LabelId, Launch, Loss, Owner, PartBuilder, Profile, ProfileBuilder, RangeStyle,
};

use super::kernel_name::KernelNames;
use super::limits;

const EVENTS_BETWEEN_CHECKS: u32 = 4_096;
/// Until [`Recorder::finish`], this bit tells a queue's number from a stream's.
const QUEUE_BIT: u64 = 1 << 63;
const COPY_LANE: u64 = u32::MAX as u64;
/// A start of zero this long before the end was never filled in.
const UNSET_START_NS: i64 = 100_000_000_000;

/// When an event ran, and the id that ties GPU work to what launched it. A link of zero is none.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub link: Option<u64>,
}

impl Timing {
    pub fn unsigned(start: Option<u64>, end: Option<u64>, link: Option<u64>) -> Timing {
        let signed = |time: u64| i64::try_from(time).unwrap_or(i64::MAX);
        Timing { start: start.map(signed), end: end.map(signed), link }
    }
}

/// Where a host event ran.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Host {
    pub pid: u64,
    pub tid: u64,
}

/// Where GPU work ran.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub pid: u64,
    pub device: u32,
    pub lane: Lane,
}

#[derive(Clone, Copy)]
pub enum Lane {
    Stream(u64),
    /// A hardware queue, where the trace does not know the stream.
    Queue(u64),
    /// For copies of which neither is known.
    Copies,
}

impl Lane {
    pub fn of(stream: Option<u64>, queue: Option<u64>) -> Lane {
        stream.map_or(Lane::Queue(queue.unwrap_or(0)), Lane::Stream)
    }
}

#[derive(Default)]
pub struct Recorder {
    pub builder: ProfileBuilder,
    kernel_names: KernelNames,
    events: u32,
}

impl Recorder {
    /// Adds an event on a thread.
    pub fn host(&mut self, host: Host, name: &str, detail: Detail, timing: Timing) -> Result<()> {
        let process = self.builder.process(host.pid);
        let (thread, label) = (process.thread(host.tid), process.label(name, detail));
        self.push(host.pid, thread, label, timing)
    }

    /// Adds a range in the default domain or, if it has no duration, a mark.
    pub fn annotation(&mut self, host: Host, name: &str, style: RangeStyle, timing: Timing) -> Result<()> {
        let range = Detail::Range { domain: None, style, payload: None };
        self.host(host, name, if timing.start == timing.end { Detail::Mark { domain: None } } else { range }, timing)
    }

    pub fn kernel(&mut self, gpu: Gpu, name: &str, launch: Launch, timing: Timing) -> Result<()> {
        let label = self.builder.process(gpu.pid).label(self.kernel_names.plain(name), Detail::Kernel(launch));
        self.gpu(gpu, |_| label, timing)
    }

    pub fn allot(&mut self, pid: u64, kernel: &str, launch: Launch, allotment: Allotment) {
        self.builder.process(pid).gpus.allot(self.kernel_names.plain(kernel), launch.shared_bytes, allotment);
    }

    /// Adds a kernel whose name the trace lost.
    pub fn nameless_kernel(&mut self, gpu: Gpu, launch: Launch, timing: Timing) -> Result<()> {
        self.count("kernels have no name in the trace, and are listed together as `unknown kernel`");
        self.kernel(gpu, "unknown kernel", launch, timing)
    }

    pub fn copy(&mut self, gpu: Gpu, direction: CopyDirection, bytes: Option<u64>, timing: Timing) -> Result<()> {
        self.gpu(gpu, |process| process.copy_label(direction, bytes, None), timing)
    }

    /// Adds GPU work of any kind.
    pub fn gpu(&mut self, gpu: Gpu, label: impl FnOnce(&mut PartBuilder) -> LabelId, timing: Timing) -> Result<()> {
        let process = self.builder.process(gpu.pid);
        let number = match gpu.lane {
            Lane::Stream(number) => number & !QUEUE_BIT,
            Lane::Queue(number) => number | QUEUE_BIT,
            Lane::Copies => COPY_LANE,
        };
        let (stream, label) = (process.stream(gpu.device, number), label(process));
        // A profiler leaves both times zero when it could not take them.
        self.push(
            gpu.pid,
            stream,
            label,
            Timing { end: timing.end.filter(|&end| end != 0 || timing.start != Some(0)), ..timing },
        )
    }

    /// Counts one event that was skipped or repaired.
    pub fn count(&mut self, message: &str) {
        self.builder.diagnostics.count(message, 1);
    }

    pub fn finish(mut self) -> Result<Profile> {
        limits::check(&mut self.builder)?;
        let mut profile = self.builder.finish();
        for part in &mut profile.parts {
            for stream in &mut part.process.streams {
                if stream.number & QUEUE_BIT != 0 {
                    stream.number &= !QUEUE_BIT;
                    stream.name = Some(format!("queue {}", stream.number));
                } else if stream.number == COPY_LANE {
                    stream.name = Some("copies".to_owned());
                }
            }
            let invalid = part.dictionary.strings.iter().filter(|name| name.contains(char::REPLACEMENT_CHARACTER));
            profile.diagnostics.count(
                "names are not valid UTF-8: those that differ only in their invalid bytes share a row",
                invalid.count() as u64,
            );
        }
        Ok(profile)
    }

    fn push(&mut self, pid: u64, owner: Owner, label: LabelId, timing: Timing) -> Result<()> {
        match timing.start.zip(timing.end).filter(|&(start, end)| start != 0 || end < UNSET_START_NS) {
            Some((start, end)) => {
                self.builder.process(pid).push(owner, label, start, end, timing.link.filter(|&link| link != 0));
            }
            None => {
                self.builder.diagnostics.count_loss(Loss::Damaged, "events without a start or an end were left out", 1)
            }
        }
        self.events = self.events.wrapping_add(1);
        if self.events.is_multiple_of(EVENTS_BETWEEN_CHECKS) { limits::check(&mut self.builder) } else { Ok(()) }
    }
}

/// The last part of a path, which is all of it that may be published.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The whole numbers in a text, in their order.
pub fn numbers_in(text: &str) -> impl Iterator<Item = u64> + '_ {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// The direction in `Memcpy HtoD`, `MemcpyH2D`, `[CUDA memcpy Host-to-Device]` or the model's own `host to device`.
pub fn cuda_direction(name: &str) -> CopyDirection {
    let known = [
        ("htod", CopyDirection::HostToDevice),
        ("dtoh", CopyDirection::DeviceToHost),
        ("dtod", CopyDirection::DeviceToDevice),
        ("htoh", CopyDirection::HostToHost),
        ("ptop", CopyDirection::PeerToPeer),
    ];
    // A CUDA array is on the device.
    let name = name.to_ascii_lowercase().replace('-', " ").replace("array", "device");
    let name = name.replace('2', "to").replace("toa", "tod").replace("ato", "dto");
    let found = known.into_iter().find(|(short, direction)| name.contains(short) || name.contains(direction.name()));
    found.map_or(CopyDirection::Unknown, |(_, direction)| direction)
}
