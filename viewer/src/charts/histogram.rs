use leptos::prelude::*;
use warplens_analysis::Row;
use warplens_present::units;

use crate::ui::percent;

pub struct Distribution<'a> {
    /// Empty where there is only one series.
    pub label: &'static str,
    pub row: &'a Row,
    pub color: &'static str,
}

/// The durations of each series' events, one under the other on a shared logarithmic axis. `None` if none are known.
pub fn histograms(mut series: Vec<Distribution<'_>>) -> Option<AnyView> {
    series.retain(|series| !series.row.histogram.counts.is_empty());
    let shortest = series.iter().map(|series| series.row.histogram.min_ns).min()?;
    let longest = series.iter().map(|series| series.row.histogram.max_ns).max()?;
    let axis = Axis::spanning(shortest as f64, longest as f64);
    let ticks = [0.0, 0.5, 1.0].map(|place| view! { <span>{units::duration(axis.value_at(place))}</span> });
    let strips = series.iter().map(|series| strip(series, axis)).collect_view();
    Some(view! { <div class="histogram">{strips} <div class="axis" aria-hidden="true">{ticks}</div></div> }.into_any())
}

fn strip(series: &Distribution<'_>, axis: Axis) -> AnyView {
    let histogram = &series.row.histogram;
    let tallest = histogram.counts.iter().copied().max().unwrap_or(1) as f64;
    let bar = |(bin, &count): (usize, &u64)| {
        let (from, to) = (histogram.edge_ns(bin), histogram.edge_ns(bin + 1));
        let (left, width) = (percent(axis.place(from)), percent(axis.place(to) - axis.place(from)));
        let style = format!("left:{left};width:{width};height:{}", percent(count as f64 / tallest));
        let title = format!("{} from {} to {}", units::count(count), units::duration(from), units::duration(to));
        view! { <span style=style title=title></span> }
    };
    let bars = histogram.counts.iter().enumerate().filter(|(_, count)| **count > 0).map(bar).collect_view();
    let [shortest, longest] = [histogram.min_ns, histogram.max_ns].map(|ns| units::duration(ns as f64));
    let events = format!("{}, {shortest} to {longest}", units::plural(series.row.count, "event"));
    let median = series.row.median_ns.map(|ns| format!(", median {}", units::duration(ns))).unwrap_or_default();
    view! {
        <p class="caption"><b>{series.label}</b> {events} {median}</p>
        <div class="bins" style=format!("--color:{}", series.color) aria-hidden="true">{bars}</div>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Axis {
    low_ns: f64,
    high_ns: f64,
}

impl Axis {
    /// With a margin, so that durations which are all alike make a narrow peak and not a wide, meaningless spread.
    fn spanning(shortest_ns: f64, longest_ns: f64) -> Axis {
        const MARGIN: f64 = 1.01;
        Axis { low_ns: shortest_ns.max(1.0) / MARGIN, high_ns: longest_ns.max(1.0) * MARGIN }
    }

    fn place(self, ns: f64) -> f64 {
        (ns / self.low_ns).ln() / (self.high_ns / self.low_ns).ln()
    }

    fn value_at(self, place: f64) -> f64 {
        self.low_ns * (self.high_ns / self.low_ns).powf(place)
    }
}
