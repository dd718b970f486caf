//! Text for terminals and Markdown. Whatever comes from a trace or a user stays text in both.

mod document;
mod json;
pub mod markdown;
mod table;
pub mod terminal;

pub use document::Document;
pub use json::json_rows;
pub use table::{Align, Cell, Table};
use warplens_analysis::names::visible;
