//! One table of a summary, for people and as JSON.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use warplens_analysis::source::Source;
use warplens_analysis::{Cell, Column, Row, RowRef, Sheet, Table, Tables, Unit, units};

use super::Document;
use crate::text::{self, Align};
use crate::{Run, diff};

/// The part of a summary that the user asked for.
pub struct View<'a> {
    pub run: &'a Run,
    pub steady: bool,
    pub top: usize,
}

impl View<'_> {
    pub fn sheet(&self, table: Table) -> Sheet {
        let mut sheet = self.whole_sheet(table);
        sheet.rows.truncate(self.top);
        sheet
    }

    fn whole_sheet(&self, table: Table) -> Sheet {
        let Run { summary, facts, .. } = self.run;
        if table == Table::Findings { facts.findings_sheet(summary) } else { summary.sheet(table, self.steady) }
    }

    pub fn json_rows(&self, table: Table) -> Value {
        let Sheet { columns, rows } = self.sheet(table);
        let field = |(column, cell): (&Column, Cell)| (column.field, json_cell(cell));
        let mut rows: Vec<Value> = rows.into_iter().map(|row| columns.iter().zip(row).map(field).collect()).collect();
        if matches!(table, Table::Kernels | Table::Routines | Table::Offload | Table::Functions) {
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
    pub fn add_to(&self, document: &mut Document, table: Table) {
        let sheet = self.whole_sheet(table);
        if sheet.rows.is_empty() {
            return document.sentences([format!("The {} table has no rows.", table.name())]);
        }
        let (rows, titles, sources) = (self.tables().rows(table), self.tables().titles(table), self.sources(table));
        let source_column = sources.iter().any(Option::is_some).then_some(("Source", Align::Left));
        let count = self.top.min(sheet.rows.len());
        let order =
            if table == Table::Tree { tree_order(&rows[..count]) } else { (0..count).map(|row| (row, 0)).collect() };

        let shown = || sheet.columns.iter().enumerate().filter(|(_, column)| column.shown);
        let align = |column: &Column| if column.unit == Unit::Text { Align::Left } else { Align::Right };
        let mut printed =
            text::Table::new(shown().map(|(_, column)| (column.title, align(column))).chain(source_column));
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
        if count < sheet.rows.len() {
            document.sentences([format!("and {}", units::plural((sheet.rows.len() - count) as u64, "more row"))]);
        }
    }
}

fn json_cell(cell: Cell) -> Value {
    match cell {
        Cell::Unknown => Value::Null,
        Cell::Flag(flag) => json!(flag),
        Cell::Whole(number) => json!(number),
        Cell::Real(number) => json!(number),
        Cell::Text(text) => json!(text),
        Cell::Path(names) => json!(names),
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
