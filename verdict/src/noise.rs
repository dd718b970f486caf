//! The one model of noise, for comparisons, histories and scaling studies.
//!
//! It works on logarithms, so that twice and half are equally far, and swapping the sides swaps the verdict.

use itertools::Itertools;
use warplens_analysis::numbers::{mean, median};
use warplens_analysis::thresholds::{ASSUMED_HOST_NOISE, ASSUMED_WEIGHT, DEVIATIONS, MIN_ROUNDS, SHIFT_FACTOR};

/// How far a figure moves between runs of the same code. Both are growths: 0.03 is 3% more.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// The narrowest band.
    pub floor: f64,
    /// The band until earlier runs have measured it.
    pub assumed: f64,
}

/// What earlier runs say of a figure.
pub(crate) struct Level {
    /// So many of the latest agree with the very latest, and give the level together.
    pub peers: usize,
    /// So many of the latest came after the last change of speed.
    pub since_shift: usize,
    /// The growth that noise explains.
    pub band: f64,
}

impl Tolerance {
    pub fn of_host(floor: f64) -> Tolerance {
        Tolerance { floor, assumed: ASSUMED_HOST_NOISE }
    }

    pub fn at_least(self, floor: f64) -> Tolerance {
        Tolerance { floor: self.floor.max(floor), ..self }
    }

    /// `logs` are those of earlier runs, the latest first. Noise is the scatter between neighbours among them.
    pub fn level(self, logs: &[f64]) -> Level {
        let floor = self.floor.ln_1p();
        let peers = logs.iter().take_while(|log| (*log - logs[0]).abs() <= floor).count();
        let mut differences: Vec<f64> = logs.iter().tuple_windows().map(|(later, earlier)| later - earlier).collect();
        // Five runs fall in order by chance once in sixty times, so then they show a trend.
        let is_trend = differences.len() > MIN_ROUNDS && differences.iter().map(|it| it.total_cmp(&0.0)).all_equal();
        let slope = if is_trend { median(differences.iter().copied()) } else { 0.0 };
        differences.iter_mut().for_each(|difference| *difference = (*difference - slope).abs());

        let (band, widest) = self.band(&differences, peers);
        let shift = differences.iter().position(|&difference| difference > widest || slope.abs() > floor);
        Level { peers, since_shift: shift.map_or(logs.len(), |at| at + 1), band }
    }

    /// Puts the scatter of earlier pairs of runs in place of the assumption. Each is the logarithm of its ratio.
    pub fn after(self, pairs: &[f64]) -> Tolerance {
        let differences = pairs.iter().map(|log| log.abs()).collect_vec();
        Tolerance { assumed: if pairs.is_empty() { self.assumed } else { self.band(&differences, 1).0 }, ..self }
    }

    /// Also gives the widest of the `differences` that can be noise.
    fn band(self, differences: &[f64], peers: usize) -> (f64, f64) {
        let (floor, assumed) = (self.floor.ln_1p(), self.assumed.max(self.floor).ln_1p());
        // Copies of one file measure no noise.
        let sorted = differences.iter().copied().filter(|&it| it > 0.0).sorted_by(f64::total_cmp).collect_vec();
        let usual = sorted.get(sorted.len().saturating_sub(1) / 2).filter(|_| sorted.len() == differences.len());
        // One or two differences show no usual one.
        let widest = if differences.len() < MIN_ROUNDS {
            assumed
        } else {
            (SHIFT_FACTOR * usual.unwrap_or(&0.0)).max(floor).max(assumed / DEVIATIONS)
        };
        let noise = sorted.iter().copied().filter(|&difference| difference <= widest).collect_vec();

        let variance = mean(noise.iter().map(|difference| difference * difference)) / 2.0;
        // The level is itself uncertain.
        let measured = (DEVIATIONS * (variance * (1.0 + 1.0 / peers.max(1) as f64)).sqrt()).max(floor / 2.0);
        // A geometric mean, so that a wide assumption gives way as fast as a narrow one.
        let trust = noise.len() as f64 / (noise.len() as f64 + ASSUMED_WEIGHT);
        ((measured.powf(trust) * assumed.powf(1.0 - trust)).max(floor).exp_m1(), widest)
    }
}

/// The ratio of pairs of recordings that were made in turns, and the growth around it that noise leaves open.
///
/// This is a confidence sequence for Student's t (Lai 1976; Wang and Ramdas 2023): however often one looks, the chance
/// that the true ratio ever lies outside is at most `RISK`. `None` for too few pairs, and for copies of one pair.
pub(crate) fn in_turns(logs: &[f64]) -> Option<(f64, f64)> {
    const RISK: f64 = 0.1;
    /// The smaller it is, the sooner a large change is certain.
    const PRIOR_PRECISION: f64 = 0.05;
    let (count, centre) = (logs.len() as f64, mean(logs.iter().copied()));
    let (deviation, weight) = (mean(logs.iter().map(|log| (log - centre).powi(2))).sqrt(), count + PRIOR_PRECISION);
    let decay = (RISK * RISK * PRIOR_PRECISION / weight).powf(1.0 / count);
    let radius = deviation * (weight * (1.0 - decay) / (decay * weight - PRIOR_PRECISION)).sqrt();
    (logs.len() >= MIN_ROUNDS && !logs.iter().all_equal()).then(|| (centre.exp(), radius.exp_m1()))
}

/// How far the scatter of a run's own segments can move their mean. A change that sets in and stays is no scatter.
pub(crate) fn scatter(points: &[f64]) -> f64 {
    let centre = mean(points.iter().copied());
    let around_centre = mean(points.iter().map(|point| (point - centre).powi(2)));
    let between_neighbours = mean(points.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)));
    DEVIATIONS * (around_centre.min(between_neighbours) / (points.len() as f64 - 1.0).max(1.0)).sqrt()
}
