//! Text for terminals and Markdown. Whatever comes from a trace or a user stays text in both.

mod document;
mod json;
mod table;
pub mod terminal;

pub use document::Document;
pub use json::json_rows;
pub use table::{Align, Cell, Table};
use warplens_analysis::names::visible;
pub use warplens_present::markdown;
