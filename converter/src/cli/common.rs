//! The flags of every command that reads a run.

use std::path::PathBuf;

use anyhow::Result;
use warplens_analysis::Options;

use crate::Settings;
use crate::config::Config;

pub const INPUT_HELP: &str = "Traces, folders or .wlp files: the ranks of one run";

#[derive(clap::Args)]
pub struct Reading {
    /// The range that is one step of the program [default: found from the trace]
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
        let analysis = Options { step: self.step.clone().or(config.step), exact_names: false };
        Ok(Settings { analysis, rules: config.rules, nsys: self.nsys.clone() })
    }
}
