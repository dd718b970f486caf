//! The `ranges` and `tree` tables: each range with what happened inside it.

use warplens_profile::{Owner, TrackKind, Window};

use super::row_tally::{Event, RowKey, Sums};
use super::scope::Filter;
use super::tallies::Tallies;
use crate::index::{GpuOp, PartIndex, RangeName};
use crate::intervals::{Coverage, Frontier};
use crate::numbers::{add, add_known, sum};
use crate::{GpuWork, Table};

/// A call that takes this long is taken to block. Launches take a few microseconds.
const BLOCKING_CALL_NS: u64 = 20_000;

pub(super) fn ranges_and_tree(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let mut tallies = Tallies::default();
    let of_labels = &index.names.of_labels[index.number as usize];
    let launchers: Vec<(Owner, &[GpuOp])> =
        index.ops_by_launcher().filter(|(owner, _)| matches!(owner, Owner::Thread(_))).collect();
    let has_others = index.nests.iter().any(|nest| launchers.iter().any(|&(owner, _)| owner != nest.track.owner));
    let all_launches = has_others.then(|| AllLaunches::new(index, &launchers));
    let has_mpi = index.part.tracks_of(TrackKind::Mpi).next().is_some();

    for nest in &index.nests {
        let owner = nest.track.owner;
        let ops = launchers.iter().find(|&&(launcher, _)| launcher == owner).map_or(&[][..], |&(_, ops)| ops);
        let mut launches = ThreadLaunches::new(index, owner, ops, all_launches.as_ref());
        let (in_mpi, mut open) = (calls_of_at_least(0, index, owner, TrackKind::Mpi), Vec::<Open>::new());
        for (at, span) in nest.track.spans.iter().enumerate() {
            let Some(name) = of_labels[span.label.index()] else { continue };
            let step = filter.step_of(span.window());
            let event = Event { span, owner, kind: TrackKind::Ranges, step, reached_ns: span.start };
            let gpu = (!launchers.is_empty()).then(|| launches.inside(span.window()));
            let sums = Sums { gpu, mpi_ns: has_mpi.then(|| in_mpi.within(span.window())), ..Sums::default() };
            let key = || {
                let RangeName { name, domain, style } = index.names.get(name).clone();
                RowKey { name, domain, style: Some(style), ..RowKey::default() }
            };
            let tally = tallies.row(name as usize, || (Table::Ranges, key())).side(step.is_some());
            tally.add(index, event);
            tally.sums.absorb(&sums);

            let Some(path) = nest.paths[at] else { continue };
            let key = || (Table::Tree, RowKey { path: index.paths.spell(path, index.names), style: None, ..key() });
            let (row, is_inside) = (index.names.names.len() + path.index(), step.is_some());
            let tally = tallies.row(row, key).side(is_inside);
            tally.add(index, event);
            tally.sums.absorb(&sums);

            while let Some(ended) = open.pop_if(|range| range.end < span.start) {
                ended.close(&mut tallies);
            }
            if let Some(parent) =
                nest.parent(at).and_then(|parent| open.binary_search_by_key(&parent, |range| range.at).ok())
            {
                open[parent].self_ns = open[parent].self_ns.saturating_sub(span.duration_ns());
            }
            open.push(Open { at, end: span.end, row, is_inside, self_ns: span.duration_ns() });
        }
        open.into_iter().for_each(|range| range.close(&mut tallies));
    }
    tallies
}

/// A range of the tree that may still lose self time to ranges inside it.
struct Open {
    /// Its place in its track.
    at: usize,
    end: i64,
    row: usize,
    is_inside: bool,
    self_ns: u64,
}

impl Open {
    fn close(self, tallies: &mut Tallies) {
        let split = tallies.row(self.row, || unreachable!("the row was made when the range began"));
        add_known(&mut split.side(self.is_inside).sums.self_ns, Some(self.self_ns));
    }
}

fn calls_of_at_least(ns: u64, index: &PartIndex<'_>, owner: Owner, kind: TrackKind) -> Coverage {
    let calls = index.track(owner, kind).into_iter().flat_map(|track| track.spans.iter());
    Coverage::new(calls.filter(|call| call.duration_ns() >= ns).map(|call| call.window()))
}

/// Walks the GPU work of one thread beside its ranges, which must come in order of start.
struct ThreadLaunches<'a> {
    index: &'a PartIndex<'a>,
    /// The work launched since the latest range began.
    ahead: &'a [GpuOp],
    /// When the work launched before that has run.
    earlier_done_ns: i64,
    blocked: Coverage,
    all_threads: Option<&'a AllLaunches>,
    running: Vec<Window>,
}

impl<'a> ThreadLaunches<'a> {
    fn new(index: &'a PartIndex<'a>, owner: Owner, ops: &'a [GpuOp], all_threads: Option<&'a AllLaunches>) -> Self {
        let blocked = calls_of_at_least(BLOCKING_CALL_NS, index, owner, TrackKind::Api);
        Self { index, ahead: ops, earlier_done_ns: i64::MIN, blocked, all_threads, running: Vec::new() }
    }

    /// Takes time in proportion to the launches inside, so a whole thread takes launches times depth.
    fn inside(&mut self, range: Window) -> GpuWork {
        let part = self.index.part;
        while let Some(op) = self.ahead.first().filter(|op| op.cause.window(part).start < range.start) {
            self.earlier_done_ns = self.earlier_done_ns.max(op.event.window(part).end);
            self.ahead = &self.ahead[1..];
        }
        let (mut work, mut previous, mut own_ns) = (GpuWork::default(), None, 0);
        self.running.clear();
        for &op in self.ahead {
            let (cause, running) = (op.cause.window(part), op.event.window(part));
            if cause.start > range.end {
                break;
            }
            add(&mut own_ns, running.duration_ns());
            if cause.end <= range.end {
                work.ops += u64::from(previous.replace(op).is_none_or(|previous| !op.shares_launch(previous, part)));
                self.running.push(running);
            }
        }
        self.running.sort_unstable_by_key(|window| window.start);
        let mut frontier = Frontier::default();
        work.busy_ns = sum(self.running.iter().map(|&window| frontier.advance(window).duration_ns()));
        work.span_ns = self.running.first().map_or(0, |first| Window::new(first.start, frontier.reached).duration_ns());
        if self.earlier_done_ns > range.start && range.duration_ns() >= BLOCKING_CALL_NS {
            work.wait_ns = self.blocked.within(Window::new(range.start, range.end.min(self.earlier_done_ns)));
        }
        work.other_threads_ns = self.all_threads.map_or(0, |all| all.launched_ns(range).saturating_sub(own_ns));
        work
    }
}

/// The launches of all threads by time, each with the GPU time launched up to and including it.
struct AllLaunches(Vec<(i64, u64)>);

impl AllLaunches {
    fn new(index: &PartIndex<'_>, launchers: &[(Owner, &[GpuOp])]) -> AllLaunches {
        let launch = |op: &GpuOp| (op.cause.window(index.part).start, op.event.window(index.part).duration_ns());
        let mut launches: Vec<(i64, u64)> = launchers.iter().flat_map(|&(_, ops)| ops).map(launch).collect();
        launches.sort();
        let mut so_far = 0;
        for (_, ns) in &mut launches {
            add(&mut so_far, *ns);
            *ns = so_far;
        }
        AllLaunches(launches)
    }

    fn launched_ns(&self, window: Window) -> u64 {
        let before =
            |time: i64| self.0[..self.0.partition_point(|&(start, _)| start < time)].last().map_or(0, |&(_, ns)| ns);
        before(window.end + 1) - before(window.start)
    }
}
