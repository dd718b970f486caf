//! One run as text, Markdown and JSON.

mod overview;
mod tables;

use serde_json::{Map, Value};
use warplens_analysis::Table;

pub use self::overview::overview;
pub use self::tables::View;

/// The overview's figures, and the rows of every table.
pub fn json(view: &View<'_>) -> Value {
    let mut object = overview::json(&view.run.summary);
    object["tables"] = Map::from_iter(Table::ALL.map(|table| (table.name().to_owned(), view.json_rows(table)))).into();
    object
}
