//! A temporary, partial clone of the site's repository.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::git;
use crate::temporary::Private;

pub const COMMITTER_EMAIL: &str = "warplens@users.noreply.github.com";

/// Keeps the token out of URLs, arguments and files, where other users of a cluster could read it.
const CREDENTIAL_HELPER: &str = r#"!f() { echo username=x-access-token; echo "password=$WARPLENS_GIT_TOKEN"; }; f"#;

const SSH: &str = r#"ssh -i "$WARPLENS_CLONE/key" -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=yes -o "GlobalKnownHostsFile=\"$WARPLENS_CLONE/known_hosts\" /etc/ssh/ssh_known_hosts""#;

const RETRY_SECONDS: [u64; 2] = [1, 4];

const SETTINGS: [&str; 7] = [
    // Before 2.26 it is not the default, and only it lets a single file be fetched.
    "protocol.version=2",
    // Drops the user's helpers, which would store the token.
    "credential.helper=",
    "core.hooksPath=/dev/null",
    "gc.auto=0",
    "maintenance.auto=false",
    // Gives up on a connection that has stalled for two minutes.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
];

pub struct PartialClone {
    folder: Private,
    url: String,
    token: Option<String>,
}

impl PartialClone {
    /// Like [`PartialClone::with_token`], over SSH. The host must be among `known_hosts` or the user's own.
    pub fn with_key(url: &str, key: &str, known_hosts: &str) -> Result<PartialClone> {
        let git = PartialClone::with_token(url, None)?;
        let folder = git.folder.as_ref();
        // SSH takes a key only from a file that nobody else can read, and with a line end.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{key}")?;
        file.persist(folder.join("key"))?;
        std::fs::write(folder.join("known_hosts"), known_hosts)?;
        git.run(&["config", "core.sshCommand", SSH], b"").map(|_| git)
    }

    /// An empty repository whose `origin` is `url`.
    pub fn with_token(url: &str, token: Option<&str>) -> Result<PartialClone> {
        let git = PartialClone { folder: Private::new()?, url: url.to_owned(), token: token.map(str::to_owned) };
        git.run(&["init", "--bare", "--quiet"], b"")?;
        git.run(&["remote", "add", "--", "origin", url], b"")?;
        // Older gits do not make a partial clone of an existing repository by themselves.
        git.run(&["config", "core.repositoryformatversion", "1"], b"")?;
        git.run(&["config", "extensions.partialClone", "origin"], b"")?;
        Ok(git)
    }

    /// What the command prints, without the line's end.
    pub fn text(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, input)?).trim_end().to_owned())
    }

    /// For a command that talks to the remote and changes nothing there, and so is tried again after a passing fault.
    pub fn download(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        RETRY_SECONDS.iter().fold(self.run(arguments, b""), |outcome, &seconds| {
            outcome.or_else(|_| {
                std::thread::sleep(Duration::from_secs(seconds));
                self.run(arguments, b"")
            })
        })
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        git::run(arguments, input, |command| self.prepare(command))
    }

    fn prepare(&self, command: &mut Command) {
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if let Some(token) = &self.token {
            command.arg("-c").arg(format!("credential.{}.helper={CREDENTIAL_HELPER}", self.url));
            command.env("WARPLENS_GIT_TOKEN", token);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "warplens").env(format!("GIT_{role}_EMAIL"), COMMITTER_EMAIL);
        }
        command.env("WARPLENS_CLONE", self.folder.as_ref()).env_remove("GIT_SSH_COMMAND");
        command.env("GIT_DIR", self.folder.as_ref()).env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    }
}
