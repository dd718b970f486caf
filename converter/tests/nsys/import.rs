//! What the importer takes from an export, and what it leaves.

use std::collections::BTreeSet;

use serde_json::json;
use tempfile::tempdir;
use warplens_profile::{Clock, Detail, Launch, Profile, TrackKind};

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::{edited, profile, says, trace};

fn launch(profile: &Profile, name: &str) -> Launch {
    let dictionary = &profile.parts[0].dictionary;
    match dictionary.labels.iter().find(|label| dictionary.string(label.name).contains(name)).unwrap().detail {
        Detail::Kernel(launch) => launch,
        other => panic!("{name} is {other:?}"),
    }
}

#[test]
fn totals_equal_a_direct_query() {
    let folder = tempdir().unwrap();
    let path = edited("pytorch/nsys", folder.path().join("a.sqlite"), "");
    let database = rusqlite::Connection::open(&path).unwrap();
    let printed = warplens("stats").arg(&path).args(["--format", "json", "--exact-names"]).json();

    for (table, from) in [
        ("kernels", "CUPTI_ACTIVITY_KIND_KERNEL GROUP BY demangledName"),
        ("api", "CUPTI_ACTIVITY_KIND_RUNTIME GROUP BY nameId"),
        ("ranges", "NVTX_EVENTS WHERE eventType = 59 GROUP BY text, textId"),
    ] {
        let mut query =
            database.prepare(&format!("SELECT sum(end - start), count(*) FROM {from} ORDER BY 1, 2")).unwrap();
        let expected: Vec<(i64, i64)> =
            query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
        let figures = |row: &serde_json::Value| (row["total_ns"].as_i64().unwrap(), row["count"].as_i64().unwrap());
        let mut found: Vec<_> = printed["tables"][table].as_array().unwrap().iter().map(figures).collect();
        found.sort();
        assert_eq!(found, expected, "{table}");
    }
}

#[test]
fn only_kernels_that_spill_have_local_memory() {
    let (base, spill) = (profile(&[trace("euler/base-1")]), profile(&[trace("euler/spill")]));
    let weno = launch(&base, "s_weno");
    assert_eq!((weno.registers, weno.local_bytes), (Some(94), Some(0)));
    assert_eq!(launch(&spill, "s_weno").registers, Some(32));
    assert!(launch(&spill, "s_weno").local_bytes > Some(300));
    assert_eq!(launch(&spill, "s_tvd_rk").local_bytes, Some(0));
}

#[test]
fn an_mpi_call_with_several_rows_counts_once() {
    // 2 ranks, 30 steps, 3 stages.
    assert_eq!(row(&rows("mpi", [trace("halo/base-1")]), "MPI_Waitall")["count"], 180);
    // 4 ranks, 20 steps, 3 stages, and 1,105,920 bytes each way.
    let calls = rows("mpi", [trace("euler-mpi/one-file")]);
    let exchange = row(&calls, "MPI_Sendrecv");
    assert_eq!((&exchange["count"], &exchange["bytes"]), (&json!(240), &json!(240 * 2 * 1_105_920)));
}

#[test]
fn the_start_and_end_of_os_tracing_are_no_calls() {
    let calls = rows("os", [trace("features/graph-nodes")]);
    assert_eq!(calls.iter().map(|call| call["count"].as_u64().unwrap()).sum::<u64>(), 806 - 3);
}

#[test]
fn names_payloads_and_memory_use_are_kept() {
    let profile = profile(&[trace("features/graph-nodes")]);
    let part = &profile.parts[0];
    let owners: Vec<String> = part.tracks.iter().map(|track| part.process.owner_title(track.owner)).collect();
    assert!(owners.iter().any(|owner| owner.starts_with("worker 2 (")), "{owners:?}");
    assert!(owners.contains(&"GPU 0 stream of worker 1".to_owned()), "{owners:?}");

    let payload = |label: &warplens_profile::Label| match label.detail {
        Detail::Range { payload, .. } => payload.map(|id| part.dictionary.string(id).parse::<u32>().unwrap()),
        _ => None,
    };
    assert_eq!(part.dictionary.labels.iter().filter_map(payload).collect::<BTreeSet<_>>(), (0..20).collect());

    let memory = part.counters.iter().find(|counter| counter.name == "Device memory").unwrap();
    assert_eq!(memory.values, [16 << 20, 32 << 20, 64 << 20].map(f64::from));
}

#[test]
fn gpu_metrics_become_counters_with_their_true_units() {
    let profile = profile(&[trace("euler/gpu-metrics")]);
    let counter = |name| profile.parts[0].counters.iter().find(|counter| counter.name == name).unwrap();
    assert_eq!((counter("SMs Active").unit.as_str(), counter("SMs Active").times.len()), ("%", 2305));
    assert_eq!(
        (counter("GPC Clock Frequency").unit.as_str(), counter("GPC Clock Frequency").values[0]),
        ("Hz", 915_000_500.0)
    );
}

#[test]
fn samples_rank_the_most_expensive_subroutine_first() {
    let functions = rows("functions", [trace("fortran/advect-samples")]);
    assert!(functions[0]["name"].as_str().unwrap().contains("s_limit"));
    assert_eq!(functions[0]["module"], "advect");
    assert_eq!(functions[0]["total_ns"], functions[0]["count"].as_u64().unwrap() * 1_000_000);
    assert!(!functions.iter().any(|function| function["name"].as_str().unwrap().contains("Broken")));
}

/// Constructed from the layout of 2020: no metadata, another table of GPUs, MPI as NVTX, and backtrace rows.
#[test]
fn an_old_export_is_read() {
    let folder = tempdir().unwrap();
    let sql = "
        DROP TABLE META_DATA_EXPORT; DROP TABLE META_DATA_CAPTURE; DROP TABLE TARGET_INFO_SESSION_START_TIME;
        DROP TABLE PROCESSES; DROP TABLE TARGET_INFO_CUDA_DEVICE;
        CREATE TABLE TARGET_INFO_CUDA_GPU AS
            SELECT id AS deviceId, name, smCount AS numMultiprocessors, maxWarpsPerSm AS maxWarpsPerMultiprocessor
            FROM TARGET_INFO_GPU;
        DROP TABLE TARGET_INFO_GPU;
        CREATE TEMP TABLE call AS SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME;
        UPDATE call SET eventClass = 67;
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT * FROM call;
        CREATE TABLE NVTX_EVENTS (start, end, eventType, text, domainId, globalTid);
        INSERT INTO NVTX_EVENTS (start, end, eventType, text, domainId) VALUES
            (1, NULL, 75, 'MPI', 3), (2, NULL, 39, 'MPI Rank 5', 0), (3, 10, 59, 'MPI_Init', 3), (20, NULL, 59, 'open', 0),
            (30, 50, 59, CAST(x'61ff' AS TEXT), 0);
        UPDATE NVTX_EVENTS SET globalTid = (SELECT globalTid FROM call);";
    let old = edited("euler/cuda-only", folder.path().join("old.sqlite"), sql);

    assert_eq!(rows("api", [&old]), rows("api", [trace("euler/cuda-only")]));
    assert_eq!(row(&rows("mpi", [&old]), "MPI_Init")["total_ns"], 7);
    let ranges = rows("ranges", [&old]);
    assert_eq!((&row(&ranges, "open")["total_ns"], &row(&ranges, "a\u{fffd}")["total_ns"]), (&json!(30), &json!(20)));
    let profile = profile(&[old]);
    let process = &profile.parts[0].process;
    assert_eq!((process.title().as_str(), process.clock), ("rank 5", Clock::Unknown));
    assert_eq!(process.devices[0].model.as_deref(), Some("NVIDIA H100 80GB HBM3"));
    assert_eq!(launch(&profile, "s_weno").local_bytes, Some(0));
    assert!(says(&profile, "never closed"));
}

/// Constructed: gfortran's OpenACC leaves no such tables.
#[test]
fn openacc_regions_have_their_line_and_variable() {
    let folder = tempdir().unwrap();
    let sql = "
        INSERT INTO StringIds VALUES
            (901, 'Enqueue Upload'), (902, '/home/someone/m_heat.f90'), (903, 's_relax'), (904, 'u'), (905, 'Wait');
        CREATE TABLE CUPTI_ACTIVITY_KIND_OPENACC_DATA (start, end, nameId, srcFile, lineNo, funcName, varName, bytes, globalTid);
        INSERT INTO CUPTI_ACTIVITY_KIND_OPENACC_DATA VALUES
            (10, 30, 901, 902, 44, 903, 904, 800, NULL), (40, 90, 905, 902, 45, 903, NULL, 0, NULL),
            (41, 89, 905, 902, 45, 903, NULL, 0, NULL);
        UPDATE CUPTI_ACTIVITY_KIND_OPENACC_DATA SET globalTid = (SELECT globalTid FROM NVTX_EVENTS);";
    let regions = rows("offload", [edited("fortran/heat-openacc", folder.path().join("a.sqlite"), sql)]);

    let upload =
        ["location", "routine", "variable", "bytes"].map(|field| row(&regions, "Enqueue Upload")[field].clone());
    assert_eq!(upload, [json!("m_heat.f90:44"), json!("s_relax"), json!("u"), json!(800)]);
    assert_eq!(row(&regions, "Wait")["total_ns"], 50);
}

#[test]
fn migrations_are_rows_of_their_own_and_impossible_events_are_counted() {
    let folder = tempdir().unwrap();
    let sql = "
        UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET copyKind = 12, correlationId = 0 WHERE copyKind = 2;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = start - 1 WHERE rowid <= 2;";
    let path = edited("euler/cuda-only", folder.path().join("a.sqlite"), sql);

    let memory = rows("memory", [&path]);
    assert_eq!(
        row(&memory, "unified device to host")["count"],
        row(&rows("memory", [trace("euler/cuda-only")]), "device to host")["count"]
    );
    let profile = profile(&[path]);
    assert_eq!(
        profile.parts[0].tracks_of(TrackKind::Gpu).map(|track| track.spans.len()).sum::<usize>(),
        195 + 37 + 15 - 2
    );
    assert!(
        profile.diagnostics.iter().any(|note| note.message.contains("end before they start") && note.count == Some(2))
    );
}

#[test]
fn a_recording_of_nothing_converts_and_says_what_to_record() {
    let folder = tempdir().unwrap();
    let tables =
        ["KERNEL", "MEMCPY", "MEMSET", "RUNTIME"].map(|table| format!("DROP TABLE CUPTI_ACTIVITY_KIND_{table};"));
    let empty = edited("euler/cuda-only", folder.path().join("a.sqlite"), &tables.concat());

    let outcome = warplens("stats").arg(crate::convert(&empty, folder.path().join("a.wlp"))).outcome();
    assert_eq!(outcome.status, Some(0));
    assert!(outcome.stderr.contains("add cuda to nsys's --trace"), "{}", outcome.stderr);
    assert!(outcome.stdout.contains("Kernels: record with nsys --trace=cuda"), "{}", outcome.stdout);
}

#[test]
#[ignore = "needs nsys"]
fn a_report_goes_through_nsys_and_leaves_nothing_behind() {
    let (nsys, folder) = (std::env::var_os("WARPLENS_TEST_NSYS").unwrap(), tempdir().unwrap());
    let report = folder.path().join("-renamed report");
    std::fs::copy(fixture("nsys/euler/base-1.nsys-rep"), &report).unwrap();

    let mut command = warplens("stats");
    command.arg(&report).args(["--table", "kernels", "--format", "json", "--nsys"]).arg(nsys);
    let printed = command.env("TMPDIR", folder.path()).json();

    assert_eq!(printed["rows"], json!(rows("kernels", [trace("euler/base-1")])));
    assert_eq!(crate::file_names(folder.path()), ["-renamed report"]);
}

#[test]
fn an_export_stands_in_for_a_report_only_if_it_is_all_of_that_recording() {
    let partial = "UPDATE META_DATA_EXPORT SET value = 'NVTX_EVENTS' WHERE name = 'EXPORT_PARAM_TABLES_TO_EXPORT'";
    for (trace, sql, stands_in) in
        [("euler/base-1", "", true), ("euler/base-2", "", false), ("euler/base-1", partial, false)]
    {
        let folder = tempdir().unwrap();
        let report = folder.path().join("run.nsys-rep");
        std::fs::copy(fixture("nsys/euler/base-1.nsys-rep"), &report).unwrap();
        edited(trace, folder.path().join("run.sqlite"), sql);
        for input in [&report, folder.path()] {
            let outcome = warplens("stats").arg(input).args(["--nsys", "no-such-nsys"]).outcome();
            let seen = (outcome.stdout.contains("s_weno"), outcome.stderr.contains("cannot run no-such-nsys"));
            assert_eq!(seen, (stands_in, !stands_in), "{trace} {sql}");
        }
    }
}

#[test]
fn unknown_tables_of_events_and_dropped_events_are_told() {
    let folder = tempdir().unwrap();
    let sql = "CREATE TABLE CUDA_HOST_CALLBACK AS SELECT start, end FROM CUPTI_ACTIVITY_KIND_KERNEL LIMIT 7;
        DROP TABLE IF EXISTS DIAGNOSTIC_EVENT;
        CREATE TABLE DIAGNOSTIC_EVENT AS SELECT 2 AS severity, 'Not all CUDA events might have been collected.' AS text";
    let profile = profile(&[edited("euler/cuda-only", folder.path().join("a.sqlite"), sql)]);
    assert!(
        profile.diagnostics.iter().any(|note| note.message.contains("CUDA_HOST_CALLBACK") && note.count == Some(7))
    );
    assert!(says(&profile, "dropped events"));
}

#[test]
#[ignore = "needs nsys"]
fn tables_equal_those_of_nsys_stats() {
    let (nsys, folder) = (std::env::var_os("WARPLENS_TEST_NSYS").unwrap(), tempdir().unwrap());
    let path = edited("euler-mpi/one-file", folder.path().join("a.sqlite"), "");
    for (table, report) in [("kernels", "cuda_gpu_kern_sum"), ("api", "cuda_api_sum"), ("ranges", "nvtx_sum")] {
        let mut stats = std::process::Command::new(&nsys);
        let printed = stats.args(["stats", "--quiet", "--format", "csv", "--report", report]).arg(&path).succeeds();
        // Total, count, median, minimum and maximum.
        let figures = |row: csv::StringRecord| [1, 2, 4, 5, 6].map(|at| row[at].parse::<f64>().unwrap() as u64);
        let mut reader = csv::Reader::from_reader(printed.trim_start().as_bytes());
        let theirs: BTreeSet<_> = reader.records().map(|row| figures(row.unwrap())).collect();
        let fields = ["total_ns", "count", "median_ns", "min_ns", "max_ns"];
        let figures = |row: &serde_json::Value| fields.map(|field| row[field].as_f64().unwrap() as u64);
        assert_eq!(rows(table, [&path]).iter().map(figures).collect::<BTreeSet<_>>(), theirs, "{table}");
    }
}
