//! The steps of one process.

use itertools::Itertools;
use warplens_profile::Window;

use super::{Found, sequence};
use crate::Steps;
use crate::index::{GpuOp, PartIndex};
use crate::intervals::Seeker;
use crate::numbers::median;
use crate::thresholds::{MOST, SLIGHT};

/// The steps of one process in one loop, on its own clock. Each list is disjoint and ascending.
#[derive(Clone, Default)]
pub(crate) struct PartSteps {
    /// When the host was in each steady step. Events belong to a step by these.
    pub host: Vec<Window>,
    /// How long each took. These are the host's windows, unless the host runs ahead of the GPU.
    pub timed: Vec<Window>,
    /// Both, for the steps before them.
    pub warm_up_host: Vec<Window>,
    pub warm_up: Vec<Window>,
    /// How many steps at the end were dropped for lacking their GPU work.
    pub unfinished: usize,
    /// How many steps at the start lack theirs.
    unrecorded: usize,
}

/// The GPU work that one step launched.
#[derive(Clone, Copy)]
pub(super) struct Launched {
    pub ops: u32,
    done_ns: i64,
}

impl PartSteps {
    /// A step lasts until the next one of any loop begins, so no time falls between them.
    pub(super) fn of_loops(index: &PartIndex<'_>, loops: &[Found]) -> Vec<PartSteps> {
        let of_loop = |(place, found): (usize, &Found)| {
            start_to_start(found.markers.clone()).into_iter().map(move |step| (step, place))
        };
        let merged = loops.iter().enumerate().map(of_loop).kmerge_by(|a, b| a.0.start < b.0.start);
        let (mut host, places): (Vec<Window>, Vec<usize>) = merged.unzip();
        (1..host.len()).for_each(|at| host[at - 1].end = host[at - 1].end.min(host[at].start));
        // The last step is given the usual gap after it, but none of `MPI_Finalize`.
        if let Some(last) = host.last_mut() {
            let finalized = crate::activity::mpi_lifetime(index).end;
            last.end = if finalized > last.start { last.end.min(finalized) } else { last.end };
        }
        // Other threads keep their own pace, so only the one whose launches showed the period times its steps.
        let ops = if loops[0].ranges.is_empty() { sequence::followed(index) } else { &index.ops };
        let launched = launched_in(index, ops, &host);

        // Each step's end is delayed until the work launched so far has run, and the next step's start with it.
        let mut done_ns = i64::MIN;
        let delay = |(step, launched): (&Window, &Launched)| {
            let start = step.start.max(done_ns);
            done_ns = done_ns.max(step.end).max(launched.done_ns);
            Window::new(start, done_ns)
        };
        let delayed: Vec<Window> = host.iter().zip(&launched).map(delay).collect();
        let of_place = |place: usize| {
            let own = places.iter().positions(|&own| own == place);
            let (host, delayed, ops): (_, _, Vec<u32>) =
                own.map(|at| (host[at], delayed[at], launched[at].ops)).multiunzip();
            PartSteps::new(host, delayed, ops)
        };
        (0..loops.len()).map(of_place).collect()
    }

    /// `ops` counts the GPU work of each step.
    fn new(mut host: Vec<Window>, mut delayed: Vec<Window>, mut ops: Vec<u32>) -> PartSteps {
        let unfinished = unfinished_count(&ops);
        let count = host.len() - unfinished;
        host.truncate(count);
        delayed.truncate(count);
        ops.truncate(count);
        ops.reverse();
        let total_ns = |steps: &[Window]| steps.iter().map(|step| step.duration_ns() as f64).sum::<f64>();
        let runs_ahead = [median_ns, total_ns].into_iter().any(|ns| ns(&delayed) > (1.0 + SLIGHT) * ns(&host));
        let timed = if runs_ahead { delayed } else { host.clone() };
        // A range that begins after a step's launches leaves none for the last, and nothing is lost.
        let unfinished = if unfinished > 1 { unfinished } else { 0 };
        PartSteps { host, timed, unfinished, unrecorded: unfinished_count(&ops), ..PartSteps::default() }
    }

    /// The first step pays for loading kernels even where that does not show. Those after it go while they are
    /// slower than most, as they are until a GPU's clock has come up.
    pub(super) fn warm_up_count(&self) -> usize {
        let [_first, rest @ ..] = &self.timed[..] else { return 0 };
        let times_ns = rest.iter().map(|step| step.duration_ns() as f64);
        let usual_ns = times_ns.clone().sorted_by(f64::total_cmp).nth((MOST * rest.len() as f64) as usize);
        let slow = times_ns.take_while(|&ns| Some(ns / (1.0 + SLIGHT)) > usual_ns).count();
        (1 + slow).min(Steps::longest_warm_up(self.timed.len())).max(self.unrecorded).min(rest.len())
    }

    pub(super) fn drop_first(&mut self, count: usize) {
        let count = count.min(self.host.len());
        self.warm_up_host = self.host.drain(..count).collect();
        self.warm_up = self.timed.drain(..count).collect();
    }

    /// Without the host's windows, which are of no use once its events are counted.
    pub fn times_only(&self) -> PartSteps {
        PartSteps { host: Vec::new(), warm_up_host: Vec::new(), ..self.clone() }
    }

    /// Counted from the first step of the warm-up.
    pub(super) fn get(&self, step: usize) -> Option<Window> {
        self.warm_up.get(step).or_else(|| self.timed.get(step - self.warm_up.len())).copied()
    }
}

fn median_ns(windows: &[Window]) -> f64 {
    median(windows.iter().map(|window| window.duration_ns() as f64))
}

fn usual_gap_ns(markers: &[Window]) -> f64 {
    median(markers.windows(2).map(|pair| Window::new(pair[0].end, pair[1].start).duration_ns() as f64))
}

pub(super) fn start_to_start(mut markers: Vec<Window>) -> Vec<Window> {
    let mut next_start = markers.last().map_or(0, |last| last.end.saturating_add(usual_gap_ns(&markers) as i64));
    for marker in markers.iter_mut().rev() {
        marker.end = std::mem::replace(&mut next_start, marker.start);
    }
    markers
}

pub(super) fn launched_in(index: &PartIndex<'_>, ops: &[GpuOp], steps: &[Window]) -> Vec<Launched> {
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
fn unfinished_count(ops: &[u32]) -> usize {
    let Some(last) = ops.iter().rposition(|&ops| ops > 0) else { return 0 };
    let (usual, empty) = (median(ops[..=last].iter().map(|&ops| ops.into())), ops.len() - 1 - last);
    if usual >= 1.0 && empty > 0 { empty + usize::from(f64::from(ops[last]) < usual) } else { 0 }
}
