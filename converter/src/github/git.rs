//! The `git` command, in a temporary repository of its own.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::temporary::Private;

pub const COMMITTER_EMAIL: &str = "warplens@users.noreply.github.com";

/// Keeps the token out of URLs, arguments and files, where other users of a cluster could read it.
const CREDENTIAL_HELPER: &str = r#"!f() { echo username=x-access-token; echo "password=$WARPLENS_GIT_TOKEN"; }; f"#;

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

pub struct Git {
    folder: Private,
    url: String,
    token: Option<String>,
}

impl Git {
    /// An empty repository whose `origin` is `url`.
    pub fn new(url: &str, token: Option<&str>) -> Result<Git> {
        let git = Git { folder: Private::new()?, url: url.to_owned(), token: token.map(str::to_owned) };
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

    /// The command must read all of `input` before it prints much.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if let Some(token) = &self.token {
            command.arg("-c").arg(format!("credential.{}.helper={CREDENTIAL_HELPER}", self.url));
            command.env("WARPLENS_GIT_TOKEN", token);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "warplens").env(format!("GIT_{role}_EMAIL"), COMMITTER_EMAIL);
        }
        command.env("GIT_DIR", self.folder.as_ref()).env("GIT_TERMINAL_PROMPT", "0");
        command.env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let mut child = command.spawn().context("cannot run git, which publishing needs")?;
        let written = child.stdin.take().expect("it is piped").write_all(input);
        let output = child.wait_with_output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let said: Vec<&str> =
            said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:")).collect();
        ensure!(output.status.success(), "git {} failed ({})", arguments[0], said.join("; "));
        written?;
        Ok(output.stdout)
    }
}
