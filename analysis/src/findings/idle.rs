//! The gaps in which a GPU had nothing to do, and what the host did in them.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use warplens_profile::{CopyDirection, Detail, DeviceId, LabelId, Owner, Part, Track, TrackKind, Window};

use super::{Evidence, Finding, FindingKind, HostTime};
use crate::index::{NameId, Outline, PartIndex, Parts};
use crate::intervals::{Coverage, Frontier, Meter, Seeker};
use crate::numbers::add;
use crate::{Place, Table, activity, names};

/// A gap this short, after GPU work this short, is the price of launching.
const LAUNCH_GAP_NS: u64 = 100_000;
const SHORT_WORK_NS: u64 = 50_000;
/// Some idle time is in every run, so it takes more than other findings to be worth a look.
const MIN_IDLE_SHARE: f64 = 0.05;
const MAX_OTHER_THREADS: usize = 3;

#[derive(Clone, Copy, Default)]
struct Gaps {
    count: u64,
    total_ns: u64,
    /// The longest gap's time, and where it is.
    longest: Option<(u64, Place)>,
}

/// What the launching thread was doing.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Reason<Call> {
    Launching { range: Option<NameId> },
    Elsewhere { range: Option<NameId>, call: Option<Call> },
}

/// The gaps of some GPUs, by their reason.
#[derive(Default)]
pub(crate) struct IdleTime {
    reasons: BTreeMap<Reason<String>, Gaps>,
    has_shared_gpus: bool,
}

/// The parts that use each GPU which several use, by its identity.
pub(crate) struct SharedGpus(BTreeMap<u64, Vec<usize>>);

impl IdleTime {
    /// On the GPUs that a part has to itself.
    pub fn of(index: &PartIndex<'_>, windows: &[Window], shared: &SharedGpus) -> IdleTime {
        gaps_of_part(index, windows, |gpu| gpu.is_none_or(|gpu| !shared.0.contains_key(&gpu)), &Coverage::default())
    }

    pub fn total_ns(&self) -> u64 {
        crate::numbers::sum(self.reasons.values().map(|gaps| gaps.total_ns))
    }

    pub fn absorb(&mut self, other: IdleTime) {
        other.reasons.into_iter().for_each(|(reason, gaps)| self.reasons.entry(reason).or_default().absorb(gaps));
        self.has_shared_gpus |= other.has_shared_gpus;
    }
}

impl SharedGpus {
    pub fn of(outlines: &[Outline]) -> SharedGpus {
        let uses = outlines.iter().enumerate().flat_map(|(part, outline)| {
            outline.gpus.iter().filter_map(move |gpu| Some((outline.process.devices[gpu.index()].identity?, part)))
        });
        SharedGpus(uses.unique().into_group_map().into_iter().filter(|(_, users)| users.len() > 1).collect())
    }

    /// One GPU at a time, since each takes the work of all its users.
    pub fn idle_time(&self, parts: &Parts<'_>, windows: &[Vec<Window>]) -> IdleTime {
        let mut idle = IdleTime { has_shared_gpus: !self.0.is_empty(), ..IdleTime::default() };
        for (&gpu, users) in &self.0 {
            let work = |part: &Part| {
                let is_it = |(device, _): &(DeviceId, _)| part.process.devices[device.index()].identity == Some(gpu);
                let tracks = activity::gpus(part).into_iter().filter(is_it).flat_map(|(_, tracks)| tracks);
                Coverage::new(activity::in_order(tracks).map(|(_, span)| span.window().shifted(part.process.offset_ns)))
            };
            let busy = parts.visit_gpu_work(users, work).tree_reduce(Coverage::union).unwrap_or_default();
            let gaps = |index: &PartIndex<'_>| {
                gaps_of_part(index, &windows[index.number as usize], |own| own == Some(gpu), &busy)
            };
            parts.visit(users.iter().copied(), gaps).for_each(|more| idle.absorb(more));
        }
        idle
    }
}

pub(super) fn findings(evidence: &Evidence<'_>) -> Vec<Finding> {
    let mut reasons: Vec<(Reason<String>, Gaps)> = evidence.idle.reasons.clone().into_iter().collect();
    reasons.sort_by_key(|(_, gaps)| std::cmp::Reverse(gaps.total_ns));
    let (launching, elsewhere): (Vec<_>, Vec<_>) =
        reasons.into_iter().partition(|(reason, _)| matches!(reason, Reason::Launching { .. }));
    let found = [launch_bound(evidence, &launching), idle(evidence, &elsewhere, together(&launching))];
    found.into_iter().flatten().filter(|finding| finding.share >= MIN_IDLE_SHARE).collect()
}

fn launch_bound(evidence: &Evidence<'_>, reasons: &[(Reason<String>, Gaps)]) -> Option<Finding> {
    let (&(Reason::Launching { range }, top), all) = (reasons.first()?, together(reasons)) else { return None };
    let what = FindingKind::LaunchBound {
        ns: evidence.each(all.total_ns),
        gaps: evidence.each(all.count),
        shorter_than_ns: SHORT_WORK_NS as f64,
        range: range.map(|range| evidence.range_name(range)),
    };
    Some(evidence.finding(what, all.total_ns, top.longest.map(|(_, place)| place), None))
}

fn idle(evidence: &Evidence<'_>, reasons: &[(Reason<String>, Gaps)], launching: Gaps) -> Option<Finding> {
    let (top, all) = (reasons.first()?.1, together(reasons));
    let explain = |(reason, gaps): &(Reason<String>, Gaps)| {
        let Reason::Elsewhere { range, call } = reason else { return None };
        let (call, range) =
            (call.as_ref().map(|call| names::clip(call, 60)), range.map(|range| evidence.range_name(range)));
        Some(HostTime { ns: evidence.each(gaps.total_ns), call, range })
    };
    let large = reasons
        .iter()
        .enumerate()
        .take_while(|&(at, (_, gaps))| at == 0 || (at < 3 && gaps.total_ns >= all.total_ns / 10));
    let has = |table| !evidence.tables.rows(table).is_empty();
    let what = FindingKind::GpuIdle {
        ns: evidence.each(all.total_ns),
        is_shared: evidence.idle.has_shared_gpus,
        launching_ns: Some(evidence.each(launching.total_ns)).filter(|_| launching.total_ns > all.total_ns / 20),
        has_calls: has(Table::Api) && (evidence.ranks.len() < 2 || has(Table::Mpi)),
        host: large.filter_map(|(_, reason)| explain(reason)).collect(),
    };
    Some(evidence.finding(what, all.total_ns, top.longest.map(|(_, place)| place), None))
}

fn together(reasons: &[(Reason<String>, Gaps)]) -> Gaps {
    let mut all = Gaps::default();
    reasons.iter().for_each(|&(_, gaps)| all.absorb(gaps));
    all
}

/// Time in MPI is communication, and another rank's turn on a shared GPU is work, so neither is a gap.
///
/// `is_wanted` picks GPUs by their identity. `of_all_ranks` is when they were busy, on the run's clock.
fn gaps_of_part(
    index: &PartIndex<'_>,
    windows: &[Window],
    is_wanted: impl Fn(Option<u64>) -> bool,
    of_all_ranks: &Coverage,
) -> IdleTime {
    let (gpus, mut host) = (activity::gpus(index.part), Host::new(index));
    let mut reasons: FxHashMap<Reason<LabelId>, Gaps> = FxHashMap::default();
    let crosses = |detail| {
        matches!(detail, Detail::Copy { direction: CopyDirection::HostToDevice | CopyDirection::DeviceToHost, .. })
    };
    let crosses_to_host: Vec<bool> = index.part.dictionary.labels.iter().map(|label| crosses(label.detail)).collect();
    for (_, tracks) in gpus.iter().filter(|(device, _)| is_wanted(index.part.process.devices[device.index()].identity))
    {
        let mut seeker = Seeker::default();
        let mut used_by_others = |gap| of_all_ranks.within_near(index.on_run_clock(gap), &mut seeker);
        let (mut busy, mut idle, mut previous_ns) =
            (Frontier { reached: windows.first().map_or(0, |first| first.start) }, Meter::new(windows), u64::MAX);
        let work = activity::in_order(tracks.iter().copied().chain(index.part.tracks_of(TrackKind::Mpi)))
            .map(|(_, span)| (span.window(), crosses_to_host[span.label.index()]));
        for (next, is_host_copy) in work.chain(windows.last().map(|last| (Window::new(last.end, last.end), false))) {
            let gap = Window::new(busy.reached, next.start);
            let ns = if gap.start < gap.end {
                idle.add(gap).saturating_sub(used_by_others(gap)) / gpus.len() as u64
            } else {
                0
            };
            if ns > 0 {
                // Neither fusing nor a graph closes the gap beside a copy to or from the host.
                let is_launching = gap.duration_ns() < LAUNCH_GAP_NS && previous_ns < SHORT_WORK_NS && !is_host_copy;
                let place =
                    Place { part: index.number, rank: index.rank, window: index.on_run_clock(gap), event: None };
                let counted = gap.intersection(windows[0].hull(windows[windows.len() - 1]));
                host.explain(counted, is_launching, |reason, share| {
                    let total_ns = (ns as f64 * share) as u64;
                    reasons.entry(reason).or_default().absorb(Gaps {
                        count: 1,
                        total_ns,
                        longest: Some((total_ns, place)),
                    });
                });
            }
            busy.advance(next);
            previous_ns = if is_host_copy { u64::MAX } else { next.duration_ns() };
        }
    }
    let spell = |(reason, gaps)| match reason {
        Reason::Launching { range } => (Reason::Launching { range }, gaps),
        Reason::Elsewhere { range, call } => (
            Reason::Elsewhere { range, call: Option::map(call, |call| index.part.dictionary.name(call).to_owned()) },
            gaps,
        ),
    };
    let spelled = reasons.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(spell);
    IdleTime { reasons: spelled.collect(), has_shared_gpus: false }
}

/// Looks up what the main launching thread was doing or, where that was in no call, another one.
struct Host<'a> {
    index: &'a PartIndex<'a>,
    thread: Option<Owner>,
    seekers: [Seeker; 3],
    /// The calls of the other threads that launch work, such as PyTorch's for the backward pass.
    others: Vec<(&'a Track, Seeker)>,
}

impl<'a> Host<'a> {
    fn new(index: &'a PartIndex<'a>) -> Self {
        let thread = index.main_thread();
        let launchers = index.ops_by_launcher().filter(|&(owner, _)| Some(owner) != thread);
        let busiest = launchers.k_largest_by_key(MAX_OTHER_THREADS, |(_, ops)| ops.len());
        let others = busiest.filter_map(|(owner, _)| Some((index.track(owner, TrackKind::Api)?, Seeker::default())));
        Self { index, thread, seekers: Default::default(), others: others.collect() }
    }

    /// Gives `visit` each thing that the thread did in a gap, with its share of the gap.
    fn explain(&mut self, gap: Window, is_launching: bool, mut visit: impl FnMut(Reason<LabelId>, f64)) {
        let (index, [in_ranges, in_api, in_os]) = (self.index, &mut self.seekers);
        let nest = self.thread.and_then(|thread| index.nest(thread));
        let mut range_at = |time| nest.map_or((None, i64::MAX), |nest| index.range_at(nest, time, in_ranges));
        if is_launching {
            return visit(Reason::Launching { range: range_at(gap.start.midpoint(gap.end)).0 }, 1.0);
        }
        let [api_calls, os_calls] = [TrackKind::Api, TrackKind::Os].map(|kind| index.track(self.thread?, kind));
        let mut time = gap.start;
        while time < gap.end {
            let (range, mut api, os) =
                (range_at(time), call_at(api_calls, time, in_api), call_at(os_calls, time, in_os));
            for (calls, seeker) in &mut self.others {
                if api.0.is_none() {
                    let (call, until) = call_at(Some(calls), time, seeker);
                    // A thread that only waits for the GPU does not hold it up.
                    api = (
                        call.filter(|&call| !names::waits_for_gpu(index.part.dictionary.name(call))),
                        until.min(api.1),
                    );
                }
            }
            let piece = Window::new(time, gap.end.min(range.1).min(api.1).min(os.1));
            visit(
                Reason::Elsewhere { range: range.0, call: api.0.or(os.0) },
                piece.duration_ns() as f64 / gap.duration_ns() as f64,
            );
            time = piece.end;
        }
    }
}

/// The call that is under way, and until when that holds.
fn call_at(calls: Option<&Track>, time: i64, seeker: &mut Seeker) -> (Option<LabelId>, i64) {
    let Some(Track { spans, .. }) = calls else { return (None, i64::MAX) };
    let begun = seeker.partition_point(&spans.starts, |&start| start <= time);
    // A runtime call may hold a few driver calls that are already over.
    let open = (begun.saturating_sub(8)..begun).find(|&at| spans.ends[at] > time);
    open.map_or((None, spans.starts.get(begun).map_or(i64::MAX, |&next| next)), |at| {
        (Some(spans.labels[at]), spans.ends[at])
    })
}

impl Gaps {
    fn absorb(&mut self, other: Gaps) {
        add(&mut self.count, other.count);
        add(&mut self.total_ns, other.total_ns);
        if other.longest.map(|(ns, _)| ns) > self.longest.map(|(ns, _)| ns) {
            self.longest = other.longest;
        }
    }
}
