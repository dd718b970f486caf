//! A bounded run of one track's events.
//!
//! Events with one label have similar gaps and durations, so those columns are stored label by label.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::outline::outline;
use super::planes::{Planes, unzigzag, zigzag};
use super::section::{deflate, pack, unpack};
use super::{ChunkEntry, Error, Section};
use crate::{Dictionary, LabelId, Link, Span, Spans, TrackKind, Window};

pub(super) const MAX_CHUNK_EVENTS: usize = 1 << 15;
/// Eight planes for each column, and room for their names.
pub(super) const MAX_CHUNK_BYTES: u64 = 48 * MAX_CHUNK_EVENTS as u64;
/// Events that would need a deeper row share this one.
const LAST_ROW: usize = 254;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    pub spans: Spans,
    /// The row of each event: the first that is free when it starts. For nested events, their depth.
    pub rows: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Columns {
    /// In order of time, each as the difference from the one before.
    labels: Planes,
    // The rest are in order of label, then time.
    rows: Planes,
    /// From [`Cursor::boundary`] to the start.
    gaps: Planes,
    durations: Planes,
    /// 0 for none, else 1 more than the difference from the previous link.
    links: Planes,
}

/// What encoder and decoder both know of the events before the current one.
struct Cursor {
    previous_start: i64,
    previous_link: i64,
    row_ends: [i64; 256],
}

impl Cursor {
    fn new(start: i64) -> Self {
        Self { previous_start: start, previous_link: 0, row_ends: [i64::MIN; 256] }
    }

    /// The last thing that happened before an event in `row`: its parent began, or its elder sibling ended.
    fn boundary(&self, row: u8) -> i64 {
        self.previous_start.max(self.row_ends[usize::from(row)])
    }

    fn advance(&mut self, span: Span, row: u8) {
        self.previous_start = span.start;
        self.row_ends[usize::from(row)] = span.end;
        if span.link != Link::NONE {
            self.previous_link = span.link.0.into();
        }
    }
}

/// The row of each event of a whole track.
pub(super) fn assign_rows(spans: &Spans) -> Vec<u8> {
    let mut ends = [i64::MIN; LAST_ROW + 1];
    let place = |span: Span| {
        let row = ends.iter().position(|&end| end <= span.start).unwrap_or(LAST_ROW);
        ends[row] = span.end;
        row as u8
    };
    spans.iter().map(place).collect()
}

/// Where each event goes when they are ordered by label, then time. A counting sort.
fn positions_by_label(labels: &[LabelId]) -> Vec<u32> {
    let first = labels.iter().min().map_or(0, |label| label.index());
    let last = labels.iter().max().map_or(0, |label| label.index());
    let mut next = vec![0u32; last - first + 1];
    labels.iter().for_each(|label| next[label.index() - first] += 1);
    next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
    let take = |label: &LabelId| {
        let slot = &mut next[label.index() - first];
        *slot += 1;
        *slot - 1
    };
    labels.iter().map(take).collect()
}

/// Encodes at least one event of a track. The entry's section is for the caller to fill in.
pub(super) fn encode(track: &Spans, track_rows: &[u8], range: Range<usize>) -> (ChunkEntry, Vec<u8>) {
    let (labels, rows) = (&track.labels[range.clone()], &track_rows[range.clone()]);
    let spans = range.clone().map(|index| track.get(index));
    let extent = Window::new(track.starts[range.start], track.ends[range.clone()].iter().copied().max().unwrap_or(0));

    let [mut row_column, mut gaps, mut durations, mut links] = [(); 4].map(|()| vec![0u64; range.len()]);
    let mut cursor = Cursor::new(extent.start);
    for ((span, &row), position) in spans.clone().zip(rows).zip(positions_by_label(labels)) {
        let at = position as usize;
        row_column[at] = row.into();
        gaps[at] = zigzag(span.start - cursor.boundary(row));
        durations[at] = span.duration_ns();
        if span.link != Link::NONE {
            links[at] = 1 + zigzag(i64::from(span.link.0) - cursor.previous_link);
        }
        cursor.advance(span, row);
    }
    let previous_labels = std::iter::once(&LabelId(0)).chain(labels);
    let label_steps =
        labels.iter().zip(previous_labels).map(|(label, previous)| zigzag(i64::from(label.0) - i64::from(previous.0)));
    let columns = Columns {
        labels: Planes::split(&label_steps.collect::<Vec<u64>>()),
        rows: Planes::split(&row_column),
        gaps: Planes::split(&gaps),
        durations: Planes::split(&durations),
        links: Planes::split(&links),
    };
    let linked = track.links[range.clone()].iter().filter(|&&link| link != Link::NONE).map(|link| link.0);
    let entry = ChunkEntry {
        section: Section::default(),
        events: range.len() as u32,
        extent,
        links: linked.clone().min().zip(linked.max()),
        outline: outline(spans, rows, extent),
    };
    (entry, deflate(&pack(&columns)))
}

impl Chunk {
    /// Decodes the bytes of `entry.section`, which belongs to a track of `kind`.
    pub fn decode(entry: &ChunkEntry, kind: TrackKind, dictionary: &Dictionary, bytes: &[u8]) -> Result<Chunk, Error> {
        let mut spans = Spans::default();
        decode_onto(&mut spans, entry, kind, dictionary, bytes).map(|rows| Chunk { spans, rows })
    }
}

/// Appends a chunk's events to `spans`, and gives their rows.
pub(super) fn decode_onto(
    spans: &mut Spans,
    entry: &ChunkEntry,
    kind: TrackKind,
    dictionary: &Dictionary,
    bytes: &[u8],
) -> Result<Vec<u8>, Error> {
    let count = entry.events as usize;
    ensure(count <= MAX_CHUNK_EVENTS, "a chunk is too long")?;
    let columns: Columns = unpack(&entry.section.inflate_up_to(bytes, MAX_CHUNK_BYTES)?)?;

    let mut label = 0u32;
    let next_label = |step: u64| {
        label = label.wrapping_add(unzigzag(step) as u32);
        LabelId(label)
    };
    let labels: Vec<LabelId> = columns.labels.join(count)?.into_iter().map(next_label).collect();
    let belongs =
        |id: &LabelId| dictionary.labels.get(id.index()).is_some_and(|label| label.detail.track_kind() == kind);
    ensure(labels.iter().all(belongs), "an event has no label")?;

    let (rows, gaps) = (columns.rows.join(count)?, columns.gaps.join(count)?);
    let (durations, links) = (columns.durations.join(count)?, columns.links.join(count)?);
    let (mut rows_in_time, mut cursor) = (Vec::with_capacity(count), Cursor::new(entry.extent.start));
    for (&label, position) in labels.iter().zip(positions_by_label(&labels)) {
        let at = position as usize;
        let row = rows[at] as u8;
        let start = cursor.boundary(row).wrapping_add(unzigzag(gaps[at]));
        let link = links[at]
            .checked_sub(1)
            .map_or(Link::NONE, |step| Link(cursor.previous_link.wrapping_add(unzigzag(step)) as u32));
        let span = Span { start, end: start.wrapping_add(durations[at] as i64), label, link };
        let in_place = start >= cursor.previous_start && span.end <= entry.extent.end;
        ensure(in_place && span.window().is_plausible(), "an event has impossible times")?;
        cursor.advance(span, row);
        spans.push(span);
        rows_in_time.push(row);
    }
    Ok(rows_in_time)
}
