//! The run under review, with all that the user said about it.

use warplens_analysis::{Metric, Rules, Summary};
use warplens_verdict::{Acceptance, Comparison, compare, compare_repeated};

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
    pub fn of_recordings(first: Run, mut repeats: Vec<Run>) -> Candidate {
        let growth = |(at, repeat): (usize, &Run)| {
            let against = compare(&repeat.summary, &[&first.summary], None);
            Some((against.whole?.ratio()?, Some(at))).filter(|_| against.is_measured())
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
        if self.repeats.iter().any(|repeat| !repeat.summary.metrics.is_empty()) {
            let all = std::iter::once(&self.run).chain(&self.repeats).flat_map(|run| run.summary.metrics.clone());
            self.run.add_metrics(&all.collect::<Vec<_>>());
            self.repeats.iter_mut().for_each(|repeat| repeat.summary.metrics.clear());
        }
        self.run.add_metrics(given);
    }

    /// Adds what the change touches, and who accepted it.
    ///
    /// # Panics
    ///
    /// If there is no baseline.
    pub fn compare<'a>(&self, baselines: impl IntoIterator<Item = &'a Run>, rules: Option<&Rules>) -> Comparison {
        let mut comparison =
            compare_repeated(&self.run.summary, &summaries(&self.repeats), &summaries(baselines), rules);
        self.changes.iter().for_each(|changes| changes.mark(&mut comparison));
        self.accept(&mut comparison);
        comparison
    }

    pub fn accept(&self, comparison: &mut Comparison) {
        comparison.accepted = self.accepted.clone().filter(|_| comparison.can_fail());
    }
}

fn summaries<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<&'a Summary> {
    runs.into_iter().map(|run| &run.summary).collect()
}
