//! `check`, and the budgets in `diff`.

use serde_json::json;
use std::fs;
use std::path::PathBuf;

use crate::builds::log;
use crate::common::{Expect, Outcome, warplens};
use crate::recorded;

fn euler(name: &str) -> PathBuf {
    recorded(&format!("euler/{name}"))
}

fn held_to(budget: &str, subcommand: &str, arguments: &[PathBuf]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("warplens.toml"), format!("[[budget]]\n{budget}")).unwrap();
    warplens(subcommand).current_dir(&folder).args(arguments).outcome()
}

fn status(budget: &str, arguments: &[PathBuf]) -> i32 {
    held_to(budget, "check", arguments).status.unwrap()
}

#[test]
fn a_broken_budget_says_by_how_much_and_where() {
    let budget = "in = 'COMPUTE-RHS'\ncopies_to_host = 3";
    assert_eq!(status(budget, &[euler("base-1")]), 0);
    let broken = held_to(budget, "check", &[euler("hostcopy")]);
    assert_eq!(broken.status, Some(1));
    assert!(
        broken.stdout.contains("6 copies to the host per step, which is 3 over the limit of 3"),
        "{}",
        broken.stdout
    );

    let spills = held_to("in = 's_weno*'\nspill_bytes = 0", "check", &[log("euler-spill")]);
    assert!(spills.status == Some(1) && spills.stdout.contains("s_weno:833 has 464 B of spills"), "{}", spills.stdout);
    assert_eq!(status("spill_bytes = 0\nregisters = 96", &[log("euler-base")]), 0);
    assert_eq!(status("registers = 93", &[euler("base-1")]), 1);
    assert_eq!(["base-1", "longer"].map(|run| status("steps = 40", &[euler(run)])), [0, 1]);
}

#[test]
fn the_baseline_can_be_the_limit_and_diff_needs_no_gate_for_it() {
    let budget = "copies_to_host = 'baseline'\nlaunches = 'baseline'";
    for subcommand in ["check", "diff"] {
        let against_base =
            |run| held_to(budget, subcommand, &[euler(run), "--baseline".into(), euler("base-1")]).status;
        assert_eq!(["longer", "shifted", "hostcopy"].map(against_base), [0, 0, 1].map(Some), "{subcommand}");
    }
}

#[test]
fn what_cannot_be_checked_never_passes() {
    for budget in ["in = 'COMPUTE_RHS'\nlaunches = 99", "spill_bytes = 0", "messages = 0", "launches = 'baseline'"] {
        assert_eq!(status(budget, &[euler("base-1")]), 3, "{budget}");
    }
    assert_eq!(status("launches = 99", &[log("euler-base")]), 3);
}

#[test]
fn a_budget_that_makes_no_sense_is_refused() {
    for budget in ["in = 'a'", "launches = -1", "launches = nan", "launches = 'few'", "lauches = 3"] {
        let outcome = held_to(budget, "check", &[euler("base-1")]);
        assert!(outcome.status == Some(2) && outcome.stderr.contains("warplens.toml"), "{budget}: {}", outcome.stderr);
    }
    assert!(warplens("check").arg(euler("base-1")).is_refused().contains("there is no budget"));
}

#[test]
fn a_torn_log_and_a_repeat_hide_nothing() {
    assert_eq!(status("spill_bytes = 0", &[log("make-j-torn-ptxas")]), 3);
    let [repeat, baseline] = ["--repeat", "--baseline"].map(PathBuf::from);
    let arguments = [euler("hostcopy"), repeat, euler("base-2"), euler("base-3"), baseline, euler("base-1")];
    assert_eq!(held_to("copies_to_host = 'baseline'", "diff", &arguments).status, Some(1));
}

#[test]
fn occasional_output_excuses_no_new_copy_and_a_longer_run_may_have_more_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let run = |steps: u32, every_step: u32, (at_output, every): (u32, u32)| {
        let event = |kind, name, ts: u32, dur: u32| {
            let (pid, tid) = if kind == "user_annotation" { (9, 9) } else { (0, 7) };
            json!({"ph": "X", "cat": kind, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": {"device": 0, "stream": 7}})
        };
        let step = |number: u32| {
            let (ts, copies) = (1000 * number, every_step + if number % every == every - 1 { at_output } else { 0 });
            let copies = (0..copies).map(move |at| event("gpu_memcpy", "Memcpy DtoH", ts + 900 + 2 * at, 1));
            copies.chain([event("user_annotation", "STEP", ts, 1000), event("kernel", "flux", ts + 5, 800)])
        };
        let path = folder.path().join(format!("{steps}-{every_step}-{at_output}.json"));
        fs::write(&path, json!({"traceEvents": (0..steps).flat_map(step).collect::<Vec<_>>()}).to_string()).unwrap();
        path
    };
    let against = |run, baseline| status("copies_to_host = 'baseline'", &[run, "--baseline".into(), baseline]);
    assert_eq!(against(run(30, 1, (20, 10)), run(30, 0, (20, 10))), 1);
    assert_eq!(against(run(30, 0, (30, 10)), run(30, 0, (20, 10))), 1);
    assert_eq!(against(run(100, 1, (1, 50)), run(30, 1, (1, 50))), 0);
}
