use std::process::ExitCode;

use anyhow::Result;

use crate::github;

/// Do the work of the GitHub Action, which passes its inputs in the environment
#[derive(clap::Args)]
#[command(after_help = "action.yml runs this. docs/ci.md lists its inputs.")]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        Ok(github::run())
    }
}
