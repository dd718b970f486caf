//! What one thread does, as a list in which to look for repeats: its launches or, without a GPU, its MPI calls.

use std::ops::Range;

use itertools::Itertools;
use warplens_profile::{Detail, Owner, TrackKind, Window, stable_hash};

use crate::index::{GpuOp, PartIndex};
use crate::intervals::Seeker;
use crate::thresholds::{LAUNCH_OVERHEAD_NS, MIN_EPOCH_STEPS};
use crate::{activity, names};

/// Parts of the names of MPI calls that poll, and so come any number of times.
const POLLING: [&str; 2] = ["Test", "probe"];

/// Each item has a random number for its name, so equal sums mean the same items in any order.
pub(super) struct Sequence {
    /// When the host was at each item.
    pub windows: Vec<Window>,
    /// Running totals that begin with zero.
    sums: Vec<u64>,
    weights: Vec<f64>,
}

/// How much work a launch of this duration is.
fn work_in(duration_ns: u64) -> f64 {
    (duration_ns as f64 - LAUNCH_OVERHEAD_NS).max(duration_ns as f64 / 10.0)
}

/// Threads interleave differently from step to step, so a period is sought in the one whose kernels do most.
pub(super) fn followed<'a>(index: &'a PartIndex<'_>) -> &'a [GpuOp] {
    let all: Vec<&[GpuOp]> = index.ops_by_launcher().map(|(_, ops)| ops).collect();
    match all[..] {
        [only] => only,
        _ => all.into_iter().max_by_key(|ops| (kernel_work(index, ops) as u64, ops.len())).unwrap_or_default(),
    }
}

fn kernel_work(index: &PartIndex<'_>, ops: &[GpuOp]) -> f64 {
    let kernels = ops.iter().filter(|&&op| is_kernel(index, op));
    kernels.map(|op| work_in(op.event.window(index.part).duration_ns())).sum()
}

/// The share of a process's work that it begins during `windows`: of its kernels, else its copies, else its time.
pub(super) fn work_share(index: &PartIndex<'_>, windows: &[Window]) -> f64 {
    if index.ops.is_empty() {
        let active = activity::active_window(index).unwrap_or_default();
        let inside = windows.iter().map(|window| window.intersection(active).duration_ns() as f64);
        return inside.sum::<f64>() / active.duration_ns().max(1) as f64;
    }
    let (mut seeker, mut inside, mut all) = (Seeker::default(), 0.0, f64::MIN_POSITIVE);
    let has_kernels = index.ops.iter().any(|&op| is_kernel(index, op));
    for op in index.ops.iter().filter(|&&op| !has_kernels || is_kernel(index, op)) {
        let (ns, launched) = (work_in(op.event.window(index.part).duration_ns()), op.launch(index.part).start);
        let window = windows.get(seeker.partition_point(windows, |window| window.end <= launched));
        inside += if window.is_some_and(|window| window.start <= launched) { ns } else { 0.0 };
        all += ns;
    }
    inside / all
}

/// The share of the time between MPI's start and end that a stretch takes, if the ranks keep talking in it.
///
/// That tells a solver on the host from the set-up of a GPU program.
pub(super) fn mpi_share(index: &PartIndex<'_>, stretch: Window) -> f64 {
    let calls = index.part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter());
    if calls.filter(|call| stretch.contains(call.window())).nth(MIN_EPOCH_STEPS).is_none() {
        return 0.0;
    }
    let alive = index.part.extent().unwrap_or_default().intersection(activity::mpi_lifetime(index));
    stretch.intersection(alive).duration_ns() as f64 / alive.duration_ns().max(1) as f64
}

/// The short name of the GPU work or MPI call that takes most time in a stretch.
pub(super) fn main_item(index: &PartIndex<'_>, stretch: Window) -> String {
    let ops = launched_within(index, stretch);
    let has_kernels = ops.iter().any(|&op| is_kernel(index, op));
    let launched = ops.iter().filter(|&&op| !has_kernels || is_kernel(index, op)).map(|op| op.event.span(index.part));
    let calls = index.part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter());
    let items = launched.chain(calls.filter(|call| ops.is_empty() && stretch.contains(call.window())));
    let times = items.map(|span| (span.label, span.duration_ns() as f64)).into_grouping_map().sum();
    let main = times.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
    main.map_or(String::new(), |(label, _)| names::short_kernel(index.part.dictionary.name(label)))
}

/// The part of [`followed`] that was launched in a stretch.
pub(super) fn launched_within<'a>(index: &'a PartIndex<'_>, stretch: Window) -> &'a [GpuOp] {
    let ops = followed(index);
    let [from, to] =
        [stretch.start, stretch.end].map(|time| ops.partition_point(|op| op.launch(index.part).start < time));
    &ops[from..to.max(from)]
}

#[inline]
pub(super) fn is_kernel(index: &PartIndex<'_>, op: GpuOp) -> bool {
    matches!(index.part.dictionary.detail(op.event.span(index.part).label), Detail::Kernel(_) | Detail::Graph)
}

impl Sequence {
    /// Copies weigh nothing beside kernels, and are items only if `with_copies` or where there is no kernel.
    pub fn of_launches(index: &PartIndex<'_>, ops: &[GpuOp], with_copies: bool) -> Sequence {
        let (part, numbers, mut sequence) = (index.part, numbers(index), Sequence::empty());
        let has_kernels = ops.iter().any(|&op| is_kernel(index, op));
        let item = |&op: &GpuOp| {
            // The same kernel on each of several GPUs is one step, not several.
            let gpu = match op.event.owner(part) {
                Owner::Stream(stream) => part.process.streams[stream.index()].device.0,
                Owner::Thread(_) => 0,
            };
            let (span, is_work) = (op.event.span(part), !has_kernels || is_kernel(index, op));
            let weight = if is_work { work_in(span.duration_ns()) } else { 0.0 };
            (is_work || with_copies).then_some((numbers[span.label.index()].rotate_left(gpu), weight))
        };
        for launch in ops.chunk_by(|a, b| a.shares_launch(*b, part)) {
            if let Some((number, weight)) =
                launch.iter().filter_map(item).reduce(|a, b| (a.0.wrapping_add(b.0), a.1 + b.1))
            {
                sequence.push(launch[0].launch(part), number, weight);
            }
        }
        sequence
    }

    /// A call weighs the time until the next one, which is where the work is.
    pub fn of_mpi_calls(index: &PartIndex<'_>, within: Window) -> Sequence {
        let (dictionary, numbers, mut sequence) = (&index.part.dictionary, numbers(index), Sequence::empty());
        let is_regular =
            |name: &str| !names::starts_or_ends_mpi(name) && !POLLING.iter().any(|word| name.contains(word));
        let regular: Vec<bool> =
            dictionary.labels.iter().map(|label| is_regular(dictionary.string(label.name))).collect();
        let Some(track) = index.part.tracks_of(TrackKind::Mpi).max_by_key(|track| track.spans.len()) else {
            return sequence;
        };
        let mut calls =
            track.spans.iter().filter(|call| regular[call.label.index()] && within.contains(call.window())).peekable();
        while let Some(call) = calls.next() {
            let until = calls.peek().map_or(call.end, |next| next.start);
            sequence.push(
                call.window(),
                numbers[call.label.index()],
                Window::new(call.start, until).duration_ns() as f64,
            );
        }
        sequence
    }

    fn empty() -> Sequence {
        Sequence { windows: Vec::new(), sums: vec![0], weights: vec![0.0] }
    }

    fn push(&mut self, window: Window, number: u64, weight: f64) {
        let last = self.len();
        self.sums.push(self.sums[last].wrapping_add(number));
        self.weights.push(self.weights[last] + weight);
        self.windows.push(window);
    }

    pub fn len(&self) -> usize {
        self.windows.len()
    }

    pub fn number(&self, at: usize) -> u64 {
        self.sum(at..at + 1)
    }

    pub fn sum(&self, items: Range<usize>) -> u64 {
        self.sums[items.end].wrapping_sub(self.sums[items.start])
    }

    pub fn weight(&self, items: Range<usize>) -> f64 {
        self.weights[items.end] - self.weights[items.start]
    }

    /// The item at which this share of the work is done.
    pub fn place_of(&self, share: f64) -> usize {
        let done = share * self.weight(0..self.len());
        self.weights.partition_point(|&weight| weight <= done).saturating_sub(1)
    }
}

fn numbers(index: &PartIndex<'_>) -> Vec<u64> {
    let dictionary = &index.part.dictionary;
    // Hashing twice spreads names that differ only in their last character.
    let number = |name: &str| stable_hash(&stable_hash(name).to_string());
    dictionary.labels.iter().map(|label| number(dictionary.string(label.name))).collect()
}
