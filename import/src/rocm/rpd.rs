//! RPD: the SQLite database of rocmProfileData. Its tables start with `rocpd_` too, but it is another format.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Launch, Profile, RangeStyle};

use super::{LEFT_OUT, Machine, Operation, Shape, Tool, counts_work_items};
use crate::recorder::{Gpu, Host, Lane, Recorder, Timing};
use crate::sqlite::Database;
use crate::{Format, Input, NAMELESS, Reader};

pub const FORMAT: Format = Format {
    name: "an RPD database",
    name_words: &["rpd", "db"],
    recognise: |input| input.has_tables(&["rocpd_api", "rocpd_op"]),
    reader: Reader::File(read),
};

const RPD: Tool =
    Tool { name: "RPD", for_kernels: "trace a part of the program that launches some", for_ranges: "record again" };
const STRINGS: &str = "rocpd_string";
/// How the calls of the runtimes that RPD traces begin. It lists its own writing and flushing among them.
const RUNTIME_PREFIXES: [&str; 9] = ["hip", "__hip", "hsa", "cu", "__cu", "nccl", "rccl", "roc", "miopen"];

/// What a call says about the GPU work that it launched.
#[derive(Default)]
struct Call {
    id: Option<u64>,
    pid: Option<u64>,
    launch: Launch,
    bytes: Option<u64>,
}

fn read(input: &Input) -> Result<Profile> {
    let database = input.database()?;
    database.require("rocpd_api", &["start", "end", "apiName_id"])?;
    database.require("rocpd_op", &["start", "end", "opType_id"])?;
    let mut recorder = Recorder::default();
    let first_pid = read_hosts(&database, &mut recorder)?;
    let calls = launching_calls(&database)?;

    let select = database.select("rocpd_op", &["id", "start", "end", "gpuId", "queueId"]);
    select.join("opType_id", STRINGS, &["string"]).join("description_id", STRINGS, &["string"]).rows(|row| {
        let unknown = Call::default();
        let call = row.uint(0).and_then(|id| calls.get(&id)).unwrap_or(&unknown);
        let (device, lane) = (row.uint(3).unwrap_or(0) as u32, Lane::of(None, row.uint(4)));
        let gpu = Gpu { pid: call.pid.unwrap_or(first_pid), device, lane };
        let timing = Timing { start: row.int(1), end: row.int(2), link: call.id };
        // Kernels have the type `KernelExecution` or, in a graph, `Task`.
        let (operation, name) = (Operation::named(&row.text(5).unwrap_or_default()), row.text(6).unwrap_or_default());
        operation.record(&mut recorder, gpu, &name, call.launch, call.bytes, timing)
    })?;
    recorder.builder.diagnostics.count(LEFT_OUT, database.count("rocpd_monitor")?);
    super::finish(recorder, &RPD, &Machine::default())
}

/// Adds calls, ranges and marks, and gives the first process.
fn read_hosts(database: &Database, recorder: &mut Recorder) -> Result<u64> {
    // Schema 3 keeps strings that seldom repeat in a table of their own.
    let arguments = if database.has("rocpd_ustring") { "rocpd_ustring" } else { STRINGS };
    let mut first_pid = None;
    let select = database.select("rocpd_api", &["id", "start", "end", "pid", "tid"]);
    select.join("apiName_id", STRINGS, &["string"]).join("args_id", arguments, &["string"]).rows(|row| {
        let host = Host { pid: row.uint(3).unwrap_or(0), tid: row.uint(4).unwrap_or(0) };
        first_pid.get_or_insert(host.pid);
        let timing = Timing { start: row.int(1), end: row.int(2), link: row.uint(0) };
        let is_range = row.text(5).is_some_and(|function| function == "UserMarker");
        let name = row.text(if is_range { 6 } else { 5 }).unwrap_or_else(|| {
            recorder.count(NAMELESS);
            "unknown".into()
        });
        if is_range {
            recorder.annotation(host, &name, RangeStyle::PushPop, Timing { link: None, ..timing })
        } else if name == "unknown" || RUNTIME_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            recorder.host(host, &name, Detail::Api, timing)
        } else {
            recorder.count("RPD's records of its own work were left out");
            Ok(())
        }
    })?;
    Ok(first_pid.unwrap_or(0))
}

/// By the id of the operation.
fn launching_calls(database: &Database) -> Result<FxHashMap<u64, Call>> {
    let mut work_item_calls = Vec::new();
    database.select(STRINGS, &["id", "string"]).rows(|row| {
        work_item_calls.extend(row.uint(0).filter(|_| row.text(1).is_some_and(|name| counts_work_items(&name))));
        Ok(())
    })?;
    let launch =
        ["gridX", "gridY", "gridZ", "workgroupX", "workgroupY", "workgroupZ", "groupSegmentSize", "privateSegmentSize"];
    let select =
        database.select("rocpd_api_ops", &["op_id", "api_id"]).join("api_id", "rocpd_api", &["pid", "apiName_id"]);
    let mut calls = FxHashMap::default();
    select.join("api_id", "rocpd_copyapi", &["size"]).join("api_id", "rocpd_kernelapi", &launch).rows(|row| {
        // The tracer writes zero for the sizes that it does not know.
        let known = |index| row.uint(index).filter(|&size| size > 0);
        let shape = Shape {
            grid: [5, 6, 7].map(known),
            grid_counts_blocks: !row.uint(3).is_some_and(|name| work_item_calls.contains(&name)),
            workgroup: [8, 9, 10].map(known),
            lds_bytes: known(11),
            scratch_bytes: known(12),
            ..Shape::default()
        };
        let call = Call { id: row.uint(1), pid: row.uint(2), launch: shape.launch(), bytes: known(4) };
        calls.extend(row.uint(0).map(|operation| (operation, call)));
        Ok(())
    })?;
    Ok(calls)
}
