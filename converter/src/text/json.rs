//! A table as JSON.

use serde_json::{Value, json};
use warplens_present::sheet::{Cell, Column, Sheet};

/// An object for each row, with every column.
pub fn json_rows(Sheet { columns, rows }: Sheet) -> Vec<Value> {
    let field = |(column, cell): (&Column, Cell)| {
        let value = match cell {
            Cell::Unknown => Value::Null,
            Cell::Flag(flag) => json!(flag),
            Cell::Whole(number) => json!(number),
            Cell::Real(number) => json!(number),
            Cell::Text(text) => json!(text),
            Cell::Path(names) => json!(names),
        };
        (column.field, value)
    };
    rows.into_iter().map(|row| columns.iter().zip(row).map(field).collect()).collect()
}
