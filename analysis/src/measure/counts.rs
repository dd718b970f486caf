//! What a step does, counted: its launches, copies, synchronisations, allocations and messages, in each range.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use warplens_profile::{CopyDirection, Detail, Label, TrackKind, Window};

use crate::Exact;
use crate::index::{PartIndex, PathId};
use crate::intervals::Seeker;
use crate::names::{self, MpiRole};
use crate::tally::Scope;

/// A count is fixed if this share of the steps have it. The rest may write output, or be cut at other places.
const FIXED_SHARE: f64 = 0.75;

/// What happens inside one path of the user's ranges, and in none within it. The empty path is outside them all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counted {
    pub path: Vec<String>,
    pub what: Exact,
    pub count: PerStepCount,
}

/// For the average rank.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PerStepCount {
    pub mean: f64,
    /// From step to step.
    pub deviation: f64,
    /// `None` if it varies by itself.
    pub fixed: Option<f64>,
}

impl PerStepCount {
    const NONE: PerStepCount = PerStepCount { mean: 0.0, deviation: 0.0, fixed: Some(0.0) };

    /// `counts` may leave out the last steps, if they have none.
    fn of(mut counts: Vec<u64>, steps: usize) -> PerStepCount {
        counts.resize(steps, 0);
        counts.sort_unstable();
        let (values, median) = (counts.iter().map(|&count| count as f64).collect_vec(), counts[steps / 2]);
        let is_fixed = counts.iter().filter(|&&count| count == median).count() as f64 >= FIXED_SHARE * steps as f64;
        PerStepCount {
            mean: crate::numbers::mean(values.iter().copied()),
            deviation: crate::numbers::sample_deviation(&values),
            fixed: is_fixed.then_some(median as f64),
        }
    }

    fn plus(self, other: PerStepCount) -> PerStepCount {
        let fixed = self.fixed.zip(other.fixed).map(|(a, b)| a + b);
        PerStepCount { mean: self.mean + other.mean, deviation: self.deviation + other.deviation, fixed }
    }

    pub fn times(self, factor: f64) -> PerStepCount {
        let PerStepCount { mean, deviation, fixed } = self;
        PerStepCount { mean: mean * factor, deviation: deviation * factor, fixed: fixed.map(|it| it * factor) }
    }
}

impl std::iter::Sum for PerStepCount {
    fn sum<I: Iterator<Item = PerStepCount>>(all: I) -> PerStepCount {
        all.fold(PerStepCount::NONE, PerStepCount::plus)
    }
}

/// Over some ranks.
#[derive(Default)]
pub(super) struct CountSums(BTreeMap<(Vec<String>, Exact), PerStepCount>);

/// Counts the events of one part, for each step.
struct Counter<'a> {
    index: &'a PartIndex<'a>,
    /// For each of the part's paths, the place in `paths` of the user's ranges in it.
    places: Vec<Option<usize>>,
    paths: FxHashMap<Vec<String>, usize>,
    counts: Vec<[Vec<u64>; Exact::PER_STEP.len()]>,
}

impl CountSums {
    pub fn of(index: &PartIndex<'_>, steps: &[Window]) -> CountSums {
        let (part, scope) = (index.part, Scope::Steps(steps));
        let mut counter = Counter { index, places: Vec::new(), paths: FxHashMap::default(), counts: Vec::new() };
        let counted = part.dictionary.labels.iter().map(|label| counts_as(label, index)).collect_vec();
        for (owner, ops) in index.ops_by_launcher() {
            let (path_around, mut filter, mut seeker) =
                (index.path_finder(owner), scope.filter(index), Seeker::default());
            for &op in ops {
                let Some(step) = filter.step_of_op(op, index) else { continue };
                let path = path_around(op.launch(part), &mut seeker);
                counter.add(path, step, &counted[op.event.span(part).label.index()]);
            }
        }
        for track in [TrackKind::Api, TrackKind::Mpi].into_iter().flat_map(|kind| part.tracks_of(kind)) {
            let (path_around, mut filter, mut seeker) =
                (index.path_finder(track.owner), scope.filter(index), Seeker::default());
            let mut reached = i64::MIN;
            for call in track.spans.iter().filter(|call| !counted[call.label.index()].is_empty()) {
                // A runtime's call holds the driver's.
                let is_outermost = call.start >= reached;
                reached = reached.max(call.end);
                if let Some(step) = filter.step_of(call.window()).filter(|_| is_outermost) {
                    counter.add(path_around(call.window(), &mut seeker), step, &counted[call.label.index()]);
                }
            }
        }
        let Counter { paths, mut counts, .. } = counter;
        let mut sums = CountSums::default();
        for (path, place) in paths {
            let kinds = Exact::PER_STEP.into_iter().zip(std::mem::take(&mut counts[place]));
            for (what, counts) in kinds.filter(|(_, counts)| !counts.is_empty()) {
                sums.0.insert((path.clone(), what), PerStepCount::of(counts, steps.len()));
            }
        }
        sums
    }

    pub fn absorb(&mut self, other: CountSums) {
        for (key, more) in other.0 {
            self.0.entry(key).and_modify(|sum| *sum = sum.plus(more)).or_insert(more);
        }
    }

    pub fn finish(self, ranks: usize) -> Vec<Counted> {
        let of_average_rank =
            |((path, what), sum): (_, PerStepCount)| Counted { path, what, count: sum.times(1.0 / ranks as f64) };
        self.0.into_iter().map(of_average_rank).collect()
    }
}

impl Counter<'_> {
    #[inline]
    fn add(&mut self, path: Option<PathId>, step: u32, amounts: &[(Exact, u64)]) {
        let at = path.map_or(0, |path| path.index() + 1);
        let place = self.places.get(at).copied().flatten().unwrap_or_else(|| self.begin(at, path));
        for &(what, amount) in amounts {
            let (counts, step) = (&mut self.counts[place][what as usize], step as usize);
            counts.resize(counts.len().max(step + 1), 0);
            counts[step] = counts[step].saturating_add(amount);
        }
    }

    /// A framework's own ranges would spread one cause over many lines.
    fn begin(&mut self, at: usize, path: Option<PathId>) -> usize {
        let index = self.index;
        let outwards = std::iter::successors(path, |&inner| index.paths.outer(inner));
        let ranges = outwards.map(|path| index.names.get(index.paths.innermost(path)));
        let own = ranges.filter(|it| names::is_users_range(&it.name, it.domain.as_deref()));
        let mut own = own.map(|it| it.name.clone()).collect_vec();
        own.reverse();
        let place = *self.paths.entry(own).or_insert(self.counts.len());
        self.counts.resize_with(self.paths.len(), Default::default);
        self.places.resize(self.places.len().max(at + 1), None);
        *self.places[at].insert(place)
    }
}

fn counts_as(label: &Label, index: &PartIndex<'_>) -> Vec<(Exact, u64)> {
    let name = index.part.dictionary.string(label.name);
    let copy = |what, bytes: Option<u64>| vec![(what, 1), (Exact::CopiedBytes, bytes.unwrap_or(0))];
    let one = |what| vec![(what, 1)];
    match label.detail {
        Detail::Kernel(_) | Detail::Graph => one(Exact::Launches),
        // The driver pages managed memory as it sees fit.
        Detail::Copy { .. } if name.starts_with("unified") => Vec::new(),
        Detail::Copy { direction: CopyDirection::DeviceToHost, bytes, .. } => copy(Exact::CopiesToHost, bytes),
        Detail::Copy { direction: CopyDirection::HostToDevice, bytes, .. } => copy(Exact::CopiesToDevice, bytes),
        Detail::Api if name.contains("Synchronize") => one(Exact::Synchronisations),
        Detail::Api if ["Malloc", "MemAlloc", "HostAlloc", "_allocate"].iter().any(|it| name.contains(it)) => {
            one(Exact::Allocations)
        }
        Detail::Mpi { .. }
            if matches!(MpiRole::of(name), MpiRole::Send | MpiRole::SendAndReceive | MpiRole::Collective) =>
        {
            one(Exact::Messages)
        }
        _ => Vec::new(),
    }
}
