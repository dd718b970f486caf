//! Chooses what a run is compared with. `docs/ci.md` gives the rules.

use std::rc::Rc;

use anyhow::Result;
use warplens_site::{Id, Lineage, Processor, Series, Unjudged, is_same_commit, short_commit};
use warplens_verdict::{Caveat, Comparison};

use super::archive::{self, Archive, Earlier};
use super::{Labels, Publication, Site, against_history};

/// Enough to measure noise, and few enough to be of recent code.
pub(super) const BASELINES: usize = 5;
/// Of the kinds of hardware whose runs a build log is held against.
const MAX_SERIES: usize = 8;

/// The runs of one series that come before a run.
pub(super) struct Baselines {
    pub archive: Archive,
    /// The latest first.
    pub runs: Vec<Rc<Earlier>>,
    /// Indexes the lineage's commits, the nearest first.
    pub commits: Vec<usize>,
}

impl Baselines {
    /// Whether their latest run came after that of `others`, and is of a commit that those lack.
    fn supersede(&self, others: &Baselines) -> bool {
        self.runs.first().zip(others.runs.first()).is_some_and(|(own, other)| {
            own.record.position > other.record.position
                && others.archive.lineage.find(&own.record.entry.commit).is_none()
        })
    }
}

impl Site<'_> {
    /// `None` if no series has a commit before the run's own.
    pub(super) fn baselines(&self, id: Id, publication: &Publication) -> Result<Option<Baselines>> {
        let (labels, wanted) = (&publication.labels, publication.series_on(&publication.labels.base_branch));
        let of_case = self.index.series.iter().filter(|series| series.case == wanted.case && **series != wanted);
        let is_own = |series: &Series| labels.pr.is_none() && series.branch == labels.branch;
        let mut others: Vec<Series> = of_case.filter(|it| it.hardware.processor != Processor::None).cloned().collect();
        if wanted.hardware.processor == Processor::None {
            others.retain(|series| series.branch == wanted.branch && series.hardware.processor != Processor::Cpu);
            return self.builds_and_traces([wanted].into_iter().chain(others), id, publication);
        }
        others.sort_by_key(|series| {
            (series.hardware != wanted.hardware, series.branch != wanted.branch, !is_own(series))
        });

        let own = self.baselines_in(wanted.clone(), id, publication)?;
        if let (Some(own), 0) = (&own, publication.run().summary.run.gpu_count) {
            // One run without a GPU, long ago, must not excuse every later build that has lost its offloading.
            let on_gpus = others
                .iter()
                .filter(|series| series.branch == wanted.branch && series.hardware.processor != Processor::Cpu);
            for series in on_gpus {
                let newer = self.baselines_in(series.clone(), id, publication)?.filter(|other| other.supersede(own));
                if newer.is_some() {
                    return Ok(newer);
                }
            }
        }
        // Its own series may have later commits only.
        if own.is_some() || (is_own(&wanted) && self.index.series.contains(&wanted)) {
            return Ok(own);
        }
        others.into_iter().find_map(|series| self.baselines_in(series, id, publication).transpose()).transpose()
    }

    /// For a run that was only compiled. The series that was published to last comes first.
    fn builds_and_traces(
        &self,
        series: impl Iterator<Item = Series>,
        id: Id,
        publication: &Publication,
    ) -> Result<Option<Baselines>> {
        let found = series.take(MAX_SERIES).filter_map(|series| self.baselines_in(series, id, publication).transpose());
        let mut all: Vec<Baselines> = found.collect::<Result<_>>()?;
        all.sort_by_key(|own| std::cmp::Reverse(own.runs.first().map(|latest| latest.record.position)));
        Ok(all.into_iter().reduce(|latest, older| Baselines { runs: [latest.runs, older.runs].concat(), ..latest }))
    }

    fn baselines_in(&self, series: Series, id: Id, publication: &Publication) -> Result<Option<Baselines>> {
        let labels = &publication.labels;
        let is_own_branch = labels.pr.is_none() && series.branch == labels.branch;
        let is_same_hardware = series.hardware == publication.hardware();
        let archive = self.archive(series)?;
        let commits = leading_up(&archive.lineage, labels, id, is_own_branch, is_same_hardware);
        let mut chosen = archive.lineage.baselines(&commits, BASELINES);
        chosen.retain(|&(_, run)| run != id);
        let runs = chosen.iter().map(|(commit, run)| self.earlier(&commit.name, *run, &publication.settings));
        let (runs, is_any) = (runs.filter_map(Result::transpose).collect::<Result<_>>()?, !chosen.is_empty());
        Ok(is_any.then_some(Baselines { archive, runs, commits }))
    }

    pub(super) fn judge(
        &self,
        publication: &Publication,
        baselines: Option<&Baselines>,
    ) -> Result<Result<Comparison, Unjudged>> {
        let Publication { labels, candidate, settings, .. } = publication;
        let Some(baselines) = baselines else {
            let mut of_case = self.index.runs.recent.iter().filter(|entry| entry.case == labels.case);
            let had_other_pr =
                labels.pr.is_some() && of_case.any(|entry| entry.pr.is_some_and(|pr| Some(pr) < labels.pr));
            return Ok(Err(if had_other_pr { Unjudged::BaseNeverRan } else { Unjudged::FirstRun }));
        };
        if baselines.runs.is_empty() {
            return Ok(Err(Unjudged::DamagedBaselines));
        }
        let mut comparison = candidate.compare(baselines.runs.iter().map(|earlier| &*earlier.run), settings);
        against_history::check(&mut comparison, publication, baselines);

        let (series, base) = (&baselines.archive.history.series, &baselines.runs[0].record.entry.commit);
        if series.hardware != publication.hardware() && !comparison.is_compiled_only() {
            comparison.alerts.extend((!comparison.run_is_broken()).then_some(Caveat::NewHardware));
        } else if series.branch != labels.base_branch {
            let (wanted, taken) = (labels.base_branch.clone(), series.branch.clone());
            comparison.caveats.insert(0, Caveat::OtherBranch { wanted, taken });
        } else if labels.pr.is_some() && labels.parent.as_ref().is_some_and(|parent| !is_same_commit(parent, base)) {
            comparison.caveats.insert(0, Caveat::OtherBase { commit: short_commit(base).to_owned() });
        }
        Ok(Ok(comparison))
    }
}

/// The commits of `lineage` that come before a run, the nearest first.
fn leading_up(lineage: &Lineage, labels: &Labels, run: Id, is_own_branch: bool, is_same_hardware: bool) -> Vec<usize> {
    let own = lineage.find(&labels.commit);
    if !is_own_branch {
        return lineage.up_to(labels.parent.as_deref());
    }
    let mut with_own = lineage.clone();
    let at = archive::place(&mut with_own, labels, run);
    let before = with_own.before(at);
    // The first commit has only its own runs. Those on other hardware are its siblings in a matrix, and no baselines.
    if before.is_empty() && is_same_hardware { Vec::from_iter(own) } else { before }
}
