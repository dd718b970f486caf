//! Every event with its place in the run, for a data frame.

use warplens_profile::{LazyPart, Part, Span, Track, TrackKind};

use crate::index::{PartIndex, Parts, RangeNames, Store};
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
    let parts = Parts::new(store, &outlines, &exact);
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
    let (part, rank, name) = (index.part, index.rank, |id| index.names.get(id).name.as_str());
    for track in part.tracks.iter().filter(|track| track.kind != TrackKind::Gpu) {
        let (nest, mut seeker) = (index.nest(track.owner), Seeker::default());
        for (at, span) in track.spans.iter().enumerate() {
            let range = nest.and_then(|nest| match track.kind {
                TrackKind::Ranges => Some(part.dictionary.name(track.spans.labels[nest.parent(at)?])),
                _ => index.range_around(nest, span.window(), &mut seeker).map(name),
            });
            visit(PlacedEvent { part, track, span, rank, step: step(filter.step_of(span.window())), range })?;
        }
    }
    for (launcher, ops) in index.ops_by_launcher() {
        let (nest, mut seeker) = (index.nest(launcher), Seeker::default());
        for &op in ops {
            let range = nest.and_then(|nest| index.range_around(nest, op.cause.window(part), &mut seeker)).map(name);
            let (track, span, step) = (op.event.track(part), op.event.span(part), step(filter.step_of_op(op, index)));
            visit(PlacedEvent { part, track, span, rank, step, range })?;
        }
    }
    Ok(())
}
