//! Text for terminals and Markdown. Whatever comes from a trace or a user stays text in both.

pub mod markdown;
mod table;
pub mod terminal;

pub use table::{Align, Cell, Table};

/// Spells out the characters that would act instead of show: controls, line breaks and changes of direction.
fn visible(text: &str) -> String {
    let acts = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    // GitHub's runner and Azure Pipelines obey these anywhere in a line of the log.
    shown.replace("##[", "## [").replace("##vso[", "## vso[")
}
