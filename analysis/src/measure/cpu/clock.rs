//! How much time a thread has spent in some state, such as running, up to any moment.

use warplens_profile::{Counter, Span, Window};

#[derive(Default)]
pub(super) struct Clock(Vec<Stint>);

struct Stint {
    /// A sample is one moment, which stands for a whole period of running.
    window: Window,
    before_ns: u64,
    ns: u64,
}

impl Clock {
    /// It runs while the counter is 1. The first value ends the other state.
    pub fn of_switches(counter: &Counter, extent: Window) -> Clock {
        let first = counter.values.first().map(|&value| (extent.start.min(counter.times[0]), 1.0 - value));
        let first = first.filter(|_| counter.name == Counter::ON_CPU);
        let values = first.into_iter().chain(counter.times.iter().copied().zip(counter.values.iter().copied()));
        let ends = counter.times.iter().copied().skip(usize::from(first.is_none())).chain([extent.end]);
        let stints = values.zip(ends).filter(|&((start, value), end)| value > 0.0 && end > start);
        Clock::new(stints.map(|((start, _), end)| Window::new(start, end)).map(|window| (window, window.duration_ns())))
    }

    pub fn of_samples(samples: impl Iterator<Item = Span>) -> Clock {
        Clock::new(samples.map(|sample| (Window::new(sample.start, sample.start), sample.duration_ns())))
    }

    fn new(stints: impl Iterator<Item = (Window, u64)>) -> Clock {
        let mut total_ns = 0u64;
        let stint = |(window, ns)| {
            let before_ns = total_ns;
            total_ns = total_ns.saturating_add(ns);
            Stint { window, before_ns, ns }
        };
        Clock(stints.map(stint).collect())
    }

    pub fn within(&self, window: Window) -> f64 {
        self.until(window.end).saturating_sub(self.until(window.start)) as f64
    }

    /// Where each of `N` equal parts of its time in `window` begins.
    pub fn cuts<const N: usize>(&self, window: Window) -> [i64; N] {
        let (first_ns, ns) = (self.until(window.start), self.within(window));
        std::array::from_fn(|part| {
            let wanted_ns = first_ns.saturating_add((ns * part as f64 / N as f64) as u64);
            let stint = self.0.get(self.0.partition_point(|it| it.before_ns.saturating_add(it.ns) <= wanted_ns));
            let time = stint.map_or(window.end, |it| {
                it.window.start.saturating_add_unsigned(wanted_ns.saturating_sub(it.before_ns)).min(it.window.end)
            });
            time.clamp(window.start, window.end)
        })
    }

    fn until(&self, time: i64) -> u64 {
        self.0[..self.0.partition_point(|stint| stint.window.start < time)].last().map_or(0, |last| {
            let is_over = last.window.end <= time;
            last.before_ns.saturating_add(if is_over { last.ns } else { time.abs_diff(last.window.start) })
        })
    }
}
