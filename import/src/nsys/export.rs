//! What all tables of an export share: strings, ids, and the first columns of an event.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{LabelId, Loss, PartBuilder, ProfileBuilder};

use crate::sqlite::{Database, Row};

pub const TIMELESS: &str = "events without a start or an end were left out: the trace is damaged or was cut off";

/// The values of the columns that decide an event's label.
pub type Values<const N: usize> = [Option<i64>; N];

pub struct Export {
    pub database: Database,
    pub strings: Strings,
}

/// The table `StringIds`. It holds the environment and the program's output too, so only what events name is kept.
pub struct Strings(FxHashMap<i64, Box<str>>);

impl Strings {
    pub fn get(&self, id: Option<i64>) -> Option<&str> {
        self.0.get(&id?).map(AsRef::as_ref)
    }

    /// For an event, which must be called something.
    pub fn name(&self, id: Option<i64>) -> &str {
        self.get(id).unwrap_or("(unknown)")
    }
}

/// A `globalTid` or `globalPid`: 16 bits for the machine, 24 for the process and 24 for the thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId {
    pub pid: u64,
    pub tid: u64,
}

impl GlobalId {
    pub fn new(packed: Option<i64>) -> GlobalId {
        let packed = packed.unwrap_or(0) as u64;
        GlobalId { pid: packed >> 24 & 0xff_ffff, tid: packed & 0xff_ffff }
    }
}

impl Export {
    pub fn open(database: Database) -> Result<Export> {
        let mut strings = FxHashMap::default();
        database.select("StringIds", &["id", "value"]).rows(|row| {
            strings.extend(row.int(0).zip(row.text(1).map(Box::from)));
            Ok(())
        })?;
        Ok(Export { database, strings: Strings(strings) })
    }

    /// Adds each row of `table` to its thread, unless `label` gives `None`. Equal values are labelled once.
    pub fn thread_events<const N: usize>(
        &self,
        builder: &mut ProfileBuilder,
        (table, link_column): (&str, Option<&str>),
        columns: [&str; N],
        label: impl Fn(&mut PartBuilder, Values<N>) -> Option<LabelId> + Sync,
    ) -> Result<()> {
        let columns = [&["start", "end", "globalTid"], &columns[..], link_column.as_slice()].concat();
        self.events(builder, table, &columns, |builder, labels: &mut FxHashMap<_, _>, row, (start, end)| {
            let (id, values) = (GlobalId::new(row.int(2)), values(row, 3));
            let part = builder.process(id.pid);
            if let Some(label) = *labels.entry((id.pid, values)).or_insert_with(|| label(part, values)) {
                let thread = part.thread(id.tid);
                part.push(thread, label, start, end, link_column.and_then(|_| link(row, 3 + N)));
            }
        })
    }

    /// Adds each row of `table` to its stream. `label` is given the GPU's number too.
    pub fn stream_events<const N: usize>(
        &self,
        builder: &mut ProfileBuilder,
        table: &str,
        columns: [&str; N],
        label: impl Fn(&mut PartBuilder, u32, Values<N>) -> LabelId + Sync,
    ) -> Result<()> {
        let columns = [&["start", "end", "globalPid", "deviceId", "streamId", "correlationId"], &columns[..]].concat();
        self.events(builder, table, &columns, |builder, labels: &mut FxHashMap<_, _>, row, (start, end)| {
            let (pid, device, values) = (GlobalId::new(row.int(2)).pid, row.int(3).unwrap_or(0) as u32, values(row, 6));
            let part = builder.process(pid);
            let label = *labels.entry((pid, device, values)).or_insert_with(|| label(part, device, values));
            let stream = part.stream(device, row.uint(4).unwrap_or(0));
            part.push(stream, label, start, end, link(row, 5));
        })
    }

    /// Visits rows that begin with a start and an end, on all cores. Each piece of the table has its own `Cache`.
    fn events<Cache: Default>(
        &self,
        builder: &mut ProfileBuilder,
        table: &str,
        columns: &[&str],
        visit: impl Fn(&mut ProfileBuilder, &mut Cache, &Row, (i64, i64)) + Sync,
    ) -> Result<()> {
        self.database.require(table, &columns[..2])?;
        self.database.select(table, columns).in_pieces(builder, |piece| {
            let (mut builder, mut cache) = (ProfileBuilder::default(), Cache::default());
            piece.rows(|row| {
                // CUPTI leaves both times zero when it could not take them.
                match row.int(0).zip(row.int(1)).filter(|&times| times != (0, 0)) {
                    Some(times) => visit(&mut builder, &mut cache, row, times),
                    None => builder.diagnostics.count_loss(Loss::Damaged, TIMELESS, 1),
                }
                Ok(())
            })?;
            Ok(builder)
        })
    }
}

fn values<const N: usize>(row: &Row, first: usize) -> Values<N> {
    std::array::from_fn(|index| row.int(first + index))
}

/// Work that no call launched, such as a migration of unified memory, has the id zero.
fn link(row: &Row, index: usize) -> Option<u64> {
    row.uint(index).filter(|&id| id != 0)
}

/// `value`, if it fits the type.
pub fn fit<T: TryFrom<i64>>(value: Option<i64>) -> Option<T> {
    value?.try_into().ok()
}

/// The last part of a path, on Linux or Windows. Folders are private.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
