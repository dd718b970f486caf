//! Leaves out GPU work whose times cannot be true, in whatever format.

use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Diagnostics, Part, Profile, Span, Track, TrackKind};

const OVERLONG: &str = "kernels seem to outlast many later ones of their stream and the call that waited for them, \
                        so their end is wrong, and they were left out";
/// Kernels of one stream can overlap at their ends, and those of a graph or of a shared queue can run side by side.
const MIN_OUTLASTED: usize = 8;
/// GPU and host clocks can disagree by this much.
const CLOCK_SLACK_NS: i64 = 10_000_000;

pub fn drop_overlong_kernels(profile: &mut Profile) {
    let Profile { parts, diagnostics } = profile;
    parts.iter_mut().for_each(|part| drop_from(part, diagnostics));
}

fn drop_from(part: &mut Part, diagnostics: &mut Diagnostics) {
    let suspects: Vec<Vec<usize>> = part.tracks.iter().map(|track| suspects(part, track)).collect();
    if suspects.iter().all(Vec::is_empty) {
        return;
    }
    let is_wait = |call: &Span| part.dictionary.name(call.label).ends_with("DeviceSynchronize");
    let mut waits: Vec<Span> =
        part.tracks_of(TrackKind::Api).flat_map(|track| track.spans.iter()).filter(is_wait).collect();
    waits.sort_by_key(|wait| wait.start);
    let has_one_gpu = part.process.devices.len() == 1;
    for (track, suspects) in part.tracks.iter_mut().zip(suspects) {
        // Without a wait to tell, it takes a kernel that is far longer than any other of its name.
        let mut longest_ns = FxHashMap::default();
        for (_, span) in track.spans.iter().enumerate().filter(|(at, _)| suspects.binary_search(at).is_err()) {
            longest_ns
                .entry(span.label)
                .and_modify(|ns| *ns = span.duration_ns().max(*ns))
                .or_insert(span.duration_ns());
        }
        let is_impossible = |&at: &usize| {
            let kernel = track.spans.get(at);
            let wait = waits.get(waits.partition_point(|wait| wait.start < kernel.start)).filter(|_| has_one_gpu);
            wait.is_some_and(|wait| wait.end.saturating_add(CLOCK_SLACK_NS) < kernel.end)
                || longest_ns.get(&kernel.label).is_some_and(|&ns| kernel.duration_ns() / 1000 > ns)
        };
        let wrong: Vec<usize> = suspects.iter().copied().filter(is_impossible).collect();
        if !wrong.is_empty() {
            let kept = track.spans.iter().enumerate().filter(|(at, _)| wrong.binary_search(at).is_err());
            track.spans = kept.map(|(_, span)| span).collect();
            diagnostics.count(OVERLONG, wrong.len() as u64);
        }
    }
}

/// The kernels that end well after many later ones have.
fn suspects(part: &Part, track: &Track) -> Vec<usize> {
    let ends = if track.kind == TrackKind::Gpu { &track.spans.ends[..] } else { &[] };
    let outlasts = |ends: &[i64]| ends[1..].iter().all(|later| later.saturating_add(CLOCK_SLACK_NS) < ends[0]);
    let places = ends.windows(1 + MIN_OUTLASTED).enumerate().filter(|(_, ends)| outlasts(ends)).map(|(at, _)| at);
    places.filter(|&at| matches!(part.dictionary.detail(track.spans.labels[at]), Detail::Kernel(_))).collect()
}
