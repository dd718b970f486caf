//! What a grid shows, and in which order. No DOM here.

use warplens_analysis::{RowId, RowRef};
pub use warplens_present::sheet::Sort;
use warplens_present::sheet::{Cell, Sheet, Unit};
use warplens_present::units;

use crate::route::Route;
use warplens_present::search::Search;

pub struct Listing {
    /// What the rows are, in the plural. It labels the table and names its CSV file.
    pub name: &'static str,
    pub sheet: Sheet,
    /// The sheet's columns that are on screen, by index. The first shows the entries' titles.
    pub shown: Vec<(usize, Look)>,
    /// One for each row of the sheet.
    pub entries: Vec<Entry>,
    /// The sort until the user picks one. `None` keeps the sheet's order.
    pub default_sort: Option<Sort>,
}

pub struct Entry {
    pub id: RowRef,
    pub title: String,
    pub color: &'static str,
    /// The entry that this one is nested in.
    pub parent: Option<usize>,
    pub depth: usize,
    pub has_children: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Name,
    Text,
    Number,
    /// A number with a bar, in the entry's colour unless it has its own.
    Bar {
        full: f64,
        color: Option<&'static str>,
    },
    /// A time that was added or saved, with a bar to either side that is full at this value. It is grey unless judged.
    Difference {
        full: f64,
        is_judged: bool,
    },
    /// A signed percentage.
    Change,
    /// A word in a pill. A flag shows its column's name.
    Badge,
}

impl Look {
    pub fn text(self, cell: &Cell, unit: Unit) -> String {
        match (self, cell.number()) {
            (Look::Difference { .. }, Some(ns)) => units::duration_change(ns),
            (Look::Change, Some(change)) => units::percent_change(change),
            _ => cell.display(unit),
        }
    }
}

/// What the URL asks of a listing.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub search: String,
    pub sort: Option<Sort>,
    /// The rows whose nested rows are hidden.
    pub folded: Vec<RowId>,
}

pub fn search_text(route: &Route) -> String {
    route.get("q").unwrap_or_default().to_owned()
}

fn folded_rows(route: &Route) -> Vec<RowId> {
    route.get("shut").unwrap_or_default().split('.').filter_map(|id| id.parse().ok()).collect()
}

impl Entry {
    /// One that is nested in no other.
    pub fn new(id: RowRef, title: String, color: &'static str) -> Entry {
        Entry { id, title, color, parent: None, depth: 0, has_children: false }
    }

    pub fn is_folded(&self, query: &Query) -> bool {
        query.folded.contains(&self.id.id)
    }

    pub fn set_folded(&self, route: &mut Route, folded: bool) {
        let own = self.id.id;
        let others = folded_rows(route).into_iter().filter(|&id| id != own);
        let ids: Vec<String> =
            others.chain((folded && self.has_children).then_some(own)).map(|id| id.to_string()).collect();
        route.set("shut", Some(ids.join(".")));
    }
}

impl Listing {
    /// A search looks inside folded rows.
    pub fn query(&self, route: &Route) -> Query {
        let search = search_text(route);
        Query {
            folded: if search.is_empty() { folded_rows(route) } else { Vec::new() },
            search,
            sort: self.sort(route),
        }
    }

    /// From the `sort` key: a field's name, with `.up` for ascending.
    fn sort(&self, route: &Route) -> Option<Sort> {
        route.get("sort").and_then(|key| self.sheet.sort_named(key)).or(self.default_sort)
    }

    /// A click on a heading: figures start with the largest and text with A, and a second click turns them round.
    pub fn sort_by(&self, route: &mut Route, column: usize, look: Look) {
        let ascending = match self.sort(route) {
            Some(sort) if sort.column == column => !sort.ascending,
            _ => matches!(look, Look::Name | Look::Text),
        };
        route.set("sort", Some(format!("{}{}", self.sheet.columns[column].field, if ascending { ".up" } else { "" })));
    }

    /// The rows to show. A row must hold every word of the search, or have a nested row that does.
    pub fn order(&self, query: &Query) -> Vec<usize> {
        let kept = self.matches(&query.search);
        let mut rows: Vec<usize> = (0..self.entries.len()).filter(|&row| kept[row]).collect();
        if let Some(sort) = query.sort {
            rows.sort_by(|&a, &b| self.sheet.compare((a, &self.entries[a].title), (b, &self.entries[b].title), sort));
        }
        self.nested(rows, query)
    }

    /// What a row shows besides its name.
    pub fn figures(&self, row: usize) -> Vec<(&'static str, String)> {
        let figure = |&(at, look): &(usize, Look)| {
            let (cell, column) = (&self.sheet.rows[row][at], self.sheet.columns[at]);
            Some((column.title, look.text(cell, column.unit))).filter(|(_, text)| !text.is_empty())
        };
        self.shown.iter().skip(1).filter_map(figure).collect()
    }

    pub fn to_csv(&self, rows: &[usize]) -> String {
        let rows = rows.iter().map(|&row| self.sheet.rows[row].clone()).collect();
        Sheet { columns: self.sheet.columns.clone(), rows }.to_csv()
    }

    fn matches(&self, search: &str) -> Vec<bool> {
        if search.trim().is_empty() {
            return vec![true; self.entries.len()];
        }
        let search = Search::new(search);
        let mut kept = vec![false; self.entries.len()];
        for (row, entry) in self.entries.iter().enumerate() {
            let mut next = self.sheet.matches((row, &entry.title), &search).then_some(row);
            while let Some(row) = next.filter(|&row| !kept[row]) {
                kept[row] = true;
                next = self.entries[row].parent;
            }
        }
        kept
    }

    /// Puts each row under its parent, and keeps the order of siblings.
    fn nested(&self, rows: Vec<usize>, query: &Query) -> Vec<usize> {
        let mut children = vec![Vec::new(); self.entries.len()];
        let mut stack = Vec::new();
        for &row in rows.iter().rev() {
            self.entries[row].parent.map_or(&mut stack, |parent| &mut children[parent]).push(row);
        }
        let mut order = Vec::with_capacity(rows.len());
        while let Some(row) = stack.pop() {
            order.push(row);
            if !self.entries[row].is_folded(query) {
                stack.append(&mut children[row]);
            }
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use warplens_analysis::Table;
    use warplens_present::sheet::Column;

    use super::*;

    fn listing() -> Listing {
        let rows =
            [("pack", Some(2), Some(3)), ("io", None, None), ("Step", None, Some(9)), ("weno", Some(2), Some(5))];
        let column = |field, unit| Column { field, title: field, unit, shown: true };
        let cells = |(name, _, ns): (&str, _, Option<u64>)| {
            vec![Cell::Text(name.into()), ns.map_or(Cell::Unknown, Cell::Whole)]
        };
        let entry = |(name, parent, _): (&str, _, _)| Entry {
            id: RowRef { table: Table::Tree, id: RowId::of(name) },
            title: name.into(),
            color: "",
            parent,
            depth: 0,
            has_children: name == "Step",
        };
        Listing {
            name: "tree",
            sheet: Sheet {
                columns: vec![column("name", Unit::Text), column("ns", Unit::Nanoseconds)],
                rows: rows.map(cells).into(),
            },
            shown: vec![(0, Look::Name), (1, Look::Number)],
            entries: rows.map(entry).into(),
            default_sort: Some(Sort { column: 1, ascending: false }),
        }
    }

    fn titles(fragment: &str) -> String {
        let listing = listing();
        let order = listing.order(&listing.query(&Route::parse(fragment)));
        order.iter().map(|&row| listing.entries[row].title.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn siblings_are_sorted_under_their_parent_with_unknowns_last() {
        assert_eq!(titles("sort=gone"), "Step weno pack io");
        assert_eq!(titles("sort=ns.up"), "Step pack weno io");
        assert_eq!(titles("sort=name.up"), "io Step pack weno");
    }

    #[test]
    fn a_search_keeps_the_parents_of_what_it_finds() {
        assert_eq!(["q=NO+we", "q=step", "q=we+ck"].map(titles), ["Step weno", "Step", ""]);
    }

    #[test]
    fn a_folded_row_hides_its_children_except_from_a_search() {
        let mut route = Route::default();
        listing().entries[2].set_folded(&mut route, true);
        assert_eq!([titles(&route.fragment()), titles(&(route.fragment() + "&q=weno"))], ["Step io", "Step weno"]);
        listing().entries[2].set_folded(&mut route, false);
        assert_eq!(route, Route::default());
    }

    #[test]
    fn a_second_click_turns_the_sort_round() {
        let mut route = Route::default();
        for (column, expected) in [(1, "ns.up"), (1, "ns"), (0, "name.up"), (0, "name")] {
            listing().sort_by(&mut route, column, listing().shown[column].1);
            assert_eq!(route.get("sort"), Some(expected));
        }
    }
}
