use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;
use warplens_present::words;
use warplens_verdict::{BudgetCheck, check_budgets};

use super::candidate::KernelArgs;
use super::common::{INPUT_HELP, Reading};
use super::diff::Format;
use crate::input::{self, Need};
use crate::text::Document;
use crate::{diff, output};

/// Hold a run or a build log to the budgets of warplens.toml
#[derive(clap::Args)]
#[command(after_help = "Examples:
  warplens check run.nsys-rep --build-log build.log
  warplens check build.log --baseline main.wlp

Exit status: 0 all are kept, 1 one is broken, 2 bad input, 3 one matches nothing or was not recorded")]
pub struct Args {
    #[arg(value_name = "INPUT", required = true, help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// An earlier run, for the budgets that say "baseline"
    #[arg(long = "baseline", value_name = "INPUT")]
    baselines: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    kernels: KernelArgs,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.reading.settings()?;
        let budgets = settings.rules.as_ref().map(|rules| &rules.budgets).filter(|budgets| !budgets.is_empty());
        let budgets =
            budgets.context("there is no budget: add a [[budget]] to warplens.toml, or name a file with --config")?;
        let mut run = input::run(&self.inputs, &settings, Need::Tables)?;
        self.kernels.add_to(&mut run)?;
        let baselines = input::baselines(&self.baselines, &run, &settings, Need::Tables)?;
        let checks = check_budgets(&run.summary, &Vec::from_iter(baselines.iter().map(|it| &it.summary)), budgets);

        let mut document = Document::default();
        document.heading(words::exact::unkept_budgets(&checks).unwrap_or_else(|| "All budgets are kept.".to_owned()));
        document.list(checks.iter().map(words::exact::budget));
        match self.format {
            Format::Text => output::print_styled(&document.to_text()),
            Format::Markdown => output::print(&document.to_markdown(&run.summary.diagnostics)),
            Format::Json => output::print_json(&json!({ "budgets": diff::budgets_json(&checks) })),
        }?;
        Ok(diff::status(checks.iter().map(BudgetCheck::gate).max()))
    }
}
