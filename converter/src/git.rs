//! Runs the `git` command.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// What git prints for `arguments`. It must read all of `input` before it prints much.
///
/// `prepare` says where it runs, and gives its environment and any options that go before `arguments`.
pub fn run(arguments: &[&str], input: &[u8], prepare: impl FnOnce(&mut Command)) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    prepare(command.env("GIT_TERMINAL_PROMPT", "0"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

    let mut child = command.spawn().context("cannot run git")?;
    let written = child.stdin.take().expect("it is piped").write_all(input);
    let output = child.wait_with_output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    let said: Vec<&str> =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:")).collect();
    ensure!(output.status.success(), "git {} failed ({})", arguments[0], said.join("; "));
    written?;
    Ok(output.stdout)
}
