//! Makes several traces the ranks of one run.

mod align;
mod launcher;
mod number;
mod paths;
mod sketch;
mod windows;

use warplens_profile::{Diagnostics, Process};

pub use self::launcher::{expand, rank_for_any};
pub use self::sketch::Sketch;
pub use self::windows::find as windows;

/// `E` is the form in which events are kept meanwhile.
pub type Trace<E> = warplens_import::Trace<Sketch<E>>;

/// Gives each process its rank and its place on the run's clock. `launcher` is the rank of the converter itself.
pub fn relate<E>(traces: &mut [Trace<E>], launcher: Option<u32>, diagnostics: &mut Diagnostics) {
    number::assign(traces, launcher, diagnostics);
    align::align(traces, diagnostics);
}

/// Sorts processes by rank, with helpers last.
pub fn position(process: &Process) -> (bool, Option<u32>) {
    (process.rank.is_none(), process.rank.map(|rank| rank.number))
}
