//! The names beside the lanes. Only those near the screen are in the page.

use leptos::prelude::*;

use super::axis::Axis;
use super::controller::{AXIS_HEIGHT, Controller};
use super::describe::{counter_scale, quantity};
use super::layout::{Content, Heading, Lane};
use crate::ui::{Icon, aria};

/// Names are added this many pixels at a time, and at least as far beyond each edge, so Tab can reach the next.
const BAND: u32 = 200;

pub fn view(timeline: Controller) -> impl IntoView {
    let band = Memo::new(move |_| {
        let (top, height) = (timeline.scroll.get() as u32 / BAND * BAND, timeline.size.get().1 as u32);
        top.saturating_sub(BAND)..top + height + 2 * BAND
    });
    let base = Memo::new(move |_| Axis::new(&timeline.viewport(), timeline.origin).base);
    view! {
        <div class="timeline-names">
            <div class="timeline-corner">{base}</div>
            <For
                each=move || timeline.layout.read().within(band.get()).to_vec()
                key=|lane| (lane.top, lane.is_pinned, lane.heading.as_ref().map(|heading| heading.key.clone()))
                children=move |lane| name(timeline, lane)
            />
        </div>
    }
}

/// It outlives a fold of its own group, so that its button keeps the focus.
fn name(timeline: Controller, first: Lane) -> impl IntoView {
    let is_pinned = first.is_pinned;
    let (top, heading, is_first) = (first.top, first.heading.clone(), first.heading.is_some());
    let lane = Memo::new(move |_| timeline.layout.read().lane_at(top.into()).unwrap_or(&first).clone());
    let pin = heading.as_ref().map(|heading| pin_button(timeline, heading));
    let is_unfolded = move || lane.read().heading.as_ref().is_some_and(|heading| heading.unfolded == Some(true));
    let heading = heading.map(|Heading { key, title, unfolded }| {
        let label = title.clone();
        let title =
            view! { <span class="title" title=title.clone()>{crate::ui::name(&title, std::iter::empty())}</span> };
        if unfolded.is_none() {
            return title.into_any();
        }
        let toggle = move |_| timeline.set_unfolded(key.clone(), !is_unfolded());
        let expanded = move || aria(is_unfolded());
        view! { <button aria-expanded=expanded aria-label=label on:click=toggle>{Icon::Chevron.view()}{title}</button> }
            .into_any()
    });
    let scale = move || {
        let Lane { part, content: Content::Counter(index), .. } = *lane.read() else { return None };
        let events = timeline.events();
        let counter = &events.part(part).counters[index];
        let (low, high) = counter_scale(counter);
        let text = format!("{} to {}", quantity(low, ""), quantity(high, &counter.unit));
        Some(view! { <small>{text}</small> })
    };
    let caption = move || lane.read().caption.clone();
    view! {
        <div
            class="timeline-name"
            class:first=is_first
            class:pinned=is_pinned
            data-depth=move || lane.read().depth
            style:top=format!("{}px", f64::from(top) + AXIS_HEIGHT)
            style:height=move || format!("{}px", lane.read().height())
        >
            {heading}
            <span class="caption" title=caption>{caption}</span>
            {scale}
            {pin}
        </div>
    }
}

fn pin_button(timeline: Controller, heading: &Heading) -> AnyView {
    let key = StoredValue::new(heading.key.clone());
    let is_pinned = Memo::new(move |_| timeline.state.read().pinned.contains(&key.read_value()));
    view! {
        <button class="pin" aria-label="Pin to the top" title="Pin to the top" aria-pressed=move || aria(is_pinned.get()) on:click=move |_| timeline.toggle_pin(&key.get_value())>
            {Icon::Pin.view()}
        </button>
    }
    .into_any()
}
