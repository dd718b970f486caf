//! The tables in which each event counts for one row, by its label alone.

use warplens_profile::{Detail, LabelId, Owner, TrackKind};

use super::row_tally::{Event, RowKey};
use super::scope::Filter;
use super::tallies::Tallies;
use crate::index::PartIndex;
use crate::intervals::Seeker;
use crate::numbers::add_known;
use crate::{Table, measure, names};

/// Kernels, graphs, copies and fills.
pub(super) fn gpu_work(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let (part, mut tallies) = (index.part, Tallies::default());
    let communication = measure::communication(index);
    for (launcher, ops) in index.ops_by_launcher() {
        let (nest, mut seeker) = (index.nest(launcher), Seeker::default());
        for &op in ops {
            let step = filter.step_of_op(op, index);
            let (span, owner) = (op.event.span(part), op.event.owner(part));
            let within = nest.and_then(|nest| index.range_around(nest, op.cause.window(part), &mut seeker));
            let tally = tallies.row(span.label.index(), || key(index, span.label)).side(step.is_some());
            tally.add(index, Event { span, owner, kind: TrackKind::Gpu, step, reached_ns: op.launch(part).start });
            tally.add_variant(span.label, within, 1, span.duration_ns());
            add_known(&mut tally.sums.bytes, part.dictionary.detail(span.label).bytes());
            if let (Some(devices), Owner::Stream(stream)) = (&communication, owner) {
                let device = part.process.streams[stream.index()].device;
                add_known(&mut tally.sums.shared_ns, Some(devices[device.index()].within(span.window())));
            }
        }
    }
    tallies
}

/// API, MPI and OS calls, and offload regions.
pub(super) fn calls(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let (dictionary, mut tallies) = (&index.part.dictionary, Tallies::default());
    for kind in [TrackKind::Api, TrackKind::Mpi, TrackKind::Os, TrackKind::Offload] {
        for track in index.part.tracks_of(kind) {
            let (nest, mut seeker) = (index.nest(track.owner), Seeker::default());
            for span in track.spans.iter() {
                let step = filter.step_of(span.window());
                let tally = tallies.row(span.label.index(), || key(index, span.label)).side(step.is_some());
                tally.add(index, Event { span, owner: track.owner, kind, step, reached_ns: span.start });
                add_known(&mut tally.sums.bytes, dictionary.detail(span.label).bytes());
                if kind == TrackKind::Mpi {
                    let within = nest.and_then(|nest| index.range_around(nest, span.window(), &mut seeker));
                    tally.add_variant(span.label, within, 1, span.duration_ns());
                }
            }
        }
    }
    tallies
}

/// Events known only by their sums. They have no time, so they are in no step or window.
pub(super) fn totals(index: &PartIndex<'_>) -> Tallies {
    let (dictionary, mut tallies) = (&index.part.dictionary, Tallies::default());
    for &total in &index.part.totals {
        let tally = tallies.row(total.label.index(), || key(index, total.label)).side(false);
        tally.durations.totals.push(total);
        let detail = dictionary.detail(total.label);
        add_known(&mut tally.sums.bytes, detail.bytes().map(|each| each.saturating_mul(total.count)));
        if matches!(detail, Detail::Kernel(_)) {
            tally.add_variant(total.label, None, total.count, total.total_ns);
        }
    }
    tallies
}

fn key(index: &PartIndex<'_>, label: LabelId) -> (Table, RowKey) {
    let dictionary = &index.part.dictionary;
    let (name, text) = (dictionary.name(label), |id| dictionary.string(id).to_owned());
    let key = RowKey::named(name);
    match dictionary.detail(label) {
        Detail::Kernel(_) => {
            let communicates = index.communicates(name) && !names::is_communication(name);
            (Table::Kernels, RowKey { routine: Some(names::routine(name)), communicates, ..key })
        }
        Detail::Graph => (Table::Graphs, key),
        Detail::Copy { .. } | Detail::Fill { .. } => (Table::Memory, key),
        Detail::Api => (Table::Api, key),
        Detail::Mpi { .. } => (Table::Mpi, key),
        Detail::Os => (Table::Os, key),
        Detail::Sample { .. } => (Table::Functions, key),
        Detail::Mark { domain } => (Table::Ranges, RowKey { domain: domain.map(text), ..key }),
        Detail::Range { domain, style, .. } => {
            (Table::Ranges, RowKey { domain: domain.map(text), style: Some(style), ..key })
        }
        Detail::Offload { file, line, function, variable, .. } => {
            let location = file.map(text).map(|file| line.map_or(file.clone(), |line| format!("{file}:{line}")));
            (Table::Offload, RowKey { location, routine: function.map(text), variable: variable.map(text), ..key })
        }
    }
}
