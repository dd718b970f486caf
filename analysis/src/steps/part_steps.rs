use warplens_profile::Window;

use crate::index::PartIndex;
use crate::intervals::Seeker;
use crate::numbers::median;

/// The steps of one process, on its own clock. Each list is disjoint and ascending.
#[derive(Clone, Default)]
pub(crate) struct PartSteps {
    /// When the host was in each step. Events belong to a step by these.
    pub host: Vec<Window>,
    /// How long each step took. These are the host's windows, unless the host runs far ahead of the GPU.
    pub timed: Vec<Window>,
}

impl PartSteps {
    /// `markers` ascend, one for each step. With `leave_gaps`, small gaps between them stay outside the steps.
    pub(super) fn new(index: &PartIndex<'_>, markers: Vec<Window>, leave_gaps: bool) -> PartSteps {
        let gap_ns =
            median(markers.windows(2).map(|pair| Window::new(pair[0].end, pair[1].start).duration_ns() as f64));
        let host =
            if leave_gaps && gap_ns <= 0.02 * median_ns(&markers) { markers } else { start_to_start(markers, gap_ns) };
        let until_done = until_the_gpu_is_done(index, &host);
        let timed = if median_ns(&until_done) > 1.1 * median_ns(&host) { until_done } else { host.clone() };
        PartSteps { host, timed }
    }

    pub(super) fn drop_first(&mut self, count: usize) {
        self.host.drain(..count.min(self.host.len()));
        self.timed.drain(..count.min(self.timed.len()));
    }
}

fn median_ns(windows: &[Window]) -> f64 {
    median(windows.iter().map(|window| window.duration_ns() as f64))
}

fn start_to_start(mut markers: Vec<Window>, usual_gap_ns: f64) -> Vec<Window> {
    let mut next_start = markers.last().map_or(0, |last| last.end.saturating_add(usual_gap_ns as i64));
    for marker in markers.iter_mut().rev() {
        marker.end = std::mem::replace(&mut next_start, marker.start);
    }
    markers
}

/// Delays each step's end until the GPU work launched so far has run, and the next step's start with it.
fn until_the_gpu_is_done(index: &PartIndex<'_>, host: &[Window]) -> Vec<Window> {
    let (mut delayed, mut seeker) = (host.to_vec(), Seeker::default());
    for op in &index.ops {
        let launch_ns = op.launch(index.part).start;
        let step = seeker.partition_point(host, |step| step.end <= launch_ns);
        if host.get(step).is_some_and(|step| step.start <= launch_ns) {
            delayed[step].end = delayed[step].end.max(op.event.window(index.part).end);
        }
    }
    let mut done = i64::MIN;
    for step in &mut delayed {
        *step = Window::new(step.start.max(done), step.end.max(done));
        done = step.end;
    }
    delayed
}
