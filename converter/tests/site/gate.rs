//! The gate through the life of a repository.

use std::process::Command;

use warplens_verdict::Verdict;

use crate::Site;
use crate::common::{Expect, fixture};

impl Site {
    /// Commits `c1`, `c2` and so on of `main`, each with a trace of `euler`.
    pub fn with_main(traces: &str) -> Site {
        let site = Site::new();
        for (number, trace) in (1..).zip(traces.split(' ')) {
            site.commit(trace, number).outcome();
        }
        site
    }

    pub fn commit(&self, trace: &str, number: u32) -> Command {
        let mut command = self.publish(&format!("euler/{trace}"), &format!("c{number}"), "main");
        command.args(["--parent", &format!("c{}", number - 1), "--fail-above", "5"]);
        command
    }

    pub fn pull_request(&self, trace: &str, base: u32) -> Command {
        let mut command = self.publish(&format!("euler/{trace}"), trace, "topic");
        command.args(["--pr", "7", "--parent", &format!("c{base}"), "--fail-above", "5"]);
        command
    }
}

#[test]
fn one_odd_run_neither_blinds_the_gate_nor_becomes_it() {
    let site = Site::with_main("base-1 base-2 base-3 base-4 base-5 hostcopy base-1");
    assert_eq!(site.pull_request("hostcopy", 7).outcome().status, Some(1));
    assert_eq!(site.pull_request("riemann10", 7).outcome().status, Some(1));
    site.pull_request("base-2", 6).succeeds();
}

#[test]
fn a_pull_request_is_held_against_its_own_base() {
    let site = Site::with_main("base-1 base-2 base-3 spill");
    assert!(site.pull_request("spill", 4).succeeds().contains("The latest baseline sets the level"));
    assert_eq!(site.pull_request("spill", 3).outcome().status, Some(1));
    assert!(site.pull_request("base-4", 9).succeeds().contains("The base commit has no run"));

    let mended = Site::with_main("spill spill spill base-1");
    assert_eq!(mended.pull_request("spill", 4).outcome().status, Some(1), "it undoes what its base gained");
}

#[test]
fn a_re_run_of_an_old_commit_does_not_become_the_tip() {
    let site = Site::with_main("base-1 spill spill");
    site.commit("base-2", 1).succeeds();
    site.publish("euler/spill", "innocent", "topic").args(["--pr", "1", "--fail-above", "5"]).succeeds();
    site.prune().args(["--keep-days", "0"]).succeeds();
    assert_eq!(site.have_timelines(), [false, true, true, false, true], "those of spill are one file");
}

#[test]
fn only_a_first_run_passes_unjudged() {
    let site = Site::new();
    let on_master = |trace, commit| site.publish(trace, commit, "master").args(["--fail-above", "5"]).outcome();
    assert_eq!(on_master("euler/base-1", "a").status, Some(0));
    let slow = on_master("euler/spill", "b");
    assert!(slow.status == Some(1) && slow.stdout.contains("the baselines are from master"), "{}", slow.stdout);
    // A build without GPU work never becomes a baseline.
    assert_eq!(["c", "d"].map(|commit| on_master("fortran/advect-samples", commit).status), [Some(3); 2]);

    let only_pull_requests = Site::new();
    let gated =
        |pr| only_pull_requests.publish("halo/base-1", pr, "topic").args(["--pr", pr, "--fail-above", "5"]).outcome();
    assert_eq!(["1", "2"].map(|pr| gated(pr).status), [Some(0), Some(3)]);
}

#[test]
fn an_accepted_slowdown_passes_on_main_and_becomes_the_baseline() {
    let site = Site::with_main("base-1 base-2 base-3");
    let accept = ["--accept", "exact fluxes", "--accepted-by", "a maintainer"];
    let comment = site.pull_request("hostcopy", 3).args(accept).succeeds();
    assert!(comment.contains("regressed") && comment.contains("Accepted by a maintainer: exact fluxes"), "{comment}");

    assert_eq!(site.commit("base-4", 4).outcome().status, Some(0));
    assert!(site.commit("hostcopy", 5).args(["--merges", "7"]).succeeds().contains("in pull request 7: exact fluxes"));
    assert_eq!(site.curves()[0].accepted[0].0, 4);
    site.commit("base-4", 6).succeeds();
    let record = site.records().pop().unwrap();
    assert_eq!((record.entry.verdict, &record.baseline_commits[..]), (Some(Verdict::Improved), &["c5".to_owned()][..]));
    site.commit("base-5", 7).succeeds();
    assert_eq!(site.commit("hostcopy", 8).outcome().status, Some(1), "it was accepted once");
}

#[test]
fn a_metric_leads_the_comment_and_gates_if_asked() {
    let site = Site::new();
    for (number, grind) in [(1, "grind=1.50 ns"), (2, "grind=1.51 ns")] {
        site.commit(&format!("base-{number}"), number)
            .args(["--metric", grind, "--metric", "rate=0.2,higher"])
            .succeeds();
    }
    let with = |metric| site.pull_request("base-3", 2).args(["--metric", metric]).outcome();
    let shown = with("grind=2 ns");
    let first_row = shown.stdout.lines().filter(|line| line.starts_with('|')).nth(2).unwrap();
    assert!(first_row.starts_with("| grind | 1.50 ns | 2.00 ns | +32.9% |"), "{first_row}");
    let gated = ["grind=2 ns,gate", "rate=0.1,higher,gate", "rate=0.4,higher,gate"].map(|metric| with(metric).status);
    assert_eq!((shown.status, gated), (Some(0), [Some(1), Some(1), Some(0)]));

    let curves = site.curves();
    let rate = curves.iter().find(|curve| curve.track.title == "rate").unwrap();
    assert_eq!((rate.samples[1].value, rate.is_worse(-0.1)), (0.2f32.into(), true));
}

#[test]
fn repeats_outvote_one_slow_recording() {
    let site = Site::with_main("base-1 base-2 base-3");
    let repeats = ["base-4", "base-5"].map(|name| fixture(&format!("nsys/euler/{name}.sqlite.gz")));
    assert!(
        site.pull_request("hostcopy", 3).arg("--repeat").args(repeats).succeeds().contains("median of 3 recordings")
    );
}

#[test]
fn a_change_of_speed_is_no_noise() {
    assert_eq!(Site::with_main("spill base-1").pull_request("riemann10", 2).outcome().status, Some(1));
}

#[test]
fn an_old_run_without_a_gpu_excuses_no_later_one() {
    let site = Site::with_main("../fortran/advect-samples base-1");
    assert_eq!(site.pull_request("../fortran/advect-samples", 2).outcome().status, Some(3));
    assert!(
        site.publish("euler/base-1", "c3", "main").args(["--parent", "c3"]).is_refused().contains("its own parent")
    );
}

#[test]
fn a_slow_first_recording_does_not_become_the_baseline() {
    let site = Site::with_main("base-1 base-2");
    let repeats = ["base-3", "base-4"].map(|name| fixture(&format!("nsys/euler/{name}.sqlite.gz")));
    site.commit("spill", 3).arg("--repeat").args(repeats).succeeds();
    assert_eq!(site.pull_request("spill", 3).outcome().status, Some(1));
}

#[test]
fn a_drift_of_twice_the_gate_fails_once_and_names_its_commits() {
    let site = Site::new();
    let times_us = [1000.0, 1001.0, 999.0, 1000.0, 1029.0, 1058.0, 1088.0, 1119.0, 1120.0, 1119.0];
    let outcomes: Vec<_> =
        (1..).zip(times_us).map(|(commit, us)| site.constructed_commit(commit, 20, &[us]).outcome()).collect();
    let statuses: String = outcomes.iter().map(|outcome| outcome.status.unwrap().to_string()).collect();
    assert_eq!(statuses, "0000000100");
    assert!(
        outcomes[7].stdout.contains("since c4, over 4 commits that each passed, namely c5, c6, c7 and c8."),
        "{}",
        outcomes[7].stdout
    );
}

#[test]
fn far_more_steps_than_a_case_ever_had_do_not_pass() {
    let statuses = |counts: [u32; 4]| {
        let site = Site::new();
        (1..)
            .zip(counts)
            .map(|(commit, steps)| {
                site.constructed_commit(commit, steps, &[1000.0]).outcome().status.unwrap().to_string()
            })
            .collect::<String>()
    };
    assert_eq!([statuses([20, 20, 34, 34]), statuses([20, 34, 20, 34])], ["0030", "0300"]);
}

#[test]
fn a_regression_says_when_commits_before_it_were_never_profiled() {
    let site = Site::with_main("base-1 base-2");
    assert!(site.pull_request("spill", 5).outcome().stdout.contains("warplens bisect c2 c5"));
    assert!(!site.pull_request("spill", 2).outcome().stdout.contains("bisect"));
    assert!(site.commit("spill", 6).outcome().stdout.contains("warplens bisect c2 c6"));
}

#[test]
fn a_baseline_from_the_same_job_gives_the_level_and_earlier_pairs_the_noise() {
    let site = Site::new();
    let pair = |pr: u32, before: f64, now: f64| {
        let base = site.0.path().join("base.wlp");
        let mut convert = crate::warplens("convert");
        convert
            .arg(fixture("nsys/halo/base-1.sqlite.gz"))
            .arg(format!("--metric=grind={before},gate"))
            .arg("-o")
            .arg(&base)
            .succeeds();
        let mut command = site.publish("halo/base-1", &format!("p{pr}"), "topic");
        command.args([format!("--pr={pr}"), format!("--metric=grind={now},gate")]).arg("--baseline").arg(base);
        command.arg("--fail-above=3").outcome().status.unwrap()
    };
    // The level differs from node to node.
    let earlier = [(1.0, 1.004), (1.3, 1.292), (0.9, 0.905), (1.1, 1.096)];
    assert!((1..).zip(earlier).all(|(pr, (before, now))| pair(pr, before, now) == 0));
    assert_eq!([pair(5, 1.2, 1.296), pair(5, 1.0, 1.08), pair(6, 1.4, 1.41)], [1, 1, 0]);
}

#[test]
fn one_kernel_that_creeps_up_fails_once_it_has_added_up() {
    let site = Site::new();
    let status = |commit: u32| {
        site.constructed_commit(commit, 20, &[4000.0, 300.0 * 1.02_f64.powi(commit as i32)]).outcome().status
    };
    assert!((1..=12).map(status).any(|status| status == Some(1)));
}

#[test]
fn a_machine_that_slows_both_sides_of_a_job_is_no_drift() {
    let site = Site::new();
    for (commit, us) in (1..).zip([1000.0, 1001.0, 1002.0, 1200.0]) {
        let mut publish = site.constructed_commit(commit, 20, &[us]);
        let own = publish.get_args().nth(1).unwrap().to_owned();
        publish.arg("--baseline").arg(own).succeeds();
    }
}
