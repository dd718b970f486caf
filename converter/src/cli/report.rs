use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;
use warplens_present::units;
use warplens_verdict::Comparison;

use super::candidate::CandidateArgs;
use super::common::{self, INPUT_HELP, Reading};
use crate::input::{self, Need};
use crate::report::{DEFAULT_MAX_SIZE, Report};
use crate::{Run, output};

/// Write a report as one HTML file that opens offline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warplens report run.nsys-rep --open
  warplens report rank*.sqlite -o report.html
  warplens report new.sqlite --baseline main-1.wlp --baseline main-2.wlp")]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    /// Open the page in a browser
    #[arg(long)]
    open: bool,
    /// Past this size, the page keeps every table but only part of the timeline [default: 25MB]
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    #[command(flatten)]
    content: ContentArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = [
            &self.inputs[..],
            &self.content.baselines,
            &self.content.candidate.repeats,
            &self.content.candidate.kernels.paths(),
        ]
        .concat();
        common::protect_inputs(&self.output, &inputs)?;
        write(&self.content.load(&self.inputs)?.report(), &self.output, self.max_size.unwrap_or(DEFAULT_MAX_SIZE))?;
        if self.open {
            open_in_browser(&std::path::absolute(&self.output)?);
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn write(report: &Report<'_>, path: &Path, max_size: ByteSize) -> Result<()> {
    let page = report.offline(max_size)?;
    output::write(path, page.html.as_bytes())?;
    if let Some(warning) = page.warning {
        output::warn(format!("{warning}; raise --max-size for more, or use `warplens serve`"));
    }
    output::warn(format!("wrote {} ({})", path.display(), units::bytes(page.html.len() as f64)));
    Ok(())
}

/// What a report shows besides its inputs, whether it is written or served.
#[derive(clap::Args)]
pub struct ContentArgs {
    /// An earlier run to compare with; repeat it for several, the most recent first
    #[arg(long = "baseline", value_name = "INPUT")]
    baselines: Vec<PathBuf>,
    /// What to call the run [default: the program's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    candidate: CandidateArgs,
    #[command(flatten)]
    reading: Reading,
}

pub struct Content {
    title: Option<String>,
    run: Run,
    /// With the baseline that its rows refer to.
    comparison: Option<(Comparison, Run)>,
}

impl ContentArgs {
    pub fn load(self, inputs: &[PathBuf]) -> Result<Content> {
        let settings = self.reading.settings()?;
        let candidate = self.candidate.load(input::run(inputs, &settings, Need::Events)?, &settings)?;
        let mut baselines = self.candidate.source.load_baselines(&self.baselines, &candidate.run, &settings)?;
        let comparison = (!baselines.is_empty()).then(|| {
            let comparison = candidate.compare(&baselines, &settings);
            let reference = baselines.swap_remove(comparison.reference as usize);
            (comparison, reference)
        });
        Ok(Content { title: self.title, run: candidate.run, comparison })
    }
}

impl Content {
    pub fn report(&self) -> Report<'_> {
        let (comparison, baseline) = self.comparison.as_ref().map(|(comparison, run)| (comparison, run)).unzip();
        Report { run: &self.run, title: self.title.clone(), subtitle: None, comparison, baseline }
    }
}

/// A machine without a desktop is no reason to fail: the page is there.
pub fn open_in_browser(page: &Path) {
    if open::that_detached(page).is_err() {
        output::warn(format!("cannot start a browser: open {} yourself", page.display()));
    }
}
