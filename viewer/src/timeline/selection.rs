//! Selecting an event: by pointing, by key, by search or from a link.

use futures::future::abortable;
use leptos::prelude::*;
use warplens_analysis::RowId;
use warplens_profile::{TrackKind, Window};

use super::controller::Controller;
use super::describe::Described;
use super::layout::ROW_PITCH;
use super::state::{Change, EventKey};
use super::viewport::{confine, padded};
use crate::events::{Direction, Event, Events, Position, Relation, Result};

/// A graph can launch thousands of kernels. Only this many are named, and get an arrow.
const DESCRIBED_LINKS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    key: EventKey,
    pub subject: Described,
    pub is_on_gpu: bool,
    /// The first few of the calls that launched it, or of the work that it launched.
    pub linked: Vec<Described>,
    pub linked_count: usize,
    /// The ranges around it or around its launch, outermost first.
    pub ranges: Vec<Described>,
    /// The calls of other ranks that it has to do with.
    pub partners: Vec<(Described, Relation)>,
}

impl Selection {
    async fn of(events: &Events, event: Event) -> Result<Selection> {
        let catalog = events.catalog(event.track.part).await?;
        let describe = |&event: &Event| Described::new(events, &catalog, event);
        let (subject, linked) = (describe(&event), events.linked(event).await?);
        let (rank, kind) = (events.part(event.track.part).process.rank, events.track(event.track).kind);
        let on_host = linked.first().copied().filter(|_| kind == TrackKind::Gpu).unwrap_or(event);
        let mut ranges = events.ranges_around(on_host).await?;
        ranges.retain(|range| *range != event);
        let name = Some(RowId::of(catalog.stored.dictionary.name(event.span.label)));
        let mut partners = Vec::new();
        for (other, relation) in events.partners_of(event).await? {
            partners.push((Described::new(events, &*events.catalog(other.track.part).await?, other), relation));
        }
        Ok(Selection {
            partners,
            key: EventKey { rank: rank.map(|rank| rank.number), kind, window: event.span.window(), name },
            subject,
            is_on_gpu: kind == TrackKind::Gpu,
            linked: linked.iter().take(DESCRIBED_LINKS).map(describe).collect(),
            linked_count: linked.len(),
            ranges: ranges.iter().map(describe).collect(),
        })
    }
}

impl Controller {
    pub fn selected(self) -> Option<Event> {
        self.selection.read().as_ref().map(|selection| selection.subject.event)
    }

    /// Hands what `find` finds to `then`, unless another search starts first.
    fn seek(
        self,
        find: impl AsyncFnOnce(&Events) -> Result<Option<Event>> + 'static,
        then: impl FnOnce(Option<Selection>) + 'static,
    ) {
        let events = self.events();
        let (work, handle) = abortable(async move {
            let Some(event) = find(&events).await? else { return Ok(None) };
            Selection::of(&events, event).await.map(Some)
        });
        self.stop_seeking();
        self.trouble.set(None);
        self.keeps_scroll.set_value(false);
        self.seeking.set_value(Some(handle));
        self.spawn(async { work.await.ok().transpose() }, |found| _ = found.map(then));
    }

    pub fn stop_seeking(self) {
        self.seeking.write_value().take().inspect(|earlier| earlier.abort());
        self.status.set("");
    }

    pub fn deselect(self) {
        self.stop_seeking();
        self.selection.set(None);
        self.clicked.set_value(None);
        self.change(Change::Adjust, |state| state.event = None);
    }

    /// Selects what the user pointed at, or nothing, and leaves the view as it is.
    pub fn select_found(self, find: impl AsyncFnOnce(&Events) -> Result<Option<Event>> + 'static) {
        self.seek(find, move |found| {
            self.change(Change::Navigate, |state| state.event = found.as_ref().map(|selection| selection.key));
            self.selection.set(found);
        });
    }

    /// Selects what `find` finds, if anything, and brings it into view.
    fn go_to(self, kind: Change, find: impl AsyncFnOnce(&Events) -> Result<Option<Event>> + 'static) {
        self.seek(find, move |found| _ = found.map(|selection| self.arrive(kind, selection)));
    }

    /// A folded rank may show the event, but not what is around it.
    pub fn go_to_event(self, event: Event) {
        self.unfold_to(event);
        self.go_to(Change::Navigate, async move |_| Ok(Some(event)));
    }

    fn arrive(self, kind: Change, selection: Selection) {
        let window = confine(self.viewport().revealing(selection.key.window), self.bounds);
        self.change(kind, |state| (state.event, state.window) = (Some(selection.key), Some(window)));
        self.reveal(selection);
    }

    fn unfold_to(self, event: Event) {
        let keys = self.processes.read_value().keys_to(event.track);
        self.change(Change::Adjust, |state| state.unfolded.extend(keys.into_iter().map(|key| (key, true))));
    }

    /// Unfolds and scrolls the lanes to show the selection's row.
    fn reveal(self, selection: Selection) {
        let event = selection.subject.event;
        if self.layout.read().top_of(event).is_none() {
            self.unfold_to(event);
        }
        self.selection.set(Some(selection));
        self.scroll_to_selection();
    }

    pub fn scroll_to_selection(self) {
        let may_scroll = self.size.get().1 > 0.0 && !self.keeps_scroll.get_value();
        if let Some(top) = self.selected().and_then(|event| self.layout.read().top_of(event)).filter(|_| may_scroll) {
            self.scroll_into_view(f64::from(top) - f64::from(ROW_PITCH), f64::from(top + 2 * ROW_PITCH));
        }
    }

    /// Selects the event that a link names.
    pub fn select_key(self, key: Option<EventKey>) {
        if key.is_some() && key == self.selection.read().as_ref().map(|selection| selection.key) {
            return;
        }
        self.stop_seeking();
        self.selection.set(None);
        let Some(key) = key else { return };
        let locate = async move |events: &Events| events.locate(key.rank, key.kind, key.window, key.name).await;
        self.seek(locate, move |found| match found {
            Some(selection) => self.reveal(Selection { key, ..selection }),
            None => self.trouble.set(Some("the event that this link points at is not in this timeline".to_owned())),
        });
    }

    pub fn select_neighbour(self, event: Event, direction: Direction) {
        self.go_to(Change::Adjust, async move |events| events.neighbour(event, direction).await);
    }

    /// Selects an event in the nearest row below or above the selected one that has any on screen.
    /// With nothing selected, it starts at the top and in the middle.
    pub fn select_in_next_row(self, direction: Direction) {
        let (layout, viewport, selected) = (self.layout.read(), self.viewport(), self.selected());
        let start = selected.map_or(viewport.time(viewport.width / 2.0), |event| event.span.start);
        let window = Window::new(start.max(viewport.window.start), viewport.window.end);
        let from = selected.and_then(|event| layout.top_of(event)).map_or(self.scroll.get(), f64::from);
        let rows: Vec<_> = match direction {
            Direction::Forward => layout.rows().filter(|&(.., top)| f64::from(top) > from).collect(),
            Direction::Backward => layout.rows().rev().filter(|&(.., top)| f64::from(top) < from).collect(),
        };
        self.go_to(Change::Adjust, async move |events| {
            for (track, row, _) in rows {
                if let Some(event) = events.first_in(track, row, window).await? {
                    return Ok(Some(event));
                }
            }
            Ok(None)
        });
    }

    pub fn select_match(self, direction: Direction) {
        let (search, selected) = (self.state.read().search.clone(), self.selected());
        if search.is_empty() {
            return;
        }
        let mut parts = self.processes.read_value().parts();
        if direction == Direction::Backward {
            parts.reverse();
        }
        let at_top = self.layout.read().lane_at(self.scroll.get()).map(|lane| lane.part);
        let current = selected.map(|event| event.track.part).or(at_top);
        let first = parts.iter().position(|&part| Some(part) == current).unwrap_or(0);
        parts.rotate_left(first);
        let Window { start, end } = self.window.get();
        let from =
            selected.map_or(Position::at(if direction == Direction::Forward { start } else { end }), Event::position);

        let find = async move |events: &Events| events.next_match(&search, &parts, from, direction).await;
        self.seek(find, move |found| {
            self.status.set(if found.is_some() { "" } else { "No match" });
            found.into_iter().for_each(|selection| self.arrive(Change::Adjust, selection));
        });
        self.status.set("Searching…");
    }

    /// Fills the screen with what the click before a double click hit, as it is drawn.
    pub fn zoom_to_clicked(self) {
        self.clicked.get_value().inspect(|&window| self.show(Change::Navigate, padded(window, 0.15)));
    }

    /// Fills the screen with the selected event, or else with the selected stretch.
    pub fn zoom_to_selection(self) {
        let event = self.selected().map(|event| event.span.window());
        let stretch = self.state.read().stretch;
        event.or(stretch).inspect(|&window| self.show(Change::Navigate, padded(window, 0.15)));
    }
}
