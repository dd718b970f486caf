//! The gaps in which a GPU had nothing to do, and what the host did in them.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use warplens_profile::{DeviceId, LabelId, Owner, Track, TrackKind, Window};

use super::{Evidence, HostTime, Observation, Observed};
use crate::index::{NameId, PartIndex};
use crate::intervals::{Coverage, Frontier, Meter, Seeker};
use crate::numbers::add;
use crate::{Place, Table, activity, names};

/// A gap this short, after GPU work this short, is the price of launching.
const LAUNCH_GAP_NS: u64 = 100_000;
const SHORT_WORK_NS: u64 = 50_000;
/// Some idle time is in every run, so it takes more than other findings to be worth a look.
const MIN_IDLE_SHARE: f64 = 0.05;

#[derive(Clone, Copy, Default)]
struct Gaps {
    count: u64,
    total_ns: u64,
    /// The longest gap's time, and where it is.
    longest: Option<(u64, Place)>,
}

/// What the launching thread was doing.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Reason<Call> {
    Launching { range: Option<NameId> },
    Elsewhere { range: Option<NameId>, call: Option<Call> },
}

pub(super) fn findings(evidence: &Evidence<'_>) -> Vec<Observation> {
    let shared = shared_gpus(evidence.indexes);
    let parts: Vec<_> = evidence
        .indexes
        .par_iter()
        .zip(evidence.windows)
        .map(|(index, windows)| gaps_of_part(index, windows, &shared))
        .collect();
    let mut reasons: BTreeMap<Reason<&str>, Gaps> = BTreeMap::new();
    parts.into_iter().flatten().for_each(|(reason, gaps)| reasons.entry(reason).or_default().absorb(gaps));
    let mut reasons: Vec<(Reason<&str>, Gaps)> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, gaps)| std::cmp::Reverse(gaps.total_ns));
    let (launching, elsewhere): (Vec<_>, Vec<_>) =
        reasons.into_iter().partition(|(reason, _)| matches!(reason, Reason::Launching { .. }));
    let found = [launch_bound(evidence, &launching), idle(evidence, &elsewhere, !shared.is_empty())];
    found.into_iter().flatten().filter(|finding| finding.share >= MIN_IDLE_SHARE).collect()
}

fn launch_bound(evidence: &Evidence<'_>, reasons: &[(Reason<&str>, Gaps)]) -> Option<Observation> {
    let (&(Reason::Launching { range }, top), all) = (reasons.first()?, together(reasons)) else { return None };
    let what = Observed::LaunchBound {
        ns: evidence.each(all.total_ns),
        gaps: evidence.each(all.count),
        shorter_than_ns: SHORT_WORK_NS as f64,
        range: range.map(|range| evidence.range_name(range)),
    };
    Some(evidence.observation(what, all.total_ns, top.longest.map(|(_, place)| place), None))
}

fn idle(evidence: &Evidence<'_>, reasons: &[(Reason<&str>, Gaps)], is_shared: bool) -> Option<Observation> {
    let (top, all) = (reasons.first()?.1, together(reasons));
    let explain = |(reason, gaps): &(Reason<&str>, Gaps)| {
        let Reason::Elsewhere { range, call } = reason else { return None };
        let (call, range) = (call.map(|call| names::clip(call, 60)), range.map(|range| evidence.range_name(range)));
        Some(HostTime { ns: evidence.each(gaps.total_ns), call, range })
    };
    let large = reasons
        .iter()
        .enumerate()
        .take_while(|&(at, (_, gaps))| at == 0 || (at < 3 && gaps.total_ns >= all.total_ns / 10));
    let what = Observed::GpuIdle {
        ns: evidence.each(all.total_ns),
        is_shared,
        has_calls: !evidence.tables.rows(Table::Api).is_empty(),
        host: large.filter_map(|(_, reason)| explain(reason)).collect(),
    };
    Some(evidence.observation(what, all.total_ns, top.longest.map(|(_, place)| place), None))
}

fn together(reasons: &[(Reason<&str>, Gaps)]) -> Gaps {
    let mut all = Gaps::default();
    reasons.iter().for_each(|&(_, gaps)| all.absorb(gaps));
    all
}

/// When each GPU that several processes use was busy, by its identity and on the run's clock.
fn shared_gpus(indexes: &[PartIndex<'_>]) -> BTreeMap<u64, Coverage> {
    let uses = indexes.iter().flat_map(|index| {
        let identify = move |(device, tracks): (DeviceId, _)| {
            Some((index.part.process.devices[device.index()].identity?, (index, tracks)))
        };
        activity::gpus(index).into_iter().filter_map(identify)
    });
    let busy = |users: Vec<(&PartIndex<'_>, Vec<&Track>)>| {
        let work = users
            .into_iter()
            .map(|(index, tracks)| activity::in_order(tracks).map(|(_, span)| index.on_run_clock(span.window())));
        Coverage::new(work.kmerge_by(|a, b| a.start < b.start))
    };
    uses.into_group_map()
        .into_iter()
        .filter(|(_, users)| users.len() > 1)
        .map(|(gpu, users)| (gpu, busy(users)))
        .collect()
}

/// Time in MPI is communication, and another rank's turn on a shared GPU is work, so neither is a gap.
fn gaps_of_part<'a>(
    index: &PartIndex<'a>,
    windows: &[Window],
    shared: &BTreeMap<u64, Coverage>,
) -> Vec<(Reason<&'a str>, Gaps)> {
    let (gpus, mut host) = (activity::gpus(index), Host::new(index));
    let mut reasons: BTreeMap<Reason<LabelId>, Gaps> = BTreeMap::new();
    for (device, tracks) in &gpus {
        let of_all_ranks = index.part.process.devices[device.index()].identity.and_then(|gpu| shared.get(&gpu));
        let used_by_others = |gap| of_all_ranks.map_or(0, |busy| busy.within(index.on_run_clock(gap)));
        let (mut busy, mut idle, mut previous_ns) =
            (Frontier { reached: windows.first().map_or(0, |first| first.start) }, Meter::new(windows), u64::MAX);
        let work = activity::in_order(tracks.iter().copied().chain(index.part.tracks_of(TrackKind::Mpi)))
            .map(|(_, span)| span.window());
        for next in work.chain(windows.last().map(|last| Window::new(last.end, last.end))) {
            let gap = Window::new(busy.reached, next.start);
            let ns = if gap.start < gap.end {
                idle.add(gap).saturating_sub(used_by_others(gap)) / gpus.len() as u64
            } else {
                0
            };
            if ns > 0 {
                let is_launching = gap.duration_ns() < LAUNCH_GAP_NS && previous_ns < SHORT_WORK_NS;
                let place =
                    Place { part: index.number, rank: index.rank, window: index.on_run_clock(gap), event: None };
                let gaps = Gaps { count: 1, total_ns: ns, longest: Some((ns, place)) };
                reasons.entry(host.reason(gap, is_launching)).or_default().absorb(gaps);
            }
            busy.advance(next);
            previous_ns = next.duration_ns();
        }
    }
    let spell = |(reason, gaps)| match reason {
        Reason::Launching { range } => (Reason::Launching { range }, gaps),
        Reason::Elsewhere { range, call } => {
            (Reason::Elsewhere { range, call: Option::map(call, |call| index.part.dictionary.name(call)) }, gaps)
        }
    };
    reasons.into_iter().map(spell).collect()
}

/// Looks up what the main launching thread was doing.
struct Host<'a> {
    index: &'a PartIndex<'a>,
    thread: Option<Owner>,
    seekers: [Seeker; 3],
}

impl<'a> Host<'a> {
    fn new(index: &'a PartIndex<'a>) -> Self {
        // The thread that launches first says more than one that it hands work to.
        let launchers = index
            .ops_by_launcher()
            .filter(|(owner, ops)| matches!(owner, Owner::Thread(_)) && ops.len() * 10 >= index.ops.len());
        let first = launchers.min_by_key(|(_, ops)| ops[0].launch(index.part).start).map(|(owner, _)| owner);
        Self { index, thread: first.or(index.nests.first().map(|nest| nest.track.owner)), seekers: Default::default() }
    }

    /// Judges by the gap's middle, so that over many gaps each activity is blamed for about its share.
    fn reason(&mut self, gap: Window, is_launching: bool) -> Reason<LabelId> {
        let (index, middle) = (self.index, gap.start.midpoint(gap.end));
        let [in_ranges, in_api, in_os] = &mut self.seekers;
        let range = self
            .thread
            .and_then(|thread| index.range_around(index.nest(thread)?, Window::new(middle, middle), in_ranges));
        if is_launching {
            return Reason::Launching { range };
        }
        let call_in = |kind, seeker: &mut Seeker| {
            let spans = &index.track(self.thread?, kind)?.spans;
            let begun = seeker.partition_point(&spans.starts, |&start| start <= middle);
            // A runtime call may hold a few driver calls that are already over.
            (begun.saturating_sub(8)..begun).find(|&at| spans.ends[at] >= middle).map(|at| spans.labels[at])
        };
        Reason::Elsewhere { range, call: call_in(TrackKind::Api, in_api).or_else(|| call_in(TrackKind::Os, in_os)) }
    }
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
