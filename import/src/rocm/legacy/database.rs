//! rocprof's `results.db`.

use anyhow::{Result, ensure};
use warplens_profile::{Profile, Window};

use super::{DISPATCH_FIELDS, Origin, Records, Work, dispatch_launch};
use crate::recorder::{Host, Timing};
use crate::rocm::{Operation, ROCPROF};
use crate::sqlite::Row;
use crate::{Format, Input, Reader};

pub const FORMAT: Format =
    Format { name: "rocprof's database", name_words: &["db", "results"], recognise, reader: Reader::File(read) };

/// The second is the earlier name.
const KERNEL_TABLES: [&str; 2] = ["KERN", "A"];
const COMMON: [&str; 6] = ["BeginNs", "EndNs", "pid", "tid", "Name|KernelName", "Index"];

fn recognise(input: &Input) -> Result<bool> {
    let tables = ["HIP", "HSA", "OPS", "rocTX", "KERN", "A"];
    if !input.has_table(|table| tables.contains(&table))? {
        return Ok(false);
    }
    let database = input.database()?;
    Ok(tables.iter().any(|table| database.has_column(table, "BeginNs") || database.has_column(table, "KernelName")))
}

fn read(input: &Input) -> Result<Profile> {
    let database = input.database()?;
    let select = |table, more: &[&str]| database.select(table, &COMMON).and(more);
    // Until `__section` came, `pid` held the number of a lane.
    let host = |row: &Row| Host { pid: row.int(6).and(row.uint(2)).unwrap_or(0), tid: row.uint(3).unwrap_or(0) };
    let name = |row: &Row| row.text(4).unwrap_or_default().into_owned();
    let timing = |row: &Row| Timing { start: row.int(0), end: row.int(1), link: None };
    let mut records = Records::default();

    for table in ["HIP", "HSA", "KFD"] {
        select(table, &["__section", "args"]).rows(|row| {
            records.call(host(row), &name(row), &row.text(7).unwrap_or_default(), row.uint(5), timing(row))
        })?;
    }
    select("rocTX", &["__section", "__lane"])
        .rows(|row| records.converted_annotation(host(row), &name(row), row.uint(7), timing(row)))?;
    for table in ["OPS", "COPY"] {
        select(table, &["__section", "dev-id", "queue-id"]).rows(|row| {
            let (name, pid, device, queue) = (name(row), Some(host(row).pid), row.uint(7), row.uint(8));
            let origin =
                row.uint(5).map_or(Origin::Unknown, if device.is_some() { Origin::HipCall } else { Origin::HsaCall });
            let name = if name.starts_with("async-copy") { "async-copy".to_owned() } else { name };
            records.work.push(Work { name, pid, device, queue, timing: timing(row), launch: None, origin });
            Ok(())
        })?;
    }

    // Depending on the options, kernels are in OPS, in a table of their own, or in both.
    if !records.work.iter().any(|work| Operation::named(&work.name) == Operation::Kernel) {
        for table in KERNEL_TABLES {
            let is_timed = database.has_column(table, "BeginNs") || database.count(table)? == 0;
            ensure!(is_timed, "its kernels have no times: record with `rocprof --stats` or `--timestamp on`");
            select(table, &["DispatchNs", "gpu-id", "queue-id"]).and(&DISPATCH_FIELDS).rows(|row| {
                let dispatched = row.uint(3).zip(row.int(6));
                records.work.push(Work {
                    name: name(row),
                    pid: row.uint(2),
                    device: row.uint(7),
                    queue: row.uint(8).or(Some(0)),
                    timing: timing(row),
                    launch: Some(dispatch_launch(std::array::from_fn(|field| row.uint(9 + field)))),
                    origin: dispatched
                        .map_or(Origin::Unknown, |(tid, time)| Origin::Time(tid, Window::new(time, time))),
                });
                Ok(())
            })?;
        }
    }
    records.finish(&ROCPROF)
}
