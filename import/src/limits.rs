//! What an input may ask of the importers. Each is far above real traces; docs/recording.md lists them.

use anyhow::{Result, ensure};
use warplens_profile::ProfileBuilder;

/// How many times its own size a gzipped file may inflate to. Traces reach about 100, and gzip itself 1,032.
pub const MAX_EXPANSION: u64 = 500;
/// What any gzipped file may inflate to besides.
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;
/// One line of text, JSON event or protobuf packet.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// JSON objects inside each other, above the level of events.
pub const MAX_JSON_DEPTH: usize = 128;
/// Files under the folders of one run.
pub const MAX_FILES: usize = 100_000;

const MAX_PROCESSES: usize = 16_384;
const MAX_DEVICES: usize = 1_024;
const MAX_THREADS_AND_STREAMS: usize = 100_000;

/// Refuses ids that are noise rather than processes, GPUs and threads. Call it while reading, to refuse early.
pub fn check(builder: &mut ProfileBuilder) -> Result<()> {
    for (index, part) in builder.processes().enumerate() {
        let process = &part.process;
        check_processes(index + 1)?;
        ensure!(process.devices.len() <= MAX_DEVICES, "a process has more than {MAX_DEVICES} GPUs, which is the limit");
        ensure!(
            process.threads.len() + process.streams.len() <= MAX_THREADS_AND_STREAMS,
            "a process has more than {MAX_THREADS_AND_STREAMS} threads and streams, which is the limit"
        );
    }
    Ok(())
}

pub fn check_processes(count: usize) -> Result<()> {
    ensure!(count <= MAX_PROCESSES, "it holds more than {MAX_PROCESSES} processes, which is the limit for one file");
    Ok(())
}
