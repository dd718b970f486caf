//! What an export says of each process, thread and event. The Chrome importer reads these names back.

use serde_json::{Value, json};
use warplens_profile::{Detail, Dictionary, Label, Owner, Process, RangeStyle, Track, TrackKind};

pub fn process(process: &Process) -> Value {
    known(json!({ "name": process.title(), "rank": process.rank.map(|rank| rank.number) }))
}

pub fn thread(process: &Process, track: &Track) -> Value {
    let kind = match track.kind {
        TrackKind::Gpu => "",
        TrackKind::Ranges => " ranges",
        TrackKind::Offload => " OpenACC",
        TrackKind::Mpi => " MPI",
        TrackKind::Api => " API",
        TrackKind::Os => " OS",
        TrackKind::Samples => " samples",
    };
    let name = process.owner_title(track.owner) + kind;
    match track.owner {
        Owner::Thread(id) => json!({ "name": name, "tid": process.threads[id.index()].tid }),
        Owner::Stream(id) => {
            let stream = &process.streams[id.index()];
            let device = &process.devices[stream.device.index()];
            known(json!({ "name": name, "device": device.number, "stream": stream.number, "model": device.model }))
        }
    }
}

/// The JSON fields that all events of a label share, without braces.
pub fn event(dictionary: &Dictionary, label: &Label) -> String {
    let text = |id: Option<_>| id.map(|id| dictionary.string(id));
    let args = match label.detail {
        Detail::Range { domain, style, payload } => {
            let style = (style == RangeStyle::StartEnd).then_some("start/end");
            json!({ "domain": text(domain), "style": style, "payload": text(payload) })
        }
        Detail::Mark { domain } => json!({ "domain": text(domain) }),
        Detail::Mpi { bytes } => json!({ "bytes": bytes }),
        Detail::Offload { file, line, function, variable, bytes } => {
            json!({ "file": text(file), "line": line, "function": text(function), "variable": text(variable), "bytes": bytes })
        }
        Detail::Sample { stack } => {
            let functions: Value = dictionary.stack(stack).map(|frame| dictionary.string(frame.function)).collect();
            json!({ "stack": functions })
        }
        Detail::Kernel(launch) => json!({
            "grid": launch.grid,
            "block": launch.block,
            "registers per thread": launch.registers,
            "shared memory": launch.shared_bytes,
            "local memory per thread": launch.local_bytes,
        }),
        Detail::Copy { bytes, pageable, .. } => json!({ "bytes": bytes, "pageable": pageable }),
        Detail::Fill { bytes } => json!({ "bytes": bytes }),
        Detail::Api | Detail::Os | Detail::Graph => json!({}),
    };
    let category = category(label.detail);
    format!(r#""name":{},"cat":"{category}","args":{}"#, json!(dictionary.string(label.name)), known(args))
}

pub fn category(detail: Detail) -> &'static str {
    match detail {
        Detail::Range { .. } => "range",
        Detail::Mark { .. } => "mark",
        Detail::Api => "api",
        Detail::Mpi { .. } => "mpi",
        Detail::Os => "os",
        Detail::Offload { .. } => "offload",
        Detail::Sample { .. } => "sample",
        Detail::Kernel(_) => "kernel",
        Detail::Copy { .. } => "gpu_memcpy",
        Detail::Fill { .. } => "gpu_memset",
        Detail::Graph => "graph",
    }
}

/// `object` without its unknown figures.
fn known(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
