//! How long a rank's GPUs were busy with work whose time they alone decide.

use itertools::Itertools;
use warplens_profile::{CopyDirection, Detail, Label, Owner, Span};

use crate::index::{GpuOp, PartIndex};
use crate::intervals::{BusyTime, Coverage};
use crate::tally::Scope;
use crate::{OnRank, Segments, activity};

#[derive(Default)]
pub(super) struct GpuUse {
    /// The sum of the work's durations, and the time in which any of it ran.
    sum_ns: f64,
    busy_ns: f64,
    pub busiest: Option<OnRank>,
}

impl GpuUse {
    pub fn of(index: &PartIndex<'_>, rank: u32, scope: Scope<'_>, steps: usize) -> GpuUse {
        let (part, mut filter) = (index.part, scope.filter_or_all(index));
        let is_on_device = |label: &Label| match label.detail {
            Detail::Kernel(_) => !index.communicates(part.dictionary.string(label.name)),
            Detail::Copy { direction: CopyDirection::HostToDevice | CopyDirection::DeviceToHost, .. } => false,
            Detail::Copy { pageable, .. } => pageable != Some(true),
            _ => true,
        };
        let counts: Vec<bool> = part.dictionary.labels.iter().map(is_on_device).collect();
        let (mut busy, mut sums) = (BusyTime::new(part.process.devices.len()), vec![0.0; steps]);
        let launchers = index.ops_by_launcher().map(|(_, ops)| ops.iter().copied());
        for op in launchers.kmerge_by(|a: &GpuOp, b: &GpuOp| a.cause.window(part).start < b.cause.window(part).start) {
            let span = op.event.span(part);
            let step = counts[span.label.index()].then(|| filter.step_of_op(op, index)).flatten();
            if let (Some(step), Owner::Stream(stream)) = (step, op.event.owner(part)) {
                sums[step as usize] += span.duration_ns() as f64;
                busy.add(part.process.streams[stream.index()].device.index(), span.window());
            }
        }
        let (sum_ns, busy_ns) = (sums.iter().sum::<f64>(), busy.total_ns());
        let ns = Segments::of((0..).zip(sums), steps).times(busy_ns / sum_ns.max(1.0));
        GpuUse { sum_ns, busy_ns, busiest: Some(OnRank { rank, ns }) }
    }

    pub fn absorb(&mut self, other: GpuUse) {
        (self.sum_ns, self.busy_ns) = (self.sum_ns + other.sum_ns, self.busy_ns + other.busy_ns);
        self.busiest = OnRank::busier(self.busiest.take(), other.busiest);
    }

    pub fn overlap(&self) -> f64 {
        1.0 - self.busy_ns.max(1.0) / self.sum_ns.max(1.0)
    }
}

/// For each of a process's devices, when a communication kernel ran on it. `None` if none ran.
pub(crate) fn communication(index: &PartIndex<'_>) -> Option<Vec<Coverage>> {
    let dictionary = &index.part.dictionary;
    let labels = dictionary
        .labels
        .iter()
        .map(|label| matches!(label.detail, Detail::Kernel(_)) && index.communicates(dictionary.string(label.name)));
    let is_communication = Some(labels.collect::<Vec<bool>>()).filter(|labels| labels.contains(&true))?;
    let mut devices: Vec<Coverage> = index.part.process.devices.iter().map(|_| Coverage::default()).collect();
    for (device, tracks) in activity::gpus(index.part) {
        let spans = activity::in_order(tracks).map(|(_, span)| span);
        devices[device.index()] =
            Coverage::new(spans.filter(|span| is_communication[span.label.index()]).map(Span::window));
    }
    Some(devices)
}
