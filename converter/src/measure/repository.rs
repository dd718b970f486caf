//! The user's repository, of which other commits are checked out without touching its files, index or branches.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::temporary::Temporary;

pub struct Repository {
    top: PathBuf,
    /// The working folder, from the top.
    pub prefix: String,
    pub git_folder: PathBuf,
}

/// Its folder, and git's notes on it and its submodules.
pub struct Worktree(#[allow(dead_code, reason = "they are removed when dropped")] Vec<Temporary>);

impl Repository {
    pub fn around_working_folder() -> Result<Repository> {
        let ask =
            |option| git(Path::new("."), &["rev-parse", option]).context("the working folder is in no git checkout");
        let [top, prefix, git_folder] = ["--show-toplevel", "--show-prefix", "--absolute-git-dir"].map(ask);
        Ok(Repository { top: top?.into(), prefix: prefix?, git_folder: git_folder?.into() })
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git(&self.top, arguments)
    }

    pub fn resolve(&self, revision: &str) -> Result<String> {
        let hash = self.git(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")]).ok();
        hash.with_context(|| format!("the checkout has no commit {revision}: fetch it"))
    }

    pub fn check_out(&self, commit: &str, folder: &Path) -> Result<Worktree> {
        let mut made = vec![Temporary::at(folder.to_owned())];
        add_worktree(&self.top, commit, folder, &mut made).with_context(|| format!("cannot check out {commit}"))?;
        Ok(Worktree(made))
    }
}

/// A submodule comes from the user's copy of it if that has the commit, so that no network is needed.
fn add_worktree(checkout: &Path, commit: &str, folder: &Path, made: &mut Vec<Temporary>) -> Result<()> {
    git(checkout, &["worktree", "add", "--quiet", "--detach", "--no-checkout", &folder.to_string_lossy(), commit])?;
    made.push(Temporary::at(git(folder, &["rev-parse", "--absolute-git-dir"])?.into()));
    git(folder, &["reset", "--quiet", "--hard"])?;
    // Each line is `MODE commit ID<tab>PATH`.
    let listing = git(folder, &["ls-tree", "-r", "-z", "HEAD"])?;
    for (commit, path) in listing.split('\0').filter_map(|line| line.strip_prefix("160000 commit ")?.split_once('\t')) {
        let own = checkout.join(path);
        let is_checked_out = own.join(".git").exists();
        if is_checked_out && git(&own, &["cat-file", "-e", commit]).is_ok() {
            add_worktree(&own, commit, &folder.join(path), made)?;
        } else if is_checked_out || !own.exists() {
            // One that the user has left empty is not needed to build.
            git(folder, &["submodule", "update", "--quiet", "--init", "--recursive", "--", path])?;
        }
    }
    Ok(())
}

/// Git sets these variables for its hooks, where they would lead every command to the user's own index.
pub fn leave_hook(command: &mut Command) -> &mut Command {
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE")
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let prepare = |command: &mut Command| {
        leave_hook(command).current_dir(folder).args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "submodule.recurse=false",
        ]);
    };
    Ok(String::from_utf8_lossy(&crate::git::run(arguments, b"", prepare)?).trim_end_matches('\n').to_owned())
}
