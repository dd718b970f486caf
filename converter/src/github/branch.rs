//! A site in a folder of a remote branch.
//!
//! Only the branch's list of files is downloaded, and then each file that is read. Nothing is checked out.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::clone::{COMMITTER_EMAIL, PartialClone};
use super::inputs::SiteInputs;
use crate::site::Store;

/// Each lost race means that another job has won, so this many jobs can publish at the same moment.
const MAX_RACES: u32 = 256;
/// A push can also fail on a passing fault of the server.
const MAX_REFUSALS: u32 = 3;
/// An owned branch starts again after this many, so that expired timelines leave the repository too.
const MAX_COMMITS: u32 = 50;
/// Counts the commits of a branch that nobody else has committed to.
const OWN_COMMITS_TRAILER: &str = "Warplens-Commits: ";
const TIP_REF: &str = "refs/remotes/origin/site";

pub struct Branch<'a> {
    git: PartialClone,
    inputs: &'a SiteInputs,
    /// `None` if the branch does not exist yet.
    tip: Option<String>,
    /// The site's paths and their object ids, with the changes.
    files: BTreeMap<String, String>,
    /// By path from the root of the branch. `None` deletes a file.
    changes: BTreeMap<String, Option<String>>,
}

impl<'a> Branch<'a> {
    pub fn fetch(git: PartialClone, inputs: &'a SiteInputs) -> Result<Branch<'a>> {
        let mut branch = Branch { git, inputs, tip: None, files: BTreeMap::new(), changes: BTreeMap::new() };
        branch.git.run(&["check-ref-format", &branch.full_name()], b"").ok().context("that is no name for a branch")?;
        branch.reset()?;
        Ok(branch)
    }

    /// Pushes what has been changed. When another job was quicker, `apply` makes the changes again on top of its.
    pub fn push(&mut self, subject: &str, mut apply: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut refusals = 0;
        for race in 1..=MAX_RACES {
            // The branch may be protected against forced pushes.
            let Err(error) = self.push_once(subject, refusals == 0) else { return Ok(()) };
            // At random, so that the losers do not meet again.
            std::thread::sleep(Duration::from_millis(fastrand::u64(..500 * u64::from(race.min(20)))));
            let tip = self.tip.clone();
            self.reset()?;
            refusals += u32::from(self.tip == tip);
            if refusals == MAX_REFUSALS {
                return Err(error);
            }
            apply(self)?;
        }
        bail!("other jobs pushed first {MAX_RACES} times")
    }

    /// The commit that holds the site.
    pub fn tip(&self) -> Option<&str> {
        self.tip.as_deref()
    }

    fn full_name(&self) -> String {
        format!("refs/heads/{}", self.inputs.branch)
    }

    /// Drops the changes, and moves to the remote's tip.
    fn reset(&mut self) -> Result<()> {
        let (git, name) = (&self.git, self.full_name());
        (self.files, self.changes) = Default::default();
        if git.download(&["ls-remote", "origin", &name])?.is_empty() {
            self.tip = None;
            return Ok(());
        }
        let refspec = format!("+{name}:{TIP_REF}");
        git.download(&["fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "origin", &refspec])?;
        let tip = git.text(&["rev-parse", TIP_REF], b"")?;
        // Each line is `MODE TYPE ID<tab>PATH`.
        let (listing, folder) = (git.text(&["ls-tree", "-r", "-z", &tip], b"")?, &self.inputs.folder);
        for (about, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            // PartialClone would replace it without a word.
            ensure!(!folder.starts_with(&format!("{path}/")), "{path} is a file there: choose another site-folder");
            if let (Some(path), Some(object)) = (path.strip_prefix(folder), about.rsplit(' ').next()) {
                self.files.insert(path.to_owned(), object.to_owned());
            }
        }
        self.tip = Some(tip);
        Ok(())
    }

    fn push_once(&mut self, subject: &str, may_rewrite: bool) -> Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        if self.tip.is_none() {
            // Only on a new branch: elsewhere it would turn off Jekyll for the pages of others.
            self.changes.insert(".nojekyll".to_owned(), Some(self.add_object(b"")?));
        }
        let tree = self.write_tree()?;
        let own_commits = self.own_commits()?;
        let rewrite = may_rewrite && own_commits.is_some_and(|count| count >= MAX_COMMITS);
        let count = if rewrite { Some(1) } else { own_commits.map(|count| count.saturating_add(1)) };
        let message =
            count.map_or_else(|| subject.to_owned(), |count| format!("{subject}\n\n{OWN_COMMITS_TRAILER}{count}"));
        let mut commit_tree = vec!["commit-tree", "--no-gpg-sign", &tree];
        commit_tree.extend(self.tip.iter().filter(|_| !rewrite).flat_map(|tip| ["-p", tip]));
        let commit = self.git.text(&commit_tree, format!("{message}\n").as_bytes())?;

        let name = self.full_name();
        let lease = self.tip.as_ref().filter(|_| rewrite).map(|tip| format!("--force-with-lease={name}:{tip}"));
        let refspec = format!("{commit}:{name}");
        let push = ["push", "--quiet"].into_iter().chain(lease.as_deref()).chain(["origin", &refspec]);
        self.git.run(&push.collect::<Vec<_>>(), b"")?;
        self.tip = Some(commit);
        Ok(())
    }

    /// The tip's files, whoever put them there, with the changes.
    fn write_tree(&self) -> Result<String> {
        // Before git 2.39, `read-tree` downloads every file of the tree that it is given.
        self.git.run(&["read-tree", "--empty"], b"")?;
        let listing = self.tip.iter().map(|tip| self.git.run(&["ls-tree", "-r", "-z", tip], b""));
        let listing = listing.collect::<Result<Vec<_>>>()?.concat();
        let line = |(path, object): (&String, &Option<String>)| match object {
            Some(object) => format!("100644 {object}\t{path}\0"),
            None => format!("0 {}\t{path}\0", "0".repeat(40)),
        };
        let lines: String = self.changes.iter().map(line).collect();
        self.git.run(&["update-index", "-z", "--index-info"], &[&listing, lines.as_bytes()].concat())?;
        self.git.text(&["write-tree", "--missing-ok"], b"")
    }

    /// How many commits the branch has, or `None` if its history is not warplens's to rewrite.
    fn own_commits(&self) -> Result<Option<u32>> {
        let Some(tip) = &self.tip else { return Ok(Some(0)) };
        let commit = self.git.text(&["cat-file", "commit", tip], b"")?;
        let committer = format!("committer warplens <{COMMITTER_EMAIL}>");
        let count = commit.lines().last().and_then(|line| line.strip_prefix(OWN_COMMITS_TRAILER)?.parse().ok());
        let is_own = commit.lines().any(|line| line.starts_with(&committer));
        Ok(count.filter(|_| is_own).or(self.inputs.own_branch.then_some(0)))
    }

    fn add_object(&self, bytes: &[u8]) -> Result<String> {
        self.git.text(&["hash-object", "-w", "--no-filters", "--stdin"], bytes)
    }
}

impl Store for Branch<'_> {
    fn describe(&self, path: &str) -> String {
        format!("{}{path}", self.inputs.folder)
    }

    fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.get(path).map(|object| self.git.download(&["cat-file", "blob", object])).transpose()
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let object = self.add_object(bytes)?;
        if self.files.insert(path.to_owned(), object.clone()).as_ref() != Some(&object) {
            self.changes.insert(self.describe(path), Some(object));
        }
        Ok(())
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        self.files.remove(path);
        self.changes.insert(self.describe(path), None);
        Ok(())
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let is_inside = |path: &&String| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        Ok(self.files.keys().filter(is_inside).cloned().collect())
    }
}
