//! Whether somebody's word covers a run's slowdown. It goes by who was merged, and never by what a run looks like.

use std::rc::Rc;

use anyhow::Result;
use warplens_site::{Commit, Id, Lineage, is_same_commit};
use warplens_verdict::{Acceptance, Caveat, Comparison, Verdict};

use super::{Publication, Site};
use crate::source::Checkout;

/// More pull requests than this are seldom open with an accepted slowdown.
const MAX_ACCEPTED_RUNS: usize = 50;

/// Gives the labels and trailers of the run's pull request or, on a branch, of all that came after a commit.
pub type AskForge = Rc<dyn Fn(Option<&str>) -> Vec<Acceptance>>;

/// What is known of the pull requests that a commit brought in.
#[derive(Clone, Default)]
pub struct Merges {
    /// As the user gave them.
    pub numbers: Vec<u64>,
    pub checkout: Option<Rc<Checkout>>,
    pub forge: Option<AskForge>,
}

/// Somebody's word, and the run that they saw. Without one, the first run that it meets sets its size.
type Claim = (Option<Id>, Acceptance);

impl Merges {
    pub fn words_since(&self, base: Option<&str>) -> Vec<Acceptance> {
        self.forge.as_ref().map_or(Vec::new(), |ask| ask(base))
    }

    /// Whether the pull request is in `commit`, and was not in `base` yet.
    fn brought(&self, accepted: &Acceptance, commit: &str, base: Option<&str>) -> bool {
        let is_in = |head: &str, tip: &str| {
            is_same_commit(head, tip) || self.checkout.as_ref().is_some_and(|it| it.leads_to(head, tip))
        };
        let by_ancestry = |head: &str| is_in(head, commit) && !base.is_some_and(|base| is_in(head, base));
        accepted.pr.is_some_and(|pr| self.numbers.contains(&pr)) || accepted.commit.as_deref().is_some_and(by_ancestry)
    }
}

impl Site<'_> {
    /// Accepts a `comparison` against the commit `base` if it may, and keeps a pull request's word in `lineage`.
    pub(super) fn accept(
        &self,
        (id, publication): (Id, &Publication),
        comparison: &mut Comparison,
        base: Option<&str>,
        lineage: &mut Lineage,
    ) -> Result<()> {
        let labels = &publication.labels;
        if !comparison.can_fail() {
            // A slowdown that a later push took back is no longer there to be accepted.
            let is_earlier = |word: &Acceptance| {
                labels.pr.is_some() && word.pr == labels.pr && word.commit.as_ref() != Some(&labels.commit)
            };
            lineage.accepted_runs.iter_mut().filter(|(_, word)| is_earlier(word)).for_each(|(run, _)| *run = id);
            return Ok(());
        }
        let own = lineage.find(&labels.commit).filter(|_| labels.pr.is_none() && labels.branch == labels.base_branch);
        let of_earlier_run = own.map(|at| &lineage.commits[at]).and_then(|commit| {
            Some((commit.runs.iter().copied().find(|&run| self.is_accepted(run)), commit.accepted.clone()?))
        });
        let outright = publication.candidate.accepted.clone().map(|word| (None, word)).or(of_earlier_run);
        let claims = outright.map_or_else(|| self.claims(publication, base, lineage), |claim| vec![claim]);

        let mut seen = Vec::new();
        for run in claims.iter().filter_map(|&(run, _)| run) {
            let Some(earlier) = self.earlier("an accepted pull request", run, &publication.settings)? else { continue };
            let is_same_code = is_same_commit(&earlier.record.entry.commit, &labels.commit) && labels.pr.is_some();
            let stored = earlier.record.report.comparison.as_ref().and_then(|it| self.read_comparison(it).ok());
            seen.extend(if is_same_code { Some(comparison.clone()) } else { stored });
        }
        let is_covered = claims.iter().any(|(run, _)| run.is_none()) || !seen.is_empty() && comparison.is_within(&seen);
        match claims.first() {
            Some((_, word)) if is_covered => comparison.accepted = Some(word.clone()),
            Some((_, word)) => comparison.alerts.push(Caveat::BeyondAccepted { pr: word.pr }),
            None => {}
        }

        if let Some(pr) = labels.pr.filter(|_| is_covered || claims.is_empty()) {
            let runs = &mut lineage.accepted_runs;
            runs.retain(|(_, earlier)| earlier.pr != Some(pr));
            let commit = Some(labels.commit.clone());
            runs.extend(
                claims
                    .into_iter()
                    .next()
                    .map(|(run, word)| (run.unwrap_or(id), Acceptance { pr: Some(pr), commit, ..word })),
            );
            runs.drain(..runs.len().saturating_sub(MAX_ACCEPTED_RUNS));
        }
        Ok(())
    }

    fn claims(&self, publication: &Publication, base: Option<&str>, lineage: &Lineage) -> Vec<Claim> {
        let Publication { labels, merges, .. } = publication;
        let with_its_run = |word: Acceptance| {
            let is_same = |it: &Acceptance| {
                word.pr.is_some() && (it.pr, &it.reason, it.time) == (word.pr, &word.reason, word.time)
            };
            let kept = lineage.accepted_runs.iter().find(|(_, earlier)| is_same(earlier));
            (kept.map(|&(run, _)| run).or_else(|| self.failure_before(&word, publication)), word)
        };
        let mut claims: Vec<Claim> = merges.words_since(base).into_iter().map(with_its_run).collect();
        let earlier: Vec<&Commit> = lineage.up_to(base).into_iter().map(|at| &lineage.commits[at]).collect();
        for (run, word) in lineage.accepted_runs.iter().filter(|_| labels.pr.is_none()) {
            // A pull request is merged once.
            let was_merged = |it: &&Commit| it.accepted.as_ref().is_some_and(|old| old.pr == word.pr);
            if claims.iter().all(|(_, other)| other.pr != word.pr)
                && !earlier.iter().any(was_merged)
                && merges.brought(word, &labels.commit, base)
            {
                claims.push((Some(*run), word.clone()));
            }
        }
        claims
    }

    /// The run that a label answered, if it was set after one had failed.
    fn failure_before(&self, word: &Acceptance, publication: &Publication) -> Option<Id> {
        let (time, key) = (word.time?, (word.pr, &publication.labels.case, &publication.hardware()));
        let last =
            self.index.runs.recent.iter().rfind(|it| (it.pr, &it.case, &it.hardware) == key && it.time <= time)?;
        (last.breaks_budget || matches!(last.verdict, Some(Verdict::Regressed | Verdict::Incomparable)))
            .then_some(last.id)
    }
}
