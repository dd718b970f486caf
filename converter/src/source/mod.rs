//! Finds a run's rows in a checkout, and tells which of them a change touches.

mod changes;
mod checkout;
mod find;

use itertools::Itertools;
use warplens_analysis::source::{Query, Source, Sources};
use warplens_analysis::tuning::Resources;
use warplens_analysis::{Row, RowId, RowRef, Summary, Table};

pub use self::changes::{Changes, Review};
pub use self::checkout::Checkout;

/// Of each table, the largest.
const MAX_ROWS: usize = 2_000;

impl Checkout {
    /// The places of the rows that it has beyond doubt.
    pub fn locate(&self, summary: &Summary) -> Sources {
        let tables = [Table::Kernels, Table::Offload, Table::Functions].into_iter();
        let rows =
            tables.flat_map(|table| summary.whole.rows(table).iter().take(MAX_ROWS).map(move |row| (table, row)));
        let compiled: Vec<Row> = summary.resources.iter().take(MAX_ROWS).map(Resources::as_row).collect();
        let rows =
            rows.chain(compiled.iter().map(|row| (Table::Kernels, row))).unique_by(|(table, row)| (*table, row.id()));
        let (rows, queries): (Vec<(Table, &Row)>, Vec<Query>) =
            rows.flat_map(|row| Query::all_for(row.0, row.1).into_iter().map(move |query| (row, query))).unzip();
        let answers = if queries.is_empty() { Vec::new() } else { find::find(self.root(), &self.files(), &queries) };
        let mut found: Vec<_> = rows.into_iter().zip(answers).filter_map(|(row, found)| Some((row, found?))).collect();
        found.dedup_by_key(|((_, row), _)| std::ptr::from_ref(*row));
        if found.is_empty() {
            return Sources::default();
        }

        // The checkout may be at another commit than the one that ran.
        let repository = self.repository();
        let is_hash = |commit: &&str| commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        let commit = repository.as_ref().map(|repository| repository.commit.as_str()).filter(is_hash);
        let linked = commit.and_then(|commit| self.changed_files(commit).ok());
        let uncommitted = linked.or_else(|| self.changed_files("HEAD").ok()).unwrap_or_default();
        let submodules = self.submodules();
        let source = |found: find::Found| Source {
            is_uncommitted: uncommitted.contains(&found.file) || submodules.iter().any(|it| found.file.starts_with(it)),
            routine_lines: found.routine_lines.into_inner(),
            line: found.line,
            file: found.file,
        };
        let found: Vec<_> = found.into_iter().map(|((table, row), found)| (table, row, source(found))).collect();
        let of_routine = |routine: &Row| {
            let is_own = |table: Table, row: &Row| {
                table == Table::Kernels && row.routine.as_ref().unwrap_or(&row.name) == &routine.name
            };
            let mut kernels = found.iter().filter(|(table, row, _)| is_own(*table, row)).map(|(.., source)| source);
            let first = kernels.next()?;
            // Overloads share a row, which then has the place of the one that takes most time.
            Some((key(Table::Routines, routine.id()), Source { line: first.routine_lines.0, ..first.clone() }))
        };
        let routines = summary.whole.rows(Table::Routines).iter().take(MAX_ROWS).filter_map(of_routine);
        let rows = found.iter().map(|(table, row, source)| (key(*table, row.id()), source.clone()));
        Sources { repository, rows: rows.chain(routines).collect() }
    }
}

fn key(table: Table, id: RowId) -> RowRef {
    RowRef { table, id }
}
