//! Turns trace files into profiles: a module for each format.
//!
//! To add a format, write a module with a [`Format`], add that to [`FORMATS`], and add a test to `tests/formats`.

// The formats.
mod chrome;
mod nsys;
mod rocm;
mod totals;

// Finding what to read.
mod format;
mod input;
mod overlap;
mod survey;

// What formats share.
mod csv;
mod json;
mod kernel_name;
mod limits;
mod lines;
mod recorder;
mod sqlite;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use rayon::prelude::*;
use warplens_profile::{Loss, Profile};

use self::format::{Context, Format, Reader};
pub use self::input::Input;
use self::overlap::Fingerprint;
use self::survey::Source;
use crate::output::warn;

/// Where a process is there in several formats, the first of them is read: the richest, or the quickest to read.
const FORMATS: &[&Format] = &[
    &nsys::EXPORT,
    &nsys::REPORT,
    &nsys::STREAM,
    &rocm::rocpd::FORMAT,
    &rocm::json::FORMAT,
    &rocm::rpd::FORMAT,
    &rocm::legacy::database::FORMAT,
    &rocm::legacy::json::FORMAT,
    &rocm::csv::FORMAT,
    &rocm::perfetto::FORMAT,
    &chrome::FORMAT,
    &rocm::legacy::text::FORMAT,
    &totals::stats_csv::FORMAT,
    &totals::acc_time::FORMAT,
];

// Faults that several formats can have.
const CUT_OFF: &str = "files are cut off, as when a job is killed: only their whole records were read";
const NAMELESS: &str = "events have no name in the trace, and are listed together as `unknown`";
const NEVER_CLOSED: &str = "ranges or calls never ended, and were left out";
const NEVER_OPENED: &str = "ends of ranges have no beginning, and were left out";

/// What one process, or several that share a clock, left behind.
pub struct Trace {
    /// Its main file, whose name or folder may tell the rank.
    pub path: PathBuf,
    pub profile: Profile,
}

/// Reads files and folders. The traces come in a fixed order, and no event is in two of them.
pub fn read(inputs: &[PathBuf], nsys: Option<&Path>) -> Result<Vec<Trace>> {
    let (context, mut passed_over) = (Context { nsys }, PassedOver::default());
    let (mut timelines, mut totals) = (Vec::new(), Vec::new());
    for group in survey::survey(inputs, &mut passed_over)? {
        let (summed, timed): (Vec<Source>, Vec<Source>) =
            group.into_iter().partition(|source| matches!(source.format().reader, Reader::Totals(_)));
        timelines.push(timed);
        totals.push(summed);
    }

    let mut traces = read_groups(timelines, &context, &mut passed_over)?;
    if traces.is_empty() {
        traces = read_groups(totals, &context, &mut passed_over)?;
    } else {
        for input in totals.iter().flatten().flat_map(|source| &source.inputs) {
            passed_over.add(&input.path, "it holds only totals, and the run has a timeline");
        }
    }

    if let ([], [input], [(path, why)]) = (&traces[..], inputs, &passed_over.0[..])
        && input == path
    {
        bail!("{}: {why}", path.display());
    }
    passed_over.tell();
    if traces.is_empty() {
        let names: Vec<String> = inputs.iter().map(|input| input.display().to_string()).collect();
        bail!("{}: it holds no events in a format that warplens reads", names.join(", "));
    }
    Ok(traces)
}

/// Whether [`read`] would find a trace in `folder`, or a fault to report.
pub fn holds_traces(folder: &Path) -> bool {
    !survey::survey(&[folder.to_owned()], &mut PassedOver::default()).is_ok_and(|groups| groups.is_empty())
}

fn read_groups(groups: Vec<Vec<Source>>, context: &Context, passed_over: &mut PassedOver) -> Result<Vec<Trace>> {
    let outcomes: Vec<_> = groups.into_par_iter().map(|group| read_richest(group, context)).collect();
    let mut traces = Vec::new();
    for outcome in outcomes {
        let (read, unread) = outcome?;
        traces.extend(read);
        passed_over.0.extend(unread.0);
    }
    drop_repeats(&mut traces, passed_over);
    Ok(traces.into_iter().map(|(_, trace)| trace).filter(|trace| !trace.profile.parts.is_empty()).collect())
}

/// Reads the first format of a group that holds events. Each trace comes with the index of its format.
fn read_richest(group: Vec<Source>, context: &Context) -> Result<(Vec<(usize, Trace)>, PassedOver)> {
    let (mut traces, mut passed_over) = (Vec::<(usize, Trace)>::new(), PassedOver::default());
    for source in group {
        let why = if let Some(&(richer, _)) = traces.first().filter(|(format, _)| *format != source.format) {
            same_process_as(richer)
        } else {
            let profile = read_source(&source, context)?;
            if !profile.parts.is_empty() {
                traces.push((source.format, Trace { path: source.path().to_owned(), profile }));
                continue;
            }
            profile.diagnostics.iter().fold("it holds no events".to_owned(), |why, hint| format!("{why}; {hint}"))
        };
        source.inputs.iter().for_each(|input| passed_over.add(&input.path, &why));
    }
    Ok((traces, passed_over))
}

fn read_source(source: &Source, context: &Context) -> Result<Profile> {
    let mut profile = match source.format().reader {
        Reader::File(read) => read(&source.inputs[0], context).with_context(|| source.path().display().to_string())?,
        Reader::Files(read) | Reader::Totals(read) => read(&source.inputs)?,
    };
    let cut_off = source.inputs.iter().filter(|input| input.ended_early()).count();
    profile.diagnostics.count_loss(
        Loss::CutOff,
        "gzipped files are cut off, so the end of the run may be missing",
        cut_off as u64,
    );
    if source.inputs.iter().any(Input::has_journal) {
        profile.diagnostics.note(
            "a database has a -wal or -journal file beside it, so its last events may be missing: \
             once the job has ended, run `sqlite3 FILE vacuum`",
        );
    }
    Ok(profile)
}

/// Removes the processes that a richer format holds too.
fn drop_repeats(traces: &mut [(usize, Trace)], passed_over: &mut PassedOver) {
    let mut by_richness: Vec<&mut (usize, Trace)> = traces.iter_mut().collect();
    by_richness.sort_by_key(|(format, _)| *format);
    if by_richness.first().map(|(format, _)| format) == by_richness.last().map(|(format, _)| format) {
        return;
    }
    let mut known: Vec<(usize, Fingerprint)> = Vec::new();
    for (format, trace) in by_richness {
        trace.profile.parts.retain(|part| {
            let fingerprint = Fingerprint::of(part, *format);
            let richer = known.iter().find(|(_, other)| other.is_same_process(&fingerprint)).map(|(format, _)| *format);
            match richer {
                Some(richer) => passed_over.add(&trace.path, &same_process_as(richer)),
                None => known.push((*format, fingerprint)),
            }
            richer.is_none()
        });
    }
}

fn same_process_as(format: usize) -> String {
    format!("the same process was read from {}", FORMATS[format].name)
}

/// Files that were not read, and why. Paths are private, so this goes to standard error and not into the profile.
#[derive(Default)]
struct PassedOver(Vec<(PathBuf, String)>);

impl PassedOver {
    /// How many files are named for each reason.
    const NAMED: usize = 20;

    fn add(&mut self, path: &Path, why: &str) {
        self.0.push((path.to_owned(), why.to_owned()));
    }

    fn tell(mut self) {
        self.0.sort_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
        self.0.dedup();
        for alike in self.0.chunk_by(|a, b| a.1 == b.1) {
            for (path, why) in alike.iter().take(Self::NAMED) {
                warn(format!("passed over {}: {why}", path.display()));
            }
            if alike.len() > Self::NAMED {
                warn(format!("passed over {} more files for that reason", alike.len() - Self::NAMED));
            }
        }
    }
}
