//! rocprofv3's own JSON, which is not a Chrome trace.

mod schema;

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use warplens_profile::{Diagnostics, Profile};

use self::schema::{Agent, Dispatch, Handle, Kind, Message, Metadata, Record, Sizes, Symbol};
use super::terms::{Category, range_style};
use super::{LEFT_OUT, Machine, Operation, ROCPROFV3, Shape};
use crate::json::{self, Json, Text};
use crate::recorder::{Gpu, Host, Lane, Recorder, base_name};
use crate::{Format, Input, NAMELESS, Reader, limits};

pub const FORMAT: Format = Format {
    name: "rocprofv3's JSON",
    name_words: &["json", "results"],
    recognise: |input| Ok(json::starts_with_key(input, TOP_KEY)),
    reader: Reader::File(read),
};

const TOP_KEY: &str = "rocprofiler-sdk-tool";
/// What the ids in the records stand for.
const LOOKUP_KEYS: [&str; 4] = ["metadata", "agents", "strings", "kernel_symbols"];
const GPU_AGENT: u64 = 2;

fn read(input: &Input) -> Result<Profile> {
    let mut processes: Vec<Process> = Vec::new();
    let diagnostics = each_process(input, |json, index| {
        processes.push(Process::default());
        json.object(|json, key| processes[index].section(json, key))
    })?;
    // rocprofv3 writes the records last, but a tool that sorts keys puts them first.
    if processes.iter().any(|process| process.records_came_early) {
        each_process(input, |json, index| {
            json.object(|json, key| match processes.get_mut(index) {
                Some(process) if process.records_came_early && key == "buffer_records" => process.records(json),
                _ => json.skip(),
            })
        })?;
    }
    let mut whole = Profile { parts: Vec::new(), diagnostics };
    for process in processes {
        let mut profile = super::finish(process.recorder, &ROCPROFV3, &process.machine)?;
        profile.parts.iter_mut().for_each(|part| part.process.program.clone_from(&process.program));
        whole.absorb(profile);
    }
    Ok(whole)
}

fn each_process(input: &Input, mut visit: impl FnMut(&mut Json, usize) -> Result<()>) -> Result<Diagnostics> {
    let mut count = 0;
    let mut process = |json: &mut Json| {
        count += 1;
        limits::check_processes(count)?;
        visit(json, count - 1)
    };
    json::read(input, |json| {
        json.object(|json, key| if key == TOP_KEY { json.array(&mut process) } else { json.skip() })
    })
}

#[derive(Default)]
struct Process {
    recorder: Recorder,
    machine: Machine,
    pid: u64,
    program: Option<String>,
    /// By the `kind` of a record: its category, and the names of its operations.
    kinds: Vec<(Category, Vec<Text>)>,
    /// The texts of ranges and marks, ordered by correlation id. Records come in nearly that order, so searching here
    /// stays in the cache, where a hash table of millions would not.
    messages: Vec<(u64, u32)>,
    message_texts: Vec<String>,
    symbols: FxHashMap<u64, Symbol>,
    lookups_read: BTreeSet<&'static str>,
    records_came_early: bool,
}

impl Process {
    fn section(&mut self, json: &mut Json, key: &str) -> Result<()> {
        self.lookups_read.extend(LOOKUP_KEYS.iter().find(|known| **known == key));
        match key {
            "metadata" => json.value().map(|metadata: Metadata| {
                self.pid = metadata.pid;
                self.program = metadata.command.first().map(|Text(path)| base_name(path).to_owned());
                self.machine.set_node(&metadata.node.machine_id.0, &metadata.node.hostname.0);
            }),
            "agents" => json.records(|agent: Agent| {
                if agent.r#type == GPU_AGENT {
                    self.machine.add_gpu(
                        agent.id.handle,
                        agent.logical_node_type_id,
                        &agent.product_name.0,
                        &agent.name.0,
                        [agent.cu_count, agent.node_id],
                    );
                } else {
                    self.machine.add_cpu(agent.id.handle);
                }
                Ok(())
            }),
            "strings" => json.object(|json, key| self.strings(json, key)),
            "kernel_symbols" => json.records(|symbol: Symbol| {
                self.symbols.insert(symbol.kernel_id, symbol);
                Ok(())
            }),
            "buffer_records" if self.lookups_read.len() == LOOKUP_KEYS.len() => self.records(json),
            _ => {
                self.records_came_early |= key == "buffer_records";
                json.skip()
            }
        }
    }

    fn strings(&mut self, json: &mut Json, key: &str) -> Result<()> {
        let mut known: FxHashMap<String, u32> = FxHashMap::default();
        match key {
            "buffer_records" => json.records(|kind: Kind| {
                self.kinds.push((Category::named(&kind.kind.0), kind.operations));
                Ok(())
            }),
            "marker_api" => {
                let outcome = json.records(|message: Message| {
                    let index = known.entry(message.value.0).or_insert_with_key(|text| {
                        self.message_texts.push(text.clone());
                        self.message_texts.len() as u32 - 1
                    });
                    self.messages.push((message.key, *index));
                    Ok(())
                });
                self.messages.sort_unstable();
                outcome
            }
            _ => json.skip(),
        }
    }

    fn records(&mut self, json: &mut Json) -> Result<()> {
        json.object(|json, domain| match (domain, Category::named(domain)) {
            ("kernel_dispatch", _) => json.records(|record| self.kernel(&record)),
            ("memory_copy", _) => json.records(|record| self.copy(&record)),
            (_, category) if domain.ends_with("_api") => json.records(|record| self.call(&record, category)),
            _ if json.peek()? == b'[' => json.records(|_: IgnoredAny| {
                self.recorder.count(LEFT_OUT);
                Ok(())
            }),
            _ => json.skip(),
        })
    }

    fn call(&mut self, record: &Record, domain: Category) -> Result<()> {
        let kind = self.kinds.get(record.kind);
        let (category, function) = (kind.map_or(domain, |kind| kind.0), operation(&self.kinds, record));
        let search = || self.messages.binary_search_by_key(&record.correlation_id.internal, |&(id, _)| id).ok();
        let position = if category == Category::Annotation { search() } else { None };
        let message = position.map(|position| &*self.message_texts[self.messages[position].1 as usize]);
        let name = message.or(function).unwrap_or_else(|| {
            self.recorder.count(NAMELESS);
            "unknown"
        });
        let host = Host { pid: self.pid, tid: if record.thread_id == 0 { self.pid } else { record.thread_id } };
        category.record(&mut self.recorder, host, name, range_style(function.unwrap_or_default()), record.timing())
    }

    fn kernel(&mut self, record: &Record<Dispatch>) -> Result<()> {
        let dispatch = &record.dispatch_info;
        let lane = Lane::of(handle(record.stream_id), handle(dispatch.queue_id));
        let gpu = Gpu { pid: self.pid, device: self.machine.gpu(handle(dispatch.agent_id)), lane };
        let symbol = dispatch.kernel_id.and_then(|id| self.symbols.get(&id));
        let sizes = |Sizes { x, y, z }: Sizes| [x, y, z].map(|size| size.map(u64::from));
        let shape = Shape {
            grid: sizes(dispatch.grid_size),
            grid_counts_blocks: false,
            workgroup: sizes(dispatch.workgroup_size),
            vector_registers: symbol.and_then(|symbol| symbol.arch_vgpr_count),
            accumulation_registers: symbol.and_then(|symbol| symbol.accum_vgpr_count),
            lds_bytes: dispatch.group_segment_size.map(u64::from),
            scratch_bytes: dispatch.private_segment_size.map(u64::from),
        };
        let name = symbol.map_or("", Symbol::name);
        Operation::Kernel.record(
            &mut self.recorder,
            gpu,
            name,
            shape.launch_on(self.machine.architecture(gpu.device)),
            None,
            record.timing(),
        )
    }

    fn copy(&mut self, record: &Record) -> Result<()> {
        let direction = Operation::direction(operation(&self.kinds, record).unwrap_or_default());
        let (device, direction) =
            self.machine.copy(direction, handle(record.src_agent_id), handle(record.dst_agent_id));
        let gpu = Gpu { pid: self.pid, device, lane: handle(record.stream_id).map_or(Lane::Copies, Lane::Stream) };
        self.recorder.copy(gpu, direction, record.bytes, record.timing())
    }
}

fn operation<'a>(kinds: &'a [(Category, Vec<Text>)], record: &Record) -> Option<&'a str> {
    Some(&kinds.get(record.kind)?.1.get(record.operation)?.0)
}

fn handle(id: Option<Handle>) -> Option<u64> {
    id.map(|id| id.handle)
}
