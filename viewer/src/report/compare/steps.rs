//! A typical step of each run, on two timelines with one scale.

use leptos::prelude::*;
use warplens_present::units;
use warplens_profile::Window;
use warplens_verdict::Per;

use super::Baseline;
use crate::report::OpenReport;
use crate::run::Run;
use crate::timeline::{Timeline, TimelineState};
use crate::ui::{Loading, card, muted, sentence};

pub fn view(baseline: Loading<Baseline>) -> AnyView {
    let (run, report) = (OpenReport::get().run.clone(), OpenReport::get());
    let is_by_step = report.comparison.as_ref().is_some_and(|comparison| comparison.per == Per::Step);
    let baseline_step = report.comparison.as_ref().and_then(|comparison| comparison.baseline_step);
    let spans = [RwSignal::new(None), RwSignal::new(None)];
    let scale = move || if spans[0].get() == spans[1].get() { "On one scale" } else { "Zoomed to different scales" };
    let both = move || {
        let after = run.headline.steps().filter(|_| is_by_step)?.typical;
        let body = match baseline.get()? {
            Ok(baseline) => {
                // Where the two were cut differently, the one with the shorter steps shows several.
                let (before, scale) = baseline_step.or(baseline.summary.steps().map(|steps| (steps.typical, 1.0)))?;
                let (before, after) = (repeated(before, scale), repeated(after, 1.0 / scale));
                let width_ns = before.duration_ns().max(after.duration_ns());
                (
                    step("Baseline", baseline.run, before, width_ns, spans[0]),
                    step("This run", run.clone(), after, width_ns, spans[1]),
                )
                    .into_any()
            }
            Err(error) => muted(sentence(&error)),
        };
        Some(card("A typical step of each", view! { <span class="muted">{scale}</span> }, body))
    };
    both.into_any()
}

fn repeated(step: Window, times: f64) -> Window {
    Window::new(step.start, step.start.saturating_add((step.duration_ns() as f64 * times.max(1.0)) as i64))
}

/// It sets `zoomed` to the time on screen, if that is no longer what it was given.
fn step(title: &'static str, run: Run, step: Window, width_ns: u64, zoomed: RwSignal<Option<u64>>) -> AnyView {
    let margin_ns = (width_ns / 100) as i64;
    let end = step.start.saturating_add_unsigned(width_ns).saturating_add(margin_ns);
    let state = Signal::stored(TimelineState::from(Window::new(step.start.saturating_sub(margin_ns), end)));
    let given_ns = state.read_untracked().span_ns();
    let on_change = Callback::new(move |(state, _): (TimelineState, _)| {
        zoomed.set(state.span_ns().filter(|&ns| Some(ns) != given_ns))
    });
    view! {
        <div class="typical-step" role="group" aria-label=title>
            <h3>{title} " " {muted(units::duration(step.duration_ns() as f64))}</h3>
            <Timeline run state on_change compact=true />
        </div>
    }
    .into_any()
}
