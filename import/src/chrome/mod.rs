//! Chrome's JSON trace format: PyTorch's Kineto on both vendors, XLA, `warplens export`, and plain ranges from any tool.

mod collective;
mod event;
mod work;
mod xla;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use warplens_profile::{
    Architecture, Clock, Detail, GpuSpec, OPERATORS, PYTHON, Part, Profile, RangeStyle, Rank, RankSource, TrackKind,
    stable_hash,
};

use self::event::{Args, Category, Event};
use self::work::GpuWork;
use super::json::{self, Json, Loose, Text};
use super::recorder::{Host, Recorder, Timing, base_name};
use super::{Format, Input, NEVER_CLOSED, NEVER_OPENED, Reader};

pub const FORMAT: Format = Format {
    name: "a Chrome trace",
    name_words: &["json"],
    recognise: |input| {
        let has = |key| json::starts_with_key(input, key);
        Ok(has("traceEvents") || has("deviceProperties") || (has("ph") && has("ts")))
    },
    reader: Reader::File(read),
};

/// September 2001. Without a stated base, later times count from 1970.
const FIRST_WALL_TIME_NS: i64 = 1_000_000_000_000_000_000;

fn read(input: &Input) -> Result<Profile> {
    let mut import = Import::default();
    let diagnostics = json::read(input, |json| match json.peek()? {
        b'[' => json.records(|event| import.event(event)),
        _ => json.object(|json, key| import.section(json, key)),
    })?;
    import.recorder.builder.diagnostics.absorb(&diagnostics);
    import.finish()
}

#[derive(Default)]
struct Import {
    recorder: Recorder,
    work: GpuWork,
    /// Events that have begun: on a thread, or under an id in a process.
    open: FxHashMap<(u64, Option<u64>, String), Vec<Event>>,
    /// `warplens export` spreads a thread or a stream over several lanes. This has the arguments that name each.
    lanes: FxHashMap<Host, Box<Args>>,
    processes: FxHashMap<u64, Box<Args>>,
    models: BTreeMap<u64, String>,
    specs: BTreeMap<u64, GpuSpec>,
    is_kineto: bool,
    rank: Option<u32>,
    world_size: Option<u32>,
    /// The [`event::origin`] of each process that has events.
    origins: BTreeMap<u64, String>,
    base_time_ns: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeviceProperties {
    id: u64,
    name: Text,
    compute_major: u32,
    compute_minor: u32,
    warp_size: u32,
    num_sms: Option<u64>,
}

impl DeviceProperties {
    fn spec(&self) -> GpuSpec {
        // On AMD the two numbers do not tell gfx908 from gfx90a.
        let is_amd = ["AMD", "Radeon", "Instinct", "gfx"].iter().any(|word| self.name.0.contains(word));
        let is_nvidia = self.warp_size == 32 && !is_amd && !self.name.0.is_empty() || self.name.0.starts_with("Tesla");
        GpuSpec::new(is_nvidia.then_some(Architecture::Nvidia(self.compute_major, self.compute_minor)), self.num_sms)
    }
}

#[derive(Deserialize)]
struct DistributedInfo {
    #[serde(default)]
    rank: Loose,
    #[serde(default)]
    world_size: Loose,
}

impl Import {
    fn section(&mut self, json: &mut Json, key: &str) -> Result<()> {
        self.is_kineto |= matches!(key, "schemaVersion" | "deviceProperties");
        match key {
            "traceEvents" => json.records(|event| self.event(event)),
            "deviceProperties" => json.records(|device: DeviceProperties| {
                self.specs.insert(device.id, device.spec());
                self.models.insert(device.id, device.name.0);
                Ok(())
            }),
            "distributedInfo" => json
                .value()
                .map(|info: DistributedInfo| (self.rank, self.world_size) = (info.rank.get(), info.world_size.get())),
            "baseTimeNanoseconds" => json.value().map(|time: Loose| self.base_time_ns = time.raw().parse().ok()),
            _ => json.skip(),
        }
    }

    fn event(&mut self, mut event: Event) -> Result<()> {
        let (time, host) = (event.ts.as_nanoseconds(), Host { pid: event::id(&event.pid), tid: event::id(&event.tid) });
        let key = |event: &Event| match &*event.ph.0 {
            "B" | "E" => (host.pid, Some(host.tid), String::new()),
            _ => (host.pid, None, format!("{} {}", event.cat.0, event.id.raw())),
        };
        match &*event.ph.0 {
            "X" => {
                return self.span(&event, time.zip(event.dur.as_nanoseconds()).map(|(ts, dur)| ts.saturating_add(dur)));
            }
            // Kineto marks its own start and end, in processes that do not exist.
            "i" | "I" if event.pid.uint().is_none() && event.cat.0.is_empty() => {}
            "i" | "I" | "n" | "R" => return self.span(&event, time),
            "B" | "b" | "S" => self.open.entry(key(&event)).or_default().push(event),
            "E" | "e" | "F" => match self.open.get_mut(&key(&event)).and_then(Vec::pop) {
                Some(begin) => return self.span(&begin, time),
                None => self.recorder.count(NEVER_OPENED),
            },
            "M" if event.name.0 == "thread_name" => self.lanes.extend(event.args.take().map(|args| (host, args))),
            "M" if event.name.0 == "process_name" => {
                self.processes.extend(event.args.take().map(|args| (host.pid, args)))
            }
            // Other metadata, flows (which repeat the correlation ids), and `{}`.
            "M" | "s" | "t" | "f" | "" => {}
            _ => self.recorder.count("counters and other events without a duration were left out of a Chrome trace"),
        }
        Ok(())
    }

    fn span(&mut self, event: &Event, end: Option<i64>) -> Result<()> {
        let none = Args::default();
        let (args, mut name) = (event.args.as_deref().unwrap_or(&none), event.name.0.as_str());
        let timing =
            Timing { start: event.ts.as_nanoseconds(), end, link: args.correlation.uint().or(event.link.uint()) };
        let written = Host { pid: event::id(&event.pid), tid: event::id(&event.tid) };
        let lane = self.lanes.get(&written).map_or(&none, |args| args);
        let (about, origin) =
            (self.processes.get(&written.pid).map_or(&none, |args| args), stable_hash(event::origin(&event.pid)));
        let category = match Category::named(&event.cat.0) {
            Category::Range if xla::gpu(about).is_some() => xla::category(args, lane),
            Category::Range if event.cat.0.is_empty() && args.correlation.uint().is_some() => Category::Api,
            named => named,
        };
        if category.is_gpu() {
            self.work.add(category, name, (origin, written), [args, lane, about], timing);
            return Ok(());
        }
        if category == Category::Derived {
            self.recorder
                .count("the profiler's overhead, GPU waits and projected ranges were left out: they are not work");
            return Ok(());
        }

        let host = Host { tid: lane.tid.uint().unwrap_or(written.tid), ..written };
        self.origins.entry(host.pid).or_insert_with(|| event::origin(&event.pid).to_owned());
        let process = self.recorder.builder.process(host.pid);
        let mut string = |value: &Loose| value.get().map(|Text(text)| process.string(&text));
        let detail = match category {
            Category::Api => {
                self.work.add_call((origin, host.pid), name, args, timing);
                Detail::Api
            }
            Category::Mpi => Detail::Mpi { bytes: args.bytes.uint() },
            Category::Os => Detail::Os,
            Category::Offload => Detail::Offload {
                line: args.line.get(),
                function: string(&args.function),
                variable: string(&args.variable),
                bytes: args.bytes.uint(),
                file: args.file.get().map(|Text(path)| process.string(base_name(&path))),
            },
            Category::Sample => {
                let functions: Vec<String> = args.stack.get().unwrap_or_default();
                let callers = functions.iter().skip(1).rev();
                let caller = callers.fold(None, |caller, function| Some(process.frame(caller, function, None)));
                Detail::Sample { stack: process.frame(caller, name, None) }
            }
            Category::Operator => {
                self.work.add_operator(origin, args);
                let payload = args.shapes().map(|shapes| process.string(&shapes));
                Detail::Range { domain: Some(process.string(OPERATORS)), style: RangeStyle::PushPop, payload }
            }
            _ => {
                // Other tools' arguments may be private, whatever they are called.
                let is_export = matches!(&*event.cat.0, "range" | "mark");
                let payload = if is_export { string(&args.payload) } else { None };
                let domain = match category {
                    Category::PythonFrame => Some(process.string(PYTHON)),
                    _ if is_export => string(&args.domain),
                    _ => None,
                };
                let is_free = matches!(&*event.ph.0, "b" | "S") || args.style.raw() == "start/end";
                let style = if is_free { RangeStyle::StartEnd } else { RangeStyle::PushPop };
                let is_instant = matches!(&*event.ph.0, "i" | "I" | "n" | "R");
                if is_instant { Detail::Mark { domain } } else { Detail::Range { domain, style, payload } }
            }
        };
        if category == Category::PythonFrame {
            // `/home/user/model.py(12): forward`
            name = base_name(name);
        }
        self.recorder.host(host, name, detail, timing)
    }

    fn finish(mut self) -> Result<Profile> {
        let hosts = self.origins.iter().map(|(&pid, origin)| (stable_hash(origin), pid)).collect();
        let collectives = self.work.record(&mut self.recorder, &hosts)?;
        let unclosed: usize = self.open.values().map(Vec::len).sum();
        self.recorder.builder.diagnostics.count(NEVER_CLOSED, unclosed as u64);
        let exported =
            self.lanes.iter().filter_map(|(lane, args)| Some(((lane.pid, args.device.uint()?), args.model.get()?)));
        let exported_models: FxHashMap<(u64, u64), String> = exported.collect();

        let mut profile = self.recorder.finish()?;
        for (pid, (name, call)) in collectives {
            let part = profile.parts.iter_mut().find(|part| part.process.pid == pid);
            part.into_iter().for_each(|part| {
                Arc::make_mut(&mut part.communication).sized_calls.entry(name.clone()).or_default().push(call)
            });
        }
        let ranks = ranks(&profile.parts, &self.origins, self.rank);
        for part in &mut profile.parts {
            let is_wall_time = part.extent().is_some_and(|extent| extent.start > FIRST_WALL_TIME_NS);
            let (epoch_ns, process) = (self.base_time_ns.or(is_wall_time.then_some(0)), &mut part.process);
            let about = self.processes.get(&process.pid);
            let rank = ranks.get(&process.pid).copied().or_else(|| about?.rank.get());
            process.world_size = self.world_size.filter(|_| rank.is_some());
            process.rank = rank.map(|number| Rank { number, source: RankSource::Trace });
            process.clock = epoch_ns.map_or(Clock::Unknown, |epoch_ns| Clock::Wall { epoch_ns });
            if self.is_kineto {
                process.tool = Some("PyTorch profiler".to_owned());
                let command: String = about.and_then(|about| about.name.get()).unwrap_or_default();
                // A title such as `user@host: command` names no program, and is private.
                let first_word = command.split_whitespace().next().filter(|word| !word.contains(['@', ':', '=']));
                process.program = first_word.map(|path| base_name(path).to_owned());
            }
            for device in &mut process.devices {
                let number = u64::from(device.number);
                // On AMD, events may number the GPUs after the CPUs, and the list of devices does not.
                let only_model =
                    self.models.values().next().filter(|first| self.models.values().all(|model| model == *first));
                let model = exported_models.get(&(process.pid, number)).or(self.models.get(&number)).or(only_model);
                device.model = model.cloned();
                let spec = self.specs.get(&number).map(|&spec| (device.number, spec));
                part.gpus.specs.extend(spec);
            }
        }
        if self.is_kineto && self.work.is_empty() && !profile.parts.is_empty() {
            profile.diagnostics.note("no kernels: add ProfilerActivity.CUDA to the profiler's activities");
        }
        Ok(profile)
    }
}

/// The `stated` rank is that of the process which works most. A merged trace has such a one for each origin, in order.
fn ranks(parts: &[Part], origins: &BTreeMap<u64, String>, stated: Option<u32>) -> FxHashMap<u64, u32> {
    let origin = |part: &Part| origins.get(&part.process.pid).map_or("", String::as_str);
    let all: BTreeSet<(usize, &str)> = parts.iter().map(origin).map(|origin| (origin.len(), origin)).collect();
    let numbers =
        if all.len() > 1 && stated.is_some() { (0..all.len() as u32).collect() } else { Vec::from_iter(stated) };
    let worker = |((_, own), number): ((usize, &str), u32)| {
        let work = |part: &&Part| (part.tracks_of(TrackKind::Gpu).next().is_some(), part.event_count());
        Some((parts.iter().filter(|part| origin(part) == own).max_by_key(work)?.process.pid, number))
    };
    all.into_iter().zip(numbers).filter_map(worker).collect()
}
