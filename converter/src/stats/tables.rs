//! One table of a summary, for people and as JSON.

use std::cell::LazyCell;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde_json::Value;
use warplens_analysis::source::Source;
use warplens_analysis::{Loop, Row, RowRef, Table};
use warplens_present::search::Search;
use warplens_present::sheet::{Sheet, Sort};
use warplens_present::{sheet, words};

use crate::text::{self, Align, Document};
use crate::{Run, diff};

/// The part of a summary that the user asked for.
pub struct View<'a> {
    pub run: &'a Run,
    /// The loop whose steady steps it covers. Without one, the whole trace.
    pub within: Option<&'a Loop>,
    pub top: usize,
    pub sort: Option<Sort>,
    pub find: Option<&'a str>,
}

impl<'a> View<'a> {
    pub fn new(run: &'a Run, within: Option<&'a Loop>, top: usize) -> View<'a> {
        View { run, within, top, sort: None, find: None }
    }

    pub fn sort_named(&self, table: Table, key: &str) -> Result<Sort> {
        let sheet = sheet::of_table(&self.run.summary, table, self.within);
        sheet.sort_named(key).with_context(|| {
            let fields: Vec<&str> = sheet.columns.iter().map(|column| column.field).collect();
            format!("the {} table has no column {key}: it has {}", table.name(), fields.join(", "))
        })
    }

    pub fn sheet(&self, table: Table) -> Sheet {
        self.select(table).0
    }

    /// The rows that are shown, their places in the whole table, and how many more were found.
    fn select(&self, table: Table) -> (Sheet, Vec<usize>, usize) {
        let mut sheet = sheet::of_table(&self.run.summary, table, self.within);
        let mut places: Vec<usize> = (0..sheet.rows.len()).collect();
        let titles = LazyCell::new(|| self.titles(table));
        let titled = |row: usize| (row, titles.get(row).map_or("", String::as_str));
        self.find.map(Search::new).iter().for_each(|search| places.retain(|&row| sheet.matches(titled(row), search)));
        self.sort.iter().for_each(|&sort| places.sort_by(|&a, &b| sheet.compare(titled(a), titled(b), sort)));
        let more = places.drain(self.top.min(places.len())..).count();
        sheet.rows = places.iter().map(|&row| std::mem::take(&mut sheet.rows[row])).collect();
        (sheet, places, more)
    }

    fn titles(&self, table: Table) -> Vec<String> {
        sheet::titles(&self.run.summary, table, self.within)
    }

    pub fn json_rows(&self, table: Table) -> Value {
        let (sheet, places, _) = self.select(table);
        let mut rows = text::json_rows(sheet);
        if matches!(table, Table::Kernels | Table::Routines | Table::Offload | Table::Functions) {
            rows.iter_mut().zip(places).for_each(|(row, at)| row["source"] = diff::source_json(self.source(table, at)));
        }
        rows.into()
    }

    fn rows(&self, table: Table) -> &[Row] {
        self.within.map_or(&self.run.summary.whole, |own| &own.tables).rows(table)
    }

    fn source(&self, table: Table, row: usize) -> Option<&Source> {
        self.run.summary.sources.of(RowRef { table, id: self.rows(table).get(row)?.id() })
    }

    /// Adds the columns that are meant for people, with short names.
    pub fn add_to(&self, document: &mut Document, table: Table) {
        let ((sheet, places, more), summary) = (self.select(table), &self.run.summary);
        if sheet.rows.is_empty() && more == 0 {
            let which = if self.find.is_some() { " that match" } else { "" };
            return document.sentences([format!("The {} table has no rows{which}.", table.name())]);
        }
        document.table(self.printed(table, &sheet, &places));
        document.more_rows(more);
        let exchange = summary.flow.exchange.filter(|_| matches!(table, Table::CriticalPath | Table::Messages));
        document.sentences(
            words::tables::notes(summary, table).into_iter().chain(exchange.iter().map(words::tables::exchange)),
        );
    }

    fn printed(&self, table: Table, sheet: &Sheet, places: &[usize]) -> text::Table {
        let (titles, repository) = (self.titles(table), self.run.summary.sources.repository.as_ref());
        let source_column =
            places.iter().any(|&row| self.source(table, row).is_some()).then_some(("Source", Align::Left));
        let order = match table {
            Table::Tree => {
                tree_order(&Vec::from_iter(places.iter().map(|&row| &self.rows(table)[row])), self.sort.is_some())
            }
            _ => (0..places.len()).map(|row| (row, 0)).collect(),
        };
        let shown = || sheet.columns.iter().enumerate().filter(|(_, column)| column.shown);
        let mut printed =
            text::Table::new(shown().map(|(_, column)| (column.title, Align::of(column))).chain(source_column));
        for (row, depth) in order {
            let source = source_column.map(|_| diff::source_cell(self.source(table, places[row]), repository));
            let cells = shown().map(|(index, column)| match column.field {
                "name" => text::Cell::name(&titles[places[row]]).indented(depth),
                _ => sheet.rows[row][index].display(column.unit).into(),
            });
            printed.push(cells.chain(source));
        }
        printed
    }
}

/// The index and depth of each row, with every range before those inside it, and siblings as they first ran unless they `are_sorted`.
fn tree_order(rows: &[&Row], are_sorted: bool) -> Vec<(usize, usize)> {
    // Ranges of different domains can have the same path.
    let index_of: FxHashMap<_, usize> =
        rows.iter().zip(0..).map(|(row, index)| ((&row.path[..], &row.domain), index)).collect();
    let any_index_of: FxHashMap<_, usize> = rows.iter().zip(0..).map(|(row, index)| (&row.path[..], index)).collect();
    let mut children: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    for (index, row) in rows.iter().enumerate() {
        let outer = row.path.split_last().map(|(_, outer)| outer);
        let parent = outer.and_then(|outer| index_of.get(&(outer, &row.domain)).or(any_index_of.get(outer)));
        children.entry(parent.copied()).or_default().push(index);
    }
    let mut last_first = |parent: Option<usize>, depth: usize| {
        let mut siblings = children.remove(&parent).unwrap_or_default();
        siblings.sort_by_key(|&index| if are_sorted { 0 } else { rows[index].first_ns });
        siblings.into_iter().rev().map(move |index| (index, depth))
    };
    let (mut order, mut pending) = (Vec::new(), last_first(None, 0).collect::<Vec<_>>());
    while let Some((index, depth)) = pending.pop() {
        order.push((index, depth));
        pending.extend(last_first(Some(index), depth + 1));
    }
    order
}
