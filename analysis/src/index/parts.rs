//! A run's processes, which analysis visits a few at a time, so that a large run need never be in memory at once.

use std::borrow::Cow;

use rayon::prelude::*;
use warplens_profile::wlp::EncodedPart;
use warplens_profile::{DeviceId, Owner, Part, Process, TrackKind, Window};

use super::range_names::PartNames;
use super::{PartIndex, RangeNames};

/// Parts are visited side by side until they hold this many events.
const EVENTS_AT_ONCE: u64 = 6_000_000;

#[derive(Clone, Copy)]
pub(crate) enum Store<'a> {
    Decoded(&'a [Part]),
    /// Each visit decodes them again.
    Encoded(&'a [EncodedPart]),
}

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
}

pub(crate) struct Parts<'a> {
    store: Store<'a>,
    pub outlines: &'a [Outline],
    pub names: &'a RangeNames,
    /// Of decoded parts, made once.
    indexes: Vec<PartIndex<'a>>,
}

impl<'a> Store<'a> {
    /// The first look at each part.
    pub fn survey(self) -> (Vec<Outline>, Vec<PartNames>) {
        let count = match self {
            Store::Decoded(parts) => parts.len(),
            Store::Encoded(parts) => parts.len(),
        };
        let look = |at: usize| {
            let part = self.part(at);
            (Outline::of(&part), PartNames::of(&part))
        };
        let (mut outlines, names): (Vec<Outline>, _) = self.in_batches((0..count).collect(), look).unzip();
        if outlines.iter().all(|outline| outline.rank.is_none()) {
            outlines.iter_mut().zip(0..).for_each(|(outline, number)| outline.rank = Some(number));
        }
        (outlines, names)
    }

    fn part(self, at: usize) -> Cow<'a, Part> {
        match self {
            Store::Decoded(parts) => Cow::Borrowed(&parts[at]),
            Store::Encoded(parts) => {
                let empty = |_| Part { process: parts[at].entry.process.clone(), ..Part::default() };
                Cow::Owned(parts[at].decode().unwrap_or_else(empty))
            }
        }
    }

    fn in_batches<T: Send>(self, wanted: Vec<usize>, look: impl Fn(usize) -> T + Sync) -> impl Iterator<Item = T> {
        let events = move |at: usize| match self {
            Store::Decoded(parts) => parts[at].event_count(),
            Store::Encoded(parts) => parts[at].entry.tracks.iter().map(|track| track.events).sum(),
        };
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
    fn of(part: &Part) -> Outline {
        let device =
            |owner| if let Owner::Stream(id) = owner { Some(part.process.streams[id.index()].device) } else { None };
        let mut gpus: Vec<DeviceId> = part.tracks.iter().filter_map(|track| device(track.owner)).collect();
        let mut kinds: Vec<TrackKind> = part.tracks.iter().map(|track| track.kind).collect();
        gpus.sort_unstable();
        gpus.dedup();
        kinds.sort_unstable();
        kinds.dedup();
        let (process, rank) = (part.process.clone(), part.process.rank.map(|rank| rank.number));
        Outline { process, rank, events: part.event_count(), extent: part.extent(), kinds, gpus }
    }

    pub fn on_run_clock(&self, window: Window) -> Window {
        window.shifted(self.process.offset_ns)
    }
}

impl<'a> Parts<'a> {
    pub fn new(store: Store<'a>, outlines: &'a [Outline], names: &'a RangeNames) -> Parts<'a> {
        let decoded = if let Store::Decoded(parts) = store { parts } else { &[] };
        let index = |(at, part)| PartIndex::new(at, part, outlines[at].rank, names);
        Parts { store, outlines, names, indexes: decoded.par_iter().enumerate().map(index).collect() }
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.outlines.len()
    }

    /// All but the helper processes.
    pub fn ranks(&self) -> impl Iterator<Item = usize> + Clone {
        self.all().filter(|&at| self.outlines[at].rank.is_some())
    }

    pub fn with<T>(&self, at: usize, look: impl FnOnce(&PartIndex<'_>) -> T) -> T {
        match self.indexes.get(at) {
            Some(index) => look(index),
            None => look(&PartIndex::new(at, &self.store.part(at), self.outlines[at].rank, self.names)),
        }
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
