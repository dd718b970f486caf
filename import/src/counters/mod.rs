//! Hardware counter results: Nsight Compute's, rocprof-compute's and rocprof's.
//!
//! These tools replay a kernel, or the whole program, for each group of counters. So their results are no timeline,
//! but means for each kernel.

mod amd;
mod means;
mod ncu;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use warplens_profile::{CounterRun, Diagnostics};

use crate::survey::{self, PassedOver};
use crate::{FORMATS, Host, Input};

/// In a folder, only files with one of these in their name are looked at.
const EXTENSIONS: [&str; 6] = [".csv", ".tsv", ".log", ".txt", ".out", ".ncu-rep"];

/// What a file or folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    NoCounters,
    CountersAlone,
    CountersAndTrace,
}

/// Files that cannot be opened count for nothing here: reading them says why.
pub fn content_of(path: &Path, host: &Arc<dyn Host>) -> Content {
    let paths = survey::list_files(&[path.to_owned()], &mut PassedOver::default()).unwrap_or_default();
    let mut own = Vec::new();
    let mut is_own = |(path, was_named): &(PathBuf, bool)| {
        let input = may_hold_counters(path, *was_named).then(|| Input::open(path, host).ok()).flatten();
        input
            .filter(|input| ncu::recognise(input) || amd::Table::of(input).is_some())
            .map(|input| own.push(input))
            .is_some()
    };
    let others: Vec<_> = paths.iter().filter(|path| !is_own(path)).collect();
    let has_ncu = own.iter().any(ncu::recognise);
    if !has_ncu && !own.iter().any(amd::holds_counters) {
        return Content::NoCounters;
    }
    let is_trace = |(path, _): &&(PathBuf, bool)| {
        survey::recognise(path, host).is_ok_and(|(_, format)| {
            format.is_some_and(|format| !matches!(FORMATS[format].reader, crate::Reader::Totals(_)))
        })
    };
    if (has_ncu || !amd::is_also_a_trace(&own)) && !others.iter().any(is_trace) {
        Content::CountersAlone
    } else {
        Content::CountersAndTrace
    }
}

/// Reads the counter results of one program from files and folders.
pub fn read(paths: &[PathBuf], host: &Arc<dyn Host>) -> Result<(CounterRun, Diagnostics)> {
    let (mut nvidia, mut amd) = (Vec::new(), Vec::new());
    for (path, was_named) in survey::list_files(paths, &mut PassedOver::default())? {
        if may_hold_counters(&path, was_named) {
            let input = Input::open(&path, host).with_context(|| path.display().to_string())?;
            if amd::Table::of(&input).is_some() {
                amd.push(input);
            } else if was_named || ncu::recognise(&input) {
                nvidia.push(input);
            }
        }
    }
    let names = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
    let mut diagnostics = Diagnostics::default();
    let run = match (nvidia.is_empty(), amd.iter().any(amd::holds_counters)) {
        (false, false) => ncu::read(&nvidia, &mut diagnostics)?,
        (true, true) => amd::read(&amd, &mut diagnostics)?,
        (false, true) => bail!("{names}: it holds counters of both NVIDIA and AMD, so it is not one run"),
        (true, false) => bail!("{names}: it holds no results of Nsight Compute, rocprof-compute or rocprof's counters"),
    };
    ensure!(!run.kernels.is_empty(), "{names}: no kernel was measured");
    Ok((run, diagnostics))
}

/// Whether a file that is no trace is read here.
pub(crate) fn is_counter_file(input: &Input) -> bool {
    ncu::recognise(input) || amd::Table::of(input).is_some()
}

fn may_hold_counters(path: &Path, was_named: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    was_named || EXTENSIONS.iter().any(|extension| name.contains(extension))
}
