//! Search, the selected stretch, and buttons for zooming.

use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_present::link::Tab;
use warplens_present::units;
use web_sys::KeyboardEvent;

use super::controller::Controller;
use super::keys::ZOOM_STEP;
use super::state::Change;
use crate::events::Direction::{Backward, Forward};
use crate::router::Router;
use crate::ui::{Icon, aria};

pub fn view(timeline: Controller, summary: &Summary) -> AnyView {
    let length = Memo::new(move |_| units::duration(timeline.window.get().duration_ns() as f64));
    let jump = move |label: &'static str, window| {
        view! { <button class="button" on:click=move |_| timeline.show(Change::Navigate, window)>{label}</button> }
    };
    let zoom = move |label: &'static str, sign: &'static str, steps| {
        let zoom = move |_| timeline.zoom(ZOOM_STEP.powi(steps));
        view! { <button class="button" aria-label=label on:click=zoom>{sign}</button> }
    };
    view! {
        <div class="timeline-bar">
            {search(timeline)}
            {stretch(timeline, summary)}
            {move || (!timeline.path.read().legs.is_empty()).then(|| path_button(timeline))}
            <div class="timeline-zoom">
                {zoom("Zoom out", "−", 2)}
                <span class="muted" title="The time on screen">{length}</span>
                {zoom("Zoom in", "+", -2)}
                {(timeline.home != timeline.bounds).then(|| jump("Typical step", timeline.home))}
                {jump("Whole run", timeline.bounds)}
            </div>
        </div>
    }
    .into_any()
}

fn path_button(timeline: Controller) -> AnyView {
    let toggle = move |_| timeline.toggle_path();
    view! {
        <button class="button" title="Drawn in the typical step" aria-pressed=move || aria(timeline.state.read().shows_path) on:click=toggle>
            "Critical path"
        </button>
    }
    .into_any()
}

fn search(timeline: Controller) -> AnyView {
    let text = Memo::new(move |_| timeline.state.read().search.clone());
    let typed = move |event| {
        timeline.stop_seeking();
        timeline.change(Change::Adjust, |state| state.search = event_target_value(&event));
    };
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            timeline.select_match(if event.shift_key() { Backward } else { Forward });
        }
    };
    let button = move |label, class, direction| {
        view! {
            <button
                class=class
                aria-label=label
                title=label
                disabled=move || text.read().is_empty()
                on:click=move |_| timeline.select_match(direction)
            >
                {Icon::Chevron.view()}
            </button>
        }
    };
    view! {
        <div class="timeline-search" role="search">
            <input
                class="field"
                type="search"
                placeholder="Find events"
                aria-label="Find events"
                prop:value=text
                on:input=typed
                on:keydown=pressed
            />
            {button("Previous match", "button backward", Backward)}
            {button("Next match", "button", Forward)}
            <span class="muted" role="status">{timeline.status}</span>
        </div>
    }
    .into_any()
}

fn stretch(timeline: Controller, summary: &Summary) -> AnyView {
    let has_rows = |tab: &Tab| tab.tables().iter().any(|&table| summary.has(table));
    let tab = [Tab::Kernels, Tab::Ranges, Tab::Mpi, Tab::Api, Tab::Memory, Tab::Cpu].into_iter().find(has_rows);
    let router = Router::get();
    let length =
        Memo::new(move |_| timeline.state.read().stretch.map(|stretch| units::duration(stretch.duration_ns() as f64)));
    let chip = move |length: String| {
        let link =
            tab.map(|tab| view! { <a href=move || router.href(|route| route.set_tab(tab))>"Show its tables"</a> });
        let clear = move |_| timeline.change(Change::Navigate, |state| state.stretch = None);
        view! {
            <div class="chip timeline-stretch">
                <span>{format!("{length} selected")}</span>
                {link}
                <button aria-label="Clear the selected time" on:click=clear>{Icon::Close.view()}</button>
            </div>
        }
    };
    (move || length.get().map(chip)).into_any()
}
