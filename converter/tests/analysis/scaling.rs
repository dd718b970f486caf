//! `scaling` on the recordings of `chain`.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Expect, warplens};
use crate::recorded;

const SIZES: [u32; 4] = [1, 2, 4, 8];

fn study(runs: &str, baselines: Option<&str>) -> Command {
    let sizes = |name: &str| SIZES.map(|size| recorded(&format!("chain/{name}-{size}")));
    let mut command = warplens("scaling");
    command.args(sizes(runs));
    for baseline in baselines.into_iter().flat_map(sizes) {
        command.arg("--baseline").arg(baseline);
    }
    command
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_work_that_does_not_scale_loses_the_time() {
    let result = study("main", None).args(["--format", "json"]).json();
    let points = result["points"].as_array().unwrap();
    for ((point, size), step_ms) in points.iter().zip(SIZES).zip([52.5, 29.2, 16.8, 11.6]) {
        assert_eq!(point["ranks"], size);
        // Those are medians, and a study takes means with every stall in them.
        assert!((1.0..1.1).contains(&(number(&point["step_ns"]) / 1e6 / step_ms)), "{point}");
        let factors: f64 =
            ["load_balance", "communication", "computation"].map(|it| number(&point[it])).iter().product();
        assert!((factors - number(&point["efficiency"])).abs() < 1e-9);
    }
    assert!((0.5..0.65).contains(&number(&points[3]["efficiency"])));
    assert_eq!((&result["rows"][0]["name"], &result["verdict"]), (&json!("BOUNDARY"), &Value::Null));
    let lost_ns: f64 = result["rows"].as_array().unwrap().iter().map(|row| number(&row["lost_ns"])).sum();
    assert!((lost_ns / (number(&points[3]["step_ns"]) - number(&points[0]["step_ns"]) / 8.0) - 1.0).abs() < 0.01);
}

#[test]
fn a_second_recording_is_unchanged() {
    for (runs, baselines) in [("again", "main"), ("main", "again")] {
        let result = study(runs, Some(baselines)).args(["--fail-above", "5", "--format", "json"]).json();
        assert_eq!(result["verdict"], "unchanged");
    }
}

#[test]
fn gathering_on_one_rank_fails_the_gate_and_removing_it_is_an_improvement() {
    let failed = study("gather", Some("main")).args(["--fail-above", "5"]).outcome();
    assert_eq!(failed.status, Some(1));
    assert!(
        failed.stdout.contains("8 ranks: efficiency 52% → 26%, lost in DIAGNOSTICS on rank 0."),
        "{}",
        failed.stdout
    );
    study("gather", Some("main")).args(["--fail-above", "40"]).succeeds();
    let gain = study("main", Some("gather")).args(["--format", "json"]).json();
    assert_eq!(gain["verdict"], "improved");
    assert!(gain["reason"].as_str().unwrap().contains("less is lost in DIAGNOSTICS"), "{gain}");
}

#[test]
fn weak_scaling_expects_the_same_time_at_each_size() {
    let points = study("main", None).args(["--weak", "--format", "json"]).json()["points"].take();
    let expected = number(&points[0]["step_ns"]) / number(&points[3]["step_ns"]);
    assert!((number(&points[3]["efficiency"]) - expected).abs() < 1e-9);
}

#[test]
fn a_gate_without_baselines_of_those_sizes_does_not_pass() {
    assert_ne!(study("gather", None).args(["--fail-above", "5"]).outcome().status, Some(0));
    let mut partly = study("gather", None);
    partly.arg("--baseline").arg(recorded("chain/main-1")).args(["--fail-above", "5"]);
    assert_eq!(partly.outcome().status, Some(3));

    let mut without_the_largest = warplens("scaling");
    without_the_largest.args(["chain/again-1", "chain/again-2"].map(recorded)).args(["--fail-above", "5"]);
    SIZES
        .iter()
        .for_each(|size| _ = without_the_largest.arg("--baseline").arg(recorded(&format!("chain/main-{size}"))));
    assert_eq!(without_the_largest.outcome().status, Some(3));
}

#[test]
fn one_size_or_two_programs_are_no_study() {
    let refusal = |runs: [&str; 2]| warplens("scaling").args(runs.map(recorded)).is_refused();
    assert!(refusal(["chain/main-2", "chain/again-2"]).contains("at least two sizes"));
    assert!(refusal(["chain/main-1", "halo/base-1"]).contains("different programs"));
}

#[test]
fn a_size_without_a_baseline_does_not_pass() {
    let mut command = study("gather", None);
    [1, 2].iter().for_each(|size| _ = command.arg("--baseline").arg(recorded(&format!("chain/main-{size}"))));
    let outcome = command.args(["--fail-above", "10"]).outcome();
    assert!(outcome.status == Some(3) && outcome.stdout.contains("no baseline for 4 ranks and 8 ranks"));
}

#[test]
fn repeats_that_disagree_leave_the_verdict_open() {
    let outcome = study("main", Some("again")).arg(recorded("chain/gather-8")).args(["--fail-above", "5"]).outcome();
    assert!(outcome.status == Some(3) && outcome.stdout.contains("may or may not be real"), "{}", outcome.stdout);
}

#[test]
fn some_ranks_of_a_run_are_no_smaller_size() {
    let mut command = warplens("scaling");
    command.args(["halo/slow-rank1/rank0", "halo/base-1"].map(recorded));
    assert!(command.is_refused().contains("only 1 of its 2 ranks"));
}
