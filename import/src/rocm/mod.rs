//! AMD's formats: a module for each, and what they share.

pub mod csv;
pub mod json;
pub mod legacy;
pub mod perfetto;
pub mod rocpd;
pub mod rpd;

mod machine;
mod terms;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use warplens_profile::{Clock, Detail, Launch, Link, Part, Profile, Span, TrackKind};

use self::machine::Machine;
pub use self::terms::{Operation, Shape, counts_work_items, register_factor, scalar_allotment};
use super::recorder::Recorder;

/// A profiler, and what to tell its users when a trace lacks something.
struct Tool {
    name: &'static str,
    for_kernels: &'static str,
    for_ranges: &'static str,
}

const ROCPROFV3: Tool =
    Tool { name: "rocprofv3", for_kernels: "record with --kernel-trace", for_ranges: "record with --marker-trace" };
const ROCPROF_SYS: Tool = Tool {
    name: "rocprof-sys",
    for_kernels: "add kernel_dispatch to ROCPROFSYS_ROCM_DOMAINS",
    for_ranges: "add marker_api to ROCPROFSYS_ROCM_DOMAINS",
};
const ROCPROF: Tool = Tool {
    name: "rocprof",
    for_kernels: "record with --hip-trace or, for OpenMP offload, --hsa-trace",
    for_ranges: "record with --roctx-trace",
};

const LEFT_OUT: &str = "memory allocations, counters and samples were left out: they are not shown for AMD traces";

fn finish(recorder: Recorder, tool: &Tool, machine: &Machine) -> Result<Profile> {
    let mut profile = recorder.finish()?;
    for part in &mut profile.parts {
        part.process.tool = Some(tool.name.to_owned());
        part.process.clock = Clock::Boot;
        machine.describe(part);
        link_to_hip_calls(part);
        correct_registers(part);
    }
    let labels = || profile.parts.iter().flat_map(|part| &part.dictionary.labels);
    let has_kernels = labels().any(|label| matches!(label.detail, Detail::Kernel(_)));
    let has_ranges = labels().any(|label| matches!(label.detail, Detail::Range { .. }));
    if !profile.parts.is_empty() && !has_kernels {
        profile.diagnostics.note(&format!("no kernels: {}", tool.for_kernels));
    }
    if !profile.parts.is_empty() && !has_ranges {
        profile.diagnostics.note(&format!("no ranges: mark the code with ROCTx, and {}", tool.for_ranges));
    }
    if has_kernels && has_ranges && !profile.parts.iter().any(has_linked_work) {
        // LLVM's offloading runtime, which amdflang uses too, calls HSA and never HIP.
        let mut names = profile.parts.iter().flat_map(|part| &part.dictionary.strings);
        let is_offload = names.any(|name| name.starts_with("__omp_offloading_") && !name.contains("_cce$"));
        let advice = if is_offload { "record with --hsa-trace too" } else { "trace HIP calls too" };
        profile
            .diagnostics
            .note(&format!("ranges have no GPU time, because no kernel names what launched it: {advice}"));
    }
    Ok(profile)
}

fn correct_registers(part: &mut Part) {
    let mut counts = Vec::new();
    for label in &mut part.dictionary.labels {
        if let Detail::Kernel(Launch { registers: Some(count), .. }) = &mut label.detail {
            counts.push(count);
        }
    }
    let architecture = part.gpus.specs.values().find_map(|gpu| gpu.architecture);
    let factor = register_factor(architecture, counts.iter().map(|count| **count));
    counts.into_iter().for_each(|count| *count = count.saturating_mul(factor));
}

/// Where HSA is traced too, GPU work names the HSA call that rang the doorbell. The HIP call around it says more.
fn link_to_hip_calls(part: &mut Part) {
    let dictionary = &part.dictionary;
    let is_hsa: Vec<bool> =
        dictionary.labels.iter().map(|label| dictionary.string(label.name).starts_with("hsa_")).collect();
    let mut outer_links: FxHashMap<Link, Link> = FxHashMap::default();
    for track in part.tracks_of(TrackKind::Api) {
        let mut outer: Option<Span> = None;
        for call in track.spans.iter().filter(|call| call.link != Link::NONE) {
            if !is_hsa[call.label.index()] {
                outer = Some(call);
            } else if let Some(outer) = outer.filter(|outer| outer.window().contains(call.window())) {
                outer_links.insert(call.link, outer.link);
            }
        }
    }
    let streams = part.tracks.iter_mut().filter(|track| track.kind == TrackKind::Gpu);
    for link in streams.flat_map(|track| &mut track.spans.links) {
        *link = outer_links.get(link).copied().unwrap_or(*link);
    }
}

fn has_linked_work(part: &Part) -> bool {
    // A sample from across the run is enough, and keeps the set small.
    let work = part
        .tracks_of(TrackKind::Gpu)
        .flat_map(|track| track.spans.links.iter().step_by(1 + track.spans.len() / 1_000));
    let work: FxHashSet<&Link> = work.filter(|&&link| link != Link::NONE).collect();
    let hosts = part.tracks.iter().filter(|track| track.kind != TrackKind::Gpu);
    hosts.flat_map(|track| &track.spans.links).any(|link| work.contains(link))
}
