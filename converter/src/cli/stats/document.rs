//! What `stats` shows to people, in either of its two forms.

use warplens_profile::Diagnostics;

use crate::text::{Table, markdown, terminal};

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
