//! The rank that `mpiexec` or `srun` gave this process, and `%r` in paths.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use warplens_import::launcher_rank;

const PLACEHOLDER: &str = "%r";

/// This process's rank, if `path` asks for it. Without `%r` the variables may be a batch script's, and say nothing.
fn rank_for(path: &Path) -> Result<Option<u32>> {
    if !path.to_str().is_some_and(|path| path.contains(PLACEHOLDER) && !path.contains("://")) || path.exists() {
        return Ok(None);
    }
    let rank = launcher_rank(|name| std::env::var(name).ok());
    let advice = "%r stands for the rank, but no launcher gave one: start warplens with mpiexec or srun";
    rank.map(Some).with_context(|| format!("{}: {advice}", path.display()))
}

/// This process's rank, if any of the `paths` asks for it.
pub fn rank_for_any(paths: &[PathBuf]) -> Result<Option<u32>> {
    paths.iter().find_map(|path| rank_for(path).transpose()).transpose()
}

/// `path` with this process's rank for each `%r`.
pub fn expand(path: &Path) -> Result<PathBuf> {
    let replaced = |rank: u32| path.to_string_lossy().replace(PLACEHOLDER, &rank.to_string()).into();
    Ok(rank_for(path)?.map_or_else(|| path.to_owned(), replaced))
}
