//! Reads a profiler's database without changing it, and by column name, because schemas change with each release.

mod rows;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rayon::prelude::*;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use warplens_profile::ProfileBuilder;

pub use self::rows::Row;
use self::rows::{COLLECT, Collector, Rows};
use super::limits;
use crate::Host;

pub const MAGIC: &[u8] = b"SQLite format 3\0";
/// Rows are read in parallel by ranges of this many row ids, whatever the number of threads.
const PIECE_ROWS: u64 = 1 << 14;
/// Where row ids are sparse, pieces grow instead.
const MAX_PIECES: u64 = 4_096;
/// How many pieces each thread reads before they are joined, which bounds the memory that they hold.
const PIECES_AT_ONCE: usize = 4;

pub struct Database {
    connection: Connection,
    host: Arc<dyn Host>,
    uri: String,
    /// Connections for the threads that read pieces. Each new one has to parse the schema.
    idle: Mutex<Vec<Collector>>,
    /// Views are left out: they are programs, and may never end.
    tables: BTreeSet<String>,
}

impl Database {
    pub fn open(path: &Path, host: &Arc<dyn Host>) -> Result<Database> {
        check_length(path)?;
        // `immutable` takes no lock and makes no journal, so read-only and network folders work.
        let uri = format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let connection = connect(&uri)?;
        let mut tables = BTreeSet::new();
        query(&connection, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0", |row| {
            tables.extend(row.text(0).map(Cow::into_owned));
            Ok(())
        })?;
        Ok(Database { connection, host: host.clone(), uri, idle: Mutex::default(), tables })
    }

    pub fn host(&self) -> &dyn Host {
        &*self.host
    }

    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(String::as_str)
    }

    pub fn has(&self, table: &str) -> bool {
        self.tables.contains(table)
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.has(table) && self.connection.column_exists(None, table, column).unwrap_or(false)
    }

    pub fn count(&self, table: &str) -> Result<u64> {
        let sql = format!("SELECT count(*) FROM {}", quoted(table));
        let count = if self.has(table) {
            self.connection.query_row(&sql, [], |row| row.get(0)).map_err(explain)?
        } else {
            0_i64
        };
        Ok(count as u64)
    }

    /// Fails if the table is there but lacks one of the columns.
    pub fn require(&self, table: &str, columns: &[&str]) -> Result<()> {
        let missing = columns.iter().find(|column| self.has(table) && !self.has_column(table, column));
        missing.map_or(Ok(()), |column| {
            Err(anyhow!("its table {table} has no column {column}, so it is of an unknown version"))
        })
    }

    /// An absent table has no rows, and an absent column is NULL. `new|old` takes the first that exists.
    pub fn select(&self, table: &str, columns: &[&str]) -> Select<'_> {
        let columns = columns.iter().map(|names| self.column(table, "t", names)).collect();
        Select { database: self, table: table.to_owned(), columns, joins: String::new(), condition: "1".to_owned() }
    }

    fn column(&self, table: &str, alias: &str, names: &str) -> String {
        let found = names.split('|').find(|name| self.has_column(table, name));
        found.map_or_else(|| "NULL".to_owned(), |name| format!("{alias}.{}", quoted(name)))
    }
}

/// Chosen columns of one table.
pub struct Select<'a> {
    database: &'a Database,
    table: String,
    columns: Vec<String>,
    joins: String,
    condition: String,
}

impl Select<'_> {
    /// Adds more of the table's own columns.
    pub fn and(mut self, columns: &[&str]) -> Self {
        self.columns.extend(columns.iter().map(|names| self.database.column(&self.table, "t", names)));
        self
    }

    /// Adds `columns` of the row in `other` whose row id is in this table's column `key`.
    pub fn join(mut self, key: &str, other: &str, columns: &[&str]) -> Self {
        let alias = quoted(&format!("{other} by {key}"));
        self.columns.extend(columns.iter().map(|names| self.database.column(other, &alias, names)));
        let key = self.database.column(&self.table, "t", key);
        let join = format!(" LEFT JOIN {} {alias} ON {alias}.rowid = {key}", quoted(other));
        // Each join costs a search for every row.
        if self.database.has(other) && !self.joins.contains(&join) {
            self.joins += &join;
        }
        self
    }

    /// Keeps the rows that meet an SQL `condition`.
    pub fn only(self, condition: &str) -> Self {
        Select { condition: condition.to_owned(), ..self }
    }

    pub fn rows(&self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let sql = self.sql(&self.columns.join(", "));
        if self.database.has(&self.table) { query(&self.database.connection, &sql, visit) } else { Ok(()) }
    }

    /// Has `read` turn pieces of the table into events on all cores, and adds those to `builder` in the table's order.
    pub fn in_pieces(
        &self,
        builder: &mut ProfileBuilder,
        read: impl Fn(&Piece) -> Result<ProfileBuilder> + Sync,
    ) -> Result<()> {
        let pieces = self.pieces()?;
        if pieces.is_empty() {
            return Ok(());
        }
        let progress = self.database.host.progress(&format!("reading {}", self.table), pieces.len() as u64);
        let mut absorb = |batch: Vec<Result<ProfileBuilder>>| {
            batch.into_iter().try_for_each(|collected| {
                builder.absorb(collected?);
                progress(1);
                limits::check(builder)
            })
        };
        // Joining is work for one thread, so the others read the next batch meanwhile.
        let mut previous = Vec::new();
        for batch in pieces.chunks(PIECES_AT_ONCE * rayon::current_num_threads()) {
            let (absorbed, next) =
                rayon::join(|| absorb(previous), || batch.par_iter().with_max_len(1).map(&read).collect());
            previous = absorbed.map(|()| next)?;
        }
        absorb(previous)
    }

    /// What `read` makes of each row, on all cores. Each list is of one piece, in the table's order.
    pub fn map<T: Send>(&self, read: impl Fn(&Row) -> Option<T> + Sync) -> Result<Vec<Vec<T>>> {
        let of_piece = |piece: &Piece| {
            let mut values = Vec::new();
            let keep = |row: &Row| {
                values.extend(read(row));
                Ok(())
            };
            piece.rows(keep).map(|()| values)
        };
        self.pieces()?.par_iter().map(of_piece).collect()
    }

    fn pieces(&self) -> Result<Vec<Piece<'_>>> {
        let Some((first, last)) = self.row_ids()? else { return Ok(Vec::new()) };
        let length = PIECE_ROWS.max(last.abs_diff(first) / MAX_PIECES);
        let (uri, idle) = (&self.database.uri, &self.database.idle);
        let sql = self.sql(&format!("{COLLECT}({})", self.columns.join(", ")));
        let pieces = (first..=last).step_by(length as usize).map(|start| {
            let end = start.saturating_add_unsigned(length - 1);
            Piece { uri, idle, sql: format!("{sql} AND t.rowid BETWEEN {start} AND {end}") }
        });
        Ok(pieces.collect())
    }

    fn sql(&self, result: &str) -> String {
        format!("SELECT {result} FROM {} t{} WHERE ({})", quoted(&self.table), self.joins, self.condition)
    }

    fn row_ids(&self) -> Result<Option<(i64, i64)>> {
        let mut range = None;
        if self.database.has(&self.table) {
            let table = quoted(&self.table);
            let sql = format!("SELECT (SELECT min(rowid) FROM {table}), (SELECT max(rowid) FROM {table})");
            query(&self.database.connection, &sql, |row| {
                range = row.int(0).zip(row.int(1));
                Ok(())
            })?;
        }
        Ok(range)
    }
}

/// Some rows of a [`Select`], for one thread to read.
pub struct Piece<'a> {
    uri: &'a str,
    idle: &'a Mutex<Vec<Collector>>,
    sql: String,
}

impl Piece<'_> {
    pub fn rows(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let collector = spare.map_or_else(|| Collector::new(connect(self.uri)?).map_err(explain), Ok)?;
        collector.run(&self.sql).map_err(explain)?.iter().try_for_each(|row| visit(&row))?;
        idle().push(collector);
        Ok(())
    }
}

fn connect(uri: &str) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags).map_err(explain)?;
    connection.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON").map_err(explain)?;
    Ok(connection)
}

fn query(connection: &Connection, sql: &str, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    let mut statement = connection.prepare(sql).map_err(explain)?;
    let (width, mut one) = (statement.column_count(), Rows::default());
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next().map_err(explain)? {
        one.clear();
        one.push((0..width).map(|column| row.get_ref_unwrap(column)));
        one.iter().try_for_each(|row| visit(&row))?;
    }
    Ok(())
}

fn explain(error: rusqlite::Error) -> anyhow::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            anyhow!("the database is damaged: copy it again, or record it again if the job was killed")
        }
        _ => anyhow!("SQLite cannot read it: {error}"),
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// SQLite calls a short file merely malformed, but its header says how long it should be.
fn check_length(path: &Path) -> Result<()> {
    let (mut file, mut header) = (File::open(path)?, [0; 100]);
    let length = file.metadata()?.len();
    ensure!(length >= header.len() as u64, "the database is cut off inside its header");
    file.read_exact(&mut header)?;
    let field =
        |range: std::ops::Range<usize>| header[range].iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
    let page_bytes = if field(16..18) == 1 { 1 << 16 } else { field(16..18) };
    let expected = page_bytes * field(28..32);
    // The page count is valid only if it was written with the last change.
    ensure!(
        length >= expected || field(24..28) != field(92..96),
        "the database is cut off after {length} of {expected} bytes: copy it again, or record it again if the job was killed"
    );
    Ok(())
}
