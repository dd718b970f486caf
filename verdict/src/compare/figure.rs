//! The one test that every figure takes: its ratio to the baselines' level, against a band of noise.

use std::f64::consts::SQRT_2;

use itertools::Itertools;
use warplens_analysis::numbers::{correlation, mean, median};
use warplens_analysis::thresholds::{MAX_UNEXPLAINED, MIN_ROUNDS, SHARING_COST, STALL_NS};

use super::sides::{Side, Sides};
use crate::noise::{Tolerance, in_turns, scatter};
use crate::{Change, RowVerdict};

/// A time on one side, in equal segments of the steps that are compared.
#[derive(Clone)]
pub(crate) struct Reading {
    pub points: Vec<f64>,
    /// The part of its mean that ran beside communication kernels.
    pub shared_ns: f64,
}

/// A time in the run, and in each baseline that has it.
pub(crate) struct Figure {
    /// The median of the recordings.
    pub now: Option<Reading>,
    /// The latest first, each with its place among the sides.
    pub before: Vec<(usize, Reading)>,
    /// What one stall of the host adds to it.
    pub stall_ns: f64,
    /// Its means in each round of recordings that were made in turns: now, and before.
    rounds: Vec<[f64; 2]>,
    /// The least growth that counts among those, however sure it is.
    least_growth: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub change: Change,
    /// Beyond what the card and the network explain. Zero for an added or removed row.
    pub growth: f64,
    /// So many of the figure's baselines came after its last change of speed.
    pub since_shift: usize,
}

impl Reading {
    pub fn new(points: Vec<f64>) -> Reading {
        Reading { points, shared_ns: 0.0 }
    }

    pub fn mean(&self) -> f64 {
        mean(self.points.iter().copied())
    }

    pub fn times(&self, factor: f64) -> Reading {
        Reading { points: self.points.iter().map(|point| point * factor).collect(), shared_ns: self.shared_ns * factor }
    }

    pub fn plus(mut self, other: Reading) -> Reading {
        self.points.iter_mut().zip(other.points).for_each(|(point, more)| *point += more);
        Reading { shared_ns: self.shared_ns + other.shared_ns, ..self }
    }

    /// The middle one by their means, or halfway between two.
    fn median(all: impl Iterator<Item = Reading>) -> Option<Reading> {
        let all = all.sorted_by(|a, b| a.mean().total_cmp(&b.mean())).collect_vec();
        Some(all.get(all.len() / 2)?.times(0.5).plus(all[(all.len() - 1) / 2].times(0.5)))
    }

    /// The network sets how long a communication kernel runs, so a change that its overlap can explain is expected.
    fn as_shared_as(&self, now: &Reading) -> Reading {
        let (ns, most_ns) = (self.mean().max(1.0), SHARING_COST * (now.shared_ns - self.shared_ns));
        self.times(1.0 + (now.mean() - ns).max(most_ns.min(0.0)).min(most_ns.max(0.0)) / ns)
    }

    /// How far this mean lies above `other` by chance: through scatter that both have, and through one stall.
    fn chance_excess(&self, other: &Reading, stall_ns: f64) -> (f64, f64) {
        // What both do at the same step cancels, so a growing mesh or a fixed pattern of steps is no noise.
        let mut excess = self.points.iter().zip(&other.points).map(|(own, other)| own - other).collect_vec();
        let (all_ns, count) = (scatter(&excess), excess.len() as f64);
        // Nor is a pattern that both have at different heights, such as a checkpoint that grew.
        let unrelated = (1.0 - correlation(&self.points, &other.points).max(0.0).powi(2)).max(0.0).sqrt();
        let shared_ns = all_ns.min(SQRT_2 * unrelated * scatter(&self.points).min(scatter(&other.points)));
        // A step can straddle two segments. What recurs in others is no stall.
        let worst = excess.windows(2).map(|pair| pair[0] + pair[1]).position_max_by(f64::total_cmp);
        let stalled = worst.map_or(Vec::new(), |at| excess.drain(at..at + 2).collect());
        let next = excess.into_iter().reduce(f64::max).or(stalled.iter().copied().reduce(f64::min)).unwrap_or(0.0);
        let stalled_ns = stalled.iter().map(|point| (point - next).max(0.0)).sum::<f64>() / count;
        (shared_ns, (all_ns - shared_ns).min(stalled_ns + stall_ns))
    }
}

impl Figure {
    /// `read` is given each side with its place.
    pub fn of<'a>(sides: &Sides<'a>, read: impl Fn(usize, &Side<'a>) -> Option<Reading>) -> Figure {
        let readings = sides.all.iter().enumerate().map(|(at, side)| Some((at, read(at, side)?))).collect_vec();
        let mean_at = |at: usize| readings[at].as_ref().map(|(_, reading)| reading.mean().max(1.0));
        let rounds = sides.pairs.iter().filter_map(|&(now, before)| Some([mean_at(now)?, mean_at(before)?])).collect();
        let mut readings = readings.into_iter();
        let now = Reading::median(readings.by_ref().take(sides.reference).flatten().map(|(_, reading)| reading));
        let stall_ns = STALL_NS * sides.run().scale / sides.run().length().max(1.0);
        Figure { now, before: readings.flatten().collect(), stall_ns, rounds, least_growth: sides.least_growth() }
    }

    pub fn judge(&self, tolerance: Tolerance) -> Outcome {
        self.judge_on_card(tolerance, |_| 1.0)
    }

    /// `card` gives the factor by which the side at a place would be slower on the run's card.
    pub fn judge_on_card(&self, tolerance: Tolerance, card: impl Fn(usize) -> f64) -> Outcome {
        if let Some(outcome) = self.judge_rounds() {
            return outcome;
        }
        // Copies of one pair measure no noise, but neither did a machine get between them.
        let most = if self.rounds.len() >= MIN_ROUNDS { MAX_UNEXPLAINED } else { f64::MAX };
        let tolerance = Tolerance { assumed: tolerance.assumed.min(most), ..tolerance };
        let expect = |(at, old): &(usize, Reading)| old.times(card(*at)).as_shared_as(self.now.as_ref().unwrap_or(old));
        let expected = self.before.iter().map(expect).collect_vec();
        let level = tolerance.level(&expected.iter().map(|old| old.mean().max(1.0).ln()).collect_vec());
        let peers = self.before.iter().take(level.peers).map(|(_, old)| old.mean());
        let (ns, baseline_ns) = (self.now.as_ref().map(Reading::mean), (level.peers > 0).then(|| median(peers)));
        let Some((now, expected)) = self.now.as_ref().zip(Reading::median(expected.into_iter().take(level.peers)))
        else {
            let verdict = if ns.is_some() { RowVerdict::Added } else { RowVerdict::Removed };
            let change = Change { ns, baseline_ns, band: tolerance.floor, verdict };
            return Outcome { change, growth: 0.0, since_shift: level.since_shift };
        };

        let [now_ns, expected_ns, raw_ns] =
            [now.mean(), expected.mean(), baseline_ns.unwrap_or(0.0)].map(|ns| ns.max(1.0));
        let (slower, faster) = if now_ns > expected_ns { (now, &expected) } else { (&expected, now) };
        let ((scatter_ns, stall_ns), least_ns) = (slower.chance_excess(faster, self.stall_ns), now_ns.min(expected_ns));
        let net_band = level.band.hypot(scatter_ns / least_ns) + stall_ns / least_ns;
        // The band that is shown is the one around the baselines' own time, in the direction of the change.
        let explained = if now_ns > raw_ns { expected_ns / raw_ns } else { raw_ns / expected_ns };
        let band = ((1.0 + net_band) * explained - 1.0).max(net_band / 2.0);
        let change = Change { ns, baseline_ns, band, verdict: RowVerdict::of(now_ns / raw_ns, band) };
        Outcome { change, growth: now_ns / expected_ns - 1.0, since_shift: level.since_shift }
    }

    /// The rounds measure all noise, that of cards and stalls too, so nothing is assumed.
    pub fn judge_rounds(&self) -> Option<Outcome> {
        let (ratio, band) = in_turns(&self.rounds.iter().map(|[now, before]| (now / before).ln()).collect_vec())?;
        let baseline_ns = mean(self.rounds.iter().map(|[_, before]| before.ln())).exp();
        let verdict = RowVerdict::of(ratio, band.max(self.least_growth));
        let change = Change { ns: Some(ratio * baseline_ns), baseline_ns: Some(baseline_ns), band, verdict };
        Some(Outcome { change, growth: ratio - 1.0, since_shift: self.before.len() })
    }

    /// Its growth over the slowest of the latest `count` baselines, with no excuse but a stall's few milliseconds.
    pub fn growth_over_all(&self, count: usize) -> Option<f64> {
        let slowest_ns = self.before.iter().take(count).map(|(_, old)| old.mean()).reduce(f64::max)?.max(1.0);
        let ns = self.now.as_ref()?.mean();
        (ns - slowest_ns > self.stall_ns).then_some(ns / slowest_ns - 1.0)
    }
}

impl Outcome {
    pub fn has_moved(&self) -> bool {
        self.change.verdict != RowVerdict::Unchanged
    }
}
