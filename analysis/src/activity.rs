//! What each rank's GPU was doing: the breakdown of a step, the ranks' own work, and the overview.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, DeviceId, Label, Owner, Part, Span, Track, TrackKind, Window};

use crate::index::{Outline, PartIndex};
use crate::intervals::Meter;
use crate::numbers::{mean, median_of_others, sum};
use crate::{Breakdown, RankRow, names};

const OVERVIEW_CELLS: usize = 256;
/// A late rank has this many times the others' work, and the excess is this share of its time.
const LATE_WORK_FACTOR: f64 = 1.2;
const LATE_EXCESS_SHARE: f64 = 0.05;

/// In the order in which they claim a moment.
#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Compute,
    Copy,
    Communication,
}

/// One rank over the windows that analysis looks at.
pub(crate) struct RankActivity {
    pub part: u32,
    pub row: RankRow,
    /// Summed over the windows.
    breakdown: Breakdown,
}

/// Without steps: from the first GPU work to the last or, without a GPU, between MPI's start and end.
pub(crate) fn active_window(index: &PartIndex<'_>) -> Option<Window> {
    let on_gpu = index.part.tracks_of(TrackKind::Gpu).filter_map(|track| track.spans.extent()).reduce(Window::hull);
    on_gpu.or_else(|| {
        let window = index.part.extent()?.intersection(mpi_lifetime(index));
        Some(Window::new(window.start, window.end.max(window.start)))
    })
}

/// From the end of `MPI_Init` to the start of `MPI_Finalize`. It has no end where the trace lacks that call.
pub(crate) fn mpi_lifetime(index: &PartIndex<'_>) -> Window {
    let part = index.part;
    let mpi_call = |prefix: &str| {
        let mut calls = part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter());
        calls.find(|call| part.dictionary.name(call.label).starts_with(prefix))
    };
    let start = mpi_call("MPI_Init").map_or(i64::MIN, |call| call.end);
    Window::new(start, mpi_call("MPI_Finalize").map_or(i64::MAX, |call| call.start))
}

/// The GPUs that a process used, each as its tracks.
pub(crate) fn gpus<'a>(part: &'a Part) -> Vec<(DeviceId, Vec<&'a Track>)> {
    let device_of = |track: &'a Track| match track.owner {
        Owner::Stream(stream) => Some((part.process.streams[stream.index()].device, track)),
        Owner::Thread(_) => None,
    };
    part.tracks.iter().filter_map(device_of).into_group_map().into_iter().sorted_by_key(|&(device, _)| device).collect()
}

/// The events of several tracks, in order of start.
pub(crate) fn in_order<'a>(tracks: impl IntoIterator<Item = &'a Track>) -> impl Iterator<Item = (&'a Track, Span)> {
    let events = |track: &'a Track| track.spans.iter().map(move |span| (track, span));
    tracks.into_iter().map(events).kmerge_by(|a, b| a.1.start < b.1.start)
}

/// The sum over a rank's `windows`. `None` if it has none. `has_gpu` is whether any rank used one.
pub(crate) fn of_part(index: &PartIndex<'_>, windows: &[Window], has_gpu: bool) -> Option<Breakdown> {
    index.rank.filter(|_| !windows.is_empty())?;
    Some(if has_gpu { on_gpus(index, windows) } else { on_host(index, windows) })
}

/// Each rank over its `windows`, most work first. All lists have an entry for each part.
pub(crate) fn of_ranks(outlines: &[Outline], windows: &[Vec<Window>], sums: &[Option<Breakdown>]) -> Vec<RankActivity> {
    let has_gpu = outlines.iter().any(|outline| !outline.gpus.is_empty());
    let by_rank = outlines.iter().sorted_by_key(|outline| outline.rank);
    let nodes = by_rank.filter_map(|outline| outline.rank.and(outline.process.node)).unique();
    let nodes: FxHashMap<u32, u32> = nodes.zip(0..).collect();
    let measure = |(part, outline): (usize, &Outline)| {
        let (rank, breakdown, windows) = (outline.rank?, sums[part]?, &windows[part]);
        let row = RankRow {
            rank,
            node: outline.process.node.map(|node| nodes[&node]),
            steps: windows.len() as u32,
            elapsed_ns: breakdown.total_ns as u64,
            work_ns: (breakdown.compute_ns + breakdown.copy_ns) as u64,
            wait_ns: (breakdown.communication_ns + breakdown.hidden_communication_ns) as u64,
            late: false,
        };
        Some(RankActivity { part: part as u32, row, breakdown })
    };
    let mut ranks: Vec<RankActivity> = outlines.iter().enumerate().filter_map(measure).collect();
    ranks.sort_by(|a, b| b.row.work_a_step_ns().total_cmp(&a.row.work_a_step_ns()).then(a.row.rank.cmp(&b.row.rank)));

    let ascending: Vec<f64> = ranks.iter().rev().map(|rank| rank.row.work_a_step_ns()).collect();
    // Without communication no rank waits for another, and on the host all of its time counts as work.
    let communicates = ranks.len() > 1 && (has_gpu || ranks.iter().any(|rank| rank.row.wait_ns > 0));
    for (at, row) in ranks.iter_mut().rev().map(|rank| &mut rank.row).enumerate().filter(|_| communicates) {
        let (own, others) = (ascending[at], median_of_others(&ascending, at));
        let step_ns = row.elapsed_ns as f64 / f64::from(row.steps);
        row.late = own > LATE_WORK_FACTOR * others && own - others >= LATE_EXCESS_SHARE * step_ns;
    }
    ranks
}

/// One window of the average rank.
pub(crate) fn breakdown(ranks: &[RankActivity]) -> Option<Breakdown> {
    let windows: f64 = ranks.iter().map(|rank| f64::from(rank.row.steps)).sum();
    (!ranks.is_empty()).then(|| sum_divided(&ranks.iter().map(|rank| rank.breakdown).collect::<Vec<_>>(), windows))
}

fn sum_divided(all: &[Breakdown], divisor: f64) -> Breakdown {
    let figure = |of: fn(&Breakdown) -> f64| all.iter().map(of).sum::<f64>() / divisor;
    Breakdown {
        has_gpu: all.iter().any(|one| one.has_gpu),
        total_ns: figure(|one| one.total_ns),
        compute_ns: figure(|one| one.compute_ns),
        copy_ns: figure(|one| one.copy_ns),
        communication_ns: figure(|one| one.communication_ns),
        idle_ns: figure(|one| one.idle_ns),
        ready_ns: figure(|one| one.ready_ns),
        hidden_copy_ns: figure(|one| one.hidden_copy_ns),
        hidden_communication_ns: figure(|one| one.hidden_communication_ns),
    }
}

fn on_host(index: &PartIndex<'_>, windows: &[Window]) -> Breakdown {
    let all = on_tracks(index, &[], windows);
    Breakdown { has_gpu: false, compute_ns: all.idle_ns, idle_ns: 0.0, ..all }
}

/// The mean over the GPUs that a process kept at work.
fn on_gpus(index: &PartIndex<'_>, windows: &[Window]) -> Breakdown {
    let mut each: Vec<Breakdown> =
        gpus(index.part).iter().map(|(_, tracks)| on_tracks(index, tracks, windows)).collect();
    let works = |gpu: &Breakdown| gpu.compute_ns + gpu.copy_ns > 0.0;
    if each.iter().any(works) {
        each.retain(works);
    }
    if each.is_empty() { on_tracks(index, &[], windows) } else { sum_divided(&each, each.len() as f64) }
}

fn on_tracks(index: &PartIndex<'_>, gpu_tracks: &[&Track], windows: &[Window]) -> Breakdown {
    let dictionary = &index.part.dictionary;
    let activity = |label: &Label| match label.detail {
        Detail::Mpi { .. } => Activity::Communication,
        Detail::Kernel(_) if index.communicates(dictionary.string(label.name)) => Activity::Communication,
        Detail::Kernel(_) if names::is_runtime_copy(dictionary.string(label.name)) => Activity::Copy,
        Detail::Copy { .. } | Detail::Fill { .. } => Activity::Copy,
        _ => Activity::Compute,
    };
    let activities: Vec<Activity> = dictionary.labels.iter().map(activity).collect();
    let [mut compute, mut copy, mut communication, mut work, mut any] = [(); 5].map(|()| Meter::new(windows));
    for (_, span) in in_order(gpu_tracks.iter().copied().chain(index.part.tracks_of(TrackKind::Mpi))) {
        let activity = activities[span.label.index()];
        match activity {
            Activity::Compute => compute.add(span.window()),
            Activity::Copy => copy.add(span.window()),
            Activity::Communication => communication.add(span.window()),
        };
        if activity != Activity::Communication {
            work.add(span.window());
        }
        any.add(span.window());
    }
    let [compute, copy, communication, work, any] =
        [compute, copy, communication, work, any].map(|meter| meter.total_ns() as f64);
    let total_ns = sum(windows.iter().map(|window| window.duration_ns())) as f64;
    Breakdown {
        has_gpu: true,
        total_ns,
        compute_ns: compute,
        copy_ns: work - compute,
        communication_ns: any - work,
        idle_ns: total_ns - any,
        ready_ns: 0.0,
        hidden_copy_ns: copy - (work - compute),
        hidden_communication_ns: communication - (any - work),
    }
}

/// See [`crate::Summary::overview`].
pub(crate) struct Overview {
    extent: Window,
    /// The events that count as busy.
    kind: TrackKind,
}

impl Overview {
    pub fn new(outlines: &[Outline], extent: Window) -> Overview {
        let kinds =
            [TrackKind::Gpu, TrackKind::Samples, TrackKind::Ranges, TrackKind::Api, TrackKind::Mpi, TrackKind::Offload];
        let kind = kinds.into_iter().find(|kind| outlines.iter().any(|outline| outline.kinds.contains(kind)));
        Overview { extent, kind: kind.unwrap_or(TrackKind::Os) }
    }

    /// `None` for a part without such events.
    pub fn busy_shares(&self, index: &PartIndex<'_>) -> Option<Vec<f64>> {
        index.part.tracks_of(self.kind).next()?;
        let (start, ns) = (self.extent.start, self.extent.duration_ns() as f64);
        let edge = |cell: usize| start.saturating_add((ns * cell as f64 / OVERVIEW_CELLS as f64) as i64);
        let cells: Vec<Window> =
            (0..OVERVIEW_CELLS).map(|cell| index.on_own_clock(Window::new(edge(cell), edge(cell + 1)))).collect();
        let mut meter = Meter::new(&cells);
        for (_, span) in in_order(index.part.tracks_of(self.kind)) {
            meter.add(span.window());
        }
        Some(
            meter
                .covered_ns
                .iter()
                .zip(&cells)
                .map(|(&ns, cell)| ns as f64 / cell.duration_ns().max(1) as f64)
                .collect(),
        )
    }

    pub fn finish(self, parts: &[Vec<f64>]) -> Vec<u8> {
        (0..OVERVIEW_CELLS).map(|cell| (mean(parts.iter().map(|shares| shares[cell])) * 255.0).ceil() as u8).collect()
    }
}
