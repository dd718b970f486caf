use crate::input::{self, Need};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::candidate::{KernelArgs, MetricArgs, SourceArgs};
use super::common::{self, INPUT_HELP, Reading};
use crate::run::Compress;
use crate::{Run, launcher};

/// Convert traces to a compact .wlp file, which the other commands read much faster
#[derive(clap::Args)]
#[command(after_help = "Examples:
  warplens convert run.nsys-rep -o run.wlp
  warplens convert rocprof-output/ -o run.wlp
  mpiexec -n 128 warplens convert trace.%r.sqlite -o parts/%r.wlp")]
pub struct Args {
    #[arg(value_name = "INPUT", required = true, help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// The file to write. Under mpiexec or srun, %r in this and in the inputs stands for the rank
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    metrics: MetricArgs,
    #[command(flatten)]
    kernels: KernelArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let rank = launcher::rank_for_any(&[&self.inputs[..], std::slice::from_ref(&self.output)].concat())?;
        let path = launcher::expand(&self.output)?;
        common::protect_inputs(&path, &[&self.inputs[..], &self.kernels.paths()].concat())?;
        let settings = self.reading.settings()?;
        let published = input::published(&self.inputs, &settings, Need::Events)?;
        let mut run = published.map_or_else(|| Run::load_as(rank, &self.inputs, &settings, Compress::Early), Ok)?;
        self.kernels.add_to(&mut run)?;
        run.add_metrics(&self.metrics.metrics);
        run.add_context(&self.metrics.context);
        self.source.locate(&mut run)?;
        run.write_wlp(&path)?;
        Ok(ExitCode::SUCCESS)
    }
}
