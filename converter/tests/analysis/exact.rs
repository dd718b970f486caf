//! The changes that need no stopwatch.

use std::ffi::OsStr;

use serde_json::{Value, json};

use crate::builds::log;
use crate::common::{Expect, warplens};
use crate::recorded;

fn facts(run: impl AsRef<OsStr>, baseline: impl AsRef<OsStr>) -> Vec<Value> {
    let mut compared = warplens("diff").arg(run).arg("--baseline").arg(baseline).arg("--format=json").json();
    serde_json::from_value(compared["facts"].take()).unwrap()
}

#[test]
fn the_same_code_has_none_even_if_it_moved_or_ran_longer() {
    for run in ["base-2", "base-5", "shifted", "longer"] {
        assert_eq!(json!(facts(recorded(&format!("euler/{run}")), recorded("euler/base-1"))), json!([]), "{run}");
    }
    assert_eq!(json!(facts(log("euler-shifted"), log("euler-base"))), json!([]));
    assert_eq!(json!(facts(log("euler-base"), recorded("euler/base-1"))), json!([]));
}

#[test]
fn a_new_copy_is_named_once_in_the_innermost_range() {
    let facts = facts(recorded("euler/hostcopy"), recorded("euler/base-1"));
    assert!(facts.iter().all(|fact| fact["name"] == "COMPUTE-RHS"), "{facts:?}");
    assert_eq!(
        ["what", "baseline_value", "value"].map(|it| &facts[0][it]),
        [&json!("copies_to_host"), &json!(0), &json!(3)]
    );
}

#[test]
fn a_build_is_ranked_by_the_time_in_the_trace_and_claims_none() {
    let mut diff = warplens("diff");
    diff.arg(log("euler-spill")).arg("--baseline").arg(recorded("euler/base-1"));
    let printed = diff.succeeds();
    assert!(printed.contains("only compiled") && !printed.contains("slower"), "{printed}");
    assert!(printed.contains("s_weno:952, 8.5% of the step: 94 → 32 registers, now spills 448 B"), "{printed}");
    assert_eq!(diff.arg("--fail-above=5").outcome().status, Some(3), "a gate on time cannot pass without one");
}

#[test]
fn both_vendors_spills_are_found_and_what_was_not_rebuilt_is_not_removed() {
    let changed = |run, baseline| {
        let mut titles: Vec<String> =
            facts(log(run), log(baseline)).iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect();
        titles.dedup();
        titles.join("; ")
    };
    assert_eq!(changed("hip-gfx90a-after", "hip-gfx90a-before"), "react; diffuse");
    assert_eq!(changed("rdc-after", "rdc-before"), "flux");
    assert_eq!(changed("constructed-nvhpc-after", "constructed-nvhpc-before"), "s_slopes:187");
    assert_eq!(changed("actions-ninja-incremental", "actions-make-before"), "assemble<double, 7>; assemble<float, 7>");
}
