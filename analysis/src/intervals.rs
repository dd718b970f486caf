//! Measures of time in which overlaps count once.

use warplens_profile::Window;

/// Searches a sorted list from where the last search ended.
///
/// It equals [`slice::partition_point`], but takes constant time while the answers creep forward.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seeker(usize);

impl Seeker {
    #[inline]
    pub fn partition_point<T>(&mut self, items: &[T], is_before: impl Fn(&T) -> bool) -> usize {
        const NEARBY: usize = 16;
        let from = self.0;
        let is_ahead = from == 0 || is_before(&items[from - 1]);
        let nearby = is_ahead.then(|| items[from..].iter().take(NEARBY).position(|item| !is_before(item))).flatten();
        self.0 = nearby.map_or_else(|| items.partition_point(is_before), |steps| from + steps);
        self.0
    }
}

/// Takes intervals in order of start, and gives the part of each that no earlier one covers.
#[derive(Clone, Copy)]
pub(crate) struct Frontier {
    pub reached: i64,
}

impl Default for Frontier {
    fn default() -> Self {
        Self { reached: i64::MIN }
    }
}

impl Frontier {
    #[inline]
    pub fn advance(&mut self, interval: Window) -> Window {
        let start = interval.start.max(self.reached);
        self.reached = self.reached.max(interval.end);
        Window::new(start, self.reached)
    }
}

/// A set of moments that can say how much of any window it covers, in logarithmic time.
#[derive(Default)]
pub(crate) struct Coverage {
    /// Disjoint and ascending, each with the time covered before it.
    pieces: Vec<(Window, u64)>,
}

impl Coverage {
    /// `intervals` come in order of start.
    pub fn new(intervals: impl IntoIterator<Item = Window>) -> Coverage {
        let (mut frontier, mut before, mut pieces) = (Frontier::default(), 0, Vec::new());
        for piece in intervals.into_iter().map(|interval| frontier.advance(interval)) {
            if piece.duration_ns() > 0 {
                pieces.push((piece, before));
                before += piece.duration_ns();
            }
        }
        Coverage { pieces }
    }

    pub fn union(self, other: Coverage) -> Coverage {
        let both = itertools::merge_join_by(self.pieces, other.pieces, |a, b| a.0.start <= b.0.start);
        Coverage::new(both.map(|piece| piece.into_inner().0))
    }

    pub fn within(&self, window: Window) -> u64 {
        self.within_near(window, &mut Seeker::default())
    }

    /// Like [`Coverage::within`], and quicker for windows that follow each other.
    pub fn within_near(&self, window: Window, seeker: &mut Seeker) -> u64 {
        let before = self.until(window.start, seeker);
        self.until(window.end, seeker).saturating_sub(before)
    }

    /// Whether it covers `time`, and when that changes.
    pub fn at(&self, time: i64, seeker: &mut Seeker) -> (bool, i64) {
        match self.pieces.get(seeker.partition_point(&self.pieces, |(piece, _)| piece.end <= time)) {
            Some((piece, _)) if piece.start <= time => (true, piece.end),
            next => (false, next.map_or(i64::MAX, |(piece, _)| piece.start)),
        }
    }

    fn until(&self, time: i64, seeker: &mut Seeker) -> u64 {
        let begun = &self.pieces[..seeker.partition_point(&self.pieces, |(piece, _)| piece.start < time)];
        begun.last().map_or(0, |&(piece, before)| before + Window::new(piece.start, piece.end.min(time)).duration_ns())
    }
}

/// Measures how much of each of some windows is covered by intervals that come in order of start.
#[derive(Clone)]
pub(crate) struct Meter<'a> {
    /// Disjoint and ascending.
    windows: &'a [Window],
    pub covered_ns: Vec<u64>,
    pub frontier: Frontier,
    seeker: Seeker,
}

impl<'a> Meter<'a> {
    pub fn new(windows: &'a [Window]) -> Self {
        Self { windows, covered_ns: vec![0; windows.len()], frontier: Frontier::default(), seeker: Seeker::default() }
    }

    /// Returns what the interval added.
    #[inline]
    pub fn add(&mut self, interval: Window) -> u64 {
        let new = self.frontier.advance(interval);
        let first = self.seeker.partition_point(self.windows, |window| window.end <= new.start);
        let touched = self.windows[first..].iter().take_while(|window| window.start < new.end);
        let cover = |(window, covered): (&Window, &mut u64)| {
            let ns = window.intersection(new).duration_ns();
            *covered += ns;
            ns
        };
        touched.zip(&mut self.covered_ns[first..]).map(cover).sum()
    }

    pub fn total_ns(&self) -> u64 {
        self.covered_ns.iter().sum()
    }
}

/// The time in which each device was busy, from work that comes in the order of its launches.
pub(crate) struct BusyTime {
    devices: Vec<(Frontier, Vec<Window>)>,
    counted_ns: f64,
}

impl BusyTime {
    /// Work is put in order of time in batches of this many, which is more than a queue holds.
    const BATCH: usize = 1 << 14;

    pub fn new(devices: usize) -> BusyTime {
        BusyTime { devices: vec![Default::default(); devices], counted_ns: 0.0 }
    }

    pub fn add(&mut self, device: usize, work: Window) {
        self.devices[device].1.push(work);
        if self.devices[device].1.len() == 2 * Self::BATCH {
            self.count(device, Self::BATCH);
        }
    }

    /// Counts the earliest work that is waiting.
    fn count(&mut self, device: usize, how_much: usize) {
        let (frontier, waiting) = &mut self.devices[device];
        waiting.sort_by_key(|work| work.start);
        self.counted_ns +=
            waiting.drain(..how_much).map(|work| frontier.advance(work).duration_ns() as f64).sum::<f64>();
    }

    pub fn total_ns(mut self) -> f64 {
        (0..self.devices.len()).for_each(|device| self.count(device, self.devices[device].1.len()));
        self.counted_ns
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn both_measures_equal_counting_each_nanosecond(spans in proptest::collection::vec((0..200i64, 0..30i64), 0..40)) {
        let mut intervals: Vec<Window> = spans.iter().map(|&(start, ns)| Window::new(start, start + ns)).collect();
        intervals.sort_by_key(|interval| interval.start);
        let windows: Vec<Window> = (0..40).map(|index| Window::new(index * 5, index * 5 + 4)).collect();
        let (coverage, mut meter) = (Coverage::new(intervals.clone()), Meter::new(&windows));
        for &interval in &intervals {
            meter.add(interval);
        }
        for (window, metered) in windows.iter().zip(meter.covered_ns) {
            let is_covered = |ns: &i64| intervals.iter().any(|interval| (interval.start..interval.end).contains(ns));
            let counted = (window.start..window.end).filter(is_covered).count() as u64;
            assert_eq!((coverage.within(*window), metered), (counted, counted));
        }
    }
}
