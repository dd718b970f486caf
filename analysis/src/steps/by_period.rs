//! The step as the period of the kernels and copies.
//!
//! Steps are stretches with the same launches in any order, because a solver may sweep x then z in one step
//! and z then x in the next. Each launch gets a random number, so equal sums mean equal launches.

use std::collections::BTreeMap;

use warplens_profile::{Detail, Window, stable_hash};

use super::{FINER_COUNT_FACTOR, FINER_KEPT_SHARE};
use crate::index::{GpuOp, PartIndex};

/// Each trial reads the whole sequence.
const MAX_TRIALS_AT_A_PLACE: usize = 6;
const MIN_STEPS: usize = 3;
const MAX_OUTPUTS: usize = 10;
const MIN_COVERED_SHARE: f64 = 0.4;

/// Threads interleave differently from step to step, so the period is sought in the one with most kernels.
pub(super) fn followed<'a>(index: &'a PartIndex<'_>) -> &'a [GpuOp] {
    let is_kernel = |op: &&GpuOp| {
        matches!(index.part.dictionary.detail(op.event.span(index.part).label), Detail::Kernel(_) | Detail::Graph)
    };
    let all = index.ops_by_launcher().map(|(_, ops)| ops);
    all.max_by_key(|ops| (ops.iter().filter(is_kernel).count(), ops.len())).unwrap_or_default()
}

/// Each step, from its first launch to its last. Empty if nothing repeats.
pub(super) fn find(index: &PartIndex<'_>) -> Vec<Window> {
    let ops = followed(index);
    let sequence = Sequence::new(index, ops);
    let Some(tiling) = sequence.best_tiling() else { return Vec::new() };
    let step = |&first: &usize| {
        let last = ops[sequence.first_ops[first + tiling.pattern.length - 1] as usize];
        let start = ops[sequence.first_ops[first] as usize].launch(index.part).start;
        Window::new(start, last.launch(index.part).end.max(start + 1))
    };
    let mut steps: Vec<Window> = tiling.starts.iter().map(step).collect();
    steps.dedup_by(|next, kept| next.start <= kept.start);
    if steps.len() < MIN_STEPS { Vec::new() } else { steps }
}

/// The launches of one thread. `sums` and `elapsed_ns` are running totals that begin with zero.
struct Sequence {
    first_ops: Vec<u32>,
    sums: Vec<u64>,
    elapsed_ns: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
struct Pattern {
    length: usize,
    sum: u64,
}

impl Pattern {
    fn is_multiple_of(self, unit: Pattern) -> bool {
        self.length.is_multiple_of(unit.length) && unit.sum.wrapping_mul((self.length / unit.length) as u64) == self.sum
    }
}

struct Tiling {
    pattern: Pattern,
    starts: Vec<usize>,
    /// The mean of its shares of the launches and of their time, since either alone can be swamped by start-up.
    covered: f64,
}

impl Sequence {
    fn new(index: &PartIndex<'_>, ops: &[GpuOp]) -> Sequence {
        let (part, dictionary) = (index.part, &index.part.dictionary);
        // Hashing twice spreads names that differ only in their last character.
        let number = |name: &str| stable_hash(&stable_hash(name).to_string());
        let numbers: Vec<u64> = dictionary.labels.iter().map(|label| number(dictionary.string(label.name))).collect();
        let mut sequence = Sequence { first_ops: Vec::new(), sums: vec![0], elapsed_ns: vec![0.0] };
        let (mut first, mut sum, mut elapsed_ns) = (0, 0u64, 0.0);
        for launch in ops.chunk_by(|a, b| a.shares_launch(*b, part)) {
            for span in launch.iter().map(|op| op.event.span(part)) {
                sum = sum.wrapping_add(numbers[span.label.index()]);
                elapsed_ns += span.duration_ns() as f64;
            }
            sequence.first_ops.push(first);
            sequence.sums.push(sum);
            sequence.elapsed_ns.push(elapsed_ns);
            first += launch.len() as u32;
        }
        sequence
    }

    fn len(&self) -> usize {
        self.first_ops.len()
    }

    fn pattern_at(&self, start: usize, length: usize) -> Pattern {
        Pattern { length, sum: self.sums[start + length].wrapping_sub(self.sums[start]) }
    }

    fn best_tiling(&self) -> Option<Tiling> {
        let tilings = self.patterns().into_iter().map(|pattern| self.tile(pattern));
        let tilings: Vec<Tiling> =
            tilings.filter(|tiling| tiling.starts.len() >= MIN_STEPS && tiling.covered >= MIN_COVERED_SHARE).collect();
        let widest = tilings.iter().map(|tiling| tiling.covered).fold(0.0, f64::max);
        let mut close: Vec<Tiling> =
            tilings.into_iter().filter(|tiling| tiling.covered >= FINER_KEPT_SHARE * widest).collect();
        close.sort_by(|a, b| b.covered.total_cmp(&a.covered).then(a.pattern.length.cmp(&b.pattern.length)));
        // The stages of a step, or a solver's iterations, leave out what the step does once, so they lose. A step
        // would lose in the same way to the period of its output, but that comes only a few times in a run.
        close.into_iter().reduce(|best, other| {
            let is_output =
                best.starts.len() <= MAX_OUTPUTS && other.starts.len() >= FINER_COUNT_FACTOR * best.starts.len();
            let is_finer = is_output || best.pattern.is_multiple_of(other.pattern);
            if is_finer { other } else { best }
        })
    }

    /// The shortest patterns that come twice in a row at a few places, and their equal parts.
    fn patterns(&self) -> Vec<Pattern> {
        let mut patterns: Vec<Pattern> = Vec::new();
        for place in [2, 4, 5, 7].map(|tenths| self.len() / 10 * tenths) {
            let mut here: Vec<Pattern> = Vec::new();
            for length in 1..=(self.len() - place) / 2 {
                let pattern = self.pattern_at(place, length);
                if pattern == self.pattern_at(place + length, length)
                    && !here.iter().any(|&unit| pattern.is_multiple_of(unit))
                {
                    here.push(pattern);
                    if here.len() == MAX_TRIALS_AT_A_PLACE {
                        break;
                    }
                }
            }
            for pattern in here.into_iter().flat_map(|pattern| self.equal_parts(place, pattern.length)) {
                if !patterns.contains(&pattern) {
                    patterns.push(pattern);
                }
            }
        }
        patterns
    }

    /// The stretch itself, and its half, third and quarter where each launch's count divides so.
    fn equal_parts(&self, start: usize, length: usize) -> Vec<Pattern> {
        let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
        (start..start + length).for_each(|at| *counts.entry(self.pattern_at(at, 1).sum).or_default() += 1);
        let part = |parts: usize| {
            let terms = counts.iter().map(|(number, count)| number.wrapping_mul((count / parts) as u64));
            Pattern { length: length / parts, sum: terms.fold(0, u64::wrapping_add) }
        };
        (1..=4).filter(|&parts| counts.values().all(|count| count.is_multiple_of(parts))).map(part).collect()
    }

    fn tile(&self, pattern: Pattern) -> Tiling {
        let (mut starts, mut at, mut covered_ns) = (Vec::new(), 0, 0.0);
        while at + pattern.length <= self.len() {
            if self.pattern_at(at, pattern.length) == pattern {
                starts.push(at);
                covered_ns += self.elapsed_ns[at + pattern.length] - self.elapsed_ns[at];
                at += pattern.length;
            } else {
                at += 1;
            }
        }
        let launch_share = (starts.len() * pattern.length) as f64 / self.len() as f64;
        Tiling { pattern, starts, covered: (launch_share + covered_ns / self.elapsed_ns[self.len()].max(1.0)) / 2.0 }
    }
}
