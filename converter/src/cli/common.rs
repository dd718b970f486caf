//! The flags of every command that reads a run.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use warplens_analysis::Options;

use crate::config::{Config, Scaling};
use crate::{Settings, launcher};

pub const INPUT_HELP: &str = "Traces, counter results, build logs, folders or .wlp files, which together are one run; or the link of a published run";

#[derive(clap::Args)]
pub struct Reading {
    /// The range that is one step of the program, with * and ? as wildcards [default: found from the trace]
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    /// The nsys that exports .nsys-rep files [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    nsys: Option<PathBuf>,
    /// Settings for the step, thresholds and rows to ignore [default: ./warplens.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Reading {
    pub fn settings(&self) -> Result<Settings> {
        let config = Config::load(self.config.as_deref())?;
        let analysis = Options {
            step: self.step.clone().or(config.step),
            exact_names: false,
            communication: config.communication,
        };
        let is_weak = config.scaling.map(|scaling| scaling == Scaling::Weak);
        Ok(Settings { analysis, rules: config.rules, fail_above: None, is_weak, nsys: self.nsys.clone() })
    }
}

/// Refuses an `output` that is one of the `inputs` under whatever name, or may be a trace in a folder among them.
pub fn protect_inputs(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let may_be_trace = !target.extension().is_some_and(|extension| extension == "wlp" || extension == "html");
    let mut inputs = inputs.iter().filter_map(|input| launcher::expand(input).ok()?.canonicalize().ok());
    if inputs.any(|input| target == input || (may_be_trace && target.starts_with(input))) {
        bail!("{} is an input, so it will not be overwritten: choose another name with -o", output.display());
    }
    Ok(())
}
