//! Tells a solver's iterations inside each step from steps between two outputs.
//!
//! Both are bursts of one pattern with other work between them. Output comes after a fixed, usually round number of
//! steps. A step's own work comes before its first iteration too, and a solver's count varies.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use warplens_profile::Window;

use super::sequence::Sequence;
use crate::numbers::{mean, median, sample_deviation};
use crate::thresholds::{
    MAX_EPOCHS, MAX_SOLVER_SPREAD, MAX_STAGES, MIN_EPOCH_STEPS, MIN_ROUNDS, MOST, PAUSE_FACTOR, SLIGHT,
};

/// How many gaps are looked into.
const MAX_GAPS: usize = 32;

pub(super) enum Nesting {
    /// The rounds are the steps, as far as anything shows.
    Alone,
    /// The rounds are the steps, and some have more to do.
    WithExtras,
    /// The rounds lie inside these steps.
    Inside(Vec<Range<usize>>),
}

pub(super) fn classify(sequence: &Sequence, rounds: &[Range<usize>]) -> Nesting {
    let chunks = rounds.chunk_by(|a, b| a.end == b.start);
    let (bursts, sizes): (Vec<Range<usize>>, Vec<usize>) =
        chunks.map(|burst| (burst[0].start..burst[burst.len() - 1].end, burst.len())).unzip();
    let [first, second, .., last] = &bursts[..] else { return Nesting::Alone };
    let gaps = || bursts.windows(2).map(|pair| pair[0].end..pair[1].start);
    let gap = first.end..second.start;
    let same = |(a, b): &(usize, usize)| sequence.number(*a) == sequence.number(*b);
    let before = (0..first.start).rev().zip(gap.clone().rev()).take_while(same).count();
    let after = (last.end..sequence.len()).zip(gap.clone()).take_while(same).count();
    // Then it is the end of one step and the start of the next, as around the layers of a network.
    let is_split = (1..gap.len()).contains(&before) && before + after >= gap.len() && sizes.iter().all_equal();
    if !is_split && !are_own_work(sequence, rounds[0].clone(), gaps().step_by(bursts.len().div_ceil(MAX_GAPS))) {
        return Nesting::Alone;
    }

    // The first and last burst may be partial.
    let inner = &sizes[1..sizes.len() - 1];
    let size = median(inner.iter().map(|&size| size as f64)) as usize;
    // Output at even intervals of simulated time can come a step early or late.
    let slack = usize::from(size >= MIN_EPOCH_STEPS);
    let alike = inner.iter().filter(|&&own| own.abs_diff(size) <= slack).count();
    let is_fixed = alike as f64 >= MOST * inner.len() as f64;
    // Output may come before the first step, but then it comes after the last one too.
    let leads = before > 0 && (before, after) != (gap.len(), gap.len());
    let between: f64 = gaps().map(|gap| sequence.weight(gap)).sum();
    let is_light = between < SLIGHT * sequence.weight(first.start..last.end);

    let are_epochs = size >= MIN_EPOCH_STEPS && bursts.len() <= if is_fixed { MAX_EPOCHS } else { MAX_EPOCHS / 2 };
    let is_output = is_fixed && size > MAX_STAGES && !leads && (size.is_multiple_of(5) || is_light);
    let counts: Vec<f64> = inner.iter().map(|&size| size as f64).collect();
    let is_irregular = !is_fixed && sample_deviation(&counts) > MAX_SOLVER_SPREAD * mean(counts.iter().copied());
    if !is_split && (are_epochs || is_output || is_irregular) {
        return Nesting::WithExtras;
    }
    let earliest = std::iter::once(0).chain(bursts.iter().map(|burst| burst.end));
    let starts = bursts.iter().zip(earliest).map(|(burst, earliest)| burst.start.saturating_sub(before).max(earliest));
    let end = last.end + after.min(gap.len() - before);
    Nesting::Inside(starts.chain([end]).tuple_windows().map(|(start, end)| start..end).collect())
}

/// Joins equal rounds into steps, if the host pauses after every few and so shows them to be stages.
pub(super) fn join_stages(rounds: Vec<Window>) -> Vec<Window> {
    let pace: Vec<f64> =
        rounds.windows(2).map(|pair| Window::new(pair[0].start, pair[1].start).duration_ns() as f64).collect();
    let pauses_last = |stages: &[f64]| {
        stages.split_last().is_some_and(|(last, others)| others.iter().all(|other| *last > PAUSE_FACTOR * other))
    };
    let fits = |&stages: &usize| {
        let steps = pace.chunks_exact(stages);
        let misfits = steps.clone().filter(|step| !pauses_last(step)).nth(steps.len() / 10 + 1);
        rounds.len() >= stages * MIN_ROUNDS
            && misfits.is_none()
            && steps.take(MIN_ROUNDS).filter(|step| pauses_last(step)).count() > 1
    };
    // A pause after every fifth or tenth round is output.
    match (2..10).filter(|&stages| stages != 5).find(fits) {
        Some(stages) => rounds.chunks_exact(stages).map(|step| step[0].hull(step[stages - 1])).collect(),
        None => rounds,
    }
}

/// Whether most gaps hold the same items, however often each, and among them one that a `round` lacks.
fn are_own_work(sequence: &Sequence, round: Range<usize>, gaps: impl Iterator<Item = Range<usize>>) -> bool {
    let items = |range: Range<usize>| range.map(|at| sequence.number(at)).dedup().collect::<BTreeSet<u64>>();
    let (in_round, kinds) = (items(round), gaps.counts_by(items));
    let all: usize = kinds.values().sum();
    kinds.iter().any(|(kind, count)| count * 2 > all && !kind.is_subset(&in_round))
}
