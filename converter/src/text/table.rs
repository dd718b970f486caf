//! A table that prints as aligned text or as Markdown.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use warplens_present::sheet;

use super::{markdown, terminal};

/// Longer names lose their middle. JSON and CSV have them whole.
const MAX_NAME_WIDTH: usize = 72;
/// Deeper rows are indented no further.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

impl Align {
    pub fn of(column: &sheet::Column) -> Align {
        if column.unit == sheet::Unit::Text { Align::Left } else { Align::Right }
    }
}

/// Raw text, which the table escapes. A `String` or `&str` converts to a cell of prose or figures.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    text: String,
    is_name: bool,
    depth: usize,
    style: Style,
    url: Option<String>,
}

impl Cell {
    /// A name from a trace: code in Markdown, and shortened if it is very long.
    pub fn name(name: &str) -> Cell {
        Cell { text: shorten(name), is_name: true, ..Cell::default() }
    }

    /// As a row of a tree, `depth` levels below the root.
    pub fn indented(self, depth: usize) -> Cell {
        Cell { depth: depth.min(MAX_DEPTH), ..self }
    }

    /// Only terminals show the style.
    pub fn styled(self, style: Style) -> Cell {
        Cell { style, ..self }
    }

    /// Only Markdown shows the link.
    pub fn linked(self, url: Option<String>) -> Cell {
        Cell { url, ..self }
    }

    fn to_markdown(&self) -> String {
        let text = if self.is_name { markdown::code(&self.text) } else { markdown::text(&self.text) };
        let text = self.url.as_ref().map_or_else(|| text.clone(), |url| markdown::link(&text, url));
        // A bar ends a cell even inside code.
        "&emsp;".repeat(self.depth) + &text.replace('|', "\\|")
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell { text: text.into(), ..Cell::default() }
    }
}

pub struct Table {
    aligns: Vec<Align>,
    /// The first row holds the titles.
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Align)>) -> Table {
        let title = |(title, align)| (Cell::from(title).styled(terminal::DIM), align);
        let (titles, aligns) = columns.into_iter().map(title).unzip();
        Table { aligns, rows: vec![titles] }
    }

    /// Adds a row, which has a cell for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Aligned lines with colours.
    pub fn to_text(&self) -> String {
        let show = |cell: &Cell| "  ".repeat(cell.depth) + &terminal::safe(&cell.text);
        let width = |column: usize| self.rows.iter().map(|row| show(&row[column]).width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.aligns.len()).map(width).collect();
        let line = |row: &Vec<Cell>| {
            let cells = row.iter().zip(&widths).zip(&self.aligns).map(|((cell, width), align)| {
                let (text, style) = (show(cell), if cell.text.is_empty() { Style::new() } else { cell.style });
                let padding = " ".repeat(width - text.width());
                match align {
                    Align::Left => format!("{style}{text}{style:#}{padding}"),
                    Align::Right => format!("{padding}{style}{text}{style:#}"),
                }
            });
            format!("{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
        };
        self.rows.iter().map(line).collect()
    }

    /// One line a row, after the two lines of the header.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut lines: Vec<String> =
            self.rows.iter().map(|row| line(row.iter().map(Cell::to_markdown).collect())).collect();
        let rule = |&align: &Align| if align == Align::Left { ":--" } else { "--:" }.to_owned();
        lines.insert(1, line(self.aligns.iter().map(rule).collect()));
        lines.concat()
    }
}

/// Keeps both ends, since kernels of one family often differ only in their last characters.
fn shorten(name: &str) -> String {
    fn fitting(chars: impl Iterator<Item = char>, mut room: usize) -> usize {
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0).max(1)).map(|left| room = left).is_some();
        chars.take_while(fits).map(char::len_utf8).sum()
    }
    if fitting(name.chars(), MAX_NAME_WIDTH) == name.len() {
        return name.to_owned();
    }
    let tail_width = MAX_NAME_WIDTH / 3;
    let (head, tail) =
        (fitting(name.chars(), MAX_NAME_WIDTH - tail_width - 1), fitting(name.chars().rev(), tail_width));
    format!("{}…{}", &name[..head], &name[name.len() - tail..])
}

#[test]
fn cells_are_aligned_and_escaped() {
    let mut table = Table::new([("Name", Align::Left), ("Total", Align::Right)]);
    table.push([Cell::name("計算").styled(terminal::BAD), "7.00 µs".into()]);
    table.push([Cell::name("a|b").indented(1).linked(Some("#a".into())), "1 s".into()]);

    let text = anstream::adapter::strip_str(&table.to_text()).to_string();
    assert_eq!(text, "Name     Total\n計算   7.00 µs\n  a|b      1 s\n");
    let markdown = "| Name | Total |\n| :-- | --: |\n| `計算` | 7.00 µs |\n| &emsp;[`a\\|b`](#a) | 1 s |\n";
    assert_eq!(table.to_markdown(), markdown);
    assert_eq!(shorten(&format!("{}_702", "x".repeat(200))).width(), MAX_NAME_WIDTH);
}
