//! A run's processes, which analysis visits a few at a time, so that a large run need never be in memory at once.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;
use warplens_profile::wlp::TrackEntry;
use warplens_profile::{Communication, DeviceId, Gpus, LazyPart, Owner, Part, Process, Track, TrackKind, Window};
use wildmatch::WildMatch;

use super::range_names::PartNames;
use super::{PartIndex, RangeNames};
use crate::numbers::sum;

/// Parts are visited side by side until they hold this many events.
const EVENTS_AT_ONCE: u64 = 4_000_000;

/// Each visit decodes a part again, unless it is at hand.
#[derive(Clone, Copy)]
pub(crate) struct Store<'a>(pub &'a [LazyPart]);

/// What is known of a part without its events.
pub(crate) struct Outline {
    pub process: Process,
    /// `None` for a helper process.
    pub rank: Option<u32>,
    pub events: u64,
    /// On its own clock.
    pub extent: Option<Window>,
    pub kinds: Vec<TrackKind>,
    /// Those that it used.
    pub gpus: Vec<DeviceId>,
    pub hardware: Gpus,
    pub communication: Arc<Communication>,
}

type TrackOutline = (Owner, TrackKind, u64, Option<Window>);

pub(crate) struct Parts<'a> {
    store: Store<'a>,
    pub outlines: &'a [Outline],
    pub names: &'a RangeNames,
    /// See [`crate::Options::communication`].
    communication: &'a [WildMatch],
    /// Of decoded parts, made once.
    indexes: Vec<Option<PartIndex<'a>>>,
}

impl<'a> Store<'a> {
    /// The first look at each part.
    pub fn survey(self) -> (Vec<Outline>, Vec<PartNames>) {
        let look = |at: usize| {
            let part = self.part(at, |kind| kind == TrackKind::Ranges);
            (Outline::of(&part, &self.tracks(at)), PartNames::of(&part))
        };
        let (mut outlines, names): (Vec<Outline>, _) = self.in_batches((0..self.0.len()).collect(), look).unzip();
        if outlines.iter().all(|outline| outline.rank.is_none()) {
            outlines.iter_mut().zip(0..).for_each(|(outline, number)| outline.rank = Some(number));
        }
        (outlines, names)
    }

    fn part(self, at: usize, is_wanted: fn(TrackKind) -> bool) -> Cow<'a, Part> {
        let empty = |_| Cow::Owned(Part { process: self.0[at].process().clone(), ..Part::default() });
        self.0[at].decode_at_least(is_wanted).unwrap_or_else(empty)
    }

    /// Each track's owner, kind, events and extent, which a compressed part lists too.
    fn tracks(self, at: usize) -> Vec<TrackOutline> {
        let decoded = |track: &Track| (track.owner, track.kind, track.spans.len() as u64, track.spans.extent());
        let listed = |track: &TrackEntry| (track.owner, track.kind, track.events, Some(track.extent));
        match &self.0[at] {
            LazyPart::Decoded(part) => part.tracks.iter().map(decoded).collect(),
            LazyPart::Encoded(part) | LazyPart::Both(_, part) => part.entry.tracks.iter().map(listed).collect(),
        }
    }

    fn in_batches<T: Send>(self, wanted: Vec<usize>, look: impl Fn(usize) -> T + Sync) -> impl Iterator<Item = T> {
        let events = move |at: usize| self.0[at].event_count();
        let mut wanted = wanted.into_iter().peekable();
        let batches = std::iter::from_fn(move || {
            let mut so_far = 0;
            let mut has_room = |&at: &usize| {
                so_far += events(at);
                so_far - events(at) < EVENTS_AT_ONCE
            };
            let batch: Vec<usize> = std::iter::from_fn(|| wanted.next_if(&mut has_room)).collect();
            (!batch.is_empty()).then(|| batch.into_par_iter().map(&look).collect::<Vec<T>>())
        });
        batches.flatten()
    }
}

impl Outline {
    fn of(part: &Part, tracks: &[TrackOutline]) -> Outline {
        let device =
            |owner| if let Owner::Stream(id) = owner { Some(part.process.streams[id.index()].device) } else { None };
        let mut gpus: Vec<DeviceId> = tracks.iter().filter_map(|&(owner, ..)| device(owner)).collect();
        let mut kinds: Vec<TrackKind> = tracks.iter().map(|&(_, kind, ..)| kind).collect();
        gpus.sort_unstable();
        gpus.dedup();
        kinds.sort_unstable();
        kinds.dedup();
        let (process, rank) = (part.process.clone(), part.process.rank.map(|rank| rank.number));
        let events = sum(tracks.iter().map(|&(.., events, _)| events));
        let extent = tracks.iter().filter_map(|&(.., extent)| extent).reduce(Window::hull);
        let (hardware, communication) = (part.gpus.clone(), part.communication.clone());
        Outline { process, rank, events, extent, kinds, gpus, hardware, communication }
    }

    pub fn on_run_clock(&self, window: Window) -> Window {
        window.shifted(self.process.offset_ns)
    }
}

impl<'a> Parts<'a> {
    pub fn new(
        store: Store<'a>,
        outlines: &'a [Outline],
        names: &'a RangeNames,
        communication: &'a [WildMatch],
    ) -> Parts<'a> {
        let index = |(at, part): (usize, &'a LazyPart)| {
            Some(PartIndex::new(at, part.at_hand()?, outlines[at].rank, names, communication))
        };
        Parts { store, outlines, names, communication, indexes: store.0.par_iter().enumerate().map(index).collect() }
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.outlines.len()
    }

    /// All but the helper processes.
    pub fn ranks(&self) -> impl Iterator<Item = usize> + Clone {
        self.all().filter(|&at| self.outlines[at].rank.is_some())
    }

    pub fn with<T>(&self, at: usize, look: impl FnOnce(&PartIndex<'_>) -> T) -> T {
        match &self.indexes[at] {
            Some(index) => look(index),
            None => look(&PartIndex::new(
                at,
                &self.store.part(at, |_| true),
                self.outlines[at].rank,
                self.names,
                self.communication,
            )),
        }
    }

    /// Like [`Parts::visit`], for a look at nothing but the work on GPUs, which needs far less decoding.
    pub fn visit_gpu_work<T: Send>(
        &self,
        wanted: &[usize],
        look: impl Fn(&Part) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        self.store.in_batches(wanted.to_vec(), move |at| look(&self.store.part(at, |kind| kind == TrackKind::Gpu)))
    }

    /// What `look` finds in each of the `wanted` parts, in their order. It works ahead of its caller by one batch.
    pub fn visit<T: Send>(
        &self,
        wanted: impl IntoIterator<Item = usize>,
        look: impl Fn(&PartIndex<'_>) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        self.store.in_batches(wanted.into_iter().collect(), move |at| self.with(at, &look))
    }
}
