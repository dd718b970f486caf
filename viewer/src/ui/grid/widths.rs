//! Column widths, worked out from the text. Most rows are not in the page, so the browser cannot measure them.

use warplens_present::sheet::Cell;

use super::cells::DEEPEST_INDENT;
use super::listing::{Listing, Look};

const LETTER_PX: usize = 9;
const HEADING_LETTER_PX: usize = 7;
const PADDING_PX: usize = 24;
/// The swatch, and the arrow that folds a row.
const ORNAMENTS_PX: usize = 36;
const INDENT_PX: usize = 16;
/// Names and text that need more than this share whatever room is left, and are cut short.
const WIDEST_PX: usize = 400;

/// What a laptop's screen leaves a table. A wider one is set tight, with headings on two lines.
const SCREEN_PX: usize = 1_180;
const TIGHT_PADDING_PX: usize = 17;
const DIGIT_PX: usize = 8;
/// The figure of a column with bars.
const FIGURE_PX: usize = 92;
const SAMPLED_ROWS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Width {
    pub least_px: usize,
    /// How much of that is for a bar, which a phone does without.
    pub track_px: usize,
    pub grows: bool,
}

/// One for each shown column, and whether they are set tight.
pub fn of(listing: &Listing) -> (Vec<Width>, bool) {
    let roomy = widths(listing, false);
    let is_tight = roomy.iter().map(|width| width.least_px).sum::<usize>() > SCREEN_PX;
    (if is_tight { widths(listing, true) } else { roomy }, is_tight)
}

/// Bars take the spare room unless long text needs it.
fn widths(listing: &Listing, is_tight: bool) -> Vec<Width> {
    let fixed = |least_px| Width { least_px, track_px: 0, grows: false };
    let fitted = |px: usize| if px > WIDEST_PX { Width { grows: true, ..fixed(260) } } else { fixed(px.max(96)) };
    let width = |&(at, look): &(usize, Look)| {
        let (column, cells) = (listing.sheet.columns[at], listing.sheet.rows.iter().map(|row| &row[at]));
        match look {
            Look::Name => {
                let names = listing.entries.iter().map(|entry| entry.title.len() * LETTER_PX + entry.depth * INDENT_PX);
                let deepest = listing.entries.iter().map(|entry| entry.depth.min(DEEPEST_INDENT)).max().unwrap_or(0);
                let width = fitted(names.max().unwrap_or(0) + ORNAMENTS_PX + PADDING_PX);
                let least_px = if is_tight { width.least_px.min(220) } else { width.least_px };
                let indent_px = if width.grows { deepest * INDENT_PX } else { 0 };
                Width { least_px: least_px + indent_px, grows: width.grows || is_tight, ..width }
            }
            Look::Text => {
                let letters = cells.map(|cell| if let Cell::Text(text) = cell { text.len() } else { 0 });
                // One letter is spare, since signs and percent marks are wide.
                fitted((letters.max().unwrap_or(0) + 1) * LETTER_PX + PADDING_PX)
            }
            Look::Number | Look::Change if is_tight => {
                let line = column.title.split(' ').map(str::len).fold(column.title.len().div_ceil(2) + 1, usize::max);
                let figures = cells.take(SAMPLED_ROWS).map(|cell| look.text(cell, column.unit).chars().count());
                fixed(
                    figures.map(|letters| letters * DIGIT_PX).fold(line * HEADING_LETTER_PX, usize::max)
                        + TIGHT_PADDING_PX,
                )
            }
            Look::Number | Look::Change => fixed((column.title.len() * HEADING_LETTER_PX + PADDING_PX).max(88)),
            Look::Bar { .. } | Look::Difference { .. } => {
                let track_px = if is_tight { 28 } else { 84 };
                Width { track_px, ..fixed(FIGURE_PX + track_px) }
            }
            Look::Badge => fixed(112),
        }
    };
    let mut widths: Vec<Width> = listing.shown.iter().map(width).collect();
    if !widths.iter().any(|width| width.grows) {
        widths.iter_mut().for_each(|width| width.grows = width.track_px > 0);
    }
    widths
}
