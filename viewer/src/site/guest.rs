//! The run whose History tab is open, held against the curves of its base branch.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_site::{Curve, Measure, Record};

use crate::report::OpenReport;
use crate::ui::Loading;

#[derive(Clone)]
pub struct Guest {
    pub run: Arc<Record>,
    summary: Loading<Arc<Summary>>,
}

impl Guest {
    /// Call it while a view inside the run's report is being built.
    pub fn new(run: Arc<Record>) -> Guest {
        Guest { run, summary: OpenReport::get().summary }
    }

    /// The place of its own commit among the curve's samples, if it is a run of that branch.
    pub fn place(&self, curve: &Curve) -> Option<usize> {
        let entry = &self.run.entry;
        let is_of_branch = entry.pr.is_none() && entry.branch == self.run.base_branch;
        curve.samples.iter().position(|sample| is_of_branch && sample.commit == entry.commit)
    }

    /// Its figure on `curve`, under whatever name it has there.
    pub fn measure(&self, curve: &Curve) -> Option<Measure> {
        let mut measures = self.run.measures.iter().copied();
        if let Some(own) = self.place(curve) {
            return measures.find(|measure| measure.0 == curve.tracks[own]);
        }
        let base = self.run.baseline_commits.first();
        let at_base = curve.samples.iter().position(|sample| Some(&sample.commit) == base);
        // The base may be on an unread page, or from the same job.
        let track = at_base.map(|at| curve.tracks[at]).or(curve.is_current.then_some(*curve.tracks.last()?))?;
        let earlier = |own| self.run.link.as_ref().map_or(Some(own), |link| link.earlier_track(own));
        measures.find(|measure| earlier(measure.0) == Some(track))
    }

    /// What it calls the row, if that is not the curve's title.
    pub fn title(&self, curve: &Curve) -> Option<String> {
        let (wanted, summary) = (self.measure(curve)?.2?, self.summary.get()?.ok()?);
        let title = summary.whole.find(wanted)?.title(wanted.table);
        (!curve.track.title.starts_with(&title)).then_some(title)
    }
}
