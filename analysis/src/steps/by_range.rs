//! The step as a range that repeats.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use warplens_profile::{Track, TrackKind, Window};
use wildmatch::WildMatch;

use super::part_steps::{launched_in, start_to_start};
use super::sequence::{mpi_share, work_share};
use super::{Found, WHOLE_RUN};
use crate::index::{NameId, PartIndex, RangeNames};
use crate::intervals::Coverage;
use crate::numbers::{median, sum};
use crate::thresholds::{
    MAIN_LOOP_SHARE, MAX_STAGES, MIN_EPOCH_STEPS, MIN_FILL, MIN_ROUNDS, MOST, PAUSE_FACTOR, PHASE_SHARE,
};

/// Each trial reads all GPU work, so only this many of the longest ranges get one.
const MAX_TRIALS: usize = 24;
/// How PyTorch's profiler and SGLang mark the steps that a program declares, the main kind first.
const DECLARED_STEPS: [&str; 3] = ["ProfilerStep#*", "step[DECODE*", "step[EXTEND*"];

/// The instances of one range on one thread, without those that overlap an earlier one.
pub(super) struct Repeats {
    pub name: NameId,
    pub instances: Vec<Window>,
    total_ns: u64,
}

impl Repeats {
    fn stretch(&self) -> Window {
        self.instances[0].hull(self.instances[self.instances.len() - 1])
    }

    /// Whether it fills its stretch of the run, or is a fair part of it that comes at an even pace.
    fn sets_a_pace(&self) -> bool {
        let periods = || self.instances.windows(2).map(|pair| pair[1].start as f64 - pair[0].start as f64);
        let period = median(periods());
        let even = periods().filter(|each| (period / PAUSE_FACTOR..=period * PAUSE_FACTOR).contains(each)).count();
        let filled = self.total_ns as f64 / self.stretch().duration_ns().max(1) as f64;
        let usually_filled = median(self.instances.iter().map(|instance| instance.duration_ns() as f64)) / period;
        filled >= MOST || (even as f64 >= MOST * periods().count() as f64 && usually_filled >= MIN_FILL)
    }

    /// A step holds the run's work. A helper that is called often has a launch in few of its rounds.
    fn launches_work(&self, index: &PartIndex<'_>) -> bool {
        let launched = launched_in(index, &index.ops, &start_to_start(self.instances.clone()));
        let working = launched.iter().filter(|round| round.ops > 0).count();
        match working {
            0 => index.ops.is_empty() || mpi_share(index, self.stretch()) > 0.0,
            _ => working > 1 && working as f64 >= MAIN_LOOP_SHARE * launched.len() as f64,
        }
    }

    /// Whether the two take turns, as the parts of a step do.
    fn alternates_with(&self, next: &Repeats) -> bool {
        let precedes =
            |firsts: &[Window], seconds: &[Window]| firsts.iter().zip(seconds).all(|(a, b)| a.end <= b.start);
        self.instances.len() == next.instances.len()
            && precedes(&self.instances, &next.instances)
            && precedes(&next.instances, &self.instances[1..])
    }

    fn as_loop(&self, names: &RangeNames) -> Found {
        Found { name: names.get(self.name).name.clone(), ranges: vec![self.name], markers: self.instances.clone() }
    }
}

/// The loop whose steps are any of `ranges`.
pub(super) fn marked_by(index: &PartIndex<'_>, names: &RangeNames, name: &str, ranges: &[NameId]) -> Option<Found> {
    let together = *ranges.first()?;
    let found = repeats(index, names, WHOLE_RUN, |own| ranges.contains(&own).then_some(together)).into_iter().next()?;
    Some(Found { name: name.to_owned(), ranges: ranges.to_vec(), markers: found.instances })
}

pub(super) fn declared(index: &PartIndex<'_>, names: &RangeNames) -> Option<Found> {
    all_declared(index, names).next()
}

fn all_declared(index: &PartIndex<'_>, names: &RangeNames) -> impl Iterator<Item = Found> {
    DECLARED_STEPS.into_iter().filter_map(|pattern| match names.matching(&WildMatch::new(pattern))[..] {
        [only] => marked_by(index, names, &names.get(only).name, &[only]),
        ref several => marked_by(index, names, pattern, several),
    })
}

/// The repeating range that covers most of a stretch, if any can pass for a step.
pub(super) fn choose(
    index: &PartIndex<'_>,
    names: &RangeNames,
    within: Window,
    holds_enough: impl Fn(Window) -> bool,
) -> Option<Found> {
    let all = repeats(index, names, within, Some);
    let is_step = |range: &&Repeats| range.sets_a_pace() && holds_enough(range.stretch()) && range.launches_work(index);
    let longest_with =
        |count: usize| all.iter().filter(|range| range.instances.len() >= count).take(MAX_TRIALS).find(is_step);
    let best = longest_with(MIN_ROUNDS).or_else(|| longest_with(2))?;
    let finer = |factor: usize| longest_with(best.instances.len() * factor);
    // Three epochs of a thousand batches are not the step.
    let batch = || {
        let finer = (best.instances.len() <= MIN_ROUNDS).then(|| finer(MIN_EPOCH_STEPS))??;
        (finer.total_ns as f64 >= MOST * best.total_ns as f64).then_some(finer)
    };
    // Nor is output, or the set-up of each of several cases.
    let with_the_work = || {
        let of_stretch = work_share(index, &[within]);
        let share = |range: &Repeats| work_share(index, &range.instances) / of_stretch;
        let finer = (share(best) < MAIN_LOOP_SHARE).then(|| finer(MAX_STAGES))??;
        (share(finer) > 1.0 - MAIN_LOOP_SHARE).then_some(finer)
    };
    let best = batch().or_else(with_the_work).unwrap_or(best);
    // Where only the parts of a step are annotated, the first one starts it, whichever is longest in this run.
    let parts = all.iter().filter(|part| part.total_ns as f64 >= PHASE_SHARE * best.total_ns as f64);
    let first = parts.filter(|part| part.alternates_with(best)).min_by_key(|part| part.instances[0].start);
    Some(first.unwrap_or(best).as_loop(names))
}

/// Another kind of step that comes between those of `main`, as prefill does between a server's decode steps.
pub(super) fn between_steps(index: &PartIndex<'_>, names: &RangeNames, main: &Found) -> Option<Found> {
    if main.ranges.is_empty() || index.ops.is_empty() {
        return None;
    }
    let (in_steps, all) = (Coverage::new(main.markers.iter().copied()), repeats(index, names, WHOLE_RUN, Some));
    let is_apart = |other: &Found| other.markers.iter().all(|&marker| in_steps.within(marker) == 0);
    let takes_turns = |other: &Found| {
        let shares = || [main, other].map(|found| work_share(index, &found.markers));
        let [fewer, more] = [usize::min, usize::max].map(|pick| pick(main.markers.len(), other.markers.len()));
        fewer >= MIN_ROUNDS
            && more >= 2 * fewer
            && other.stretch().intersection(main.stretch()).duration_ns() > 0
            && is_apart(other)
            && shares().iter().all(|&share| share >= PHASE_SHARE)
            && shares().iter().sum::<f64>() >= MOST
    };
    let longest = all.iter().take(MAX_TRIALS).map(|range| range.as_loop(names));
    all_declared(index, names).find(is_apart).or_else(|| longest.into_iter().find(takes_turns))
}

/// The ranges inside `within` on each thread, the longest in all first. `group` says which name each counts for.
pub(super) fn repeats(
    index: &PartIndex<'_>,
    names: &RangeNames,
    within: Window,
    group: impl Fn(NameId) -> Option<NameId>,
) -> Vec<Repeats> {
    let of_labels: Vec<Option<NameId>> =
        names.of_labels[index.number as usize].iter().map(|name| name.and_then(&group)).collect();
    let on_thread = |track: &Track| {
        let mut by_name: FxHashMap<NameId, Vec<Window>> = FxHashMap::default();
        for span in track.spans.iter().filter(|span| within.contains(span.window())) {
            let Some(name) = of_labels[span.label.index()] else { continue };
            let instances = by_name.entry(name).or_default();
            if instances.last().is_none_or(|last| last.end <= span.start) {
                instances.push(span.window());
            }
        }
        by_name.into_iter().map(|(name, instances)| Repeats {
            name,
            total_ns: sum(instances.iter().map(|instance| instance.duration_ns())),
            instances,
        })
    };
    let mut all: Vec<Repeats> = index.part.tracks_of(TrackKind::Ranges).flat_map(on_thread).collect();
    all.sort_by_key(|range| (Reverse(range.total_ns), range.name));
    all
}
