use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use warplens_analysis::Options;

use super::common::{self, INPUT_HELP, Reading};
use crate::input::{self, Need};
use crate::{export, launcher, output};

/// Write the events as Chrome JSON, which Perfetto opens, or as CSV for a data frame
#[derive(clap::Args)]
#[command(after_help = "Examples:
  warplens export run.wlp -o trace.json.gz
  warplens export run.wlp -o events.csv")]
pub struct Args {
    #[arg(value_name = "INPUT", required = true, help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// The file to write: CSV if its name ends in .csv or .csv.gz, and gzipped if it ends in .gz
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let path = launcher::expand(&self.output)?;
        common::protect_inputs(&path, &self.inputs)?;
        let run = input::run(&self.inputs, &self.reading.settings()?, Need::Events)?;
        let step = run.summary.requested_step.clone();
        let profile = run.into_profile()?;
        let input = self.inputs[0].display();
        ensure!(profile.event_count() > 0, "{input}: it holds totals but no timeline, so there is nothing to export");

        let name = path.to_string_lossy().to_lowercase();
        let write = |file: &mut dyn Write| match name.trim_end_matches(".gz").ends_with(".csv") {
            true => export::table::write(profile, &Options { step, ..Options::default() }, file),
            false => Ok(export::chrome::write(&profile, file)?),
        };
        output::write_with(&path, |file| {
            if !name.ends_with(".gz") {
                return write(file);
            }
            let mut gzipped = GzEncoder::new(file, Compression::new(2));
            write(&mut gzipped)?;
            Ok(gzipped.try_finish()?)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
