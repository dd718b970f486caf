use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;

use super::common::Reading;
use crate::site::{Folder, Labels, Links, Publication, Site};
use crate::{Run, output};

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
    /// Traces, folders or .wlp files: the ranks of one run
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The site's folder, which is made if need be
    #[arg(long, value_name = "DIR")]
    site: PathBuf,
    /// The commit that ran
    #[arg(long, value_name = "SHA")]
    commit: String,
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
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The branch whose latest runs are the baselines
    #[arg(long, value_name = "NAME", default_value = "main")]
    base_branch: String,
    /// An earlier run to compare with instead; repeat it for several, the most recent first
    #[arg(long = "baseline", value_name = "INPUT")]
    baselines: Vec<PathBuf>,
    /// Exit with 1 if the run regressed by more than this, and with 3 if it cannot be compared
    #[arg(long, value_name = "PERCENT", value_parser = crate::diff::parse_percent)]
    fail_above: Option<f64>,
    /// Past this size, the oldest timelines expire; the site remembers it [default: 800MB]
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// The repository's web page, for links to commits and pull requests; the site remembers it
    #[arg(long, value_name = "URL")]
    repository_url: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let Args { commit, branch, pr, case, base_branch, .. } = self;
        let labels = Labels { commit, branch, pr, case, base_branch };
        labels.check()?;
        let settings = self.reading.settings()?;
        let run = Run::load(&self.inputs, &settings)?;
        let load = |path| Run::load(std::slice::from_ref(path), &settings);
        let baselines = self.baselines.iter().map(load).collect::<Result<_>>()?;
        let publication = Publication { labels, run, baselines, settings };

        let (id, compared) = {
            let mut folder = Folder::lock(&self.site)?;
            let mut site = Site::open(&mut folder)?;
            site.set_max_size(self.max_size);
            site.set_repository_url(self.repository_url.as_deref());
            site.publish(&publication)?
        };
        let links = Links::new(self.base_url.as_deref(), id);
        output::print(&publication.markdown(&compared, Some(&links), self.fail_above, MAX_MARKDOWN_BYTES))?;
        publication.skipped_gate(&compared, self.fail_above).iter().for_each(output::warn);
        Ok(compared.gate(self.fail_above))
    }
}
