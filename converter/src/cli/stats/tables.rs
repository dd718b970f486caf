//! One table of a summary, for people and as JSON.

use rustc_hash::FxHashMap;
use serde_json::Value;
use warplens_analysis::source::Source;
use warplens_analysis::{Loop, Row, RowRef, Table, Tables};
use warplens_present::sheet::Sheet;
use warplens_present::{sheet, words};

use crate::text::{self, Align, Document};
use crate::{Run, diff};

/// The part of a summary that the user asked for.
pub struct View<'a> {
    pub run: &'a Run,
    /// The loop whose steady steps it covers. Without one, the whole trace.
    pub within: Option<&'a Loop>,
    pub top: usize,
}

impl View<'_> {
    pub fn sheet(&self, table: Table) -> Sheet {
        let mut sheet = self.whole_sheet(table);
        sheet.rows.truncate(self.top);
        sheet
    }

    fn whole_sheet(&self, table: Table) -> Sheet {
        sheet::of_table(&self.run.summary, table, self.within)
    }

    pub fn json_rows(&self, table: Table) -> Value {
        let mut rows = text::json_rows(self.sheet(table));
        if matches!(table, Table::Kernels | Table::Routines | Table::Offload | Table::Functions) {
            rows.iter_mut()
                .zip(self.sources(table))
                .for_each(|(row, source)| row["source"] = diff::source_json(source));
        }
        rows.into()
    }

    fn tables(&self) -> &Tables {
        self.within.map_or(&self.run.summary.whole, |own| &own.tables)
    }

    fn sources(&self, table: Table) -> Vec<Option<&Source>> {
        let rows = self.tables().rows(table).iter().take(self.top);
        rows.map(|row| self.run.summary.sources.of(RowRef { table, id: row.id() })).collect()
    }

    /// Adds the columns that are meant for people, with short names.
    pub fn add_to(&self, document: &mut Document, table: Table) {
        let sheet = self.whole_sheet(table);
        if sheet.rows.is_empty() {
            return document.sentences([format!("The {} table has no rows.", table.name())]);
        }
        if !matches!(table, Table::Counters | Table::CriticalPath | Table::Messages | Table::Phases) {
            return self.add_table(document, table, &sheet);
        }
        let summary = &self.run.summary;
        document.sheet(&sheet, &sheet::titles(summary, table, None), self.top);
        let exchange = summary
            .flow
            .exchange
            .as_ref()
            .filter(|_| matches!(table, Table::CriticalPath | Table::Messages))
            .map(words::tables::exchange);
        document.sentences(words::tables::notes(summary, table).into_iter().chain(exchange));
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
                source_column.map(|_| diff::source_cell(sources[row], self.run.summary.sources.repository.as_ref()));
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
