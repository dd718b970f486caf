//! How long a run worked, for one that has no loop to time.

use warplens_profile::{Span, TrackKind, Window};

use crate::activity;
use crate::index::PartIndex;
use crate::intervals::{Frontier, Meter};
use crate::numbers::sum;
use crate::thresholds::SET_UP_CALL_NS;

/// From the first GPU work or range to the last, inside MPI's start and end. Without a GPU, any sign of work counts.
pub(super) fn work_window(index: &PartIndex<'_>) -> Option<Window> {
    let kinds: &[TrackKind] = match index.ops.is_empty() {
        true => &[TrackKind::Ranges, TrackKind::Mpi, TrackKind::Samples, TrackKind::Offload],
        false => &[TrackKind::Ranges, TrackKind::Gpu],
    };
    let tracks = index.part.tracks.iter().filter(|track| kinds.contains(&track.kind));
    let window = tracks.filter_map(|track| track.spans.extent()).reduce(Window::hull)?;
    // Ranks may go on working together on the host.
    let calls = index.part.tracks_of(TrackKind::Mpi).filter_map(|track| track.spans.extent());
    let window = Window::new(window.start, calls.map(|calls| calls.end).fold(window.end, i64::max));
    Some(window.intersection(activity::mpi_lifetime(index))).filter(|window| window.duration_ns() > 0)
}

/// The time of [`work_window`] without the driver's set-up, which is the noisiest part of a trace.
pub(super) fn work_ns(index: &PartIndex<'_>) -> Option<u64> {
    let window = work_window(index)?;
    let launcher = index.ops_by_launcher().max_by_key(|(_, ops)| ops.len()).map(|(owner, _)| owner);
    let calls = launcher
        .and_then(|thread| index.track(thread, TrackKind::Api))
        .into_iter()
        .flat_map(|track| track.spans.iter());
    let mut frontier = Frontier::default();
    let long = calls.filter(|call| call.duration_ns() >= SET_UP_CALL_NS).map(Span::window);
    let long = long.map(|call| frontier.advance(call).intersection(window));
    let long: Vec<Window> = long.filter(|call| call.duration_ns() > 0).collect();

    let mut gpu_busy = Meter::new(&long);
    for (_, work) in activity::in_order(index.part.tracks_of(TrackKind::Gpu)) {
        gpu_busy.add(work.window());
    }
    let set_up_ns = sum(long.iter().map(|call| call.duration_ns())) - gpu_busy.total_ns();
    Some(window.duration_ns() - set_up_ns)
}
