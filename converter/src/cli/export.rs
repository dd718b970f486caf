use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::common::{INPUT_HELP, Reading};
use crate::{Run, export, output, ranks};

/// Write the events as Chrome JSON, which Perfetto opens
#[derive(clap::Args)]
#[command(after_help = "Example:
  warplens export run.wlp -o trace.json.gz")]
pub struct Args {
    #[arg(value_name = "INPUT", required = true, help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// The file to write, gzipped if its name ends in .gz
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let path = ranks::expand(&self.output)?;
        output::protect_inputs(&path, &self.inputs)?;
        let run = Run::load(&self.inputs, &self.reading.settings()?)?;
        let profile = run.profile()?;
        let input = self.inputs[0].display();
        ensure!(profile.event_count() > 0, "{input}: it holds totals but no timeline, so there is nothing to export");

        output::write_with(&path, |file| {
            if path.extension().is_none_or(|extension| extension != "gz") {
                return Ok(export::write(&profile, file)?);
            }
            let mut gzipped = GzEncoder::new(file, Compression::new(2));
            export::write(&profile, &mut gzipped)?;
            Ok(gzipped.try_finish()?)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
