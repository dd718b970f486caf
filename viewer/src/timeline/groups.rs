//! Sorts a process's tracks into groups that fold, and decides which start unfolded.

use warplens_present::units;
use warplens_profile::wlp::{PartEntry, TrackEntry};
use warplens_profile::{Owner, Process, TrackKind};

use super::layout::Content;
use super::state::rank_key;
use crate::events::TrackId;

/// More busy threads than this start folded, so that the streams stay near the busiest.
const UNFOLDED_THREADS: usize = 4;
/// Deeper stacks, such as Python's, go below the streams, which they would push off the screen.
const MAX_ROWS_ABOVE_STREAMS: usize = 16;
/// Deeper ranges are not drawn over the streams.
const PROJECTED_ROWS: usize = 6;

/// A process, a thread, a stream, or several of them.
#[derive(Debug)]
pub struct Group {
    /// Names it in URLs.
    pub key: String,
    pub title: String,
    pub starts_unfolded: bool,
    /// What it shows when unfolded, each with a caption.
    pub lanes: Vec<(String, Content)>,
    pub children: Vec<Group>,
    /// The track whose first row it shows when folded.
    pub digest: Option<TrackId>,
}

impl Group {
    pub fn of_process(part: usize, entry: &PartEntry, starts_unfolded: bool) -> Group {
        let key = process_key(&entry.process);
        let tracks: Vec<_> =
            entry.tracks.iter().enumerate().map(|(index, track)| (TrackId { part, index }, track)).collect();
        let (streams, threads): (Vec<_>, Vec<_>) =
            tracks.chunk_by(|a, b| a.1.owner == b.1.owner).partition(|tracks| tracks[0].1.kind == TrackKind::Gpu);

        let mut busy: Vec<u64> = threads.iter().map(|tracks| work(tracks)).collect();
        busy.sort_unstable_by(|a, b| b.cmp(a));
        let (busiest, least_unfolded) = (busy.first().copied(), busy.get(UNFOLDED_THREADS).copied());
        let is_helper = |tracks: &Tracks| {
            !has(tracks, TrackKind::Ranges) && busiest.is_some_and(|busiest| work(tracks) < busiest.div_ceil(100))
        };
        let thread = |tracks: &Tracks| {
            let lanes = tracks.iter().map(|(id, track)| lane(*id, track));
            let unfolded = is_helper(tracks) || least_unfolded.is_none_or(|least| work(tracks) > least);
            Group::of_owner(&entry.process, tracks[0], lanes.collect(), unfolded)
        };
        let (helpers, mut main): (Vec<&Tracks>, Vec<&Tracks>) =
            threads.into_iter().partition(|tracks| is_helper(tracks));
        main.sort_by_key(|tracks| owner_order(&entry.process, tracks[0].1.owner));
        let has_calls = main.iter().any(|tracks| has(tracks, TrackKind::Api));
        let (launching, others): (Vec<&Tracks>, Vec<&Tracks>) =
            main.into_iter().partition(|tracks| !has_calls || has(tracks, TrackKind::Api));

        let mut streams: Vec<_> = streams.into_iter().map(|tracks| tracks[0]).collect();
        streams.sort_by_key(|(_, track)| owner_order(&entry.process, track.owner));
        let range_rows = launching.iter().copied().flatten().filter(|(_, track)| track.kind == TrackKind::Ranges);
        let range_rows = range_rows.map(|(_, track)| usize::from(track.rows).min(PROJECTED_ROWS)).max();
        let gpu_events = streams.iter().fold(0u64, |sum, (_, track)| sum.saturating_add(track.events));
        let stream = |&(id, track): &(TrackId, &TrackEntry)| {
            let ranges = range_rows.map(|rows| ("its ranges".to_owned(), Content::Projection(id, rows)));
            let lanes = [lane(id, track)].into_iter().chain(ranges);
            Group::of_owner(&entry.process, (id, track), lanes.collect(), track.events >= gpu_events / 8)
        };

        let mut children: Vec<Group> = launching.iter().map(|tracks| thread(tracks)).collect();
        // Folded ranks are compared by their GPU work or, without any, by when they wait.
        let mpi = tracks.iter().find(|(_, track)| track.kind == TrackKind::Mpi).map(|(id, _)| *id);
        let digest = streams.iter().max_by_key(|(_, track)| track.events).map(|(id, _)| *id);
        let rows: usize = children.iter().flat_map(|thread| &thread.lanes).map(|(_, lane)| lane.rows()).sum();
        let place = if rows > MAX_ROWS_ABOVE_STREAMS { 0 } else { children.len() };
        children.splice(place..place, streams.iter().map(stream));
        children.extend(others.into_iter().map(thread));
        let digest = digest.or(mpi).or(children.first().and_then(|first| first.digest));
        if !entry.counters.is_empty() {
            children.push(Group::of_counters(entry));
        }
        if !helpers.is_empty() {
            let title = units::plural(helpers.len() as u64, "other thread");
            let helpers = helpers.into_iter().map(thread).collect();
            children.push(Group { children: helpers, ..Group::heading(format!("{key}-threads"), title, false) });
        }
        Group { children, digest, ..Group::heading(key, entry.process.title(), starts_unfolded) }
    }

    fn of_owner(
        process: &Process,
        (digest, track): (TrackId, &TrackEntry),
        lanes: Vec<(String, Content)>,
        starts_unfolded: bool,
    ) -> Group {
        let key = match owner_order(process, track.owner) {
            (None, tid) => format!("{}-t{tid}", process_key(process)),
            (Some(gpu), stream) => format!("{}-g{gpu}s{stream}", process_key(process)),
        };
        Group {
            key,
            title: process.owner_title(track.owner),
            starts_unfolded,
            lanes,
            children: Vec::new(),
            digest: Some(digest),
        }
    }

    fn of_counters(entry: &PartEntry) -> Group {
        let mut group =
            Group::heading(format!("{}-counters", process_key(&entry.process)), "Counters".to_owned(), true);
        for (index, counter) in entry.counters.iter().enumerate() {
            let gpu = counter.device.filter(|_| entry.process.devices.len() > 1);
            let gpu = gpu.map(|id| format!("GPU {} ", entry.process.devices[id.index()].number)).unwrap_or_default();
            group.lanes.push((format!("{gpu}{}", counter.name), Content::Counter(index)));
        }
        // Those that never change say least.
        let is_flat = |index: usize| entry.counters[index].min == entry.counters[index].max;
        group.lanes.sort_by_key(|(_, content)| matches!(*content, Content::Counter(index) if is_flat(index)));
        group
    }

    fn heading(key: String, title: String, starts_unfolded: bool) -> Group {
        let lanes = vec![(String::new(), Content::Nothing)];
        Group { key, title, starts_unfolded, lanes, children: Vec::new(), digest: None }
    }

    /// Itself, or a group within it.
    pub fn find(&self, key: &str) -> Option<&Group> {
        if self.key == key { Some(self) } else { self.children.iter().find_map(|child| child.find(key)) }
    }

    /// The keys of the groups that hold `track`, outermost first.
    pub fn keys_to(&self, track: TrackId) -> Option<Vec<String>> {
        let is_here = self.lanes.iter().any(|(_, content)| content.track() == Some(track));
        let inner = if is_here { Vec::new() } else { self.children.iter().find_map(|child| child.keys_to(track))? };
        Some([vec![self.key.clone()], inner].concat())
    }
}

/// The tracks of one thread or stream.
type Tracks<'a> = [(TrackId, &'a TrackEntry)];

fn has(tracks: &Tracks, kind: TrackKind) -> bool {
    tracks.iter().any(|(_, track)| track.kind == kind)
}

/// Calls to the OS do not count, since an idle thread is full of them.
fn work(tracks: &Tracks) -> u64 {
    let working = tracks.iter().filter(|(_, track)| track.kind != TrackKind::Os);
    working.fold(0, |sum, (_, track)| sum.saturating_add(track.events))
}

fn process_key(process: &Process) -> String {
    process.rank.map_or_else(|| format!("p{}", process.pid), |rank| rank_key(rank.number))
}

/// A stream's GPU and number, or a thread's id.
fn owner_order(process: &Process, owner: Owner) -> (Option<u32>, u64) {
    match owner {
        Owner::Thread(id) => (None, process.threads[id.index()].tid),
        Owner::Stream(id) => {
            let stream = &process.streams[id.index()];
            (Some(process.devices[stream.device.index()].number), stream.number)
        }
    }
}

fn lane(id: TrackId, track: &TrackEntry) -> (String, Content) {
    let caption = match track.kind {
        TrackKind::Ranges => "ranges",
        TrackKind::Offload => "OpenACC",
        TrackKind::Mpi => "MPI",
        TrackKind::Api => "API",
        TrackKind::Os => "OS",
        TrackKind::Samples => "samples",
        TrackKind::Gpu => "",
    };
    let rows = if track.kind == TrackKind::Samples { 1 } else { track.rows.into() };
    (caption.to_owned(), Content::Track(id, rows))
}
