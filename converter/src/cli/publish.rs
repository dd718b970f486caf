use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;

use super::candidate::CandidateArgs;
use super::common::Reading;
use crate::site::{Folder, Labels, Links, Publication, Site};
use crate::source::Review;
use crate::{Run, Settings, output};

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
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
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
    /// What ran, such as a test case and a compiler; only runs of one case are compared
    #[arg(long, value_name = "NAME", default_value = Labels::DEFAULT_CASE)]
    case: String,
    /// Where the site is served [default: links are relative to its folder]
    #[arg(long, value_name = "URL", value_parser = crate::site::parse_url)]
    base_url: Option<String>,
    /// The branch whose runs are the baselines
    #[arg(long, value_name = "NAME", default_value = "main")]
    base_branch: String,
    /// An earlier run to compare with instead; repeat it for several, the most recent first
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
        let mut labels = Labels { commit, parent, time: None, branch, pr, case, base_branch };
        let settings = Settings { fail_above: self.fail_above, ..self.reading.settings()? };
        let checkout = self.candidate.source.checkout(Some(&labels.commit))?;
        checkout.iter().for_each(|checkout| labels.complete_from(checkout));
        labels.check()?;
        let mut candidate =
            self.candidate.load_from(Run::load(&self.inputs, &settings)?, checkout.as_ref(), &settings)?;
        if let Some((changes, pr)) =
            candidate.changes.as_mut().zip(pr.filter(|_| checkout.is_some_and(|it| it.merge_head().is_none())))
        {
            // A pull request's page numbers lines as its own commit does, and not as its merge.
            changes.review = Review::PullRequest(pr);
        }
        let load = |path| Run::load(std::slice::from_ref(path), &settings);
        let baselines = self.baselines.iter().map(load).collect::<Result<_>>()?;
        let publication = Publication { labels, candidate, baselines, settings };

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
