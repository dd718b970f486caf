use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::output;

/// Print the script that completes warplens's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  mkdir -p ~/.local/share/bash-completion/completions
  warplens completions bash > ~/.local/share/bash-completion/completions/warplens")]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Cli::command(), "warplens", &mut script);
        output::print(&String::from_utf8_lossy(&script))?;
        Ok(ExitCode::SUCCESS)
    }
}
