//! The time of each step, as bars that lead to the timeline.

use leptos::prelude::*;
use warplens_analysis::{Occasional, StepTime, Steps};
use warplens_present::units;

use crate::report::OpenReport;
use crate::report::links::Target;
use crate::ui::{card, move_focus, muted, percent};

/// A longer step is cut off at the top, since a warm-up step can take a thousand times the others.
const TALLEST_OVER_MEDIAN: f64 = 4.0;

pub fn view(report: &OpenReport) -> Option<AnyView> {
    let steps = report.headline().steps().filter(|steps| !steps.times.is_empty())?;
    let baseline_ns = report.comparison.as_ref().and_then(|comparison| comparison.median_step?.baseline_ns);
    let heights = steps.times.iter().map(|time| time.ns).filter(|&ns| ns < steps.median_ns * TALLEST_OVER_MEDIAN);
    let top_ns = round_up(heights.chain(baseline_ns).fold(steps.median_ns, f64::max) * 1.02);

    let pointed = RwSignal::new(None::<String>);
    let bar = |(index, time): (usize, &StepTime)| {
        let label = describe(steps, time);
        let point = {
            let label = label.clone();
            move || pointed.set(Some(label.clone()))
        };
        let point_too = point.clone();
        let href = report.keeps(time.window).then(|| Target::Timeline(time.window.into()).href());
        view! {
            <a
                role=href.is_none().then_some("img")
                href=href
                aria-label=label
                tabindex=if index == 0 { 0 } else { -1 }
                class:warm-up=time.first < steps.warm_up
                class:cut={time.ns > top_ns}
                on:pointerenter=move |_| point()
                on:focus=move |_| point_too()
            >
                <span style:height=percent(time.ns / top_ns)></span>
            </a>
        }
    };
    let level = |class: &'static str, ns: f64| {
        view! { <div class=format!("level {class}") style:bottom=percent(ns / top_ns)></div> }
    };
    let key = |class: &'static str, ns: f64| view! { <span class=format!("key {class}")>{class} " " {units::duration(ns)}</span> };
    let keys = view! { <span class="keys">{baseline_ns.map(|ns| key("baseline", ns))} {key("median", steps.median_ns)}</span> };
    let overview =
        format!("{}, {} steady", units::plural(steps.count.into(), "step"), units::count(steps.steady_count().into()));
    let body = view! {
        <div class="step-chart">
            <div class="scale" aria-hidden="true"><span>{units::duration(top_ns)}</span><span>"0"</span></div>
            <div
                class="steps"
                class:dense={steps.times.len() > 100}
                role="group"
                aria-label="Steps"
                on:keydown=|event| _ = move_focus(&event)
                on:pointerleave=move |_| pointed.set(None)
            >
                {steps.times.iter().enumerate().map(bar).collect_view()}
                {level("median", steps.median_ns)}
                {baseline_ns.map(|ns| level("baseline", ns))}
            </div>
        </div>
        <div class="readout">{move || pointed.get().map_or_else(|| muted(overview.clone()), IntoAny::into_any)}</div>
        {steps.occasional.iter().take(3).map(occasional).collect_view()}
    };
    Some(card("Time of each step", keys, body))
}

/// The next round figure, for the top of the scale.
fn round_up(ns: f64) -> f64 {
    let power = 10f64.powf(ns.log10().floor());
    [1.2, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0].into_iter().find(|figure| figure * power >= ns).unwrap_or(10.0) * power
}

fn describe(steps: &Steps, time: &StepTime) -> String {
    let first = u64::from(time.first);
    let which = match time.count {
        0 | 1 => format!("Step {}", units::count(first + 1)),
        count => format!("Steps {} to {}", units::count(first + 1), units::count(first + u64::from(count))),
    };
    let (mean, longest) = (units::duration(time.ns), units::duration(time.max_ns as f64));
    let longest = if longest == mean { String::new() } else { format!(", longest {longest}") };
    format!("{which}: {mean}{longest}{}", if time.first < steps.warm_up { " (warm-up)" } else { "" })
}

fn occasional(cost: &Occasional) -> AnyView {
    let rest = format!(" adds {} every {} steps.", units::duration(cost.ns), cost.every_steps);
    view! { <p class="caption">{Target::Row(cost.row).link("", cost.title.clone())} {rest}</p> }.into_any()
}
