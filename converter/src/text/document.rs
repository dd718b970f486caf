//! What a command shows to people, as text or as Markdown.

use warplens_present::sheet::{Column, Sheet};
use warplens_present::units;
use warplens_profile::Diagnostics;

use crate::text::{Align, Cell, Table, markdown, terminal};

/// Holds raw text, and escapes it when it is printed.
#[derive(Default)]
pub struct Document(Vec<Block>);

enum Block {
    Heading(String),
    Sentences(Vec<String>),
    List(Vec<String>),
    Table(Table),
}

impl Document {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(text.into()));
    }

    pub fn sentences(&mut self, sentences: impl IntoIterator<Item = String>) {
        self.0.push(Block::Sentences(sentences.into_iter().collect()));
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.0.push(Block::List(items.into_iter().collect()));
    }

    pub fn table(&mut self, table: Table) {
        self.0.push(Block::Table(table));
    }

    /// The columns that are meant for people. `titles` stand in for the names.
    pub fn sheet(&mut self, sheet: &Sheet, titles: &[String], top: usize) {
        let shown = || sheet.columns.iter().enumerate().filter(|(_, column)| column.shown);
        let mut table = Table::new(shown().map(|(_, column)| (column.title, Align::of(column))));
        for (at, row) in sheet.rows.iter().enumerate().take(top) {
            let cell = |(index, column): (usize, &Column)| match column.field {
                "name" => Cell::name(&titles[at]),
                _ => row[index].display(column.unit).into(),
            };
            table.push(shown().map(cell));
        }
        self.table(table);
        self.more_rows(sheet.rows.len().saturating_sub(top));
    }

    pub fn more_rows(&mut self, count: usize) {
        self.sentences((count > 0).then(|| format!("and {}", units::plural(count as u64, "more row"))));
    }

    pub fn to_text(&self) -> String {
        let block = |block: &Block| match block {
            Block::Heading(text) => format!("\n{}\n", terminal::styled(text, terminal::BOLD)),
            Block::Sentences(sentences) => lines(sentences, "", terminal::safe),
            Block::List(items) => lines(items, "- ", terminal::safe),
            Block::Table(table) => table.to_text(),
        };
        self.0.iter().map(block).collect::<String>().trim_start_matches('\n').to_owned()
    }

    /// Markdown is read far from the log, so it repeats the `diagnostics`.
    pub fn to_markdown(&self, diagnostics: &Diagnostics) -> String {
        let block = |block: &Block| match block {
            Block::Heading(text) => format!("### {}\n", markdown::text(text)),
            Block::Sentences(sentences) => lines(sentences, "", markdown::text),
            Block::List(items) => lines(items, "- ", markdown::text),
            Block::Table(table) => table.to_markdown(),
        };
        let notes =
            lines(&diagnostics.iter().map(|note| format!("Note: {note}.")).collect::<Vec<_>>(), "- ", markdown::text);
        let blocks: Vec<String> = self.0.iter().map(block).chain([notes]).filter(|text| !text.is_empty()).collect();
        blocks.join("\n")
    }
}

fn lines(texts: &[String], prefix: &str, escape: fn(&str) -> String) -> String {
    texts.iter().map(|text| format!("{prefix}{}\n", escape(text))).collect()
}
