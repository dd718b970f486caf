//! Makes several traces the ranks of one run.

mod align;
mod clocks;
mod number;
mod paths;
mod sketch;
mod windows;

use anyhow::Result;
use warplens_profile::{Diagnostics, LazyPart, Part, Process};

pub use self::sketch::Sketch;

type Trace = crate::Trace<Sketch>;

/// The processes in the order of their ranks, each with its place on the run's clock.
///
/// `launcher_rank` is the rank of a lone process that does not know its own.
pub fn join(mut traces: Vec<Trace>, launcher_rank: Option<u32>) -> Result<(Vec<LazyPart>, Diagnostics)> {
    let mut diagnostics = Diagnostics::default();
    let mut of_joining = Diagnostics::default();
    join_windows(&mut traces, &mut of_joining)?;
    number::assign(&mut traces, launcher_rank, &mut of_joining);
    // That a helper has no kernels is no news. But a rank that was cut off early can look like one.
    let is_of_helper = |trace: &&Trace| {
        let has_losses = trace.diagnostics.iter().any(|note| note.loss.is_some());
        !trace.parts.is_empty() && trace.parts.iter().all(|part| part.process.rank.is_none()) && !has_losses
    };
    traces.iter().filter(|trace| !is_of_helper(trace)).for_each(|trace| diagnostics.absorb(&trace.diagnostics));
    diagnostics.absorb(&of_joining);
    align::align(&mut traces, &mut diagnostics);
    correct_clocks(&mut traces, &mut diagnostics);

    let mut sketches: Vec<Sketch> = traces.into_iter().flat_map(|trace| trace.parts).collect();
    sketches.sort_by_key(|sketch| position(&sketch.process));
    let placed = |Sketch { process, mut part, .. }| {
        part.set_process(process);
        part
    };
    Ok((sketches.into_iter().map(placed).collect(), diagnostics))
}

/// Sorts processes by rank, with helpers last.
fn position(process: &Process) -> (bool, Option<u32>) {
    (process.rank.is_none(), process.rank.map(|rank| rank.number))
}

/// Makes one part of a process that was recorded in several windows of time.
fn join_windows(traces: &mut [Trace], diagnostics: &mut Diagnostics) -> Result<()> {
    let mut joined_places = Vec::new();
    for windows in windows::find(traces) {
        let decode = |&((trace, part), shift_ns): &(windows::Place, i64)| {
            Ok((traces[trace].parts[part].part.decode()?, shift_ns))
        };
        let joined = Part::joined(&windows.iter().map(decode).collect::<Result<Vec<_>>>()?);
        let (trace, part) = windows[0].0;
        traces[trace].parts[part] = Sketch::of(joined, LazyPart::Decoded);
        joined_places.extend(windows[1..].iter().map(|&(place, _)| place));
        diagnostics
            .note("several files are windows of one process, and were joined: the time between them was not recorded");
    }
    joined_places.sort_unstable();
    joined_places.into_iter().rev().for_each(|(trace, part)| drop(traces[trace].parts.remove(part)));
    Ok(())
}

/// The processes of one trace share a clock, so they move together.
fn correct_clocks(traces: &mut [Trace], diagnostics: &mut Diagnostics) {
    traces.sort_by_key(|trace| trace.parts.iter().map(|part| position(&part.process)).min());
    let parts = traces.iter().enumerate().flat_map(|(clock, trace)| trace.parts.iter().map(move |part| (clock, part)));
    let processes: Vec<_> = parts.map(|(clock, part)| (clock, part.process.offset_ns, &*part.communication)).collect();
    let shifts = if traces.len() > 1 { clocks::corrections(&processes, traces.len()) } else { Some(Vec::new()) };
    let Some(shifts) = shifts else {
        return diagnostics.note("the ranks' clocks drift apart, so some waits cannot be followed to their cause");
    };
    for (trace, shift_ns) in traces.iter_mut().zip(shifts) {
        for Sketch { process, .. } in &mut trace.parts {
            process.offset_ns = process.offset_ns.saturating_add(shift_ns);
        }
    }
}
