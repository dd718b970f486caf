//! What is said beside a verdict: the rows to read first, their causes, and what to beware of. Nothing here steers it.

pub(crate) mod alerts;
pub(crate) mod causes;
pub(crate) mod highlights;
mod kernel_causes;
pub(crate) mod tree;
