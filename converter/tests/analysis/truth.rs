//! Figures that must hold on every fixture, and figures that could mislead.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use warplens::{Run, Settings};

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::recorded;

/// Every run under `fixtures/` that can be read as it is.
fn every_run() -> Vec<PathBuf> {
    let inside = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let recordings =
        inside(fixture("nsys")).flat_map(inside).filter(|path| path.extension().is_none_or(|end| end == "gz"));
    let is_built = |path: PathBuf| path.extension().is_some_and(|end| end == "sql" || end == "fields");
    let constructed = ["rocm", "chrome", "totals"].map(fixture).into_iter().flat_map(inside);
    recordings.chain(constructed.filter(|folder| !inside(folder.clone()).any(is_built))).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn no_part_exceeds_its_whole() {
    let mut idle_parts = 0;
    for path in every_run() {
        let holds = |what: &str, part: f64, whole: f64| {
            assert!(part <= whole * 1.001 + 1.0, "{what} of {}: {part} exceeds {whole}", path.display());
        };
        let overview = warplens("stats").arg(&path).args(["--steady", "--format", "json"]).outcome();
        let Ok(overview) = serde_json::from_str::<Value>(&overview.stdout) else { continue };
        let (tables, whole) = (&overview["tables"], &overview["breakdown"]);
        let step_ns = number(&whole["total_ns"]);
        let parts = ["compute_ns", "copy_ns", "communication_ns", "idle_ns"].map(|part| number(&whole[part]));
        holds("the breakdown", parts.iter().sum(), step_ns);
        let path_ns = list(&tables["critical-path"]).iter().map(|row| number(&row["ns_per_step"])).sum();
        holds("the critical path", path_ns, step_ns);
        holds("the step", step_ns, path_ns);
        list(&tables["findings"]).iter().for_each(|it| holds("a finding", number(&it["ns_per_step"]), step_ns));
        for range in list(&tables["tree"]) {
            for part in ["self_ns", "wait_ns", "mpi_ns"] {
                holds(part, number(&range[part]), number(&range["total_ns"]));
            }
        }

        let run = Run::load(std::slice::from_ref(&path), &Settings::default()).unwrap();
        for idle in list(&json!(run.analysis().facts.observations)).iter().map(|it| &it["what"]["GpuIdle"]) {
            let host = list(&idle["host"]);
            holds("idle time", host.iter().map(|part| number(&part["ns"])).sum(), number(&idle["ns"]));
            for part in host {
                if let Some(range) = list(&tables["ranges"]).iter().find(|range| range["name"] == part["range"]) {
                    holds("idle time in a range", number(&part["ns"]), number(&range["ns_per_step"]));
                    idle_parts += 1;
                }
            }
        }
    }
    assert!(idle_parts > 20, "{idle_parts}");
}

#[test]
fn idle_time_goes_to_what_the_host_did_meanwhile() {
    let text = warplens("stats").arg(recorded("euler/base-1")).succeeds();
    let expected = "937 µs in its own code inside RHS-COMM-SENDRECV, 527 µs in cudaMemcpy inside RHS-COMM-PACKBUF";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn the_share_of_the_step_is_not_the_share_of_the_table() {
    let routines = rows("routines", [recorded("euler/base-1"), "--steady".into()]);
    let percent = |field: &str| (100.0 * number(&row(&routines, "m_weno_s_weno")[field])).round();
    assert_eq!((percent("step_share"), percent("share")), (26.0, 43.0));
}

#[test]
fn what_was_not_recorded_is_null_and_not_zero() {
    assert!(rows("ranges", [recorded("halo/base-1")]).iter().all(|range| range["wait_ns"].is_null()));
    assert!(rows("ranks", [recorded("euler/base-1")])[0]["wait_ns"].is_null());
    let totals = warplens("stats").arg(fixture("totals/nsys")).args(["--format", "json"]).json();
    assert!(totals["run"]["events"].is_null());
}

#[test]
fn a_run_that_could_not_be_checked_is_not_called_healthy() {
    let remark = |run: PathBuf| Run::load(&[run], &Settings::default()).unwrap().summary.without_findings();
    for unchecked in [fixture("totals/nsys"), recorded("fortran/advect-samples")] {
        assert!(matches!(remark(unchecked), (text, false) if text.starts_with("Nothing could be checked")));
    }
    assert!(!remark(recorded("euler/base-1")).1, "its GPU is idle for a third of each step");
}

#[test]
fn a_range_that_is_never_closed_does_not_make_a_trace_cut_off() {
    let said = warplens("stats").arg(recorded("features/graph-launches")).outcome();
    assert!(said.status == Some(0) && !(said.stdout + &said.stderr).contains("cut off"));
}
