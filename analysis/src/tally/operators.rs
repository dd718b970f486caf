//! PyTorch's operators, each with the GPU time that it launched itself, and not through an operator inside it.

use warplens_profile::{Detail, Dictionary, Label, OPERATORS, Span, TrackKind};

use super::row_tally::{Event, RowKey};
use super::scope::Filter;
use super::tallies::Tallies;
use crate::index::PartIndex;
use crate::numbers::add;
use crate::{Table, names};

pub(super) fn operators(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let (part, mut tallies) = (index.part, Tallies::default());
    let keys: Vec<Option<RowKey>> = part.dictionary.labels.iter().map(|label| key(&part.dictionary, label)).collect();
    if index.ops.is_empty() || keys.iter().all(Option::is_none) {
        return tallies;
    }
    for track in part.tracks_of(TrackKind::Ranges) {
        let mut calls: Vec<(Span, u64)> =
            track.spans.iter().filter(|span| keys[span.label.index()].is_some()).map(|span| (span, 0)).collect();
        let (mut begun, mut open) = (0, Vec::new());
        for op in index.ops_of(track.owner) {
            let launch = op.launch(part);
            while calls.get(begun).is_some_and(|(call, _)| call.start <= launch.start) {
                open.push(begun);
                begun += 1;
            }
            while open.pop_if(|&mut at| calls[at].0.end < launch.end).is_some() {}
            open.last().into_iter().for_each(|&at| add(&mut calls[at].1, op.event.window(part).duration_ns()));
        }
        for (span, gpu_ns) in calls {
            let (label, step) = (span.label.index(), filter.step_of(span.window()));
            let event = Event { span, owner: track.owner, kind: TrackKind::Ranges, step, reached_ns: span.start };
            let tally =
                tallies.row(label, || (Table::Operators, keys[label].clone().unwrap_or_default())).side(step.is_some());
            tally.count(index, event, gpu_ns);
            tally.offer_as_slowest(index, event);
        }
    }
    tallies
}

fn key(dictionary: &Dictionary, label: &Label) -> Option<RowKey> {
    let Detail::Range { domain, payload, .. } = label.detail else { return None };
    let (name, shapes) = match domain.map(|id| dictionary.string(id)) {
        Some(OPERATORS) => (dictionary.string(label.name), payload.map(|id| dictionary.string(id))),
        _ => names::nvtx_operator(dictionary.string(label.name))?,
    };
    Some(RowKey { shapes: shapes.map(str::to_owned), ..RowKey::named(name) })
}
