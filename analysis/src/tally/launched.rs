//! The GPU work that was launched inside a range.

use std::cell::OnceCell;

use warplens_profile::{Owner, Part, TrackKind, Window};

use crate::GpuWork;
use crate::index::{GpuOp, PartIndex};
use crate::intervals::{Coverage, Frontier};
use crate::numbers::{add, sum};

/// A call that takes this long is taken to block. Launches take a few microseconds.
const BLOCKING_CALL_NS: u64 = 20_000;
/// A range with more launches is summed from [`Pause`]s, which lie about this far apart.
const MANY_LAUNCHES: usize = 64;

pub(super) fn calls_of_at_least(ns: u64, index: &PartIndex<'_>, owner: Owner, kind: TrackKind) -> Coverage {
    let calls = index.track(owner, kind).into_iter().flat_map(|track| track.spans.iter());
    Coverage::new(calls.filter(|call| call.duration_ns() >= ns).map(|call| call.window()))
}

/// Walks the GPU work of one thread beside its ranges, which must come in order of start.
pub(super) struct ThreadLaunches<'a> {
    part: &'a Part,
    ops: &'a [GpuOp],
    /// The first of `ops` that was launched since the latest range began.
    next: usize,
    /// When the work launched before that has run.
    earlier_done_ns: i64,
    blocked: Coverage,
    all_threads: Option<&'a AllLaunches>,
    pauses: OnceCell<Vec<Pause>>,
    running: Vec<Window>,
}

/// Sums over some launches that follow each other.
#[derive(Clone, Copy, Default)]
struct Launched {
    ops: u64,
    busy_ns: u64,
    /// Overlapping work counts several times.
    total_ns: u64,
    extent: Option<Window>,
}

/// A place in the launches before which all work has ended when that after it begins. Sums can be cut there, so ranges
/// that stay open, as after a forgotten pop, do not each go through all that follows.
struct Pause {
    at: usize,
    before: Launched,
    /// When the calls before it have returned.
    launched_ns: i64,
    /// When the work after it begins.
    resumes_ns: i64,
}

impl<'a> ThreadLaunches<'a> {
    pub fn new(index: &'a PartIndex<'a>, owner: Owner, all_threads: Option<&'a AllLaunches>) -> Self {
        Self {
            part: index.part,
            ops: index.ops_for(owner),
            next: 0,
            earlier_done_ns: i64::MIN,
            blocked: calls_of_at_least(BLOCKING_CALL_NS, index, owner, TrackKind::Api),
            all_threads,
            pauses: OnceCell::new(),
            running: Vec::new(),
        }
    }

    pub fn inside(&mut self, range: Window) -> GpuWork {
        let (part, ops) = (self.part, self.ops);
        while let Some(op) = ops.get(self.next).filter(|op| op.cause.window(part).start < range.start) {
            self.earlier_done_ns = self.earlier_done_ns.max(op.event.window(part).end);
            self.next += 1;
        }
        let mut scan = |ops: &[GpuOp]| Launched::of(part, ops, range.end, &mut self.running);
        let has_many = ops.get(self.next + 4 * MANY_LAUNCHES).is_some_and(|op| op.cause.window(part).start < range.end);
        let pauses = if has_many { &self.pauses.get_or_init(|| pauses(part, ops))[..] } else { &[] };
        let pauses = &pauses[pauses.partition_point(|pause| pause.at < self.next)..];
        let launched = match &pauses[..pauses.partition_point(|pause| pause.launched_ns <= range.end)] {
            [first, .., last] => scan(&ops[self.next..first.at]).then(first.until(last)).then(scan(&ops[last.at..])),
            _ => scan(&ops[self.next..]),
        };
        let may_wait = self.earlier_done_ns > range.start && range.duration_ns() >= BLOCKING_CALL_NS;
        let waiting = Window::new(range.start, range.end.min(self.earlier_done_ns));
        GpuWork {
            ops: launched.ops,
            busy_ns: launched.busy_ns,
            self_ns: Some(launched.busy_ns),
            span_ns: launched.extent.map_or(0, Window::duration_ns),
            wait_ns: if may_wait { self.blocked.within(waiting) } else { 0 },
            other_threads_ns: self
                .all_threads
                .map_or(0, |all| all.launched_ns(range).saturating_sub(launched.total_ns)),
        }
    }
}

impl Launched {
    /// Of the first `ops`, whose calls return by `end`. `running` is only room to work in.
    fn of(part: &Part, ops: &[GpuOp], end: i64, running: &mut Vec<Window>) -> Launched {
        let (mut launched, mut previous, mut frontier) = (Launched::default(), None, Frontier::default());
        running.clear();
        for &op in ops.iter().take_while(|op| op.cause.window(part).start <= end) {
            add(&mut launched.total_ns, op.event.window(part).duration_ns());
            if op.cause.window(part).end <= end {
                launched.ops +=
                    u64::from(previous.replace(op).is_none_or(|previous| !op.shares_launch(previous, part)));
                running.push(op.event.window(part));
            }
        }
        running.sort_unstable_by_key(|window| window.start);
        launched.busy_ns = sum(running.iter().map(|&window| frontier.advance(window).duration_ns()));
        launched.extent = running.first().map(|first| Window::new(first.start, frontier.reached));
        launched
    }

    /// With those after a pause.
    fn then(self, later: Launched) -> Launched {
        Launched {
            ops: self.ops + later.ops,
            busy_ns: self.busy_ns.saturating_add(later.busy_ns),
            total_ns: self.total_ns.saturating_add(later.total_ns),
            extent: self.extent.into_iter().chain(later.extent).reduce(Window::hull),
        }
    }
}

impl Pause {
    fn until(&self, later: &Pause) -> Launched {
        Launched {
            ops: later.before.ops - self.before.ops,
            busy_ns: later.before.busy_ns - self.before.busy_ns,
            total_ns: later.before.total_ns - self.before.total_ns,
            extent: later.before.extent.map(|extent| Window::new(self.resumes_ns, extent.end)),
        }
    }
}

fn pauses(part: &Part, ops: &[GpuOp]) -> Vec<Pause> {
    // The first launch and the extent of each stretch of work between two pauses.
    let mut stretches: Vec<(usize, Window)> = Vec::new();
    for (at, &op) in ops.iter().enumerate() {
        let (mut first, mut extent) = (at, op.event.window(part));
        while let Some(earlier) = stretches.pop_if(|&mut (begins, earlier)| {
            first - begins < MANY_LAUNCHES
                || earlier.end > extent.start
                || ops[first].shares_launch(ops[first - 1], part)
        }) {
            (first, extent) = (earlier.0, extent.hull(earlier.1));
        }
        stretches.push((first, extent));
    }
    let (mut before, mut launched_ns, mut running) = (Launched::default(), i64::MIN, Vec::new());
    let ends = stretches.iter().skip(1).map(|&(first, _)| first).chain([ops.len()]);
    let pause = |(&(at, extent), end): (&(usize, Window), usize)| {
        let pause = Pause { at, before, launched_ns, resumes_ns: extent.start };
        before = before.then(Launched::of(part, &ops[at..end], i64::MAX, &mut running));
        launched_ns = ops[at..end].iter().map(|op| op.cause.window(part).end).fold(launched_ns, i64::max);
        pause
    };
    stretches.iter().zip(ends).map(pause).collect()
}

/// The launches of all threads by time, each with the GPU time launched up to and including it.
pub(super) struct AllLaunches(Vec<(i64, u64)>);

impl AllLaunches {
    pub fn new(index: &PartIndex<'_>, launchers: &[(Owner, &[GpuOp])]) -> AllLaunches {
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
