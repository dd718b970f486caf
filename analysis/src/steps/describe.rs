//! The figures of a loop's steps.

use itertools::Itertools;
use warplens_profile::Window;

use super::{PartSteps, Plan};
use crate::numbers::{mean, median};
use crate::{StepTime, Steps};

/// The most points in the chart of step times.
const MAX_STEP_TIMES: usize = 400;

impl Plan<'_> {
    /// Of the loop at `place`, from each part's steps in it.
    pub fn describe(&self, place: usize, parts: &[PartSteps]) -> Steps {
        let (found, own, leader) = (&self.loops[place], &self.leader_steps[place], self.outline);
        let (windows, warm_up) = ([&own.warm_up[..], &own.timed].concat(), own.warm_up.len());
        let on_all_ranks = |step: usize| parts.iter().filter_map(move |part| part.get(step)).map(Window::duration_ns);
        let times_ns: Vec<f64> = (0..windows.len()).map(|step| mean(on_all_ranks(step).map(|ns| ns as f64))).collect();
        let median_ns = median(times_ns[warm_up..].iter().copied());
        // By the leader alone, so that it is known before the other ranks are read.
        let usual_ns = median(own.timed.iter().map(|step| step.duration_ns() as f64));
        let distance = |window: &&Window| window.duration_ns().abs_diff(usual_ns as u64);

        // No group straddles a step at which a comparison begins.
        let edges = [0, warm_up, Steps::longest_warm_up(windows.len()).max(warm_up), windows.len()];
        let size = windows.len().div_ceil(MAX_STEP_TIMES);
        let groups = edges
            .into_iter()
            .tuple_windows()
            .flat_map(|(from, to)| (from..to).step_by(size).map(move |first| first..to.min(first + size)));
        let times = groups.map(|group| StepTime {
            first: group.start as u32,
            count: group.len() as u32,
            ns: mean(times_ns[group.clone()].iter().copied()),
            max_ns: group.clone().flat_map(on_all_ranks).max().unwrap_or(0),
            window: leader.on_run_clock(windows[group.start].hull(windows[group.end - 1])),
        });
        Steps {
            name: found.name.clone(),
            source: found.source(),
            count: windows.len() as u32,
            warm_up: warm_up as u32,
            unfinished: parts.iter().map(|part| part.unfinished as u32).max().unwrap_or(0),
            start_up_ns: Window::new(leader.extent.map_or(0, |extent| extent.start), windows[0].start).duration_ns(),
            median_ns,
            mean_ns: mean(times_ns[warm_up..].iter().copied()),
            steady: leader.on_run_clock(windows[warm_up].hull(windows[windows.len() - 1])),
            // The last step lacks whatever leads up to a next one.
            typical: leader.on_run_clock(
                own.timed.iter().take(own.timed.len().max(2) - 1).min_by_key(distance).copied().unwrap_or_default(),
            ),
            times: times.collect(),
            occasional: Vec::new(),
        }
    }
}
