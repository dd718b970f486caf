//! Every event with its place in the run, for a data frame.

use rustc_hash::FxHashMap;
use warplens_profile::{LazyPart, Part, Span, Track, TrackKind};

use crate::index::{PartIndex, Parts, PathId, RangeNames, Store};
use crate::intervals::Seeker;
use crate::steps::Plan;
use crate::tally::Filter;
use crate::{Options, UnknownStep};

/// GPU work has the step and the range of the call that launched it.
pub struct PlacedEvent<'a> {
    pub part: &'a Part,
    pub track: &'a Track,
    /// On its process's clock.
    pub span: Span,
    pub rank: Option<u32>,
    /// From 0, and whether it is past the warm-up.
    pub step: Option<(u32, bool)>,
    /// The innermost range around it.
    pub range: Option<&'a str>,
    /// All ranges around it, from the outermost inwards.
    pub path: &'a [String],
}

/// Visits the events of each process: those of its threads, then its GPU work by launch.
pub fn place_events<E: From<UnknownStep>>(
    parts: &[LazyPart],
    options: &Options,
    mut visit: impl FnMut(PlacedEvent<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let store = Store(parts);
    let (outlines, spelled) = store.survey();
    let (folded, exact) = (RangeNames::folded(&spelled), RangeNames::exact(&spelled));
    let parts = Parts::new(store, &outlines, &exact, &[]);
    let plan = Plan::find(&parts, &folded, options.step.as_deref())?;
    for at in parts.all() {
        parts.with(at, |index| {
            let own = plan.iter().flat_map(|plan| plan.steps_of(index)).next().unwrap_or_default();
            let steps = [&own.warm_up_host[..], &own.host].concat();
            let step = |number: Option<u32>| number.map(|number| (number, number as usize >= own.warm_up.len()));
            visit_part(index, Filter::Steps(&steps, Seeker::default()), step, &mut visit)
        })?;
    }
    Ok(())
}

fn visit_part<E>(
    index: &PartIndex<'_>,
    mut filter: Filter<'_>,
    step: impl Fn(Option<u32>) -> Option<(u32, bool)>,
    visit: &mut impl FnMut(PlacedEvent<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let (part, rank, mut spelled) = (index.part, index.rank, FxHashMap::<PathId, Vec<String>>::default());
    let mut visit = |track, span, step, path: Option<PathId>| {
        let path = match path {
            Some(path) => &spelled.entry(path).or_insert_with(|| index.paths.spell(path, index.names))[..],
            None => &[],
        };
        visit(PlacedEvent { part, track, span, rank, step, range: path.last().map(String::as_str), path })
    };
    // A helper's own ranges, or else those of the thread that waits for it.
    let around = |thread| {
        let (nests, mut seekers) =
            ([Some(thread), index.waiter_for(thread)].map(|it| index.nest(it?)), [Seeker::default(); 2]);
        move |window| {
            nests.iter().zip(&mut seekers).find_map(|(nest, seeker)| nest.as_ref()?.path_around(window, seeker))
        }
    };
    for track in part.tracks.iter().filter(|track| track.kind != TrackKind::Gpu) {
        let (nest, mut around) = (index.nest(track.owner), around(track.owner));
        for (at, span) in track.spans.iter().enumerate() {
            let own = nest.filter(|_| track.kind == TrackKind::Ranges).and_then(|nest| nest.paths[at]);
            let path = own.map_or_else(|| around(span.window()), |own| index.paths.outer(own));
            visit(track, span, step(filter.step_of(span.window())), path)?;
        }
    }
    for (launcher, ops) in index.ops_by_launcher() {
        let mut around = around(launcher);
        for &op in ops {
            let step = step(filter.step_of_op(op, index));
            visit(op.event.track(part), op.event.span(part), step, around(op.cause.window(part)))?;
        }
    }
    Ok(())
}
