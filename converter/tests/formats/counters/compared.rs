//! Two counter runs in `diff`.

use serde_json::json;

use super::{DETAILS, RAW, RK, TRACE, WENO, assert_has, diff, file, raw_with};
use crate::common::{fixture, row};
use crate::harness::text;

/// What `diff` says of `WENO` when it takes 300 µs in place of 200, with these values.
fn causes(values: &[(&str, &str)]) -> String {
    let slower = file(&raw_with(&[&[("gpu__time_duration.sum", "300,000")][..], values].concat()));
    let comparison = diff(slower.path(), &fixture(RAW));
    assert_eq!(comparison["verdict"], "regressed");
    row(comparison["rows"].as_array().unwrap(), WENO)["causes"].to_string()
}

#[test]
fn a_comparison_names_the_counter_that_moved() {
    assert_eq!(causes(&[]), "[]");
    let cases = [
        ("dram__bytes_read.sum", "192,000,000", "Memory traffic grew from 128 MB to 256 MB"),
        ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "2,000,000", "Bank conflicts in shared memory grew"),
        ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "16,000,000", "grew from 4.00 to 32.0 per load"),
        ("l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", "2,000,000", "spill, grew from 0 B to 64.0 MB"),
        ("launch__registers_per_thread", "128", "Registers 64 → 128 lowered occupancy from 50% to 25%"),
        ("sm__warps_active.avg.pct_of_peak_sustained_active", "20.00", "Achieved occupancy fell from 40% to 20%"),
        ("lts__t_sector_hit_rate.pct", "25.00", "L2 hits fell from 75% to 25%"),
    ];
    for (metric, value, words) in cases {
        let said = causes(&[(metric, value)]);
        assert!(said.contains(words), "{said}");
        assert_eq!(cases.iter().filter(|case| said.contains(case.2)).count(), 1, "{said}");
    }
}

#[test]
fn a_comparison_notices_doubles_in_place_of_floats() {
    let said = causes(&[
        ("smsp__sass_thread_inst_executed_op_fmul_pred_on.sum", "0"),
        ("smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", "0"),
        ("smsp__sass_thread_inst_executed_op_dmul_pred_on.sum", "1,280,000,000"),
        ("smsp__sass_thread_inst_executed_op_dfma_pred_on.sum", "1,280,000,000"),
    ]);
    assert!(said.contains("doubles where it used floats"), "{said}");
}

#[test]
fn the_only_kernel_is_compared_under_another_name() {
    let without_rk =
        |page: String| file(&page.split_inclusive('\n').filter(|line| !line.contains(RK)).collect::<String>());
    let renamed = without_rk(raw_with(&[("Kernel Name", "reconstruct_tiled"), ("gpu__time_duration.sum", "300,000")]));
    let comparison = diff(renamed.path(), without_rk(text(RAW)).path());
    let expected = json!({"baseline_name": WENO, "guessed": true, "change": 0.5, "verdict": "regressed"});
    assert_has(row(comparison["rows"].as_array().unwrap(), "reconstruct_tiled"), expected);
}

#[test]
fn counters_are_not_judged_against_a_trace_or_another_gpu() {
    let of_the_traced_gpu = file(&text(RAW).replace("Example GPU", "NVIDIA H100 80GB HBM3"));
    assert_eq!(diff(of_the_traced_gpu.path(), &fixture(TRACE))["verdict"], "incomparable");

    // The details page has no model, but it has the compute capability.
    let older = file(&text(DETAILS).replace("\"9.0\"", "\"7.0\"").replace("\"200.00\"", "\"400.00\""));
    assert_eq!(diff(older.path(), &fixture(DETAILS))["verdict"], "incomparable");
}
