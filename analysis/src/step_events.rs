//! The events of one step of one process, in an order that another run of the same code repeats.

use itertools::Itertools;
use warplens_profile::{Detail, LazyPart, Owner, PYTHON, Span, TrackKind, Window};

use crate::index::{GpuOp, PartIndex, Parts, RangeNames, Store};
use crate::intervals::Seeker;
use crate::{EventRef, Table, names};
use wildmatch::WildMatch;

/// Deeper ranges are left out, and further streams share the last row.
const MAX_ROWS: usize = 5;
const FILLS_STEP: f64 = 0.95;

/// Where a step is, as nearly as a summary tells.
#[derive(Clone)]
pub struct StepBounds<'a> {
    /// On the run's clock. It may be another rank's.
    pub window: Window,
    /// The range that is the step, if one is.
    pub range: Option<&'a str>,
    /// The steps of the run's other loops. Each ends a step, as the next of its own does.
    pub others: Vec<&'a str>,
    /// Without a range, the step is cut at the nearest events of this name.
    pub first: Option<&'a str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepEvents {
    /// In order of launch, since streams interleave by chance.
    pub gpu: Vec<StepEvent>,
    /// Ranges and MPI calls, each before those inside it.
    pub host: Vec<StepEvent>,
    /// On the run's clock.
    pub window: Window,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepEvent {
    pub event: EventRef,
    /// From the start of the step.
    pub window: Window,
    pub name: String,
    pub table: Table,
    pub bytes: Option<u64>,
    /// The range that launched it.
    pub within: Option<String>,
    /// Its stream, or its depth.
    pub row: usize,
}

impl StepEvents {
    /// Of the first of `parts`. It should hold the steps before and after too.
    pub fn of(parts: &[LazyPart], bounds: &StepBounds<'_>) -> StepEvents {
        let store = Store(parts);
        let (outlines, spelled) = store.survey();
        let names = RangeNames::exact(&spelled);
        let parts = Parts::new(store, &outlines, &names, &[]);
        let read = |index: &PartIndex<'_>| {
            let (mut ops, window) = (index.ops.clone(), index.on_own_clock(bounds.window));
            ops.sort_by_key(|op| (op.launch(index.part).start, op.event.window(index.part).start));
            let by_range = bounds.range.and_then(|name| Cut::at_range(index, &ops, window, name, &bounds.others));
            by_range.unwrap_or_else(|| Cut::at_events(index, &ops, window, bounds.first)).events(index)
        };
        parts.all().next().map(|first| parts.with(first, read)).unwrap_or_default()
    }

    /// What the step can be cut at: its GPU work or, without any, its MPI calls.
    pub fn marks(&self) -> impl Iterator<Item = &StepEvent> {
        let calls = self.host.iter().filter(|it| self.gpu.is_empty() && it.table == Table::Mpi);
        self.gpu.iter().chain(calls)
    }
}

/// On the process's own clock.
struct Cut {
    thread: Option<Owner>,
    host: Window,
    ops: Vec<GpuOp>,
    /// Later than the host's start where the host runs ahead: when the GPU was done with the step before.
    gpu_start: i64,
}

impl Cut {
    /// At the instance of the range whose work lies most in `window`.
    fn at_range(index: &PartIndex<'_>, ops: &[GpuOp], window: Window, name: &str, others: &[&str]) -> Option<Cut> {
        let (part, own) = (index.part, instances(index, name));
        let of_loops = others.iter().flat_map(|other| instances(index, other));
        let starts = of_loops.chain(own.clone()).map(|(thread, range)| (thread, range.start)).sorted().collect_vec();
        let instances = own.into_iter().map(|(thread, range)| {
            let later =
                starts[starts.partition_point(|&start| start < (thread, range.end.max(range.start + 1)))..].first();
            let next = later.filter(|it| it.0 == thread).map(|it| it.1);
            (thread, Window::new(range.start, next.unwrap_or(range.end.max(window.end))))
        });
        let before = |time: i64| ops.partition_point(|op| op.launch(part).start < time);
        let overlap = |&(_, host): &(Owner, Window)| {
            let work = ops[before(host.start)..before(host.end)].iter().map(|op| op.event.window(part));
            work.reduce(Window::hull).unwrap_or(host).intersection(window).duration_ns()
        };
        let (thread, host) = instances.max_by_key(overlap).filter(|instance| overlap(instance) > 0)?;
        let (earlier, own) = (&ops[..before(host.start)], &ops[before(host.start)..before(host.end)]);
        let free = earlier.iter().map(|op| op.event.window(part).end).max();
        let first = own.iter().map(|op| op.event.window(part).start).min();
        let gpu_start = free.min(first).map_or(host.start, |time| time.max(host.start));
        Some(Cut { thread: Some(thread), host, ops: own.to_vec(), gpu_start })
    }

    fn at_events(index: &PartIndex<'_>, ops: &[GpuOp], window: Window, first: Option<&str>) -> Cut {
        let part = index.part;
        let mut marks = ops.iter().map(|op| op.event.span(part)).collect_vec();
        if marks.is_empty() {
            marks.extend(part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter()));
        }
        let name = |span: &Span| part.dictionary.name(span.label);
        let starts = marks.iter().filter(|span| Some(name(span)) == first).map(|span| span.start);
        let start = starts.clone().min_by_key(|time| time.abs_diff(window.start)).unwrap_or(window.start);
        let end = start.saturating_add_unsigned(window.duration_ns());
        let end = starts.filter(|&time| time > start).min_by_key(|time| time.abs_diff(end)).unwrap_or(end);
        let own = ops.iter().filter(|op| (start..end).contains(&op.event.window(part).start));
        Cut {
            thread: index.main_thread(),
            host: Window::new(start, end),
            ops: own.copied().collect(),
            gpu_start: start,
        }
    }

    fn events(&self, index: &PartIndex<'_>) -> StepEvents {
        let (gpu, host) = (self.on_gpu(index), self.on_host(index));
        let end = gpu.iter().map(|it| it.window.end.unsigned_abs()).fold(self.host.duration_ns(), u64::max);
        let window = Window::new(self.gpu_start, self.gpu_start.saturating_add_unsigned(end));
        StepEvents { gpu, host, window: index.on_run_clock(window) }
    }

    fn on_gpu(&self, index: &PartIndex<'_>) -> Vec<StepEvent> {
        let part = index.part;
        let streams = self.ops.iter().map(|op| op.event.owner(part)).unique().take(MAX_ROWS).collect_vec();
        let event = |op: &GpuOp| {
            let (stream, span) = (op.event.owner(part), op.event.span(part));
            let path = index.path_finder(op.cause.owner(part))(op.launch(part), &mut Seeker::default());
            StepEvent {
                within: path.map(|path| index.names.get(index.paths.innermost(path)).name.clone()),
                row: streams.iter().position(|&own| own == stream).unwrap_or(MAX_ROWS - 1),
                ..describe(index, (stream, TrackKind::Gpu), span, self.gpu_start)
            }
        };
        self.ops.iter().map(event).collect()
    }

    /// A range around nearly all of it would only take a row.
    fn is_the_step(&self, range: Window) -> bool {
        range.start == self.host.start && range.duration_ns() as f64 >= FILLS_STEP * self.host.duration_ns() as f64
    }

    fn on_host(&self, index: &PartIndex<'_>) -> Vec<StepEvent> {
        let dictionary = &index.part.dictionary;
        let is_shown = |span: &Span| match dictionary.detail(span.label) {
            Detail::Range { domain, .. } => domain.is_none_or(|it| dictionary.string(it) != PYTHON),
            detail => matches!(detail, Detail::Mpi { .. }),
        };
        let tracks = [TrackKind::Ranges, TrackKind::Mpi].into_iter().filter_map(|kind| index.track(self.thread?, kind));
        let spans = tracks.flat_map(|track| track.spans.iter().map(move |span| (track, span)));
        let inside = spans.filter(|(_, span)| self.host.contains(span.window()) && !self.is_the_step(span.window()));
        let inside = inside.filter(|(_, span)| span.start < self.host.end && is_shown(span));
        let (mut events, mut open_until) = (Vec::new(), Vec::new());
        for (track, span) in inside.sorted_by_key(|(_, span)| (span.start, std::cmp::Reverse(span.end))) {
            open_until.retain(|&end| end > span.start);
            if open_until.len() < MAX_ROWS {
                let event = describe(index, (track.owner, track.kind), span, self.host.start);
                events.push(StepEvent { row: open_until.len(), ..event });
                open_until.push(span.end);
            }
        }
        events
    }
}

/// The ranges that a loop's steps are named after, which may be a pattern or hold `N` for a counter.
fn instances(index: &PartIndex<'_>, name: &str) -> Vec<(Owner, Window)> {
    let (dictionary, pattern, folded) = (&index.part.dictionary, WildMatch::new(name), names::without_digits(name));
    let is_meant = |spelled| pattern.matches(spelled) || name.contains('N') && names::without_digits(spelled) == folded;
    let is_meant = dictionary.labels.iter().map(|label| is_meant(dictionary.string(label.name))).collect_vec();
    let spans = index.nests.iter().flat_map(|nest| nest.track.spans.iter().map(|span| (nest.track.owner, span)));
    spans.filter(|(_, span)| is_meant[span.label.index()]).map(|(thread, span)| (thread, span.window())).collect()
}

fn describe(index: &PartIndex<'_>, (owner, kind): (Owner, TrackKind), span: Span, origin: i64) -> StepEvent {
    let detail = index.part.dictionary.detail(span.label);
    StepEvent {
        event: index.event_ref(owner, kind, span.window()),
        window: span.window().shifted(origin.saturating_neg()),
        name: index.part.dictionary.name(span.label).to_owned(),
        table: Table::of_event(detail),
        bytes: detail.bytes(),
        within: None,
        row: 0,
    }
}
