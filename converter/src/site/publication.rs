//! A run that is to be published, and how it compares.

use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use warplens_site::{Figure, Hardware, Id, Series, Unjudged, is_same_commit, short_commit};
use warplens_verdict::{Acceptance, BudgetCheck, Comparison, Gate, RunFigures, check_budgets};

use super::{Merges, hash, parse_label};
use crate::candidate::Candidate;
use crate::source::Checkout;
use crate::{Run, Settings, diff};

/// What a run is of. Each is free text.
#[derive(Clone, Debug)]
pub struct Labels {
    pub commit: String,
    /// The commit before it or, for a pull request, the one that it was merged with.
    pub parent: Option<String>,
    /// Other commits lie between the parent and this one, as when several are pushed at once.
    pub follows_gap: bool,
    /// When the commit was made or pushed, in seconds since the Unix epoch.
    pub time: Option<u64>,
    pub branch: String,
    pub pr: Option<u64>,
    pub case: String,
    pub base_branch: String,
}

impl Labels {
    pub const DEFAULT_CASE: &str = "default";

    pub fn check(&self) -> Result<()> {
        let named = [
            ("commit", &self.commit),
            ("branch", &self.branch),
            ("case", &self.case),
            ("base branch", &self.base_branch),
        ];
        for (what, label) in named.into_iter().chain(self.parent.iter().map(|parent| ("parent", parent))) {
            parse_label(label).map_err(|fault| anyhow!("the {what} {}", fault.trim_start_matches("it ")))?;
        }
        let is_own_parent = self.parent.as_ref().is_some_and(|parent| is_same_commit(parent, &self.commit));
        ensure!(self.pr.is_some() || !is_own_parent, "the commit is its own parent");
        Ok(())
    }

    /// Takes from a checkout what was not given.
    pub fn complete_from(&mut self, checkout: &Checkout) {
        let Some(head) = checkout.own_head().or(checkout.merge_head().filter(|_| self.pr.is_some())) else { return };
        let bases = [format!("origin/{}", self.base_branch), self.base_branch.clone()];
        self.parent = match self.parent.take() {
            Some(given) => checkout.resolve(&given).or(Some(given)),
            None if self.pr.is_some() && checkout.own_head().is_some() => {
                bases.iter().find_map(|base| checkout.fork_point(base))
            }
            None => head.parents.first().cloned(),
        };
        let is_first = |parent: &String| head.parents.first().is_none_or(|first| is_same_commit(first, parent));
        self.follows_gap |= self.pr.is_none() && !self.parent.as_ref().is_none_or(is_first);
        self.time = self.time.or(head.time);
    }

    /// `None` if the user named no case.
    pub fn title(&self) -> Option<String> {
        (self.case != Labels::DEFAULT_CASE).then(|| self.case.clone())
    }

    /// Such as `#12 a1b2c3d against main`.
    pub fn subtitle(&self, compared: &Compared) -> String {
        let commit = short_commit(&self.commit);
        let run = self.pr.map_or_else(|| format!("{} {commit}", self.branch), |pr| format!("#{pr} {commit}"));
        match compared.baseline_commits.first() {
            None => run,
            Some(latest) if self.pr.is_none() && self.branch == compared.branch => {
                format!("{run} against {}", short_commit(latest))
            }
            Some(_) => format!("{run} against {}", compared.branch),
        }
    }
}

pub struct Publication {
    pub labels: Labels,
    pub candidate: Candidate,
    /// From the same job. Without any, the site's runs of the base branch serve.
    pub baselines: Vec<Run>,
    pub merges: Merges,
    pub settings: Settings,
}

/// How a run fared.
pub struct Compared {
    pub result: Result<Comparison, Unjudged>,
    /// Those of the comparison or, without one, those that need no baseline.
    pub budgets: Vec<BudgetCheck>,
    /// Set if it lets the run pass.
    pub accepted: Option<Acceptance>,
    /// The branch of the baselines that came from the site, and their commits, the latest first.
    pub branch: String,
    pub baseline_commits: Vec<String>,
    /// The reference baseline, if it came from the site.
    pub(super) reference: Option<Rc<Run>>,
}

impl Compared {
    pub fn comparison(&self) -> Option<&Comparison> {
        self.result.as_ref().ok()
    }

    /// The exit status, by the budgets and the gate on time.
    pub fn gate(&self, fail_above: Option<f64>) -> ExitCode {
        let budgets = self.budgets.iter().map(BudgetCheck::gate).filter(|_| self.accepted.is_none());
        diff::status(budgets.chain(fail_above.map(|percent| self.time_gate(percent))).max())
    }

    /// Without a verdict, only a first run passes.
    pub fn time_gate(&self, percent: f64) -> Gate {
        match &self.result {
            Ok(comparison) => comparison.gate(percent / 100.0),
            Err(reason) if *reason == Unjudged::FirstRun || self.accepted.is_some() => Gate::Passes,
            Err(_) => Gate::CannotTell,
        }
    }

    pub fn keeps_budgets(&self) -> bool {
        self.budgets.iter().all(|check| check.gate() == Gate::Passes)
    }
}

impl Publication {
    pub fn run(&self) -> &Run {
        &self.candidate.run
    }

    /// Compares with the job's own baselines or, if it has none, gives this reason.
    pub fn compare_without_site(&self, reason: Unjudged) -> Compared {
        let judge = || {
            let comparison = self.candidate.compare(&self.baselines, &self.settings);
            Comparison { accepted: self.word().filter(|_| comparison.can_fail()), ..comparison }
        };
        self.compared((!self.baselines.is_empty()).then(judge).ok_or(reason))
    }

    /// What accepts the run where no earlier one can show how much was meant.
    fn word(&self) -> Option<Acceptance> {
        self.candidate
            .accepted
            .clone()
            .or_else(|| self.merges.words_since(self.labels.parent.as_deref()).into_iter().next())
    }

    pub(super) fn compared(&self, result: Result<Comparison, Unjudged>) -> Compared {
        let (budgets, accepted) = match &result {
            Ok(comparison) => (comparison.budgets.clone(), comparison.accepted.clone()),
            Err(reason) => {
                let (is_first, rules) = (*reason == Unjudged::FirstRun, self.settings.rules.iter());
                let mut budgets: Vec<_> = rules.flat_map(|rules| rules.budgets.clone()).collect();
                budgets.retain(|budget| budget.at_most.is_some() || !is_first);
                let checks = check_budgets(&self.run().summary, &[], &budgets);
                let can_fail = !is_first || checks.iter().any(|check| check.gate() != Gate::Passes);
                (checks, self.word().filter(|_| can_fail))
            }
        };
        let branch = self.labels.base_branch.clone();
        Compared { result, budgets, accepted, branch, baseline_commits: Vec::new(), reference: None }
    }

    pub fn reference<'a>(&'a self, compared: &'a Compared) -> Option<&'a Run> {
        compared.reference.as_deref().or_else(|| self.baselines.get(compared.comparison()?.reference as usize))
    }

    /// The time of a step, or of a run without any, and its GPU time.
    pub fn figures(&self, compared: &Compared) -> [Option<Figure>; 2] {
        let figure =
            |ns: Option<f64>, change: Option<f64>| Some(Figure { ns: ns? as f32, change: change.map(|it| it as f32) });
        let own = self.own_figures();
        match compared.comparison().filter(|it| it.per == own.per && !it.is_cpu_time) {
            Some(comparison) => [comparison.whole, comparison.gpu()].map(|change| figure(change?.ns, change?.ratio())),
            None => [own.whole_ns, own.gpu_ns].map(|ns| figure(ns, None)),
        }
    }

    pub fn own_figures(&self) -> RunFigures {
        RunFigures::of(&self.candidate.run.summary, &self.settings.rules.clone().unwrap_or_default())
    }

    /// The same for a repeat of this publication, and different for a re-run of the program.
    pub(super) fn id(&self) -> Result<Id> {
        let Labels { commit, parent, branch, pr, case, base_branch, .. } = &self.labels;
        let Candidate { repeats, accepted, changes, .. } = &self.candidate;
        let rules = format!("{:?}", self.settings.rules);
        let said = (accepted, self.merges.words_since(parent.as_deref()), &self.merges.numbers, self.settings.is_weak);
        let labels =
            serde_json::to_vec(&(commit, branch, pr, case, base_branch, rules, parent, said, changes.is_some()))?;
        let repeats: Vec<Vec<u8>> = repeats.iter().map(|run| run.summary.encode().summary).collect();
        let runs = std::iter::once(self.run()).chain(&self.baselines).map(Run::wlp).collect::<Result<Vec<_>>>()?;
        let parts = runs.iter().map(|wlp| &**wlp).chain([&*labels]).chain(repeats.iter().map(Vec::as_slice));
        Ok(hash(&parts.collect::<Vec<_>>()))
    }

    pub fn series_on(&self, branch: &str) -> Series {
        Series { case: self.labels.case.clone(), hardware: self.hardware(), branch: branch.to_owned() }
    }

    pub fn hardware(&self) -> Hardware {
        Hardware::of(&self.run().summary)
    }
}
