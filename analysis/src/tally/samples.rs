//! The `functions` table, from CPU samples.

use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Dictionary, Frame, FrameId, StringId, TrackKind};

use super::row_tally::{Event, RowKey};
use super::scope::Filter;
use super::tallies::Tallies;
use crate::index::PartIndex;
use crate::numbers::{add, add_known};
use crate::{Row, Table, names};

pub(super) fn functions(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let (dictionary, mut tallies) = (&index.part.dictionary, Tallies::default());
    let key = |id: FrameId| {
        let Row { name, location, .. } = function_row(dictionary, dictionary.frames[id.index()]);
        (Table::Functions, RowKey { name, location, ..RowKey::default() })
    };
    let mut stacks_ns: FxHashMap<(FrameId, bool), u64> = FxHashMap::default();
    for track in index.part.tracks_of(TrackKind::Samples) {
        for span in track.spans.iter() {
            let Detail::Sample { stack } = dictionary.detail(span.label) else { continue };
            let step = filter.step_of(span.window());
            let event = Event { span, owner: track.owner, kind: TrackKind::Samples, step, reached_ns: span.start };
            tallies.row(stack.index(), || key(stack)).side(step.is_some()).add(index, event);
            add(stacks_ns.entry((stack, step.is_some())).or_default(), span.duration_ns());
        }
    }
    let stacks_ns = [false, true].into_iter().flat_map(|side| {
        let own = stacks_ns.iter().filter(|((_, is_inside), _)| *is_inside == side);
        let completed = with_callers(dictionary, own.map(|(&(stack, _), &ns)| (stack, ns as f64)));
        completed.into_iter().map(move |(stack, ns)| (stack, side, ns.round() as u64))
    });
    for (stack, is_inside, ns) in stacks_ns {
        // A function that recurses is on the stack several times, and counts once.
        let frames =
            std::iter::successors(Some(stack), |id| dictionary.frames[id.index()].caller).take(MAX_STACK_DEPTH);
        let functions: FxHashMap<(StringId, Option<StringId>), FrameId> =
            frames.zip(dictionary.stack(stack)).map(|(id, frame)| ((frame.function, frame.module), id)).collect();
        for id in functions.into_values() {
            add_known(&mut tallies.row(id.index(), || key(id)).side(is_inside).sums.inclusive_ns, Some(ns));
        }
    }
    tallies
}

/// Shares out the time of samples without callers among the stacks that have the same running function.
///
/// To save time, nsys can keep the stack of only one sample in several. The result is ordered by stack.
pub(crate) fn with_callers(
    dictionary: &Dictionary,
    stacks: impl Iterator<Item = (FrameId, f64)>,
) -> Vec<(FrameId, f64)> {
    let mut stacks: Vec<(FrameId, f64)> = stacks.collect();
    stacks.sort_unstable_by_key(|&(stack, _)| stack);
    let running = |stack: FrameId| {
        let Frame { caller, function, module } = dictionary.frames[stack.index()];
        ((function, module), usize::from(caller.is_some()))
    };
    // For each running function, its time without callers and with them.
    let mut times: FxHashMap<_, [f64; 2]> = FxHashMap::default();
    for &(stack, ns) in &stacks {
        let (function, has_callers) = running(stack);
        times.entry(function).or_default()[has_callers] += ns;
    }
    stacks.retain_mut(|(stack, ns)| {
        let (function, has_callers) = running(*stack);
        let [bare_ns, known_ns] = times[&function];
        *ns *= if known_ns > 0.0 { 1.0 + bare_ns / known_ns } else { 1.0 };
        has_callers == 1 || known_ns == 0.0
    });
    stacks
}

/// Callers beyond this are not followed. Profilers cut stacks far sooner.
pub(crate) const MAX_STACK_DEPTH: usize = 1024;

/// A row with only the fields that name a sampled function.
pub(crate) fn function_row(dictionary: &Dictionary, frame: Frame) -> Row {
    let symbol = dictionary.string(frame.function);
    let name = names::demangle_fortran(symbol).unwrap_or_else(|| symbol.to_owned());
    Row { name, location: frame.module.map(|module| dictionary.string(module).to_owned()), ..Row::default() }
}
