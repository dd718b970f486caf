//! Draws a frame whenever something changes, and reads what the frame lacked.

use std::collections::{HashMap, HashSet};

use leptos::html;
use leptos::prelude::*;

use super::axis::Axis;
use super::canvas::{Canvas, Look, Overlay};
use super::controller::Controller;
use super::scene::{Frame, Scene};
use super::state::TimelineState;
use crate::browser;
use crate::events::{Unavailable, Wanted};
use crate::notes::{self, Note};
use crate::route::Route;
use crate::router::Router;
use warplens_profile::Window;

/// Enough to overlap downloads, and few enough that a zoom does not queue up chunks that it has already passed.
const CONCURRENT_READS: usize = 3;

#[derive(Clone, Copy)]
struct Frames {
    timeline: Controller,
    look: Memo<Look>,
    notes: Memo<Vec<(usize, Window)>>,
    canvas: StoredValue<Option<Canvas>, LocalStorage>,
    /// Notified when a read has ended.
    arrival: Trigger,
    /// What the last frame lacked and no one has asked for yet, last first.
    queue: StoredValue<Vec<Wanted>>,
    reading: StoredValue<HashSet<Wanted>>,
    failed: StoredValue<HashMap<Wanted, Unavailable>>,
}

pub fn keep_drawn(timeline: Controller, element: NodeRef<html::Canvas>) {
    let noted = |note: &Note| Some((note.number, TimelineState::read(&note.place).subject()?));
    let notes = move |route: &Route| notes::all(route).iter().filter(|_| !timeline.compact).filter_map(noted).collect();
    let frames = Frames {
        timeline,
        look: Look::current(),
        notes: Router::get().memo(notes),
        canvas: StoredValue::new_local(None),
        arrival: Trigger::new(),
        queue: StoredValue::default(),
        reading: StoredValue::default(),
        failed: StoredValue::default(),
    };
    element.on_load(move |element| frames.canvas.set_value(Canvas::new(element).ok()));
    let request = browser::once_a_frame(move || frames.draw());
    Effect::new(move || {
        frames.arrival.track();
        frames.look.with(|_| ());
        frames.notes.with(|_| ());
        timeline.state.track();
        timeline.selection.track();
        timeline.path.track();
        timeline.pose();
        request();
    });
}

impl Frames {
    fn draw(self) {
        let timeline = self.timeline;
        let ((width, height), scroll) = (timeline.size.get(), timeline.scroll.get());
        if width < 1.0 {
            return;
        }
        if let Some(scroller) = timeline.scroller.get().filter(|scroller| f64::from(scroller.scroll_top()) != scroll) {
            scroller.set_scroll_top(scroll as i32);
        }
        let (events, state, selection) = (timeline.events(), timeline.state.read(), timeline.selection.read());
        let frame = Frame {
            events: &events,
            layout: &timeline.layout.read(),
            viewport: timeline.viewport(),
            ys: scroll as u32..(scroll + height) as u32,
            search: &state.search,
            selected: timeline.selected(),
        };
        let (scene, axis) = (Scene::new(&frame), Axis::new(&frame.viewport, timeline.origin));
        let path = timeline.path.read();
        let overlay = Overlay {
            path: if state.shows_path { &path.legs } else { &[] },
            notes: &self.notes.read(),
            look: &self.look.read(),
            axis: &axis,
            selection: selection.as_ref(),
            stretch: state.stretch,
        };
        if self.canvas.write_value().as_mut().is_none_or(|canvas| canvas.draw(&frame, &scene, &overlay).is_err()) {
            timeline.trouble.set(Some("the browser could not draw the timeline".to_owned()));
        } else if scene.wanted.is_empty() {
            browser::mark("warplens:timeline");
        }
        self.queue.set_value(scene.wanted.into_iter().rev().collect());
        self.read_next();
    }

    fn read_next(self) {
        while self.reading.read_value().len() < CONCURRENT_READS {
            let Some(wanted) = self.queue.write_value().pop() else { return };
            if let Some(reason) = self.failed.read_value().get(&wanted) {
                self.timeline.trouble.set(Some(reason.to_string()));
                continue;
            }
            if !self.reading.write_value().insert(wanted) {
                continue;
            }
            let events = self.timeline.events();
            self.timeline.spawn(async move { Ok(events.load(wanted).await) }, move |outcome| {
                self.reading.write_value().remove(&wanted);
                self.failed.write_value().extend(outcome.err().map(|reason| (wanted, reason)));
                self.read_next();
                self.arrival.notify();
            });
        }
    }
}
