//! `measure` and `bisect` on constructed repositories, whose program is one number: the time of its step.

mod bisect;
#[path = "../common/mod.rs"]
mod common;
mod measure;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Expect, warplens};
use tempfile::TempDir;

struct Project(TempDir);

impl Project {
    /// A commit for each of `steps_us`. One of zero does not build.
    fn new(steps_us: impl IntoIterator<Item = u32>) -> Project {
        let project = Project(TempDir::new().unwrap());
        fs::create_dir(project.path()).unwrap();
        project.git("init --quiet");
        project.write(".gitignore", "solver");
        steps_us.into_iter().for_each(|us| project.commit(us));
        project
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("checkout")
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.path().join(name), text.to_string()).unwrap();
    }

    fn commit(&self, step_us: u32) {
        self.write("step", step_us);
        self.git("add .");
        self.git("commit --quiet --allow-empty --message=Change");
    }

    fn git(&self, words: &str) -> String {
        let settings =
            ["user.name=test", "user.email=test@example.org", "commit.gpgsign=false", "protocol.file.allow=always"];
        let mut git = Command::new("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(words.split(' '));
        git.current_dir(self.path()).succeeds().trim().to_owned()
    }

    /// The folders in which `what` was done, in order.
    fn log(&self, what: &str) -> Vec<String> {
        fs::read_to_string(self.0.path().join(what)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn run(&self, subcommand: &str, seed: u32) -> Command {
        let build = r#"echo "$PWD" >>"$BUILDS"; test "$(cat step)" != 0 || { echo 'step: no such number'; exit 1; }; cp step solver"#;
        let mut command = self.run_with(subcommand, seed);
        command.args(["--build", build, "--record", r#"sh "$RECORD""#]);
        command
    }

    /// Without its commands.
    fn run_with(&self, subcommand: &str, seed: u32) -> Command {
        let (mut command, [log, builds]) =
            (warplens(subcommand), ["recordings", "builds"].map(|name| self.0.path().join(name)));
        let _ = [&log, &builds].map(fs::remove_file);
        command.current_dir(self.path()).env("SEED", seed.to_string()).env("LOG", log).env("BUILDS", builds);
        command.env("RECORD", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/measure/record.sh"));
        command
    }

    /// All that a command must leave as it was.
    fn state(&self) -> [String; 6] {
        let names = fs::read_dir(self.path().join(".git")).unwrap().map(|entry| entry.unwrap().file_name());
        let left = names.filter(|name| name.to_string_lossy().contains("warplens")).count().to_string();
        let asked =
            ["status --porcelain", "diff --cached", "for-each-ref", "worktree list --porcelain", "rev-parse HEAD"];
        let [a, b, c, d, e] = asked.map(|words| self.git(words));
        [a, b, c, d, e, left]
    }
}
