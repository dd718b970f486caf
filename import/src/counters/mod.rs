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
use warplens_profile::{CounterRun, Diagnostics, Gauge, Loss};

use crate::survey::{self, PassedOver};
use crate::{FORMATS, Host, Input, Reader};

/// In a folder, only files with one of these in their name are looked at.
const EXTENSIONS: [&str; 6] = [".csv", ".tsv", ".log", ".txt", ".out", ".ncu-rep"];

/// What a file or folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    NoCounters,
    CountersAlone,
    CountersAndTrace,
}

/// What files and folders hold together. Those that cannot be opened count for nothing here: reading them says why.
pub fn content_of(paths: &[PathBuf], host: &Arc<dyn Host>) -> Content {
    let format_of = |path: &Path| survey::recognise(path, host).ok().and_then(|(_, format)| format);
    let (mut has_ncu, mut amd, mut others) = (false, Vec::new(), Vec::new());
    for (path, was_named) in survey::list_files(paths, &mut PassedOver::default()).unwrap_or_default() {
        // A job's log can hold a message of ncu beside totals, or its table after much else.
        let is_of_ncu = |input: &Input| match ncu::recognise(input) {
            true => format_of(&path).is_none() || ncu::has_table(input),
            false => was_named && format_of(&path).is_none() && ncu::has_table(input),
        };
        match may_hold_counters(&path, was_named).then(|| Input::open(&path, host).ok()).flatten() {
            Some(input) if amd::Table::of(&input).is_some() => amd.push(input),
            Some(input) if is_of_ncu(&input) => has_ncu = true,
            _ => others.push(path),
        }
    }
    if !has_ncu && !amd.iter().any(amd::holds_counters) {
        return Content::NoCounters;
    }
    let has_passes = amd::has_several_passes(&amd);
    let is_of_a_pass = |path: &Path| {
        amd.iter().any(|own| has_passes && own.path.parent() == path.parent() || amd::is_of_same_process(own, path))
    };
    let is_trace = |path: &PathBuf| {
        !is_of_a_pass(path) && format_of(path).is_some_and(|at| !matches!(FORMATS[at].reader, Reader::Totals(_)))
    };
    if others.iter().any(is_trace) { Content::CountersAndTrace } else { Content::CountersAlone }
}

/// Reads the counter results of one program from files and folders.
pub fn read(paths: &[PathBuf], host: &Arc<dyn Host>) -> Result<(CounterRun, Diagnostics)> {
    let (mut nvidia, mut amd) = (Vec::new(), Vec::new());
    let merged_files = paths.iter().filter(|path| path.ends_with(amd::MERGED));
    let beside = merged_files.flat_map(|path| ["sysinfo.csv", "roofline.csv"].map(|name| path.with_file_name(name)));
    let all: Vec<PathBuf> = paths.iter().cloned().chain(beside.filter(|path| path.exists())).collect();
    for (path, was_named) in survey::list_files(&all, &mut PassedOver::default())? {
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
    let untimed = run.kernels.iter().filter(|kernel| kernel.mean(Gauge::Nanoseconds).is_none()).count();
    if untimed < run.kernels.len() {
        diagnostics.count_loss(Loss::Damaged, "some kernels have no time, though others have", untimed as u64);
    }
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
