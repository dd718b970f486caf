//! What a user can say about a run beyond its trace: repeats, metrics and an acceptance.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Expect, warplens};
use crate::recorded;

fn diff(run: &str) -> std::process::Command {
    let mut command = warplens("diff");
    command
        .arg(recorded(run))
        .arg("--baseline")
        .arg(recorded("euler/base-1"))
        .args(["--format=json", "--fail-above=5"]);
    command
}

#[test]
fn an_accepted_run_keeps_its_verdict_and_passes() {
    let result = diff("euler/spill").args(["--accept", "more exact"]).json();
    assert_eq!([&result["verdict"], &result["accepted"]["reason"]], ["regressed", "more exact"]);
    assert_eq!(diff("euler/base-2").args(["--accept", "needless"]).json()["accepted"], Value::Null);
    assert!(diff("euler/spill").args(["--accept", " "]).is_refused().contains("it is empty"));
}

#[test]
fn the_figure_of_repeats_is_their_median() {
    let whole = |run, repeats: &[&str]| {
        let mut command = diff(run);
        for repeat in repeats {
            command.arg("--repeat").arg(recorded(repeat));
        }
        command.arg("--accept=to see").json()["whole"]["ns"].as_f64().unwrap()
    };
    let [fast, middle, slow] = ["euler/base-2", "euler/hostcopy", "euler/spill"].map(|run| whole(run, &[]));
    assert!(fast < middle && middle < slow);
    assert_eq!(whole("euler/spill", &["euler/base-2", "euler/hostcopy"]), middle);
    assert!((whole("euler/base-2", &["euler/spill"]) / f64::midpoint(fast, slow) - 1.0).abs() < 1e-5);

    let other = diff("euler/base-2").arg("--repeat").arg(recorded("halo/base-1")).json();
    assert!(other["reason"].as_str().unwrap().contains("Skipped 1 repeat"));
}

#[test]
fn a_metric_is_stored_with_the_run() {
    let folder = TempDir::new().unwrap();
    let [plain, old, new] = ["plain.wlp", "old.wlp", "new.wlp"].map(|name| folder.path().join(name));
    warplens("convert").arg(recorded("halo/base-1")).arg("-o").arg(&plain).succeeds();
    for (path, metric) in [(&old, "cells=4e6 /s,higher,gate"), (&new, "cells=3e6 /s,higher,gate")] {
        warplens("convert").arg(&plain).args(["--metric", metric, "-o"]).arg(path).succeeds();
    }
    let against = |run, baseline| warplens("diff").arg(run).arg("--baseline").arg(baseline).arg("--format=json").json();
    let result = against(&new, &old);
    assert_eq!([&result["verdict"], &result["metrics"][0]["change"]], [&json!("regressed"), &json!(-0.25)]);
    assert!(against(&plain, &old)["reason"].as_str().unwrap().contains("The baseline gates on cells"));
    warplens("export").arg(&new).arg("-o").arg(folder.path().join("events.json")).succeeds();
}
