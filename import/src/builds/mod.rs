//! Compilers' reports of what each kernel needs, amid a whole build's output.
//!
//! A parallel build mixes the lines of several compilers. A record that may have another's figures is left out.

mod clang;
mod ptxas;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use memchr::memmem::Finder;
use rustc_hash::FxHashSet;
use warplens_profile::{CompiledKernel, Diagnostics, TORN_RECORDS};

use crate::kernel_name::KernelNames;
use crate::lines::Lines;
use crate::survey::{self, PassedOver};
use crate::{FORMATS, Host, Input, Reader, counters};

/// In a folder, only files with one of these in their name are looked at.
const EXTENSIONS: [&str; 4] = [".log", ".txt", ".out", ".err"];
const RECORD_STARTS: [&str; 3] = ["Compiling entry function '", "Function properties for '", ": Function Name: "];
/// Every line of a record has one of these.
const LINE_MARKS: [&str; 7] =
    [" info ", "stack frame", "Function Name", "GPRs", "ScratchSize", "Occupancy [", "LDS Size"];
const MAX_NAME_BYTES: usize = 1 << 16;

/// The build logs that a file or folder holds, and whether it holds a trace or counters too.
pub fn find(input: &Path, host: &Arc<dyn Host>) -> (Vec<PathBuf>, bool) {
    let files = survey::list_files(&[input.to_owned()], &mut PassedOver::default()).unwrap_or_default();
    let recognised = |path: &Path| survey::recognise(path, host).ok();
    let is_log = |(path, was_named): &&(PathBuf, bool)| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        (*was_named || EXTENSIONS.iter().any(|extension| name.contains(extension)))
            && Input::open(path, host).is_ok_and(|input| input.is_text())
            && recognised(path).is_some_and(|(input, format)| {
                // A job's log can hold the compiler's reports and then the program's totals.
                format.is_none_or(|at| matches!(FORMATS[at].reader, Reader::Totals(_))) && has_record(&input)
            })
    };
    let logs = files.iter().filter(is_log).map(|(path, _)| path.clone()).collect_vec();
    let is_more = |(path, _): &(PathBuf, bool)| {
        recognised(path).is_none_or(|(input, format)| format.is_some() || counters::is_counter_file(&input))
    };
    let has_more = logs.is_empty() || files.iter().any(is_more);
    (logs, has_more)
}

/// Gives each kernel once for each set of figures that it has.
pub fn read(paths: &[PathBuf], host: &Arc<dyn Host>) -> Result<(Vec<CompiledKernel>, Diagnostics)> {
    let (mut records, mut linked) = (Records::default(), Vec::new());
    for (path, was_named) in survey::list_files(paths, &mut PassedOver::default())? {
        let mut read = || {
            let input = Input::open(&path, host)?;
            ensure!(input.is_text() || !was_named, "it is not UTF-8 text: save the build's output as that");
            input.is_text().then(|| read_log(&input, &mut records)).transpose()
        };
        linked.extend(read().with_context(|| path.display().to_string())?.into_iter().flatten());
    }
    let mut kernels = ptxas::as_linked(records.kernels, linked).into_iter().unique().collect_vec();
    let mut names = KernelNames::default();
    kernels.iter_mut().for_each(|kernel| kernel.name = names.plain(&kernel.mangled_name).to_owned());
    let mut diagnostics = Diagnostics::default();
    diagnostics.count(TORN_RECORDS, records.torn);
    Ok((kernels, diagnostics))
}

/// Gives what the linker reports.
fn read_log(input: &Input, records: &mut Records) -> Result<Vec<CompiledKernel>> {
    let (mut nvidia, mut amd) = (ptxas::Reader::default(), clang::Reader::default());
    let (mut lines, mut line, marks) = (Lines::new(input)?, Vec::new(), LINE_MARKS.map(Finder::new));
    while lines.read(&mut line)? {
        if marks.iter().any(|mark| mark.find(&line).is_some()) {
            let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&line)).to_string();
            nvidia.line(text.trim_end(), records);
            amd.line(text.trim_end(), records);
        }
    }
    amd.finish(records);
    Ok(nvidia.finish(records))
}

fn has_record(input: &Input) -> bool {
    let (Ok(mut lines), mut line, starts) = (Lines::new(input), Vec::new(), RECORD_STARTS.map(Finder::new)) else {
        return false;
    };
    while lines.read(&mut line).unwrap_or(false) {
        let plain = if line.contains(&0x1b) { anstream::adapter::strip_bytes(&line).into_vec() } else { line.clone() };
        if starts.iter().any(|start| start.find(&plain).is_some()) {
            return true;
        }
    }
    false
}

#[derive(Default)]
struct Records {
    kernels: Vec<CompiledKernel>,
    /// A template is compiled once in each file that uses it.
    seen: FxHashSet<CompiledKernel>,
    torn: u64,
}

impl Records {
    fn add(&mut self, kernel: CompiledKernel) {
        if self.seen.insert(kernel.clone()) {
            self.kernels.push(kernel);
        }
    }
}

/// A record with no figures yet. `None` if `name` is no symbol, so that no other text of a log can pass for one.
fn begin(name: &str, target: Option<&str>) -> Option<CompiledKernel> {
    let is_symbol = |text: &str| {
        (1..=MAX_NAME_BYTES).contains(&text.len()) && text.chars().all(|it| it.is_alphanumeric() || "_$.".contains(it))
    };
    (is_symbol(name) && target.is_none_or(is_symbol)).then(|| CompiledKernel {
        mangled_name: name.to_owned(),
        target: target.map(str::to_owned),
        ..CompiledKernel::default()
    })
}
