//! Tables as columns and cells. Every output format and the page render these, so they show the same fields.

mod comparison;
mod counters;
mod flow;
mod resources;
mod select;
mod tables;

use warplens_analysis::names;

pub use self::comparison::{of_comparison, of_losses, of_sizes};
pub use self::select::Sort;
pub use self::tables::{of_table, titles};
use crate::units;

/// Row `i` of a sheet is row `i` of the table that it was made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name in JSON, CSV and URLs.
    pub field: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    /// Whether tables for people show it. JSON and CSV have every column.
    pub shown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Text,
    Count,
    Nanoseconds,
    Bytes,
    /// A fraction of one.
    Share,
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Cell {
    Unknown,
    Flag(bool),
    Whole(u64),
    Real(f64),
    Text(String),
    Path(Vec<String>),
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Whole(number) => Some(number as f64),
            Cell::Real(number) => Some(number),
            _ => None,
        }
    }

    /// As people read it. An unknown figure is empty.
    pub fn display(&self, unit: Unit) -> String {
        match (self, self.number(), unit) {
            (_, Some(ns), Unit::Nanoseconds) => units::duration(ns),
            (_, Some(bytes), Unit::Bytes) => units::bytes(bytes),
            (_, Some(share), Unit::Share) => units::percent(share),
            (_, Some(count), Unit::Count) => units::rate(count),
            (Cell::Flag(flag), ..) => if *flag { "yes" } else { "" }.to_owned(),
            _ => self.exact(),
        }
    }

    fn exact(&self) -> String {
        match self {
            Cell::Unknown => String::new(),
            Cell::Flag(flag) => flag.to_string(),
            Cell::Whole(number) => number.to_string(),
            Cell::Real(number) => number.to_string(),
            Cell::Text(text) => text.clone(),
            Cell::Path(names) => names.join(" > "),
        }
    }
}

impl Sheet {
    pub fn to_csv(&self) -> String {
        let field = |cell: &Cell| if cell.number().is_some() { cell.exact() } else { names::for_csv(&cell.exact()) };
        let header: Vec<String> = self.columns.iter().map(|column| column.field.to_owned()).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in std::iter::once(header).chain(self.rows.iter().map(|row| row.iter().map(field).collect())) {
            writer.write_record(record).expect("every row has a cell for each column");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }

    /// People are not shown a column that has no figure in it.
    fn without_empty_columns(mut self) -> Sheet {
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.shown &= self.rows.iter().any(|row| row[index] != Cell::Unknown);
        }
        self
    }

    fn new<R>(rows: &[R], fields: Vec<Field<'_, R>>) -> Sheet {
        let cells = |row: &R| fields.iter().map(|(_, cell)| cell(row)).collect();
        Sheet { rows: rows.iter().map(cells).collect(), columns: fields.iter().map(|(column, _)| *column).collect() }
    }
}

type Field<'a, R> = (Column, Box<dyn Fn(&R) -> Cell + 'a>);

fn field<'a, R>(
    field: &'static str,
    title: &'static str,
    unit: Unit,
    shown: bool,
    cell: impl Fn(&R) -> Cell + 'a,
) -> Field<'a, R> {
    (Column { field, title, unit, shown }, Box::new(cell))
}

fn whole(number: Option<impl Into<u64>>) -> Cell {
    number.map_or(Cell::Unknown, |number| Cell::Whole(number.into()))
}

fn real(number: Option<f64>) -> Cell {
    number.map_or(Cell::Unknown, Cell::Real)
}

fn text(text: &Option<String>) -> Cell {
    text.clone().map_or(Cell::Unknown, Cell::Text)
}
