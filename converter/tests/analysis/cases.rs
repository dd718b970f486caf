//! Small constructed traces, each with a property of a public bug report or a real file.

use serde_json::{Value, json};

use crate::common::{Expect, fixture, row, rows, warplens};

fn diff(case: &str, [new, old]: [&str; 2]) -> (Value, i32) {
    let mut command = warplens("diff");
    command.arg(fixture(&format!("cases/{case}/{new}"))).arg("--baseline").arg(fixture(&format!("cases/{case}/{old}")));
    let result = command.args(["--format", "json"]).json();
    (result, command.args(["--fail-above", "5"]).outcome().status.unwrap())
}

const EXPORTS: [&str; 2] = ["new.sqlite.gz", "old.sqlite.gz"];
const FOLDERS: [&str; 2] = ["new", "old"];

fn of_kind(result: &Value, kind: &str) -> Vec<Value> {
    result["rows"].as_array().unwrap().iter().filter(|row| row["kind"] == kind).cloned().collect()
}

fn sorted(rows: &[Value], field: &str) -> Vec<String> {
    let mut texts: Vec<String> = rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect();
    texts.sort();
    texts
}

#[test]
fn each_has_its_verdict_and_its_gate() {
    for (case, files, verdict, status) in [
        ("main-kernel-replaced", EXPORTS, "regressed", 1),
        ("nothing-to-judge", EXPORTS, "regressed", 1),
        ("two-sizes", EXPORTS, "unchanged", 0),
        ("setup-loop", EXPORTS, "regressed", 1),
        ("profiler-step", ["eager.json.gz", "run1.json.gz"], "regressed", 1),
        ("profiler-step", ["run1.json.gz", "eager.json.gz"], "improved", 0),
        ("early-start", ["overlap.json.gz", "serial.json.gz"], "unchanged", 0),
        ("early-start", ["serial.json.gz", "overlap.json.gz"], "unchanged", 0),
        ("lost-kernels", ["base.json.gz", "dropfirst.json.gz"], "incomparable", 3),
        ("lost-kernels", ["dropfirst.json.gz", "base.json.gz"], "incomparable", 3),
        ("nvhpc-names", EXPORTS, "unchanged", 0),
    ] {
        let (result, found) = diff(case, files);
        assert_eq!((&result["verdict"], found), (&json!(verdict), status), "{case}: {}", result["reason"]);
        assert!(result["whole"]["ns"].is_number());
    }
}

#[test]
fn the_step_is_the_main_loop_or_the_one_that_pytorch_was_told() {
    for file in EXPORTS {
        let overview =
            warplens("stats").arg(fixture(&format!("cases/setup-loop/{file}"))).args(["--format", "json"]).json();
        assert_eq!(overview["step"]["count"], 30);
    }
    let whole = &diff("profiler-step", ["eager.json.gz", "run1.json.gz"]).0["whole"];
    let in_us = ["baseline_ns", "ns"].map(|field| (whole[field].as_f64().unwrap() / 1e3).round());
    assert_eq!((&whole["name"], in_us), (&json!("ProfilerStep#N"), [891.0, 2307.0]));
}

#[test]
fn lost_kernels_are_a_warning_and_neither_gain_nor_loss() {
    let said = warplens("stats").arg(fixture("cases/lost-kernels/dropfirst.json.gz")).outcome().stderr;
    assert!(said.contains("no kernel record for 21 of 36 launch calls"), "{said}");
    let (result, _) = diff("lost-kernels", ["base.json.gz", "dropfirst.json.gz"]);
    assert_eq!(sorted(&of_kind(&result, "kernel"), "verdict"), ["unchanged"; 3]);
}

#[test]
fn kernels_are_followed_through_every_compilers_names() {
    let kernels = of_kind(&diff("wrong-match", EXPORTS).0, "kernel");
    assert_eq!(row(&kernels, "main_48_gpu")["baseline_name"], "main_48_gpu");

    let (nvhpc, _) = diff("nvhpc-names", EXPORTS);
    assert_eq!(sorted(&of_kind(&nvhpc, "routine"), "name"), ["lb", "mm"]);
    assert_eq!(row(&of_kind(&nvhpc, "kernel"), "lb_247_gpu__1")["baseline_name"], "lb_242_gpu__1");
    assert_eq!(sorted(&of_kind(&nvhpc, "kernel"), "verdict"), ["unchanged"; 3]);

    let (cray, _) = diff("cray-cpp", FOLDERS);
    assert_eq!(sorted(&of_kind(&cray, "kernel"), "title"), ["put_to:21", "run:28"]);
    assert!(cray["reason"].as_str().unwrap().starts_with("run:28 is 40.0% slower"));
}

#[test]
fn launchers_are_named_and_grouped_by_the_users_function() {
    let (kokkos, _) = diff("kokkos", FOLDERS);
    let names = ["Hydro::CalculateFluxes", "Hydro::RKUpdate", "LAMMPS_NS::PairComputeFunctor"];
    assert_eq!(
        [sorted(&of_kind(&kokkos, "kernel"), "title"), sorted(&of_kind(&kokkos, "routine"), "name")],
        [names; 2]
    );

    let routines = sorted(&rows("routines", [fixture("cases/other-names")]), "name");
    for routine in ["Castro::flux", "rajaperf::stream::TRIAD::runCudaVariantImpl", "Field::put_to", "saxpy", "foo"] {
        assert!(routines.iter().any(|name| name == routine), "{routine} in {routines:?}");
    }
}

#[test]
fn without_a_loop_rows_are_for_one_call_and_have_their_totals() {
    let (result, _) = diff("main-kernel-replaced", EXPORTS);
    assert_eq!(
        (&result["basis"], &result["step"], &result["whole"]["name"]),
        (&json!("call"), &Value::Null, &json!("whole run"))
    );
    let kernels = of_kind(&result, "kernel");
    assert_eq!([&row(&kernels, "solve_cols")["ns"], &row(&kernels, "solve_cols")["total_ns"]], [&json!(2e8); 2]);
}
