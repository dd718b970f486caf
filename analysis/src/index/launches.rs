use warplens_profile::{Link, Owner, Part, Span, Track, TrackKind, Window};

use crate::intervals::Seeker;

/// One event of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EventId {
    track: u32,
    index: u32,
}

impl EventId {
    #[inline]
    pub fn span(self, part: &Part) -> Span {
        part.tracks[self.track as usize].spans.get(self.index as usize)
    }

    #[inline]
    pub fn window(self, part: &Part) -> Window {
        part.tracks[self.track as usize].spans.window(self.index as usize)
    }

    #[inline]
    pub fn owner(self, part: &Part) -> Owner {
        part.tracks[self.track as usize].owner
    }

    pub fn track(self, part: &Part) -> &Track {
        &part.tracks[self.track as usize]
    }

    #[inline]
    fn kind(self, part: &Part) -> TrackKind {
        part.tracks[self.track as usize].kind
    }
}

/// A kernel, copy, fill or graph.
#[derive(Clone, Copy)]
pub(crate) struct GpuOp {
    pub event: EventId,
    /// The call or range that launched it or, where the trace does not say, the event itself.
    pub cause: EventId,
}

impl GpuOp {
    /// When the host asked for it, as nearly as the trace tells.
    #[inline]
    pub fn launch(self, part: &Part) -> Window {
        let cause = self.cause.window(part);
        if self.cause.kind(part) != TrackKind::Ranges {
            return cause;
        }
        let moment = self.event.window(part).start.min(cause.end - 1).max(cause.start);
        Window::new(moment, moment)
    }

    /// Whether one call made both, as a graph launch makes all its nodes.
    #[inline]
    pub fn shares_launch(self, other: GpuOp, part: &Part) -> bool {
        self.cause == other.cause && self.cause.kind(part) != TrackKind::Ranges
    }
}

/// All GPU work of a part, ordered by the thread of its cause and then by when that began.
pub(super) fn join(part: &Part) -> Vec<GpuOp> {
    let events_of = |kind: TrackKind| {
        let tracks = (0..).zip(&part.tracks).filter(move |(_, track)| track.kind == kind);
        tracks.flat_map(|(track, events)| {
            (0..).zip(&events.spans.links).map(move |(index, &link)| (EventId { track, index }, link))
        })
    };
    let link_of = |op: &GpuOp| part.tracks[op.event.track as usize].spans.links[op.event.index as usize];
    let mut ops = Vec::with_capacity(part.tracks_of(TrackKind::Gpu).map(|track| track.spans.len()).sum());
    ops.extend(events_of(TrackKind::Gpu).map(|(event, _)| GpuOp { event, cause: event }));

    // Links mostly ascend with time, so both sorts merge a few runs, and the seeker seldom has to search.
    ops.sort_by_key(link_of);
    let mut seeker = Seeker::default();
    let causes =
        [TrackKind::Api, TrackKind::Offload, TrackKind::Mpi, TrackKind::Ranges].into_iter().flat_map(events_of);
    for (cause, link) in causes.filter(|&(_, link)| link != Link::NONE) {
        let first = seeker.partition_point(&ops, |op| link_of(op) < link);
        for op in ops[first..].iter_mut().take_while(|op| link_of(op) == link && op.cause == op.event) {
            op.cause = cause;
        }
    }
    ops.sort_by_key(|op| (op.cause.owner(part), op.cause.window(part).start));
    ops
}
