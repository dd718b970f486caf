//! The critical path and the messages of recorded runs.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::recorded;

fn ms(row: &Value) -> f64 {
    row["ns_per_step"].as_f64().unwrap() / 1e6
}

fn findings(run: &Path) -> String {
    rows("findings", [run]).iter().map(|finding| finding["text"].as_str().unwrap()).collect()
}

fn converted(input: &Path, output: PathBuf) -> PathBuf {
    warplens("convert").arg(input).arg("-o").arg(&output).succeeds();
    output
}

#[test]
fn work_that_moves_among_ranks_is_found_though_no_rank_is_late() {
    let run = recorded("chain/rotate-4");
    assert!(rows("ranks", [&run]).iter().all(|rank| rank["late"] == false));
    let path = rows("critical-path", [&run]);
    let remesh = row(&path, "REMESH");
    assert!((11.5..12.7).contains(&ms(remesh)) && remesh["rank"].is_null(), "{remesh}");
    assert!(findings(&run).starts_with("REMESH puts 12."));
}

#[test]
fn a_wait_is_charged_to_its_cause_however_many_ranks_away() {
    let run = recorded("chain/relay-6");
    let path = rows("critical-path", [&run]);
    assert_eq!((&path[0]["name"], &path[0]["rank"]), (&json!("CHEMISTRY"), &json!(2)));
    assert!((14.5..15.7).contains(&ms(&path[0])));
    assert!(row(&path, "FLUX")["rank"].is_null(), "the path runs through every rank's FLUX");
    assert!(findings(&run).contains("CHEMISTRY"));
    // Rank 5 waits for rank 4 about as long as CHEMISTRY takes, or longer.
    let messages = rows("messages", [&run]);
    let last = messages.iter().find(|pair| pair["from"] == 4 && pair["to"] == 5).unwrap();
    assert!(last["wait_ns"].as_f64().unwrap() > 40.0 * 15e6);
}

#[test]
fn one_rank_that_gathers_is_on_the_path() {
    let path = rows("critical-path", [recorded("chain/gather-8")]);
    assert_eq!((&path[0]["name"], &path[0]["rank"]), (&json!("DIAGNOSTICS"), &json!(0)));
    assert!((13.5..14.7).contains(&ms(&path[0])));
}

#[test]
fn sub_communicators_wildcards_and_persistent_requests_are_matched() {
    let run = recorded("chain/grid-4");
    let pair = |row: &Value| ["from", "to", "count", "bytes"].map(|field| row[field].as_u64().unwrap());
    let mut pairs: Vec<_> = rows("messages", [&run]).iter().map(pair).collect();
    pairs.sort();
    assert_eq!(pairs, [[0, 3, 12, 4800], [1, 0, 12, 1200], [2, 0, 12, 2400], [3, 2, 12, 1200]]);
    let path = rows("critical-path", [&run]);
    assert_eq!((&path[0]["name"], &path[0]["rank"]), (&json!("TABULATE"), &json!(3)));
}

#[test]
fn the_slow_ranks_kernels_cause_the_waits_also_when_ranks_are_converted_apart() {
    let (folder, together) = (tempfile::tempdir().unwrap(), recorded("euler-mpi/slow-rank2"));
    let apart = [3, 0, 2, 1].map(|rank| {
        converted(&together.join(format!("rank{rank}.sqlite.gz")), folder.path().join(format!("{rank}.wlp")))
    });
    let merged = folder.path().join("merged.wlp");
    warplens("merge").args(apart).arg("-o").arg(&merged).succeeds();

    let mut path = rows("critical-path", [&together]);
    assert_eq!(rows("critical-path", [&merged]), path);
    assert_eq!(rows("messages", [&merged]), rows("messages", [&together]));
    let caused = |row: &Value| row["caused_wait_ns"].as_f64().unwrap();
    path.sort_by(|a, b| caused(b).total_cmp(&caused(a)));
    for cause in &path[..3] {
        assert!(cause["name"].as_str().unwrap().starts_with("m_weno_s_weno") && cause["rank"] == 2, "{cause}");
    }
}

#[test]
fn on_one_gpu_a_kernel_is_on_the_path_for_its_own_time() {
    let run = recorded("euler/base-1");
    let (path, kernels) = (rows("critical-path", [&run]), rows("kernels", [run.clone(), "--steady".into()]));
    let [on_path, own] = [&path, &kernels].map(|table| ms(row(table, "m_weno_s_weno_702_gpu")));
    assert!((on_path / own - 1.0).abs() < 0.005, "{on_path} {own}");
    assert!(warplens("stats").arg(&run).succeeds().contains("The GPU sets the pace"));
    assert!(findings(&run).contains("GPU-aware MPI"));
}

#[test]
fn without_peers_the_path_says_that_it_is_inferred() {
    let folder = tempfile::tempdir().unwrap();
    let (export, run) = (folder.path().join("trace.json"), recorded("chain/gather-4"));
    warplens("export").arg(run).arg("-o").arg(&export).succeeds();
    assert!(rows("messages", [&export]).is_empty());
    assert_eq!(row(&rows("critical-path", [&export]), "DIAGNOSTICS")["rank"], 0);
    assert!(warplens("stats").arg(export).args(["--table", "critical-path"]).succeeds().contains("inferred"));
    assert!(rows("messages", [fixture("compat/wlp/0.1.0-euler-mpi.wlp")]).is_empty());
}

#[test]
fn messages_to_a_missing_rank_are_counted_as_unmatched() {
    let three = [0, 1, 3].map(|rank| recorded(&format!("euler-mpi/slow-rank2/rank{rank}")));
    let text = warplens("stats").args(&three).args(["--table", "messages"]).succeeds();
    assert!(text.contains("No partner was found for"), "{text}");
    assert!(rows("critical-path", &three).iter().all(|row| row["rank"] != 2));
}

#[test]
fn the_work_that_others_wait_for_is_named_before_their_wait() {
    let mut diff = warplens("diff");
    let result = diff
        .arg(recorded("chain/gather-8"))
        .arg("--baseline")
        .arg(recorded("chain/main-8"))
        .args(["--format", "json"])
        .json();
    assert!(result["reason"].as_str().unwrap().contains("Slower: DIAGNOSTICS"), "{}", result["reason"]);
}
