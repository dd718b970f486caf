//! The run under review, with all that the user said about it.

use warplens_analysis::{Acceptance, Analysis, Judgement, Rules, judge};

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
