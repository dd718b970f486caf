//! Reads the traces of NVIDIA's and AMD's profilers, with a module for each format.
//!
//! [`read`] takes files and folders, and gives their processes with the diagnostics of what was skipped or repaired.
//! Progress, temporary files and NVIDIA's `nsys` are the business of a [`Host`].

// The formats.
pub mod builds;
mod chrome;
pub mod counters;
mod nsys;
mod rocm;
mod totals;

// Finding what to read, and joining it into one run.
mod format;
mod host;
mod input;
mod join;
mod overlap;
mod read;
mod survey;
mod workers;

// What formats share.
mod csv;
mod json;
mod kernel_name;
mod limits;
mod lines;
mod numbers;
mod recorder;
mod repairs;
mod sqlite;

use self::format::{Format, Reader};
pub use self::host::{Host, Notice, Progress, Scratch};
pub use self::input::Input;
pub use self::join::{Sketch, join};
pub use self::read::{Trace, holds_traces, read};
pub use self::workers::launcher_rank;

/// Where a process is there in several formats, the first of them is read: the richest, or the quickest to read.
const FORMATS: &[&Format] = &[
    &nsys::EXPORT,
    &nsys::REPORT,
    &nsys::STREAM,
    &rocm::rocpd::FORMAT,
    &rocm::json::FORMAT,
    &rocm::rpd::FORMAT,
    &rocm::legacy::database::FORMAT,
    &rocm::legacy::json::FORMAT,
    &rocm::csv::FORMAT,
    &rocm::perfetto::FORMAT,
    &chrome::FORMAT,
    &rocm::legacy::text::FORMAT,
    &totals::stats_csv::FORMAT,
    &totals::acc_time::FORMAT,
];

// Faults that several formats can have.
const CUT_OFF: &str = "files are cut off, as when a job is killed: only their whole records were read";
const NAMELESS: &str = "events have no name in the trace, and are listed together as `unknown`";
const NEVER_CLOSED: &str = "ranges or calls never ended, and were left out";
const NEVER_OPENED: &str = "ends of ranges have no beginning, and were left out";

/// The start of some text from a file, for a message.
fn clip(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
