//! Which rows of a long table need to exist, so that its cost follows its height on screen.

use std::ops::Range;

pub const ROW_PX: usize = 36;
/// Rows kept beyond each edge, so that scrolling and the arrow keys never meet a gap.
const SPARE_ROWS: usize = 12;

/// Positions count the rows in the order shown.
#[derive(Clone, Copy)]
pub struct Rows {
    pub count: usize,
    /// The row that has its details under it.
    pub open: Option<usize>,
    pub details_px: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub positions: Range<usize>,
    /// The empty space that stands in for the other rows.
    pub above_px: usize,
    pub below_px: usize,
}

impl Rows {
    pub fn top_px(self, position: usize) -> usize {
        position * ROW_PX + if self.open.is_some_and(|open| open < position) { self.details_px } else { 0 }
    }

    pub fn slice(self, scroll_px: usize, height_px: usize) -> Slice {
        let end = (self.position_at(scroll_px + height_px) + SPARE_ROWS).min(self.count);
        // After a search, the scroll position can be past the last row until the browser corrects it.
        let last_screen = self.top_px(self.count).saturating_sub(height_px);
        let start = self.position_at(scroll_px.min(last_screen)).saturating_sub(SPARE_ROWS);
        Slice {
            positions: start..end,
            above_px: self.top_px(start),
            below_px: self.top_px(self.count) - self.top_px(end),
        }
    }

    fn position_at(self, y_px: usize) -> usize {
        match self.open {
            Some(open) if y_px / ROW_PX > open => (y_px.saturating_sub(self.details_px) / ROW_PX).max(open),
            _ => y_px / ROW_PX,
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn a_slice_is_short_and_covers_the_screen(count in 1..30_000usize, open: Option<usize>, scroll: usize, details_px in 0..3000usize) {
        let rows = Rows { count, open: open.map(|open| open % count), details_px };
        let (total, height) = (rows.top_px(count), 800);
        let scroll = scroll % (total.saturating_sub(height) + 1);
        let slice = rows.slice(scroll, height);
        assert!(slice.positions.len() <= height / ROW_PX + 2 * SPARE_ROWS + 1);
        assert!(slice.above_px <= scroll && total - slice.below_px >= total.min(scroll + height));
    }
}
