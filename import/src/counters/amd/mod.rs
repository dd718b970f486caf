//! The CSV files of rocprof-compute (Omniperf), rocprofv3 and rocprof.
//!
//! Each pass runs the program again and reads other counters, so launches are joined by their number and name.

mod formulas;
mod launches;
mod system;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use warplens_profile::{CounterRun, Diagnostics, Gauge, MeasuredKernel};

use self::launches::Launches;
use self::system::System;
use crate::Input;
use crate::csv::{Header, Row};

const KERNEL_NAME: &str = "Kernel_Name";
const START: &str = "Start_Timestamp|BeginNs";
/// Some versions state the bandwidth of one die as that of the GPU.
const MAX_OVER_PEAK: f64 = 1.2;
pub const MERGED: &str = "pmc_perf.csv";

/// What a file holds, in the order of reading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    System,
    Agents,
    Peaks,
    /// A row for each launch and counter.
    Long,
    /// A row for each launch.
    Wide,
    /// Launches without counters, beside `sysinfo.csv`.
    Times,
}

impl Table {
    pub fn of(input: &Input) -> Option<(Header, Table)> {
        let is_in_workload =
            || ["sysinfo.csv", "sysinfo.csv.gz"].iter().any(|name| input.path.with_file_name(name).exists());
        Header::find(input, |header| {
            let has = |names: &[&str]| names.iter().all(|name| header.has(name));
            Some(match () {
                () if has(&["workload_name|workload_path", "gpu_arch|gpu_soc"]) => Table::System,
                () if has(&["Logical_Node_Id", "Agent_Type"]) => Table::Agents,
                () if has(&["HBMBw", "FP32Flops"]) => Table::Peaks,
                () if !has(&[KERNEL_NAME, "Dispatch_ID|Index"]) => return None,
                () if has(&["Counter_Name", "Counter_Value"]) => Table::Long,
                () if header.names().iter().any(|name| formulas::place(name).is_some()) => Table::Wide,
                () if !is_in_workload() || header.has("Kind") => return None,
                () if file_name(input).contains("pmc_perf") || file_name(input).starts_with("SQ_") => Table::Wide,
                () => Table::Times,
            })
        })
    }
}

pub fn holds_counters(input: &Input) -> bool {
    matches!(Table::of(input), Some((_, Table::Long | Table::Wide)))
}

/// Each pass runs the program again, so several would look like several ranks.
pub fn has_several_passes(inputs: &[Input]) -> bool {
    let pass = |input: &Input| {
        let (header, _) = Table::of(input).filter(|(_, table)| matches!(table, Table::Long | Table::Wide))?;
        let mut counters = String::new();
        let first_row = |row: &Row| {
            counters = launches::pass_of(&header, row);
            Ok(false)
        };
        header.ragged_rows(input, header.names().len(), first_row).ok()?;
        Some((pass_folder(&input.path).map(Path::to_owned), counters))
    };
    inputs.iter().filter_map(pass).collect::<BTreeSet<_>>().len() > 1
}

/// Whether `other` was written along with these counters. Reading them holds up every kernel, so it is no timeline.
pub fn is_of_same_process(counters: &Input, other: &Path) -> bool {
    let (own, name) = (file_name(counters), other.file_name().unwrap_or_default().to_string_lossy());
    let has_same_start = own.split_once("counter_collection").is_some_and(|(start, _)| name.starts_with(start));
    has_same_start && name.contains(".csv") && other.parent() == counters.path.parent()
}

pub fn read(inputs: &[Input], diagnostics: &mut Diagnostics) -> Result<CounterRun> {
    let mut files: Vec<(&Input, Header, Table)> =
        inputs.iter().filter_map(|input| Table::of(input).map(|(header, table)| (input, header, table))).collect();
    // The merged file repeats the passes, but for the waves, which it cannot tell from other sums of the same name.
    let is_merged = |input: &Input| file_name(input).trim_end_matches(".gz") == MERGED;
    let merged: Vec<&Path> =
        inputs.iter().filter(|input| is_merged(input)).filter_map(|input| input.path.parent()).collect();
    files.retain(|(input, _, table)| {
        let is_repeat =
            matches!(table, Table::Long | Table::Wide) && merged.iter().any(|folder| input.path.starts_with(folder));
        !is_repeat || is_merged(input) || launches::counts_waves(input)
    });
    files.sort_by_key(|&(input, _, table)| (table, !is_merged(input)));
    let workloads: Vec<&Path> =
        files.iter().filter(|file| file.2 == Table::System).filter_map(|file| file.0.path.parent()).collect();

    let (mut system, mut launches) = (System::default(), Launches::default());
    for (input, header, table) in &files {
        // Each rank has a folder of its own.
        let workload = workloads.iter().rposition(|folder| input.path.starts_with(folder)).unwrap_or(0);
        match table {
            Table::System | Table::Agents if system.gpu.architecture.is_some() => Ok(()),
            Table::System | Table::Agents => system.read(input, header),
            Table::Peaks => system.read_peaks(input, header),
            _ => launches.read(input, header, workload, &system).map(|own| diagnostics.absorb(&own)),
        }
        .with_context(|| input.path.display().to_string())?;
    }
    let means = launches.means(&system);
    if means.is_uneven() {
        diagnostics.note("some launches are missing from some passes, so their figures are means over fewer launches");
    }
    let is_long = files.iter().any(|file| file.2 == Table::Long);
    let tool = match (workloads.is_empty(), is_long) {
        (false, _) => "rocprof-compute",
        (true, true) => "rocprofv3",
        (true, false) => "rocprof",
    };
    let kernels = means.finish();
    let speed = |kernel: &MeasuredKernel| Some(kernel.mean(Gauge::DramBytes)? * 1e9 / kernel.mean(Gauge::Nanoseconds)?);
    let fastest = kernels.iter().filter_map(speed).fold(0.0, f64::max);
    if system.gpu.peaks.dram_bytes.take_if(|peak| fastest > MAX_OVER_PEAK * *peak).is_some() {
        diagnostics.note("a kernel moves more than the peak bandwidth that the files state, so that peak is left out");
    }
    Ok(CounterRun { tool: tool.to_owned(), gpu_model: system.model, gpu: system.gpu, kernels })
}

/// rocprofv3 puts each pass in a folder `pmc_N` or `pass_N`.
fn pass_folder(path: &Path) -> Option<&Path> {
    let is_pass = |name: &str| {
        ["pmc_", "pass_"].iter().any(|start| name.strip_prefix(start).is_some_and(|it| it.parse::<u32>().is_ok()))
    };
    path.ancestors().skip(1).find(|folder| is_pass(&folder.file_name().unwrap_or_default().to_string_lossy()))
}

fn file_name(input: &Input) -> String {
    input.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
