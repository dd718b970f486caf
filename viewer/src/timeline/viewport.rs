//! Between time and pixels. Times reach 2^62, so they are subtracted before they become floats.

use warplens_profile::Window;

const SHORTEST_WINDOW_NS: u64 = 50;

/// A window of time across a width in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub window: Window,
    pub width: f64,
    pixels_per_ns: f64,
}

impl Viewport {
    pub fn new(window: Window, width: f64) -> Viewport {
        let width = width.max(1.0);
        Viewport { window, width, pixels_per_ns: width / window.duration_ns().max(1) as f64 }
    }

    #[inline]
    pub fn x(&self, time: i64) -> f64 {
        time.saturating_sub(self.window.start) as f64 * self.pixels_per_ns
    }

    #[inline]
    pub fn time(&self, x: f64) -> i64 {
        self.window.start.saturating_add((x / self.pixels_per_ns).round() as i64)
    }

    #[inline]
    pub fn pixels(&self, ns: u64) -> f64 {
        ns as f64 * self.pixels_per_ns
    }

    /// The left and right edges of `window`, held just off screen where they lie beyond it.
    pub fn edges(&self, window: Window) -> (f64, f64) {
        let edge = |time| self.x(time).clamp(-8.0, self.width + 8.0);
        (edge(window.start), edge(window.end))
    }

    /// The time within `pixels` of `x`.
    pub fn around(&self, x: f64, pixels: f64) -> Window {
        Window::new(self.time(x - pixels), self.time(x + pixels))
    }

    /// The window that is `factor` times as long, with the time now at `from_x` at `to_x`.
    pub fn moved(&self, from_x: f64, to_x: f64, factor: f64) -> Window {
        let ns = (self.window.duration_ns() as f64 * factor).max(SHORTEST_WINDOW_NS as f64);
        let shift = from_x / self.pixels_per_ns - ns * to_x / self.width;
        let start = self.window.start.saturating_add(shift.round() as i64);
        Window::new(start, start.saturating_add(ns.round() as i64))
    }

    /// The window that shows the start of `subject`: this one if it can, and else one as long.
    pub fn revealing(&self, subject: Window) -> Window {
        let (left, right) = (self.x(subject.start), self.x(subject.end));
        if (0.0 <= left && right <= self.width) || (left < 0.75 * self.width && right > 0.25 * self.width) {
            return self.window;
        }
        let margin = ((self.width - self.pixels(subject.duration_ns())) / 2.0).max(0.1 * self.width);
        let start = subject.start.saturating_sub((margin / self.pixels_per_ns) as i64);
        Window::new(start, start.saturating_add_unsigned(self.window.duration_ns()))
    }
}

/// `window` moved inside `bounds`, and shortened or lengthened if it must be.
pub fn confine(window: Window, bounds: Window) -> Window {
    let ns = window.duration_ns().min(bounds.duration_ns()).max(SHORTEST_WINDOW_NS);
    let start = window.start.min(bounds.end.saturating_sub_unsigned(ns)).max(bounds.start);
    Window::new(start, start.saturating_add_unsigned(ns))
}

/// `window` with this share of its length added on each side.
pub fn padded(window: Window, share: f64) -> Window {
    let margin = ((window.duration_ns() as f64 * share) as i64).max(SHORTEST_WINDOW_NS as i64);
    Window::new(window.start.saturating_sub(margin), window.end.saturating_add(margin))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LATE: i64 = (1 << 62) - 10_000;

    #[test]
    fn a_nanosecond_is_exact_at_the_end_of_time() {
        let viewport = Viewport::new(Window::new(LATE, LATE + 100), 1000.0);
        assert_eq!((viewport.x(LATE + 1), viewport.time(30.0)), (10.0, LATE + 3));
    }

    #[test]
    fn zooming_keeps_the_time_under_the_pointer() {
        let viewport = Viewport::new(Window::new(LATE, LATE + 4000), 1000.0);
        assert_eq!(viewport.moved(250.0, 250.0, 0.5), Window::new(LATE + 500, LATE + 2500));
        assert_eq!(viewport.moved(250.0, 350.0, 1.0), viewport.window.shifted(-400));
    }

    #[test]
    fn only_what_is_off_screen_moves_the_window() {
        let viewport = Viewport::new(Window::new(0, 1000), 100.0);
        assert_eq!(viewport.revealing(Window::new(900, 990)), viewport.window);
        assert_eq!(viewport.revealing(Window::new(-5000, 5000)), viewport.window);
        assert_eq!(viewport.revealing(Window::new(LATE, LATE + 200)), Window::new(LATE - 400, LATE + 600));
    }

    proptest! {
        #[test]
        fn any_window_ends_up_inside_the_bounds(start: i64, end: i64, first in -LATE..LATE, ns in 50..10_000i64) {
            let bounds = Window::new(first, first + ns);
            let confined = confine(Window::new(start, end), bounds);
            prop_assert!(bounds.contains(confined) && confined.duration_ns() >= SHORTEST_WINDOW_NS);
            prop_assert_eq!(confine(confined, bounds), confined);
        }
    }
}
