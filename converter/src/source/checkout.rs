//! The user's source code on disk, and what git knows of it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use warplens_analysis::source::Repository;
use warplens_site::is_same_commit;

use crate::output;

pub struct Checkout {
    /// The top of the repository or, without git, the folder that was named.
    root: PathBuf,
    /// Only this folder is searched. Empty, or it ends with `/`.
    prefix: String,
    /// `None` without git.
    head: Option<Head>,
    /// In place of the one that git's `origin` tells.
    repository_url: Option<String>,
    /// The commit that ran, if the user named it. It is the whole hash if git knows that.
    commit: Option<String>,
    /// Git is told where the repository is, and so does not ask who owns it.
    is_vouched_for: bool,
}

/// The commit that is checked out.
pub struct Head {
    pub hash: String,
    pub parents: Vec<String>,
    /// In seconds since the Unix epoch.
    pub time: Option<u64>,
}

impl Checkout {
    /// `folder` or else, if git tracks it, the working folder. Any folder could be a whole home, and have namesakes.
    pub fn open(folder: Option<&Path>, repository_url: Option<&str>, commit: Option<&str>) -> Result<Option<Checkout>> {
        let root = folder.unwrap_or(Path::new(".")).to_owned();
        ensure!(root.is_dir(), "{}: the checkout is not a folder", root.display());
        let [repository_url, commit] = [repository_url, commit].map(|text| text.map(str::to_owned));
        let mut checkout =
            Checkout { root, prefix: String::new(), head: None, repository_url, commit, is_vouched_for: false };
        checkout.vouch_if_refused(folder.is_some())?;
        // A folder that was named, and that a repository around it only ignores, is a tree of its own.
        let is_ignored = folder.is_some() && checkout.git(&["ls-files"]).is_ok_and(|files| files.is_empty());
        let place = checkout.git(&["rev-parse", "HEAD", "--show-toplevel", "--show-prefix"]).unwrap_or_default();
        if let (&[hash, top, prefix], false) = (&place.lines().collect::<Vec<_>>()[..], is_ignored) {
            checkout.head = Some(Head::parse(hash, &checkout.git(&["cat-file", "commit", hash])?));
            (checkout.root, checkout.prefix) = (top.into(), if folder.is_some() { prefix } else { "" }.to_owned());
            checkout.commit = checkout.commit.as_deref().and_then(|given| checkout.resolve(given)).or(checkout.commit);
        }
        Ok((folder.is_some() || checkout.head.is_some()).then_some(checkout))
    }

    /// In a container, git refuses a checkout that belongs to the runner's user. Its settings can run programs, so it
    /// is trusted only in CI, or if the user named it.
    fn vouch_if_refused(&mut self, is_named: bool) -> Result<()> {
        if !self.git(&["rev-parse", "--git-dir"]).is_err_and(|error| error.to_string().contains("safe.directory")) {
            return Ok(());
        }
        let is_in_ci = ["CI", "GITHUB_ACTIONS"].iter().any(|name| std::env::var_os(name).is_some());
        self.is_vouched_for = is_in_ci || is_named && self.root.join(".git").exists();
        if !self.is_vouched_for {
            output::warn_once(
                "git refuses this checkout, which is another user's, so rows have no source lines: name it with --source",
            );
        }
        self.root = self.root.canonicalize()?;
        Ok(())
    }

    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    /// Whether `commit` is among the ancestors of `later`. A shallow clone knows the parents of its head at least.
    pub fn leads_to(&self, commit: &str, later: &str) -> bool {
        let head = self.head.as_ref().filter(|head| is_same_commit(&head.hash, later));
        head.is_some_and(|head| head.parents.iter().any(|parent| is_same_commit(parent, commit)))
            || self
                .resolve(commit)
                .zip(self.resolve(later))
                .is_some_and(|(commit, later)| self.git(&["merge-base", "--is-ancestor", &commit, &later]).is_ok())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What is checked out, if that is the commit that ran.
    pub fn own_head(&self) -> Option<&Head> {
        self.head.as_ref().filter(|head| self.commit.as_ref().is_some_and(|commit| is_same_commit(commit, &head.hash)))
    }

    /// What is checked out, if that merges the commit that ran into its base, as CI does for a pull request.
    pub fn merge_head(&self) -> Option<&Head> {
        let (head, commit) = self.head.as_ref().zip(self.commit.as_ref())?;
        head.parents.get(1).filter(|merged| is_same_commit(merged, commit)).map(|_| head)
    }

    /// The hash of a branch, a tag or the like.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let hash = self.git(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")]);
        Some(hash.ok()?.trim().to_owned())
    }

    /// Where the history of what is checked out parts from that of `revision`. A shallow clone may not reach it.
    pub fn fork_point(&self, revision: &str) -> Option<String> {
        Some(self.git(&["merge-base", &self.resolve(revision)?, "HEAD"]).ok()?.trim().to_owned())
    }

    /// Where its lines can be read.
    pub fn repository(&self) -> Option<Repository> {
        let origin =
            || self.head.as_ref().and_then(|_| web_address(self.git(&["remote", "get-url", "origin"]).ok()?.trim()));
        let url = self.repository_url.as_ref().map(|url| url.trim_end_matches('/').to_owned()).or_else(origin)?;
        let named = self.commit.clone().filter(|_| self.merge_head().is_none());
        Some(Repository { url, commit: named.or_else(|| Some(self.head.as_ref()?.hash.clone()))? })
    }

    /// Without git, all that are not hidden.
    pub(super) fn files(&self) -> Vec<String> {
        if self.head.is_some() {
            let tracked = self.git(&["ls-files", "-z", "--recurse-submodules"]).unwrap_or_default();
            return tracked
                .split_terminator('\0')
                .filter(|path| path.starts_with(&self.prefix))
                .map(str::to_owned)
                .collect();
        }
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(&self.root).into_iter().filter_entry(is_shown).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.to_str()?.to_owned())).collect()
    }

    /// The folders of its submodules, each with a `/` at its end.
    pub(super) fn submodules(&self) -> Vec<String> {
        let listing = self.git(&["ls-files", "-z", "--stage"]).unwrap_or_default();
        let folder = |line: &str| Some(format!("{}/", line.strip_prefix("160000 ")?.split_once('\t')?.1));
        listing.split('\0').filter_map(folder).collect()
    }

    /// The files that were moved since `commit`, each with the path that it had there.
    pub(super) fn moved_files(&self, commit: &str) -> Result<Vec<(String, String)>> {
        let listing = self.git(&["diff", "--name-status", "--find-renames", "--diff-filter=R", "-z", commit, "--"])?;
        let fields: Vec<&str> = listing.split_terminator('\0').collect();
        Ok(fields.chunks_exact(3).map(|moved| (moved[2].to_owned(), moved[1].to_owned())).collect())
    }

    /// The files on disk that differ from those of `commit`.
    pub(super) fn changed_files(&self, commit: &str) -> Result<Vec<String>> {
        ensure!(self.has_git(), "it is not in a repository");
        let names = self.git(&["diff", "--name-only", "-z", commit, "--"])?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Result<String> {
        let prepare = |command: &mut Command| {
            command.current_dir(&self.root).env("GIT_LITERAL_PATHSPECS", "1").env("GIT_OPTIONAL_LOCKS", "0");
            if let Some(top) = self.root.ancestors().find(|it| self.is_vouched_for && it.join(".git").exists()) {
                command.env("GIT_DIR", top.join(".git")).env("GIT_WORK_TREE", top);
            }
        };
        Ok(String::from_utf8_lossy(&crate::git::run(arguments, b"", prepare)?).into_owned())
    }

    pub(super) fn has_git(&self) -> bool {
        self.head.is_some()
    }
}

impl Head {
    /// The commit itself names its parents even in a shallow clone, where `HEAD^` does not resolve.
    fn parse(hash: &str, commit: &str) -> Head {
        let field =
            |name| commit.lines().take_while(|line| !line.is_empty()).filter_map(move |line| line.strip_prefix(name));
        let time = field("committer ").next().and_then(|line| line.rsplit(' ').nth(1)?.parse().ok());
        Head { hash: hash.to_owned(), parents: field("parent ").map(str::to_owned).collect(), time }
    }
}

/// The web page of a remote, without the user name and token that CI puts in its address.
fn web_address(remote: &str) -> Option<String> {
    let (scheme, rest) = remote.split_once("://").unwrap_or(("", remote));
    let (authority, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
    let host = authority.rsplit('@').next()?;
    let (scheme, host) = match scheme {
        "http" | "https" => (scheme, host),
        // A forge has one SSH account for everybody. Any other is a person's, with the path of their files.
        "" | "ssh" if !["git@", "gitlab@"].iter().any(|user| authority.starts_with(user)) && host != "github.com" => {
            return None;
        }
        "" | "ssh" | "git" => {
            ("https", host.split(':').next()?.trim_start_matches("altssh.").trim_start_matches("ssh."))
        }
        _ => return None,
    };
    let path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    // Any other host may be a cluster's file server, whose name and paths are not for a report.
    let is_forge =
        !host.contains('/') && !path.contains('@') && ["github", "gitlab"].iter().any(|name| host.contains(name));
    // SSH's own configuration can give a host any name, such as `github.com-work`.
    let is_alias = host.rsplit_once('.').is_none_or(|(_, ending)| ending.contains(['-', '_']));
    (is_forge && !is_alias).then(|| format!("{scheme}://{host}/{path}"))
}

#[test]
fn only_a_forge_has_a_web_address_and_it_holds_no_secret() {
    for remote in ["https://ci:token@gitlab.com/a/b.git", "git@gitlab.com:a/b.git", "ssh://git@gitlab.com:2222/a/b/"] {
        assert_eq!(web_address(remote).unwrap(), "https://gitlab.com/a/b");
    }
    for remote in [
        "/srv/github/b.git",
        "file:///github/b",
        "me@login3:code/b",
        "me@gitlab-login.example:/home/me/b.git",
        "ssh://me@gitlab.example/home/me/b",
        "git@github.com-work:a/b",
        "https://github:to/ken@host/a",
    ] {
        assert_eq!(web_address(remote), None);
    }
}
