//! How each table of a summary looks in a grid.

use std::collections::HashMap;

use warplens_analysis::{Loop, RankRow, Row, RowId, RowRef, Summary, Table};
use warplens_present::sheet;
use warplens_present::sheet::{Cell, Sheet, Unit};

use crate::color;
use crate::ui::grid::{Entry, Listing, Look, Sort};

/// Besides the first figure of a table, the fields that start like this get bars.
const BAR_FIELDS: [&str; 2] = ["gpu_busy_ns", "inclusive_ns"];

pub fn of(summary: &Summary, table: Table, within: Option<&Loop>) -> Listing {
    let sheet = sheet::of_table(summary, table, within);
    let tables = within.map_or(&summary.whole, |own| &own.tables);
    let entries = match table {
        Table::Ranks => summary.ranks.iter().map(rank_entry).collect(),
        _ => row_entries(table, tables.rows(table), tables.titles(table)),
    };
    ranked(table.name(), sheet, entries)
}

/// The first figure has bars, and orders the rows.
pub fn ranked(name: &'static str, sheet: Sheet, entries: Vec<Entry>) -> Listing {
    let shown = looks(&sheet, name == Table::Ranks.name());
    let default_sort = shown.get(1).map(|&(column, _)| Sort { column, ascending: false });
    Listing { name, sheet, shown, entries, default_sort }
}

fn looks(sheet: &Sheet, is_of_ranks: bool) -> Vec<(usize, Look)> {
    let shown: Vec<usize> = (0..sheet.columns.len()).filter(|&column| sheet.columns[column].shown).collect();
    let is_wait = |column: usize| is_of_ranks && sheet.columns[column].field.starts_with("wait_ns");
    let has_bar = |&column: &usize| {
        let field = sheet.columns[column].field;

        shown.get(1) == Some(&column) || is_wait(column) || BAR_FIELDS.iter().any(|prefix| field.starts_with(prefix))
    };
    // One scale for all bars, so that they compare across columns.
    let barred = shown.iter().copied().filter(has_bar);
    let full =
        barred.flat_map(|column| sheet.rows.iter().filter_map(move |row| row[column].number())).fold(0.0, f64::max);
    let look = |column: usize| match (sheet.columns[column].unit, sheet.rows.first().map(|row| &row[column])) {
        _ if column == 0 => Look::Name,
        (_, Some(Cell::Flag(_))) => Look::Badge,
        (Unit::Text, _) => Look::Text,
        _ if has_bar(&column) => Look::Bar { full, color: is_wait(column).then_some("var(--idle)") },
        _ => Look::Number,
    };
    shown.iter().map(|&column| (column, look(column))).collect()
}

fn row_entries(table: Table, rows: &[Row], titles: Vec<String>) -> Vec<Entry> {
    let nested = rows.iter().enumerate().filter(|(_, row)| !row.path.is_empty());
    let by_path: HashMap<&[String], usize> = nested.rev().map(|(index, row)| (&row.path[..], index)).collect();
    let entry = |(row, title): (&Row, String)| {
        let outer = row.path.split_last().map_or(&[][..], |(_, outer)| outer);
        let parent = by_path.get(outer).copied();
        let entry = Entry::new(RowRef { table, id: row.id() }, title, color::of(&row.name));
        Entry { parent, depth: parent.map_or(0, |_| outer.len()), ..entry }
    };
    let mut entries: Vec<Entry> = rows.iter().zip(titles).map(entry).collect();
    for row in 0..entries.len() {
        if let Some(parent) = entries[row].parent {
            entries[parent].has_children = true;
        }
    }
    entries
}

pub fn rank_ref(row: &RankRow) -> RowRef {
    RowRef { table: Table::Ranks, id: RowId::of(&row.rank.to_string()) }
}

fn rank_entry(row: &RankRow) -> Entry {
    let color = if row.late { "var(--worse-fill)" } else { "var(--compute)" };
    Entry::new(rank_ref(row), format!("rank {}", row.rank), color)
}
