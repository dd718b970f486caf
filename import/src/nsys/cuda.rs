//! What ran on the GPUs: kernels, copies, fills and graphs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use warplens_profile::{
    Allotment, CopyDirection, Detail, Label, Launch, Part, PartBuilder, ProfileBuilder, StringId, TrackKind, Window,
};

use super::export::{Export, Values, fit};
use super::gpus::Gpus;

const KERNELS: &str = "CUPTI_ACTIVITY_KIND_KERNEL";
/// The local memory that the driver reserves for each thread of any kernel, on all GPU models seen.
const USUAL_RESERVED_BYTES: u32 = 576;
/// If this many kernels share a process's least local memory, that is what the driver reserves there.
const KERNELS_THAT_SHOW_THE_RESERVE: usize = 3;
const PAGEABLE_MEMORY: i64 = 0;
const UNKNOWN_MEMORY: i64 = 7;

pub fn read(export: &Export, gpus: &Gpus, builder: &mut ProfileBuilder) -> Result<()> {
    read_kernels(export, gpus, builder)?;

    let columns = ["copyKind", "bytes", "srcKind", "dstKind"];
    export.stream_events(builder, "CUPTI_ACTIVITY_KIND_MEMCPY", columns, |part, _, [kind, bytes, from, to]| {
        let (direction, own_name) = copy_kind(kind);
        let sides = [from, to].map(|side| side.filter(|&memory| memory != UNKNOWN_MEMORY));
        let pageable = sides.contains(&Some(PAGEABLE_MEMORY));
        let pageable = (pageable || !sides.contains(&None)).then_some(pageable);
        part.label(own_name.unwrap_or(direction.name()), Detail::Copy { direction, bytes: fit(bytes), pageable })
    })?;
    export.stream_events(builder, "CUPTI_ACTIVITY_KIND_MEMSET", ["bytes"], |part, _, [bytes]| {
        part.fill_label(fit(bytes))
    })?;
    export.stream_events(builder, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", ["graphId"], |part, _, [id]| {
        part.label(&id.map_or("graph".to_owned(), |id| format!("graph {id}")), Detail::Graph)
    })?;

    if builder.processes().any(|part| part.dictionary().labels.iter().any(|label| label.detail == Detail::Graph)) {
        let advice = "CUDA graphs were traced whole: to see their kernels, record with --cuda-graph-trace=node";
        builder.diagnostics.note(advice);
    }
    Ok(())
}

fn read_kernels(export: &Export, gpus: &Gpus, builder: &mut ProfileBuilder) -> Result<()> {
    let columns = [
        "demangledName|shortName",
        "gridX",
        "gridY",
        "gridZ",
        "blockX",
        "blockY",
        "blockZ",
        "registersPerThread",
        "staticSharedMemory",
        "dynamicSharedMemory",
        // `localMemoryPerThread` stays zero when registers spill.
        "localMemoryTotal",
        "sharedMemoryExecuted",
    ];
    let strings = &export.strings;
    export.stream_events(builder, KERNELS, columns, |part, device, values| {
        let [name, gx, gy, gz, bx, by, bz, registers, fixed_shared, dynamic_shared, local_total, carve_out] = values;
        let threads = gpus.get(part.process.pid, device).and_then(|gpu| gpu.resident_threads);
        let local_total = fit::<u64>(local_total).filter(|&bytes| bytes > 0);
        let launch = Launch {
            grid: dimensions([gx, gy, gz]),
            block: dimensions([bx, by, bz]),
            registers: fit(registers),
            shared_bytes: fit(fixed_shared.zip(dynamic_shared).and_then(|(a, b)| a.checked_add(b))),
            local_bytes: local_total
                .zip(threads)
                .and_then(|(total, threads)| total.checked_div(threads)?.try_into().ok()),
        };
        let allotment = Allotment { carve_out_bytes: fit(carve_out), scalar_registers: None };
        part.gpus.allot(strings.name(name), launch.shared_bytes, allotment);
        part.label(strings.name(name), Detail::Kernel(launch))
    })?;
    builder.processes().for_each(subtract_reserved_local_memory);
    Ok(())
}

fn dimensions([x, y, z]: Values<3>) -> Option<[u32; 3]> {
    Some([fit(x)?, fit(y)?, fit(z)?])
}

/// Leaves each kernel with the local memory that it uses itself.
fn subtract_reserved_local_memory(part: &mut PartBuilder) {
    let mut kernels_by_bytes: BTreeMap<u32, BTreeSet<_>> = BTreeMap::new();
    for label in &part.dictionary().labels {
        if let Detail::Kernel(Launch { local_bytes: Some(bytes), .. }) = label.detail {
            kernels_by_bytes.entry(bytes).or_default().insert(label.name);
        }
    }
    let Some((&least, kernels)) = kernels_by_bytes.first_key_value() else { return };
    let reserved = if kernels.len() >= KERNELS_THAT_SHOW_THE_RESERVE { least } else { least.min(USUAL_RESERVED_BYTES) };
    part.edit_details(|detail| {
        if let Detail::Kernel(Launch { local_bytes: Some(bytes), .. }) = detail {
            *bytes -= reserved;
        }
    });
}

/// An amount that several kernels have, and that no later launch falls below, is the context's and no kernel's own.
pub fn drop_local_memory_of_the_context(part: &mut Part) {
    let local_bytes = |label: &Label| if let Detail::Kernel(launch) = label.detail { launch.local_bytes } else { None };
    let of_labels: Vec<Option<u32>> = part.dictionary.labels.iter().map(local_bytes).collect();
    if of_labels.iter().flatten().all(|&bytes| bytes == 0) {
        return;
    }
    // For each amount: from the first launch that has it to the last, and the kernels.
    let mut levels: BTreeMap<u32, (Window, BTreeSet<StringId>)> = BTreeMap::new();
    for span in part.tracks_of(TrackKind::Gpu).flat_map(|track| track.spans.iter()) {
        let (Some(bytes), start) = (of_labels[span.label.index()], Window::new(span.start, span.start)) else {
            continue;
        };
        let (launches, kernels) = levels.entry(bytes).or_insert((start, BTreeSet::new()));
        *launches = launches.hull(start);
        kernels.insert(part.dictionary.labels[span.label.index()].name);
    }
    let (mut own, mut of_context, mut last_lower_ns) = (BTreeMap::new(), 0, i64::MIN);
    for (&bytes, (launches, kernels)) in &levels {
        if launches.start < last_lower_ns {
            own.insert(bytes, bytes - of_context);
        } else if kernels.len() > 1 {
            of_context = bytes;
            own.insert(bytes, 0);
        }
        last_lower_ns = last_lower_ns.max(launches.end);
    }
    for label in &mut part.dictionary.labels {
        if let Detail::Kernel(Launch { local_bytes: Some(bytes), .. }) = &mut label.detail {
            *bytes = own.get(bytes).copied().unwrap_or(*bytes);
        }
    }
}

/// The direction of a `copyKind`, and a name for the kinds that `nsys stats` keeps apart from plain copies.
fn copy_kind(kind: Option<i64>) -> (CopyDirection, Option<&'static str>) {
    use CopyDirection::{DeviceToDevice, DeviceToHost, HostToDevice, HostToHost, PeerToPeer, Unknown};
    match kind {
        Some(1) => (HostToDevice, None),
        Some(2) => (DeviceToHost, None),
        Some(3) => (HostToDevice, Some("host to array")),
        Some(4) => (DeviceToHost, Some("array to host")),
        Some(5) => (DeviceToDevice, Some("array to array")),
        Some(6) => (DeviceToDevice, Some("array to device")),
        Some(7) => (DeviceToDevice, Some("device to array")),
        Some(8) => (DeviceToDevice, None),
        Some(9) => (HostToHost, None),
        Some(10) => (PeerToPeer, None),
        Some(11) => (HostToDevice, Some("unified host to device")),
        Some(12) => (DeviceToHost, Some("unified device to host")),
        Some(13) => (DeviceToDevice, Some("unified device to device")),
        _ => (Unknown, None),
    }
}
