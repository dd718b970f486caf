//! What the tables of events have in common: times, agents, processes and threads.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::START;
use crate::csv::{Column, Header, Row};
use crate::recorder::{Host, Timing};

/// Added to the number of `GPU 2`, as `--agent-index type-relative` writes it, to tell it from `Agent 2`.
/// The sum is that number again when cut to a GPU's 32 bits.
pub const GPU_RELATIVE: u64 = 1 << 32;

pub fn agent_id(row: &Row, column: Column) -> Result<Option<u64>> {
    let text = row.text(column);
    let Some((kind, number)) = text.split_once(' ') else { return row.uint(column) };
    let number: u32 = number.parse().map_err(|_| row.fault(column, "is not an agent"))?;
    Ok(Some(u64::from(number) + if kind == "GPU" { GPU_RELATIVE } else { 0 }))
}

/// The columns that all tables of events have, or may have.
pub struct Common {
    start: Column,
    end: Column,
    link: Column,
    pid: Column,
    tid: Column,
    guid: Column,
}

impl Common {
    pub fn of(header: &Header) -> Result<Common> {
        Ok(Common {
            start: header.required(START)?,
            end: header.required("End_Timestamp|Stop_Timestamp|EndNs")?,
            link: header.column("Correlation_Id"),
            pid: header.column("Process_Id|PID"),
            tid: header.column("Thread_Id|TID"),
            guid: header.column("Guid"),
        })
    }

    pub fn timing(&self, row: &Row) -> Result<Timing> {
        Ok(Timing::unsigned(row.uint(self.start)?, row.uint(self.end)?, row.uint(self.link)?))
    }
}

/// rocprofv3 names the process only for calls. This remembers them, to place kernels and copies.
#[derive(Default)]
pub struct Processes {
    first: Option<u64>,
    last: Host,
    by_thread: FxHashMap<u64, u64>,
    /// An export from several databases gives each process a GUID.
    by_guid: FxHashMap<Vec<u8>, u64>,
}

impl Processes {
    pub fn host(&mut self, columns: &Common, row: &Row) -> Result<Host> {
        let (stated, tid, guid) = (row.uint(columns.pid)?, row.uint(columns.tid)?, row.raw(columns.guid));
        let pid = match stated {
            Some(pid) => pid,
            None if !guid.is_empty() => self.by_guid.get(guid).copied().or(tid).unwrap_or(0),
            None => tid.and_then(|tid| self.by_thread.get(&tid).copied()).unwrap_or_else(|| self.main(tid)),
        };
        let host = Host { pid, tid: tid.unwrap_or(pid) };
        if host != self.last {
            self.last = host;
            self.first.get_or_insert(pid);
            self.by_thread.insert(host.tid, pid);
            self.by_guid.entry(guid.to_vec()).or_insert(pid);
        }
        Ok(host)
    }

    /// The first process. Where no file names one, the first thread to launch stands for it.
    pub fn main(&mut self, tid: Option<u64>) -> u64 {
        *self.first.get_or_insert(tid.unwrap_or(0))
    }
}
