//! Puts traces on one clock: that of the lowest rank. The processes of one trace move together.

use std::collections::BTreeMap;

use warplens_profile::{Alignment, Clock, Diagnostics, Process, Window};

use super::sketch::Collectives;
use super::{Sketch, Trace};

/// The kernels of one collective end within this of each other. Those of different groups keep no such time.
const KERNELS_TOGETHER_NS: u64 = 25_000;

pub fn align(traces: &mut [Trace], diagnostics: &mut Diagnostics) {
    let mut traces: Vec<&mut [Sketch]> = traces.iter_mut().map(|trace| &mut trace.parts[..]).collect();
    traces.retain(|parts| !parts.is_empty());
    traces.sort_by_key(|parts| super::position(&lead(parts).process));
    let [reference, others @ ..] = &mut traces[..] else { return };
    if others.is_empty() {
        return;
    }
    let (first, run) = (lead(reference), extent_of(reference));
    // Where time counts from boot, the shift that was found for one trace holds for its whole machine.
    let mut machines: BTreeMap<u32, (i64, Alignment)> = BTreeMap::new();

    for parts in others {
        let (part, extent) = (lead(parts), extent_of(parts));
        let Some((run, extent)) = run.zip(extent) else { continue };
        let machine = part.process.node.filter(|_| part.process.clock == Clock::Boot);
        let by_clock = by_clocks(&first.process, &part.process, run.touches(extent));
        let (shift, alignment) = match by_collectives(&first.collectives, &part.collectives) {
            _ if by_clock == Some((0, Alignment::SameClock)) => (0, Alignment::SameClock),
            Some(shift) => (shift, Alignment::Collectives),
            None => by_init_and_finalize(first, part, by_clock)
                .or_else(|| by_kernels(&first.kernel_ends, &part.kernel_ends, by_clock))
                .or(by_clock)
                .or_else(|| machines.get(&machine?).copied())
                .unwrap_or((run.start.saturating_sub(extent.start), Alignment::Unaligned)),
        };
        if let Some(machine) = machine {
            machines.entry(machine).or_insert((shift, alignment));
        }
        if !run.touches(extent.shifted(shift)) {
            diagnostics.note("some traces were not recorded at the same time: are they all of one run?");
        }
        for process in parts.iter_mut().map(|part| &mut part.process) {
            process.offset_ns = process.offset_ns.saturating_add(shift);
            process.alignment = process.alignment.max(alignment);
        }
    }
}

/// The process that stands for its trace.
fn lead(parts: &[Sketch]) -> &Sketch {
    let lowest = parts.iter().min_by_key(|part| super::position(&part.process));
    lowest.expect("traces without processes were left out")
}

fn extent_of(parts: &[Sketch]) -> Option<Window> {
    parts.iter().filter_map(|part| part.extent).reduce(Window::hull)
}

/// The shift of `other`'s trace, as far as the clocks themselves tell. `at_once` is whether the raw times overlap.
fn by_clocks(first: &Process, other: &Process, at_once: bool) -> Option<(i64, Alignment)> {
    match (first.clock, other.clock) {
        (Clock::Wall { epoch_ns: first_epoch }, Clock::Wall { epoch_ns: other_epoch }) => {
            let shift =
                other_epoch.checked_sub(first_epoch)?.checked_add(first.offset_ns)?.checked_sub(other.offset_ns)?;
            Some((shift, Alignment::WallClock))
        }
        (Clock::Boot, Clock::Boot) => {
            let same_machine = first.node.zip(other.node).map_or(at_once, |(a, b)| a == b);
            same_machine.then_some((0, Alignment::SameClock))
        }
        _ => None,
    }
}

/// The median difference between the ends of matching calls. Calls match by position, where both made equally many.
fn by_collectives(first: &Collectives, other: &Collectives) -> Option<i64> {
    let matching = first.iter().filter_map(|(name, ours)| {
        other.get(name).filter(|theirs| theirs.len() == ours.len()).map(|theirs| ours.iter().zip(theirs))
    });
    let pairs: Vec<(&Window, &Window)> = matching.flatten().collect();
    let mut differences: Vec<i64> = pairs.iter().map(|(ours, theirs)| ours.end.saturating_sub(theirs.end)).collect();
    differences.sort_unstable();
    let shift = *differences.get(differences.len() / 2)?;
    // Calls on different communicators, or from different runs, do not line up.
    let overlapping = pairs.iter().filter(|(ours, theirs)| ours.touches(theirs.shifted(shift))).count();
    (overlapping * 2 > pairs.len()).then_some(shift)
}

/// All ranks leave these two calls at about the same moment, but less exactly than a good clock tells. So they count
/// only against a clock, and only if both show the same error in it.
fn by_init_and_finalize(
    first: &Sketch,
    other: &Sketch,
    by_clock: Option<(i64, Alignment)>,
) -> Option<(i64, Alignment)> {
    let [init, finalize] = [0, 1].map(|at| Some(first.mpi_ends[at]?.saturating_sub(other.mpi_ends[at]?)));
    let (shift, error) = (init?.midpoint(finalize?), init?.abs_diff(finalize?));
    (shift.abs_diff(by_clock?.0) / 4 > error.max(250_000)).then_some((shift, Alignment::Collectives))
}

/// The median difference between the ends of NCCL's kernels, if it is steady and the clocks do not already agree with it.
fn by_kernels(first: &[i64], other: &[i64], by_clock: Option<(i64, Alignment)>) -> Option<(i64, Alignment)> {
    (first.len() == other.len() && first.len() >= 4).then_some(())?;
    let mut differences: Vec<i64> =
        first.iter().zip(other).map(|(ours, theirs)| ours.saturating_sub(*theirs)).collect();
    differences.sort_unstable();
    let [low, shift, high] = [1, 2, 3].map(|quarter| differences[differences.len() * quarter / 4]);
    let is_news = by_clock.is_none_or(|(by_clock, _)| shift.abs_diff(by_clock) > KERNELS_TOGETHER_NS);
    (low.abs_diff(high) <= KERNELS_TOGETHER_NS && is_news).then_some((shift, Alignment::Collectives))
}
