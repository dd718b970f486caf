//! The loop that holds most of the work in a sequence.
//!
//! Steps are stretches with the same items in any order, because a solver may sweep x then z in one step and z then x
//! in the next. Where loops nest, [`super::nested`] says which is the step.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use warplens_profile::Window;

use super::nested::{self, Nesting};
use super::sequence::{Sequence, is_kernel, launched_within};
use crate::index::{GpuOp, PartIndex};
use crate::thresholds::{MAIN_LOOP_SHARE, MAX_STAGES, MIN_ROUNDS, PHASE_SHARE, SLIGHT};

/// Each trial reads the whole sequence.
const MAX_TRIALS_AT_A_PLACE: usize = 6;

#[derive(Clone, Copy, PartialEq)]
struct Pattern {
    length: usize,
    sum: u64,
}

struct Loop {
    /// The items of each step.
    steps: Vec<Range<usize>>,
    weight: f64,
    fit: Fit,
}

/// How well a pattern accounts for the stretch of its loop.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// Nearly every step is the pattern.
    Exact,
    /// Between some steps lies output, or another occasional cost.
    WithExtras,
    /// The pattern is an inner loop, which each step runs.
    Around,
    /// It leaves holes, and may match by chance.
    Loose,
}

/// Each step of the launches in a stretch or, failing that, of its MPI calls, from the first to the last.
pub(super) fn find(index: &PartIndex<'_>, within: Window) -> Vec<Window> {
    let by_launches = in_launches(index, launched_within(index, within));
    if !by_launches.is_empty() {
        return by_launches;
    }
    let calls = Sequence::of_mpi_calls(index, within);
    best_loop(&calls).map_or(Vec::new(), |found| windows(&calls, &found))
}

/// Copies come and go with paging and output, so the loop is sought in the kernels. But a copy can be all that tells
/// a step from its stages.
fn in_launches(index: &PartIndex<'_>, ops: &[GpuOp]) -> Vec<Window> {
    let kernels = Sequence::of_launches(index, ops, false);
    let Some(found) = best_loop(&kernels) else { return Vec::new() };
    if found.fit == Fit::Exact && ops.iter().any(|&op| !is_kernel(index, op)) {
        let all = Sequence::of_launches(index, ops, true);
        let is_the_step = |outer: &Loop| {
            let stages = (found.steps.len() as f64 / outer.steps.len() as f64).round() as usize;
            matches!(outer.fit, Fit::Exact | Fit::Around)
                && (2..=MAX_STAGES).contains(&stages)
                && is_same_work(outer.weight, found.weight)
        };
        if let Some(outer) = best_loop(&all).filter(is_the_step) {
            return windows(&all, &outer);
        }
    }
    windows(&kernels, &found)
}

fn windows(sequence: &Sequence, found: &Loop) -> Vec<Window> {
    let window = |items: &Range<usize>| {
        let start = sequence.windows[items.start].start;
        Window::new(start, sequence.windows[items.end - 1].end.max(start + 1))
    };
    let mut steps: Vec<Window> = found.steps.iter().map(window).collect();
    steps.dedup_by(|next, kept| next.start <= kept.start);
    let steps = if found.fit == Fit::Exact { nested::join_stages(steps) } else { steps };
    if steps.len() < MIN_ROUNDS { Vec::new() } else { steps }
}

fn best_loop(sequence: &Sequence) -> Option<Loop> {
    let mut loops: Vec<Loop> =
        patterns(sequence).into_iter().filter_map(|pattern| Loop::of(sequence, pattern)).collect();
    let heaviest = loops.iter().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
    let (end, weight) = (heaviest.steps.last()?.end, heaviest.weight);
    // Set-up comes first, so a later loop wins with half the work.
    let is_later = |other: &Loop| other.steps[0].start >= end && other.weight >= weight / 2.0;
    if loops.iter().any(is_later) {
        loops.retain(is_later);
    }
    let most = loops.iter().map(|found| found.weight).fold(0.0, f64::max);
    loops.retain(|found| is_same_work(found.weight, most));

    if loops.iter().any(|found| found.fit != Fit::Loose) {
        loops.retain(|found| found.fit != Fit::Loose);
    }

    // The outermost is the step, unless it is only several steps in a row, or those between two outputs.
    loops.sort_by_key(|found| (found.steps.len(), Reverse(found.weight as u64), found.fit != Fit::Exact));
    loops.dedup_by_key(|found| found.steps.len());
    loops.into_iter().reduce(|best, finer| {
        // A loop around another has at most half its steps. One with more has only missed some.
        let explains_more = finer.fit == Fit::Around
            && finer.steps.len() < 2 * best.steps.len()
            && finer.weight >= (1.0 - SLIGHT) * best.weight;
        if matches!(finer.fit, Fit::Exact | Fit::WithExtras) || explains_more { finer } else { best }
    })
}

impl Loop {
    fn of(sequence: &Sequence, pattern: Pattern) -> Option<Loop> {
        let (mut tiles, mut at) = (Vec::new(), 0);
        while at + pattern.length <= sequence.len() {
            let fits = Pattern::at(sequence, at, pattern.length) == pattern;
            tiles.extend(fits.then_some(at..at + pattern.length));
            at += if fits { pattern.length } else { 1 };
        }
        let stretch = tiles.first()?.start..tiles.last()?.end;
        let covered = (tiles.len() * pattern.length) as f64 / stretch.len() as f64;
        let holes = tiles.windows(2).filter(|pair| pair[0].end != pair[1].start).count();
        let (steps, fit) = match nested::classify(sequence, &tiles) {
            Nesting::Inside(outer) => (outer, Fit::Around),
            Nesting::WithExtras => (tiles, Fit::WithExtras),
            Nesting::Alone if holes as f64 <= PHASE_SHARE / 2.0 * tiles.len() as f64 => (tiles, Fit::Exact),
            // An irregular solver has no outer step that two runs would agree on, but its iteration is one.
            Nesting::Alone if holes * MAX_STAGES < tiles.len() && covered > 0.5 => (tiles, Fit::WithExtras),
            Nesting::Alone => (tiles, Fit::Loose),
        };
        let weight = match fit {
            Fit::WithExtras => sequence.weight(stretch),
            _ => steps.iter().map(|step| sequence.weight(step.clone())).sum(),
        };
        // A pattern that leaves most of its own stretch unexplained has matched by chance.
        let is_real = steps.len() >= MIN_ROUNDS && (fit != Fit::Loose || covered >= MAIN_LOOP_SHARE);
        is_real.then_some(Loop { steps, weight, fit })
    }
}

impl Pattern {
    fn at(sequence: &Sequence, start: usize, length: usize) -> Pattern {
        Pattern { length, sum: sequence.sum(start..start + length) }
    }

    fn is_multiple_of(self, unit: Pattern) -> bool {
        self.length.is_multiple_of(unit.length) && unit.sum.wrapping_mul((self.length / unit.length) as u64) == self.sum
    }
}

/// The shortest patterns that come twice in a row at a few places, their equal parts, and the heaviest item alone.
fn patterns(sequence: &Sequence) -> Vec<Pattern> {
    // Odd shares, so that they do not all fall on the same point of a step.
    let by_work = [0.113, 0.293, 0.517, 0.731, 0.859, 0.991].map(|share| sequence.place_of(share));
    let mut patterns: Vec<Pattern> = Vec::new();
    for place in by_work.into_iter().chain([sequence.len() / 5]) {
        let mut here: Vec<Pattern> = Vec::new();
        for length in 1..=(sequence.len() - place) / 2 {
            let pattern = Pattern::at(sequence, place, length);
            if pattern == Pattern::at(sequence, place + length, length)
                && !here.iter().any(|&unit| pattern.is_multiple_of(unit))
            {
                here.push(pattern);
                if here.len() == MAX_TRIALS_AT_A_PLACE {
                    break;
                }
            }
        }
        for pattern in here.into_iter().flat_map(|pattern| equal_parts(sequence, place..place + pattern.length)) {
            if !patterns.contains(&pattern) {
                patterns.push(pattern);
            }
        }
    }
    patterns.extend(heaviest_item(sequence).filter(|item| !patterns.contains(item)));
    patterns
}

/// The stretch itself, and its half, third and quarter where each item's count divides so.
fn equal_parts(sequence: &Sequence, items: Range<usize>) -> Vec<Pattern> {
    let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
    items.clone().for_each(|at| *counts.entry(sequence.number(at)).or_default() += 1);
    let part = |parts: usize| {
        let terms = counts.iter().map(|(number, count)| number.wrapping_mul((count / parts) as u64));
        Pattern { length: items.len() / parts, sum: terms.fold(0, u64::wrapping_add) }
    };
    (1..=4).filter(|&parts| counts.values().all(|count| count.is_multiple_of(parts))).map(part).collect()
}

/// It marks the steps of a loop in which no two are alike.
fn heaviest_item(sequence: &Sequence) -> Option<Pattern> {
    let mut weights: FxHashMap<u64, f64> = FxHashMap::default();
    (0..sequence.len()).for_each(|at| *weights.entry(sequence.number(at)).or_default() += sequence.weight(at..at + 1));
    let (sum, _) = weights.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))?;
    Some(Pattern { length: 1, sum })
}

/// Two loops are two views of the same if what one lacks of the other's work is too little for a phase.
fn is_same_work(weight: f64, other: f64) -> bool {
    weight >= (1.0 - PHASE_SHARE) * other
}
