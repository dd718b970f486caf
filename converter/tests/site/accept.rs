//! An accepted slowdown passes with its own merge, and excuses nothing else.

use std::process::Command;

use crate::Site;
use crate::common::Expect;

const USUAL: [f64; 2] = [1000.0, 1000.0];

impl Site {
    fn accepted(&self, pr: u32, commit: &str, kernels_us: [f64; 2]) {
        let labels = [format!("--pr={pr}"), format!("--commit={commit}"), "--branch=topic".to_owned()];
        self.constructed(20, &kernels_us).args(labels).arg("--accept=exact fluxes").succeeds();
    }
}

/// The status of a commit that follows one usual run and two accepted pull requests, each on a site of its own.
fn status(kernels_us: [f64; 2], flags: &[&str]) -> i32 {
    let site = Site::new();
    site.constructed_commit(1, 20, &USUAL).succeeds();
    site.accepted(7, "p7", [1400.0, 1000.0]);
    site.accepted(8, "p8", [1000.0, 1300.0]);
    site.constructed_commit(2, 20, &kernels_us).args(flags).outcome().status.unwrap()
}

#[test]
fn a_pull_request_that_was_not_merged_excuses_nothing() {
    assert_eq!([status([1400.0, 1000.0], &[]), status([1400.0, 1000.0], &["--merges=8"])], [1, 1]);
}

#[test]
fn a_merge_may_be_as_slow_as_what_was_accepted_and_no_slower() {
    let merged = |kernels_us| status(kernels_us, &["--merges=7"]);
    assert_eq!([[1420.0, 1000.0], [1200.0, 1000.0], [1700.0, 1000.0], [1200.0, 1200.0]].map(merged), [0, 0, 1, 1]);
    assert_eq!(status([1400.0, 1300.0], &["--merges=7", "--merges=8"]), 0);
}

#[test]
fn git_s_ancestry_names_the_merge_and_no_commit_after_it() {
    let site = Site::new();
    let git = |words: &str| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"];
        Command::new("git").args(identity).args(words.split(' ')).current_dir(&site.0).succeeds().trim().to_owned()
    };
    let on_main = |kernels_us: [f64; 2]| {
        site.constructed(20, &kernels_us).args(["--commit=HEAD", "--branch=main"]).outcome().status
    };
    git("init --quiet");
    git("commit --allow-empty --message=First");
    assert_eq!(on_main(USUAL), Some(0));
    git("checkout --quiet -b topic");
    git("commit --allow-empty --message=Exact");
    site.accepted(7, "HEAD", [1400.0, 1000.0]);
    git("checkout --quiet -");
    git("merge --no-ff --no-edit topic");
    git("commit --allow-empty --message=Later");
    assert_eq!(on_main([1400.0, 1000.0]), Some(0));
    assert_eq!(site.index().runs.recent[2].commit, git("rev-parse HEAD"));
    git("commit --allow-empty --message=Again");
    assert_eq!(on_main([1800.0, 1000.0]), Some(1));
}

#[test]
fn a_word_is_spent_by_its_merge_and_holds_for_no_slower_re_run() {
    let site = Site::new();
    let status =
        |commit, us, flags: &[&str]| site.constructed_commit(commit, 20, &[us, 1000.0]).args(flags).outcome().status;
    status(1, 1000.0, &[]);
    site.accepted(7, "p7", [1400.0, 1000.0]);
    let runs = [(2, 1400.0), (2, 1401.0), (3, 1900.0), (2, 3000.0)];
    assert_eq!(runs.map(|(commit, us)| status(commit, us, &["--merges=7"]).unwrap()), [0, 0, 1, 1]);
}

#[test]
fn a_slowdown_that_was_taken_back_is_no_longer_accepted() {
    let site = Site::new();
    site.constructed_commit(1, 20, &USUAL).succeeds();
    site.accepted(7, "p7", [1400.0, 1000.0]);
    site.constructed(20, &USUAL).args(["--pr=7", "--commit=mended", "--branch=topic"]).succeeds();
    assert_eq!(site.constructed_commit(2, 20, &[1400.0, 1000.0]).arg("--merges=7").outcome().status, Some(1));
}
