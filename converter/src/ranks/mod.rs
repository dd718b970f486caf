//! Makes several traces the ranks of one run.

mod align;
mod launcher;
mod number;
mod paths;

use warplens_profile::{Diagnostics, Process};

pub use self::launcher::{expand, launcher_rank, rank_for_any};
pub use self::number::workers;
use crate::import::Trace;

/// Gives each process its rank and its place on the run's clock. `launcher` is the rank of the converter itself.
pub fn relate(traces: &mut [Trace], launcher: Option<u32>, diagnostics: &mut Diagnostics) {
    number::assign(traces, launcher, diagnostics);
    align::align(traces, diagnostics);
}

/// Sorts processes by rank, with helpers last.
pub fn position(process: &Process) -> (bool, Option<u32>) {
    (process.rank.is_none(), process.rank.map(|rank| rank.number))
}
