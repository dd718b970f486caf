use warplens_profile::Total;

use crate::numbers::{add, median_of_sorted};
use crate::{Histogram, Row};

const HISTOGRAM_BINS: usize = 32;
/// Fresh durations are sorted in once there are this many.
const MAX_FRESH: usize = 1 << 18;

/// Every duration of a row, since a median needs them all. They repeat, so each is kept once with its count.
#[derive(Clone, Default)]
pub(super) struct Durations {
    fresh: Vec<u32>,
    /// Durations and their counts. The first `sorted` are ascending and distinct.
    counted: Vec<(u64, u64)>,
    sorted: usize,
    /// Events whose own durations are unknown.
    pub totals: Vec<Total>,
}

impl Durations {
    #[inline]
    pub fn push(&mut self, ns: u64) {
        match u32::try_from(ns) {
            Ok(ns) => self.fresh.push(ns),
            Err(_) => self.counted.push((ns, 1)),
        }
        if self.fresh.len() >= MAX_FRESH.max(self.sorted) {
            self.compact();
        }
    }

    pub fn absorb(&mut self, other: &Durations) {
        self.fresh.extend(&other.fresh);
        self.counted.extend(&other.counted);
        self.totals.extend(&other.totals);
        if self.counted.len() > 2 * self.sorted {
            self.compact();
        }
    }

    pub fn compact(&mut self) {
        let mut fresh = std::mem::take(&mut self.fresh);
        fresh.sort_unstable();
        self.counted.extend(fresh.chunk_by(u32::eq).map(|equal| (equal[0].into(), equal.len() as u64)));
        self.counted.sort_by_key(|&(ns, _)| ns);
        self.counted.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        self.sorted = self.counted.len();
    }

    /// Fills in the row's count, total and spread.
    pub fn describe(&mut self, row: &mut Row) {
        self.compact();
        let timed = self.counted.iter().map(|&(ns, count)| (count, ns.saturating_mul(count)));
        for (count, ns) in timed.chain(self.totals.iter().map(|total| (total.count, total.total_ns))) {
            add(&mut row.count, count);
            add(&mut row.total_ns, ns);
        }
        let Some(mean) = row.mean_ns() else { return };

        // An extreme is known only if every total has its own. `None` sorts first, so `min` passes it on.
        let [shortest, longest] = [self.counted.first(), self.counted.last()].map(|end| end.map(|&(ns, _)| ns));
        row.min_ns = self.totals.iter().map(|total| total.min_ns).chain(shortest.map(Some)).min().flatten();
        let maxima: Option<Vec<u64>> = self.totals.iter().map(|total| total.max_ns).collect();
        row.max_ns = maxima.and_then(|maxima| maxima.into_iter().chain(longest).max());
        let of_totals: Option<f64> = self.totals.iter().map(|total| squares_around(total, mean)).sum();
        let of_events: f64 = self.counted.iter().map(|&(ns, count)| count as f64 * (ns as f64 - mean).powi(2)).sum();
        row.stddev_ns = of_totals.map(|squares| ((squares + of_events) / (row.count.max(2) - 1) as f64).sqrt());

        if let (Some(min_ns), Some(max_ns), true) = (row.min_ns, row.max_ns, self.totals.is_empty()) {
            row.histogram = self.histogram(min_ns, max_ns);
            row.median_ns = Some(median_of_sorted(row.count as usize, |position| self.nth_shortest(position) as f64));
        }
    }

    fn nth_shortest(&self, position: usize) -> u64 {
        let mut so_far = 0;
        let is_reached = |&&(_, count): &&(u64, u64)| {
            so_far += count;
            so_far > position as u64
        };
        self.counted.iter().find(is_reached).map_or(0, |&(ns, _)| ns)
    }

    fn histogram(&self, min_ns: u64, max_ns: u64) -> Histogram {
        let bins = if min_ns == max_ns { 1 } else { HISTOGRAM_BINS };
        let mut histogram = Histogram { min_ns, max_ns, counts: vec![0; bins] };
        let inner_edges: Vec<u64> = (1..bins).map(|bin| histogram.edge_ns(bin).ceil() as u64).collect();
        for &(ns, count) in &self.counted {
            histogram.counts[inner_edges.partition_point(|&edge| edge <= ns)] += count;
        }
        histogram
    }
}

/// The sum of the squared distances of a total's events from `mean`.
fn squares_around(total: &Total, mean: f64) -> Option<f64> {
    let count = total.count as f64;
    let own = if total.count > 1 { total.stddev_ns?.powi(2) * (count - 1.0) } else { 0.0 };
    Some(own + count * (total.total_ns as f64 / count.max(1.0) - mean).powi(2))
}
