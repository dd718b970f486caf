//! Whether a change is real: beyond the spread of the baselines, and beyond its own scatter inside the runs.
//!
//! It works on logarithms, so that twice and half are equally far, and swapping the sides swaps the verdict.

use itertools::Itertools;
use warplens_analysis::measure::Course;
use warplens_analysis::numbers::{median, sample_deviation};

use super::{Change, RowVerdict};

/// A band is this many deviations between runs, or this many standard errors inside them.
const DEVIATIONS: f64 = 4.0;
pub(super) const STANDARD_ERRORS: f64 = 3.0;
/// A few baselines often agree by chance, so the band of one baseline weighs as much as this many more of them.
const ASSUMED_WEIGHT: f64 = 2.0;
/// A baseline is odd if it is this many times as far from their median as is usual among them.
const ODD_FACTOR: f64 = 5.0;

/// Both are growths: 0.03 is 3% more.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    /// The narrowest band.
    pub floor: f64,
    /// The band with one baseline. Further baselines outweigh it.
    pub unmeasured: f64,
}

/// A figure in one baseline.
#[derive(Clone, Copy)]
pub(super) struct Before {
    pub course: Course,
    /// What the same code would take in the run's circumstances, such as its card, as a factor.
    pub expected: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub change: Change,
    /// Beyond what the circumstances explain. Zero for an added or removed row.
    pub growth: f64,
    /// A bit for each of the first 64 baselines that was too far from the others to count.
    pub odd: u64,
}

impl Tolerance {
    pub fn at_least(self, floor: f64) -> Tolerance {
        Tolerance { floor: self.floor.max(floor), unmeasured: self.unmeasured.max(floor) }
    }

    pub fn judge(self, now: Option<Course>, all: &[Before]) -> Outcome {
        let usual = self.without_odd(self.since_last_change(all));
        let before: Vec<Before> = usual.iter().map(|&at| all[at]).collect();
        let odd = (0..all.len().min(64)).filter(|at| !usual.contains(at)).map(|at| 1 << at).sum();
        let baseline_ns = (!before.is_empty()).then(|| median(before.iter().map(|one| one.course.mean())));
        let ns = now.map(|now| now.mean());
        let Some((now, raw_ns)) = now.zip(baseline_ns.map(|ns| ns.max(1.0))) else {
            let verdict = if ns.is_some() { RowVerdict::Added } else { RowVerdict::Removed };
            return Outcome { change: Change { ns, baseline_ns, band: self.floor, verdict }, growth: 0.0, odd };
        };

        let expected: Vec<Course> = before.iter().map(|one| one.course.times(one.expected)).collect();
        let (now_ns, expected_ns) = (now.mean().max(1.0), median(expected.iter().map(Course::mean)).max(1.0));
        let scatter = STANDARD_ERRORS * now.error_against(&expected) / now_ns.min(expected_ns);
        let net_band = self.floor.max(self.between_runs(&before)).max(scatter);

        // The band that is shown is the one around the baselines' own time, in the direction of the change.
        let (is_slower, explained) = (now_ns > raw_ns, expected_ns / raw_ns);
        let band = ((1.0 + net_band) * if is_slower { explained } else { 1.0 / explained } - 1.0).max(net_band / 2.0);
        let verdict = match now_ns.max(raw_ns) / now_ns.min(raw_ns) - 1.0 > band {
            false => RowVerdict::Unchanged,
            true if is_slower => RowVerdict::Regressed,
            true => RowVerdict::Improved,
        };
        Outcome { change: Change { ns, baseline_ns, band, verdict }, growth: now_ns / expected_ns - 1.0, odd }
    }

    /// The latest baselines, if two or more of them agree and all older ones lie at another level.
    fn since_last_change(self, all: &[Before]) -> &[Before] {
        let extremes = |group: &[Before]| group.iter().map(Before::log).minmax().into_option().unwrap_or_default();
        let is_change = |&at: &usize| {
            let ((low, high), (old_low, old_high)) = (extremes(&all[..at]), extremes(&all[at..]));
            let least =
                (ODD_FACTOR * (high - low).max(old_high - old_low)).max(self.unmeasured.max(self.floor).ln_1p());
            (low - old_high).max(old_low - high) > least
        };
        &all[..(2..all.len()).find(is_change).unwrap_or(all.len())]
    }

    /// The indexes of the usual ones, so that one odd run neither widens the band nor moves its centre.
    fn without_odd(self, all: &[Before]) -> Vec<usize> {
        let centre = median(all.iter().map(Before::log));
        let distance = |one: &Before| (one.log() - centre).abs();
        let limit = (ODD_FACTOR * median(all.iter().map(distance))).max(self.unmeasured.max(self.floor).ln_1p());
        all.iter().positions(|one| distance(one) <= limit).collect()
    }

    fn between_runs(self, before: &[Before]) -> f64 {
        let mut logs: Vec<f64> = before.iter().map(Before::log).collect();
        // Copies of one file measure no noise.
        logs.sort_by(f64::total_cmp);
        logs.dedup();
        let count = logs.len().max(1) as f64;
        // The baselines' centre is itself uncertain.
        let measured = DEVIATIONS * sample_deviation(&logs) * (1.0 + 1.0 / count).sqrt();
        let squares = ASSUMED_WEIGHT * self.unmeasured.ln_1p().powi(2) + (count - 1.0) * measured.powi(2);
        (squares / (ASSUMED_WEIGHT + count - 1.0)).sqrt().exp_m1()
    }
}

impl Before {
    pub fn plain(course: Course) -> Before {
        Before { course, expected: 1.0 }
    }

    fn log(&self) -> f64 {
        (self.course.mean() * self.expected).max(1.0).ln()
    }
}

impl Outcome {
    pub fn has_moved(&self) -> bool {
        self.change.verdict != RowVerdict::Unchanged
    }
}
