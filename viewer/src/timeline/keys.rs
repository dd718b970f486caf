//! The timeline's keys.

use leptos::ev;
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use super::controller::Controller;
use super::layout::ROW_PITCH;
use super::state::Change;
use crate::events::Direction::{Backward, Forward};
use crate::ui::is_command;

pub const KEYS: &[(&str, &str)] = &[
    ("W S", "Zoom in or out (also + and -, or the wheel)"),
    ("A D", "Pan (also drag, or Shift and the wheel)"),
    ("0", "Show the whole run"),
    ("Enter", "Select an event"),
    ("← → ↑ ↓", "Select a neighbour; with nothing selected, pan and scroll"),
    ("L", "Go between a launch and its GPU work"),
    ("F", "Zoom to the selection (also double-click)"),
    ("M", "Select the event's time (or drag on the axis, or with Shift)"),
    ("N P", "Next or previous match"),
    ("Esc", "Clear the event, then the selected time, then the search"),
];

pub const ZOOM_STEP: f64 = 1.5;
/// Of the canvas's width.
const PAN_STEP: f64 = 0.15;

/// A timeline that has the page to itself takes its letters wherever the focus is.
pub fn listen(timeline: Controller) {
    if !timeline.compact {
        let listener = window_event_listener(ev::keydown, move |event| {
            let nothing_has_focus = document().active_element() == document().body().map(Into::into);
            obey(timeline, &event, nothing_has_focus);
        });
        on_cleanup(move || listener.remove());
    }
}

/// Without the focus, arrows and Enter belong to whatever has it.
pub fn obey(timeline: Controller, event: &KeyboardEvent, has_focus: bool) {
    let key = event.key().to_lowercase();
    let is_ours = is_command(event) && (has_focus || !(key.starts_with("arrow") || key == "enter"));
    if is_ours && untrack(|| act(timeline, &key)).is_some() {
        event.prevent_default();
    }
}

fn act(timeline: Controller, key: &str) -> Option<()> {
    let (pan, scroll) = (PAN_STEP * timeline.size.get().0, f64::from(3 * ROW_PITCH));
    match (key, timeline.selected()) {
        ("w" | "+" | "=", _) => timeline.zoom(1.0 / ZOOM_STEP),
        ("s" | "-", _) => timeline.zoom(ZOOM_STEP),
        ("a", _) | ("arrowleft", None) => timeline.pan(-pan),
        ("d", _) | ("arrowright", None) => timeline.pan(pan),
        ("0", _) => timeline.show(Change::Navigate, timeline.bounds),
        ("arrowup", None) => timeline.scroll_to(timeline.scroll.get() - scroll),
        ("arrowdown", None) => timeline.scroll_to(timeline.scroll.get() + scroll),
        ("arrowleft", Some(event)) => timeline.select_neighbour(event, Backward),
        ("arrowright", Some(event)) => timeline.select_neighbour(event, Forward),
        ("arrowup", Some(_)) => timeline.select_in_next_row(Backward),
        ("arrowdown", Some(_)) | ("enter", None) => timeline.select_in_next_row(Forward),
        ("f", _) | ("enter", Some(_)) => timeline.zoom_to_selection(),
        ("l", Some(_)) => {
            let linked = timeline.selection.read().as_ref()?.linked.first()?.event;
            timeline.go_to_event(linked);
        }
        ("m", Some(event)) => timeline.change(Change::Navigate, |state| state.stretch = Some(event.span.window())),
        ("n", _) => timeline.select_match(Forward),
        ("p", _) => timeline.select_match(Backward),
        ("escape", Some(_)) => timeline.deselect(),
        ("escape", None) => timeline.change(Change::Navigate, |state| {
            if state.stretch.take().is_none() {
                state.search.clear();
            }
        }),
        _ => return None,
    }
    Some(())
}
