use warplens_profile::Window;

use super::sequence;
use crate::index::{GpuOp, PartIndex};
use crate::intervals::Seeker;
use crate::numbers::median;

/// The steps of one process, on its own clock. Each list is disjoint and ascending.
#[derive(Clone, Default)]
pub(crate) struct PartSteps {
    /// When the host was in each step. Events belong to a step by these.
    pub host: Vec<Window>,
    /// How long each step took. These are the host's windows, unless the host runs far ahead of the GPU.
    pub timed: Vec<Window>,
    /// The host's windows of the steps that were dropped as warm-up.
    pub warm_up: Vec<Window>,
    /// How many steps at the end were dropped for lacking their GPU work.
    pub unfinished: usize,
    /// How many steps at the start lack theirs.
    pub unrecorded: usize,
}

/// The GPU work that one step launched.
#[derive(Clone, Copy)]
struct Launched {
    ops: u32,
    done_ns: i64,
}

impl PartSteps {
    /// The time between ranges belongs to the step before, unless there is hardly any. So does output between some of
    /// them, if it comes more than once.
    pub(super) fn from_ranges(index: &PartIndex<'_>, ranges: Vec<Window>) -> PartSteps {
        let (usual_ns, with_gaps) = (median_ns(&ranges), start_to_start(ranges.clone()));
        if usual_gap_ns(&ranges) > 0.02 * usual_ns {
            // A range that begins after a step's launches leaves none for the last, and nothing is lost.
            let steps = PartSteps::new(index, &index.ops, with_gaps);
            return PartSteps { unfinished: if steps.unfinished > 1 { steps.unfinished } else { 0 }, ..steps };
        }
        let has_output = |&(range, longer): &(&Window, &Window)| {
            Window::new(range.end, longer.end).duration_ns() as f64 > 0.1 * usual_ns
        };
        let recurs = ranges.iter().zip(&with_gaps).filter(has_output).count() > 1;
        let steps =
            ranges.iter().zip(&with_gaps).map(|pair| if recurs && has_output(&pair) { *pair.1 } else { *pair.0 });
        PartSteps::new(index, &index.ops, steps.collect())
    }

    /// Other threads keep their own pace, so only the work of the one that was followed times the steps.
    pub(super) fn from_periods(index: &PartIndex<'_>, periods: Vec<Window>) -> PartSteps {
        PartSteps::from_launches(index, sequence::followed(index), periods)
    }

    pub(super) fn from_launches(index: &PartIndex<'_>, ops: &[GpuOp], periods: Vec<Window>) -> PartSteps {
        PartSteps::new(index, ops, start_to_start(periods))
    }

    pub(super) fn drop_first(&mut self, count: usize) {
        self.warm_up = self.host.drain(..count.min(self.host.len())).collect();
        self.timed.drain(..count.min(self.timed.len()));
    }

    fn new(index: &PartIndex<'_>, ops: &[GpuOp], mut host: Vec<Window>) -> PartSteps {
        let launched = launched_in(index, ops, &host);
        let unfinished = unfinished_count(&launched);
        host.truncate(host.len() - unfinished);
        let unrecorded = unfinished_count(&launched[..host.len()].iter().rev().copied().collect::<Vec<_>>());

        // Each step's end is delayed until the work launched so far has run, and the next step's start with it.
        let mut done_ns = i64::MIN;
        let delay = |(step, launched): (&Window, &Launched)| {
            let start = step.start.max(done_ns);
            done_ns = done_ns.max(step.end).max(launched.done_ns);
            Window::new(start, done_ns)
        };
        let delayed: Vec<Window> = host.iter().zip(&launched).map(delay).collect();
        let total_ns = |steps: &[Window]| steps.iter().skip(1).map(|step| step.duration_ns() as f64).sum::<f64>();
        let runs_ahead = median_ns(&delayed) > 1.1 * median_ns(&host) || total_ns(&delayed) > 1.02 * total_ns(&host);
        let timed = if runs_ahead { delayed } else { host.clone() };
        PartSteps { host, timed, warm_up: Vec::new(), unfinished, unrecorded }
    }
}

fn median_ns(windows: &[Window]) -> f64 {
    median(windows.iter().map(|window| window.duration_ns() as f64))
}

fn usual_gap_ns(markers: &[Window]) -> f64 {
    median(markers.windows(2).map(|pair| Window::new(pair[0].end, pair[1].start).duration_ns() as f64))
}

fn start_to_start(mut markers: Vec<Window>) -> Vec<Window> {
    let mut next_start = markers.last().map_or(0, |last| last.end.saturating_add(usual_gap_ns(&markers) as i64));
    for marker in markers.iter_mut().rev() {
        marker.end = std::mem::replace(&mut next_start, marker.start);
    }
    markers
}

fn launched_in(index: &PartIndex<'_>, ops: &[GpuOp], steps: &[Window]) -> Vec<Launched> {
    let (mut launched, mut seeker) = (vec![Launched { ops: 0, done_ns: i64::MIN }; steps.len()], Seeker::default());
    for op in ops {
        let launch_ns = op.launch(index.part).start;
        let at = seeker.partition_point(steps, |step| step.end <= launch_ns);
        if steps.get(at).is_some_and(|step| step.start <= launch_ns) {
            launched[at].ops += 1;
            launched[at].done_ns = launched[at].done_ns.max(op.event.window(index.part).end);
        }
    }
    launched
}

/// A killed job or a full buffer loses the last GPU records first. Counting those steps would look like a gain.
fn unfinished_count(launched: &[Launched]) -> usize {
    let Some(last) = launched.iter().rposition(|step| step.ops > 0) else { return 0 };
    let (usual, empty) = (median(launched[..=last].iter().map(|step| step.ops.into())), launched.len() - 1 - last);
    let is_partial = f64::from(launched[last].ops) < if empty > 0 { usual } else { usual / 2.0 };
    if usual >= 1.0 { empty + usize::from(is_partial) } else { 0 }
}
