//! Figures that must hold on every fixture, and figures that could mislead.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use warplens::{Run, Settings};
use warplens_analysis::Table;
use warplens_analysis::findings::FindingKind;
use warplens_present::words;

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
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A field that must be there, and is null if the trace does not tell.
#[track_caller]
fn if_known(object: &Value, field: &str) -> Option<f64> {
    Some(object.get(field).unwrap_or_else(|| panic!("{object} lacks {field}")))
        .filter(|value| !value.is_null())
        .map(number)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn no_part_exceeds_its_whole() {
    let mut idle_parts = 0;
    for path in every_run() {
        let holds = |what: &str, part: f64, whole: f64| {
            assert!(part <= whole * 1.001 + 1.0, "{what} of {}: {part} exceeds {whole}", path.display());
        };
        let overview = warplens("stats").arg(&path).args(["--steady", "--format", "json"]).json();
        let (tables, whole) = (&overview["tables"], &overview["breakdown"]);
        for range in list(&tables["tree"]) {
            for (part, ns) in
                ["self_ns", "wait_ns", "mpi_ns"].into_iter().filter_map(|it| Some((it, if_known(range, it)?)))
            {
                holds(part, ns, number(&range["total_ns"]));
            }
        }
        assert_eq!(whole.is_null(), overview["run"]["duration_ns"].is_null(), "{}", path.display());
        if whole.is_null() {
            continue;
        }
        let step_ns = number(&whole["total_ns"]);
        let parts = ["compute_ns", "copy_ns", "communication_ns", "idle_ns"].map(|part| if_known(whole, part));
        holds("the breakdown", parts.iter().flatten().sum(), step_ns);
        let path_ns = list(&tables["critical-path"]).iter().map(|row| number(&row["ns_per_step"])).sum();
        // Where ranks run ahead, the path is that of the slowest.
        let slowest_ns =
            list(&tables["ranks"]).iter().filter_map(|rank| rank["step_ns"].as_f64()).fold(step_ns, f64::max);
        holds("the critical path", path_ns, slowest_ns);
        holds("the step", step_ns, path_ns);

        let summary = Run::load(std::slice::from_ref(&path), &Settings::default()).unwrap().summary;
        for finding in &summary.findings {
            holds("a finding", finding.ns_per_step.unwrap_or(finding.total_ns as f64), step_ns);
            let FindingKind::GpuIdle { ns, host, .. } = &finding.what else { continue };
            holds("idle time", host.iter().map(|part| part.ns).sum(), *ns);
            for part in host {
                let mut ranges = summary.main_tables().rows(Table::Ranges).iter();
                if let Some(range) = ranges.find(|range| Some(&range.name) == part.range.as_ref()) {
                    holds(
                        "idle time in a range",
                        part.ns,
                        range.per_step.map_or(range.total_ns as f64, |step| step.ns),
                    );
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
    assert_eq!((percent("step_share"), percent("share")), (25.0, 43.0));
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
    let remark =
        |run: PathBuf| words::findings::without_findings(&Run::load(&[run], &Settings::default()).unwrap().summary);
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

#[test]
fn the_critical_path_agrees_with_the_breakdown() {
    let mut checked = 0;
    for path in every_run() {
        let summary = warplens::Run::load(std::slice::from_ref(&path), &Default::default()).unwrap().summary;
        let (Some(critical), Some(parts)) = (&summary.flow.path, summary.breakdown) else { continue };
        let (on_gpu, busy) = (critical.shares().0, (parts.compute_ns + parts.copy_ns) / parts.total_ns);
        let rows_ns: f64 = critical.rows.iter().map(|row| row.ns).sum();
        assert!((rows_ns / critical.total_ns - 1.0).abs() < 0.01, "{}", path.display());
        if critical.contradicted_by.is_some() {
            assert!(!words::tables::pace(critical).contains("could save"), "{}", path.display());
        } else if parts.has_gpu && summary.run.rank_count == 1 && critical.steps > 0 {
            // Work that runs while the host is still busy is not on the path, and gaps in the queue are.
            assert!(on_gpu < busy + 0.25 && (busy < 0.9 || on_gpu > 0.75), "{}: {on_gpu} {busy}", path.display());
            checked += 1;
        }
    }
    assert!(checked >= 10);
}
