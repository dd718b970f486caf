//! Calls on the host: CUDA's runtime and driver, the operating system, and OpenACC.

use anyhow::Result;
use warplens_profile::{Detail, Profile, ProfileBuilder, Span, TrackKind};

use super::export::{Export, base_name, fit};

/// Rows of this class repeat a call, to carry its backtrace.
const BACKTRACE_CLASS: i64 = 67;
/// Rows of these classes mark where OS tracing began and ended.
const OS_TRACING_CLASSES: [Option<i64>; 2] = [Some(31), Some(32)];
const OPENACC_TABLES: [&str; 3] =
    ["CUPTI_ACTIVITY_KIND_OPENACC_OTHER", "CUPTI_ACTIVITY_KIND_OPENACC_DATA", "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH"];

pub fn read(export: &Export, builder: &mut ProfileBuilder) -> Result<()> {
    let strings = &export.strings;
    let calls = ("CUPTI_ACTIVITY_KIND_RUNTIME", Some("correlationId"));
    export.thread_events(builder, calls, ["nameId", "eventClass"], |part, [name, class]| {
        (class != Some(BACKTRACE_CLASS)).then(|| part.label(without_version(strings.name(name)), Detail::Api))
    })?;
    export.thread_events(builder, ("OSRT_API", None), ["nameId", "eventClass"], |part, [name, class]| {
        (!OS_TRACING_CLASSES.contains(&class)).then(|| part.label(strings.name(name), Detail::Os))
    })?;

    // These tables' correlation ids are a series of their own, so they link to no kernel.
    let columns = ["nameId", "srcFile", "lineNo", "funcName", "varName", "bytes"];
    for table in OPENACC_TABLES {
        export.thread_events(
            builder,
            (table, None),
            columns,
            |part, [name, file, line, function, variable, bytes]| {
                let known = |id| strings.get(id).filter(|text| !matches!(*text, "" | "<Unknown>"));
                let detail = Detail::Offload {
                    file: known(file).map(|path| part.string(base_name(path))),
                    line: fit(line).filter(|&line| line > 0),
                    function: known(function).map(|text| part.string(text)),
                    variable: known(variable).map(|text| part.string(text)),
                    bytes: fit(bytes).filter(|&bytes| bytes > 0),
                };
                Some(part.label(strings.name(name), detail))
            },
        )?;
    }
    Ok(())
}

/// An OpenACC wait for several queues has a row for each, one inside the other, and would count several times.
pub fn drop_inner_waits(profile: &mut Profile) {
    for part in &mut profile.parts {
        for track in part.tracks.iter_mut().filter(|track| track.kind == TrackKind::Offload) {
            let mut outer: Option<Span> = None;
            let is_kept = |span: &Span| {
                let is_inner =
                    outer.is_some_and(|outer| outer.label == span.label && outer.window().contains(span.window()));
                if !is_inner && part.dictionary.name(span.label) == "Wait" {
                    outer = Some(*span);
                }
                !is_inner
            };
            let before = track.spans.len();
            track.spans = track.spans.iter().filter(is_kept).collect();
            let message = "OpenACC waits that were recorded once for each queue count once";
            profile.diagnostics.count(message, (before - track.spans.len()) as u64);
        }
    }
}

/// CUPTI adds the CUDA release that introduced a function. The `_v2` of a driver call is part of its name.
fn without_version(name: &str) -> &str {
    let is_release = |digits: &str| matches!(digits.len(), 4 | 5) && digits.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once("_v").filter(|(_, suffix)| is_release(suffix)).map_or(name, |(function, _)| function)
}

#[test]
fn only_a_release_is_taken_off_a_name() {
    let names =
        ["cudaMemcpy_v3020", "cudaLaunchKernelExC_v11060", "cuMemAlloc_v2", "cudaStreamGetCaptureInfo_v2_v11030"];
    let expected = ["cudaMemcpy", "cudaLaunchKernelExC", "cuMemAlloc_v2", "cudaStreamGetCaptureInfo_v2"];
    assert_eq!(names.map(without_version), expected);
}
