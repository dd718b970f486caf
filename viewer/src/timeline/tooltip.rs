//! What lies under the pointer.

use leptos::prelude::*;
use warplens_analysis::names;
use warplens_present::units;
use warplens_profile::Window;

use super::controller::{AXIS_HEIGHT, Controller};
use super::describe::{Described, quantity};
use super::gesture::Point;
use super::layout::{Content, Lane};
use super::scene::is_projected;
use super::viewport::Viewport;
use crate::color;
use crate::events::{Event, Events, Result};
use crate::ui::swatch;

// How far from an event a pointer may be, in pixels.
const MOUSE_REACH: f64 = 3.0;
const FINGER_REACH: f64 = 12.0;

/// A point of a lane, as the timeline stood when the pointer was there.
struct Probe {
    lane: Lane,
    row: usize,
    viewport: Viewport,
    x: f64,
}

struct Hit {
    event: Event,
    /// Where it is drawn, which for a range over a stream is not when it ran.
    drawn: Window,
    /// How many share its pixel.
    others: usize,
}

#[derive(Clone, Debug, PartialEq)]
struct Tip {
    color: Option<&'static str>,
    title: String,
    figure: String,
    lines: Vec<String>,
    /// The top of its row, and its time.
    outline: Option<(u32, Window)>,
}

impl Probe {
    fn new(timeline: Controller, at: Point) -> Option<Probe> {
        let y = at.y - AXIS_HEIGHT + timeline.scroll.get();
        let lane = timeline.layout.read().lane_at(y).filter(|_| at.y >= AXIS_HEIGHT)?.clone();
        Some(Probe { row: lane.row_at(y), lane, viewport: timeline.viewport(), x: at.x })
    }

    /// The event that colours the pixel or, failing that, one within `reach`.
    async fn hit(&self, events: &Events, reach: f64) -> Result<Option<Hit>> {
        let catalog = events.catalog(self.lane.part).await?;
        for window in [0.5, reach].map(|pixels| self.viewport.around(self.x + 0.5, pixels)) {
            let hit = match self.lane.content {
                Content::Track(track, _) => {
                    let longest = events.longest_in(track, self.row, window).await?;
                    longest.map(|(event, count)| Hit { event, drawn: event.span.window(), others: count - 1 })
                }
                Content::Projection(stream, _) if is_projected(&catalog, stream, self.viewport.window) => {
                    let projected = events.projected_in(stream, self.row, window).await?;
                    projected.map(|(event, drawn)| Hit { event, drawn, others: 0 })
                }
                _ => None,
            };
            if hit.is_some() {
                return Ok(hit);
            }
        }
        Ok(None)
    }

    async fn tip(&self, events: &Events) -> Result<Option<Tip>> {
        if let Content::Counter(index) = self.lane.content {
            let counter = &events.part(self.lane.part).counters[index];
            let value = events.highest_in(self.lane.part, index, self.viewport.around(self.x + 0.5, 0.5)).await?;
            return Ok(value.map(|value| Tip {
                color: None,
                title: self.lane.caption.clone(),
                figure: quantity(value, &counter.unit),
                lines: Vec::new(),
                outline: None,
            }));
        }
        let Some(Hit { event, drawn, others }) = self.hit(events, MOUSE_REACH).await? else { return Ok(None) };
        let Described { name, title, kind, facts, .. } =
            Described::new(events, &*events.catalog(self.lane.part).await?, event);
        let duration = |window: Window| units::duration(window.duration_ns() as f64);
        let mut lines = vec![match self.lane.content {
            Content::Projection(..) => {
                format!("GPU work of a range that took {} on the host", duration(event.span.window()))
            }
            _ if others > 0 && self.viewport.pixels(drawn.duration_ns()) < 1.0 => {
                format!("{kind}, the longest of {} here", units::count(others as u64 + 1))
            }
            _ => kind.to_owned(),
        }];
        lines.extend(facts.iter().take(3).map(|(term, value)| format!("{term} {}", names::clip(value, 60))));
        Ok(Some(Tip {
            color: Some(color::of(&name)),
            title,
            figure: duration(drawn),
            lines,
            outline: Some((self.lane.row_top(self.row), drawn)),
        }))
    }
}

/// Selects the event at a point of the canvas, or nothing.
pub fn pick(timeline: Controller, at: Point, is_finger: bool) {
    let probe = Probe::new(timeline, at);
    timeline.clicked.set_value(None);
    timeline.select_found(async move |events| {
        let Some(probe) = probe else { return Ok(None) };
        let hit = probe.hit(events, if is_finger { FINGER_REACH } else { MOUSE_REACH }).await?;
        timeline.clicked.try_set_value(hit.as_ref().map(|hit| hit.drawn));
        Ok(hit.map(|hit| hit.event))
    });
}

#[derive(Clone, Copy)]
pub struct Tooltip {
    timeline: Controller,
    pointer: RwSignal<Option<Point>>,
    tip: RwSignal<Option<Tip>>,
}

impl Tooltip {
    pub fn new(timeline: Controller) -> Tooltip {
        let tooltip = Tooltip { timeline, pointer: RwSignal::new(None), tip: RwSignal::new(None) };
        Effect::new(move || {
            timeline.pose();
            untrack(|| tooltip.point_at(None));
        });
        tooltip
    }

    pub fn point_at(self, at: Option<Point>) {
        self.pointer.set(at);
        let Some(probe) = at.and_then(|at| Probe::new(self.timeline, at)) else { return self.tip.set(None) };
        let events = self.timeline.events();
        self.timeline.spawn(async move { probe.tip(&events).await }, move |tip| {
            if self.pointer.get() == at && *self.tip.read() != tip {
                self.tip.set(tip);
            }
        });
    }

    pub fn cursor(self) -> &'static str {
        match self.pointer.get() {
            Some(at) if at.y < AXIS_HEIGHT => "col-resize",
            _ if self.tip.read().as_ref().is_some_and(|tip| tip.outline.is_some()) => "pointer",
            _ => "",
        }
    }

    pub fn view(self) -> impl IntoView {
        let timeline = self.timeline;
        // The box slides along itself as the pointer crosses the canvas, so it never leaves it.
        let place = move || {
            let (at, (width, height)) = (self.pointer.get().unwrap_or_default(), timeline.size.get());
            let (gap, rise) = if at.y > height / 2.0 + AXIS_HEIGHT { (-14.0, -100) } else { (20.0, 0) };
            format!("left:{}px;top:{}px;translate:{:.0}% {rise}%", at.x, at.y + gap, -100.0 * at.x / width.max(1.0))
        };
        let outline = move |(top, window): (u32, Window)| {
            let viewport = untrack(|| timeline.viewport());
            let (left, right) = viewport.edges(window.intersection(viewport.window));
            let top = f64::from(top) - timeline.scroll.get_untracked() + AXIS_HEIGHT;
            let place =
                format!("left:{}px;width:{}px;top:{top}px", left.round(), (right.round() - left.round()).max(1.0));
            view! { <div class="timeline-hover" style=place></div> }
        };
        let content = move |tip: Tip| {
            view! {
                {tip.outline.map(outline)}
                <div class="timeline-tip" role="tooltip" style=place>
                    <p>{tip.color.map(swatch)}<strong>{names::clip(&tip.title, 160)}</strong>{tip.figure}</p>
                    <p class="muted">{tip.lines.join(" · ")}</p>
                </div>
            }
        };
        view! { <div class="timeline-overlay">{move || self.tip.get().map(content)}</div> }
    }
}
