use serde::{Deserialize, Serialize};

use crate::{LabelId, Span, Window};

/// A chunk's extent is cut into this many equal cells.
pub const OUTLINE_CELLS: usize = 64;
/// Deeper rows have no outline.
const MAX_OUTLINE_ROWS: usize = 16;

/// One row of a chunk, seen from afar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutlineRow {
    /// How much of each cell is covered: 0 for no event, then 1 up to [`OutlineRow::FULL`].
    #[serde(with = "serde_bytes")]
    pub cover: Vec<u8>,
    /// The event that covers most of each cell. Without meaning where `cover` is 0.
    pub labels: Vec<LabelId>,
}

impl OutlineRow {
    pub const FULL: u8 = 16;

    pub(super) fn is_consistent(&self, label_count: usize) -> bool {
        self.cover.len() == OUTLINE_CELLS
            && self.labels.len() == OUTLINE_CELLS
            && self.labels.iter().all(|label| label.index() < label_count)
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    covered: f64,
    /// The longest stay of one event, and its label.
    longest: Option<(f64, LabelId)>,
}

/// Cells a nanosecond.
pub(super) fn cell_scale(extent: Window) -> f64 {
    OUTLINE_CELLS as f64 / extent.duration_ns().max(1) as f64
}

pub(super) fn outline(spans: impl Iterator<Item = Span>, rows: &[u8], extent: Window) -> Vec<OutlineRow> {
    let row_count = rows.iter().max().map_or(0, |&row| usize::from(row) + 1).min(MAX_OUTLINE_ROWS);
    let mut grid = vec![[Cell::default(); OUTLINE_CELLS]; row_count];
    let scale = cell_scale(extent);
    for (span, &row) in spans.zip(rows) {
        let Some(cells) = grid.get_mut(usize::from(row)) else { continue };
        let (from, to) = ((span.start - extent.start) as f64 * scale, (span.end - extent.start) as f64 * scale);
        let first = (from as usize).min(OUTLINE_CELLS - 1);
        for (index, cell) in (first..=(to as usize).min(OUTLINE_CELLS - 1)).zip(&mut cells[first..]) {
            let stay = to.min(index as f64 + 1.0) - from.max(index as f64);
            cell.covered += stay;
            if cell.longest.is_none_or(|(longest, _)| stay > longest) {
                cell.longest = Some((stay, span.label));
            }
        }
    }
    let cover = |cell: &Cell| match cell.longest {
        Some(_) => ((cell.covered * f64::from(OutlineRow::FULL)).round() as u8).clamp(1, OutlineRow::FULL),
        None => 0,
    };
    let label = |cell: &Cell| cell.longest.map(|(_, label)| label).unwrap_or_default();
    let row = |cells: &[Cell; OUTLINE_CELLS]| OutlineRow {
        cover: cells.iter().map(cover).collect(),
        labels: cells.iter().map(label).collect(),
    };
    grid.iter().map(row).collect()
}
