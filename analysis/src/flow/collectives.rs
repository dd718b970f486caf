//! The collectives of MPI, and the kernels that communicate, over the whole trace: their bytes, time and bandwidth.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use warplens_profile::{Detail, DeviceId, Group, Label, Owner, SizedCall, Span, TrackKind, TransferKind, Window};

use crate::index::PartIndex;
use crate::intervals::Coverage;
use crate::names::{self, MpiRole};
use crate::numbers::{add, add_known};
use crate::{Run, activity};

/// NCCL launches the kernel of some calls before they, or the group around them, end. This allows for the group.
const LAUNCH_DELAY_NS: i64 = 1_000_000;

/// Sums over all ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Collective {
    pub name: String,
    pub count: u64,
    /// What each rank put in.
    pub bytes: Option<u64>,
    /// `None` if only its calls were recorded, and not their kernels.
    pub total_ns: Option<u64>,
    /// The part in which the rank's GPU did no other work.
    pub exposed_ns: Option<u64>,
    /// As nccl-tests define it, so that it can be held against a link's speed.
    pub bus_bytes_per_second: Option<f64>,
}

#[derive(Default)]
pub(crate) struct CollectiveSums(BTreeMap<String, (Collective, BTreeMap<Group, Traffic>)>);

/// The bytes and the time of the calls of which both are known.
type Traffic = (u64, u64);

impl CollectiveSums {
    pub fn of(index: &PartIndex<'_>) -> CollectiveSums {
        let dictionary = &index.part.dictionary;
        let communicates = |label: &Label| match label.detail {
            Detail::Kernel(_) => index.communicates(dictionary.string(label.name)),
            Detail::Mpi { .. } => MpiRole::of(dictionary.string(label.name)) == MpiRole::Collective,
            _ => false,
        };
        let communicates: Vec<bool> = dictionary.labels.iter().map(communicates).collect();
        let is_wanted = |span: &Span| communicates[span.label.index()];
        let on = |gpu: Option<DeviceId>| {
            let streams =
                index.part.tracks_of(TrackKind::Gpu).filter(|it| gpu.is_none() || gpu_of(index, it.owner) == gpu);
            let work = activity::in_order(streams).map(|(_, span)| span);
            Coverage::new(work.filter(|span| !is_wanted(span)).map(Span::window))
        };
        // An MPI call is of no one GPU.
        let mut working: FxHashMap<Option<DeviceId>, Coverage> = FxHashMap::default();
        let mut time = |gpu, window: Window| {
            let hidden_ns = working.entry(gpu).or_insert_with(|| on(gpu)).within(window);
            [window.duration_ns(), window.duration_ns() - hidden_ns]
        };
        let mut sums = CollectiveSums::default();
        if communicates.contains(&true) || !index.part.communication.sized_calls.is_empty() {
            sums.add_kernels(index, is_wanted, &mut time);
            sums.add_mpi(index, is_wanted, |window| time(None, window));
        }
        sums
    }

    fn add_kernels(
        &mut self,
        index: &PartIndex<'_>,
        is_wanted: impl Fn(&Span) -> bool,
        mut time: impl FnMut(Option<DeviceId>, Window) -> [u64; 2],
    ) {
        let (part, sized) = (index.part, &index.part.communication.sized_calls);
        let calls = sized.iter().flat_map(|(name, calls)| calls.iter().map(move |call| (name.as_str(), call)));
        let (kernels, ranges): (Vec<_>, Vec<_>) = calls.partition(|(_, call)| call.is_kernel);
        let mut by_kernel = kernels.into_iter().into_group_map_by(|it| (it.1.window.start, it.1.window.end));
        let mut ranges = ranges.into_iter().sorted_by_key(|(_, call)| call.window.start).peekable();
        let mut titles = FxHashMap::default();

        let ops = index.ops.iter().map(|op| (op.launch(part).start, op.event.span(part), op.event.owner(part)));
        let ops = ops.filter(|(_, span, _)| is_wanted(span) || by_kernel.contains_key(&(span.start, span.end)));
        for (launched_ns, span, stream) in ops.sorted_by_key(|&(launched_ns, ..)| launched_ns) {
            let mut own: Vec<_> = ranges.peeking_take_while(|(_, call)| call.window.start <= launched_ns).collect();
            let is_long_over =
                |(_, call): &mut (&str, &SizedCall)| call.window.end.saturating_add(LAUNCH_DELAY_NS) < launched_ns;
            own.extract_if(.., is_long_over).for_each(|(name, call)| self.add_sized(name, call, None));
            own.extend(by_kernel.get_mut(&(span.start, span.end)).and_then(Vec::pop));
            // The calls of a group share one kernel.
            let each = time(gpu_of(index, stream), span.window()).map(|ns| ns / own.len().max(1) as u64);
            own.iter().for_each(|(name, call)| self.add_sized(name, call, Some(each)));
            if own.is_empty() {
                let title =
                    titles.entry(span.label).or_insert_with(|| names::routine(part.dictionary.name(span.label)));
                self.add(title, 1, None, Some(each));
            }
        }
        ranges.for_each(|(name, call)| self.add_sized(name, call, None));
    }

    fn add_sized(&mut self, name: &str, call: &SizedCall, time: Option<[u64; 2]>) {
        self.add(name, call.count, Some(call.bytes), time);
        time.into_iter().for_each(|[ns, _]| self.add_traffic(name, call.group, (call.bytes, ns)));
    }

    fn add_mpi(
        &mut self,
        index: &PartIndex<'_>,
        is_wanted: impl Fn(&Span) -> bool,
        mut time: impl FnMut(Window) -> [u64; 2],
    ) {
        let (dictionary, own) = (&index.part.dictionary, &index.part.communication);
        for call in index.part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter()).filter(is_wanted) {
            let (name, posted) =
                (dictionary.name(call.label), own.transfers.partition_point(|it| it.posted_ns < call.start));
            let transfer = own
                .transfers
                .get(posted)
                .filter(|it| it.posted_ns == call.start && it.kind == TransferKind::Collective);
            let ranks = transfer.and_then(|it| own.communicators[it.communicator as usize].size);
            let sizes = transfer
                .zip(dictionary.detail(call.label).bytes())
                .map(|(it, both)| [it.bytes, both.saturating_sub(it.bytes)]);
            let bytes = sizes.zip(ranks).map(|(sizes, ranks)| own_mpi_bytes(name, sizes, ranks.into()));
            let wait = transfer.and_then(|it| it.completed).filter(|&wait| wait != call.window());
            let ([ns, exposed_ns], [more_ns, more_exposed_ns]) = (time(call.window()), wait.map_or([0, 0], &mut time));
            self.add(name, 1, bytes, Some([ns.saturating_add(more_ns), exposed_ns.saturating_add(more_exposed_ns)]));
            // Between a call that does not block and its wait, the transfer may have gone on or not.
            if let Some((bytes, ranks)) = bytes.zip(ranks).filter(|_| wait.is_none() && !name.starts_with("MPI_I")) {
                self.add_traffic(name, Group::Of(ranks), (bytes, ns));
            }
        }
    }

    fn add(&mut self, name: &str, count: u64, bytes: Option<u64>, time: Option<[u64; 2]>) {
        let more = Collective {
            count,
            bytes,
            total_ns: time.map(|it| it[0]),
            exposed_ns: time.map(|it| it[1]),
            ..Collective::default()
        };
        self.row(name).0.absorb(&more);
    }

    fn add_traffic(&mut self, name: &str, group: Group, (bytes, ns): Traffic) {
        let traffic = self.row(name).1.entry(group).or_default();
        *traffic = (traffic.0.saturating_add(bytes), traffic.1.saturating_add(ns));
    }

    fn row(&mut self, name: &str) -> &mut (Collective, BTreeMap<Group, Traffic>) {
        self.0.entry(name.to_owned()).or_default()
    }

    pub fn absorb(&mut self, other: CollectiveSums) {
        for (name, (row, groups)) in other.0 {
            self.row(&name).0.absorb(&row);
            groups.into_iter().for_each(|(group, traffic)| self.add_traffic(&name, group, traffic));
        }
    }

    pub fn finish(self, run: &Run) -> Vec<Collective> {
        let finish = |(name, (row, groups)): (String, (Collective, BTreeMap<Group, Traffic>))| {
            let on_bus = |(group, (bytes, ns)): (Group, Traffic)| {
                let ranks = match group {
                    Group::Of(ranks) => ranks,
                    Group::All => run.world_size.unwrap_or(run.rank_count),
                    Group::Unknown => return None,
                };
                Some((bytes as f64 * bus_factor(&name, ranks.into()).filter(|_| ranks > 1)?, ns as f64))
            };
            let traffic = groups.into_iter().filter_map(on_bus).reduce(|a, b| (a.0 + b.0, a.1 + b.1));
            let bus_bytes_per_second = traffic.filter(|&(_, ns)| ns > 0.0).map(|(bytes, ns)| bytes * 1e9 / ns);
            Collective { name, bus_bytes_per_second, ..row }
        };
        self.0.into_iter().map(finish).sorted_by_key(|row| std::cmp::Reverse((row.total_ns, row.bytes))).collect()
    }
}

impl Collective {
    fn absorb(&mut self, other: &Collective) {
        add(&mut self.count, other.count);
        add_known(&mut self.bytes, other.bytes);
        add_known(&mut self.total_ns, other.total_ns);
        add_known(&mut self.exposed_ns, other.exposed_ns);
    }
}

fn gpu_of(index: &PartIndex<'_>, owner: Owner) -> Option<DeviceId> {
    if let Owner::Stream(stream) = owner { Some(index.part.process.streams[stream.index()].device) } else { None }
}

fn is_operation(name: &str, words: &[&str]) -> bool {
    let plain = name.to_ascii_lowercase().replace('_', "");
    words.iter().any(|word| plain.contains(word))
}

/// What crosses a rank's link for each byte that it puts in.
fn bus_factor(name: &str, ranks: f64) -> Option<f64> {
    let is = |words: &[&str]| is_operation(name, words);
    Some(match () {
        () if is(&["allreduce"]) => 2.0 * (ranks - 1.0) / ranks,
        // NCCL's own ranges state the size for one peer.
        () if is(&["allgather", "ncclreducescatter", "ncclalltoall"]) => ranks - 1.0,
        () if is(&["reducescatter", "alltoall"]) => (ranks - 1.0) / ranks,
        () if is(&["broadcast", "bcast", "reduce", "send", "recv"]) => 1.0,
        () => return None,
    })
}

/// The size of a rank's own buffer. nsys counts it once for each rank that gets it, with the rank itself unless in place.
fn own_mpi_bytes(name: &str, [sent, received]: [u64; 2], ranks: u64) -> u64 {
    if is_operation(name, &["allreduce", "allgather"]) {
        let ways = [8, 4, 1].into_iter().cartesian_product([ranks.max(1), ranks.max(2) - 1]);
        ways.filter(|(element, copies)| sent.is_multiple_of(element * copies))
            .map(|(_, copies)| sent / copies)
            .next()
            .unwrap_or(sent)
    } else if is_operation(name, &["bcast", "mpiscatter", "mpiiscatter"]) {
        received
    } else {
        sent
    }
}
