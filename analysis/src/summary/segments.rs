//! A figure through a loop's steady steps, in a few numbers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::numbers::mean;

/// The figure's mean for one step, in each of some equal stretches of the steps. Nothing is trimmed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Segments {
    points: Vec<f32>,
}

impl Segments {
    pub const MAX: usize = 16;

    /// `values` are those of the steps that have any, among `steps`.
    pub(crate) fn of(values: impl Iterator<Item = (u32, f64)>, steps: usize) -> Segments {
        let mut sums = vec![0.0; steps.min(Segments::MAX)];
        let width = sums.len() as f64 / steps as f64;
        for (step, value) in values {
            // A step on an edge counts in part for either side.
            let from = f64::from(step) * width;
            let at = from as u32;
            let inside = width.min(f64::from(at) + 1.0 - from);
            sums.iter_mut()
                .skip(at as usize)
                .zip([inside, width - inside])
                .for_each(|(sum, part)| *sum += value * part);
        }
        Segments { points: sums.into_iter().map(|sum| sum as f32).collect() }
    }

    pub(crate) fn add(&mut self, other: &Segments) {
        if self.points.is_empty() {
            return self.clone_from(other);
        } else if self.points.len() == other.points.len() {
            return self.points.iter_mut().zip(&other.points).for_each(|(point, more)| *point += more);
        }
        let more = other.between(0.0..1.0, self.points.len());
        self.points.iter_mut().zip(more).for_each(|(point, more)| *point += more as f32);
    }

    pub(crate) fn times(&self, factor: f64) -> Segments {
        Segments { points: self.points.iter().map(|point| point * factor as f32).collect() }
    }

    pub fn mean(&self) -> f64 {
        mean(self.points.iter().map(|&point| point.into()))
    }

    /// Cuts a stretch anew into `count` segments. `shares` go from 0 to 1.
    pub fn between(&self, shares: Range<f64>, count: usize) -> Vec<f64> {
        let [from, to] = [shares.start, shares.end].map(|share| share * self.points.len() as f64);
        let width = (to - from) / count as f64;
        let segment = |start: f64| {
            let overlap = |at: f64| ((start + width).min(at + 1.0) - start.max(at)).max(0.0);
            (0..).zip(&self.points).map(|(at, &point)| f64::from(point) * overlap(at.into())).sum::<f64>()
        };
        (0..count).map(|at| segment(from + at as f64 * width) / width.max(f64::MIN_POSITIVE)).collect()
    }
}

/// How a large row went through the steady steps, on the average rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OverSteps {
    pub ns: Segments,
    /// `None` if each step makes as many.
    pub calls: Option<Segments>,
    /// With several ranks, the one that spends most.
    pub busiest: Option<OnRank>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnRank {
    pub rank: u32,
    pub ns: Segments,
}

impl OnRank {
    pub(crate) fn busier(a: Option<OnRank>, b: Option<OnRank>) -> Option<OnRank> {
        a.into_iter().chain(b).reduce(|a, b| if b.ns.mean() > a.ns.mean() { b } else { a })
    }
}

#[test]
fn no_time_is_lost_in_any_cut() {
    for steps in [1, 7, 16, 39, 1000] {
        let spikes = (0..steps as u32).step_by(5).map(|step| (step, 100.0));
        let (segments, expected) = (Segments::of(spikes.clone(), steps), 100.0 * spikes.count() as f64 / steps as f64);
        let halves = [0.0..0.5, 0.5..1.0].map(|half| mean(segments.between(half, 3)));
        assert!((segments.mean() - expected).abs() < 1e-4 && (mean(halves) - expected).abs() < 1e-4, "{steps}");
    }
}
