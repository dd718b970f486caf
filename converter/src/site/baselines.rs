//! Chooses what a run is compared with. `docs/ci.md` gives the rules.

use std::rc::Rc;

use anyhow::Result;
use warplens_analysis::site::{Id, Lineage, Series, Unjudged, is_same_commit, short_commit};
use warplens_analysis::{Acceptance, Caveat, Judgement, judge, judge_on_branch};

use super::archive::{self, Archive, Earlier};
use super::{Labels, Publication, Site};
use crate::candidate::analyses;

/// Enough to measure noise, and few enough to be of recent code.
const BASELINES: usize = 5;

/// The runs of one series that come before a run.
pub(super) struct Baselines {
    pub archive: Archive,
    /// The latest first.
    pub runs: Vec<Rc<Earlier>>,
    /// Indexes the lineage's commits, the nearest first.
    commits: Vec<usize>,
}

impl Site<'_> {
    /// `None` if no series has a commit before the run's own.
    pub(super) fn baselines(&self, id: Id, publication: &Publication) -> Result<Option<Baselines>> {
        let (labels, wanted) = (&publication.labels, publication.series_on(&publication.labels.base_branch));
        let of_case = self.index.series.iter().filter(|series| series.case == wanted.case && **series != wanted);
        let is_own = |series: &Series| labels.pr.is_none() && series.branch == labels.branch;
        let mut others: Vec<Series> = of_case.cloned().collect();
        others.sort_by_key(|series| {
            (series.hardware != wanted.hardware, series.branch != wanted.branch, !is_own(series))
        });

        for series in std::iter::once(wanted.clone()).chain(others) {
            let (is_own, is_alike) = (is_own(&series), series.hardware == wanted.hardware);
            let archive = self.archive(series)?;
            let commits = leading_up(&archive.lineage, labels, id, is_own, is_alike);
            let limit = if publication.baselines.is_empty() { BASELINES } else { 1 };
            let mut chosen = archive.lineage.baselines(&commits, limit);
            chosen.retain(|&(_, run)| run != id);
            if !chosen.is_empty() {
                let runs = chosen.iter().map(|(commit, run)| self.earlier(&commit.name, *run, &publication.settings));
                let runs = runs.filter_map(Result::transpose).collect::<Result<_>>()?;
                return Ok(Some(Baselines { archive, runs, commits }));
            }
            // Its own series has later commits only.
            if is_alike && is_own && !archive.lineage.commits.is_empty() {
                break;
            }
        }
        Ok(None)
    }

    pub(super) fn judge(
        &self,
        publication: &Publication,
        baselines: Option<&Baselines>,
    ) -> Result<Result<Judgement, Unjudged>> {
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
        let earlier = analyses(baselines.runs.iter().map(|earlier| &*earlier.run));
        let mut judgement = candidate.complete(judge_on_branch(&candidate.analysis(), &earlier, &settings.rules));

        let (series, base) = (&baselines.archive.history.series, &baselines.runs[0].record.entry.commit);
        if series.hardware != publication.series_on("").hardware {
            judgement.alerts.push(Caveat::NewHardware);
        } else if series.branch != labels.base_branch {
            let (wanted, taken) = (labels.base_branch.clone(), series.branch.clone());
            judgement.caveats.insert(0, Caveat::OtherBranch { wanted, taken });
        } else if labels.pr.is_some() && labels.parent.as_ref().is_some_and(|parent| !is_same_commit(parent, base)) {
            judgement.caveats.insert(0, Caveat::OtherBase { commit: short_commit(base).to_owned() });
        }
        Ok(Ok(judgement))
    }

    /// What accepts the run of a branch that came with no word of its own: an earlier run of its commit, or a pull
    /// request that has its figures and that no commit before it has merged.
    pub(super) fn inherited_acceptance(
        &self,
        publication: &Publication,
        Baselines { archive: Archive { lineage, .. }, commits, .. }: &Baselines,
        judgement: &Judgement,
    ) -> Result<Option<Acceptance>> {
        let Publication { labels, candidate, settings, .. } = publication;
        if let Some(accepted) = lineage.find(&labels.commit).and_then(|own| lineage.commits[own].accepted.clone()) {
            return Ok(Some(accepted));
        }
        let is_merged =
            |pr| commits.iter().any(|&at| lineage.commits[at].accepted.as_ref().is_some_and(|it| it.pr == pr));
        for (run, accepted) in lineage.accepted_runs.iter().rev().filter(|(_, accepted)| !is_merged(accepted.pr)) {
            let Some(earlier) = self.earlier("an accepted pull request", *run, settings)? else { continue };
            let against = judge(&candidate.analysis(), &[earlier.run.analysis()], &settings.rules);
            if against.finds_same_level(judgement, &settings.rules) {
                return Ok(Some(accepted.clone()));
            }
        }
        Ok(None)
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
