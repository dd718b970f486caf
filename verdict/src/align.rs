//! Matches the events of a step in two runs, as `diff` matches lines.

use std::collections::HashMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Token};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use warplens_analysis::{StepBounds, StepEvent, StepEvents, StepSource, Steps, Summary, Table, names};
use warplens_profile::{LazyPart, Window};

use crate::compare::loops;

/// If the rarest event of a step comes several times, so many of them are tried for its start.
const MAX_CUTS: usize = 4;

/// Arrays of two hold the baseline's, then the run's.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The GPU's first, each band in the order of its events.
    pub pairs: Vec<EventPair>,
    /// On each run's clock.
    pub steps: [Window; 2],
    /// Times in the run's step, in order, each with how much later that is than in the baseline.
    pub delay: Vec<(i64, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Band {
    Host,
    Gpu,
}

/// One event in both runs, or in only one.
#[derive(Clone, Debug, PartialEq)]
pub struct EventPair {
    pub band: Band,
    pub events: [Option<StepEvent>; 2],
    /// From the start of each step. Where the event is absent, it is the moment at which it would be.
    pub windows: [Window; 2],
}

impl EventPair {
    /// The run's, if it has one.
    pub fn event(&self) -> &StepEvent {
        self.events.iter().rev().flatten().next().expect("a pair has an event")
    }

    pub fn is_inserted(&self) -> bool {
        self.events[0].is_none()
    }

    pub fn is_removed(&self) -> bool {
        self.events[1].is_none()
    }

    pub fn is_matched(&self) -> bool {
        !self.is_inserted() && !self.is_removed()
    }

    pub fn added_ns(&self) -> f64 {
        self.windows[1].duration_ns() as f64 - self.windows[0].duration_ns() as f64
    }
}

/// The typical step of one of the run's loops, after that of the baseline's loop that does the same.
///
/// Where the two were cut differently, the one with the shorter steps has several.
pub fn same_step<'a>(run: &'a Summary, baseline: &'a Summary, place: usize) -> Option<[StepBounds<'a>; 2]> {
    let partner = (*loops::partners(run, baseline).get(place)?)?;
    let scale = loops::scale_of_counts(partner.scale.unwrap_or(1.0));
    let steps = [&baseline.loops[partner.place].steps, &run.loops[place].steps];
    let are_ranges = scale == 1.0 && steps.iter().all(|it| it.source == StepSource::Range);
    let bounds = |of: &'a Summary, own: &Steps, name: &'a str, times: f64| {
        let ns = (own.typical.duration_ns() as f64 * times.max(1.0)) as i64;
        let window = Window::new(own.typical.start, own.typical.start.saturating_add(ns));
        let others = of.loops.iter().map(|it| it.steps.name.as_str()).filter(|&other| other != own.name).collect();
        StepBounds { window, range: are_ranges.then_some(name), others, first: None }
    };
    // Where only the parts of a step have ranges, each run may begin it with another.
    let mut its_ranges = baseline.loops[partner.place].tables.rows(Table::Ranges).iter();
    let is_shared =
        its_ranges.any(|row| row.name == steps[1].name && row.per_step.is_some_and(|it| it.median_calls == 1.0));
    let former = &steps[usize::from(is_shared)].name;
    Some([bounds(baseline, steps[0], former, scale), bounds(run, steps[1], &steps[1].name, 1.0 / scale)])
}

impl Alignment {
    /// Of the first part of each run. `renames` has the baseline's name for each of the run's that differs from it.
    pub fn of(parts: [&[LazyPart]; 2], bounds: [StepBounds<'_>; 2], renames: &HashMap<String, String>) -> Alignment {
        let [before, after] = [0, 1].map(|side| StepEvents::of(parts[side], &bounds[side]));
        // Without ranges, each run's step begins wherever its period was found. The rarest event is one place in both.
        let [old, new] = [&before, &after].map(|step| step.marks().counts_by(|it| it.name.as_str()));
        let former = |name| renames.get(name).map_or(name, String::as_str);
        let shared = after.marks().map(|it| it.name.as_str()).filter(|name| old.get(former(name)) == new.get(name));
        let Some(first) = shared.min_by_key(|name| new[name]).filter(|_| bounds[1].range.is_none()) else {
            return Alignment::of_events(&before, &after, renames);
        };
        let cut = |side: usize, first, shift_ns| {
            let window = bounds[side].window.shifted(shift_ns);
            StepEvents::of(parts[side], &StepBounds { window, first: Some(first), ..bounds[side].clone() })
        };
        let (after, starts) = (cut(1, first, 0), before.marks().filter(|it| it.name == former(first)).take(MAX_CUTS));
        let tried =
            starts.map(|start| Alignment::of_events(&cut(0, former(first), start.window.start), &after, renames));
        tried
            .min_by_key(|it| it.pairs.iter().filter(|pair| !pair.is_matched()).count())
            .expect("both runs have that event")
    }

    fn of_events(before: &StepEvents, after: &StepEvents, renames: &HashMap<String, String>) -> Alignment {
        let former = |name| renames.get(name).map_or(name, String::as_str);
        let mut pairs = align(Band::Gpu, [&before.gpu, &after.gpu], &former);
        // Ranges that only one run recorded are no change in the program.
        if before.host.is_empty() == after.host.is_empty() {
            pairs.extend(align(Band::Host, [&before.host, &after.host], &former));
        }
        // The host mostly waits for a GPU, so its ranges tell less.
        let band = if before.gpu.is_empty() || after.gpu.is_empty() { Band::Host } else { Band::Gpu };
        let edges = pairs.iter().filter(|pair| pair.band == band && pair.is_matched()).flat_map(|pair| {
            let [old, new] = pair.windows;
            [(old.start, new.start), (old.end, new.end)]
        });
        let [old_end, new_end] = [before, after].map(|step| step.window.duration_ns() as i64);
        let edges = [(0, 0)].into_iter().chain(edges).chain([(old_end, new_end)]);
        let delay = edges.map(|(old, new)| (new, new.saturating_sub(old))).sorted_by_key(|it| it.0).collect();
        Alignment { pairs, steps: [before.window, after.window], delay }
    }
}

fn align<'a>(band: Band, sides: [&'a [StepEvent]; 2], former: &impl Fn(&'a str) -> &'a str) -> Vec<EventPair> {
    let name = |side: usize, event: &'a StepEvent| if side == 0 { event.name.as_str() } else { former(&event.name) };
    let range = |side: usize, event: &'a StepEvent| {
        event.within.as_deref().map(|it| names::without_digits(if side == 0 { it } else { former(it) }))
    };
    // First those that are alike in everything, so that a repeated kernel pairs with the right instance.
    let strict = tokens(sides, |side, event| (name(side, event), event.bytes, range(side, event)));
    let loose = tokens(sides, |side, event| names::without_digits(name(side, event)));
    let whole = sides.map(|events| 0..events.len());
    let mut matches = Vec::new();
    let mut next = [0, 0];
    for anchor in common(&strict, whole.clone()).into_iter().chain([whole.clone().map(|it| it.end)]) {
        matches.extend(common(&loose, [0, 1].map(|side| next[side]..anchor[side])));
        matches.push(anchor);
        next = anchor.map(|at| at + 1);
    }

    let (mut pairs, mut next) = (Vec::new(), [0usize; 2]);
    for places in matches {
        for (side, other) in [(0, 1), (1, 0)] {
            let previous = next[other].checked_sub(1).map(|at| sides[other][at].window);
            for event in &sides[side][next[side]..places[side]] {
                let following = sides[other].get(places[other]).map_or(i64::MAX, |it| it.window.start);
                let moment = previous.map_or(0, |it| it.end).min(following);
                let mut pair = EventPair { band, events: [None, None], windows: [Window::new(moment, moment); 2] };
                (pair.events[side], pair.windows[side]) = (Some(event.clone()), event.window);
                pairs.push(pair);
            }
        }
        if let [Some(old), Some(new)] = [0, 1].map(|side| sides[side].get(places[side])) {
            pairs.push(EventPair {
                band,
                events: [old, new].map(|it| Some(it.clone())),
                windows: [old.window, new.window],
            });
        }
        next = places.map(|at| at + 1);
    }
    pairs
}

/// Equal keys get equal tokens. There are fewer than the second figure.
fn tokens<'a, K: Eq + std::hash::Hash>(
    sides: [&'a [StepEvent]; 2],
    key: impl Fn(usize, &'a StepEvent) -> K,
) -> ([Vec<Token>; 2], u32) {
    let mut known = FxHashMap::default();
    let tokens = [0, 1].map(|side| {
        let token = |event| {
            let new = Token(known.len() as u32);
            *known.entry(key(side, event)).or_insert(new)
        };
        sides[side].iter().map(token).collect()
    });
    (tokens, known.len() as u32)
}

/// The places of a longest sequence that both stretches have.
fn common((tokens, count): &([Vec<Token>; 2], u32), [old, new]: [Range<usize>; 2]) -> Vec<[usize; 2]> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &tokens[0][old.clone()], &tokens[1][new.clone()], *count);
    let kept_old = old.zip(0..).filter(|&(_, at)| !diff.is_removed(at));
    let kept_new = new.zip(0..).filter(|&(_, at)| !diff.is_added(at));
    kept_old.zip(kept_new).map(|(old, new)| [old.0, new.0]).collect()
}
