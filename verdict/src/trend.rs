//! Where a figure shifted over commits, and where it drifts.

use std::ops::Range;

use warplens_analysis::numbers::median;
use warplens_analysis::thresholds::{DRIFT_GATES, MAX_UNEXPLAINED};

use crate::noise::Tolerance;

/// Levels are medians of this many neighbours, so that one odd run is no shift.
const NEIGHBOURS: usize = 5;
/// Fewer runs say too little about a slope.
const MIN_POINTS_FOR_DRIFT: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trend {
    /// The growth that noise explains: 0.03 is 3% more.
    pub band: f64,
    /// They cover all points. Each begins with a shift, unless it is the first of its section.
    pub stretches: Vec<Stretch>,
}

/// Runs with no sudden change among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub points: Range<usize>,
    /// Its level at its start.
    pub level: f64,
    /// The change from the end of the stretch before.
    pub shift: Option<f64>,
    /// The change from its start to its end, if that is more than noise.
    pub drift: Option<f64>,
}

impl Stretch {
    /// Its level at its end.
    pub fn end_level(&self) -> f64 {
        self.level * (1.0 + self.drift.unwrap_or(0.0))
    }
}

impl Trend {
    /// For values that were measured by one method after another. Where two sections meet, nothing counts as a shift.
    pub fn of_sections(sections: impl Iterator<Item = Vec<f64>>, floor: f64) -> Trend {
        let mut whole = Trend::default();
        for Trend { band, stretches } in sections.map(|values| Trend::of(&values, floor)) {
            let first = whole.stretches.last().map_or(0, |last| last.points.end);
            let moved = |own: Stretch| Stretch { points: first + own.points.start..first + own.points.end, ..own };
            whole.stretches.extend(stretches.into_iter().map(moved));
            whole.band = whole.band.max(band);
        }
        whole
    }

    /// `values` are oldest first. `floor` is the least band.
    pub fn of(values: &[f64], floor: f64) -> Trend {
        let logs: Vec<f64> = values.iter().map(|value| value.max(f64::MIN_POSITIVE).ln()).collect();
        let band = band(&logs, floor).ln_1p();
        let mut stretches = Vec::new();
        let (mut start, mut last_level) = (0, None);
        for end in 1..=logs.len() {
            if end < logs.len() && !is_shift(&logs[start..end], &logs[end..], band) {
                continue;
            }
            let (level, drift) = fit(&logs[start..end], band);
            let shift = last_level.map(|last: f64| (level - last).exp_m1());
            stretches.push(Stretch { points: start..end, level: level.exp(), shift, drift: drift.map(f64::exp_m1) });
            (start, last_level) = (end, Some(level + drift.unwrap_or(0.0)));
        }
        Trend { band: band.exp_m1(), stretches }
    }
}

/// How far a figure has crept up, if that is beyond noise and too much for a `gate` that each commit passed.
///
/// `values` are oldest first, and end with the run's. Gives the growth and the place of the value that it is over,
/// which is no earlier than `first`.
pub fn drift(values: &[f64], first: usize, floor: f64, gate: f64) -> Option<(f64, usize)> {
    let logs: Vec<f64> = values.iter().map(|value| value.max(f64::MIN_POSITIVE).ln()).collect();
    let (last, earlier) = logs.split_last()?;
    // With both its neighbours, so that one lucky run is no level.
    let level = |at: usize| median(logs[at.saturating_sub(1)..=at + 1].iter().copied());
    let since = (first..earlier.len().saturating_sub(1)).rev().min_by(|&a, &b| level(a).total_cmp(&level(b)))?;
    let growth = (last - level(since)).exp_m1();
    (growth > (DRIFT_GATES * gate).max(band(&logs, floor))).then_some((growth, since))
}

/// As a comparison of the next run would find it. `logs` are oldest first.
fn band(logs: &[f64], floor: f64) -> f64 {
    let latest_first: Vec<f64> = logs.iter().rev().copied().collect();
    Tolerance { floor, assumed: floor.max(MAX_UNEXPLAINED) }.level(&latest_first).band
}

/// Whether the level changes by more than `band` between two neighbours, mostly at once and to stay.
fn is_shift(before: &[f64], after: &[f64], band: f64) -> bool {
    let old = median(before.iter().rev().take(NEIGHBOURS).copied());
    // Three runs settle the new level, so that a change that was soon undone still shows.
    let change = median(after.iter().take(3).copied()) - old;
    let part_done = |log: f64| (log - old) / change;
    let (last, first) = (part_done(before[before.len() - 1]), part_done(after[0]));
    change.abs() > band && first - last > 0.5 && after.iter().take(2).all(|&log| part_done(log) > 0.5)
}

/// The level at the start, and the change to the end if that is gradual and exceeds `band`.
fn fit(logs: &[f64], band: f64) -> (f64, Option<f64>) {
    let (half, span) = (logs.len() / 2, logs.len() as f64 - 1.0);
    if logs.len() >= MIN_POINTS_FOR_DRIFT && is_gradual(logs) {
        let slope_over = |distance: usize| {
            median(logs.iter().zip(&logs[distance..]).map(|(early, late)| (late - early) / distance as f64))
        };
        // A slope that only the middle has would overstate what the ends show.
        let slopes = [slope_over(half), slope_over(logs.len() - NEIGHBOURS.min(logs.len() / 3))];
        let slope = if slopes[0].abs() < slopes[1].abs() { slopes[0] } else { slopes[1] };
        if (slope * span).abs() > band {
            return (median(logs.iter().enumerate().map(|(at, log)| log - slope * at as f64)), Some(slope * span));
        }
    }
    (median(logs.iter().copied()), None)
}

/// Whether a straight line explains more of the variance than any one jump does.
fn is_gradual(logs: &[f64]) -> bool {
    let count = logs.len() as f64;
    let mean = logs.iter().sum::<f64>() / count;
    let (mut sum_before, mut moment, mut by_jump) = (0.0, 0.0, 0.0);
    for (at, log) in (0..).map(f64::from).zip(logs) {
        by_jump = f64::max(by_jump, sum_before * sum_before * count / (at * (count - at)).max(1.0));
        (sum_before, moment) = (sum_before + log - mean, moment + at * (log - mean));
    }
    moment * moment * 12.0 / (count * (count * count - 1.0)) > by_jump
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 60 runs at `level`, each off by up to 1%.
    fn trend(level: impl Fn(usize) -> f64) -> Trend {
        let noise = |at: usize| (warplens_profile::stable_hash(&format!("{at} run")) % 2001) as f64 / 1e5 - 0.01;
        Trend::of(&(0..60).map(|at| 1e6 * level(at) * (1.0 + noise(at))).collect::<Vec<_>>(), 0.03)
    }

    fn starts(trend: &Trend) -> Vec<usize> {
        trend.stretches.iter().map(|stretch| stretch.points.start).collect()
    }

    #[test]
    fn noise_and_one_odd_run_are_no_change() {
        for odd in [30, 58] {
            let trend = trend(|at| if at == odd { 1.5 } else { 1.0 });
            assert_eq!((starts(&trend), trend.stretches[0].drift), (vec![0], None));
        }
        assert_eq!(Trend::of(&[], 0.03).stretches, []);
    }

    #[test]
    fn a_shift_is_placed_at_its_commit() {
        let trend = trend(|at| match at {
            20..22 => 2.0,
            40..59 => 1.08,
            59 => 0.5,
            _ => 1.0,
        });
        assert_eq!(starts(&trend), [0, 20, 22, 40, 59]);
        assert!((trend.stretches[3].shift.unwrap() - 0.08).abs() < 0.01);
    }

    #[test]
    fn a_jump_below_the_band_is_no_drift() {
        for jump in [10, 30, 45] {
            let trend = trend(|at| if at < jump { 1.0 } else { 1.025 });
            assert!(trend.stretches.iter().all(|stretch| stretch.drift.is_none() && stretch.shift < Some(0.036)));
        }
    }

    #[test]
    fn a_slow_drift_shows_though_no_run_leaves_its_neighbours_band() {
        let trend = trend(|at| 1.003f64.powi(at as i32));
        assert_eq!(starts(&trend), [0]);
        assert!((trend.stretches[0].drift.unwrap() - 0.193).abs() < 0.02);
    }
}
