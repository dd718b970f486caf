//! Stacks the lanes. It needs only the directory, so it costs nothing for the ranks that are off screen.

use std::collections::BTreeMap;
use std::ops::Range;

use warplens_profile::wlp::Directory;

use super::groups::Group;
use crate::events::{Event, TrackId};

// In CSS pixels, and all even, as the lines of the bitmap are two pixels high.
/// From one row to the next.
pub const ROW_PITCH: u32 = 18;
pub const ROW_HEIGHT: u32 = 16;
pub const COUNTER_HEIGHT: u32 = 32;
const PADDING: u32 = 4;

/// With more ranks than this, only the first starts unfolded.
const UNFOLDED_RANKS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Nothing,
    /// So many rows of a track.
    Track(TrackId, usize),
    /// So many rows of the ranges that launched a stream's work.
    Projection(TrackId, usize),
    /// Indexes the part's counters.
    Counter(usize),
}

impl Content {
    pub fn track(self) -> Option<TrackId> {
        if let Content::Track(track, _) = self { Some(track) } else { None }
    }

    pub fn rows(self) -> usize {
        match self {
            Content::Track(_, rows) | Content::Projection(_, rows) => rows,
            Content::Nothing | Content::Counter(_) => 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub part: usize,
    pub top: u32,
    /// 0 for a process, 1 for its threads and streams.
    pub depth: usize,
    /// On the first lane of a group.
    pub heading: Option<Heading>,
    pub caption: String,
    pub content: Content,
    /// It is above its place, in a group that is pinned.
    pub is_pinned: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Heading {
    pub key: String,
    pub title: String,
    /// `None` if folding would hide nothing.
    pub unfolded: Option<bool>,
}

impl Lane {
    pub fn height(&self) -> u32 {
        let content = match self.content {
            Content::Counter(_) => COUNTER_HEIGHT,
            content => content.rows().max(1) as u32 * ROW_PITCH - (ROW_PITCH - ROW_HEIGHT),
        };
        content + 2 * PADDING
    }

    pub fn row_top(&self, row: usize) -> u32 {
        self.top + PADDING + row as u32 * ROW_PITCH
    }

    /// The nearest row.
    pub fn row_at(&self, y: f64) -> usize {
        (((y - f64::from(self.row_top(0))) / f64::from(ROW_PITCH)) as usize).min(self.content.rows().saturating_sub(1))
    }
}

/// The processes of a run, ranks first and in order.
#[derive(Debug)]
pub struct Processes(Vec<(usize, Group)>);

impl Processes {
    pub fn new(directory: &Directory) -> Processes {
        let mut parts: Vec<_> = directory.parts.iter().enumerate().collect();
        parts.retain(|(_, entry)| !entry.tracks.is_empty() || !entry.counters.is_empty());
        parts.sort_by_key(|(_, entry)| entry.process.rank.map_or(u32::MAX, |rank| rank.number));
        let ranks = parts.iter().filter(|(_, entry)| entry.process.rank.is_some()).count();
        let unfolded = if ranks <= UNFOLDED_RANKS { ranks.max(1) } else { 1 };
        let groups = parts.into_iter().enumerate();
        Processes(groups.map(|(at, (part, entry))| (part, Group::of_process(part, entry, at < unfolded))).collect())
    }

    pub fn parts(&self) -> Vec<usize> {
        self.0.iter().map(|(part, _)| *part).collect()
    }

    /// The groups to unfold so that all of `track` shows.
    pub fn keys_to(&self, track: TrackId) -> Vec<String> {
        self.0
            .iter()
            .find(|(part, _)| *part == track.part)
            .and_then(|(_, group)| group.keys_to(track))
            .unwrap_or_default()
    }

    /// `unfolded` overrides how groups start. The `pinned` ones leave their places for the top.
    pub fn lay_out(&self, unfolded: &BTreeMap<String, bool>, pinned: &[String]) -> Layout {
        let (mut layout, choices) = (Layout::default(), Choices { unfolded, pinned });
        for key in pinned.iter().enumerate().filter(|(at, key)| !pinned[..*at].contains(key)).map(|(_, key)| key) {
            let found = self.0.iter().find_map(|(part, process)| Some((*part, process, process.find(key)?)));
            let Some((part, process, group)) = found else { continue };
            let (first, is_whole) = (layout.lanes.len(), group.key == process.key);
            layout.add(part, group, usize::from(!is_whole), &choices);
            if let Some(heading) = layout.lanes[first].heading.as_mut().filter(|_| !is_whole && self.0.len() > 1) {
                heading.title = format!("{}, {}", group.title, process.title);
            }
        }
        layout.lanes.iter_mut().for_each(|lane| lane.is_pinned = true);
        match &self.0[..] {
            // A lone process needs no heading.
            [(part, process)] if !pinned.contains(&process.key) => layout.add_children(*part, process, 1, &choices),
            processes => {
                let rest = processes.iter().filter(|(_, process)| !pinned.contains(&process.key));
                rest.for_each(|(part, process)| layout.add(*part, process, 0, &choices));
            }
        }
        layout
    }
}

struct Choices<'a> {
    unfolded: &'a BTreeMap<String, bool>,
    pinned: &'a [String],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub lanes: Vec<Lane>,
}

impl Layout {
    fn add(&mut self, part: usize, group: &Group, depth: usize, choices: &Choices<'_>) {
        let folds = !group.children.is_empty() || !matches!(group.lanes[..], [(_, Content::Track(_, ..=1))]);
        let unfolded = !folds || choices.unfolded.get(&group.key).copied().unwrap_or(group.starts_unfolded);
        let digest = [(String::new(), group.digest.map_or(Content::Nothing, |track| Content::Track(track, 1)))];
        let mut heading =
            Some(Heading { key: group.key.clone(), title: group.title.clone(), unfolded: folds.then_some(unfolded) });
        for (caption, content) in if unfolded { &group.lanes[..] } else { &digest } {
            let (top, heading, caption) = (self.height(), heading.take(), caption.clone());
            self.lanes.push(Lane { part, top, depth, heading, caption, content: *content, is_pinned: false });
        }
        if unfolded {
            self.add_children(part, group, depth + 1, choices);
        }
    }

    fn add_children(&mut self, part: usize, group: &Group, depth: usize, choices: &Choices<'_>) {
        for child in group.children.iter().filter(|child| !choices.pinned.contains(&child.key)) {
            self.add(part, child, depth, choices);
        }
    }

    pub fn height(&self) -> u32 {
        self.lanes.last().map_or(0, |lane| lane.top + lane.height())
    }

    /// The lanes that show between two heights.
    pub fn within(&self, ys: Range<u32>) -> &[Lane] {
        let from_first = &self.lanes[self.lanes.partition_point(|lane| lane.top + lane.height() <= ys.start)..];
        &from_first[..from_first.partition_point(|lane| lane.top < ys.end)]
    }

    pub fn lane_at(&self, y: f64) -> Option<&Lane> {
        self.within(y as u32..(y as u32).saturating_add(1)).first()
    }

    /// The top of an event's row, unless it is folded away.
    pub fn top_of(&self, event: Event) -> Option<u32> {
        let shows = |lane: &&Lane| lane.content.track() == Some(event.track) && event.row < lane.content.rows();
        self.lanes.iter().find(shows).map(|lane| lane.row_top(event.row))
    }

    /// The top of the first lane that `is_wanted` in a part or, if that is folded away, of the part's first.
    pub fn top_in(&self, part: usize, is_wanted: impl Fn(TrackId) -> bool) -> Option<u32> {
        let mut lanes = self.lanes.iter().filter(|lane| lane.part == part);
        lanes
            .clone()
            .find(|lane| lane.content.track().is_some_and(&is_wanted))
            .or(lanes.next())
            .map(|lane| lane.row_top(0))
    }

    /// Every row of events with its top, from the top down.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = (TrackId, usize, u32)> {
        let tracks = self.lanes.iter().filter_map(|lane| Some((lane, lane.content.track()?)));
        tracks.flat_map(|(lane, track)| (0..lane.content.rows()).map(move |row| (track, row, lane.row_top(row))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::fixture::{API, GPU, solver};

    fn outline(lanes: &[Lane]) -> Vec<String> {
        let line = |lane: &Lane| {
            let title = lane.heading.as_ref().map_or("", |heading| &heading.title);
            format!("{title}|{}|{}", lane.caption, lane.content.rows())
        };
        lanes.iter().map(line).collect()
    }

    #[test]
    fn streams_follow_their_thread_and_helpers_are_folded() {
        let layout = Processes::new(&solver(1, 3).directory).lay_out(&BTreeMap::new(), &[]);
        let expected = [
            "thread 1|ranges|2",
            "|API|1",
            "GPU 0 stream 7||1",
            "|its ranges|2",
            "Counters||0",
            "|steps|0",
            "1 other thread||0",
        ];
        assert_eq!(outline(&layout.lanes), expected);
    }

    #[test]
    fn many_ranks_take_a_row_each_until_unfolded() {
        let processes = Processes::new(&solver(1024, 1).directory);
        let layout = processes.lay_out(&[("r0".to_owned(), false)].into(), &[]);
        assert_eq!((layout.lanes.len(), layout.lanes[0].content), (1024, Content::Track(GPU, 1)));
        assert_eq!(outline(layout.within(24 * 500 + 1..24 * 502)), ["rank 500||1", "rank 501||1"]);
        assert_eq!(processes.keys_to(TrackId { part: 9, ..API }), ["r9", "r9-t1"]);
    }

    #[test]
    fn every_row_is_hit_where_it_is_drawn() {
        let layout = Processes::new(&solver(2, 3).directory).lay_out(&BTreeMap::new(), &[]);
        assert_eq!(layout.rows().count(), 8);
        for (track, row, top) in layout.rows() {
            for y in [top, top + ROW_HEIGHT - 1].map(f64::from) {
                let lane = layout.lane_at(y).unwrap();
                assert_eq!((lane.content.track(), lane.row_at(y)), (Some(track), row));
            }
        }
        assert_eq!(layout.lane_at(layout.height().into()), None);
    }
}
