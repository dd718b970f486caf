//! What the timeline shows, and how a URL says so. Nothing is named by its position in the file.

use std::collections::BTreeMap;

use warplens_analysis::flow::CriticalPath;
use warplens_analysis::{EventRef, Place, Row, RowId, Table};
use warplens_profile::{TrackKind, Window};

use super::viewport::padded;
use crate::route::Route;
use warplens_present::search::Search;

/// A longer name is searched for by its id.
const MAX_QUOTED_BYTES: usize = 1_000;
const MAX_PINNED: usize = 64;
const KIND_NAMES: [(TrackKind, &str); 7] = [
    (TrackKind::Ranges, "range"),
    (TrackKind::Offload, "offload"),
    (TrackKind::Mpi, "mpi"),
    (TrackKind::Api, "api"),
    (TrackKind::Os, "os"),
    (TrackKind::Samples, "sample"),
    (TrackKind::Gpu, "gpu"),
];

/// Times are on the run's clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TimelineState {
    /// The time on screen. `None` leaves the choice to the timeline.
    pub(super) window: Option<Window>,
    pub(super) event: Option<EventKey>,
    /// The time that the tables are restricted to.
    pub(super) stretch: Option<Window>,
    pub(super) search: String,
    /// The rank to scroll to.
    pub(super) rank: Option<u32>,
    /// How many pixels further to scroll.
    pub(super) down: u32,
    pub(super) shows_path: bool,
    /// Whether a group of lanes is unfolded, by its key, where the user has said so.
    pub(super) unfolded: BTreeMap<String, bool>,
    /// The keys of the groups that stand above all others.
    pub(super) pinned: Vec<String>,
}

/// Whether Back should undo a change of state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Panning, zooming and typing.
    Adjust,
    Navigate,
}

/// Names one event: `r2_gpu_81500_4200_5f0e3a91c2d7` is its rank, kind, start, duration and name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EventKey {
    pub rank: Option<u32>,
    pub kind: TrackKind,
    pub window: Window,
    /// Tells apart events with the same times.
    pub name: Option<RowId>,
}

impl TimelineState {
    pub fn read(route: &Route) -> TimelineState {
        let groups = |key, unfolded| {
            route.get(key).into_iter().flat_map(|list| list.split('.')).map(move |group| (group.to_owned(), unfolded))
        };
        TimelineState {
            window: route.get("t").and_then(parse_window),
            event: route.get("event").and_then(EventKey::parse),
            stretch: stretch(route),
            search: route.get("find").unwrap_or_default().to_owned(),
            rank: route.parsed("rank"),
            down: route.parsed::<u16>("down").map_or(0, u32::from),
            shows_path: route.get("path").is_some(),
            unfolded: groups("fold", false).chain(groups("unfold", true)).collect(),
            pinned: groups("pin", true).map(|(key, _)| key).take(MAX_PINNED).collect(),
        }
    }

    /// Sets the timeline's keys, and leaves the others.
    pub fn write(&self, route: &mut Route) {
        let groups = |wanted: bool| {
            let keys = self.unfolded.iter().filter(|(_, unfolded)| **unfolded == wanted);
            Some(keys.map(|(key, _)| key.as_str()).collect::<Vec<_>>().join("."))
        };
        route.set("t", self.window.map(format_window));
        route.set("event", self.event.map(EventKey::format));
        route.set("stretch", self.stretch.map(format_window));
        route.set("find", Some(&self.search));
        route.set("rank", self.rank);
        route.set("down", Some(self.down).filter(|&pixels| pixels > 0));
        route.set("path", self.shows_path.then_some(1));
        route.set("fold", groups(false));
        route.set("unfold", groups(true));
        route.set("pin", Some(self.pinned.join(".")));
    }

    /// The length of the time on screen.
    pub fn span_ns(&self) -> Option<u64> {
        self.window.map(Window::duration_ns)
    }

    /// The time of the selected event, or else the selected time.
    pub fn subject(&self) -> Option<Window> {
        self.event.map(|event| event.window).or(self.stretch)
    }

    /// Shows `window`, with the lanes of `rank` unfolded and in view.
    pub fn of_rank(window: Window, rank: u32) -> TimelineState {
        TimelineState::from(window).at_rank(Some(rank))
    }

    fn at_rank(self, rank: Option<u32>) -> TimelineState {
        TimelineState { rank, unfolded: rank.map(|rank| (rank_key(rank), true)).into_iter().collect(), ..self }
    }

    pub fn selecting(self, event: Option<EventRef>) -> TimelineState {
        let key = |event: EventRef| EventKey { rank: event.rank, kind: event.kind, window: event.window, name: None };
        TimelineState { event: event.map(key), ..self }
    }

    /// Shows the critical path in the typical step, at the rank that has `row` of it or else holds the others up most.
    pub fn for_path(path: &CriticalPath, row: Option<usize>) -> TimelineState {
        let row = row.map(|at| &path.rows[at]);
        let search = row.filter(|row| row.row().is_some()).map(|row| Search::quote(&row.name)).unwrap_or_default();
        let ranked = path.rows.iter().rev().filter(|row| row.rank.is_some());
        let guilty = ranked.max_by(|a, b| a.caused_wait_ns.total_cmp(&b.caused_wait_ns));
        let rank = row.and_then(|row| row.rank).or(guilty.and_then(|row| row.rank));
        TimelineState { shows_path: true, search, ..TimelineState::default() }.at_rank(rank)
    }

    /// Shows the typical step with these ranks side by side, and their MPI calls highlighted.
    pub fn for_messages(ranks: [u32; 2]) -> TimelineState {
        let pinned: Vec<String> = ranks.map(rank_key).into();
        let unfolded = pinned.iter().map(|key| (key.clone(), true)).collect();
        TimelineState { pinned, unfolded, search: "MPI_".to_owned(), ..TimelineState::default() }
    }

    /// A link leaves the pins as they are and, if it is to an event, a selected time too.
    pub fn keeping_choices_of(self, route: &Route) -> TimelineState {
        let pinned = if self.pinned.is_empty() { TimelineState::read(route).pinned } else { self.pinned };
        TimelineState { stretch: self.stretch.or(self.event.and(stretch(route))), pinned, ..self }
    }

    /// Highlights the events of a row, and selects the slowest.
    pub fn for_row(table: Table, row: &Row) -> TimelineState {
        let is_long = matches!(table, Table::Kernels | Table::Functions) && row.name.len() > MAX_QUOTED_BYTES;
        let search = Search::quote(&if is_long { RowId::of(&row.name).to_string() } else { row.name.clone() });
        TimelineState { search, ..row.slowest.first().map(|&event| event.into()).unwrap_or_default() }
    }
}

impl From<Window> for TimelineState {
    fn from(window: Window) -> TimelineState {
        TimelineState { window: Some(window), ..TimelineState::default() }
    }
}

impl From<EventRef> for TimelineState {
    fn from(event: EventRef) -> TimelineState {
        Place::from(event).into()
    }
}

impl From<Place> for TimelineState {
    fn from(place: Place) -> TimelineState {
        let window = padded(place.window, if place.event.is_some() { 1.0 } else { 0.1 });
        // Without an event to select, nothing else would show what is meant.
        let stretch = place.event.is_none().then_some(place.window);
        TimelineState { stretch, ..window.into() }.at_rank(place.rank).selecting(place.event)
    }
}

/// The stretch of time that the user selected.
pub fn stretch(route: &Route) -> Option<Window> {
    route.get("stretch").and_then(parse_window)
}

pub fn clear_stretch(route: &mut Route) {
    route.remove("stretch");
}

/// The key of a rank's group of lanes.
pub(super) fn rank_key(rank: u32) -> String {
    format!("r{rank}")
}

impl EventKey {
    fn format(self) -> String {
        let rank = self.rank.map_or("p".to_owned(), rank_key);
        let kind = KIND_NAMES.iter().find(|(kind, _)| *kind == self.kind).map_or("", |(_, name)| name);
        let name = self.name.map(|name| format!("_{name}")).unwrap_or_default();
        format!("{rank}_{kind}_{}{name}", format_window(self.window))
    }

    fn parse(text: &str) -> Option<EventKey> {
        let mut fields = text.split('_');
        let rank = match fields.next()? {
            "p" => None,
            rank => Some(rank.strip_prefix('r')?.parse().ok()?),
        };
        let kind = fields.next().and_then(|field| KIND_NAMES.iter().find(|(_, name)| *name == field))?.0;
        let window = window_of(fields.next()?, fields.next()?)?;
        Some(EventKey { rank, kind, window, name: fields.next().and_then(|name| name.parse().ok()) })
    }
}

/// Start and duration, since an end would repeat most of the start's digits.
pub fn format_window(window: Window) -> String {
    format!("{}_{}", window.start, window.duration_ns())
}

pub fn parse_window(text: &str) -> Option<Window> {
    text.split_once('_').and_then(|(start, duration)| window_of(start, duration))
}

fn window_of(start: &str, duration: &str) -> Option<Window> {
    let start: i64 = start.parse().ok()?;
    Some(Window::new(start, start.checked_add_unsigned(duration.parse().ok()?)?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_posted_link_keeps_its_meaning() {
        let link =
            "#v=1&event=r2_gpu_-500_42_00000000002a&find=weno&fold=r0.r1t7&rank=2&stretch=5_10&t=-900_2000&unfold=r2";
        let expected = TimelineState {
            window: Some(Window::new(-900, 1100)),
            event: Some(EventKey {
                rank: Some(2),
                kind: TrackKind::Gpu,
                window: Window::new(-500, -458),
                name: "2a".parse().ok(),
            }),
            stretch: Some(Window::new(5, 15)),
            search: "weno".to_owned(),
            down: 0,
            shows_path: false,
            pinned: Vec::new(),
            rank: Some(2),
            unfolded: [("r0", false), ("r1t7", false), ("r2", true)].map(|(key, open)| (key.to_owned(), open)).into(),
        };
        assert_eq!(TimelineState::read(&Route::parse(link)), expected);
        let mut route = Route::default();
        expected.write(&mut route);
        assert_eq!(route.fragment(), link);
    }

    #[test]
    fn what_cannot_be_read_counts_as_absent() {
        let route = Route::parse("#t=9223372036854775807_9&event=r2_warp_1_2&stretch=5_-1&rank=x");
        assert_eq!(TimelineState::read(&route), TimelineState::default());
    }

    proptest! {
        #[test]
        fn any_event_survives_the_url(rank: Option<u32>, kind in 0..7usize, start in -1i64 << 62..1 << 62, ns: u32) {
            let window = Window::new(start, start + i64::from(ns));
            let key = EventKey { rank, kind: KIND_NAMES[kind].0, window, name: rank.map(|_| RowId::of("saxpy")) };
            prop_assert_eq!(EventKey::parse(&key.format()), Some(key));
        }
    }
}
