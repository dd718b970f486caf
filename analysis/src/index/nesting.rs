use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use warplens_profile::{RangeStyle, Track, Window};

use super::{NameId, RangeNames};
use crate::intervals::Seeker;

/// Deeper ranges are in `ranges` but not in `tree`, where a path's size grows with its depth.
pub(crate) const MAX_DEPTH: usize = 64;

/// One of a part's [`Paths`]. It counts from one, so that each event's `Option` takes no more room.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PathId(NonZeroU32);

impl PathId {
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The distinct paths of nested ranges in one part.
#[derive(Default)]
pub(crate) struct Paths {
    steps: Vec<(Option<PathId>, NameId)>,
    ids: FxHashMap<(Option<PathId>, NameId), PathId>,
    pub too_deep_ranges: u64,
}

impl Paths {
    #[inline]
    pub fn innermost(&self, path: PathId) -> NameId {
        self.steps[path.index()].1
    }

    pub fn outer(&self, path: PathId) -> Option<PathId> {
        self.steps[path.index()].0
    }

    /// From the outermost range inwards.
    pub fn spell(&self, path: PathId, names: &RangeNames) -> Vec<String> {
        let outwards = std::iter::successors(Some(path), |&inner| self.steps[inner.index()].0);
        let mut spelled: Vec<String> = outwards.map(|path| names.get(self.innermost(path)).name.clone()).collect();
        spelled.reverse();
        spelled
    }

    fn extend(&mut self, parent: Option<PathId>, name: NameId) -> PathId {
        *self.ids.entry((parent, name)).or_insert_with(|| {
            self.steps.push((parent, name));
            PathId(NonZeroU32::MIN.saturating_add(self.steps.len() as u32 - 1))
        })
    }
}

/// How the ranges of one thread lie inside each other. Both lists have an entry for each event of the track.
pub(crate) struct Nest<'a> {
    pub track: &'a Track,
    /// How many events earlier its parent is, or zero for none.
    to_parents: Vec<u32>,
    /// `None` for a mark, and below [`MAX_DEPTH`].
    pub paths: Vec<Option<PathId>>,
}

impl<'a> Nest<'a> {
    /// The outermost ranges continue the path of the `waiter`'s range around them.
    pub fn new(
        track: &'a Track,
        (names, of_labels): (&RangeNames, &[Option<NameId>]),
        waiter: Option<&Nest<'_>>,
        paths: &mut Paths,
    ) -> Nest<'a> {
        let (spans, mut seeker) = (&track.spans, Seeker::default());
        let mut nest =
            Nest { track, to_parents: Vec::with_capacity(spans.len()), paths: Vec::with_capacity(spans.len()) };
        let mut open: Vec<(u32, Window, RangeStyle)> = Vec::new();
        for (index, span) in spans.iter().enumerate() {
            while open.pop_if(|(_, outer, _)| outer.end <= span.start && !outer.contains(span.window())).is_some() {}
            let depth = open.iter().rposition(|(_, outer, _)| outer.contains(span.window())).map_or(0, |at| at + 1);
            let parent = open[..depth].last().map(|&(parent, ..)| parent);
            let name = of_labels[span.label.index()];
            paths.too_deep_ranges += u64::from(name.is_some() && depth == MAX_DEPTH);
            let name = name.filter(|_| depth < MAX_DEPTH);
            let parent_path = match parent {
                Some(parent) => nest.paths[parent as usize],
                None => waiter.and_then(|waiter| waiter.path_around(span.window(), &mut seeker)),
            };
            nest.to_parents.push(parent.map_or(0, |parent| index as u32 - parent));
            nest.paths.push(name.map(|name| paths.extend(parent_path, name)));

            // A start/end range may cut across pushed ones. It must not take their children from them.
            let Some(style) = name.map(|name| names.get(name).style) else { continue };
            let cuts_across = open[depth..].iter().any(|&(.., style)| style == RangeStyle::PushPop);
            if style == RangeStyle::PushPop || !cuts_across {
                open.truncate(depth);
                open.push((index as u32, span.window(), style));
            }
        }
        nest
    }

    #[inline]
    pub fn parent(&self, index: usize) -> Option<usize> {
        Some(index - self.to_parents[index] as usize).filter(|&parent| parent < index)
    }

    /// The path of the innermost range at `time`, and when another takes over.
    pub fn path_at(&self, time: i64, seeker: &mut Seeker) -> (Option<PathId>, i64) {
        let spans = &self.track.spans;
        let begun = seeker.partition_point(&spans.starts, |&start| start <= time);
        let mut outwards = std::iter::successors(begun.checked_sub(1), |&inner| self.parent(inner));
        let open = outwards.find(|&index| time < spans.ends[index] && self.paths[index].is_some());
        let until = spans.starts.get(begun).into_iter().chain(open.map(|index| &spans.ends[index])).min();
        (open.and_then(|index| self.paths[index]), until.map_or(i64::MAX, |&until| until))
    }

    /// The path of the innermost range that contains `window`.
    #[inline]
    pub fn path_around(&self, window: Window, seeker: &mut Seeker) -> Option<PathId> {
        let spans = &self.track.spans;
        let latest = seeker.partition_point(&spans.starts, |&start| start <= window.start).checked_sub(1);
        let outwards = std::iter::successors(latest, |&inner| self.parent(inner));
        outwards.filter(|&index| window.end <= spans.ends[index]).find_map(|index| self.paths[index])
    }
}
