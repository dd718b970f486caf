//! The whole run in a strip: how busy it was, its steps, and the window on screen.

use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_profile::Window;
use web_sys::{Element, PointerEvent};

use super::controller::Controller;
use super::state::Change;
use super::viewport::Viewport;
use crate::ui::percent;

/// The strip's width in the units of its drawing.
const WIDTH: f64 = 1000.0;
/// Marks for narrower steps would be a grey band.
const MARKED_STEP_WIDTH: f64 = 4.0;
/// How near the window, in pixels, a press takes hold of it; and how far a drag must go to draw a new one.
const GRAB_PIXELS: f64 = 6.0;

#[derive(Clone, Copy)]
struct Drag {
    from_x: f64,
    /// The window that is being moved. Without one, the drag draws a new window.
    held: Option<Window>,
}

pub fn view(timeline: Controller, summary: &Summary, extent: Window) -> AnyView {
    let drag = StoredValue::new(None::<Drag>);
    let locate = move |event: &PointerEvent| {
        (
            Viewport::new(timeline.bounds, event_target::<Element>(event).client_width().into()),
            f64::from(event.offset_x()),
        )
    };
    let press = move |event: PointerEvent| {
        let ((strip, x), window) = (locate(&event), timeline.window.get());
        let is_on_window = window != timeline.bounds && window.touches(strip.around(x, GRAB_PIXELS));
        drag.set_value(Some(Drag { from_x: x, held: is_on_window.then_some(window) }));
        _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
    };
    let follow = move |event: &PointerEvent, is_release: bool| {
        let (Some(Drag { from_x, held }), (strip, x)) = (drag.get_value(), locate(event)) else { return };
        let window = match held {
            Some(held) => held.shifted(strip.time(x).saturating_sub(strip.time(from_x))),
            None if (x - from_x).abs() >= GRAB_PIXELS => {
                Window::new(strip.time(x.min(from_x)), strip.time(x.max(from_x)))
            }
            None if is_release => {
                let window = timeline.window.get();
                window.shifted(strip.time(x).saturating_sub(window.start.midpoint(window.end)))
            }
            None => return,
        };
        timeline.show(Change::Adjust, window);
    };
    let release = move |event: PointerEvent| {
        follow(&event, true);
        drag.set_value(None);
    };

    let strip = Viewport::new(timeline.bounds, WIDTH);
    let place = move |window: Window| {
        let (left, right) = strip.edges(window.intersection(strip.window));
        format!("left:{};width:{}", percent(left / WIDTH), percent((right - left) / WIDTH))
    };
    let stretch = Memo::new(move |_| timeline.state.read().stretch);
    let steps = summary
        .steps()
        .into_iter()
        .filter(|steps| strip.pixels(steps.median_ns as u64) >= MARKED_STEP_WIDTH)
        .flat_map(|steps| &steps.times);
    let steps: String = steps.map(|step| format!("M{:.2} 0v40", strip.x(step.window.start))).collect();
    let caption = if summary.run.gpu_count > 0 { "GPU activity" } else { "Activity" };
    view! {
        <div class="timeline-overview" aria-hidden="true">
            <span>{caption}</span>
            <div
                on:pointerdown=press
                on:pointermove=move |event| follow(&event, false)
                on:pointerup=release
                on:pointercancel=move |_| drag.set_value(None)
            >
                <svg viewBox=format!("0 -25 {WIDTH} 280") preserveAspectRatio="none">
                    <path class="busy" d=silhouette(&summary.overview, strip.x(extent.start), strip.x(extent.end)) />
                    <path class="step-marks" transform="translate(0 -25)" d=steps />
                </svg>
                {move || stretch.get().map(|stretch| view! { <div class="stretch" style=place(stretch)></div> })}
                <div class="window" style=move || place(timeline.window.get())></div>
            </div>
        </div>
    }
    .into_any()
}

/// An SVG path of bars from 0 to 255 high, side by side from `left` to `right`.
fn silhouette(heights: &[u8], left: f64, right: f64) -> String {
    let edge = |bar: usize| left + (right - left) * bar as f64 / heights.len() as f64;
    let bars = heights.iter().enumerate().map(|(bar, height)| format!("V{}H{:.2}", 255 - height, edge(bar + 1)));
    format!("M{left:.2} 255{}V255z", bars.collect::<String>())
}
