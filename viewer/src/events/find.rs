//! Looking for events, whether or not their chunks are in memory yet.

use warplens_analysis::RowId;
use warplens_profile::{Span, TrackKind, Window};

use super::{CurveId, Event, Events, Result, TrackId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Orders the events of a part: by start, then track and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    time: i64,
    /// `None` comes before all events that start at `time`.
    place: Option<(usize, usize)>,
}

impl Position {
    pub fn at(time: i64) -> Position {
        Position { time, place: None }
    }
}

impl Event {
    pub fn position(self) -> Position {
        Position { time: self.span.start, place: Some((self.track.index, self.row)) }
    }
}

impl Direction {
    fn meets_first<T: Ord>(self, one: T, other: T) -> bool {
        if self == Direction::Forward { one < other } else { one > other }
    }

    fn first_time(self) -> i64 {
        if self == Direction::Forward { i64::MIN } else { i64::MAX }
    }

    fn last_time(self) -> i64 {
        if self == Direction::Forward { i64::MAX } else { i64::MIN }
    }
}

impl Events {
    /// The longest event of a row that touches `window`, and how many touch it.
    pub async fn longest_in(&self, track: TrackId, row: usize, window: Window) -> Result<Option<(Event, usize)>> {
        let catalog = self.catalog(track.part).await?;
        let (mut longest, mut count) = (None::<Span>, 0);
        for (chunk, _) in catalog.chunks_touching(track, window) {
            let block = self.block(chunk).await?;
            let Some(events) = block.rows.get(row) else { continue };
            let touching = events.touching(window);
            count += touching.len();
            let here = (!touching.is_empty()).then(|| events.longest(touching));
            longest = longest.into_iter().chain(here).max_by_key(|span| span.duration_ns());
        }
        Ok(longest.map(|span| (Event { track, row, span }, count)))
    }

    /// The event of a row that is under way at the start of `window`, or else the first that starts in it.
    pub async fn first_in(&self, track: TrackId, row: usize, window: Window) -> Result<Option<Event>> {
        if let Some((event, _)) = self.longest_in(track, row, Window::new(window.start, window.start)).await? {
            return Ok(Some(event));
        }
        let walk = Walk { from: Position::at(window.start), until: window.end, direction: Direction::Forward };
        self.walk(track, walk, Some(row), |_| true).await
    }

    /// The next or the previous event in the same row.
    pub async fn neighbour(&self, event: Event, direction: Direction) -> Result<Option<Event>> {
        let walk = Walk { from: event.position(), until: direction.last_time(), direction };
        self.walk(event.track, walk, Some(event.row), |_| true).await
    }

    /// The event with exactly these times in a process of `rank`.
    pub async fn locate(
        &self,
        rank: Option<u32>,
        kind: TrackKind,
        window: Window,
        name: Option<RowId>,
    ) -> Result<Option<Event>> {
        let at_start = Window::new(window.start, window.start);
        let has_rank = |&part: &usize| self.part(part).process.rank.map(|rank| rank.number) == rank;
        let tracks = (0..self.directory.parts.len()).filter(has_rank).flat_map(|part| self.tracks(part));
        for (track, _) in tracks.filter(|(_, entry)| entry.kind == kind) {
            let catalog = self.catalog(track.part).await?;
            let is_it = |span: &Span| {
                // A sample is shown as part of a run of equal ones.
                (span.window() == window || kind == TrackKind::Samples && span.end > window.start)
                    && name.is_none_or(|name| name == RowId::of(catalog.stored.dictionary.name(span.label)))
            };
            for (chunk, _) in catalog.chunks(track).filter(|(_, extent)| extent.contains(at_start)) {
                for (row, events) in self.block(chunk).await?.rows.iter().enumerate() {
                    if let Some(span) = events.touching(at_start).map(|index| events.spans.get(index)).find(is_it) {
                        return Ok(Some(Event { track, row, span }));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The next match of `search` after a position in the first of `parts`.
    ///
    /// Like a search in a document, it goes to the end of one part, on through the others, and round to the start.
    pub async fn next_match(
        &self,
        search: &str,
        parts: &[usize],
        mut from: Position,
        direction: Direction,
    ) -> Result<Option<Event>> {
        for &part in parts.iter().chain(parts.first()) {
            let matches = self.catalog(part).await?.matches(search);
            let mut best: Option<Event> = None;
            for (track, _) in self.tracks(part).filter(|(_, entry)| matches.has_kind(entry.kind)) {
                let until = best.map_or(direction.last_time(), |best| best.span.start);
                let walk = Walk { from, until, direction };
                best = walk.earlier(best, self.walk(track, walk, None, |span| matches.has(span.label)).await?);
            }
            if best.is_some() {
                return Ok(best);
            }
            from = Position::at(direction.first_time());
        }
        Ok(None)
    }

    /// The highest value of a counter in `window`.
    pub async fn highest_in(&self, part: usize, counter: usize, window: Window) -> Result<Option<f64>> {
        let (catalog, mut highest) = (self.catalog(part).await?, None);
        let curves = catalog.curves(counter, self.extent(part).map_or(i64::MIN, |extent| extent.end));
        for (index, _) in curves.enumerate().filter(|(_, held)| held.touches(window)) {
            let here = self.curve(CurveId { part, counter, index }).await?.highest(window);
            highest = here.into_iter().chain(highest).reduce(f64::max);
        }
        Ok(highest)
    }

    /// The first wanted event that `walk` meets, in one row of a track or in all.
    async fn walk(
        &self,
        track: TrackId,
        walk: Walk,
        only_row: Option<usize>,
        is_wanted: impl Fn(Span) -> bool,
    ) -> Result<Option<Event>> {
        let catalog = self.catalog(track.part).await?;
        let times = Window::new(walk.from.time.min(walk.until), walk.from.time.max(walk.until));
        let mut chunks: Vec<_> = catalog.chunks_touching(track, times).collect();
        if walk.direction == Direction::Backward {
            chunks.reverse();
        }
        for (chunk, _) in chunks {
            let (block, mut best) = (self.block(chunk).await?, None);
            for (row, events) in
                block.rows.iter().enumerate().filter(|(row, _)| only_row.is_none_or(|only| only == *row))
            {
                let mut met = events.touching(times).map(|index| Event { track, row, span: events.spans.get(index) });
                let is_hit = |event: &Event| {
                    walk.direction.meets_first(walk.from, event.position())
                        && !walk.direction.meets_first(walk.until, event.span.start)
                        && is_wanted(event.span)
                };
                let hit = if walk.direction == Direction::Forward { met.find(is_hit) } else { met.rfind(is_hit) };
                best = walk.earlier(best, hit);
            }
            if best.is_some() {
                return Ok(best);
            }
        }
        Ok(None)
    }
}

/// Goes through events from just past a position until a time.
#[derive(Clone, Copy)]
struct Walk {
    from: Position,
    until: i64,
    direction: Direction,
}

impl Walk {
    /// The one that the walk meets first.
    fn earlier(self, one: Option<Event>, other: Option<Event>) -> Option<Event> {
        let first = |one: Event, other: Event| self.direction.meets_first(other.position(), one.position());
        one.into_iter().chain(other).reduce(|one, other| if first(one, other) { other } else { one })
    }
}

#[cfg(test)]
mod tests {
    use super::Direction::{Backward, Forward};
    use super::*;
    use crate::events::fixture::{API, GPU, RANGES, STEP_NS, now, solver};

    #[test]
    fn a_search_crosses_chunks_and_ranks_and_wraps() {
        let events = solver(2, 40_000);
        let next = |parts: &[usize], after, direction| now(events.next_match("STEP 3999N", parts, after, direction));
        let first = next(&[0, 1], Position::at(0), Forward).unwrap();
        assert_eq!((first.track, first.span.start), (RANGES, 39_990 * STEP_NS));
        assert_eq!(next(&[0, 1], first.position(), Forward).unwrap().span.start, 39_991 * STEP_NS);

        let last_of_other_rank = next(&[0, 1], first.position(), Backward).unwrap();
        assert_eq!((last_of_other_rank.track.part, last_of_other_rank.span.start), (1, 39_999 * STEP_NS + 7));
        assert_eq!(next(&[0], Position::at(i64::MAX), Forward), Some(first));
        assert_eq!(now(events.next_match("nothing", &[0, 1], Position::at(0), Forward)), None);
    }

    #[test]
    fn neighbours_are_found_across_a_chunk_boundary() {
        let events = solver(1, 20_000);
        let last = now(events.first_in(GPU, 0, Window::new(16_383 * STEP_NS + 650, i64::MAX))).unwrap();
        let next = now(events.neighbour(last, Forward)).unwrap();
        assert_eq!(next.span.start, 16_384 * STEP_NS + 200);
        assert_eq!(now(events.neighbour(next, Backward)), Some(last));
    }

    #[test]
    fn an_event_is_located_by_rank_times_and_name() {
        let events = solver(2, 10);
        let locate = |rank, start, name| {
            now(events.locate(Some(rank), TrackKind::Api, Window::new(start, start + 10), Some(RowId::of(name))))
        };
        assert_eq!(locate(0, 20, "launch").map(|event| event.track), Some(API));
        assert_eq!(locate(1, 27, "launch").map(|event| event.track.part), Some(1));
        assert_eq!([locate(1, 20, "launch"), locate(0, 20, "other"), locate(5, 20, "launch")], [None; 3]);
    }

    #[test]
    fn a_crowded_window_gives_its_longest_event_and_highest_value() {
        let events = solver(1, 10);
        let (longest, count) = now(events.longest_in(GPU, 0, Window::new(0, 3 * STEP_NS))).unwrap();
        assert_eq!((longest.span.duration_ns(), count), (400, 6));
        assert_eq!(now(events.highest_in(0, 0, Window::new(2_500, 4_500))), Some(4.0));
    }
}
