use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use warplens::{Run, Settings};
use warplens_analysis::Summary;
use warplens_profile::wlp::{self, Timeline};
use warplens_verdict::{Verdict, compare};

use crate::common::{Expect, row, warplens};
use crate::recorded;

/// `name` against the first `baselines` of its folder's `base-N`.
pub fn diff(name: &str, baselines: u32) -> Command {
    let (mut command, folder) = (warplens("diff"), name.split('/').next().unwrap());
    command.arg(recorded(name));
    for number in 1..=baselines {
        command.arg("--baseline").arg(recorded(&format!("{folder}/base-{number}")));
    }
    command
}

/// Asserts the verdict with five baselines and with one, and gives the result of each.
#[track_caller]
fn judged(name: &str, verdict: &str) -> [(Value, Vec<Value>); 2] {
    let results = [5, 1].map(|baselines| diff(name, baselines).args(["--format", "json"]).json());
    assert_eq!(results.each_ref().map(|result| &result["verdict"]), [verdict; 2]);
    results.map(|result| (result.clone(), result["rows"].as_array().unwrap().clone()))
}

fn analysis(path: PathBuf) -> Summary {
    Run::load(&[path], &Settings::default()).unwrap().summary
}

#[test]
fn longer_runs_and_reruns_are_unchanged() {
    for name in ["euler/longer", "halo/base-6", "halo/longer"] {
        assert!(judged(name, "unchanged").iter().all(|(_, rows)| rows.iter().all(|row| row["highlight"] == false)));
    }
}

#[test]
fn a_kernel_that_takes_over_an_old_name_keeps_its_own_past() {
    let rusanov = |line| format!("m_riemann_solvers_s_rusanov_{line}_gpu");
    for (_, rows) in judged("euler/shifted", "unchanged") {
        assert_eq!(row(&rows, &rusanov(1127))["baseline_name"], rusanov(912));
        assert_eq!(row(&rows, &rusanov(1342))["baseline_name"], rusanov(1127));
    }
}

#[test]
fn a_kernel_that_does_a_tenth_more_regresses_though_the_step_is_faster() {
    for (result, rows) in judged("euler/riemann10", "regressed") {
        let kernel = row(&rows, "m_riemann_solvers_s_rusanov_1127_gpu");
        assert!((0.09..0.1).contains(&kernel["change"].as_f64().unwrap()));
        assert_eq!(kernel["causes"], json!(["The grid went from 16,384 to 18,022 blocks."]));
        assert!(result["step"]["change"].as_f64().unwrap() < 0.0);
    }
}

#[test]
fn spilling_kernels_name_their_registers_and_local_memory() {
    for (_, rows) in judged("euler/spill", "regressed") {
        for kernel in [714, 833, 952].map(|line| row(&rows, &format!("m_weno_s_weno_{line}_gpu"))) {
            assert!((2.5..2.9).contains(&kernel["change"].as_f64().unwrap()));
            let cause = kernel["causes"][0].as_str().unwrap();
            assert!(cause.starts_with("Registers 94 → 32 raised occupancy from 31% to 100%, but it uses 3"), "{cause}");
            assert!(cause.contains("B more local memory per thread: 3."), "{cause}");
        }
    }
}

#[test]
fn a_stray_copy_is_named_and_the_wait_that_it_moved_is_no_gain() {
    for (_, rows) in judged("euler/hostcopy", "regressed") {
        assert_eq!(
            row(&rows, "device to host")["causes"],
            json!(["3 new copies per step, 16.8 MB each, in COMPUTE-RHS."])
        );
        let packing = row(&rows, "RHS-COMM-PACKBUF");
        assert!(packing["causes"][0].as_str().unwrap().starts_with("Its wait for earlier GPU work fell"));
        assert_eq!((&packing["matters"], &packing["highlight"]), (&json!(false), &json!(false)));
    }
}

#[test]
fn a_slow_rank_is_blamed_and_the_other_only_waits() {
    for (result, rows) in judged("halo/slow-rank0", "regressed") {
        assert!((0.97..1.0).contains(&result["step"]["change"].as_f64().unwrap()));
        assert!(row(&rows, "RHS-STENCIL")["causes"][0].as_str().unwrap().contains("on rank 0"));
        assert_eq!(row(&rows, "MPI_Waitall")["causes"], json!(["Rank 1 only waits here, for late rank 0."]));
    }
}

#[test]
fn another_rank_count_is_incomparable_but_has_rows() {
    for (result, rows) in judged("halo/one-rank", "incomparable") {
        assert!(result["reason"].as_str().unwrap().starts_with("The rank counts differ: 1 rank against 2. Compare"));
        assert!(row(&rows, "RHS-STENCIL")["baseline_ns"].is_number());
    }
}

#[test]
fn runs_of_the_same_code_raise_no_alarm() {
    for (folder, count) in [("euler", 5), ("halo", 6)] {
        let runs: Vec<Summary> =
            (1..=count).map(|number| analysis(recorded(&format!("{folder}/base-{number}")))).collect();
        for (at, run) in runs.iter().enumerate() {
            let others: Vec<&Summary> = runs[..at].iter().chain(&runs[at + 1..]).collect();
            for baselines in others.chunks(1).chain([&[run][..], &others[..]]) {
                let verdict = compare(run, baselines, None).verdict;
                // One stall makes the loop of the first halo run over a tenth longer than all others'.
                let has_stalled = (folder, at, verdict) == ("halo", 0, Verdict::Incomparable);
                assert!(verdict == Verdict::Unchanged || has_stalled, "{folder} {at}: {verdict:?}");
            }
        }
    }
}

#[test]
fn the_gate_has_its_exit_statuses() {
    let status = |name, flags: &[&str]| diff(name, 1).args(flags).outcome().status.unwrap();
    assert_eq!(status("euler/riemann10", &[]), 0);
    assert_eq!(status("euler/riemann10", &["--fail-above", "5"]), 1);
    assert_eq!(status("euler/riemann10", &["--fail-above", "15%"]), 0);
    assert_eq!(status("euler/longer", &["--fail-above", "0"]), 0);
    assert_eq!(status("euler/longer", &["--fail-above", "nan"]), 2);
    assert_eq!(status("halo/one-rank", &["--fail-above", "5"]), 3);
}

#[test]
fn a_baseline_needs_no_events() {
    let (folder, baseline) = (tempfile::tempdir().unwrap(), analysis(recorded("euler/base-1")));
    let figures = baseline.encode();
    let path = folder.path().join("base.wlp");
    std::fs::write(&path, wlp::assemble(Timeline::None, &Default::default(), &figures)).unwrap();
    assert_eq!(diff("euler/spill", 0).arg("--baseline").arg(path).succeeds(), diff("euler/spill", 1).succeeds());
}

#[test]
fn the_formats_stay_as_they_are() {
    insta::assert_snapshot!("text", diff("halo/slow-rank0", 5).succeeds());
    insta::assert_snapshot!("markdown", diff("euler/spill", 5).args(["--format", "markdown"]).succeeds());
    let result = diff("euler/spill", 1).args(["--format", "json"]).json();
    let fields = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    insta::assert_snapshot!("json_fields", [&result, &result["step"], &result["rows"][0]].map(fields).join("\n"));
}

#[test]
fn markdown_fits_a_comment_whatever_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: &str, ns: i64| {
        let mut builder = warplens_profile::ProfileBuilder::default();
        let part = builder.process(1);
        for number in 0..1000 {
            let name = format!("{number}{}", "`|$@漢".repeat(100));
            let (stream, label) =
                (part.stream(0, 1), part.label(&name, warplens_profile::Detail::Kernel(Default::default())));
            part.push(stream, label, number * 10_000, number * 10_000 + if number % 2 == 0 { ns } else { 1000 }, None);
        }
        let profile = builder.finish();
        let figures =
            warplens_analysis::analyse(&profile.clone().into_lazy_parts(), &Default::default()).unwrap().encode();
        std::fs::write(folder.path().join(file), wlp::write(&profile, &figures)).unwrap();
        folder.path().join(file)
    };
    let markdown = warplens("diff")
        .arg(write("new.wlp", 2000))
        .arg("--baseline")
        .arg(write("old.wlp", 1000))
        .args(["--format", "markdown"])
        .succeeds();
    assert!(
        markdown.len() < 65_536
            && markdown.contains("regressed")
            && markdown.contains("<summary>Other rows that moved (the largest")
    );
}

#[test]
fn a_cut_off_trace_gives_no_verdict() {
    let (whole, folder) =
        (crate::common::fixture("rocm/rocprofv3-csv-6/kernel_trace.csv"), tempfile::tempdir().unwrap());
    let (bytes, cut) = (std::fs::read(&whole).unwrap(), folder.path().join("kernel_trace.csv"));
    std::fs::write(&cut, &bytes[..bytes.len() - 60]).unwrap();
    for (run, baseline, side) in [(&cut, &whole, "This run's"), (&whole, &cut, "The baseline's")] {
        let text = crate::common::warplens("diff").arg(run).arg("--baseline").arg(baseline).succeeds();
        assert!(text.lines().next().unwrap().starts_with(&format!("incomparable: {side} trace is cut off")), "{text}");
    }
}
