//! Turns trace files into profiles: a module for each format.

mod nsys;

use std::path::{Path, PathBuf};

use anyhow::Result;
use warplens_profile::Profile;

/// What one process, or several that share a clock, left behind.
pub struct Trace {
    /// Its main file, whose name or folder may tell the rank.
    pub path: PathBuf,
    pub profile: Profile,
}

/// Reads files and folders. The traces come in a fixed order, and no event is in two of them.
pub fn read(_inputs: &[PathBuf], _nsys: Option<&Path>) -> Result<Vec<Trace>> {
    todo!()
}
