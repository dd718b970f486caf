//! The step as a range that repeats.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use warplens_profile::{Track, TrackKind, Window};

use super::MAIN_LOOP_SHARE;
use super::nested::MAX_STAGES;
use super::sequence::work_in;
use crate::activity;
use crate::index::{NameId, PartIndex, RangeNames};
use crate::intervals::Seeker;
use crate::numbers::{median, sum};

/// Each trial reads all GPU work, so only this many of the longest ranges get one.
const MAX_TRIALS: usize = 24;
/// While the steps go on, at least this share of the GPU work is launched. A loop in the start-up has less.
const MIN_GPU_SHARE: f64 = 0.3;
/// The same, for a loop that ends the run.
const MIN_LAST_SHARE: f64 = 0.05;
/// A shorter step wins over a longer one if it comes this many times as often, and covers this much of its time.
const FINER_COUNT_FACTOR: usize = 8;
const FINER_KEPT_SHARE: f64 = 0.9;
/// PyTorch's profiler marks each step that the program declared with this, and its number.
const DECLARED_STEP: &str = "ProfilerStep#";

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
    fn looks_like_a_step(&self) -> bool {
        let periods = || self.instances.windows(2).map(|pair| pair[1].start as f64 - pair[0].start as f64);
        let period = median(periods());
        let is_even = periods().filter(|each| (0.67 * period..=1.5 * period).contains(each)).count() * 10
            >= (self.instances.len() - 1) * 7;
        let filled = self.total_ns as f64 / self.stretch().duration_ns().max(1) as f64;
        let usually_filled = median(self.instances.iter().map(|instance| instance.duration_ns() as f64)) / period;
        filled >= 0.8 || (is_even && usually_filled >= 0.15)
    }

    /// Whether the two take turns, as the phases of a step do.
    fn alternates_with(&self, next: &Repeats) -> bool {
        let precedes =
            |firsts: &[Window], seconds: &[Window]| firsts.iter().zip(seconds).all(|(a, b)| a.end <= b.start);
        self.instances.len() == next.instances.len()
            && precedes(&self.instances, &next.instances)
            && precedes(&next.instances, &self.instances[1..])
    }
}

/// The repeating range that covers most of a process's run, if any can pass for its step.
pub(super) fn choose(index: &PartIndex<'_>, names: &RangeNames) -> Option<NameId> {
    let all = repeats(index, names, |_| true);
    if let Some(declared) = all.iter().find(|range| names.get(range.name).name.starts_with(DECLARED_STEP)) {
        return Some(declared.name);
    }
    let holds_the_work = |stretch: Window| match index.ops.is_empty() {
        true => activity::active_window(index)
            .is_some_and(|active| stretch.duration_ns() as f64 >= MAIN_LOOP_SHARE * active.duration_ns() as f64),
        false => {
            // A library may tune itself for longer than a short run's steps take, but it does so before them.
            let [own, later] = [stretch, Window::new(stretch.end, i64::MAX)].map(|window| gpu_share(index, &[window]));
            own >= MIN_GPU_SHARE || (own >= MIN_LAST_SHARE && later < own / 2.0)
        }
    };
    let is_step = |range: &&Repeats| range.looks_like_a_step() && holds_the_work(range.stretch());
    let longest_with =
        |count: usize| all.iter().filter(|range| range.instances.len() >= count).take(MAX_TRIALS).find(is_step);
    let best = longest_with(3).or_else(|| longest_with(2))?;
    // Three epochs of a thousand batches are not the step.
    let is_epoch = |finer: &&Repeats| {
        best.instances.len() <= 3 && finer.total_ns as f64 >= FINER_KEPT_SHARE * best.total_ns as f64
    };
    // Nor is output, or the set-up of each of several cases.
    let has_the_work = |finer: &&Repeats| {
        gpu_share(index, &best.instances) < MIN_GPU_SHARE && gpu_share(index, &finer.instances) > 1.0 - MIN_GPU_SHARE
    };
    let finer = |factor: usize| longest_with(best.instances.len() * factor);
    let best =
        finer(FINER_COUNT_FACTOR).filter(is_epoch).or_else(|| finer(MAX_STAGES).filter(has_the_work)).unwrap_or(best);
    // Where only phases are annotated, the first one starts the step, whichever is longest in this run.
    let first_phase = all
        .iter()
        .filter(|phase| phase.total_ns >= best.total_ns / 10 && phase.alternates_with(best))
        .min_by_key(|phase| phase.instances[0].start);
    Some(first_phase.unwrap_or(best).name)
}

/// The share of the GPU time that is launched during `windows`. All of it, if there is none.
fn gpu_share(index: &PartIndex<'_>, windows: &[Window]) -> f64 {
    let (mut seeker, mut inside, mut all) = (Seeker::default(), 0.0, 0.0);
    for op in &index.ops {
        let (ns, launched) = (work_in(op.event.window(index.part).duration_ns()), op.launch(index.part).start);
        let window = windows.get(seeker.partition_point(windows, |window| window.end < launched));
        inside += if window.is_some_and(|window| window.start <= launched) { ns } else { 0.0 };
        all += ns;
    }
    if all > 0.0 { inside / all } else { 1.0 }
}

/// Ranges with a wanted name, on each thread, the longest in all first.
pub(super) fn repeats(index: &PartIndex<'_>, names: &RangeNames, is_wanted: impl Fn(NameId) -> bool) -> Vec<Repeats> {
    let of_labels = &names.of_labels[index.number as usize];
    let on_thread = |track: &Track| {
        let mut by_name: FxHashMap<NameId, Vec<Window>> = FxHashMap::default();
        for span in track.spans.iter() {
            let Some(name) = of_labels[span.label.index()].filter(|&name| is_wanted(name)) else { continue };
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
