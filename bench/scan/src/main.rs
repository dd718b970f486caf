//! Reads, on one thread, the columns that the nsys importer reads, and prints the number of rows.

use std::error::Error;
use std::hint::black_box;

use rusqlite::{Connection, OpenFlags};

const GPU_COLUMNS: &str = "globalPid, deviceId, streamId, correlationId";

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: warplens-scan EXPORT.sqlite")?;
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    let launch = "demangledName, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread, \
        staticSharedMemory, dynamicSharedMemory, localMemoryTotal";
    let payloads = "uint64Value, uint32Value, int64Value, int32Value, doubleValue, floatValue";
    let tables = [
        ("CUPTI_ACTIVITY_KIND_KERNEL", format!("{GPU_COLUMNS}, {launch}")),
        ("CUPTI_ACTIVITY_KIND_MEMCPY", format!("{GPU_COLUMNS}, copyKind, bytes, srcKind, dstKind")),
        ("CUPTI_ACTIVITY_KIND_MEMSET", format!("{GPU_COLUMNS}, bytes")),
        ("CUPTI_ACTIVITY_KIND_RUNTIME", "globalTid, correlationId, nameId, eventClass".to_owned()),
        ("NVTX_EVENTS", format!("eventType, globalTid, domainId, text, textId, {payloads}")),
    ];
    let mut count = 0_u64;
    for (table, columns) in tables {
        let mut statement = database.prepare(&format!(r#"SELECT start, "end", {columns} FROM {table}"#))?;
        let width = statement.column_count();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            for column in 0..width {
                black_box(row.get_ref(column)?);
            }
            count += 1;
        }
    }
    println!("{count}");
    Ok(())
}
