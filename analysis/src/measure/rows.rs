//! How the large rows went through the run: step by step, or call by call.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Label, Owner, Span, TrackKind};

use super::{Directions, Measured, OnRank, Series, Timing};
use crate::index::{GpuOp, NameId, PartIndex, RangeName};
use crate::intervals::{BusyTime, Coverage};
use crate::steps::Found;
use crate::tally::{Filter, Scope};
use crate::{Row, RowId, RowRef, Table, Tables, activity, names};

const TABLES: [Table; 5] = [Table::Kernels, Table::Graphs, Table::Memory, Table::Ranges, Table::Mpi];
/// A row is large if it has this share of the largest of its table, and is among the first so many.
const LARGE_SHARE: f64 = 0.01;
const MAX_LARGE_ROWS: usize = 48;

/// The rows to follow. Each has a slot, and the slot after the last is for the small device rows together.
pub(super) struct Chosen {
    large: Vec<RowRef>,
    slots: FxHashMap<RowRef, Slot>,
    /// Of the slots, those whose time is the device's.
    on_device: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Slot {
    number: usize,
    is_on_device: bool,
}

pub(super) struct Rank {
    number: u32,
    /// One for each slot.
    rows: Vec<Measured>,
    gpu: GpuUse,
}

struct GpuUse {
    /// The time in which any device work ran.
    busy_ns: f64,
    /// For each slot, its time on the device, and the part of that beside communication kernels.
    own_ns: Vec<f64>,
    shared_ns: Vec<f64>,
}

impl Chosen {
    pub fn for_steps(steady: &Tables, directions: &Directions) -> Chosen {
        Chosen::new(steady, directions, |_| true)
    }

    pub fn for_calls(whole: &Tables, directions: &Directions) -> Chosen {
        Chosen::new(whole, directions, |table| !matches!(table, Table::Ranges | Table::Mpi))
    }

    /// Each large row's time in each steady step.
    pub fn by_step(&self, index: &PartIndex<'_>, found: &Found) -> Option<Rank> {
        let steps = Some(found.steady[index.number as usize].host.len()).filter(|&steps| steps > 0)?;
        let mut sums = vec![vec![(0u32, 0f32); steps]; self.large.len() + 1];
        let gpu = self.visit(index, Scope::Steady(&found.steady).filter(index), |slot, step, ns| {
            let (calls, sum_ns) = &mut sums[slot][step as usize];
            (*calls, *sum_ns) = (calls.saturating_add(1), *sum_ns + ns as f32);
        });
        let rows = sums.par_iter().map(|sums| over_steps(sums, found.steps.warm_up)).collect();
        Some(Rank { number: index.rank?, rows, gpu })
    }

    /// Each large GPU row's total, as a series over its calls. None is an outlier, since one call can be all the work.
    pub fn by_call(&self, index: &PartIndex<'_>) -> Rank {
        let mut durations = vec![Vec::<f32>::new(); self.large.len() + 1];
        let gpu = self.visit(index, Filter::All, |slot, _, ns| durations[slot].push(ns as f32));
        let total = |durations: Vec<f32>| {
            let scaled: Vec<f64> = durations.iter().map(|&ns| f64::from(ns) * durations.len() as f64).collect();
            Measured { ns: Series::of(&scaled), ..Measured::default() }
        };
        Rank { number: index.rank.unwrap_or(0), rows: durations.into_iter().map(total).collect(), gpu }
    }

    fn new(tables: &Tables, directions: &Directions, is_wanted: impl Fn(Table) -> bool) -> Chosen {
        let (mut large, mut small) = (Vec::new(), Vec::new());
        for table in TABLES.into_iter().filter(|&table| is_wanted(table)) {
            let rows = tables.rows(table);
            for (place, row) in rows.iter().enumerate() {
                let is_large = place < MAX_LARGE_ROWS && row.total_ns as f64 >= LARGE_SHARE * rows[0].total_ns as f64;
                let entry = (RowRef { table, id: row.id() }, directions.is_on_device(table, row));
                if is_large { &mut large } else { &mut small }.push(entry);
            }
        }
        let own = large.iter().enumerate().map(|(number, &(row, is_on_device))| (row, Slot { number, is_on_device }));
        let together = Slot { number: large.len(), is_on_device: true };
        let slots = own.chain(small.iter().filter(|(_, is_on_device)| *is_on_device).map(|&(row, _)| (row, together)));
        Chosen {
            slots: slots.collect(),
            on_device: large.iter().map(|&(_, is_on_device)| is_on_device).chain([true]).collect(),
            large: large.iter().map(|&(row, _)| row).collect(),
        }
    }

    /// Gives `add` the slot, the step and the duration of each event that has both.
    fn visit(&self, index: &PartIndex<'_>, mut filter: Filter<'_>, mut add: impl FnMut(usize, u32, u64)) -> GpuUse {
        let (part, slots) = (index.part, self.slots_of_labels(index));
        let has_host_rows = self.large.iter().any(|row| matches!(row.table, Table::Ranges | Table::Mpi));
        for track in part.tracks_of(TrackKind::Ranges).chain(part.tracks_of(TrackKind::Mpi)).filter(|_| has_host_rows) {
            for span in track.spans.iter() {
                let Some(slot) = slots[span.label.index()] else { continue };
                filter.step_of(span.window()).into_iter().for_each(|step| add(slot.number, step, span.duration_ns()));
            }
        }

        let (communication, mut busy) = (communication(index), BusyTime::new(part.process.devices.len()));
        let [mut own_ns, mut shared_ns] = [(); 2].map(|()| vec![0.0; self.large.len() + 1]);
        let launchers = index.ops_by_launcher().map(|(_, ops)| ops.iter().copied());
        for op in launchers.kmerge_by(|a: &GpuOp, b: &GpuOp| a.cause.window(part).start < b.cause.window(part).start) {
            let span = op.event.span(part);
            let Some((slot, step)) = slots[span.label.index()].zip(filter.step_of_op(op, index)) else { continue };
            add(slot.number, step, span.duration_ns());
            if let (true, Owner::Stream(stream)) = (slot.is_on_device, op.event.owner(part)) {
                let device = part.process.streams[stream.index()].device.index();
                own_ns[slot.number] += span.duration_ns() as f64;
                shared_ns[slot.number] += communication[device].within(span.window()) as f64;
                busy.add(device, span.window());
            }
        }
        GpuUse { busy_ns: busy.total_ns(), own_ns, shared_ns }
    }

    fn slots_of_labels(&self, index: &PartIndex<'_>) -> Vec<Option<Slot>> {
        let (dictionary, of_labels) = (&index.part.dictionary, &index.names.of_labels[index.number as usize]);
        let slot = |table, id| self.slots.get(&RowRef { table, id }).copied();
        let of_range = |range: &RangeName| {
            let RangeName { name, domain, style } = range.clone();
            slot(Table::Ranges, Row { name, domain, style: Some(style), ..Row::default() }.id())
        };
        let of_ranges: Vec<Option<Slot>> = index.names.names.iter().map(of_range).collect();
        let of_label = |(label, range): (&Label, &Option<NameId>)| {
            let table = match label.detail {
                Detail::Kernel(_) => Table::Kernels,
                Detail::Graph => Table::Graphs,
                Detail::Copy { .. } | Detail::Fill { .. } => Table::Memory,
                Detail::Mpi { .. } => Table::Mpi,
                _ => return of_ranges[(*range)? as usize],
            };
            slot(table, RowId::of(dictionary.string(label.name)))
        };
        dictionary.labels.iter().zip(of_labels).map(of_label).collect()
    }

    pub fn timing(&self, ranks: &[Rank]) -> Timing {
        let of_slot = |slot: usize| {
            let (each, count) = (ranks.iter().map(|rank| &rank.rows[slot]), ranks.len() as f64);
            let ns = Series::sum(each.clone().map(|row| &row.ns), count);
            let by_call: Option<Vec<&(Series, Series)>> = each.map(|row| row.by_call.as_ref()).collect();
            let by_call = by_call.map(|all| {
                (Series::sum(all.iter().map(|own| &own.0), count), Series::sum(all.iter().map(|own| &own.1), count))
            });
            let busiest = busiest(ranks, |rank| rank.rows[slot].ns.clone()).filter(|_| self.on_device[slot]);
            let shared_ns: f64 = ranks.iter().map(|rank| rank.gpu.shared_ns[slot]).sum();
            let all_ns: f64 = ranks.iter().map(|rank| rank.gpu.own_ns[slot]).sum();
            Measured { ns, by_call, busiest, shared: (shared_ns / all_ns.max(1.0)) as f32 }
        };
        let busy = |rank: &Rank| {
            let rows = rank.rows.iter().zip(&self.on_device).filter(|(_, is_on_device)| **is_on_device);
            Series::sum(rows.map(|(row, _)| &row.ns), rank.gpu.sum_ns().max(1.0) / rank.gpu.busy_ns.max(1.0))
        };
        let [sum_ns, busy_ns] = [GpuUse::sum_ns, |gpu: &GpuUse| gpu.busy_ns]
            .map(|figure| ranks.iter().map(|rank| figure(&rank.gpu)).sum::<f64>().max(1.0));
        Timing {
            overlap: 1.0 - busy_ns / sum_ns,
            busiest: busiest(ranks, busy),
            // Totals without timestamps have rows, but no events.
            rows: self.large.iter().copied().zip((0..).map(of_slot)).filter(|(_, row)| row.ns.count() > 0).collect(),
            ..Timing::default()
        }
    }
}

/// `sums` are the calls and the time in each step.
fn over_steps(sums: &[(u32, f32)], first: u32) -> Measured {
    let by_call = (!sums.iter().map(|&(calls, _)| calls).all_equal()).then(|| {
        let each = sums.iter().filter(|&&(calls, _)| calls > 0).map(|&(calls, ns)| f64::from(ns) / f64::from(calls));
        (Series::usual(sums.iter().map(|&(calls, _)| calls.into()).collect(), first), Series::usual(each.collect(), 0))
    });
    Measured {
        ns: Series::usual(sums.iter().map(|&(_, ns)| ns.into()).collect(), first),
        by_call,
        ..Measured::default()
    }
}

impl GpuUse {
    fn sum_ns(&self) -> f64 {
        self.own_ns.iter().sum()
    }
}

fn busiest(ranks: &[Rank], figure: impl Fn(&Rank) -> Series) -> Option<OnRank> {
    let each = ranks.iter().filter(|_| ranks.len() > 1).map(|rank| OnRank { rank: rank.number, ns: figure(rank) });
    each.map(|own| (own.ns.mean(), own)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, own)| own)
}

/// For each of a process's devices, when a communication kernel ran on it.
fn communication(index: &PartIndex<'_>) -> Vec<Coverage> {
    let dictionary = &index.part.dictionary;
    let labels = dictionary.labels.iter().map(|label| {
        matches!(label.detail, Detail::Kernel(_)) && names::is_communication(dictionary.string(label.name))
    });
    let is_communication: Vec<bool> = labels.collect();
    let mut devices: Vec<Coverage> = index.part.process.devices.iter().map(|_| Coverage::default()).collect();
    for (device, tracks) in activity::gpus(index).into_iter().filter(|_| is_communication.contains(&true)) {
        let spans = activity::in_order(tracks).map(|(_, span)| span);
        devices[device.index()] =
            Coverage::new(spans.filter(|span| is_communication[span.label.index()]).map(Span::window));
    }
    devices
}
