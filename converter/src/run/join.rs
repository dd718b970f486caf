//! Joins traces and `.wlp` files into one run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use warplens_analysis::flow::clock_corrections;
use warplens_profile::{Annex, Diagnostics, Part, RankSource};

use super::WlpFile;
use super::events::{Budget, Held};
use crate::progress::Task;
use crate::ranks::{self, Sketch, Trace};
use crate::{host, output};

/// So many `.wlp` files are decoded at once.
const FILES_AT_ONCE: usize = 4;

/// The processes in the order of their ranks.
pub fn join(
    trace_paths: &[PathBuf],
    files: &[WlpFile],
    nsys: Option<&Path>,
    launcher_rank: Option<u32>,
) -> Result<(Vec<Held>, Diagnostics)> {
    let budget = Budget::default();
    let keep = |parts: Vec<(Part, Annex)>| {
        let stay = budget.admits(parts.iter().map(|(part, _)| part.event_count()).sum());
        parts.into_par_iter().map(|(part, annex)| Sketch::of(part, |part| Held::new(part, annex, None, stay))).collect()
    };
    let mut traces = match trace_paths {
        [] => Vec::new(),
        paths => warplens_import::read(paths, &host::with_nsys(nsys), &keep)?,
    };
    let (task, mut known) = (Task::counted("reading .wlp files", files.len() as u64), Claims::new());
    for batch in files.chunks(FILES_AT_ONCE) {
        for trace in batch.par_iter().map(|file| read(file, &budget)).collect::<Vec<_>>() {
            let mut trace = trace?;
            trace.parts.retain(|part| is_new(&mut known, part, &trace.path));
            traces.push(trace);
            task.advance(1);
        }
    }
    drop(task);

    let mut diagnostics = Diagnostics::default();
    traces.iter().for_each(|trace| diagnostics.absorb(&trace.diagnostics));
    join_windows(&mut traces, &mut diagnostics)?;
    ranks::relate(&mut traces, launcher_rank, &mut diagnostics);
    correct_clocks(&mut traces, &mut diagnostics);
    let mut parts: Vec<_> = traces.into_iter().flat_map(|trace| trace.parts).collect();
    parts.sort_by_key(|part| ranks::position(&part.process));
    Ok((parts.into_iter().map(|part| part.events.of(part.process)).collect(), diagnostics))
}

/// The processes of one trace share a clock, so they move together.
fn correct_clocks(traces: &mut [Trace<Held>], diagnostics: &mut Diagnostics) {
    traces.sort_by_key(|trace| trace.parts.iter().map(|part| ranks::position(&part.process)).min());
    let parts = traces.iter().enumerate().flat_map(|(clock, trace)| trace.parts.iter().map(move |part| (clock, part)));
    let processes: Vec<_> = parts.map(|(clock, part)| (clock, part.process.offset_ns, &part.events.annex)).collect();
    let shifts = if traces.len() > 1 { clock_corrections(&processes, traces.len()) } else { Some(Vec::new()) };
    let Some(shifts) = shifts else {
        return diagnostics.note("the ranks' clocks drift apart, so some waits cannot be followed to their cause");
    };
    for (trace, shift_ns) in traces.iter_mut().zip(shifts) {
        trace
            .parts
            .iter_mut()
            .for_each(|part| part.process.offset_ns = part.process.offset_ns.saturating_add(shift_ns));
    }
}

/// The processes of one file, as they are.
pub fn parts_of(file: &WlpFile) -> Result<Vec<Held>> {
    Ok(read(file, &Budget::default())?.parts.into_iter().map(|part| part.events).collect())
}

/// A file may hold a whole run, so its parts are decoded one by one.
fn read(file: &WlpFile, budget: &Budget) -> Result<Trace<Held>> {
    let sketch = |encoded: warplens_profile::wlp::EncodedPart| {
        let (part, annex) = file.named(|| Ok((encoded.decode()?, encoded.annex()?)))?;
        let stays = budget.admits(part.event_count());
        Ok(Sketch::of(part, |part| Held::new(part, annex, Some(encoded), stays)))
    };
    let parts = file.encoded_parts()?.into_iter().map(sketch).collect::<Result<_>>()?;
    Ok(Trace { path: file.path().to_owned(), parts, diagnostics: file.head.diagnostics.clone() })
}

/// The ranks that parts with equal process ids and events have claimed. `None` is a part that does not know its rank.
type Claims = BTreeMap<(u64, Option<u32>), Vec<Option<u32>>>;

/// A folder may hold both the parts of a run and the file that they were merged into.
fn is_new(known: &mut Claims, Sketch { process, events, .. }: &Sketch<Held>, path: &Path) -> bool {
    let rank = process.rank.filter(|rank| rank.source != RankSource::Order).map(|rank| rank.number);
    // The catalog holds the checksums of all the part's events.
    let twins = known.entry((process.pid, events.encoded().map(|part| part.entry.catalog.checksum))).or_default();
    let is_new = twins.iter().all(|twin| twin.zip(rank).is_some_and(|(a, b)| a != b));
    twins.push(rank);
    if !is_new {
        output::warn(format!("passed over {} in {}: it was read already", process.title(), path.display()));
    }
    is_new
}

/// Makes one part of a process that was recorded in several windows of time.
fn join_windows(traces: &mut [Trace<Held>], diagnostics: &mut Diagnostics) -> Result<()> {
    let mut joined_places = Vec::new();
    for windows in ranks::windows(traces) {
        let mut annex = Annex::default();
        windows.iter().for_each(|&((trace, part), _)| annex.absorb_gpus(&traces[trace].parts[part].events.annex));
        let take = |&((trace, part), shift_ns): &((usize, usize), i64)| {
            Ok((std::mem::take(&mut traces[trace].parts[part].events).into_part()?, shift_ns))
        };
        let joined = Part::joined(&windows.iter().map(take).collect::<Result<Vec<_>>>()?);
        let (trace, part) = windows[0].0;
        traces[trace].parts[part] = Sketch::of(joined, |part| Held::new(part, annex, None, true));
        joined_places.extend(windows[1..].iter().map(|&(place, _)| place));
        diagnostics
            .note("several files are windows of one process, and were joined: the time between them was not recorded");
    }
    joined_places.sort_unstable();
    joined_places.into_iter().rev().for_each(|(trace, part)| drop(traces[trace].parts.remove(part)));
    Ok(())
}
