//! What release 0.1.0 offered and stored, on top of what supersedes it. Nothing else reads a name or a sentence for
//! its meaning.

mod comparison;
mod summary;

pub use comparison::{Basis, Comparison, DiffRow, Kind, compare};
pub use summary::{StoredSummary, summarize};
pub(crate) use summary::{facts_of, findings_of, measures_of};
