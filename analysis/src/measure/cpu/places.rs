//! Tells a thread that was kept from its CPU from one that slept. Linux records both as the same switch.
//!
//! The scheduler takes the CPU away anywhere in the code, while a program gives it up at certain places. So time off the
//! CPU counts as waiting for one as far as it is spread over the work.

use std::collections::BTreeMap;

use itertools::Itertools;
use warplens_profile::Window;

use super::clock::Clock;
use crate::index::PathId;
use crate::thresholds::{MIN_ROUNDS, MOST, PAUSE_FACTOR, STALL_NS};

/// The work between two events is cut into this many places, so that a sleep inside a range has its own.
const PLACES_IN_A_RANGE: usize = 8;

/// By the innermost range, and the place in it.
#[derive(Default)]
pub(super) struct Places(BTreeMap<(Option<PathId>, usize), Place>);

#[derive(Clone, Copy, Default)]
struct Place {
    visits: usize,
    running_ns: f64,
    elapsed_ns: f64,
}

impl Place {
    fn off_ns(self) -> f64 {
        self.elapsed_ns - self.running_ns
    }
}

impl Places {
    /// No range or call begins or ends inside `piece`.
    pub fn add(&mut self, range: Option<PathId>, piece: Window, running: &Clock) {
        let cuts = running.cuts::<PLACES_IN_A_RANGE>(piece);
        for (at, (start, end)) in cuts.into_iter().chain([piece.end]).tuple_windows().enumerate() {
            let (place, window) = (self.0.entry((range, at)).or_default(), Window::new(start, end));
            // The time before a piece's first sample is as long as the work that its last one does not stand for.
            let lead_in = if at + 1 == PLACES_IN_A_RANGE { Window::new(piece.start, cuts[0]).duration_ns() } else { 0 };
            place.visits += 1;
            place.running_ns += running.within(window);
            place.elapsed_ns += (window.duration_ns() + lead_in) as f64;
        }
    }

    /// Whether most of the work is at places that came round again, and no one place has nearly all of it.
    pub fn can_tell(&self) -> bool {
        let repeated = self.0.values().filter(|place| place.visits >= MIN_ROUNDS);
        let (repeated_ns, all_ns) = (repeated.map(|place| place.running_ns).sum::<f64>(), self.running_ns());
        repeated_ns > all_ns / 2.0 && self.0.values().all(|place| place.running_ns <= MOST * all_ns)
    }

    /// The time off the CPU for each nanosecond on it, at the median place of the work.
    pub fn usual_rate(&self) -> f64 {
        let (rate, all_ns) = (|place: &Place| place.off_ns() / place.running_ns, self.running_ns());
        // One place cannot vouch for itself, so none outweighs all the others.
        let weight = |place: &Place| place.running_ns.min(all_ns - place.running_ns);
        let working = self.0.values().filter(|place| place.running_ns > 0.0);
        let mut left_ns = working.clone().map(weight).sum::<f64>() / 2.0;
        let middle = working.sorted_by(|a, b| rate(a).total_cmp(&rate(b))).find(|place| {
            left_ns -= weight(place);
            left_ns <= 0.0
        });
        middle.map_or(0.0, rate).max(0.0)
    }

    fn running_ns(&self) -> f64 {
        self.0.values().map(|place| place.running_ns).sum()
    }

    /// All time off the CPU that a scheduler with this `rate` accounts for. It can stall even a short place once.
    pub fn ready_ns(&self, rate: f64) -> f64 {
        let of_place = |place: &Place| match place.off_ns() <= PAUSE_FACTOR * rate * (place.running_ns + STALL_NS) {
            true => place.off_ns(),
            false => rate * place.running_ns,
        };
        if rate > 0.0 { self.0.values().map(of_place).sum::<f64>().max(0.0) } else { 0.0 }
    }
}
