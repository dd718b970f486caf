//! Conclusions on small runs that each have one awkward property. The right figures are those that were put in.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::{Expect, assert_near, fixture, row, rows, warplens};
use crate::recorded;

fn kind(name: &str) -> PathBuf {
    fixture(&format!("kinds/{name}"))
}

fn overview(run: &Path) -> Value {
    warplens("stats").arg(run).args(["--format", "json"]).json()
}

fn on_path(run: &Path, name: &str) -> Value {
    row(&rows("critical-path", [run]), name).clone()
}

#[test]
fn the_path_reaches_kernels_that_overlap_or_that_no_call_waits_for() {
    assert_near(&on_path(&kind("overlapped-kernel/run"), "gemm")["ns_per_step"], 4e6);
    assert_near(&on_path(&kind("unified-memory/run"), "add")["ns_per_step"], 20e6);
    for run in ["unseen-wait/poll", "unseen-wait/spin"] {
        assert!(on_path(&kind(run), "stencil")["share"].as_f64().unwrap() > 0.9, "{run}");
    }
}

#[test]
fn the_path_is_that_of_the_rank_that_sets_the_pace() {
    for run in ["mpi/run-ahead", "mpi/comm-dup"] {
        let extra = on_path(&recorded(run), "extra");
        assert!(extra["rank"] == 2 && extra["share"].as_f64().unwrap() > 0.5, "{run}: {extra}");
    }
    let skewed = on_path(&kind("nccl-clock-skew/run"), "expert_gemm");
    assert_eq!(skewed["rank"], 2);
    assert_near(&skewed["ns_per_step"], 5.12e6);
    assert!(rows("critical-path", [kind("finalize-in-step/run")]).iter().all(|row| row["name"] != "MPI_Finalize"));
    let pipeline = warplens("stats").arg(kind("pipeline-wording/run")).succeeds();
    assert!(pipeline.contains("on several ranks, one after the other"), "{pipeline}");
}

#[test]
fn only_workers_are_ranks_and_each_gpu_counts() {
    for (name, ranks, gpus) in
        [("frontend-as-rank", 4, 4), ("merged-ranks", 4, 4), ("jax-trace", 1, 1), ("amd-cgroups", 4, 4)]
    {
        let run = overview(&kind(&format!("{name}/run")))["run"].take();
        assert_eq!((&run["rank_count"], &run["gpu_count"]), (&json!(ranks), &json!(gpus)), "{name}");
    }
    assert_near(&overview(&kind("jax-trace/run"))["step"]["mean_ns"], 2.304e6);
}

#[test]
fn a_run_that_lacks_ranks_says_so_and_is_held_against_no_other_size() {
    let [one, part, small, large] =
        ["one-gpu", "part-of-large", "rank0-of-small", "rank0-of-large"].map(|it| kind(&format!("missing-ranks/{it}")));
    assert!(warplens("stats").arg(&part).succeeds().contains("4 of the run's 8 ranks"));
    assert!(warplens("scaling").args([one, part]).is_refused().contains("ranks"));
    let gate = warplens("diff").arg(small).arg("--baseline").arg(large).args(["--fail-above", "5"]).outcome();
    assert_eq!(gate.status, Some(3));
}

#[test]
fn messages_are_matched_on_any_communicator_and_never_invented() {
    let pairs = |run| {
        let pair = |row: &Value| ["from", "to", "count"].map(|field| row[field].as_u64().unwrap());
        let mut pairs: Vec<_> = rows("messages", [recorded(run)]).iter().map(pair).collect();
        pairs.sort();
        pairs
    };
    for run in ["mpi/comm-dup", "mpi/mrecv"] {
        assert_eq!(pairs(run), [[0, 1, 12], [1, 2, 12], [2, 3, 12], [3, 0, 12]], "{run}");
    }
    assert!(pairs("mpi/intercomm").iter().all(|[from, to, _]| from.abs_diff(*to) == 2));
}

#[test]
fn kernels_that_communicate_are_no_compute() {
    assert_near(&overview(&kind("only-collectives/run"))["breakdown"]["communication_ns"], 2e6);
    let custom = overview(&kind("custom-collectives/run"));
    assert_near(&custom["breakdown"]["communication_ns"], 1.92e6);
    assert_eq!(custom["tables"]["ranks"][0]["rank"], 2);

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("warplens.toml"), "communication = ['s_weno*']").unwrap();
    let mut stats = warplens("stats");
    let own = stats.current_dir(&folder).arg(recorded("euler/base-1")).args(["--format", "json"]).json();
    assert!(own["breakdown"]["communication_ns"].as_f64().unwrap() > 1.5e6);
}

#[test]
fn collectives_have_their_bytes() {
    let collectives = rows("collectives", [recorded("mpi/nccl")]);
    for (name, bytes) in [("ncclAllReduce", 20_000), ("ncclAllGather", 20_000), ("ncclSend", 5_000)] {
        assert_eq!((&row(&collectives, name)["count"], &row(&collectives, name)["bytes"]), (&json!(5), &json!(bytes)));
    }
    // One double from each of 4 ranks in 20 steps.
    let reductions = row(&rows("collectives", [recorded("euler-mpi/slow-rank2")]), "MPI_Allreduce").clone();
    assert_eq!((&reductions["count"], &reductions["bytes"]), (&json!(80), &json!(640)));
}

#[test]
fn an_operator_has_the_gpu_time_that_it_launched_itself() {
    let run = fixture("nsys/pytorch/kineto.json.gz");
    let total = |table, field: &str| rows(table, [&run]).iter().map(|row| row[field].as_f64().unwrap()).sum::<f64>();
    assert_near(&json!(total("operators", "gpu_ns")), total("kernels", "total_ns") + total("memory", "total_ns"));
    let backward = row(&rows("ranges", [run.clone(), "--steady".into()]), "backward").clone();
    assert_near(&backward["gpu_busy_ns_per_step"], 3.87e6);

    let folder = tempfile::tempdir().unwrap();
    let events = folder.path().join("events.csv");
    warplens("export").arg(&run).arg("-o").arg(&events).succeeds();
    let events = std::fs::read_to_string(events).unwrap();
    assert!(events.lines().any(|line| line.contains(",kernel,") && line.contains("backward > autograd::engine")));
}

#[test]
fn a_table_can_be_searched_and_sorted() {
    let names = |flags: &[&str]| {
        let arguments = [recorded("euler/base-1")].into_iter().chain(flags.iter().map(PathBuf::from));
        rows("kernels", arguments).iter().map(|row| row["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let expected = ["m_weno_s_weno_702_gpu", "m_weno_s_weno_821_gpu", "m_weno_s_weno_940_gpu"];
    assert_eq!(names(&["--find", "WENO gpu", "--sort", "name.up"]), expected);
    assert_eq!(names(&["--find", "weno", "--sort", "name", "--top", "1"]), expected[2..]);
    let mut unknown = warplens("stats");
    unknown.arg(recorded("euler/base-1")).args(["--table", "kernels", "--sort", "speed"]);
    assert!(unknown.is_refused().contains("total_ns"));
}

#[test]
fn counters_are_right_however_their_passes_and_processes_were_recorded() {
    let first = |run: &str| rows("counters", [kind(run)])[0].take();
    let weighted = first("counter-shares/run.csv");
    assert_near(&weighted["dram_share"], 0.9);
    assert_eq!(weighted["bound"], "memory");
    for run in ["multiplexed-counters/run", "workload-path/run"] {
        assert_near(&first(run)["dram_bytes"], 384e6);
    }
    assert_eq!(
        [first("same-pid-counters/run")["count"].take(), first("shifted-dispatch-ids/run")["count"].take()],
        [6, 3]
    );
    assert_near(&first("packed-fp32/run.csv")["fp32_flops"], 60.8e9);
    assert!(first("impossible-peak/run")["dram_share"].as_f64().is_none_or(|share| share <= 1.2));
}

#[test]
fn a_gpu_is_known_by_any_of_its_names_and_matrix_cores_count() {
    assert_eq!(rows("kernels", [kind("gpu-name/run")])[0]["occupancy"], 0.5);
    assert_eq!(row(&rows("kernels", [kind("gfx950/new")]), "flux")["occupancy"], 0.5);
    let counters = rows("counters", [kind("mfma/run")]);
    let is_compute_bound = |name| row(&counters, name)["bound"] == "compute";
    assert_eq!(["dgemm_slow", "dgemm_fast", "hgemm"].map(is_compute_bound), [false, true, true]);
}
