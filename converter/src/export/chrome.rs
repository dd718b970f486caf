//! A profile as Chrome's JSON trace format, streamed.
//!
//! Perfetto drops events that overlap on a thread without nesting. So each track is a thread of its own, and an
//! event that would not nest moves to a further one.

use std::io::{self, BufWriter, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;
use warplens_profile::{Detail, Link, Owner, Part, Profile, Span, Track, TrackKind};

use super::describe;
use crate::progress::Task;

/// Beyond this many threads for one track, events are left to overlap.
const MAX_LANES: usize = 256;

pub fn write(profile: &Profile, output: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer {
        output: BufWriter::with_capacity(1 << 16, output),
        origin: profile.extent().map_or(0, |extent| extent.start),
        pid: 0,
        threads: 0,
        flows: 0,
    };
    let task = Task::counted("exporting", profile.event_count());
    write!(writer.output, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
    let mut pids = FxHashSet::default();
    for part in &profile.parts {
        if !pids.is_empty() {
            write!(writer.output, ",")?;
        }
        // The ids of different machines collide, and Perfetto keeps zero for itself.
        writer.pid = (part.process.pid as u32 & 0xff_ffff).max(1);
        while !pids.insert(writer.pid) {
            writer.pid += 1;
        }
        writer.part(part, &task)?;
    }
    writeln!(writer.output, "\n]}}")?;
    writer.output.flush()
}

struct Writer<W> {
    output: W,
    /// Times count from the first event: as microseconds since 1970 they would lose their nanoseconds.
    origin: i64,
    pid: u32,
    /// Threads and flows are numbered in the order of writing.
    threads: u32,
    flows: u64,
}

/// Where a flow arrow begins or ends.
#[derive(Clone, Copy)]
struct Anchor {
    tid: u32,
    time: Microseconds,
}

impl<W: Write> Writer<W> {
    fn part(&mut self, part: &Part, task: &Task) -> io::Result<()> {
        let name =
            json!({ "ph": "M", "name": "process_name", "pid": self.pid, "args": describe::process(&part.process) });
        write!(self.output, "\n{name}")?;

        let labels: Vec<String> =
            part.dictionary.labels.iter().map(|label| describe::event(&part.dictionary, label)).collect();
        // Threads come before streams, so each launch is known by the time that its GPU work is written.
        let gpu_spans = part.tracks_of(TrackKind::Gpu).flat_map(|track| &track.spans.links);
        let mut launches = gpu_spans.filter(|&&link| link != Link::NONE).map(|&link| (link, None)).collect();
        for track in &part.tracks {
            self.track(part, track, &labels, &mut launches)?;
            task.advance(track.spans.len() as u64);
        }
        self.counters(part)
    }

    fn track(
        &mut self,
        part: &Part,
        track: &Track,
        labels: &[String],
        launches: &mut FxHashMap<Link, Option<Anchor>>,
    ) -> io::Result<()> {
        let (pid, mut lanes, first_tid) = (self.pid, Lanes::default(), self.threads + 1);
        for span in track.spans.iter() {
            let tid = first_tid + lanes.place(span) as u32;
            if tid > self.threads {
                self.threads = tid;
                let args = describe::thread(&part.process, track);
                let name = json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": args });
                write!(self.output, ",\n{name}")?;
            }
            let (time, label) = (self.time(part, span.start), &labels[span.label.index()]);
            write!(self.output, ",\n{{{label},\"pid\":{pid},\"tid\":{tid},\"ts\":{time}")?;
            if span.link != Link::NONE {
                write!(self.output, r#","link":{}"#, span.link.0)?;
            }
            match part.dictionary.detail(span.label) {
                Detail::Mark { .. } => write!(self.output, r#","ph":"i","s":"t"}}"#)?,
                _ => write!(self.output, r#","ph":"X","dur":{}}}"#, Microseconds(span.duration_ns() as i64))?,
            }
            match (launches.get_mut(&span.link), track.owner) {
                (Some(launch), Owner::Thread(_)) => *launch = launch.or(Some(Anchor { tid, time })),
                (Some(Some(launch)), Owner::Stream(_)) => self.flow(*launch, Anchor { tid, time })?,
                _ => {}
            }
        }
        Ok(())
    }

    fn flow(&mut self, from: Anchor, to: Anchor) -> io::Result<()> {
        self.flows += 1;
        let (pid, id) = (self.pid, self.flows);
        for (phase, Anchor { tid, time }) in [(r#""s""#, from), (r#""f","bp":"e""#, to)] {
            let place = format_args!(r#""pid":{pid},"tid":{tid},"ts":{time}"#);
            write!(self.output, ",\n{{\"name\":\"launch\",\"cat\":\"launch\",\"id\":{id},{place},\"ph\":{phase}}}")?;
        }
        Ok(())
    }

    fn counters(&mut self, part: &Part) -> io::Result<()> {
        for counter in &part.counters {
            let gpu = counter.device.map(|id| format!("GPU {} ", part.process.devices[id.index()].number));
            let name = json!(gpu.unwrap_or_default() + &counter.name);
            let unit = json!(if counter.unit.is_empty() { "value" } else { &counter.unit });
            for (&time, &value) in counter.times.iter().zip(&counter.values) {
                // Perfetto drops what comes before zero, and a value holds until the next.
                let (pid, time, value) = (self.pid, Microseconds(self.time(part, time).0.max(0)), json!(value));
                write!(
                    self.output,
                    ",\n{{\"name\":{name},\"pid\":{pid},\"ts\":{time},\"ph\":\"C\",\"args\":{{{unit}:{value}}}}}"
                )?;
            }
        }
        Ok(())
    }

    fn time(&self, part: &Part, time: i64) -> Microseconds {
        Microseconds(time.saturating_add(part.process.offset_ns).saturating_sub(self.origin))
    }
}

/// Holds nanoseconds that are not negative, and prints them exactly.
#[derive(Clone, Copy)]
struct Microseconds(i64);

impl std::fmt::Display for Microseconds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// For each thread of a track, the ends of its open events, outermost first.
#[derive(Default)]
struct Lanes(Vec<Vec<i64>>);

impl Lanes {
    /// The first lane on which `span` nests. Spans must come in the order of their starts.
    fn place(&mut self, span: Span) -> usize {
        let nests = |open: &mut Vec<i64>| {
            while open.pop_if(|end| *end <= span.start).is_some() {}
            open.last().is_none_or(|&end| span.end <= end)
        };
        let lane = self.0.iter_mut().position(nests).unwrap_or(self.0.len().min(MAX_LANES - 1));
        self.0.resize(self.0.len().max(lane + 1), Vec::new());
        self.0[lane].push(span.end);
        lane
    }
}
