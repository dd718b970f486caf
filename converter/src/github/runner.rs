//! How a step talks to GitHub's runner: variables in, and files and commands out.

use std::fmt::Display;
use std::fs;
use std::io::Write;

use anyhow::{Context, Result};

use crate::output;
use crate::text::terminal;

/// `None` if it is unset or blank, as the runner leaves an input that a workflow does not give.
pub fn optional_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn variable(name: &str) -> Result<String> {
    optional_variable(name).with_context(|| format!("{name} is not set: this command is for GitHub Actions"))
}

pub fn set_output(name: &str, value: &str) -> Result<()> {
    append("GITHUB_OUTPUT", &format!("{name}={}\n", terminal::safe(value)))
}

pub fn add_to_summary(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

/// Shown on the run's page, as well as in the log.
pub fn warning(message: impl Display) {
    annotate("warning", "", &message.to_string());
}

pub fn error(error: &anyhow::Error) {
    annotate("error", "", &format!("{error:#}"));
}

/// Shown on those lines of the pull request's changes.
pub fn annotate_lines(level: &str, file: &str, (first, last): (u32, u32), message: &str) {
    let file = escaped(file).replace(':', "%3A").replace(',', "%2C");
    annotate(level, &format!("file={file},line={first},endLine={last},"), message);
}

fn annotate(level: &str, place: &str, message: &str) {
    // With standard output closed there is nobody to tell.
    let _ = output::print(&format!("::{level} {place}title=warplens::{}\n", escaped(message)));
}

fn escaped(text: &str) -> String {
    terminal::safe(text).replace('%', "%25")
}

fn append(file_variable: &str, text: &str) -> Result<()> {
    let path = variable(file_variable)?;
    let file = fs::OpenOptions::new().append(true).create(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).with_context(|| format!("cannot write {path}"))
}
