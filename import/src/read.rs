//! Reads each process of a run once, from the richest format that has it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use warplens_profile::{Diagnostics, Loss, Part, Profile};

use crate::counters::is_counter_file;
use crate::overlap::{self, Fingerprint};
use crate::survey::{self, PassedOver, Source};
use crate::{FORMATS, Host, Input, Reader, repairs};

/// Files are read side by side up to this size in all, which bounds the events that are in memory at once.
const BYTES_AT_ONCE: u64 = 400 << 20;
/// What a gzipped file or a report is taken to hold, for each of its bytes.
const PACKED_FACTOR: u64 = 8;

/// What one process, or several that share a clock, left behind.
pub struct Trace<P> {
    /// Its main file, whose name or folder may tell the rank.
    pub path: PathBuf,
    pub parts: Vec<P>,
    pub diagnostics: Diagnostics,
}

/// A trace, and what is needed to know its processes again.
struct Read<P> {
    format: usize,
    trace: Trace<P>,
    fingerprints: Vec<Fingerprint>,
}

type Keep<'a, P> = &'a (dyn Fn(Vec<Part>) -> Vec<P> + Sync);

/// Reads files and folders. The traces come in a fixed order, and no event is in two of them.
///
/// `keep` is given each trace's processes as soon as they are read, and gives something for each. It may compress them,
/// so that a large run is never in memory at once.
pub fn read<P: Send>(inputs: &[PathBuf], host: &Arc<dyn Host>, keep: Keep<'_, P>) -> Result<Vec<Trace<P>>> {
    let (mut timelines, mut totals, mut passed_over) = (Vec::new(), Vec::new(), PassedOver::default());
    for group in survey::survey(inputs, host, is_counter_file, &mut passed_over)? {
        let (summed, timed): (Vec<Source>, Vec<Source>) =
            group.into_iter().partition(|source| matches!(source.format().reader, Reader::Totals(_)));
        timelines.push(timed);
        totals.push(summed);
    }

    let mut traces = read_groups(timelines, keep, &mut passed_over)?;
    if traces.is_empty() {
        traces = read_groups(totals, keep, &mut passed_over)?;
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
    passed_over.tell(&**host);
    if traces.is_empty() {
        let names: Vec<String> = inputs.iter().map(|input| input.display().to_string()).collect();
        bail!("{}: it holds no events in a format that warplens reads", names.join(", "));
    }
    Ok(traces)
}

/// Whether [`read`] would find a trace in `folder`, or a fault to report.
pub fn holds_traces(folder: &Path, host: &Arc<dyn Host>) -> bool {
    !survey::survey(&[folder.to_owned()], host, is_counter_file, &mut PassedOver::default())
        .is_ok_and(|groups| groups.is_empty())
}

fn read_groups<P: Send>(
    groups: Vec<Vec<Source>>,
    keep: Keep<'_, P>,
    passed_over: &mut PassedOver,
) -> Result<Vec<Trace<P>>> {
    let (has_others, mut all, mut groups) = (groups.len() > 1, Vec::new(), groups.into_iter().peekable());
    while groups.peek().is_some() {
        let mut bytes = 0;
        let mut has_room = |group: &Vec<Source>| {
            let inputs = group.first().into_iter().flat_map(|source| &source.inputs);
            let size = |input: &Input| {
                input.path.metadata().map_or(0, |file| file.len()) * if input.is_packed() { PACKED_FACTOR } else { 1 }
            };
            let before = bytes;
            bytes += inputs.map(size).sum::<u64>();
            before < BYTES_AT_ONCE
        };
        let batch: Vec<Vec<Source>> = std::iter::from_fn(|| groups.next_if(&mut has_room)).collect();
        for outcome in batch.into_par_iter().map(|group| read_richest(group, keep, has_others)).collect::<Vec<_>>() {
            let (read, unread) = outcome?;
            all.extend(read);
            passed_over.0.extend(unread.0);
        }
    }
    drop_repeats(&mut all, passed_over);
    Ok(all.into_iter().map(|read| read.trace).filter(|trace| !trace.parts.is_empty()).collect())
}

/// Reads the first format of a group that holds events.
fn read_richest<P>(group: Vec<Source>, keep: Keep<'_, P>, has_others: bool) -> Result<(Vec<Read<P>>, PassedOver)> {
    let (mut all, mut passed_over) = (Vec::<Read<P>>::new(), PassedOver::default());
    let needs_fingerprints = has_others || group.len() > 1;
    for source in group {
        let why = if let Some(richer) = all.first().filter(|read| read.format != source.format) {
            same_process_as(richer.format)
        } else {
            let Profile { parts, diagnostics } = read_source(&source)?;
            if !parts.is_empty() {
                let known = parts.iter().filter(|_| needs_fingerprints);
                let fingerprints = known.map(|part| Fingerprint::of(part, source.format)).collect();
                let trace = Trace { path: source.path().to_owned(), parts: keep(parts), diagnostics };
                all.push(Read { format: source.format, trace, fingerprints });
                continue;
            }
            diagnostics.iter().fold("it holds no events".to_owned(), |why, hint| format!("{why}; {hint}"))
        };
        source.inputs.iter().for_each(|input| passed_over.add(&input.path, &why));
    }
    Ok((all, passed_over))
}

fn read_source(source: &Source) -> Result<Profile> {
    let mut profile = match source.format().reader {
        Reader::File(read) => read(&source.inputs[0]).with_context(|| source.path().display().to_string())?,
        Reader::Files(read) | Reader::Totals(read) => read(&source.inputs)?,
    };
    repairs::drop_overlong_kernels(&mut profile);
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

/// Removes the processes that a richer format holds too, and a file that only joins the others.
fn drop_repeats<P>(all: &mut [Read<P>], passed_over: &mut PassedOver) {
    if let Some(joined) = overlap::joined(&all.iter().map(|read| &read.fingerprints[..]).collect::<Vec<_>>()) {
        let Read { trace, fingerprints, .. } = &mut all[joined];
        passed_over.add(&trace.path, "it repeats the files of the ranks");
        (trace.parts, *fingerprints) = Default::default();
    }
    let mut by_richness: Vec<&mut Read<P>> = all.iter_mut().collect();
    by_richness.sort_by_key(|read| read.format);
    if by_richness.first().map(|read| read.format) == by_richness.last().map(|read| read.format) {
        return;
    }
    let mut known: Vec<(usize, &Fingerprint)> = Vec::new();
    for Read { format, trace, fingerprints } in by_richness {
        let mut fingerprints = fingerprints.iter();
        trace.parts.retain(|_| {
            let Some(own) = fingerprints.next() else { return true };
            let richer = known.iter().find(|(_, other)| other.is_same_process(own)).map(|(format, _)| *format);
            match richer {
                Some(richer) => passed_over.add(&trace.path, &same_process_as(richer)),
                None => known.push((*format, own)),
            }
            richer.is_none()
        });
    }
}

fn same_process_as(format: usize) -> String {
    format!("the same process was read from {}", FORMATS[format].name)
}
