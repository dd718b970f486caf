//! The timeline: lanes of events on a canvas, whose cost follows its width and not the number of events.
//!
//! The modules of the first group are plain Rust and know nothing of the page. The second group wires them to it.

mod axis;
mod bitmap;
mod describe;
mod gesture;
mod groups;
mod layout;
mod scene;
mod state;
mod strip;
mod viewport;

mod canvas;
mod controller;
mod details;
mod frames;
mod keys;
mod names;
mod overview;
mod plot;
mod selection;
mod toolbar;
mod tooltip;

use std::sync::Arc;

pub use axis::Axis;
pub use canvas::{Canvas, Look};
pub use controller::AXIS_HEIGHT;
use controller::Controller;
pub use gesture::{Gesture, Intent, Pose};
pub use keys::KEYS;
use layout::Processes;
use leptos::prelude::*;
use leptos::task::spawn_local;
pub use plot::{point, wheeled};
pub use state::{Change, TimelineState, clear_stretch, format_window, parse_window, stretch};
pub use viewport::{Viewport, confine, padded};
use warplens_analysis::Summary;
use warplens_present::units;
use warplens_profile::Window;

use crate::browser;
use crate::events::{Events, Unavailable};
use crate::run::Run;
use crate::ui::{Problem, sentence};

/// It keeps its own copy of `state`, so a constant one only says where it starts.
#[component]
pub fn Timeline(
    run: Run,
    #[prop(into)] state: Signal<TimelineState>,
    #[prop(optional, into)] on_change: Option<Callback<(TimelineState, Change)>>,
    /// All the tables, once loaded. They have the critical path, and the row of a selected event.
    #[prop(optional, into)]
    summary: Signal<Option<Arc<Summary>>>,
    /// For a timeline among other things: it is short, has no search, and leaves the wheel to the page.
    #[prop(optional)]
    compact: bool,
) -> impl IntoView {
    // The browser compiles code as it first runs, so opening takes several tasks that each leave it responsive.
    let (opened, is_framed) = (RwSignal::new_local(None), RwSignal::new(false));
    let opening = run.clone();
    spawn_local(async move {
        opened.try_set(Some(open(&opening).await));
        browser::painted().await;
        is_framed.try_set(true);
    });

    let content = move || match (opened.get(), run.headline.run.extent) {
        (None, _) => view! { <p class="loading" role="status">"Loading…"</p> }.into_any(),
        (Some(Err(reason)), _) => view! { <Problem title="No timeline" detail=reason.to_string() /> }.into_any(),
        (Some(Ok(_)), None) => {
            let detail = "this trace has totals but no times: record a trace of events, and not only statistics";
            view! { <Problem title="No timeline" detail /> }.into_any()
        }
        (Some(Ok((events, processes))), Some(extent)) => untrack(|| {
            let timeline = Controller::new(events, processes, &run, extent, state, on_change, compact);
            Effect::new(move || {
                timeline.path.set(summary.get().and_then(|all| all.flow.path.clone()).unwrap_or_default())
            });
            // The details open at the first click, and may then lie under the second.
            let was_on_canvas = StoredValue::new(false);
            let clicked = move |event: web_sys::MouseEvent| match event.detail() {
                1 => was_on_canvas.set_value(event_target::<web_sys::Element>(&event).tag_name() == "CANVAS"),
                2 if was_on_canvas.get_value() => timeline.zoom_to_clicked(),
                _ => {}
            };
            let excerpt = run.head.excerpt.filter(|_| !compact).map(|kept| excerpt_notice(kept, extent));
            let trouble = Memo::new(move |_| timeline.trouble.get());
            let trouble =
                move || trouble.get().map(|trouble| view! { <p class="notice" role="alert">{sentence(&trouble)}</p> });
            view! {
                {(!compact).then(|| toolbar::view(timeline, &run.headline))}
                {excerpt}
                {trouble}
                <div class="timeline-frame" on:mousedown=clicked>
                    {(!compact).then(|| overview::view(timeline, &run.headline, extent))}
                    {move || is_framed.get().then(|| untrack(|| (plot::view(timeline), details::view(timeline, summary))))}
                </div>
            }
            .into_any()
        }),
    };
    view! { <div class="timeline" class:compact=compact>{content}</div> }
}

async fn open(run: &Run) -> Result<(Events, Arc<Processes>), Unavailable> {
    let events = Events::open(run).await?;
    browser::sleep(0).await;
    let processes = Arc::new(Processes::new(&events.directory));
    browser::sleep(0).await;
    Ok((events, processes))
}

fn excerpt_notice(kept: Window, run: Window) -> impl IntoView {
    let duration = |ns: u64| units::duration(ns as f64);
    let text = format!(
        "To stay small, this file keeps the events of {} of the {} run, from {} on. The tables cover all of it.",
        duration(kept.intersection(run).duration_ns()),
        duration(run.duration_ns()),
        duration(Window::new(run.start, kept.start).duration_ns()),
    );
    view! { <p class="notice">{text}</p> }
}
