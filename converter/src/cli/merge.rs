use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::common::{self, Reading};
use crate::{Run, run};

/// Join the .wlp files of single ranks into one run
#[derive(clap::Args)]
#[command(after_help = "Example:
  mpiexec -n 128 warplens convert trace.%r.sqlite -o parts/%r.wlp
  warplens merge parts/ -o run.wlp")]
pub struct Args {
    /// .wlp files, or folders of them
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let (parts, others) = run::sort_inputs(&self.parts)?;
        if let Some(other) = others.first() {
            other.metadata().with_context(|| format!("cannot read {}", other.display()))?;
            bail!("{}: it is not a .wlp file or a folder of them: `warplens convert` takes traces", other.display());
        }
        common::protect_inputs(&self.output, &parts)?;
        let run = Run::load(&parts, &self.reading.settings()?)?;
        run.write_wlp(&self.output)?;
        Ok(ExitCode::SUCCESS)
    }
}
