//! Column widths, worked out from the text. Most rows are not in the page, so the browser cannot measure them.

use warplens_present::sheet::Cell;

use super::listing::{Listing, Look};

const LETTER_PX: usize = 9;
const HEADING_LETTER_PX: usize = 7;
const PADDING_PX: usize = 24;
/// The swatch, and the arrow that folds a row.
const ORNAMENTS_PX: usize = 36;
const INDENT_PX: usize = 16;
/// Names and text that need more than this share whatever room is left, and are cut short.
const WIDEST_PX: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Width {
    pub least_px: usize,
    pub grows: bool,
}

/// One for each shown column. Bars take the spare room unless long text needs it.
pub fn of(listing: &Listing) -> Vec<Width> {
    let fixed = |least_px| Width { least_px, grows: false };
    let fitted = |px: usize| if px > WIDEST_PX { Width { least_px: 260, grows: true } } else { fixed(px.max(96)) };
    let width = |&(column, look): &(usize, Look)| match look {
        Look::Name => {
            let names = listing.entries.iter().map(|entry| entry.title.len() * LETTER_PX + entry.depth * INDENT_PX);
            fitted(names.max().unwrap_or(0) + ORNAMENTS_PX + PADDING_PX)
        }
        Look::Text => {
            let letters =
                listing.sheet.rows.iter().map(|row| if let Cell::Text(text) = &row[column] { text.len() } else { 0 });
            // One letter is spare, since signs and percent marks are wide.
            fitted((letters.max().unwrap_or(0) + 1) * LETTER_PX + PADDING_PX)
        }
        Look::Number | Look::Change => {
            fixed((listing.sheet.columns[column].title.len() * HEADING_LETTER_PX + PADDING_PX).max(88))
        }
        Look::Bar { .. } | Look::Difference { .. } => fixed(176),
        Look::Badge => fixed(112),
    };
    let mut widths: Vec<Width> = listing.shown.iter().map(width).collect();
    if !widths.iter().any(|width| width.grows) {
        for (width, (_, look)) in widths.iter_mut().zip(&listing.shown) {
            width.grows = matches!(look, Look::Bar { .. } | Look::Difference { .. });
        }
    }
    widths
}
