//! The lanes: their names, their canvas, and the mouse, wheel and fingers on it.

use leptos::html;
use leptos::prelude::*;
use warplens_profile::Window;
use web_sys::{MouseEvent, PointerEvent, WheelEvent};

use super::controller::{AXIS_HEIGHT, Controller};
use super::gesture::{Gesture, Intent, Point};
use super::state::Change;
use super::tooltip::{Tooltip, pick};
use super::viewport::Viewport;
use super::{frames, keys, names};
use crate::browser;

/// The wheel halves or doubles the window in this many pixels. A notch is about 100.
const WHEEL_PIXELS_TO_DOUBLE: f64 = 240.0;
const COMPACT_HEIGHT: f64 = 320.0;

pub fn view(timeline: Controller) -> impl IntoView {
    let canvas = NodeRef::<html::Canvas>::new();
    frames::keep_drawn(timeline, canvas);
    keep_measured(timeline, canvas);
    keys::listen(timeline);
    let tooltip = Tooltip::new(timeline);
    let gesture = StoredValue::new(Gesture::default());

    let obey = move |intent: Option<Intent>, event: &PointerEvent| match intent {
        Some(Intent::Hover) => tooltip.point_at(Some(point(event))),
        Some(Intent::Move(window, scroll)) => {
            timeline.show(Change::Adjust, window);
            timeline.scroll_to(scroll);
        }
        Some(Intent::Stretch { window, is_new }) => {
            timeline
                .change(if is_new { Change::Navigate } else { Change::Adjust }, |state| state.stretch = Some(window));
        }
        Some(Intent::Click(at)) if at.y < AXIS_HEIGHT => {
            timeline.change(Change::Navigate, |state| state.stretch = None)
        }
        Some(Intent::Click(at)) => pick(timeline, at, event.pointer_type() == "touch"),
        None => {}
    };
    let press = move |event: PointerEvent| {
        if event.button() == 0 {
            let selects = event.shift_key() || point(&event).y < AXIS_HEIGHT;
            gesture.write_value().press(event.pointer_id(), point(&event), timeline.pose(), selects);
            _ = canvas.get().map(|canvas| canvas.set_pointer_capture(event.pointer_id()));
            tooltip.point_at(None);
        }
    };
    let drag = move |event: PointerEvent| {
        let intent = gesture.write_value().drag(event.pointer_id(), point(&event));
        obey(intent, &event);
    };
    let release = move |event: &PointerEvent| gesture.write_value().release(event.pointer_id(), timeline.pose());
    let turn = move |event: WheelEvent| {
        wheeled(&event, timeline.viewport(), timeline.compact).inspect(|&window| timeline.show(Change::Adjust, window));
    };
    let scrolled = move |_| {
        let top = timeline.scroller.get().map(|scroller| f64::from(scroller.scroll_top()));
        top.filter(|&top| top != timeline.scroll.get()).inspect(|&top| timeline.scroll_to(top));
    };

    let pixels = |length: f64| format!("{length}px");
    let lanes_height = move || f64::from(timeline.layout.read().height()) + AXIS_HEIGHT;
    view! {
        <div
            class="timeline-stage"
            style:height=move || timeline.compact.then(|| pixels(lanes_height().min(COMPACT_HEIGHT)))
        >
            <div class="timeline-scroller" node_ref=timeline.scroller on:scroll=scrolled>
                <div class="timeline-lanes" style:height=move || pixels(lanes_height())>
                    {names::view(timeline)}
                    <canvas
                        node_ref=canvas
                        tabindex="0"
                        role="application"
                        aria-label="Timeline. Enter selects an event, arrows move among events, and W and S zoom."
                        style:height=move || pixels(timeline.size.get().1 + AXIS_HEIGHT)
                        style:cursor=move || tooltip.cursor()
                        on:pointerdown=press
                        on:pointermove=drag
                        on:pointerup=move |event| obey(release(&event), &event)
                        on:pointercancel=move |event| _ = release(&event)
                        on:pointerleave=move |_| tooltip.point_at(None)
                        on:wheel=turn
                        on:keydown=move |event| keys::obey(timeline, &event, true)
                    ></canvas>
                </div>
            </div>
            {tooltip.view()}
        </div>
    }
}

pub fn point(event: &MouseEvent) -> Point {
    Point { x: event.offset_x().into(), y: event.offset_y().into() }
}

/// Where a turn of the wheel leads. With `leaves_to_page`, a plain one scrolls the page.
pub fn wheeled(event: &WheelEvent, viewport: Viewport, leaves_to_page: bool) -> Option<Window> {
    let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 33.0 };
    let (across, down, x) = (event.delta_x() * unit, event.delta_y() * unit, point(event).x);
    let window = if event.shift_key() || across.abs() > down.abs() {
        viewport.moved(across + down, 0.0, 1.0)
    } else if leaves_to_page && !event.ctrl_key() && !event.meta_key() {
        return None;
    } else {
        // A pinch on a trackpad arrives as small turns with Ctrl held.
        let down = if event.ctrl_key() && down.abs() < 30.0 { 4.0 * down } else { down };
        viewport.moved(x, x, (down / WHEEL_PIXELS_TO_DOUBLE).exp2())
    };
    event.prevent_default();
    Some(window)
}

fn keep_measured(timeline: Controller, canvas: NodeRef<html::Canvas>) {
    let measure = move || {
        let (Some(Some(canvas)), Some(Some(scroller))) = (canvas.try_get(), timeline.scroller.try_get()) else {
            return;
        };
        timeline.size.set((canvas.client_width().into(), (f64::from(scroller.client_height()) - AXIS_HEIGHT).max(0.0)));
        timeline.scroll_to(timeline.scroll.get());
        // The details, as they open, may have covered the event that they describe.
        timeline.scroll_to_selection();
    };
    timeline.scroller.on_load(move |scroller| browser::on_resize(&scroller, move || untrack(measure)));
}
