//! Runs the binary on fixtures.

// Each test binary uses its own share of these.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// The file or folder at `path` under `fixtures/`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fixtures").join(path)
}

/// A command such as `warplens("stats").arg(trace).succeeds()`. It sees nothing of the environment but `PATH`.
pub fn warplens(subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warplens"));
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).arg(subcommand);
    command
}

/// The rows of `stats --table TABLE --format json`. `arguments` are the inputs, and any other flags.
pub fn rows(table: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<Value> {
    let mut printed = warplens("stats").args(["--table", table, "--format", "json"]).args(arguments).json();
    serde_json::from_value(printed["rows"].take()).unwrap()
}

/// The row called `name`.
pub fn row<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no row is called {name}"))
}

pub struct Outcome {
    /// `None` if a signal ended the program.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Expect {
    fn outcome(&mut self) -> Outcome;

    /// Asserts exit status 0, and gives standard output.
    #[track_caller]
    fn succeeds(&mut self) -> String {
        let outcome = self.outcome();
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        outcome.stdout
    }

    /// Asserts exit status 2 and no result, and gives standard error.
    #[track_caller]
    fn is_refused(&mut self) -> String {
        let outcome = self.outcome();
        assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(2), ""), "{}", outcome.stderr);
        outcome.stderr
    }

    #[track_caller]
    fn json(&mut self) -> Value {
        serde_json::from_str(&self.succeeds()).unwrap()
    }
}

impl Expect for Command {
    fn outcome(&mut self) -> Outcome {
        let Output { status, stdout, stderr } = self.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }
}

/// The folder of the MPICH that `scripts/test.sh` installs. Another MPI may be first on `PATH`.
pub fn mpich() -> PathBuf {
    std::env::var_os("WARPLENS_TEST_MPICH").expect("scripts/test.sh sets WARPLENS_TEST_MPICH").into()
}

/// To 5%.
#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    assert!(found.as_f64().is_some_and(|it| (it - expected).abs() <= 0.05 * expected), "{found} is not {expected}");
}
