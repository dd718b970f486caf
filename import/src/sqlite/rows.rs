//! Rows copied out of SQLite.
//!
//! Stepping through a result costs several calls into SQLite for each value, each of which checks the connection's
//! state. An aggregate function is handed all values of a row at once, so large tables are read through one.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::Connection;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::{Null, ValueRef};

/// That function's name in SQL.
pub const COLLECT: &str = "collect";

#[derive(Clone, Copy)]
enum Value {
    Null,
    Integer(i64),
    Real(f64),
    /// Where it starts in [`Rows::text`], and its length.
    Text(usize, u32),
}

#[derive(Default)]
pub struct Rows {
    width: usize,
    values: Vec<Value>,
    text: Vec<u8>,
}

impl Rows {
    #[inline]
    pub fn push<'a>(&mut self, row: impl ExactSizeIterator<Item = ValueRef<'a>>) {
        self.width = row.len();
        self.values.extend(row.map(|value| match value {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                self.text.extend_from_slice(bytes);
                Value::Text(self.text.len() - bytes.len(), bytes.len() as u32)
            }
        }));
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.text.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        self.values.chunks_exact(self.width.max(1)).map(|values| Row { values, text: &self.text })
    }
}

/// Values by their position in the selection. NULL, and a value of another kind, is `None`.
pub struct Row<'a> {
    values: &'a [Value],
    text: &'a [u8],
}

impl Row<'_> {
    #[inline]
    pub fn int(&self, index: usize) -> Option<i64> {
        match *self.values.get(index)? {
            Value::Integer(value) => Some(value),
            Value::Null => None,
            Value::Real(value) => Some(value as i64),
            Value::Text(..) => self.parsed(index),
        }
    }

    #[inline]
    pub fn uint(&self, index: usize) -> Option<u64> {
        self.int(index)?.try_into().ok()
    }

    pub fn float(&self, index: usize) -> Option<f64> {
        match *self.values.get(index)? {
            Value::Integer(value) => Some(value as f64),
            Value::Null => None,
            Value::Real(value) => Some(value),
            Value::Text(..) => self.parsed(index),
        }
    }

    /// Kept out of line, so that the usual cases are small enough to be inlined.
    #[cold]
    #[inline(never)]
    fn parsed<T: FromStr>(&self, index: usize) -> Option<T> {
        self.text(index)?.parse().ok()
    }

    pub fn text(&self, index: usize) -> Option<Cow<'_, str>> {
        let Value::Text(start, length) = *self.values.get(index)? else { return None };
        let bytes = &self.text[start..][..length as usize];
        // Validating is several times quicker than the lossy conversion.
        Some(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
    }
}

/// A connection that has the function [`COLLECT`].
pub struct Collector {
    connection: Connection,
    collected: Collect,
}

/// Holds the rows between queries, so that their memory is used again.
#[derive(Clone, Default)]
struct Collect(Arc<Mutex<Rows>>);

impl Collector {
    pub fn new(connection: Connection) -> rusqlite::Result<Collector> {
        let collected = Collect::default();
        connection.create_aggregate_function(COLLECT, -1, FunctionFlags::SQLITE_DIRECTONLY, collected.clone())?;
        Ok(Collector { connection, collected })
    }

    /// `sql` selects `collect(COLUMNS)`.
    pub fn run(&self, sql: &str) -> rusqlite::Result<MutexGuard<'_, Rows>> {
        self.collected.rows().clear();
        self.connection.query_row(sql, [], |_| Ok(())).map(|()| self.collected.rows())
    }
}

impl Collect {
    fn rows(&self) -> MutexGuard<'_, Rows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Aggregate<Rows, Null> for Collect {
    fn init(&self, _: &mut Context<'_>) -> rusqlite::Result<Rows> {
        Ok(std::mem::take(&mut self.rows()))
    }

    #[inline]
    fn step(&self, row: &mut Context<'_>, rows: &mut Rows) -> rusqlite::Result<()> {
        rows.push((0..row.len()).map(|column| row.get_raw(column)));
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, rows: Option<Rows>) -> rusqlite::Result<Null> {
        *self.rows() = rows.unwrap_or_default();
        Ok(Null)
    }
}
