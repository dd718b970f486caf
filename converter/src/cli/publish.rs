use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, ensure};
use bytesize::ByteSize;

use super::candidate::CandidateArgs;
use super::common::Reading;
use crate::config::Scaling;
use crate::input::{self, Need};
use crate::measure::kept;
use crate::output;
use crate::site::{Folder, Labels, Links, Merges, Publication, Site};
use crate::source::Review;

/// What a pull request comment holds, with room for some lines of the user's own.
const MAX_MARKDOWN_BYTES: usize = 60_000;

/// Add a run to a static site, compare it with the base branch, and print Markdown with links
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warplens publish run.sqlite --site public --commit \"$(git rev-parse HEAD)\" --branch main
  warplens publish rank*.sqlite --site public --commit a1b2c3d --branch faster-weno --pr 12 \\
      --case shock-tube --base-url https://example.org/profiles/ --fail-above 5")]
pub struct Args {
    /// Traces, counter results, folders or .wlp files: the ranks of one run
    #[arg(required_unless_present = "rounds", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What `measure --keep` kept, as the run and its baselines
    #[arg(long, value_name = "DIR", conflicts_with_all = ["inputs", "baselines", "repeats"])]
    rounds: Option<PathBuf>,
    /// The site's folder, which is made if need be
    #[arg(long, value_name = "DIR")]
    site: PathBuf,
    /// The commit that ran
    #[arg(long, value_name = "SHA")]
    commit: String,
    /// The commit before it or, for a pull request, the one that it was merged with [default: from the checkout]
    #[arg(long, value_name = "SHA")]
    parent: Option<String>,
    /// Its branch
    #[arg(long, value_name = "NAME")]
    branch: String,
    /// Its pull request; such a run is never a baseline
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// A pull request that this commit merged, whose accepted slowdown then passes [default: from git's ancestry]
    #[arg(long, value_name = "N", conflicts_with = "pr")]
    merges: Vec<u64>,
    /// Whether the case's problem grows with its ranks [default: as in warplens.toml, else weak if its name has that word]
    #[arg(long, value_enum)]
    scaling: Option<Scaling>,
    /// What ran, such as a test case and a compiler; only runs of one case are compared
    #[arg(long, value_name = "NAME", default_value = Labels::DEFAULT_CASE)]
    case: String,
    /// Where the site is served [default: links are relative to its folder]
    #[arg(long, value_name = "URL", value_parser = crate::site::parse_url)]
    base_url: Option<String>,
    /// The branch whose runs are the baselines
    #[arg(long, value_name = "NAME", default_value = "main")]
    base_branch: String,
    /// A run from this job, which gives the level in place of the site's; repeat it for several, the most recent first
    #[arg(long = "baseline", value_name = "INPUT")]
    baselines: Vec<PathBuf>,
    /// Exit with 1 if the run regressed by more than this, and with 3 if it cannot be compared
    #[arg(long, value_name = "PERCENT", value_parser = crate::diff::parse_percent)]
    fail_above: Option<f64>,
    /// Past this size, the oldest timelines are deleted; the site remembers it [default: 800MB]
    #[arg(long, value_name = "SIZE", value_parser = crate::site::parse_size)]
    max_size: Option<ByteSize>,
    #[command(flatten)]
    candidate: CandidateArgs,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let Args { commit, parent, branch, pr, case, base_branch, .. } = self;
        let mut settings = self.reading.settings()?;
        settings.fail_above = self.fail_above;
        settings.is_weak = self.scaling.map(|scaling| scaling == Scaling::Weak).or(settings.is_weak);
        let checkout = self.candidate.source.checkout(Some(&commit))?;
        let commit = checkout.as_ref().and_then(|checkout| checkout.commit()).map_or(commit, str::to_owned);
        ensure!(!commit.starts_with("HEAD"), "there is no checkout to say which commit {commit} is: give its hash");
        let mut labels = Labels { commit, parent, follows_gap: false, time: None, branch, pr, case, base_branch };
        checkout.iter().for_each(|checkout| labels.complete_from(checkout));
        labels.check()?;

        let (candidate, baselines) = match &self.rounds {
            Some(folder) => kept::load(folder, &settings)?,
            None => {
                let candidate =
                    self.candidate.with_repeats(input::run(&self.inputs, &settings, Need::Events)?, &settings)?;
                let baselines = self.candidate.source.load_baselines(&self.baselines, &candidate.run, &settings)?;
                (candidate, baselines)
            }
        };
        let mut candidate = self.candidate.complete_from(candidate, checkout.as_ref())?;
        if let Some((changes, pr)) =
            candidate.changes.as_mut().zip(pr.filter(|_| checkout.as_ref().is_some_and(|it| it.merge_head().is_none())))
        {
            // A pull request's page numbers lines as its own commit does, and not as its merge.
            changes.review = Review::PullRequest(pr);
        }
        let merges = Merges { numbers: self.merges, checkout: checkout.map(Rc::new), forge: None };
        let publication = Publication { labels, candidate, baselines, merges, settings };

        let ((id, compared), scaling) = {
            let mut folder = Folder::lock(&self.site)?;
            let mut site = Site::open(&mut folder)?;
            site.set_max_size(self.max_size);
            site.set_repository_url(self.candidate.source.repository_url.as_deref());
            (site.publish(&publication)?, site.scaling(&publication))
        };
        let links = Links::new(self.base_url.as_deref(), id);
        output::print(&publication.markdown(&compared, Some(&links), self.fail_above, MAX_MARKDOWN_BYTES))?;
        scaling.map_or(Ok(()), |line| output::print(&format!("\n{line}\n")))?;
        Ok(compared.gate(self.fail_above))
    }
}
