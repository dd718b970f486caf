//! The run under review, with all that the user said about it.

use warplens_analysis::{Acceptance, Analysis, Judgement, Metric, Rules, Verdict, judge};

use crate::Run;
use crate::source::Changes;

pub struct Candidate {
    pub run: Run,
    /// Further recordings of the same code.
    pub repeats: Vec<Run>,
    pub accepted: Option<Acceptance>,
    pub changes: Option<Changes>,
}

impl From<Run> for Candidate {
    fn from(run: Run) -> Candidate {
        Candidate { run, repeats: Vec::new(), accepted: None, changes: None }
    }
}

impl Candidate {
    /// The recording with the middle time becomes the run, which a report shows and a site keeps as a baseline.
    pub fn of_recordings(first: Run, mut repeats: Vec<Run>, rules: &Rules) -> Candidate {
        let growth = |(at, repeat): (usize, &Run)| {
            let against = judge(&repeat.analysis(), &[first.analysis()], rules);
            Some((against.whole?.ratio()?, Some(at))).filter(|_| against.verdict != Verdict::Incomparable)
        };
        let mut growths: Vec<_> = repeats.iter().enumerate().filter_map(growth).chain([(0.0, None)]).collect();
        growths.sort_by(|a, b| a.0.total_cmp(&b.0));
        let run = match growths[(growths.len() - 1) / 2].1 {
            Some(middle) => std::mem::replace(&mut repeats[middle], first),
            None => first,
        };
        Candidate { repeats, ..run.into() }
    }

    /// The run gets these and, of each other name that the recordings were stored with, the median.
    pub fn add_metrics(&mut self, given: &[Metric]) {
        if self.repeats.iter().any(|repeat| !repeat.facts.metrics.is_empty()) {
            self.run.add_metrics(&self.analysis().facts.metrics);
            self.repeats.iter_mut().for_each(|repeat| repeat.facts.metrics.clear());
        }
        self.run.add_metrics(given);
    }

    /// Its figures are the medians of all its recordings.
    pub fn analysis(&self) -> Analysis {
        match &self.repeats[..] {
            [] => self.run.analysis(),
            repeats => self.run.analysis().with_repeats(&analyses(repeats)),
        }
    }

    /// # Panics
    ///
    /// If there is no baseline.
    pub fn judge<'a>(&self, baselines: impl IntoIterator<Item = &'a Run>, rules: &Rules) -> Judgement {
        self.complete(judge(&self.analysis(), &analyses(baselines), rules))
    }

    /// Adds to a judgement of its figures what the change touches, and who accepted it.
    pub fn complete(&self, mut judgement: Judgement) -> Judgement {
        self.changes.iter().for_each(|changes| changes.mark(&mut judgement));
        judgement.accepted = self.accepted.clone().filter(|_| judgement.can_fail());
        judgement
    }
}

pub fn analyses<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Analysis> {
    runs.into_iter().map(Run::analysis).collect()
}
