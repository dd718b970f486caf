use warplens_profile::Total;

use crate::numbers::{add, median_of_sorted};
use crate::{Histogram, Row};

const HISTOGRAM_BINS: usize = 32;

/// Every duration of a row, since a median needs them all. Nearly all fit in half the bytes.
#[derive(Clone, Default)]
pub(super) struct Durations {
    short: Vec<u32>,
    long: Vec<u64>,
    /// Events whose own durations are unknown.
    pub totals: Vec<Total>,
}

impl Durations {
    #[inline]
    pub fn push(&mut self, ns: u64) {
        match u32::try_from(ns) {
            Ok(ns) => self.short.push(ns),
            Err(_) => self.long.push(ns),
        }
    }

    pub fn absorb(&mut self, other: &Durations) {
        self.short.extend(&other.short);
        self.long.extend(&other.long);
        self.totals.extend(&other.totals);
    }

    /// Fills in the row's count, total and spread.
    pub fn describe(&mut self, row: &mut Row) {
        let timed = self.short.len() + self.long.len();
        let groups = self.each().map(|ns| (1, ns)).chain(self.totals.iter().map(|total| (total.count, total.total_ns)));
        for (count, ns) in groups {
            add(&mut row.count, count);
            add(&mut row.total_ns, ns);
        }
        let Some(mean) = row.mean_ns() else { return };

        // An extreme is known only if every total has its own. `None` sorts first, so `min` passes it on.
        row.min_ns = self.totals.iter().map(|total| total.min_ns).chain(self.each().min().map(Some)).min().flatten();
        let maxima: Option<Vec<u64>> = self.totals.iter().map(|total| total.max_ns).collect();
        row.max_ns = maxima.and_then(|maxima| maxima.into_iter().chain(self.each().max()).max());
        let of_totals: Option<f64> = self.totals.iter().map(|total| squares_around(total, mean)).sum();
        let of_events: f64 = self.each().map(|ns| (ns as f64 - mean).powi(2)).sum();
        row.stddev_ns = of_totals.map(|squares| ((squares + of_events) / (row.count.max(2) - 1) as f64).sqrt());

        if let (Some(min_ns), Some(max_ns), true) = (row.min_ns, row.max_ns, self.totals.is_empty()) {
            row.histogram = self.histogram(min_ns, max_ns);
            row.median_ns = Some(median_of_sorted(timed, |position| self.nth_shortest(position) as f64));
        }
    }

    fn each(&self) -> impl Iterator<Item = u64> {
        self.short.iter().map(|&ns| u64::from(ns)).chain(self.long.iter().copied())
    }

    fn nth_shortest(&mut self, position: usize) -> u64 {
        match position.checked_sub(self.short.len()) {
            None => (*self.short.select_nth_unstable(position).1).into(),
            Some(position) => *self.long.select_nth_unstable(position).1,
        }
    }

    fn histogram(&self, min_ns: u64, max_ns: u64) -> Histogram {
        let bins = if min_ns == max_ns { 1 } else { HISTOGRAM_BINS };
        let mut histogram = Histogram { min_ns, max_ns, counts: vec![0; bins] };
        let inner_edges: Vec<u64> = (1..bins).map(|bin| histogram.edge_ns(bin).ceil() as u64).collect();
        self.each().for_each(|ns| histogram.counts[inner_edges.partition_point(|&edge| edge <= ns)] += 1);
        histogram
    }
}

/// The sum of the squared distances of a total's events from `mean`.
fn squares_around(total: &Total, mean: f64) -> Option<f64> {
    let count = total.count as f64;
    let own = if total.count > 1 { total.stddev_ns?.powi(2) * (count - 1.0) } else { 0.0 };
    Some(own + count * (total.total_ns as f64 / count.max(1.0) - mean).powi(2))
}
