//! What a trace only implies: which call launched which kernel, and which range lies in which.

mod helpers;
mod launches;
mod nesting;
mod parts;
mod range_names;

use helpers::Helpers;
pub(crate) use launches::GpuOp;
pub(crate) use nesting::{MAX_DEPTH, Nest, PathId, Paths};
pub(crate) use parts::{Outline, Parts, Store};
pub(crate) use range_names::{NameId, RangeName, RangeNames};
use warplens_profile::{Owner, Part, Track, TrackKind, Window};
use wildmatch::WildMatch;

use crate::EventRef;
use crate::intervals::Seeker;

pub(crate) struct PartIndex<'a> {
    /// Its place in the profile.
    pub number: u32,
    pub part: &'a Part,
    /// `None` for a helper process.
    pub rank: Option<u32>,
    pub names: &'a RangeNames,
    /// Ordered by the owner of their cause, then by time.
    pub ops: Vec<GpuOp>,
    /// When the first work with a known cause began to run.
    first_caused_ns: i64,
    /// Ordered by owner.
    pub nests: Vec<Nest<'a>>,
    pub paths: Paths,
    helpers: Option<Helpers>,
    communication: &'a [WildMatch],
}

impl<'a> PartIndex<'a> {
    fn new(
        number: usize,
        part: &'a Part,
        rank: Option<u32>,
        names: &'a RangeNames,
        communication: &'a [WildMatch],
    ) -> PartIndex<'a> {
        let (mut paths, of_labels) = (Paths::default(), &names.of_labels[number]);
        let nest = |track| Nest::new(track, (names, of_labels), None, &mut paths);
        let (ops, nests) =
            rayon::join(|| launches::join(part), || part.tracks_of(TrackKind::Ranges).map(nest).collect());
        let caused = ops.iter().filter(|op| op.cause != op.event);
        let first_caused_ns = caused.map(|op| op.event.window(part).start).min().unwrap_or(i64::MIN);
        let (number, helpers) = (number as u32, None);
        let mut index =
            PartIndex { number, part, rank, names, communication, ops, first_caused_ns, nests, paths, helpers };
        index.helpers = Helpers::of(&index);
        index.nest_helpers(of_labels);
        index
    }

    /// Puts the helpers' ranges inside those that wait for them.
    fn nest_helpers(&mut self, of_labels: &[Option<NameId>]) {
        let too_deep_ranges = self.paths.too_deep_ranges;
        for at in 0..self.nests.len() {
            let track = self.nests[at].track;
            let waiter = self.nests.iter().find(|nest| Some(nest.track.owner) == self.waiter_for(track.owner));
            if waiter.is_some() {
                self.nests[at] = Nest::new(track, (self.names, of_labels), waiter, &mut self.paths);
            }
        }
        self.paths.too_deep_ranges = too_deep_ranges;
    }

    /// The thread that hands work to this one, and waits for it.
    pub fn waiter_for(&self, thread: Owner) -> Option<Owner> {
        self.helpers.as_ref().filter(|helpers| helpers.threads.contains(&thread)).map(|helpers| helpers.waiter)
    }

    /// Like [`PartIndex::ops_of`], with the work of the threads that it waits for.
    pub fn ops_for(&self, thread: Owner) -> &[GpuOp] {
        self.helpers.as_ref().filter(|it| it.waiter == thread).map_or_else(|| self.ops_of(thread), |it| &it.ops)
    }

    pub fn communicates(&self, kernel: &str) -> bool {
        crate::names::communicates(kernel, self.communication)
    }

    /// The GPU work that one thread launched.
    pub fn ops_of(&self, launcher: Owner) -> &[GpuOp] {
        let rest = &self.ops[self.ops.partition_point(|op| op.cause.owner(self.part) < launcher)..];
        &rest[..rest.partition_point(|op| op.cause.owner(self.part) == launcher)]
    }

    /// The GPU work of each launching thread. Work of unknown origin follows, stream by stream.
    pub fn ops_by_launcher(&self) -> impl Iterator<Item = (Owner, &[GpuOp])> {
        let mut rest = self.ops.as_slice();
        std::iter::from_fn(move || {
            let owner = rest.first()?.cause.owner(self.part);
            let ops = rest.split_off(..rest.partition_point(|op| op.cause.owner(self.part) == owner))?;
            Some((owner, ops))
        })
    }

    /// Whether work was still in the queue when the recording began.
    #[inline]
    pub fn was_launched_earlier(&self, op: GpuOp) -> bool {
        op.cause == op.event && op.event.window(self.part).start < self.first_caused_ns
    }

    pub fn nest(&self, owner: Owner) -> Option<&Nest<'a>> {
        self.nests.binary_search_by_key(&owner, |nest| nest.track.owner).ok().map(|at| &self.nests[at])
    }

    /// Finds the path of ranges around an event of `thread`. Outside its own, a helper is in its waiter's.
    pub fn path_finder(&self, thread: Owner) -> impl Fn(Window, &mut Seeker) -> Option<PathId> {
        let [own, outer] = [Some(thread), self.waiter_for(thread)].map(|owner| self.nest(owner?));
        move |window, seeker| {
            own.and_then(|nest| nest.path_around(window, seeker))
                .or_else(|| outer?.path_around(window, &mut Seeker::default()))
        }
    }

    /// The name of the innermost range of `nest` that contains `window`.
    #[inline]
    pub fn range_around(&self, nest: &Nest<'_>, window: Window, seeker: &mut Seeker) -> Option<NameId> {
        nest.path_around(window, seeker).map(|path| self.paths.innermost(path))
    }

    /// The name of the innermost range of `nest` at `time`, and when another takes over.
    pub fn range_at(&self, nest: &Nest<'_>, time: i64, seeker: &mut Seeker) -> (Option<NameId>, i64) {
        let (path, until) = nest.path_at(time, seeker);
        (path.map(|path| self.paths.innermost(path)), until)
    }

    /// Of the threads that launch much, the first to do so, since it hands work to the others.
    pub fn main_thread(&self) -> Option<Owner> {
        let threads = || self.ops_by_launcher().filter(|(owner, _)| matches!(owner, Owner::Thread(_)));
        let launched: usize = threads().map(|(_, ops)| ops.len()).sum();
        let launchers = threads().filter(|(_, ops)| ops.len() * 10 >= launched);
        let first = launchers.min_by_key(|(_, ops)| ops[0].launch(self.part).start).map(|(owner, _)| owner);
        let busiest = |kind| self.part.tracks_of(kind).max_by_key(|track| track.spans.len()).map(|track| track.owner);
        first.or_else(|| busiest(TrackKind::Mpi)).or(self.nests.first().map(|nest| nest.track.owner))
    }

    pub fn track(&self, owner: Owner, kind: TrackKind) -> Option<&'a Track> {
        let tracks = &self.part.tracks;
        tracks.binary_search_by_key(&(owner, kind), |track| (track.owner, track.kind)).ok().map(|at| &tracks[at])
    }

    /// From the process's own clock to the run's.
    pub fn on_run_clock(&self, window: Window) -> Window {
        window.shifted(self.part.process.offset_ns)
    }

    pub fn on_own_clock(&self, window: Window) -> Window {
        window.shifted(self.part.process.offset_ns.saturating_neg())
    }

    pub fn event_ref(&self, owner: Owner, kind: TrackKind, window: Window) -> EventRef {
        EventRef { part: self.number, rank: self.rank, owner, kind, window: self.on_run_clock(window) }
    }
}
