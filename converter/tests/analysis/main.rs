//! What `stats` and `diff` conclude from recorded traces whose right answers are known.

mod budgets;
mod builds;
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod config;
mod diff;
mod exact;
mod explain;
mod flow;
mod kinds;
mod planted;
mod review;
mod scaling;
mod sources;
mod truth;

use std::path::PathBuf;

/// A trace under `fixtures/nsys`, or the folder of a run's ranks.
fn recorded(name: &str) -> PathBuf {
    let folder = common::fixture(&format!("nsys/{name}"));
    if folder.is_dir() { folder } else { folder.with_extension("sqlite.gz") }
}
