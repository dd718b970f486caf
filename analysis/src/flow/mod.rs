//! How work flows through a run: the messages between its ranks, and the critical path of its steps.

mod collectives;
mod exchange;
mod lanes;
mod messages;
mod path;
mod silences;
mod waits;
mod walk;

use serde::{Deserialize, Serialize};
use warplens_profile::matching::{Matched, Member};
use warplens_profile::{Alignment, Window};

pub use self::collectives::Collective;
pub(crate) use self::collectives::CollectiveSums;
pub use self::exchange::Exchange;
pub(crate) use self::lanes::Lanes;
pub use self::messages::{Messages, Pair, SizeClass};
pub use self::path::{CriticalPath, Leg, PathKind, PathRow};
use self::waits::Waits;
use crate::Breakdown;
use crate::index::Outline;
use crate::numbers::mean;
use crate::steps::Plan;

/// The path is followed over about this many events, so that its cost does not grow with a long run.
const EVENTS_FOLLOWED: f64 = 200e3;
const EVENTS_FOLLOWED_PER_RANK: f64 = 1e3;
/// Ranks that wait for each other take about equally long for the same steps.
const BEHIND_FACTOR: f64 = 1.1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flow {
    /// `None` for a run without timestamps.
    pub path: Option<CriticalPath>,
    pub messages: Messages,
    /// Most time first.
    pub collectives: Vec<Collective>,
    /// `None` if the steps exchange no halos.
    pub exchange: Option<Exchange>,
    /// Where a process has several GPUs: the mean GPU's work over the busiest one's, and the number of that one.
    pub gpu_balance: Option<(f64, u32)>,
}

/// The part of a run over which the path is followed, on the run's clock.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub window: Window,
    /// Zero without steps.
    pub steps: u32,
    /// Its length without the time between steps.
    timed_ns: u64,
    /// The part on which it ends.
    leader: Option<usize>,
    /// What the timeline shows of the path.
    shown: Window,
    /// The number of its first step among the steady ones.
    first: usize,
    /// The leader's mean step, if it keeps a slower pace than the average rank.
    slower_step_ns: Option<f64>,
}

impl Stretch {
    /// Steady steps around the typical one. Without steps, the run is followed whole if it is small enough.
    pub fn choose(outlines: &[Outline], extent: Window, plan: Option<&Plan<'_>>) -> Option<Stretch> {
        let events: f64 = outlines.iter().map(|outline| outline.events as f64).sum();
        let share = (EVENTS_FOLLOWED + EVENTS_FOLLOWED_PER_RANK * outlines.len() as f64) / events.max(1.0);
        let Some(plan) = plan else {
            return (share >= 0.1).then_some(Stretch {
                window: extent,
                steps: 0,
                timed_ns: 0,
                leader: None,
                shown: extent,
                first: 0,
                slower_step_ns: None,
            });
        };
        let (leader, typical) = (&outlines[plan.leader], plan.describe(0, &plan.leader_steps[..1]).typical);
        let steps = &plan.leader_steps[0].timed;
        let count = ((steps.len() as f64 * share) as usize).max(3).min(steps.len());
        let middle = steps.partition_point(|&step| leader.on_run_clock(step).start < typical.start);
        let first = middle.saturating_sub(count / 2).min(steps.len() - count);
        let chosen = &steps[first..][..count];
        let window = leader.on_run_clock(chosen.first()?.hull(*chosen.last()?));
        Some(Stretch {
            window,
            steps: count as u32,
            timed_ns: 0,
            leader: Some(plan.leader),
            shown: typical,
            first,
            slower_step_ns: None,
        })
    }

    /// The same steps of the rank that ends them last, if the leader runs ahead and never waits for it.
    pub fn of_rank_behind(self, outlines: &[Outline], steps: &[Vec<Window>]) -> Option<Stretch> {
        let count = Some(self.steps as usize).filter(|&count| count > 0)?;
        let of_part = |at: usize| {
            let own = steps[at].get(self.first..self.first + count)?;
            let is_aligned = outlines[at].process.alignment != Alignment::Unaligned;
            is_aligned.then(|| {
                (at, outlines[at].on_run_clock(own[0].hull(own[count - 1])), outlines[at].on_run_clock(own[count / 2]))
            })
        };
        let (at, window, shown) = (0..steps.len()).filter_map(of_part).max_by_key(|(_, window, _)| window.end)?;
        let slower_step_ns = Some(mean(steps[at].iter().map(|step| step.duration_ns() as f64)));
        let is_behind = window.duration_ns() as f64 > BEHIND_FACTOR * self.window.duration_ns() as f64 && count > 1;
        is_behind.then_some(Stretch { window, leader: Some(at), shown, slower_step_ns, ..self })
    }
}

/// `lanes` has an entry for each part, unless there is no `stretch`. `active` is each part's time without start-up.
pub(crate) fn follow(
    outlines: &[Outline],
    lanes: &[Lanes],
    stretch: Option<Stretch>,
    (breakdown, active): (Option<Breakdown>, &[Vec<Window>]),
    idle_ns: f64,
) -> Flow {
    let members: Vec<Member<'_>> = outlines
        .iter()
        .map(|outline| Member {
            rank: outline.rank,
            offset_ns: outline.process.offset_ns,
            communication: &outline.communication,
        })
        .collect();
    let matched = Matched::of(&members);
    let waits = Waits::of(&members, &matched, outlines.len());
    let mut flow = Flow { messages: Messages::of(&members, &matched, &waits), ..Flow::default() };
    if let Some((mut stretch, breakdown)) = stretch.zip(breakdown) {
        if stretch.leader.is_none() {
            let windows =
                active.iter().enumerate().filter_map(|(at, own)| Some((at, outlines[at].on_run_clock(*own.first()?))));
            stretch.leader = windows.clone().max_by_key(|(_, window)| window.end).map(|(at, _)| at);
            stretch.window = windows.map(|(_, window)| window).reduce(Window::hull).unwrap_or(stretch.window);
        }
        let steps: Vec<Window> = match stretch.leader.filter(|_| stretch.steps > 0) {
            Some(at) => {
                let all = active[at].iter().map(|&step| outlines[at].on_run_clock(step));
                all.filter(|&step| stretch.window.contains(step)).collect()
            }
            None => vec![stretch.window],
        };
        stretch.timed_ns = steps.iter().map(|step| step.duration_ns()).sum();
        flow.path = CriticalPath::of(lanes, &waits, stretch, &steps, breakdown);
        flow.exchange = Exchange::of(lanes, &waits, stretch, breakdown, idle_ns);
        flow.gpu_balance = lanes::gpu_balance(lanes);
    }
    flow
}
