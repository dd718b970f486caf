use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use warplens_verdict::Comparison;

use super::candidate::CandidateArgs;
use super::common::{INPUT_HELP, Reading};
use crate::input::{self, Need};
use crate::{diff, output};

/// Under the 65,536 characters of a GitHub comment, with room for what a workflow adds.
const MAX_MARKDOWN_BYTES: usize = 60_000;

/// Say whether a run is slower than its baselines, where, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  warplens diff new.nsys-rep --baseline old.nsys-rep
  warplens diff new.wlp --baseline main-2.wlp --baseline main-1.wlp --fail-above 5
  warplens diff new.nsys-rep --baseline https://OWNER.github.io/REPOSITORY/warplens/
  warplens diff new/ --baseline old/ --format markdown >> \"$GITHUB_STEP_SUMMARY\"

Exit status: 0 done, 1 the gate failed or a budget is broken, 2 bad input, 3 a gate or a budget cannot tell")]
pub struct Args {
    #[arg(value_name = "INPUT", required = true, help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// One earlier run, or a site by its folder or address. Give several runs, the most recent first, to measure noise
    #[arg(long = "baseline", value_name = "INPUT", required = true)]
    baselines: Vec<PathBuf>,
    #[command(flatten)]
    show: ShowArgs,
    #[command(flatten)]
    candidate: CandidateArgs,
    #[command(flatten)]
    reading: Reading,
}

/// How a comparison is shown and gated.
#[derive(clap::Args)]
pub struct ShowArgs {
    /// JSON has every row, full names, and times in nanoseconds
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Fail if the run regressed, and the step, the GPU's work or a row that decided the verdict grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = diff::parse_percent)]
    pub fail_above: Option<f64>,
    /// List every row in the text format, not only those that decided the verdict
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.reading.settings()?;
        let candidate =
            self.candidate.load(input::run(&self.inputs, &settings, Need::Tables)?.without_events(), &settings)?;
        let baselines = input::baselines(&self.baselines, &candidate.run, &settings, Need::Tables)?;
        let comparison = candidate.compare(&baselines, &settings);
        self.show.print(&comparison)?;
        Ok(diff::gate(&comparison, self.show.fail_above))
    }
}

impl ShowArgs {
    pub fn print(&self, comparison: &Comparison) -> Result<()> {
        match self.format {
            Format::Text => output::print_styled(&diff::text(comparison, self.fail_above, self.all)),
            Format::Markdown => {
                output::print(&diff::markdown(comparison, self.fail_above, MAX_MARKDOWN_BYTES, &|_, _| None))
            }
            Format::Json => output::print_json(&diff::json(comparison, self.fail_above)),
        }
    }
}
