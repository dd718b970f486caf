//! Perfetto traces, as rocprofv3, rocprof-sys and omnitrace write them.

mod packets;
mod proto;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use warplens_profile::{Clock, Launch, Loss, Profile, RangeStyle};

use self::packets::Sequence;
use self::proto::{Packet, TrackDescriptor, TrackEvent};
use super::terms::Category;
use super::{LEFT_OUT, Machine, Operation, ROCPROF_SYS, ROCPROFV3, Shape};
use crate::recorder::{Gpu, Host, Lane, Recorder, Timing, base_name, numbers_in};
use crate::{CUT_OFF, Format, Input, NAMELESS, NEVER_CLOSED, NEVER_OPENED, Reader};

pub const FORMAT: Format = Format {
    name: "a Perfetto trace",
    name_words: &["pftrace", "proto", "perfetto", "trace", "results"],
    recognise: |input| Ok(recognise(input.head())),
    reader: Reader::File(read),
};

/// The format has no magic number. Text can start with the same byte, a line break, but holds no control codes.
fn recognise(head: &[u8]) -> bool {
    let mut first = None;
    // A fault after the first packet is for `read` to report.
    let _ = packets::read(head, |packet| {
        first.get_or_insert(packet);
        Ok(())
    });
    head.first() == Some(&packets::PACKET_TAG)
        && head.iter().any(|&byte| byte < b'\t')
        && first.is_some_and(|packet| packet.sequence_id != 0 || packet.track_descriptor.is_some())
}

fn read(input: &Input) -> Result<Profile> {
    let mut import = Import::default();
    if !packets::read(input.reader()?, |packet| import.packet(packet))? {
        import.recorder.builder.diagnostics.count_loss(Loss::CutOff, CUT_OFF, 1);
    }
    import.finish()
}

#[derive(Default)]
struct Import {
    recorder: Recorder,
    sequences: FxHashMap<u32, Sequence>,
    tracks: FxHashMap<u64, Track>,
    /// By track, the slices that have begun. One that stated its end is already recorded, and only holds its place.
    open: FxHashMap<u64, Vec<Option<Slice>>>,
    last_pid: u64,
    programs: FxHashMap<u64, String>,
    boot_epoch_ns: Option<i64>,
    is_rocprof_sys: bool,
    /// rocprof-sys numbers agents one way for kernels and another for copies, so its copies wait for the kernels.
    held_copies: Vec<(Gpu, Slice)>,
}

#[derive(Default)]
struct Track {
    name: String,
    pid: Option<u64>,
    tid: Option<u64>,
    parent: Option<u64>,
}

struct Slice {
    name: String,
    kind: Kind,
    timing: Timing,
}

#[derive(Clone, Copy)]
enum Kind {
    Host { category: Category, tid: Option<u64> },
    Gpu { operation: Operation, device: Option<u64>, lane: Option<Lane>, launch: Launch, bytes: Option<u64> },
}

impl Import {
    fn packet(&mut self, mut packet: Packet) -> Result<()> {
        ensure!(
            packet.compressed_packets.is_none(),
            "its packets are compressed: run `traceconv decompress_packets` on it"
        );
        let time = self.sequences.entry(packet.sequence_id).or_default().advance(&mut packet);
        if let Some(snapshot) = &packet.clock_snapshot {
            let clock = |id| snapshot.clocks.iter().find(|clock| clock.id == id).map(|clock| clock.timestamp);
            let epoch = clock(proto::REALTIME_CLOCK).zip(clock(proto::BOOT_CLOCK));
            self.boot_epoch_ns =
                self.boot_epoch_ns.or_else(|| epoch.and_then(|(real, boot)| real.checked_sub(boot)?.try_into().ok()));
        }
        if let Some(descriptor) = packet.track_descriptor {
            self.describe(descriptor);
        }
        packet.track_event.map_or(Ok(()), |event| self.event(packet.sequence_id, &event, time))
    }

    /// A track can be described several times, each time in part.
    fn describe(&mut self, descriptor: TrackDescriptor) {
        let track = self.tracks.entry(descriptor.uuid).or_default();
        track.parent = descriptor.parent.or(track.parent);
        if !descriptor.name.is_empty() {
            track.name = packets::string(&descriptor.name);
        }
        if let Some(thread) = descriptor.thread {
            (track.pid, track.tid) = (Some(thread.pid.into()), Some(thread.tid.into()));
        }
        if let Some(process) = descriptor.process {
            track.pid = Some(process.pid.into());
            let command = String::from_utf8_lossy(&process.name);
            self.programs
                .extend(command.split_whitespace().next().map(|path| (process.pid.into(), base_name(path).to_owned())));
        }
        self.last_pid = track.pid.unwrap_or(self.last_pid);
    }

    fn event(&mut self, sequence: u32, event: &TrackEvent, time: Option<u64>) -> Result<()> {
        let track = self.sequences[&sequence].track(event);
        let now = Timing::unsigned(time, time, None);
        match event.kind {
            proto::SLICE_BEGIN => {
                let slice = self.slice(sequence, event, time);
                // Events that overlap on a track get each other's end packets, so a stated end is better.
                let waiting =
                    if slice.timing.end.is_some() { self.record(track, slice).map(|()| None)? } else { Some(slice) };
                self.open.entry(track).or_default().push(waiting);
            }
            proto::SLICE_END => match self.open.get_mut(&track).and_then(Vec::pop) {
                Some(Some(slice)) => {
                    self.record(track, Slice { timing: Timing { end: now.end, ..slice.timing }, ..slice })?
                }
                Some(None) => {}
                None => self.recorder.count(NEVER_OPENED),
            },
            proto::INSTANT => {
                let slice = self.slice(sequence, event, time);
                self.record(track, Slice { timing: now, ..slice })?;
            }
            _ => self.recorder.count(LEFT_OUT),
        }
        Ok(())
    }

    fn slice(&mut self, sequence: u32, event: &TrackEvent, time: Option<u64>) -> Slice {
        let sequence = &self.sequences[&sequence];
        let number = |names: &[&str]| sequence.numbers(event, names)[0];
        let category = sequence.category(event);
        self.is_rocprof_sys |= category.starts_with("rocm_") || category == "host";
        let name = sequence.name(event).unwrap_or_else(|| {
            self.recorder.count(NAMELESS);
            "unknown".to_owned()
        });
        let link = number(&["corr_id"]).or(event.flows.first().copied());
        let timing = Timing::unsigned(number(&["begin_ns"]).or(time), number(&["end_ns"]), link);
        let stream = number(&["stream_ID", "stream_id"]).map(Lane::Stream);
        // From ROCm 7.0, rocprof-sys files kernels and copies together under their stream.
        let kind = match if category == "rocm_hip_stream" { Category::Gpu } else { Category::named(&category) } {
            Category::Gpu if category.contains("memory_copy") || name.starts_with("MEMORY_COPY_") => {
                let (from, to) = (number(&["src_agent", "src_agent_id"]), number(&["dst_agent", "dst_agent_id"]));
                let (device, direction) = Machine::default().copy(Operation::direction(&name), from, to);
                Kind::Gpu {
                    operation: Operation::Copy(direction),
                    device: Some(device.into()),
                    lane: stream.or(Some(Lane::Copies)),
                    launch: Launch::default(),
                    bytes: number(&["copy_bytes", "bytes"]),
                }
            }
            Category::Gpu => {
                let shape = Shape {
                    grid: sequence.numbers(event, &["grid_size"]),
                    workgroup: sequence.numbers(event, &["workgroup_size"]),
                    vector_registers: number(&["VGPR_Count", "vgpr_count"]),
                    accumulation_registers: number(&["Accum_VGPR_Count", "accum_vgpr_count"]),
                    lds_bytes: number(&["group_segment_size", "LDS_Block_Size"]),
                    scratch_bytes: number(&["private_segment_size", "Scratch_Size"]),
                    ..Shape::default()
                };
                let (device, lane) = (number(&["agent", "device"]), stream.or(number(&["queue"]).map(Lane::Queue)));
                Kind::Gpu { operation: Operation::named(&name), device, lane, launch: shape.launch(), bytes: None }
            }
            category => Kind::Host { category, tid: number(&["tid"]) },
        };
        Slice { name, kind, timing }
    }

    fn record(&mut self, uuid: u64, slice: Slice) -> Result<()> {
        let unknown = Track::default();
        let track = self.tracks.get(&uuid).unwrap_or(&unknown);
        let parent = |track: &&Track| self.tracks.get(&track.parent?);
        let pid =
            std::iter::successors(Some(track), parent).take(8).find_map(|track| track.pid).unwrap_or(self.last_pid);
        match slice.kind {
            Kind::Host { category, tid } => {
                let tid = track.tid.or(tid).unwrap_or(uuid & u64::from(u32::MAX));
                category.record(&mut self.recorder, Host { pid, tid }, &slice.name, RangeStyle::PushPop, slice.timing)
            }
            Kind::Gpu { operation, device, lane, .. } => {
                // Without annotations, the track's name tells: `GPU Kernel Dispatch [0] Queue 1`, or `Stream 3`.
                let (mut numbers, is_stream) =
                    (numbers_in(&track.name), track.name.to_ascii_lowercase().contains("stream"));
                let (first, second) = (numbers.next(), numbers.next());
                let named = if is_stream { (None, Lane::of(first, None)) } else { (first, Lane::of(None, second)) };
                let gpu = Gpu { pid, device: device.or(named.0).unwrap_or(0) as u32, lane: lane.unwrap_or(named.1) };
                if self.is_rocprof_sys
                    && matches!((operation, gpu.lane), (Operation::Copy(_), Lane::Copies | Lane::Stream(_)))
                {
                    self.held_copies.push((gpu, slice));
                    return Ok(());
                }
                slice.record_on(gpu, &mut self.recorder)
            }
        }
    }

    fn finish(mut self) -> Result<Profile> {
        for (gpu, copy) in self.held_copies {
            let devices = &self.recorder.builder.process(gpu.pid).process.devices;
            let device = if let [only] = &devices[..] { only.number } else { gpu.device };
            copy.record_on(Gpu { device, ..gpu }, &mut self.recorder)?;
        }
        let unclosed = self.open.values().flatten().flatten().count();
        self.recorder.builder.diagnostics.count(NEVER_CLOSED, unclosed as u64);
        let tool = if self.is_rocprof_sys { &ROCPROF_SYS } else { &ROCPROFV3 };
        let mut profile = super::finish(self.recorder, tool, &Machine::default())?;
        for process in profile.parts.iter_mut().map(|part| &mut part.process) {
            process.program = self.programs.remove(&process.pid);
            process.clock = self.boot_epoch_ns.map_or(Clock::Boot, |epoch_ns| Clock::Wall { epoch_ns });
        }
        Ok(profile)
    }
}

impl Slice {
    fn record_on(&self, gpu: Gpu, recorder: &mut Recorder) -> Result<()> {
        let Kind::Gpu { operation, launch, bytes, .. } = self.kind else { return Ok(()) };
        operation.record(recorder, gpu, &self.name, launch, bytes, self.timing)
    }
}
