//! Searching and sorting a sheet, the same on the page and in `stats`.

use std::cmp::Ordering;

use super::{Cell, Column, Sheet};
use crate::search::Search;

/// A search looks at these though they are hidden, since they are part of what a row is called.
const NAMING_FIELDS: [&str; 3] = ["routine", "domain", "shapes"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub column: usize,
    pub ascending: bool,
}

impl Sheet {
    /// `key` is a field's name, with `.up` for ascending.
    pub fn sort_named(&self, key: &str) -> Option<Sort> {
        let field = key.trim_end_matches(".up");
        let named = |is_it: &dyn Fn(&Column) -> bool| self.columns.iter().position(is_it);
        let shown = named(&|column| column.shown && in_any_scope(column.field) == in_any_scope(field));
        let column = shown.or_else(|| named(&|column| column.field == field))?;
        Some(Sort { column, ascending: field != key })
    }

    /// Whether `search` finds the row, which people see as `title`.
    pub fn matches(&self, (row, title): (usize, &str), search: &Search<'_>) -> bool {
        let cells = self.columns.iter().zip(&self.rows[row]);
        let searched = cells.filter(|(column, _)| column.shown || NAMING_FIELDS.contains(&column.field));
        let texts =
            searched.filter_map(|(_, cell)| if let Cell::Text(text) = cell { Some(text.as_str()) } else { None });
        search.finds(&texts.chain([title]).collect::<Vec<_>>())
    }

    /// Each row comes with its title. Unknown figures go last in either direction.
    pub fn compare(&self, a: (usize, &str), b: (usize, &str), sort: Sort) -> Ordering {
        let letters = |title: &str| title.to_ascii_lowercase();
        let order = match (&self.rows[a.0][sort.column], &self.rows[b.0][sort.column]) {
            (Cell::Unknown, Cell::Unknown) => return Ordering::Equal,
            (Cell::Unknown, _) => return Ordering::Greater,
            (_, Cell::Unknown) => return Ordering::Less,
            (Cell::Real(a), Cell::Real(b)) => a.total_cmp(b),
            (Cell::Text(_), _) if self.columns[sort.column].field == "name" => letters(a.1).cmp(&letters(b.1)),
            (a, b) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
        };
        if sort.ascending { order } else { order.reverse() }
    }
}

/// A figure has one field for a step and another for the whole run. A sort follows it from one to the other.
fn in_any_scope(field: &str) -> &str {
    match field {
        "ns_per_step" => "total_ns",
        "calls_per_step" => "count",
        "step_share" => "share",
        _ => field.trim_end_matches("_per_step"),
    }
}
