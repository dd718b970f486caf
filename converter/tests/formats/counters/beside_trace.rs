//! Counters joined to a trace's kernels.

use std::ffi::OsStr;

use serde_json::json;

use super::{RAW, RK, TRACE, WENO, assert_has, file, joined, layout, raw_with};
use crate::common::{Expect, fixture, row, rows, warplens};
use crate::harness::text;

#[test]
fn beside_a_trace_the_time_is_the_traces() {
    let kernels = rows("kernels", [fixture(TRACE).as_os_str(), OsStr::new("--steady")]);
    let traced_ns = row(&kernels, RK)["mean_ns"].as_f64().unwrap();
    let expected =
        json!({"trace": "same", "mean_ns": traced_ns, "measured_ns": 100e3, "dram_gb_per_s": 256e6 / traced_ns});
    assert_has(row(&joined(&fixture(RAW)), RK), expected.clone());

    // The counters may be of a build in which the loop stood on another line.
    let moved = file(&text(RAW).replace("_512_gpu", "_530_gpu"));
    assert_has(row(&joined(moved.path()), "m_time_steppers_s_tvd_rk_530_gpu"), expected);
}

#[test]
fn a_finding_says_what_is_at_stake() {
    let mut stats = warplens("stats");
    let printed =
        stats.arg(fixture(TRACE)).arg("--counters").arg(fixture(RAW)).args(["--table", "findings"]).succeeds();
    // 256 MB in the trace's 110 µs, against its GPU's 3,352 GB/s.
    assert!(printed.contains("s_tvd_rk:512 takes 5.3% of the step at 70% of peak bandwidth"), "{printed}");
}

#[test]
fn counters_of_another_size_or_gpu_are_not_mixed_with_the_trace() {
    let smaller = file(&raw_with(&[("Grid Size", "(4096, 1, 1)")]));
    let table = joined(smaller.path());
    assert_has(row(&table, WENO), json!({"trace": "other size", "mean_ns": 200e3, "dram_gb_per_s": 640}));
    assert_has(row(&table, RK), json!({"trace": "same"}));
    let warnings = warplens("stats").arg(fixture(TRACE)).arg("--counters").arg(smaller.path()).outcome().stderr;
    assert!(warnings.contains("another problem size"), "{warnings}");

    assert_has(row(&joined(&layout("omniperf-2")), RK), json!({"trace": "other GPU", "mean_ns": 100e3}));
}
