//! The run under review, with all that the user said about it.

use warplens_analysis::{Metric, Summary};
use warplens_verdict::{Acceptance, Comparison, Design, PairChange, RunFigures, compare, compare_repeated};

use crate::source::Changes;
use crate::{Run, Settings};

pub struct Candidate {
    pub run: Run,
    /// Further recordings of the same code.
    pub repeats: Vec<Run>,
    /// Each recording was made next to the baseline at its place.
    pub is_in_turns: bool,
    pub accepted: Option<Acceptance>,
    pub changes: Option<Changes>,
}

impl From<Run> for Candidate {
    fn from(run: Run) -> Candidate {
        Candidate { run, repeats: Vec::new(), is_in_turns: false, accepted: None, changes: None }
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

    /// Gives the baselines too. A round is a recording and its baseline, and the one with the middle time comes first.
    pub fn of_rounds(mut rounds: Vec<(Run, Run)>) -> Option<(Candidate, Vec<Run>)> {
        rounds.sort_by_cached_key(|(run, _)| {
            RunFigures::of(&run.summary, &Default::default()).whole_ns.map(|ns| ns as u64)
        });
        let middle = rounds.len().checked_sub(1)? / 2;
        rounds.swap(0, middle);
        let (mut repeats, baselines): (Vec<Run>, Vec<Run>) = rounds.into_iter().unzip();
        let first = Candidate::from(repeats.remove(0));
        Some((Candidate { repeats, is_in_turns: true, ..first }, baselines))
    }

    pub fn into_rounds(self, baselines: Vec<Run>) -> Vec<(Run, Run)> {
        std::iter::once(self.run).chain(self.repeats).zip(baselines).collect()
    }

    /// The run gets these and, of each other name that the recordings were stored with, the median.
    pub fn add_metrics(&mut self, given: &[Metric]) {
        if !self.is_in_turns && self.repeats.iter().any(|repeat| !repeat.summary.metrics.is_empty()) {
            let all = std::iter::once(&self.run).chain(&self.repeats).flat_map(|run| run.summary.metrics.clone());
            self.run.add_metrics(&all.collect::<Vec<_>>());
            self.repeats.iter_mut().for_each(|repeat| repeat.summary.metrics.clear());
        }
        self.run.add_metrics(given);
        self.repeats.iter_mut().filter(|_| self.is_in_turns).for_each(|round| round.add_metrics(given));
    }

    /// Adds what the change touches, and who accepted it.
    ///
    /// # Panics
    ///
    /// If there is no baseline.
    pub fn compare<'a>(&self, baselines: impl IntoIterator<Item = &'a Run>, settings: &Settings) -> Comparison {
        self.compare_after(&[], baselines, settings)
    }

    /// Like [`Candidate::compare`], for baselines from the run's own job, which `earlier` pairs were too.
    pub fn compare_after<'a>(
        &self,
        earlier: &[PairChange],
        baselines: impl IntoIterator<Item = &'a Run>,
        settings: &Settings,
    ) -> Comparison {
        let design =
            if self.is_in_turns { Design::InTurns { limit: settings.limit() } } else { Design::InOneJob(earlier) };
        let (repeats, baselines) = (summaries(&self.repeats), summaries(baselines));
        let mut comparison = compare_repeated(&self.run.summary, &repeats, &baselines, settings.rules.as_ref(), design);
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
