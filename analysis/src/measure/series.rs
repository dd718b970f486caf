//! A figure through a run, in a few numbers.

use std::iter::StepBy;
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::numbers::{mean, median};

const POINTS: usize = 16;
/// A peak is this many times its lower neighbour, and an outlier this many times the highest usual value.
const PEAK_FACTOR: f64 = 1.25;
const OUTLIER_FACTOR: f64 = 1.1;
const STALL_FACTOR: f64 = 3.0;
/// A period is sought in the distances between this many of the highest peaks.
const PEAKS_TRIED: usize = 5;
/// Fewer peaks than this fall at an even pace by chance, so they must also fall where a step counter would put them.
const PEAKS_BEYOND_CHANCE: usize = 5;
const MAX_PERIODS: usize = 3;

/// The means of equal stretches of some values, such as the times of the steady steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// How many values it was made from.
    count: u32,
    points: Vec<f32>,
    /// The periodic costs that the points include: the place of each one's second peak, and what it adds to a point.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    periodic: Vec<(u32, f32)>,
}

/// A stretch of a [`Series`], cut so that it can be held against another point by point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Course {
    points: [f64; POINTS],
    /// How many of the points are independent.
    resolution: f64,
}

impl Series {
    pub fn constant(value: f64) -> Series {
        Series::of(&[value])
    }

    pub fn of(values: &[f64]) -> Series {
        let points = values.len().min(POINTS);
        let point = |at: usize| mean_between(values, at as f64 / points as f64..(at + 1) as f64 / points as f64) as f32;
        Series { count: values.len() as u32, points: (0..points).map(point).collect(), periodic: Vec::new() }
    }

    /// Of a figure in each step from number `first` on, with rare outliers cut down and periodic costs spread evenly.
    ///
    /// So its mean keeps what recurs, and does not depend on where in a period the run ended.
    pub fn usual(mut values: Vec<f64>, first: u32) -> Series {
        let mut periodic = Vec::new();
        for _ in 0..MAX_PERIODS {
            let Some((every, phase)) = period(&values, first as usize) else { break };
            periodic.push(((phase + every) as u32, (take_out_peaks(&mut values, every, phase) / every as f64) as f32));
        }
        cut_outliers(&mut values);
        let added: f64 = periodic.iter().map(|&(_, each)| f64::from(each)).sum();
        values.iter_mut().for_each(|value| *value += added);
        Series { periodic, ..Series::of(&values) }
    }

    /// The sum of some series, divided by `divisor`.
    pub fn sum<'a>(all: impl Iterator<Item = &'a Series> + Clone, divisor: f64) -> Series {
        let total: Course = all.clone().map(|series| series.course(0.0..1.0)).sum();
        let periodic = all.clone().flat_map(|series| &series.periodic).map(|&(at, each)| (at, each / divisor as f32));
        let periodic = periodic.into_grouping_map().sum().into_iter().sorted_by_key(|&(at, _)| at).collect();
        let count = all.map(|series| series.count).max().unwrap_or(0);
        let points = Series::of(&total.times(1.0 / divisor).points).points;
        Series { count, points: if count > 1 { points } else { points[..1].to_vec() }, periodic }
    }

    pub fn scale(&mut self, factor: f64) {
        let periodic = self.periodic.iter_mut().map(|(_, each)| each);
        self.points.iter_mut().chain(periodic).for_each(|value| *value *= factor as f32);
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn mean(&self) -> f64 {
        self.course(0.0..1.0).mean()
    }

    /// `stretch` is in shares of the whole.
    pub fn course(&self, stretch: Range<f64>) -> Course {
        // A run that ends with the stretch has seen such a cost once at most, and taken it for an outlier.
        let is_unseen = |&&(second, _): &&(u32, f32)| f64::from(second) + 0.5 > stretch.end * f64::from(self.count);
        let unseen: f32 = self.periodic.iter().filter(is_unseen).map(|&(_, each)| each).sum();
        let values: Vec<f64> = self.points.iter().map(|&point| (point - unseen).max(0.0).into()).collect();
        let length = stretch.end - stretch.start;
        let edge = |at: usize| stretch.start + length * at as f64 / POINTS as f64;
        Course {
            points: std::array::from_fn(|at| mean_between(&values, edge(at)..edge(at + 1))),
            resolution: length * f64::from(self.count).min(values.len() as f64),
        }
    }
}

impl Course {
    pub fn constant(value: f64) -> Course {
        Course { points: [value; POINTS], resolution: 1.0 }
    }

    pub fn mean(&self) -> f64 {
        mean(self.points)
    }

    pub fn times(self, factor: f64) -> Course {
        Course { points: self.points.map(|point| point * factor), ..self }
    }

    /// The standard error of its difference from the median of `others`.
    ///
    /// What all runs do at the same point cancels, so a mesh that grows or a fixed pattern of steps is no noise.
    pub fn error_against(&self, others: &[Course]) -> f64 {
        let difference = |at: usize| self.points[at] - median(others.iter().map(|other| other.points[at]));
        let differences: [f64; POINTS] = std::array::from_fn(difference);
        let centre = mean(differences);
        let around_centre = mean(differences.map(|difference| (difference - centre).powi(2)));
        let resolution = others.iter().map(|other| other.resolution).fold(self.resolution, f64::max);
        // A slowdown that sets in halfway and stays is one jump between neighbours, and must not pass for scatter.
        let jumps =
            mean(differences.windows(2).map(|pair| (pair[1] - pair[0]).powi(2))) * POINTS as f64 / resolution.max(1.0);
        let variance = around_centre.min(jumps);
        (variance / (resolution - 1.0).max(1.0)).sqrt()
    }
}

impl std::iter::Sum for Course {
    fn sum<I: Iterator<Item = Course>>(all: I) -> Course {
        all.fold(Course::default(), |a, b| Course {
            points: std::array::from_fn(|at| a.points[at] + b.points[at]),
            resolution: a.resolution.max(b.resolution),
        })
    }
}

/// The mean over `shares` of the values' length. A value on an edge counts in part.
fn mean_between(values: &[f64], shares: Range<f64>) -> f64 {
    let [from, to] = [shares.start, shares.end].map(|share| share * values.len() as f64);
    let touched = values.iter().enumerate().take(to.ceil() as usize).skip(from as usize);
    let sum: f64 = touched.map(|(at, value)| value * (to.min(at as f64 + 1.0) - from.max(at as f64))).sum();
    if to > from { sum / (to - from) } else { 0.0 }
}

/// Lowers the highest few values to the next: one of 5, three of 40, sixteen of 1,000. What comes more often is kept,
/// and so are three or more stalls that together, but not alone, take a quarter of the time.
fn cut_outliers(values: &mut [f64]) {
    // A step without the row says nothing about how long the row usually takes.
    let mut present: Vec<f64> = values.iter().copied().filter(|&value| value > 0.0).collect();
    let rare = ((present.len() as f64).sqrt() / 2.0).round() as usize;
    let Some(place) = present.len().checked_sub(rare + 1).filter(|&place| place > 0) else { return };
    let all: f64 = present.iter().sum();
    let (_, &mut highest_usual, highest) = present.select_nth_unstable_by(place, f64::total_cmp);
    let stalls = || highest.iter().filter(|&&value| value > STALL_FACTOR * highest_usual);
    if stalls().count() >= 3 && stalls().all(|&value| value < all / 4.0) && stalls().sum::<f64>() > all / 4.0 {
        return;
    }
    values.iter_mut().filter(|value| **value > OUTLIER_FACTOR * highest_usual).for_each(|value| *value = highest_usual);
}

fn lower_neighbour(values: &[f64], at: usize) -> f64 {
    let neighbours = [at.checked_sub(1), Some(at + 1)].into_iter().filter_map(|at| values.get(at?));
    neighbours.copied().reduce(f64::min).unwrap_or(values[at])
}

/// The shortest distance at which peaks recur through all the values, and the place of the first.
fn period(values: &[f64], first: usize) -> Option<(usize, usize)> {
    let height = |at: usize| {
        let low = lower_neighbour(values, at);
        if values[at] > PEAK_FACTOR * low { values[at] - low } else { 0.0 }
    };
    let peaks = (0..values.len()).map(|at| (at, height(at))).filter(|&(_, height)| height > 0.0);
    let highest: Vec<(usize, f64)> = peaks.k_largest_by(PEAKS_TRIED, |a, b| a.1.total_cmp(&b.1)).collect();

    let recurs = |every: usize, phase: usize, least: f64| {
        let places = places_of_peaks(values, every, phase);
        let is_counted = places.len() >= PEAKS_BEYOND_CHANCE || (first + phase + 1) % every <= 2;
        is_counted && places.clone().filter(|&at| height(at) < least).nth(places.len() / 5).is_none()
    };
    let shortest = |(&(a, a_height), &(b, b_height)): (&(usize, f64), &(usize, f64))| {
        let divisors = (2..=a.abs_diff(b)).filter(|&every| a.abs_diff(b).is_multiple_of(every));
        divisors
            .map(|every| (every, a % every))
            .find(|&(every, phase)| recurs(every, phase, a_height.min(b_height) / 3.0))
    };
    highest.iter().tuple_combinations().filter_map(shortest).min()
}

/// What follows the last step is not timed, so the last value may lack its peak.
fn places_of_peaks(values: &[f64], every: usize, phase: usize) -> StepBy<Range<usize>> {
    let last = values.len() - 1;
    (phase..last + usize::from(values[last] > PEAK_FACTOR * lower_neighbour(values, last))).step_by(every)
}

/// Lowers the peaks to their neighbours, and gives their usual height.
fn take_out_peaks(values: &mut [f64], every: usize, phase: usize) -> f64 {
    let places = places_of_peaks(values, every, phase);
    let mut heights: Vec<f64> = places.clone().map(|at| values[at] - lower_neighbour(values, at)).collect();
    places.zip(&heights).for_each(|(at, height)| values[at] -= height);
    cut_outliers(&mut heights);
    mean(heights)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usual(count: usize, value: impl Fn(usize) -> f64) -> f64 {
        (Series::usual((0..count).map(value).collect(), 0).mean() * 100.0).round() / 100.0
    }

    #[test]
    fn rare_outliers_go_and_frequent_ones_stay() {
        assert_eq!(usual(40, |step| if [3, 11].contains(&step) { 900.0 } else { 10.0 }), 10.0);
        assert_eq!(usual(40, |step| if [3, 4, 12, 17, 22, 26, 33, 35].contains(&step) { 60.0 } else { 10.0 }), 20.0);
    }

    #[test]
    fn a_periodic_cost_counts_alike_wherever_the_run_ends() {
        for count in [50, 60, 74, 500] {
            assert_eq!(usual(count, |step| if step % 25 == 24 { 110.0 } else { 10.0 }), 14.0, "{count}");
        }
        assert_eq!([40, 41].map(|count| usual(count, |step| (step % 2 * 10) as f64)), [5.0; 2]);
    }

    #[test]
    fn a_cost_that_a_shorter_run_sees_once_counts_in_neither() {
        let series =
            |count: usize| Series::usual((0..count).map(|step| if step % 20 == 19 { 50.0 } else { 10.0 }).collect(), 0);
        let (short, long) = (series(39), series(59));
        assert_eq!(
            [short.mean(), long.course(0.0..39.0 / 59.0).mean(), long.mean()].map(f64::round),
            [10.0, 10.0, 12.0]
        );
    }

    #[test]
    fn an_outlier_among_the_peaks_goes_too() {
        assert_eq!(
            usual(100, |step| if step == 9 {
                1e4
            } else if step % 10 == 9 {
                20.0
            } else {
                10.0
            }),
            11.0
        );
    }

    #[test]
    fn a_trend_that_both_sides_have_is_no_error() {
        let growing =
            |by: f64| Series::of(&(0..40).map(|step| f64::from(step) + by).collect::<Vec<_>>()).course(0.0..1.0);
        assert!(growing(5.0).error_against(&[growing(0.0)]) < 1e-4);
    }

    #[test]
    fn scatter_is_an_error_and_a_slowdown_that_stays_is_far_less_of_one() {
        let error = |is_slow: fn(usize) -> bool| {
            let values: Vec<f64> = (0..16).map(|step| if is_slow(step) { 30.0 } else { 10.0 }).collect();
            Series::of(&values).course(0.0..1.0).error_against(&[Course::constant(10.0)])
        };
        assert!(error(|step| step % 2 == 0) > 2.5 && error(|step| step >= 8) < 1.4);
    }
}
