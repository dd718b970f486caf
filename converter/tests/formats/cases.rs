//! Faults that profilers are known to write, on the constructed files in `fixtures/cases`.

use serde_json::{Value, json};

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::harness::{Folder, counted, database, import, kernels, text};

fn table(name: &str, case: &str) -> Vec<Value> {
    rows(name, [fixture(&format!("cases/{case}"))])
}

fn count_of(case: &str, words: &str) -> Option<u64> {
    counted(&import(&fixture(&format!("cases/{case}"))).unwrap(), words)
}

#[test]
fn kernels_whose_times_are_both_zero_are_left_out_in_every_format() {
    let beta = row(&table("kernels", "zero-times"), "beta").clone();
    assert_eq!((&beta["count"], &beta["mean_ns"]), (&json!(9), &json!(200_000.0)));
    assert_eq!(count_of("zero-times", "without a start"), Some(3));

    let zeroed = |path: &str| text(path).replace("5000110000", "0").replace("5000140000", "0");
    for folder in [
        Folder::new().with("trace.csv", zeroed("rocm/rocprofv3-csv-6/kernel_trace.csv")),
        Folder::new().with("results.json", zeroed("rocm/rocprofv3-json/results.json")),
        Folder::new().with("results.db", database(&zeroed("rocm/rocpd/results.db.sql"))),
        Folder::new().with("trace.rpd", database(&zeroed("rocm/rpd/trace.rpd.sql"))),
    ] {
        let profile = folder.profile();
        assert_eq!((kernels(&profile).len(), counted(&profile, "without a start")), (1, Some(1)));
    }
}

#[test]
fn a_kernel_that_outlasts_the_wait_for_it_is_left_out() {
    assert_eq!(table("kernels", "impossible-duration")[0]["name"], "alpha");
    assert_eq!(count_of("impossible-duration", "outlast"), Some(1));
}

#[test]
fn one_event_that_is_no_json_costs_only_itself() {
    assert_eq!(row(&table("kernels", "unescaped-name"), "alpha")["count"], 12);
    let event = |name: &str| format!(r#"{{"ph": "X", "name": {name}, "pid": 1, "tid": 1, "ts": 1, "dur": 2}}"#);
    for broken in [r#""say "hi"""#, r#""C:\dir""#, "bare"] {
        let events = [event(r#""a""#), event(broken), event(r#""b""#)].join(",\n");
        let profile = Folder::new().with("trace.json", format!("[{events}]")).profile();
        assert_eq!((profile.event_count(), counted(&profile, "not valid JSON")), (2, Some(1)), "{broken}");
    }
}

#[test]
fn two_windows_of_one_process_are_one_rank() {
    let profile = import(&fixture("cases/two-windows")).unwrap();
    assert_eq!(profile.parts.iter().map(|part| part.process.devices.len()).collect::<Vec<_>>(), [1]);
}

#[test]
fn rocprof_sys_work_on_a_stream_is_read_and_its_merged_file_is_not() {
    for name in ["kernels", "memory"] {
        assert_eq!(table(name, "rocprof-sys/stream"), table(name, "rocprof-sys/plain"));
    }
    assert!(!table("kernels", "rocprof-sys/stream").is_empty());
    assert_eq!(import(&fixture("cases/rocprof-sys/merged")).unwrap().parts.len(), 2);
}

#[test]
fn totals_are_read_from_several_reports_and_older_logs_and_are_shown() {
    assert_eq!(row(&table("kernels", "totals/stats.csv"), "alpha")["total_ns"], 3_000);
    assert_eq!(row(&table("api", "totals/stats.csv"), "cudaLaunchKernel")["total_ns"], 800);
    let copies = table("memory", "totals/job.log");
    assert_eq!(row(&copies, "host to device")["total_ns"], 5_000_000);
    assert_eq!(row(&copies, "device to host")["total_ns"], 3_000_000);
    assert!(warplens("stats").arg(fixture("cases/totals/run_nvtx_sum.csv")).succeeds().contains("solve"));
}

#[test]
fn local_memory_that_the_context_took_is_no_spill() {
    assert!(!table("kernels", "local-memory").is_empty());
    assert!(table("findings", "local-memory").iter().all(|finding| finding["kind"] != "spilled-registers"));
}

#[test]
fn llvm_offload_is_told_to_trace_hsa() {
    let csv =
        text("rocm/rocprofv3-csv-6/kernel_trace.csv").replace("flux(double*, int)", "__omp_offloading_1_2_flux_l9");
    let unlinked = csv.replace("\",3,", "\",31,").replace("\",6,", "\",32,");
    assert!(Folder::of("rocm/rocprofv3-csv-6").with("kernel_trace.csv", unlinked).warnings().contains("--hsa-trace"));
}
