//! A run that is to be published, and how it compares.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use warplens_analysis::site::{Figure, Id, Series, short_commit};
use warplens_analysis::{Change, Judgement, Per};

use super::hash;
use crate::{Run, Settings, diff};

const MAX_LABEL_CHARS: usize = 300;

/// What a run is of. Each is free text.
#[derive(Clone, Debug)]
pub struct Labels {
    pub commit: String,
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
        for (what, label) in named {
            ensure!(!label.trim().is_empty(), "the {what} is empty");
            ensure!(label.chars().count() <= MAX_LABEL_CHARS, "the {what} has more than {MAX_LABEL_CHARS} characters");
        }
        Ok(())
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
            Some(latest) if self.pr.is_none() && self.branch == self.base_branch => {
                format!("{run} against {}", short_commit(latest))
            }
            Some(_) => format!("{run} against {}", self.base_branch),
        }
    }
}

pub struct Publication {
    pub labels: Labels,
    pub run: Run,
    /// From the same job. Without any, the site's latest runs of the base branch serve.
    pub baselines: Vec<Run>,
    pub settings: Settings,
}

/// How a run fared.
#[derive(Default)]
pub struct Compared {
    /// `None` if there is no baseline yet.
    pub comparison: Option<Judgement>,
    /// Of the baselines that came from the site, the latest first.
    pub baseline_commits: Vec<String>,
    /// What else the base branch has run this case on.
    pub(super) other_hardware: Vec<String>,
    /// The reference baseline, if it came from the site.
    pub(super) reference: Option<Run>,
}

impl Compared {
    /// The exit status. With no baseline yet, a gate passes.
    pub fn gate(&self, fail_above: Option<f64>) -> ExitCode {
        self.comparison.as_ref().map_or(ExitCode::SUCCESS, |comparison| diff::gate(comparison, fail_above))
    }
}

impl Publication {
    /// Warns of a gate that passes only because the hardware changed, as when a build has lost its offloading.
    pub fn skipped_gate(&self, compared: &Compared, fail_above: Option<f64>) -> Option<String> {
        let is_skipped = fail_above.is_some() && compared.comparison.is_none() && !compared.other_hardware.is_empty();
        is_skipped.then(|| {
            let (own, others) = (Series::hardware_of(&self.run.summary.run), compared.other_hardware.join(", "));
            format!(
                "the gate was not applied: the case {} ran on {own}, and its baselines on {others}",
                self.labels.case
            )
        })
    }

    /// Compares with the job's own baselines, if it has any.
    pub fn compare_without_site(&self) -> Compared {
        Compared { comparison: self.compare_with(&self.baselines), ..Compared::default() }
    }

    pub fn reference<'a>(&'a self, compared: &'a Compared) -> Option<&'a Run> {
        compared.reference.as_ref().or_else(|| self.baselines.get(compared.comparison.as_ref()?.reference as usize))
    }

    /// The time of a step, and its GPU time.
    pub fn figures(&self, compared: &Compared) -> [Option<Figure>; 2] {
        match compared.comparison.as_ref().filter(|comparison| comparison.per == Per::Step) {
            Some(comparison) => figures(comparison),
            None => figures(&self.run.judge([&self.run], &self.settings.rules))
                .map(|figure| figure.map(|figure| Figure { change: None, ..figure })),
        }
    }

    pub(super) fn compare_with<'a>(&self, baselines: impl IntoIterator<Item = &'a Run>) -> Option<Judgement> {
        let mut baselines = baselines.into_iter().peekable();
        baselines.peek().is_some().then(|| self.run.judge(baselines, &self.settings.rules))
    }

    /// The same for a repeat of this publication, and different for a re-run of the program.
    pub(super) fn id(&self) -> Result<Id> {
        let Labels { commit, branch, pr, case, base_branch } = &self.labels;
        let labels =
            serde_json::to_vec(&(commit, branch, pr, case, base_branch, format!("{:?}", self.settings.rules)))?;
        let runs = std::iter::once(&self.run).chain(&self.baselines).map(Run::wlp).collect::<Result<Vec<_>>>()?;
        Ok(hash(&runs.iter().map(|wlp| &**wlp).chain([&*labels]).collect::<Vec<_>>()))
    }

    pub(super) fn series_on(&self, branch: &str) -> Series {
        let hardware = Series::hardware_of(&self.run.summary.run);
        Series { case: self.labels.case.clone(), hardware, branch: branch.to_owned() }
    }
}

fn figures(comparison: &Judgement) -> [Option<Figure>; 2] {
    let figure =
        |change: Change| Some(Figure { ns: change.ns? as f32, change: change.ratio().map(|ratio| ratio as f32) });
    [comparison.whole, comparison.gpu()].map(|change| figure(change.filter(|_| comparison.per == Per::Step)?))
}
