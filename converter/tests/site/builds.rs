//! Runs that were only compiled, and budgets.

use std::fs;
use std::process::Command;

use crate::Site;
use crate::common::{Expect, fixture, warplens};

impl Site {
    fn compiled(&self, log: &str, commit: &str, branch: &str) -> Command {
        let mut command = warplens("publish");
        command.arg(fixture(&format!("builds/{log}.log"))).arg("--site").arg(self.path()).current_dir(&self.0);
        command.args(["--commit", commit, "--branch", branch]);
        command
    }
}

#[test]
fn a_build_is_ranked_by_main_s_latest_trace_and_is_no_baseline_for_times() {
    let site = Site::new();
    site.publish("euler/base-1", "a", "main").arg("--build-log").arg(fixture("builds/euler-base.log")).succeeds();
    assert!(site.compiled("euler-shifted", "b", "main").succeeds().contains("No kernel's registers"));
    let comment = site.compiled("euler-spill", "c", "topic").arg("--pr=1").succeeds();
    assert!(comment.contains("8.5%") && comment.contains("94 → 32 registers, now spills 448 B"), "{comment}");

    let timed = site.publish("euler/spill", "d", "main").arg("--fail-above=5").outcome();
    assert!(timed.status == Some(1) && timed.stdout.contains("against 1 run of"), "{}", timed.stdout);
}

#[test]
fn a_broken_budget_fails_until_it_is_accepted_and_then_passes_with_its_merge() {
    let site = Site::new();
    fs::write(site.0.path().join("warplens.toml"), "[[budget]]\nspill_bytes = 0").unwrap();
    site.compiled("euler-base", "a", "main").succeeds();
    let broken = site.compiled("euler-spill", "b", "topic").arg("--pr=1").outcome();
    assert!(broken.status == Some(1) && broken.stdout.contains("is broken"), "{}", broken.stdout);
    site.compiled("euler-spill", "c", "topic").args(["--pr=1", "--accept=more occupancy"]).succeeds();
    assert_eq!(site.compiled("euler-spill", "d", "other").arg("--pr=2").outcome().status, Some(1));
    site.compiled("euler-spill", "e", "main").arg("--merges=1").succeeds();
}
