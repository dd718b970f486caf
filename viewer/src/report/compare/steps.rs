//! A typical step of each run, on two timelines with one scale.

use leptos::prelude::*;
use warplens_analysis::units;
use warplens_profile::Window;

use super::Baseline;
use crate::report::OpenReport;
use crate::run::Run;
use crate::timeline::{Timeline, TimelineState};
use crate::ui::{Loading, card, muted, sentence};

pub fn view(baseline: Loading<Baseline>) -> AnyView {
    let run = OpenReport::get().run.clone();
    let both = move || {
        let after = run.headline.steps.as_ref()?.typical;
        let body = match baseline.get()? {
            Ok(baseline) => {
                let before = baseline.summary.steps.as_ref()?.typical;
                let width_ns = before.duration_ns().max(after.duration_ns());
                (step("Baseline", baseline.run, before, width_ns), step("This run", run.clone(), after, width_ns))
                    .into_any()
            }
            Err(error) => muted(sentence(&error)),
        };
        Some(card("A typical step of each", muted("On one scale"), body))
    };
    both.into_any()
}

fn step(title: &'static str, run: Run, step: Window, width_ns: u64) -> AnyView {
    let margin_ns = (width_ns / 100) as i64;
    let end = step.start.saturating_add_unsigned(width_ns).saturating_add(margin_ns);
    let state = Signal::stored(TimelineState::from(Window::new(step.start.saturating_sub(margin_ns), end)));
    view! {
        <div class="typical-step" role="group" aria-label=title>
            <h3>{title} " " {muted(units::duration(step.duration_ns() as f64))}</h3>
            <Timeline run state compact=true />
        </div>
    }
    .into_any()
}
