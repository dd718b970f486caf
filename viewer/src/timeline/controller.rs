//! The signals that the parts of one timeline share, and the changes that they can make.

use std::sync::Arc;

use futures::future::AbortHandle;
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use warplens_analysis::flow::CriticalPath;
use warplens_profile::Window;

use super::gesture::Pose;
use super::layout::{Layout, Processes};
use super::selection::Selection;
use super::state::{Change, TimelineState};
use super::viewport::{Viewport, confine, padded};
use crate::browser;
use crate::events::{self, Events};
use crate::run::Run;
use wasm_bindgen::JsCast;

/// In CSS pixels. The axis is the top of the canvas, and the lanes scroll beneath it.
pub const AXIS_HEIGHT: f64 = 24.0;

#[derive(Clone, Copy)]
pub struct Controller {
    events: StoredValue<Events, LocalStorage>,
    pub processes: StoredValue<Arc<Processes>>,
    on_change: Option<Callback<(TimelineState, Change)>>,
    pub compact: bool,
    /// Time zero on the axis.
    pub origin: i64,
    /// The time that can be looked at.
    pub bounds: Window,
    /// What to show until the user chooses: a typical step or, failing that, everything.
    pub home: Window,

    pub state: RwSignal<TimelineState>,
    pub window: Memo<Window>,
    pub layout: Memo<Layout>,
    pub scroller: NodeRef<html::Div>,
    pub scroll: RwSignal<f64>,
    /// The canvas's width, and its height below the axis.
    pub size: RwSignal<(f64, f64)>,

    pub selection: RwSignal<Option<Selection>>,
    /// The search for the next event to select, which a later one cancels.
    pub seeking: StoredValue<Option<AbortHandle>>,
    /// Where the event that was last clicked is drawn.
    pub clicked: StoredValue<Option<Window>>,
    /// A link said where to scroll, so its event must not.
    pub keeps_scroll: StoredValue<bool>,
    /// Empty until it is loaded.
    pub path: RwSignal<CriticalPath>,
    /// How the search is going.
    pub status: RwSignal<&'static str>,
    /// Why something could not be shown.
    pub trouble: RwSignal<Option<String>>,
}

impl Controller {
    pub fn new(
        events: Events,
        processes: Arc<Processes>,
        run: &Run,
        extent: Window,
        given: Signal<TimelineState>,
        on_change: Option<Callback<(TimelineState, Change)>>,
        compact: bool,
    ) -> Controller {
        let bounds = padded(run.head.excerpt.map_or(extent, |kept| kept.intersection(extent)), 0.01);
        // Two timelines that are given windows of one length keep that scale, however little their files hold.
        let bounds = given.read_untracked().window.filter(|_| compact).map_or(bounds, |window| window.hull(bounds));
        let typical = run.headline.steps().map(|steps| steps.typical).filter(|step| bounds.contains(*step));
        let home = typical.map_or(bounds, |step| padded(step, 0.1));
        let state = RwSignal::new(given.get_untracked());
        let processes = StoredValue::new(processes);
        let choices = Memo::new(move |_| state.with(|state| (state.unfolded.clone(), state.pinned.clone())));
        let timeline = Controller {
            events: StoredValue::new_local(events),
            processes,
            on_change,
            compact,
            origin: extent.start,
            bounds,
            home,
            state,
            window: Memo::new(move |_| confine(state.read().window.unwrap_or(home), bounds)),
            layout: Memo::new(move |_| {
                choices.with(|(unfolded, pinned)| processes.read_value().lay_out(unfolded, pinned))
            }),
            scroller: NodeRef::new(),
            scroll: RwSignal::new(0.0),
            size: RwSignal::new((0.0, 0.0)),
            selection: RwSignal::new(None),
            seeking: StoredValue::new(None),
            clicked: StoredValue::new(None),
            keeps_scroll: StoredValue::new(false),
            path: RwSignal::default(),
            status: RwSignal::new(""),
            trouble: RwSignal::new(None),
        };
        Effect::new(move |earlier: Option<()>| {
            let given = given.get();
            if earlier.is_none() || given != *state.read_untracked() {
                untrack(|| timeline.arrive_at(given));
            }
        });
        let search = Memo::new(move |_| state.read().search.clone());
        Effect::watch(move || search.get(), move |_, _, _| timeline.status.set(""), false);
        timeline
    }

    /// Takes on a state that came from a link, or from Back.
    fn arrive_at(self, given: TimelineState) {
        let (rank, down, event) = (given.rank, given.down, given.event);
        self.state.set(given);
        self.trouble.set(None);
        let top = self.top_of_rank(rank) + down;
        if f64::from(top) != self.scroll.get() {
            self.scroll_to(top.into());
        }
        self.select_key(event);
        self.keeps_scroll.set_value(top > 0 && event.is_some_and(|key| key.name.is_some()));
    }

    pub fn events(self) -> Events {
        self.events.get_value()
    }

    pub fn rank_of(self, part: usize) -> Option<u32> {
        self.events.read_value().part(part).process.rank.map(|rank| rank.number)
    }

    pub fn viewport(self) -> Viewport {
        Viewport::new(self.window.get(), self.size.get().0)
    }

    pub fn pose(self) -> Pose {
        Pose { viewport: self.viewport(), scroll: self.scroll.get() }
    }

    /// Hands the result of `work` to `then`, unless the timeline has gone by then. A failure is shown instead.
    pub fn spawn<T>(self, work: impl Future<Output = events::Result<T>> + 'static, then: impl FnOnce(T) + 'static) {
        spawn_local(async move {
            match work.await {
                _ if self.state.is_disposed() => {}
                Ok(result) => untrack(|| then(result)),
                Err(reason) => {
                    self.status.set("");
                    self.trouble.set(Some(reason.to_string()));
                }
            }
        });
    }

    pub fn change(self, kind: Change, edit: impl FnOnce(&mut TimelineState)) {
        let mut state = self.state.get_untracked();
        edit(&mut state);
        if state != *self.state.read_untracked() {
            self.state.set(state.clone());
            self.on_change.inspect(|on_change| on_change.run((state, kind)));
        }
    }

    pub fn show(self, kind: Change, window: Window) {
        self.change(kind, |state| state.window = Some(confine(window, self.bounds)));
    }

    /// Makes the window `factor` times as long, around the selected event or the middle.
    pub fn zoom(self, factor: f64) {
        let viewport = self.viewport();
        let selected = self.selected().map(|event| event.span.window()).filter(|event| viewport.window.touches(*event));
        let (left, right) = viewport.edges(selected.unwrap_or(viewport.window).intersection(viewport.window));
        let x = left.midpoint(right);
        self.show(Change::Adjust, viewport.moved(x, x, factor));
    }

    pub fn pan(self, pixels: f64) {
        self.show(Change::Adjust, self.viewport().moved(pixels, 0.0, 1.0));
    }

    pub fn set_unfolded(self, key: String, unfolded: bool) {
        self.change(Change::Adjust, |state| _ = state.unfolded.insert(key, unfolded));
        if self.selected().is_some_and(|event| self.layout.read().top_of(event).is_none()) {
            self.deselect();
        }
    }

    pub fn toggle_pin(self, key: &String) {
        self.change(Change::Navigate, |state| match state.pinned.contains(key) {
            true => state.pinned.retain(|own| own != key),
            false => state.pinned.push(key.clone()),
        });
        self.scroll_to(0.0);
        self.focus();
    }

    /// For a button that is about to go, so that the keyboard's place does not go with it.
    pub fn focus(self) {
        let canvas = self.scroller.get().and_then(|scroller| scroller.query_selector("canvas").ok()?);
        canvas.inspect(|canvas| browser::focus_in_place(canvas.unchecked_ref()));
    }

    /// The path is drawn in the typical step only, so showing it goes there.
    pub fn toggle_path(self) {
        if self.state.read().shows_path {
            return self.change(Change::Navigate, |state| state.shows_path = false);
        }
        let (path, window) = (self.path.get(), self.window.get());
        let TimelineState { rank, unfolded, .. } = TimelineState::for_path(&path, None);
        let is_in_sight = path.legs.iter().any(|leg| window.touches(leg.window))
            && window.duration_ns() <= 4 * self.home.duration_ns();
        self.change(Change::Navigate, |state| {
            (state.shows_path, state.window) = (true, state.window.filter(|_| is_in_sight));
            state.unfolded.extend(unfolded);
        });
        self.scroll_to(self.top_of_rank(rank).into());
    }

    /// The page follows at the next frame, when it has made room for any lanes that were just unfolded.
    pub fn scroll_to(self, y: f64) {
        self.scroll.set(y.min(f64::from(self.layout.read().height()) - self.size.get().1).max(0.0).round());
        self.note_rank();
    }

    /// Scrolls as little as shows the lanes from `top` to `bottom`.
    pub fn scroll_into_view(self, top: f64, bottom: f64) {
        self.scroll_to(self.scroll.get().max(bottom - self.size.get().1).min(top));
    }

    fn rank_at_top(self) -> Option<u32> {
        let part = self.layout.read().lane_at(self.scroll.get()).filter(|lane| !lane.is_pinned)?.part;
        self.rank_of(part).filter(|&rank| self.top_of_rank(Some(rank)) > 0)
    }

    fn note_rank(self) {
        let rank = self.rank_at_top();
        let down = (self.scroll.get() as u32).saturating_sub(self.top_of_rank(rank));
        self.change(Change::Adjust, |state| (state.rank, state.down) = (rank, down));
    }

    fn top_of_rank(self, rank: Option<u32>) -> u32 {
        let layout = self.layout.read();
        let mut in_place = layout.lanes.iter().filter(|lane| !lane.is_pinned && rank.is_some());
        in_place.find(|lane| self.rank_of(lane.part) == rank).map_or(0, |lane| lane.top)
    }
}
