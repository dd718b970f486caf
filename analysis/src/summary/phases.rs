//! A run as its start-up, its loops and the rest.

use itertools::Itertools;
use strum::IntoStaticStr;
use warplens_profile::Window;

use super::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum PhaseKind {
    StartUp,
    /// With its warm-up.
    Loop,
    /// All that comes between and after the loops or, in a run without any, its work.
    Rest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Phase<'a> {
    pub name: &'a str,
    pub kind: PhaseKind,
    /// Indexes [`Summary::loops`].
    pub place: Option<usize>,
    pub total_ns: u64,
}

impl PhaseKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Summary {
    /// In the order that they began. They add up to [`crate::Run::extent`], and a run without timestamps has none.
    pub fn phases(&self) -> Vec<Phase<'_>> {
        let Some(extent) = self.run.extent else { return Vec::new() };
        let mut loops: Vec<_> = self.loops.iter().map(|own| &own.steps).enumerate().collect();
        loops.sort_by_key(|(_, steps)| steps.began());
        let start_up_ns = match loops.first() {
            Some((_, first)) => Window::new(extent.start, first.began()).duration_ns(),
            None => self.measures.work_ns.map_or(0, |work_ns| extent.duration_ns().saturating_sub(work_ns)),
        };
        let loops = loops.into_iter().map(|(place, steps)| {
            let total_ns = steps.times.iter().map(|time| time.ns * f64::from(time.count)).sum::<f64>() as u64;
            Phase { name: &steps.name, kind: PhaseKind::Loop, place: Some(place), total_ns }
        });
        let other = |kind: PhaseKind, total_ns| Phase { name: kind.name(), kind, place: None, total_ns };
        let mut phases = vec![other(PhaseKind::StartUp, start_up_ns)];
        phases.extend(loops.chain([other(PhaseKind::Rest, u64::MAX)]));
        // The last step is given the usual gap after it, which may reach past the end of the trace.
        let mut left_ns = extent.duration_ns();
        // Where ranks run different loops at once, the main one keeps its time.
        for phase in phases.iter_mut().sorted_by_key(|phase| (phase.kind == PhaseKind::Rest, phase.place)) {
            phase.total_ns = phase.total_ns.min(left_ns);
            left_ns -= phase.total_ns;
        }
        phases
    }
}
