//! One row of the timeline, reduced to a colour and a density for each pixel across.

use warplens_profile::wlp::{OUTLINE_CELLS, OutlineRow};
use warplens_profile::{LabelId, Span, Window};

use super::viewport::Viewport;
use crate::events::Row;

/// An event this wide gives its last pixel to a seam, which sets it off from its neighbour.
const SEAM_FROM_PIXELS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Column {
    /// The longest event that lies here.
    pub label: Option<LabelId>,
    /// How much of the pixel's time is in events, from 0 to about 1.
    pub cover: f32,
    /// The part of `cover` that chose `label`. It is infinite for an event that stands apart.
    weight: f32,
}

pub struct Strip {
    viewport: Viewport,
    pub columns: Vec<Column>,
}

impl Strip {
    pub fn new(viewport: Viewport) -> Strip {
        Strip { viewport, columns: vec![Column::default(); viewport.width.ceil() as usize] }
    }

    /// Calls `on_wide` for the events of at least a pixel. Narrower ones are summed up a pixel at a time,
    /// so this takes O(width × log events), where drawing each would take O(events).
    pub fn add_events(&mut self, row: &Row, mut on_wide: impl FnMut(Span)) {
        let (viewport, visible) = (self.viewport, row.touching(self.viewport.window));
        let is_wide = |index: usize| viewport.pixels(row.total_ns(index..index + 1)) >= 1.0;
        let mut next = visible.start;
        while next < visible.end {
            if is_wide(next) {
                self.add_wide(row.spans.get(next));
                on_wide(row.spans.get(next));
                next += 1;
                continue;
            }
            let column = viewport.x(row.spans.starts[next]) as usize;
            let later = &row.spans.starts[next + 1..visible.end];
            let last = next + count_leading(later, |start| viewport.x(start) < column as f64 + 1.0);
            // Only the last event that starts in a pixel can be wider than it.
            let merged = next..if is_wide(last) { last } else { last + 1 };
            let longest = row.longest(merged.clone());
            // A mark has no duration, yet should be seen.
            let cover = if longest.start == longest.end { 1.0 } else { viewport.pixels(row.total_ns(merged.clone())) };
            self.add(column, longest.label, cover as f32);
            next = merged.end;
        }
    }

    /// Adds one row of a chunk's stored outline, leaving out the labels that are not wanted.
    pub fn add_outline(&mut self, outline: &OutlineRow, extent: Window, is_wanted: impl Fn(LabelId) -> bool) {
        let (left, pixels) = (self.viewport.x(extent.start), self.viewport.pixels(extent.duration_ns().max(1)));
        // Of cells far narrower than a pixel, a few stand for all.
        let stride = (8.0 / pixels).clamp(1.0, 16.0) as usize;
        let edge = |cell: usize| left + pixels * cell.min(OUTLINE_CELLS) as f64 / OUTLINE_CELLS as f64;
        for cell in (0..OUTLINE_CELLS).step_by(stride) {
            let (from, to) = (edge(cell).max(0.0), edge(cell + stride).min(self.viewport.width));
            if outline.cover[cell] == 0 || to <= from || !is_wanted(outline.labels[cell]) {
                continue;
            }
            let density = f64::from(outline.cover[cell]) / f64::from(OutlineRow::FULL);
            for column in from as usize..to.ceil() as usize {
                let share = to.min(column as f64 + 1.0) - from.max(column as f64);
                self.add(column, outline.labels[cell], (density * share) as f32);
            }
        }
    }

    /// The stretches that are mostly filled with events of one label, too narrow to tell apart.
    pub fn crowds(&self) -> impl Iterator<Item = (Window, LabelId)> {
        let crowd = |column: &Column| column.label.filter(|_| column.cover > 0.6 && column.weight.is_finite());
        let mut end = 0;
        self.columns.chunk_by(move |a, b| crowd(a) == crowd(b)).filter_map(move |run| {
            end += run.len();
            let label = crowd(&run[0])?;
            Some((Window::new(self.viewport.time((end - run.len()) as f64), self.viewport.time(end as f64)), label))
        })
    }

    fn add_wide(&mut self, span: Span) {
        let (left, right) = self.viewport.edges(span.window());
        let (first, end) = ((left + 0.5) as usize, (right + 0.5) as usize);
        let has_seam = end >= first + SEAM_FROM_PIXELS;
        let solid = Column { label: Some(span.label), cover: 1.0, weight: if has_seam { f32::INFINITY } else { 1.0 } };
        let width = self.columns.len();
        self.columns[first.min(width)..end.min(width)].fill(solid);
        if has_seam && end <= width {
            self.columns[end - 1].cover = 0.0;
        }
    }

    #[inline]
    fn add(&mut self, column: usize, label: LabelId, cover: f32) {
        let Some(column) = self.columns.get_mut(column) else { return };
        column.cover += cover;
        if column.label.is_none() || cover > column.weight {
            (column.label, column.weight) = (Some(label), cover);
        }
    }
}

/// Like `partition_point`, but in a time that follows the answer and not the length.
#[inline]
fn count_leading(times: &[i64], is_before: impl Fn(i64) -> bool) -> usize {
    let mut reach = 1;
    while times.get(reach - 1).is_some_and(|&time| is_before(time)) {
        reach *= 2;
    }
    reach / 2 + times[reach / 2..times.len().min(reach - 1)].partition_point(|&time| is_before(time))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use warplens_profile::Link;

    use super::*;
    use crate::events::Block;

    /// Each event is a gap and a duration, and has its index as its label.
    fn strip(events: &[(i64, i64)], window: Window, width: f64) -> (Vec<Column>, Vec<Span>) {
        let mut end = 0;
        let spans = events.iter().zip(0..).map(|(&(gap, ns), label)| {
            end += gap + ns;
            Span { start: end - ns, end, label: LabelId(label), link: Link::NONE }
        });
        let (mut strip, mut wide) = (Strip::new(Viewport::new(window, width)), Vec::new());
        strip.add_events(&Block::new([spans.collect()]).rows[0], |span| wide.push(span));
        (strip.columns, wide)
    }

    #[test]
    fn narrow_events_merge_under_the_longest_and_wide_ones_stand_alone() {
        let (columns, wide) = strip(&[(0, 10), (5, 30), (5, 10), (40, 500), (150, 0)], Window::new(0, 800), 8.0);
        let seen: Vec<_> = columns.iter().map(|column| (column.label.map(|label| label.0), column.cover)).collect();
        let solid = (Some(3), 1.0);
        assert_eq!(seen, [(Some(1), 0.5), solid, solid, solid, solid, (Some(3), 0.0), (None, 0.0), (Some(4), 1.0)]);
        assert_eq!(wide.len(), 1);
    }

    proptest! {
        #[test]
        fn no_time_is_lost_among_narrow_events(events in prop::collection::vec((0..90i64, 1..90i64), 1..2000)) {
            let (columns, _) = strip(&events, Window::new(0, 400_000), 400.0);
            let drawn: f32 = columns.iter().map(|column| column.cover * 1000.0).sum();
            prop_assert!((drawn - events.iter().map(|event| event.1).sum::<i64>() as f32).abs() < 1.0);
        }

        #[test]
        fn any_window_can_be_drawn(
            events in prop::collection::vec((0..900i64, 0..900i64), 1..99),
            start in -999..99_999i64,
            ns in 1..99_999i64,
        ) {
            let window = Window::new(start, start + ns);
            let (_, wide) = strip(&events, window, 333.5);
            prop_assert!(wide.iter().all(|span| span.window().touches(window)));
        }
    }
}
