//! rocprof's `results.json`: a Chrome trace whose `pid` is a lane, and whose exact figures are all in `args`.

use std::collections::VecDeque;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use warplens_profile::{Profile, Window};

use super::{Origin, Records, Work, dispatch_launch};
use crate::json::{self, Loose, Text};
use crate::recorder::{Host, Timing};
use crate::rocm::{Operation, ROCPROF};
use crate::{Format, Input, Reader};

pub const FORMAT: Format = Format {
    name: "rocprof's JSON",
    name_words: &["json", "results"],
    recognise: |input| Ok(json::starts_with_key(input, "traceEvents") && json::starts_with_key(input, "BeginNs")),
    reader: Reader::File(read),
};

const ROCTX_LANE: u64 = 0;
const API_LANES: std::ops::RangeInclusive<u64> = 2..=4;

fn read(input: &Input) -> Result<Profile> {
    let mut import = Import::default();
    let diagnostics = json::read(input, |json| {
        json.object(
            |json, key| if key == "traceEvents" { json.records(|event| import.event(event)) } else { json.skip() },
        )
    })?;
    import.records.recorder.builder.diagnostics.absorb(&diagnostics);
    import.follow_flows();
    let work = &mut import.records.work;
    // With both HIP and HSA traced, each kernel is there twice. The records from HIP name their call.
    if work.iter().any(|work| work.launch.is_none() && Operation::named(&work.name) == Operation::Kernel) {
        work.retain(|work| work.launch.is_none());
    }
    import.records.finish(&ROCPROF)
}

/// A lane, a thread and a time in whole microseconds: how a flow names its ends.
type Point = (Option<u64>, Option<u64>, Option<i64>);

#[derive(Default)]
struct Import {
    records: Records,
    /// Added to `ts`, which some versions count from the start, it gives the clock of `BeginNs`.
    origin_ns: i64,
    work_at: FxHashMap<Point, VecDeque<usize>>,
    flow_starts: FxHashMap<Option<u64>, Point>,
    /// The start and the end of each flow.
    flows: Vec<(Point, Point)>,
}

impl Import {
    fn event(&mut self, event: Event) -> Result<()> {
        let point = (event.pid.uint(), event.tid.uint(), event.ts.as_nanoseconds());
        match &*event.ph.0 {
            "X" => return self.span(event, point),
            "s" => drop(self.flow_starts.insert(event.id.uint(), point)),
            "t" => self.flows.extend(self.flow_starts.remove(&event.id.uint()).map(|start| (start, point))),
            _ => {}
        }
        Ok(())
    }

    fn span(&mut self, Event { name: Text(name), args, .. }: Event, point: Point) -> Result<()> {
        let (lane, thread, ts) = point;
        let timing = Timing::unsigned(args.begin.uint(), args.end.uint(), None);
        if let Some((start, ts)) = timing.start.zip(ts) {
            self.origin_ns = (start - start % 1_000).saturating_sub(ts);
        }
        // Early versions repeat the lane as the process id.
        let pid = args.pid.uint().filter(|&pid| Some(pid) != lane || args.data.get::<String>().is_some());
        let host = Host { pid: pid.unwrap_or(0), tid: args.tid.uint().or(thread).unwrap_or(0) };
        match lane {
            Some(ROCTX_LANE) => return self.records.converted_annotation(host, &name, thread, timing),
            Some(lane) if API_LANES.contains(&lane) => {
                return self.records.call(host, &name, &args.args.0, None, timing);
            }
            _ => {}
        }
        let dispatched = Timing::unsigned(args.dispatch.uint(), None, None).start;
        let fields = [&args.grd, &args.wgr, &args.arch_vgpr, &args.accum_vgpr, &args.lds, &args.scr].map(Loose::uint);
        self.work_at.entry(point).or_default().push_back(self.records.work.len());
        self.records.work.push(Work {
            name: if name.starts_with("async-copy") { "async-copy".to_owned() } else { name },
            pid,
            device: args.device.uint(),
            queue: args.queue.uint(),
            timing,
            launch: fields[0].map(|_| dispatch_launch(fields)),
            origin: dispatched.map_or(Origin::Unknown, |time| Origin::Time(host.tid, Window::new(time, time))),
        });
        Ok(())
    }

    /// Flows are all that ties work to its call here.
    fn follow_flows(&mut self) {
        for ((_, thread, ts), end) in &self.flows {
            let work =
                self.work_at.get_mut(end).and_then(VecDeque::pop_front).map(|index| &mut self.records.work[index]);
            if let (Some(work @ Work { origin: Origin::Unknown, .. }), Some(thread), Some(ts)) = (work, thread, ts) {
                work.origin = Origin::Time(*thread, Window::new(0, 999).shifted(*ts).shifted(self.origin_ns));
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    ph: Text,
    name: Text,
    pid: Loose,
    tid: Loose,
    ts: Loose,
    id: Loose,
    args: Args,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    #[serde(rename = "BeginNs")]
    begin: Loose,
    #[serde(rename = "EndNs")]
    end: Loose,
    #[serde(rename = "DispatchNs")]
    dispatch: Loose,
    #[serde(rename = "gpu-id", alias = "dev-id")]
    device: Loose,
    #[serde(rename = "queue-id")]
    queue: Loose,
    /// Only in the versions that have real process ids.
    #[serde(rename = "Data")]
    data: Loose,
    pid: Loose,
    tid: Loose,
    args: Text,
    grd: Loose,
    wgr: Loose,
    #[serde(alias = "vgpr")]
    arch_vgpr: Loose,
    accum_vgpr: Loose,
    lds: Loose,
    scr: Loose,
}
