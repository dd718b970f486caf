//! The ticks of the time axis, counted from the start of the run.

use warplens_present::units;

use super::viewport::Viewport;

const LEAST_TICK_PIXELS: f64 = 84.0;
const UNITS: [(u64, &str); 4] = [(1_000_000_000, "s"), (1_000_000, "ms"), (1_000, "µs"), (1, "ns")];

#[derive(Debug, PartialEq)]
pub struct Axis {
    /// The digits that all ticks share, so that theirs stay short. Empty if there are none.
    pub base: String,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(viewport: &Viewport, origin: i64) -> Axis {
        let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = steps.into_iter().find(|&ns| viewport.pixels(ns) >= LEAST_TICK_PIXELS).unwrap_or(u64::MAX);
        let (unit_ns, unit) = UNITS.into_iter().find(|&(ns, _)| ns <= step).unwrap_or(UNITS[3]);
        let since_origin = |time: i64| time.saturating_sub(origin).max(0) as u64;
        let (first, last) = (since_origin(viewport.window.start), since_origin(viewport.window.end));
        let base = if unit == "s" || first < 10_000 * unit_ns { 0 } else { first - first % (1000 * unit_ns) };
        let sign = if base > 0 { "+" } else { "" };
        let tick = |ns: u64| {
            let x = viewport.x(origin.saturating_add_unsigned(ns));
            (x, format!("{sign}{} {unit}", units::count((ns - base) / unit_ns)))
        };
        let ticks = (first.div_ceil(step)..=last / step).map(|count| tick(count * step)).collect();
        Axis { base: if base > 0 { exact(base as i64) } else { String::new() }, ticks }
    }
}

/// A time with all its digits: `1.234 567 s`, `12.5 ms`.
pub fn exact(ns: i64) -> String {
    let (sign, ns) = (if ns < 0 { "-" } else { "" }, ns.unsigned_abs());
    let (unit_ns, unit) = UNITS.into_iter().find(|&(unit_ns, _)| unit_ns <= ns).unwrap_or(UNITS[3]);
    let groups = UNITS.iter().filter(|(size, _)| *size < unit_ns).map(|(size, _)| format!("{:03}", ns / size % 1000));
    let number = format!("{}.{}", units::count(ns / unit_ns), groups.collect::<Vec<_>>().join("\u{202f}"));
    format!("{sign}{} {unit}", number.trim_end_matches(['0', '\u{202f}']).trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use warplens_profile::Window;

    use super::*;

    fn labels(start: i64, end: i64) -> (String, Vec<String>) {
        let origin = 1 << 61;
        let axis = Axis::new(&Viewport::new(Window::new(start, end).shifted(origin), 300.0), origin);
        (axis.base, axis.ticks.into_iter().map(|(_, label)| label).collect())
    }

    #[test]
    fn ticks_are_round_and_stay_short_at_any_depth() {
        assert_eq!(labels(-5, 60_000_000), (String::new(), ["0 ms", "20 ms", "40 ms", "60 ms"].map(Into::into).into()));
        let (base, ticks) = labels(1_234_910_000, 1_235_060_000);
        assert_eq!((base.as_str(), ticks), ("1.234 s", ["+950 µs", "+1,000 µs", "+1,050 µs"].map(Into::into).into()));
    }

    #[test]
    fn exact_times_drop_only_zeros() {
        assert_eq!([0, 100, -1_500, 20_000_000].map(exact), ["0 ns", "100 ns", "-1.5 µs", "20 ms"]);
        assert_eq!(exact(1_000_000_010), "1.000\u{202f}000\u{202f}01 s");
    }
}
