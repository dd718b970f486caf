//! rocpd: the SQLite database of rocprofv3 and rocprof-sys.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use warplens_profile::{Profile, ProfileBuilder, Rank, RankSource};

use super::terms::{Category, range_style};
use super::{LEFT_OUT, Machine, Operation, ROCPROF_SYS, ROCPROFV3, Shape};
use crate::recorder::{Gpu, Host, Lane, Recorder, Timing, base_name};
use crate::sqlite::{Database, Row, Select};
use crate::{Format, Input, NAMELESS, Reader, launcher_rank};

pub const FORMAT: Format = Format {
    name: "a rocpd database",
    name_words: &["db", "results", "rocpd"],
    recognise: |input| input.has_table(|table| suffix(table).is_some()),
    reader: Reader::File(read),
};

/// Each recording has its own set of tables, whose names end alike. A merged database has several sets.
fn suffix(table: &str) -> Option<&str> {
    ["rocpd_kernel_dispatch", "rocpd_info_agent"].iter().find_map(|start| table.strip_prefix(start))
}

fn read(input: &Input) -> Result<Profile> {
    let database = input.database()?;
    let mut whole = Profile::default();
    for suffix in database.table_names().filter_map(suffix).collect::<BTreeSet<_>>() {
        whole.absorb(Tables { database: &database, suffix }.read()?);
    }
    Ok(whole)
}

struct Tables<'a> {
    database: &'a Database,
    suffix: &'a str,
}

impl Tables<'_> {
    fn name(&self, table: &str) -> String {
        format!("rocpd_{table}{}", self.suffix)
    }

    /// Reads a small table. `entry` gets the columns from position 1 on.
    fn by_id<T>(&self, table: &str, columns: &[&str], mut entry: impl FnMut(&Row) -> T) -> Result<FxHashMap<u64, T>> {
        let mut entries = FxHashMap::default();
        self.database.select(&self.name(table), &[&["id"], columns].concat()).rows(|row| {
            entries.extend(row.uint(0).map(|id| (id, entry(row))));
            Ok(())
        })?;
        Ok(entries)
    }

    fn read(&self) -> Result<Profile> {
        let lookup = self.lookup()?;
        let mut builder = ProfileBuilder::default();
        self.hosts(&lookup, &mut builder, self.events("region", ["start", "end"], &["pid", "tid"], &["name_id"])?)?;
        // Marks, and calls too short to measure.
        let samples = self.events("sample", ["timestamp"; 2], &["pid", "tid"], &[])?;
        let samples = match self.name("sample") {
            table if self.database.has_column(&table, "name_id") => samples.and(&["name_id"]),
            _ => samples.join("track_id", &self.name("track"), &["name_id"]),
        };
        self.hosts(&lookup, &mut builder, samples)?;
        self.kernels(&lookup, &mut builder)?;
        self.copies(&lookup, &mut builder)?;
        builder.diagnostics.count(LEFT_OUT, self.database.count(&self.name("memory_allocate"))?);

        let mut recorder = Recorder::default();
        recorder.builder = builder;
        let is_rocprof_sys =
            lookup.strings.values().any(|string| string == "rocm_hip_api" || string == "rocm_kernel_dispatch");
        let mut profile =
            super::finish(recorder, if is_rocprof_sys { &ROCPROF_SYS } else { &ROCPROFV3 }, &lookup.machine)?;
        for part in &mut profile.parts {
            if let Some(process) = lookup.processes.values().find(|process| process.pid == part.process.pid) {
                (part.process.program, part.process.rank) = (process.program.clone(), process.rank);
            }
        }
        Ok(profile)
    }

    fn lookup(&self) -> Result<Lookup> {
        let text = |row: &Row, index| row.text(index).unwrap_or_default().into_owned();
        let mut machine = Machine::default();
        self.by_id("info_node", &["machine_id", "hostname"], |row| machine.set_node(&text(row, 1), &text(row, 2)))?;
        self.by_id("info_agent", &["type", "type_index", "product_name", "name", "extdata"], |row| {
            let id = row.uint(0).unwrap_or(0);
            if text(row, 1) == "GPU" {
                let more: serde_json::Value = serde_json::from_str(&text(row, 5)).unwrap_or_default();
                machine.add_gpu(
                    id,
                    row.uint(2),
                    &text(row, 3),
                    &text(row, 4),
                    ["cu_count", "node_id"].map(|key| more[key].as_u64()),
                )
            } else {
                machine.add_cpu(id)
            }
        })?;
        let categories = if self.database.has(&self.name("info_category")) { "info_category" } else { "string" };
        Ok(Lookup {
            machine,
            strings: self.by_id("string", &["string"], |row| text(row, 1))?,
            categories: self.by_id(categories, &["string|name"], |row| Category::named(&text(row, 1)))?,
            threads: self.by_id("info_thread", &["tid"], |row| row.uint(1).unwrap_or(0))?,
            processes: self.by_id("info_process", &["pid", "command", "environment"], |row| Process {
                pid: row.uint(1).unwrap_or(0),
                program: text(row, 2).split_whitespace().next().map(|path| base_name(path).to_owned()),
                rank: rank(&text(row, 3)),
            })?,
            symbols: self.by_id(
                "info_kernel_symbol",
                &["display_name", "kernel_name", "arch_vgpr_count", "accum_vgpr_count"],
                |row| Symbol {
                    name: Some(text(row, 1)).filter(|name| !name.is_empty()).unwrap_or_else(|| text(row, 2)),
                    vector_registers: row.uint(3),
                    accumulation_registers: row.uint(4),
                },
            )?,
        })
    }

    /// Selects the two times, the link, the `place` columns and then the table's `own`.
    fn events(&self, table: &str, times: [&str; 2], place: &[&str], own: &[&str]) -> Result<Select<'_>> {
        let table = self.name(table);
        self.database.require(&table, &times)?;
        // `correlation_id` holds the user's own ids.
        let select = self.database.select(&table, &times).join("event_id", &self.name("event"), &["stack_id"]);
        // Schema 4 moves the process, thread, agent, queue and stream to a track.
        let has_place = self.database.has_column(&table, "pid");
        Ok(if has_place { select.and(place) } else { select.join("track_id", &self.name("track"), place) }.and(own))
    }

    /// `select` has the process, the thread and the name.
    fn hosts(&self, lookup: &Lookup, builder: &mut ProfileBuilder, select: Select) -> Result<()> {
        record(&select.join("event_id", &self.name("event"), &["category_id", "extdata"]), builder, |recorder, row| {
            let tid = row.uint(4).unwrap_or(0);
            let host = Host { pid: lookup.pid(row), tid: lookup.threads.get(&tid).copied().unwrap_or(tid) };
            let category = row.uint(6).and_then(|id| lookup.categories.get(&id)).copied().unwrap_or(Category::Api);
            let function = lookup.string(row.uint(5));
            // A range is named after its ROCTx function, and its text is kept apart.
            let extra = if category == Category::Annotation { row.text(7) } else { None };
            let extra = extra.as_deref().and_then(|extra| serde_json::from_str::<Extra>(extra).ok());
            let name = extra.as_ref().map(|extra| &*extra.message).or(function).unwrap_or_else(|| {
                recorder.count(NAMELESS);
                "unknown"
            });
            category.record(recorder, host, name, range_style(function.unwrap_or_default()), timing(row))
        })
    }

    fn kernels(&self, lookup: &Lookup, builder: &mut ProfileBuilder) -> Result<()> {
        let select = self.events(
            "kernel_dispatch",
            ["start", "end"],
            &["pid", "agent_id", "stream_id", "queue_id"],
            &[
                "kernel_id",
                "grid_size_x",
                "grid_size_y",
                "grid_size_z",
                "workgroup_size_x",
                "workgroup_size_y",
                "workgroup_size_z",
                "group_segment_size",
                "private_segment_size",
            ],
        )?;
        record(&select, builder, |recorder, row| {
            let device = lookup.machine.gpu(row.uint(4));
            let gpu = Gpu { pid: lookup.pid(row), device, lane: Lane::of(row.uint(5), row.uint(6)) };
            let symbol = row.uint(7).and_then(|id| lookup.symbols.get(&id));
            let shape = Shape {
                grid: [8, 9, 10].map(|index| row.uint(index)),
                grid_counts_blocks: false,
                workgroup: [11, 12, 13].map(|index| row.uint(index)),
                vector_registers: symbol.and_then(|symbol| symbol.vector_registers),
                accumulation_registers: symbol.and_then(|symbol| symbol.accumulation_registers),
                lds_bytes: row.uint(14),
                scratch_bytes: row.uint(15),
            };
            let name = symbol.map_or("", |symbol| &symbol.name);
            Operation::Kernel.record(
                recorder,
                gpu,
                name,
                shape.launch_on(lookup.machine.architecture(device)),
                None,
                timing(row),
            )
        })
    }

    fn copies(&self, lookup: &Lookup, builder: &mut ProfileBuilder) -> Result<()> {
        let own = ["name_id", "src_agent_id", "dst_agent_id", "size"];
        record(&self.events("memory_copy", ["start", "end"], &["pid", "stream_id"], &own)?, builder, |recorder, row| {
            let direction = Operation::direction(lookup.string(row.uint(5)).unwrap_or_default());
            let (device, direction) = lookup.machine.copy(direction, row.uint(6), row.uint(7));
            let gpu = Gpu { pid: lookup.pid(row), device, lane: row.uint(4).map_or(Lane::Copies, Lane::Stream) };
            recorder.copy(gpu, direction, row.uint(8), timing(row))
        })
    }
}

fn record(
    select: &Select,
    builder: &mut ProfileBuilder,
    add: impl Fn(&mut Recorder, &Row) -> Result<()> + Sync,
) -> Result<()> {
    select.in_pieces(builder, |piece| {
        let mut recorder = Recorder::default();
        piece.rows(|row| add(&mut recorder, row))?;
        Ok(recorder.builder)
    })
}

fn timing(event: &Row) -> Timing {
    Timing { start: event.int(0), end: event.int(1), link: event.uint(2) }
}

/// The rank is all that is taken from the environment.
fn rank(environment: &str) -> Option<Rank> {
    let variables: serde_json::Value = serde_json::from_str(environment).ok()?;
    let number = launcher_rank(|name| variables[name].as_str().map(str::to_owned))?;
    Some(Rank { number, source: RankSource::Trace })
}

/// What the ids in the tables of events stand for.
struct Lookup {
    machine: Machine,
    strings: FxHashMap<u64, String>,
    categories: FxHashMap<u64, Category>,
    threads: FxHashMap<u64, u64>,
    processes: FxHashMap<u64, Process>,
    symbols: FxHashMap<u64, Symbol>,
}

impl Lookup {
    fn pid(&self, event: &Row) -> u64 {
        let id = event.uint(3).unwrap_or(0);
        self.processes.get(&id).map_or(id, |process| process.pid)
    }

    fn string(&self, id: Option<u64>) -> Option<&str> {
        self.strings.get(&id?).map(String::as_str)
    }
}

struct Process {
    pid: u64,
    program: Option<String>,
    rank: Option<Rank>,
}

struct Symbol {
    name: String,
    vector_registers: Option<u64>,
    accumulation_registers: Option<u64>,
}

#[derive(Deserialize)]
struct Extra<'a> {
    #[serde(borrow)]
    message: Cow<'a, str>,
}
