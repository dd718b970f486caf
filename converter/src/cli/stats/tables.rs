//! One table of a summary, for people and as JSON.

use rustc_hash::FxHashMap;
use serde_json::Value;
use warplens_analysis::source::Source;
use warplens_analysis::{Extra, Row, RowRef, Sheet, Table, Tables};

use crate::text::{self, Align, Document};
use crate::{Run, diff};

/// What `--table` can name.
#[derive(Clone, Copy)]
pub enum Listed {
    Table(Table),
    Extra(Extra),
}

impl Listed {
    pub fn all() -> impl Iterator<Item = Listed> {
        Table::ALL.into_iter().map(Listed::Table).chain(Extra::ALL.map(Listed::Extra))
    }

    pub fn name(self) -> &'static str {
        match self {
            Listed::Table(table) => table.name(),
            Listed::Extra(extra) => extra.name(),
        }
    }
}

/// The part of a summary that the user asked for.
pub struct View<'a> {
    pub run: &'a Run,
    pub steady: bool,
    pub top: usize,
}

impl View<'_> {
    pub fn sheet(&self, table: Listed) -> Sheet {
        let mut sheet = self.whole_sheet(table);
        sheet.rows.truncate(self.top);
        sheet
    }

    fn whole_sheet(&self, table: Listed) -> Sheet {
        match table {
            Listed::Table(table) => self.run.facts.sheet(&self.run.summary, table, self.steady),
            Listed::Extra(extra) => self.run.facts.extra_sheet(extra),
        }
    }

    pub fn json_rows(&self, table: Listed) -> Value {
        let mut rows = text::json_rows(self.sheet(table));
        if let Listed::Table(table @ (Table::Kernels | Table::Routines | Table::Offload | Table::Functions)) = table {
            rows.iter_mut()
                .zip(self.sources(table))
                .for_each(|(row, source)| row["source"] = diff::source_json(source));
        }
        rows.into()
    }

    fn tables(&self) -> &Tables {
        if self.steady { self.run.summary.main_tables() } else { &self.run.summary.whole }
    }

    fn sources(&self, table: Table) -> Vec<Option<&Source>> {
        let rows = self.tables().rows(table).iter().take(self.top);
        rows.map(|row| self.run.facts.sources.of(RowRef { table, id: row.id() })).collect()
    }

    /// Adds the columns that are meant for people, with short names.
    pub fn add_to(&self, document: &mut Document, table: Listed) {
        let sheet = self.whole_sheet(table);
        if sheet.rows.is_empty() {
            return document.sentences([format!("The {} table has no rows.", table.name())]);
        }
        match table {
            Listed::Table(table) => self.add_table(document, table, &sheet),
            Listed::Extra(extra) => {
                let facts = &self.run.facts;
                document.sheet(&sheet, &facts.extra_titles(extra), self.top);
                let exchange =
                    facts.flow.exchange.filter(|_| extra != Extra::Counters).map(|exchange| exchange.describe());
                document.sentences(facts.notes(extra).into_iter().chain(exchange));
            }
        }
    }

    fn add_table(&self, document: &mut Document, table: Table, sheet: &Sheet) {
        let (rows, titles, sources) = (self.tables().rows(table), self.tables().titles(table), self.sources(table));
        let source_column = sources.iter().any(Option::is_some).then_some(("Source", Align::Left));
        let count = self.top.min(sheet.rows.len());
        let order =
            if table == Table::Tree { tree_order(&rows[..count]) } else { (0..count).map(|row| (row, 0)).collect() };

        let shown = || sheet.columns.iter().enumerate().filter(|(_, column)| column.shown);
        let mut printed =
            text::Table::new(shown().map(|(_, column)| (column.title, Align::of(column))).chain(source_column));
        for (row, depth) in order {
            let source =
                source_column.map(|_| diff::source_cell(sources[row], self.run.facts.sources.repository.as_ref()));
            let cells = shown().map(|(index, column)| match column.field {
                "name" => text::Cell::name(&titles[row]).indented(depth),
                _ => sheet.rows[row][index].display(column.unit).into(),
            });
            printed.push(cells.chain(source));
        }
        document.table(printed);
        document.more_rows(sheet.rows.len() - count);
    }
}

/// The index and depth of each row, with every range before those inside it, and siblings as they first ran.
fn tree_order(rows: &[Row]) -> Vec<(usize, usize)> {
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
        siblings.sort_by_key(|&index| rows[index].first_ns);
        siblings.into_iter().rev().map(move |index| (index, depth))
    };
    let (mut order, mut pending) = (Vec::new(), last_first(None, 0).collect::<Vec<_>>());
    while let Some((index, depth)) = pending.pop() {
        order.push((index, depth));
        pending.extend(last_first(Some(index), depth + 1));
    }
    order
}
