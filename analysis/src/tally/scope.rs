use warplens_profile::Window;

use crate::index::{GpuOp, PartIndex};
use crate::intervals::Seeker;

/// Which events get tables of their own, beside those of the whole.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    None,
    /// The steady steps of one part in one loop.
    Steps(&'a [Window]),
    /// The events that start in a window on the run's clock.
    Within(Window),
}

impl<'a> Scope<'a> {
    pub fn filter(self, index: &PartIndex<'_>) -> Filter<'a> {
        match self {
            Scope::None => Filter::None,
            Scope::Steps(steps) => Filter::Steps(steps, Seeker::default()),
            Scope::Within(window) => Filter::Within(index.on_own_clock(window)),
        }
    }

    /// Like [`Scope::filter`], but without a scope every event is inside.
    pub fn filter_or_all(self, index: &PartIndex<'_>) -> Filter<'a> {
        if matches!(self, Scope::None) { Filter::All } else { self.filter(index) }
    }
}

/// A [`Scope`] for one part. A window is step 0.
#[derive(Clone, Copy)]
pub(crate) enum Filter<'a> {
    None,
    All,
    Steps(&'a [Window], Seeker),
    Within(Window),
}

impl Filter<'_> {
    /// The step that a host event starts in. One that outlasts the next step too is no part of any.
    #[inline]
    pub fn step_of(&mut self, event: Window) -> Option<u32> {
        match self {
            Filter::None => None,
            Filter::All => Some(0),
            Filter::Within(window) => (window.start..=window.end).contains(&event.start).then_some(0),
            Filter::Steps(steps, seeker) => {
                let at = seeker.partition_point(steps, |step| step.end <= event.start);
                let step = steps.get(at)?;
                (step.start <= event.start && event.end <= steps.get(at + 1).unwrap_or(step).end).then_some(at as u32)
            }
        }
    }

    /// GPU work belongs to the step that launched it, wherever it ran.
    #[inline]
    pub fn step_of_op(&mut self, op: GpuOp, index: &PartIndex<'_>) -> Option<u32> {
        match self {
            Filter::Steps(..) if index.was_launched_earlier(op) => None,
            Filter::Steps(..) => {
                let launched = op.launch(index.part).start;
                self.step_of(Window::new(launched, launched))
            }
            _ => self.step_of(op.event.window(index.part)),
        }
    }
}
