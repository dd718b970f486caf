//! The flags that say more about a run than its trace does.

use std::path::PathBuf;

use anyhow::{Context, Result};
use warplens_analysis::Metric;
use warplens_verdict::Acceptance;

use crate::candidate::Candidate;
use crate::input::{self, Need};
use crate::site::{parse_context, parse_label, parse_repository_url};
use crate::source::{Changes, Checkout};
use crate::{Run, Settings};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// The source checkout, in which to find each kernel's file and line [default: the working folder, if it is in a git repository]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Leave out files, lines and the repository's address, also those that a .wlp file has
    #[arg(long, conflicts_with = "source")]
    no_source: bool,
    /// The repository's web page, for links to it [default: git's origin, if that is on GitHub or GitLab]
    #[arg(long, value_name = "URL", value_parser = parse_repository_url)]
    pub repository_url: Option<String>,
}

#[derive(clap::Args)]
pub struct MetricArgs {
    /// A figure of your own, such as 'grind=1.52 ns'. Add ',higher' if higher is better, and ',gate' to let it decide the verdict
    #[arg(long = "metric", value_name = "NAME=VALUE")]
    pub metrics: Vec<Metric>,
    /// What the run depends on besides its code, such as 'compiler=nvhpc 25.3'. A comparison says if it changed
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_context)]
    pub context: Vec<(String, String)>,
}

/// What other tools say of the run's kernels.
#[derive(clap::Args)]
pub struct KernelArgs {
    /// Hardware counter results of the same program: from Nsight Compute, rocprof-compute or rocprofv3
    #[arg(long, value_name = "PATH", num_args = 1..)]
    counters: Vec<PathBuf>,
    /// The output of the program's build, with the compiler's report of registers and spills
    #[arg(long = "build-log", value_name = "PATH", num_args = 1..)]
    build_logs: Vec<PathBuf>,
}

impl KernelArgs {
    pub fn paths(&self) -> Vec<PathBuf> {
        [&self.counters[..], &self.build_logs].concat()
    }

    pub fn add_to(&self, run: &mut Run) -> Result<()> {
        run.add_counters(&self.counters)?;
        run.add_build_logs(&self.build_logs)
    }
}

#[derive(clap::Args)]
pub struct CandidateArgs {
    /// More recordings of the same code, each one file or folder; their median is used
    #[arg(long = "repeat", value_name = "INPUT", num_args = 1..)]
    pub repeats: Vec<PathBuf>,
    /// The slowdown is intended: the gate passes, and the verdict is shown with this reason
    #[arg(long, value_name = "REASON", value_parser = parse_label)]
    accept: Option<String>,
    /// Who accepts it
    #[arg(long, value_name = "NAME", requires = "accept", value_parser = parse_label)]
    accepted_by: Option<String>,
    /// Mark the rows whose routine the checkout has changed since this commit
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    metrics: MetricArgs,
    #[command(flatten)]
    pub kernels: KernelArgs,
}

impl SourceArgs {
    /// `commit` is the one that ran, if the user named it.
    pub fn checkout(&self, commit: Option<&str>) -> Result<Option<Checkout>> {
        Checkout::open(self.source.as_deref(), self.repository_url.as_deref(), commit)
    }

    /// The working folder may be at another commit by now, so the places that a `.wlp` file has stay unless a checkout is named.
    pub fn locate(&self, run: &mut Run) -> Result<()> {
        self.withhold(run);
        if !self.no_source && (self.is_named() || run.summary.sources.rows.is_empty()) {
            self.checkout(None)?.iter().for_each(|checkout| run.locate(checkout));
        }
        Ok(())
    }

    /// For a page or a site, which holds them too.
    pub fn load_baselines(&self, paths: &[PathBuf], run: &Run, settings: &Settings) -> Result<Vec<Run>> {
        let mut baselines = input::baselines(paths, run, settings, Need::EventsIfKept)?;
        baselines.iter_mut().for_each(|baseline| self.withhold(baseline));
        Ok(baselines)
    }

    pub fn withhold(&self, run: &mut Run) {
        if self.no_source {
            run.forget_sources();
        }
    }

    pub fn is_named(&self) -> bool {
        self.source.is_some()
    }
}

impl CandidateArgs {
    pub fn load(&self, run: Run, settings: &Settings) -> Result<Candidate> {
        self.complete(self.with_repeats(run, settings)?)
    }

    pub fn with_repeats(&self, run: Run, settings: &Settings) -> Result<Candidate> {
        let repeats = self.repeats.iter().map(|path| input::run(std::slice::from_ref(path), settings, Need::Events));
        Ok(Candidate::of_recordings(run, repeats.collect::<Result<_>>()?))
    }

    /// Unless the user has named another commit or checkout.
    pub fn mark_changes_since(&mut self, commit: &str) {
        if !self.source.no_source && !self.source.is_named() {
            self.changed_since.get_or_insert_with(|| commit.to_owned());
        }
    }

    pub fn complete(&self, candidate: Candidate) -> Result<Candidate> {
        if self.changed_since.is_some() {
            return self.complete_from(candidate, self.source.checkout(None)?.as_ref());
        }
        let mut candidate = self.complete_from(candidate, None)?;
        self.source.locate(&mut candidate.run).map(|()| candidate)
    }

    pub fn complete_from(&self, mut candidate: Candidate, checkout: Option<&Checkout>) -> Result<Candidate> {
        self.kernels.add_to(&mut candidate.run)?;
        candidate.add_metrics(&self.metrics.metrics);
        candidate.run.add_context(&self.metrics.context);
        checkout.iter().for_each(|checkout| candidate.run.locate(checkout));
        self.source.withhold(&mut candidate.run);
        let changes = self.changed_since.as_ref().map(|revision| {
            let checkout = checkout.context("--changed-since needs a git checkout: name one with --source")?;
            Changes::since(checkout, revision, &candidate.run.summary.sources)
        });
        let accepted = self.accept.clone().map(|reason| Acceptance {
            reason,
            by: self.accepted_by.clone(),
            ..Acceptance::default()
        });
        Ok(Candidate { changes: changes.transpose()?, accepted, ..candidate })
    }
}
