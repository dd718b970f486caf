//! How much each kind of figure moves between runs of the same code. The numbers come from real pairs of runs.

use super::figures::Figure;
use super::lines::Line;
use super::noise::Tolerance;
use super::rows::Judge;
use super::{Per, card};

/// With one baseline, the band of a device row, of their total and of the host are these multiples of their floors.
pub(super) const UNMEASURED_ROW: f64 = 1.6;
pub(super) const UNMEASURED_TOTAL: f64 = 1.1;
const UNMEASURED_HOST: f64 = 3.5;
pub(super) const MAX_UNMEASURED: f64 = 0.35;
/// With one baseline, a row must also add this share of all GPU work.
const UNMEASURED_SHARE: f64 = 0.005;
/// A launch varies by this much however short it is.
const LAUNCH_JITTER_NS: f64 = 1_000.0;

impl Judge<'_> {
    /// For what the host does, which moves far more from run to run than a kernel does.
    pub fn on_host(&self) -> Tolerance {
        let floor = self.rules.host_floor;
        Tolerance { floor, unmeasured: (UNMEASURED_HOST * floor).min(MAX_UNMEASURED) }
            .at_least(floor)
            .at_least(self.card.allows(card::HOST_FLOOR))
    }

    pub fn on_device(&self, unmeasured: f64) -> Tolerance {
        let floor = self.rules.device_floor;
        Tolerance { floor, unmeasured: unmeasured * floor }.at_least(self.card.allows(card::DEVICE_FLOOR))
    }

    /// For some device lines that take `figure` together.
    pub fn for_lines(&self, lines: &[&Line<'_>], figure: &Figure, unmeasured: f64) -> Tolerance {
        // Both sides count alike, so that swapping them swaps the verdict.
        let sides = figure.now.into_iter().chain(figure.before.first().map(|before| before.course));
        let ns = sides.map(|course| course.mean()).fold(f64::INFINITY, f64::min).max(1.0);
        let [calls, baseline_calls] = [0, 1].map(|side| lines.iter().map(|line| line.calls()[side]).sum::<f64>());
        let (calls, device_ns) = (calls.min(baseline_calls), self.device_ns[0].min(self.device_ns[1]));
        let mut tolerance = self.on_device(unmeasured);
        tolerance.unmeasured = tolerance.unmeasured.max(UNMEASURED_SHARE * device_ns / ns).min(MAX_UNMEASURED);
        if self.sides.per == Per::Run && calls < 3.0 {
            // One or two launches show no scatter.
            tolerance.unmeasured = tolerance.unmeasured.max(2.0 * tolerance.floor);
        }
        tolerance.at_least((LAUNCH_JITTER_NS * calls / ns).min(MAX_UNMEASURED))
    }

    pub fn on_card(&self, mut figure: Figure) -> Figure {
        figure.before.iter_mut().for_each(|before| before.expected *= self.card.factor());
        figure
    }
}
