//! Chunks in the form that drawing needs: any stretch of them is summed up without visiting its events.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use warplens_profile::wlp::{Chunk, CounterChunk};
use warplens_profile::{Link, Span, Spans, Window};

use super::Matches;
use super::pyramid::Pyramid;

/// The events of one chunk, row by row.
#[derive(Debug, Default)]
pub struct Block {
    pub rows: Vec<Row>,
    /// Each linked event's link, row and index, in order.
    links: OnceCell<Vec<(Link, u8, u16)>>,
    matching: RefCell<Option<(Rc<Matches>, Rc<Block>)>>,
}

/// Events that do not overlap, so that their ends are in order too.
#[derive(Debug, Default)]
pub struct Row {
    pub spans: Spans,
    /// The durations before each event added up, and then all of them.
    elapsed: Vec<u64>,
    longest: Pyramid,
}

impl Block {
    pub fn new(rows: impl IntoIterator<Item = Spans>) -> Block {
        Block { rows: rows.into_iter().map(Row::new).collect(), ..Block::default() }
    }

    pub(super) fn of_chunk(chunk: &Chunk, offset_ns: i64) -> Block {
        let mut rows = vec![Spans::default(); chunk.rows.iter().max().map_or(0, |&row| usize::from(row) + 1)];
        for (span, &row) in chunk.spans.iter().zip(&chunk.rows) {
            let Window { start, end } = span.window().shifted(offset_ns);
            rows[usize::from(row)].push(Span { start, end, ..span });
        }
        Block::new(rows)
    }

    /// Samples in one row: each lasts until the next at most, and neighbours with one stack become one span.
    pub(super) fn of_samples(chunk: &Chunk, offset_ns: i64) -> Block {
        let mut row = Spans::default();
        for sample in chunk.spans.iter() {
            let Window { start, end } = sample.window().shifted(offset_ns);
            // Sampling intervals jitter, so a gap of up to half of one is no gap.
            let near = start.saturating_sub_unsigned(sample.duration_ns() / 2);
            match row.ends.last_mut().filter(|last_end| **last_end >= near) {
                Some(last_end) if row.labels.last() == Some(&sample.label) => *last_end = end,
                last_end => {
                    last_end.into_iter().for_each(|last_end| *last_end = start);
                    row.push(Span { start, end, ..sample });
                }
            }
        }
        Block::new([row])
    }

    /// The events whose links lie from `least` to `greatest`, with their rows, in order of link.
    pub(super) fn linked(&self, least: Link, greatest: Link) -> impl Iterator<Item = (usize, Span)> {
        let links = self.links.get_or_init(|| {
            let mut links = Vec::new();
            for (row, events) in self.rows.iter().enumerate() {
                let linked = events.spans.links.iter().enumerate().filter(|(_, link)| **link != Link::NONE);
                links.extend(linked.map(|(index, &link)| (link, row as u8, index as u16)));
            }
            links.sort();
            links
        });
        let from_least = links[links.partition_point(|&(link, ..)| link < least)..].iter();
        from_least
            .take_while(move |&&(link, ..)| link <= greatest)
            .map(|&(_, row, index)| (row.into(), self.rows[usize::from(row)].spans.get(index.into())))
    }

    /// Only the events that a search matches. The last answer is kept.
    pub fn matching(&self, matches: &Rc<Matches>) -> Rc<Block> {
        let mut kept = self.matching.borrow_mut();
        kept.take_if(|(earlier, _)| !Rc::ptr_eq(earlier, matches));
        let filter = |row: &Row| row.spans.iter().filter(|span| matches.has(span.label)).collect();
        kept.get_or_insert_with(|| (matches.clone(), Rc::new(Block::new(self.rows.iter().map(filter))))).1.clone()
    }
}

impl Row {
    fn new(spans: Spans) -> Row {
        let mut elapsed = Vec::with_capacity(spans.len() + 1);
        elapsed.push(0u64);
        for (index, span) in spans.iter().enumerate() {
            elapsed.push(elapsed[index].wrapping_add(span.duration_ns()));
        }
        let mut row = Row { spans, elapsed, longest: Pyramid::default() };
        row.longest = Pyramid::new(row.spans.len(), |index| row.total_ns(index..index + 1));
        row
    }

    pub fn touching(&self, window: Window) -> Range<usize> {
        let first = self.spans.ends.partition_point(|&end| end < window.start);
        first..self.spans.starts.partition_point(|&start| start <= window.end).max(first)
    }

    #[inline]
    pub fn total_ns(&self, events: Range<usize>) -> u64 {
        self.elapsed[events.end].wrapping_sub(self.elapsed[events.start])
    }

    /// Of at least one event.
    #[inline]
    pub fn longest(&self, events: Range<usize>) -> Span {
        self.spans.get(self.longest.greatest(events, |index| self.total_ns(index..index + 1)))
    }

    /// The event that `window` lies inside.
    pub(super) fn around(&self, window: Window) -> Option<Span> {
        let index = self.spans.starts.partition_point(|&start| start <= window.start).checked_sub(1)?;
        Some(self.spans.get(index)).filter(|span| span.window().contains(window))
    }
}

/// A run of one counter's values.
pub struct Curve {
    series: CounterChunk,
    highest: Pyramid,
}

impl Curve {
    pub(super) fn new(mut series: CounterChunk, offset_ns: i64) -> Curve {
        series.times.iter_mut().for_each(|time| *time = time.saturating_add(offset_ns));
        Curve { highest: Pyramid::new(series.values.len(), |index| series.values[index]), series }
    }

    /// The highest value that holds at some time in `window`.
    pub fn highest(&self, window: Window) -> Option<f64> {
        let CounterChunk { times, values } = &self.series;
        let first = times.partition_point(|&time| time <= window.start).saturating_sub(1);
        let held = first..times.partition_point(|&time| time <= window.end);
        (!held.is_empty()).then(|| values[self.highest.greatest(held, |index| values[index])])
    }
}

#[test]
fn samples_that_overlap_or_repeat_share_one_row() {
    let sample =
        |(start, label)| Span { start, end: start + 10, label: warplens_profile::LabelId(label), link: Link::NONE };
    let spans = [(0, 1), (9, 1), (21, 1), (29, 2), (60, 2)].into_iter().map(sample).collect();
    let Spans { starts, ends, .. } = &Block::of_samples(&Chunk { spans, rows: Vec::new() }, 100).rows[0].spans;
    assert_eq!((&starts[..], &ends[..]), (&[100, 129, 160][..], &[129, 139, 170][..]));
}
