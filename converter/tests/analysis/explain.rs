use serde_json::{Value, json};

use crate::common::{Expect, row, rows, warplens};
use crate::recorded;

fn overview(name: &str) -> Value {
    warplens("stats").arg(recorded(name)).args(["--format", "json"]).json()
}

fn has_finding(overview: &Value, start: &str) -> bool {
    overview["tables"]["findings"]
        .as_array()
        .unwrap()
        .iter()
        .any(|finding| finding["text"].as_str().unwrap().starts_with(start))
}

#[test]
fn the_solver_has_its_step_its_costliest_routine_and_a_range_that_waits() {
    let euler = overview("euler/base-1");
    assert_eq!(
        ["name", "count", "warm_up"].map(|field| &euler["step"][field]),
        [&json!("TIMESTEP"), &json!(40), &json!(1)]
    );
    assert_eq!(euler["tables"]["routines"][0]["name"], "m_weno_s_weno");
    assert!(has_finding(&euler, "RHS-COMM-PACKBUF mostly waits for earlier GPU work"));
}

#[test]
fn a_steady_table_has_figures_for_one_step() {
    let kernels = rows("kernels", [recorded("euler/base-1"), "--steady".into()]);
    let weno = row(&kernels, "m_weno_s_weno_702_gpu");
    assert_eq!((&weno["count"], &weno["calls_per_step"]), (&json!(117), &json!(3.0)));
}

#[test]
fn without_ranges_the_step_is_the_period_and_not_its_three_stages() {
    assert_eq!(overview("euler/cuda-only")["step"]["count"], 5);
}

#[test]
fn pytorch_steps_fold_and_backward_has_its_gpu_work() {
    let pytorch = overview("pytorch/nsys");
    assert_eq!(pytorch["step"]["name"], "step N");
    assert!(!has_finding(&pytorch, "backward seems to launch only"));
    let ranges = rows("ranges", [recorded("pytorch/nsys")]);
    let gpu_ns = |name| row(&ranges, name)["gpu_busy_ns"].as_f64().unwrap();
    assert!(gpu_ns("backward") > gpu_ns("forward"), "autograd's thread launches for backward");
}

#[test]
fn the_late_rank_is_the_one_that_does_the_work() {
    let runs = [
        ("halo/slow-rank1", vec![1]),
        ("euler-mpi/slow-rank2", vec![2]),
        ("halo/base-2", vec![]),
        ("euler-mpi/one-file", vec![]),
    ];
    for (name, expected) in runs {
        let ranks = rows("ranks", [recorded(name)]);
        let late: Vec<u64> =
            ranks.iter().filter(|rank| rank["late"] == true).map(|rank| rank["rank"].as_u64().unwrap()).collect();
        assert_eq!(late, expected, "{name}");
    }
}
