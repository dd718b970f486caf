//! What the path needs of one rank's events, so that all ranks fit in memory together. Times are on the run's clock.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use warplens_profile::{Alignment, CopyDirection, Detail, LabelId, Owner, Span, Track, TrackKind, Window};

use super::{PathKind, silences};
use crate::index::{NameId, PartIndex};
use crate::intervals::{Coverage, Seeker};
use crate::names;
use crate::tuning::volume;

/// Of the threads that launch work or call MPI, only the busiest are followed.
const MAX_THREADS: usize = 8;
/// Any call blocks when the queue is full. It then lasts this long, and returns this soon after some work ends.
const BLOCKED_NS: u64 = 50_000;
pub(super) const RETURN_NS: i64 = 30_000;

/// What something waited for is among so many pieces of work that ended last.
pub(super) const RECENT_WORK: usize = 64;

/// Indexes [`Lanes::activities`].
pub(super) type Activity = u32;
/// Host time outside any range, and the time between pieces of GPU work that were queued.
pub(super) const OUTSIDE: Activity = 0;
pub(super) const GAP: Activity = 1;

#[derive(Default)]
pub(crate) struct Lanes {
    pub(super) rank: Option<u32>,
    pub(super) activities: Vec<(PathKind, String)>,
    /// The main one first.
    pub(super) threads: Vec<Thread>,
    /// By their ends.
    pub(super) work: Vec<Work>,
    /// The trace has the calls into the GPU's runtime.
    pub(super) has_calls: bool,
    pub(super) is_aligned: bool,
    /// The identity of each of its GPUs, by [`Work::device`].
    pub(super) gpus: Vec<Option<u64>>,
    gpu_numbers: Vec<u32>,
}

pub(super) struct Thread {
    pub owner: Option<Owner>,
    /// It launches work for the main thread, which waits meanwhile.
    pub is_helper: bool,
    /// Those in which it can have waited. They are disjoint and ascending.
    pub calls: Vec<Call>,
    /// When it launched work or entered MPI.
    pub acts: Vec<i64>,
    /// The innermost range from each time on.
    pub ranges: Vec<(i64, Activity)>,
}

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub window: Window,
    pub waits_for: Awaited,
}

#[derive(Clone, Copy)]
pub(super) enum Awaited {
    /// Indexes [`Lanes::work`].
    Work {
        at: u32,
        is_inferred: bool,
    },
    Mpi(Activity, names::MpiRole),
}

#[derive(Clone, Copy)]
pub(super) struct Work {
    pub window: Window,
    pub activity: Activity,
    pub stream: Owner,
    pub device: u32,
    /// The place of the thread, and its call.
    pub launch: Option<(u8, Window)>,
    pub what: What,
    /// Later work of its stream had been launched when it ended.
    pub has_queue_behind: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum What {
    Kernel { threads: u64 },
    Communication,
    ToHost { bytes: u64 },
    FromHost { bytes: u64 },
    Other,
}

struct Builder<'a> {
    index: &'a PartIndex<'a>,
    /// On the part's own clock.
    window: Window,
    lanes: Lanes,
    of_labels: FxHashMap<LabelId, (Activity, What)>,
    of_ranges: FxHashMap<NameId, Activity>,
}

impl Lanes {
    /// A helper process has none.
    pub fn of(index: &PartIndex<'_>, window: Window) -> Lanes {
        if index.rank.is_none() {
            return Lanes::default();
        }
        let activities = vec![
            (PathKind::Host, "(outside any range)".to_owned()),
            (PathKind::Gap, "(between queued GPU work)".to_owned()),
        ];
        let has_calls = index.part.tracks_of(TrackKind::Api).next().is_some();
        let is_aligned = index.part.process.alignment != Alignment::Unaligned;
        let gpus = index.part.process.devices.iter().map(|device| device.identity).collect();
        let gpu_numbers = index.part.process.devices.iter().map(|device| device.number).collect();
        let lanes =
            Lanes { rank: index.rank, gpus, gpu_numbers, activities, has_calls, is_aligned, ..Lanes::default() };
        let window = index.on_own_clock(window);
        let mut builder =
            Builder { index, window, lanes, of_labels: FxHashMap::default(), of_ranges: FxHashMap::default() };
        let owners = threads_to_follow(index, window.start);
        builder.add_work(&owners);
        (0..).zip(owners).for_each(|(place, owner)| builder.add_thread(place, owner));
        builder.lanes
    }

    /// The work that ends last, at or before `time`, of that which `is_wanted` among the last few.
    pub(super) fn work_before(&self, time: i64, is_wanted: impl Fn(&Work) -> bool) -> Option<usize> {
        let ended = self.work.partition_point(|work| work.window.end <= time);
        (0..ended).rev().take(RECENT_WORK).find(|&at| is_wanted(&self.work[at]))
    }
}

impl Thread {
    /// Gives `visit` the innermost ranges of `window`, each with its time in it.
    pub fn split(&self, window: Window, mut visit: impl FnMut(Activity, u64)) {
        let first = self.ranges.partition_point(|&(start, _)| start <= window.start);
        let (mut from, mut activity) = (window.start, first.checked_sub(1).map_or(OUTSIDE, |at| self.ranges[at].1));
        for &(start, next) in self.ranges[first..].iter().take_while(|&&(start, _)| start < window.end) {
            visit(activity, Window::new(from, start).duration_ns());
            (from, activity) = (start, next);
        }
        visit(activity, Window::new(from, window.end).duration_ns());
    }
}

/// The first is the one whose range begins the steps at `start_ns`, if it launches work.
fn threads_to_follow(index: &PartIndex<'_>, start_ns: i64) -> Vec<Option<Owner>> {
    let launchers = index
        .ops_by_launcher()
        .filter(|(owner, _)| matches!(owner, Owner::Thread(_)))
        .map(|(owner, ops)| (owner, ops.len()));
    let callers = index.part.tracks_of(TrackKind::Mpi).map(|track| (track.owner, track.spans.len()));
    let busiest =
        launchers.chain(callers).sorted_by_key(|&(_, count)| std::cmp::Reverse(count)).map(|(owner, _)| Some(owner));
    let stepping = index.nests.iter().filter(|nest| nest.track.spans.starts.binary_search(&start_ns).is_ok());
    let stepping = stepping.map(|nest| nest.track.owner).find(|&thread| !index.ops_of(thread).is_empty());
    [stepping.or_else(|| index.main_thread())].into_iter().chain(busiest).unique().take(MAX_THREADS).collect()
}

impl<'a> Builder<'a> {
    fn add_work(&mut self, owners: &[Option<Owner>]) {
        let (index, part) = (self.index, self.index.part);
        for op in &index.ops {
            let (span, Owner::Stream(stream)) = (op.event.span(part), op.event.owner(part)) else { continue };
            if self.window.touches(span.window()) {
                let thread = owners
                    .iter()
                    .position(|&owner| owner == Some(op.cause.owner(part)))
                    .filter(|_| self.lanes.has_calls);
                let (activity, what) = self.of_label(span.label);
                self.lanes.work.push(Work {
                    window: index.on_run_clock(span.window()),
                    activity,
                    stream: Owner::Stream(stream),
                    device: part.process.streams[stream.index()].device.0,
                    launch: thread.map(|thread| (thread as u8, index.on_run_clock(op.launch(part)))),
                    what,
                    has_queue_behind: false,
                });
            }
        }
        self.lanes.work.sort_by_key(|work| work.window.end);
        let mut next_launches: FxHashMap<Owner, Option<(u8, Window)>> = FxHashMap::default();
        for work in self.lanes.work.iter_mut().rev() {
            let next = next_launches.insert(work.stream, work.launch).flatten();
            work.has_queue_behind = next.is_some_and(|(_, launch)| launch.start < work.window.end);
        }
    }

    fn add_thread(&mut self, place: u8, owner: Option<Owner>) {
        let (index, window) = (self.index, self.window);
        let spans = |kind| {
            owner.and_then(|owner| index.track(owner, kind)).into_iter().flat_map(move |track| touching(track, window))
        };
        let mut calls: Vec<Call> = Vec::new();
        for span in spans(TrackKind::Mpi) {
            let role = names::MpiRole::of(index.part.dictionary.name(span.label));
            calls.push(Call {
                window: index.on_run_clock(span.window()),
                waits_for: Awaited::Mpi(self.of_label(span.label).0, role),
            });
        }
        let launches = self
            .lanes
            .work
            .iter()
            .filter_map(|work| work.launch)
            .filter(|launch| launch.0 == place)
            .map(|launch| launch.1);
        let acts =
            launches.chain(calls.iter().map(|call| call.window)).map(|call| call.start).sorted().dedup().collect();
        let (mut roles, mut signs) = (FxHashMap::default(), Vec::from_iter(calls.iter().map(|call| call.window)));
        let mut spans_of_calls = spans(TrackKind::Api).peekable();
        while let Some(span) = spans_of_calls.next() {
            let mut role = |label: LabelId| {
                let name = index.part.dictionary.name(label);
                *roles.entry(label).or_insert_with(|| (names::waits_for_gpu(name), names::polls_gpu(name)))
            };
            let ((blocks, polls), window) = (role(span.label), index.on_run_clock(span.window()));
            if !polls || spans_of_calls.peek().is_none_or(|next| !role(next.label).1) {
                signs.push(window);
                calls.extend(self.as_wait(place, window, blocks));
            }
        }

        let ranges = owner.map_or(Vec::new(), |owner| self.innermost_ranges(owner));
        signs.extend(ranges.iter().map(|&(time, _)| Window::new(time, time)));
        signs.sort_by_key(|sign| sign.start);
        calls.extend(silences::waits(&self.lanes, place, signs.into_iter(), &ranges));
        // A call inside another, such as the driver's inside MPI, is part of it.
        calls.sort_by_key(|call| (call.window.start, std::cmp::Reverse(call.window.end)));
        calls.dedup_by(|inner, outer| inner.window.start < outer.window.end);
        self.lanes.threads.push(Thread {
            owner,
            is_helper: owner.is_some_and(|it| index.waiter_for(it).is_some()),
            calls,
            acts,
            ranges,
        });
    }

    /// Outside its own ranges, a helper thread works for the range that waits for it.
    fn innermost_ranges(&mut self, thread: Owner) -> Vec<(i64, Activity)> {
        let index = self.index;
        let nests = [Some(thread), index.waiter_for(thread)].into_iter().filter_map(|owner| index.nest(owner?));
        let mut nests = nests.map(|nest| (nest, Seeker::default())).collect_vec();
        let (mut ranges, mut time) = (Vec::new(), self.window.start);
        while time < self.window.end {
            let open = nests.iter_mut().map(|(nest, seeker)| index.range_at(nest, time, seeker));
            let Some((range, until)) = open.reduce(|own, outer| (own.0.or(outer.0), own.1.min(outer.1))) else { break };
            let activity = range.map_or(OUTSIDE, |range| self.of_range(range));
            ranges.push((index.on_run_clock(Window::new(time, time)).start, activity));
            time = until;
        }
        ranges
    }

    /// A call into the runtime, if GPU work held it up.
    fn as_wait(&self, thread: u8, call: Window, blocks: bool) -> Option<Call> {
        (blocks || call.duration_ns() >= BLOCKED_NS).then_some(())?;
        // What nobody launched, such as the paging of managed memory, mostly runs beside the work that is awaited.
        let is_earlier = |work: &Work| work.launch.is_some_and(|(_, launch)| launch.start <= call.start);
        let is_prompt = |&at: &usize| call.end - self.lanes.work[at].window.end <= RETURN_NS;
        let own =
            self.lanes.work_before(call.end, |work| is_earlier(work) && work.launch.is_some_and(|it| it.0 == thread));
        let launched = own.filter(is_prompt).or_else(|| self.lanes.work_before(call.end, is_earlier));
        let unknown = self.lanes.work_before(call.end, |work| work.launch.is_none());
        let at = launched.filter(is_prompt).or(launched.max(unknown))?;
        let end = self.lanes.work[at].window.end;
        (end > call.start && (blocks || call.end - end <= RETURN_NS))
            .then_some(Call { window: call, waits_for: Awaited::Work { at: at as u32, is_inferred: false } })
    }

    fn of_label(&mut self, label: LabelId) -> (Activity, What) {
        let dictionary = &self.index.part.dictionary;
        *self.of_labels.entry(label).or_insert_with(|| {
            let name = dictionary.name(label);
            let (kind, what) = match dictionary.detail(label) {
                Detail::Kernel(_) if self.index.communicates(name) => (PathKind::Communication, What::Communication),
                Detail::Kernel(launch) => {
                    let threads =
                        launch.grid.zip(launch.block).map(|(grid, block)| volume(grid).saturating_mul(volume(block)));
                    (PathKind::Kernel, What::Kernel { threads: threads.unwrap_or(u64::MAX) })
                }
                Detail::Copy { direction: CopyDirection::DeviceToHost, bytes: Some(bytes), .. } => {
                    (PathKind::Copy, What::ToHost { bytes })
                }
                Detail::Copy { direction: CopyDirection::HostToDevice, bytes: Some(bytes), .. } => {
                    (PathKind::Copy, What::FromHost { bytes })
                }
                Detail::Graph => (PathKind::Graph, What::Other),
                Detail::Mpi { .. } => (PathKind::Mpi, What::Other),
                _ => (PathKind::Copy, What::Other),
            };
            self.lanes.activities.push((kind, name.to_owned()));
            (self.lanes.activities.len() as Activity - 1, what)
        })
    }

    fn of_range(&mut self, range: NameId) -> Activity {
        *self.of_ranges.entry(range).or_insert_with(|| {
            self.lanes.activities.push((PathKind::Range, self.index.names.get(range).name.clone()));
            self.lanes.activities.len() as Activity - 1
        })
    }
}

/// Calls seldom nest, so one that reaches into the window is among the last few that start before it.
fn touching(track: &Track, window: Window) -> impl Iterator<Item = Span> {
    let starts = &track.spans.starts;
    let places = starts.partition_point(|&start| start < window.start).saturating_sub(8)
        ..starts.partition_point(|&start| start <= window.end);
    places.map(|at| track.spans.get(at)).filter(move |span| window.touches(span.window()))
}

pub(super) fn gpu_balance(lanes: &[Lanes]) -> Option<(f64, u32)> {
    let busy = |own: &Lanes| {
        let by_gpu = own
            .work
            .iter()
            .filter(|work| work.what != What::Communication)
            .map(|work| (work.device, work.window))
            .into_group_map();
        let busy_ns = |work: Vec<Window>| {
            Coverage::new(work.into_iter().sorted_by_key(|it| it.start)).within(Window::new(i64::MIN, i64::MAX))
        };
        by_gpu.into_iter().map(|(device, work)| (busy_ns(work), own.gpu_numbers[device as usize])).collect_vec()
    };
    lanes.iter().find(|own| !own.work.iter().map(|work| work.device).all_equal())?;
    let all = lanes.iter().flat_map(busy).collect_vec();
    let &(most_ns, busiest) = all.iter().max()?;
    Some((crate::numbers::sum(all.iter().map(|gpu| gpu.0)) as f64 / all.len() as f64 / most_ns.max(1) as f64, busiest))
}

/// For each GPU that several parts use: all its work by start, as a part and a place in its [`Lanes::work`].
pub(super) fn turns_on_shared_gpus(lanes: &[Lanes]) -> FxHashMap<u64, Vec<(Window, usize, usize)>> {
    let mut turns: FxHashMap<u64, Vec<(Window, usize, usize)>> = FxHashMap::default();
    for (part, own) in lanes.iter().enumerate().filter(|(_, own)| own.is_aligned && lanes.len() > 1) {
        for (at, work) in own.work.iter().enumerate() {
            if let Some(gpu) = own.gpus[work.device as usize] {
                turns.entry(gpu).or_default().push((work.window, part, at));
            }
        }
    }
    turns.retain(|_, all| !all.iter().map(|turn| turn.1).all_equal());
    turns.values_mut().for_each(|all| all.sort_by_key(|turn| turn.0.start));
    turns
}

/// The pieces of `window` that lie in `all`, which are disjoint and ascending.
pub(super) fn within(all: &[Window], window: Window) -> impl Iterator<Item = Window> {
    let later = &all[all.partition_point(|one| one.end <= window.start)..];
    later.iter().take_while(move |one| one.start < window.end).map(move |one| one.intersection(window))
}
