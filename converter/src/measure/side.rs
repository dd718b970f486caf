//! One version of the program: a folder in which the user's commands build and record it.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use warplens_analysis::Tables;

use super::repository::{Worktree, leave_hook};
use crate::progress::Task;
use crate::{Run, Settings, output, temporary};

const SHOWN_LINES: usize = 20;
const SHOWN_BYTES: u64 = 4_000;

pub struct Side {
    /// Such as `the working folder`.
    pub title: String,
    pub folder: PathBuf,
    pub _worktree: Option<Worktree>,
}

/// The user's command failed on this side, which says nothing of the others.
#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {title}")]
pub struct Broken {
    verb: &'static str,
    pub title: String,
}

impl Side {
    pub fn build(&self, script: &str) -> Result<()> {
        output::warn(format!("building {}", self.title));
        self.run("build", &mut shell(script), || Ok(()))
    }

    /// `folder` must not exist yet.
    pub fn record(&self, script: &str, folder: &Path, settings: &Settings) -> Result<Run> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        self.run("record", shell(script).env("WARPLENS_OUT", folder), || {
            ensure!(folder.read_dir()?.next().is_some(), "the command wrote nothing into $WARPLENS_OUT");
            let run = Run::load(&[folder.to_owned()], settings)?;
            ensure!(run.summary.whole != Tables::default(), "the recording has no events");
            Ok(run)
        })
    }

    /// What the command prints is shown only if it, or `read` after it, fails.
    fn run<T>(&self, verb: &'static str, command: &mut Command, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut log = tempfile::tempfile().context("cannot make a temporary file (TMPDIR says where)")?;
        command.current_dir(&self.folder).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let outcome = {
            let _task = Task::open_ended(&format!("{verb}ing {}", self.title));
            temporary::run_to_end(command).with_context(|| format!("cannot run a command in {}", self.folder.display()))
        };
        let outcome = outcome.and_then(|status| {
            ensure!(status.success(), "the command ended with {status}");
            read()
        });
        if outcome.is_err() {
            let mut tail = Vec::new();
            log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
            log.read_to_end(&mut tail)?;
            let tail = String::from_utf8_lossy(&tail);
            let skipped = tail.lines().count().saturating_sub(SHOWN_LINES);
            tail.lines().skip(skipped).for_each(|line| output::warn(format!("| {line}")));
        }
        outcome.context(Broken { verb, title: self.title.clone() })
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    leave_hook(&mut command).args(["-c", script]);
    command
}
