//! Follows the critical path backwards: from each moment, to whatever had to end before it could begin.

use rustc_hash::FxHashMap;
use warplens_profile::{Owner, Window};

use super::lanes::{Activity, Awaited, Call, GAP, Lanes, RECENT_WORK, What, Work, turns_on_shared_gpus, within};
use super::waits::Waits;
use crate::names::MpiRole;

/// Queued work starts within this of the end of what it waited for.
const QUEUE_NS: u64 = 20_000;
/// Without peers, a send is taken to have ended a wait if it began in this last share of it.
const LAST_SHARE_OF_A_WAIT: f64 = 0.1;
/// The work that had a shared GPU last is among so many that started last.
const RECENT_TURNS: usize = 32;

/// A part, and a place among its threads or its GPU work.
#[derive(Clone, Copy)]
enum Place {
    Thread(usize, usize),
    Work(usize, usize),
}

pub(super) struct Walk<'a> {
    lanes: &'a [Lanes],
    waits: &'a Waits,
    turns: FxHashMap<u64, Vec<(Window, usize, usize)>>,
    /// It took turns on a GPU with the work of other ranks.
    pub took_turns: bool,
    /// What is still to be walked.
    left: Window,
    /// The steps, in order. The walk passes through the time between them, but charges nothing there.
    steps: &'a [Window],
    /// For each part, the time that each of its activities was on the path.
    pub spent_ns: Vec<Vec<u64>>,
    /// Where it was, latest first.
    pub legs: Vec<(usize, Option<Owner>, Window)>,
    /// How often times alone told which rank was waited for.
    pub guesses: u64,
    /// It took a silence for a wait.
    pub infers_waits: bool,
    /// For each part and activity, in how many steps it was on the path, and the earliest of them.
    pub steps_on_path: Vec<Vec<(u32, usize)>>,
}

impl<'a> Walk<'a> {
    pub fn through(
        lanes: &'a [Lanes],
        waits: &'a Waits,
        window: Window,
        steps: &'a [Window],
        leader: usize,
    ) -> Walk<'a> {
        let spent_ns = lanes.iter().map(|own| vec![0; own.activities.len()]).collect();
        let mut walk = Walk {
            lanes,
            waits,
            turns: turns_on_shared_gpus(lanes),
            took_turns: false,
            left: window,
            steps,
            spent_ns,
            legs: Vec::new(),
            guesses: 0,
            infers_waits: false,
            steps_on_path: lanes.iter().map(|own| vec![(0, usize::MAX); own.activities.len()]).collect(),
        };
        // Where the host runs ahead, a step ends with its last GPU work.
        let own = &lanes[leader];
        let last =
            own.work_before(window.end, |_| true).filter(|&at| own.work[at].window.end == window.end || !own.has_calls);
        let mut place = last.map_or(Place::Thread(leader, 0), |at| Place::Work(leader, at));
        // Each move passes an event. The bound stops damaged times from leading round in a circle.
        let events =
            |own: &Lanes| own.work.len() + own.threads.iter().map(|it| it.calls.len() + it.acts.len()).sum::<usize>();
        for _ in 0..4 * lanes.iter().map(events).sum::<usize>() + 4 {
            place = match place {
                _ if walk.left.duration_ns() == 0 => break,
                Place::Thread(part, thread) => walk.along_thread(part, thread),
                Place::Work(part, at) => walk.through_work(part, at),
            };
        }
        walk.on_host(leader, 0, window.start);
        walk
    }

    fn along_thread(&mut self, part: usize, thread: usize) -> Place {
        let (own, now) = (&self.lanes[part].threads[thread], self.left.end);
        let call = own.calls[..own.calls.partition_point(|call| call.window.start < now)].last().copied();
        let call_end = call.map_or(i64::MIN, |call| call.window.end);
        if self.lanes[part].threads.len() > 1 && call_end < now {
            let acted = own.acts[..own.acts.partition_point(|&time| time < now)].last().map_or(i64::MIN, |&time| time);
            let silent = Window::new(acted.max(call_end).max(self.left.start), now);
            let (next, time) = self.busy_meanwhile(part, thread, silent).unwrap_or((thread, silent.start));
            self.on_host(part, thread, time);
            return Place::Thread(part, next);
        }
        self.on_host(part, thread, call_end);
        match call {
            Some(Call { waits_for: Awaited::Work { at, is_inferred }, window }) => {
                // The walk can enter a call before the work that it waits for has begun.
                let (work, now) = (&self.lanes[part].work, self.left.end);
                let begun = (0..=at as usize).rev().take_while(|&it| work[it].window.end > window.start);
                let held = begun.take(RECENT_WORK).find(|&it| work[it].window.start < now);
                self.infers_waits |= held.is_some() && is_inferred;
                self.on_host(part, thread, held.map_or(window.start, |at| work[at].window.end));
                held.map_or(Place::Thread(part, thread), |at| Place::Work(part, at))
            }
            Some(Call { waits_for: Awaited::Mpi(activity, role), window }) => {
                let known = self.waits.of_call(part, window).map(|wait| (wait.partner as usize, wait.entered_ns));
                let partner = known
                    .or_else(|| self.guess_partner(part, window, activity, role))
                    .filter(|it| it.1 <= self.left.end);
                self.spend(part, own.owner, activity, partner.map_or(window.start, |(_, entered_ns)| entered_ns));
                partner.map_or(Place::Thread(part, thread), |(partner, time)| {
                    Place::Thread(partner, self.thread_acting(partner, time))
                })
            }
            None => Place::Thread(part, thread),
        }
    }

    /// A thread that is silent while another launches is taken to wait for it, as PyTorch's does in the backward pass.
    fn busy_meanwhile(&self, part: usize, thread: usize, silent: Window) -> Option<(usize, i64)> {
        let own = &self.lanes[part].threads[thread];
        self.lanes[part].threads.iter().enumerate().find_map(|(at, other)| {
            // Its ranges say what else it does.
            (own.ranges.is_empty() || own.is_helper || other.is_helper).then_some(())?;
            let acts = &other.acts[..other.acts.partition_point(|&time| time < silent.end)];
            let acts = &acts[acts.partition_point(|&time| time <= silent.start)..];
            let busy = Window::new(*acts.first()?, *acts.last()?);
            (busy.duration_ns() > silent.duration_ns() / 2).then_some((at, busy.end))
        })
    }

    fn thread_acting(&self, part: usize, time: i64) -> usize {
        self.lanes[part].threads.iter().position(|thread| thread.acts.binary_search(&time).is_ok()).unwrap_or(0)
    }

    fn through_work(&mut self, part: usize, at: usize) -> Place {
        let work = self.lanes[part].work[at];
        self.on_host(part, 0, work.window.end);
        if let Some((other, last)) = self.last_to_join(part, at) {
            self.spend(part, Some(work.stream), work.activity, self.lanes[other].work[last].window.start);
            return self.before_work(other, last);
        }
        // A kernel may begin before the one that it depends on has ended, and then waits inside.
        let is_before = |other: &Work| other.stream == work.stream && other.window.start < work.window.start;
        let own = &self.lanes[part];
        if let Some(before) =
            own.work_before(work.window.end, is_before).filter(|&it| own.work[it].window.end > work.window.start)
        {
            self.spend(part, Some(work.stream), work.activity, own.work[before].window.end);
            return Place::Work(part, before);
        }
        self.spend(part, Some(work.stream), work.activity, work.window.start);
        self.before_work(part, at)
    }

    /// What held up the start of some work: earlier work if it was in the queue by then, and else its launch.
    fn before_work(&mut self, part: usize, at: usize) -> Place {
        let (own, work) = (&self.lanes[part], self.lanes[part].work[at]);
        let (start, is_earlier) = (work.window.start, |other: Window| other.start < work.window.start);
        let gap_ns = |before: usize| Window::new(own.work[before].window.end, start).duration_ns();
        let on_stream = own.work_before(start, |other| other.stream == work.stream && is_earlier(other.window));
        let before = on_stream
            .filter(|&before| gap_ns(before) <= QUEUE_NS)
            .or_else(|| own.work_before(start, |other| is_earlier(other.window)));
        let was_queued = |&before: &usize| match work.launch {
            // Work that starts as promptly as an idle GPU would start it has not waited in a queue.
            Some((_, launch)) => {
                launch.start <= own.work[before].window.end && Window::new(launch.start, start).duration_ns() > QUEUE_NS
            }
            None => gap_ns(before) <= QUEUE_NS || !own.has_calls,
        };
        let before = before.filter(was_queued);
        let ready_ns = before.map(|before| own.work[before].window.end).or(work.launch.map(|(_, launch)| launch.end));
        if let Some((other, turn)) = ready_ns.and_then(|ready_ns| self.turn_before(part, at, ready_ns)) {
            self.took_turns = true;
            self.spend(part, Some(work.stream), GAP, self.lanes[other].work[turn].window.end);
            return Place::Work(other, turn);
        }
        match (before, work.launch) {
            (Some(before), launch) => {
                if launch.is_some() || gap_ns(before) <= QUEUE_NS {
                    self.spend(part, Some(work.stream), GAP, own.work[before].window.end);
                }
                Place::Work(part, before)
            }
            // It was launched before the stretch, and waited behind work that is not in it.
            (None, Some((_, launch))) if launch.end < self.left.start => {
                self.spend(part, Some(work.stream), GAP, launch.end);
                Place::Thread(part, 0)
            }
            (None, Some((thread, launch))) => {
                self.on_host(part, thread.into(), launch.start);
                Place::Thread(part, thread.into())
            }
            (None, None) => Place::Thread(part, 0),
        }
    }

    /// Another rank's work that had the same GPU while this was ready to start. Such work can be suspended, and so
    /// seem to run on.
    fn turn_before(&self, part: usize, at: usize, ready_ns: i64) -> Option<(usize, usize)> {
        let work = self.lanes[part].work[at];
        let gpu = self.lanes[part].gpus[work.device as usize]
            .filter(|_| Window::new(ready_ns, work.window.start).duration_ns() > QUEUE_NS)?;
        let all = self.turns.get(&gpu)?;
        let earlier =
            all[..all.partition_point(|turn| turn.0.start < work.window.start)].iter().rev().take(RECENT_TURNS);
        let last_seen = |it: Window| if it.end <= work.window.start { it.end } else { it.start };
        let turns = earlier.filter(|turn| turn.1 != part).map(|&(window, other, at)| (last_seen(window), other, at));
        turns.max().filter(|&(seen_ns, ..)| seen_ns > ready_ns).map(|(_, other, at)| (other, at))
    }

    /// A communication kernel spins until all GPUs have started theirs. These run at once, and end nearly together.
    fn last_to_join(&self, part: usize, at: usize) -> Option<(usize, usize)> {
        let own = Some(self.lanes[part].work[at]).filter(|work| work.what == What::Communication)?;
        let slack = (own.window.duration_ns() / 10).max(QUEUE_NS) as i64;
        let peers = self.lanes.iter().enumerate().filter(|(_, other)| other.is_aligned).flat_map(|(other, lanes)| {
            let first = lanes.work.partition_point(|work| work.window.end < own.window.end.saturating_sub(slack));
            let near = (first..lanes.work.len())
                .take_while(move |&at| lanes.work[at].window.end <= own.window.end.saturating_add(slack));
            let is_peer = move |&at: &usize| {
                lanes.work[at].what == What::Communication && (other, lanes.work[at].device) != (part, own.device)
            };
            near.filter(is_peer).map(move |at| (lanes.work[at].window.start, other, at))
        });
        let waited_for = peers.filter(|&(start, ..)| own.window.start < start && start < self.left.end);
        waited_for.max().map(|(_, other, at)| (other, at))
    }

    /// Where the trace has no peers: the last rank to enter a call of the same collective, or a send that came just
    /// before a wait ended.
    fn guess_partner(&mut self, part: usize, call: Window, activity: Activity, role: MpiRole) -> Option<(usize, i64)> {
        (!self.waits.are_known && self.lanes[part].is_aligned && call.duration_ns() > QUEUE_NS).then_some(())?;
        let (name, lanes) = (&self.lanes[part].activities[activity as usize], self.lanes);
        let from = match role {
            MpiRole::Collective => call.start,
            MpiRole::Receive | MpiRole::SendAndReceive => {
                call.end - (call.duration_ns() as f64 * LAST_SHARE_OF_A_WAIT) as i64
            }
            MpiRole::Send | MpiRole::Other => return None,
        };
        let entries = lanes.iter().enumerate().filter(|&(other, lanes)| other != part && lanes.is_aligned).filter_map(
            |(other, lanes)| {
                let calls = &lanes.threads.first()?.calls;
                let entered = calls[..calls.partition_point(|it| it.window.start < call.end)]
                    .iter()
                    .rev()
                    .take_while(|it| it.window.start > from);
                let fits = |it: &&Call| match (it.waits_for, role) {
                    (Awaited::Mpi(activity, _), MpiRole::Collective) => lanes.activities[activity as usize] == *name,
                    (Awaited::Mpi(_, other), _) => matches!(other, MpiRole::Send | MpiRole::SendAndReceive),
                    (Awaited::Work { .. }, _) => false,
                };
                Some((entered.filter(fits).last()?.window.start, other))
            },
        );
        let (time, other) = entries.max()?;
        self.guesses += 1;
        Some((other, time))
    }

    /// Goes back to `time` on a thread, and charges its innermost ranges.
    fn on_host(&mut self, part: usize, thread: usize, time: i64) {
        let (thread, passed) = (&self.lanes[part].threads[thread], self.pass(time));
        for charged in within(self.steps, passed) {
            thread.split(charged, |activity, ns| self.charge(part, activity, charged, ns));
        }
        self.note(part, thread.owner, passed);
    }

    fn spend(&mut self, part: usize, owner: Option<Owner>, activity: Activity, time: i64) {
        let passed = self.pass(time);
        within(self.steps, passed).for_each(|charged| self.charge(part, activity, charged, charged.duration_ns()));
        self.note(part, owner, passed);
    }

    /// `during` lies in one step.
    fn charge(&mut self, part: usize, activity: Activity, during: Window, ns: u64) {
        self.spent_ns[part][activity as usize] += ns;
        let (step, (count, earliest)) = (
            self.steps.partition_point(|step| step.end <= during.start),
            &mut self.steps_on_path[part][activity as usize],
        );
        *count += u32::from(std::mem::replace(earliest, step) != step);
    }

    fn pass(&mut self, time: i64) -> Window {
        let passed = Window::new(time.max(self.left.start).min(self.left.end), self.left.end);
        self.left.end = passed.start;
        passed
    }

    fn note(&mut self, part: usize, owner: Option<Owner>, passed: Window) {
        match self.legs.last_mut() {
            _ if passed.duration_ns() == 0 => {}
            Some(last) if (last.0, last.1) == (part, owner) => last.2.start = passed.start,
            _ => self.legs.push((part, owner, passed)),
        }
    }
}
