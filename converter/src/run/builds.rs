//! A build log as part of a run, or as all of it.

use std::path::PathBuf;

use anyhow::Result;
use warplens_analysis::Table;
use warplens_import::builds;
use warplens_present::words;

use super::Run;
use crate::{host, output};

/// The build logs among and inside `inputs`, and the inputs that hold something else.
pub fn sort(inputs: Vec<PathBuf>) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (host, mut logs, mut others) = (host::with_nsys(None), Vec::new(), Vec::new());
    for input in inputs {
        let (found, has_more) = builds::find(&input, &host);
        logs.extend(found);
        others.extend(has_more.then_some(input));
    }
    (logs, others)
}

impl Run {
    /// They replace any that it had. A build that had nothing to compile is no error.
    pub(crate) fn add_build_logs(&mut self, paths: &[PathBuf]) -> Result<()> {
        let Some(first) = paths.first() else { return Ok(()) };
        let (kernels, diagnostics) = builds::read(paths, &host::with_nsys(None))?;
        diagnostics.iter().for_each(output::warn_once);
        if kernels.is_empty() {
            let advice = words::tables::how_to_record(Table::Resources).unwrap_or_default();
            output::warn(format!("{}: it reports no kernel: {advice}", first.display()));
        }
        self.summary.diagnostics.absorb(&diagnostics);
        self.amend().set_build(kernels);
        Ok(())
    }
}
