//! One snapshot for each format. Most fixtures describe the same small run, so they must agree too.

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::harness::{Folder, files, gzipped, kernels};

/// Makes a test for each fixture, and lists them in `CASES`.
macro_rules! cases {
    ($($test:ident: $case:literal,)*) => {
        pub const CASES: &[&str] = &[$($case),*];
        $(#[test]
        fn $test() {
            insta::assert_snapshot!(Folder::of($case).dump());
        })*
    };
}

cases! {
    rocpd: "rocm/rocpd",
    rocpd_schema_4: "rocm/rocpd-4",
    rocprofv3_csv: "rocm/rocprofv3-csv",
    rocprofv3_csv_of_rocm_6: "rocm/rocprofv3-csv-6",
    rocprofv3_json: "rocm/rocprofv3-json",
    rocprofv3_perfetto: "rocm/rocprofv3-perfetto",
    rocprof_sys_perfetto: "rocm/rocprof-sys-perfetto",
    rocprofv2_csv: "rocm/rocprofv2-csv",
    rocprof_database: "rocm/rocprof-db",
    rocprof_database_without_calls: "rocm/rocprof-db-stats",
    rocprof_json: "rocm/rocprof-json",
    rocprof_csv: "rocm/rocprof-csv",
    roctracer_text: "rocm/roctracer",
    rpd: "rocm/rpd",
    kineto_on_nvidia: "chrome/kineto-nvidia",
    kineto_on_amd: "chrome/kineto-amd",
    plain_chrome_trace: "chrome/plain",
    acc_time: "totals/acc-time",
    acc_time_with_labelled_lines: "totals/acc-time-labelled",
    rocprofv3_summaries: "totals/rocprofv3",
    rocprof_summaries: "totals/rocprof",
    nsys_summaries: "totals/nsys",
}

fn of_the_common_run() -> impl Iterator<Item = &'static str> {
    CASES.iter().copied().filter(|case| !case.contains("plain") && !case.contains("acc-time"))
}

#[test]
fn all_agree_on_each_kernels_name_count_and_total() {
    let expected = [("flux(double*, int)".to_owned(), 2, 42_000), ("s_weno$m_weno_$ck_L597_13".to_owned(), 1, 30_000)];
    for case in of_the_common_run() {
        assert_eq!(kernels(&Folder::of(case).profile()), expected, "{case}");
    }
}

#[test]
fn a_range_has_the_gpu_time_of_the_kernel_that_it_launched() {
    for case in of_the_common_run().filter(|case| !case.starts_with("totals") && *case != "rocm/rocprof-csv") {
        assert_eq!(row(&rows("ranges", [Folder::of(case).path()]), "flux")["gpu_busy_ns"], 20_000, "{case}");
    }
}

#[test]
fn gzipping_and_renaming_change_nothing() {
    for case in CASES.iter().filter(|case| files(case).len() == 1) {
        let folder = Folder::new().with("renamed", gzipped(&files(case)[0].1));
        assert_eq!(folder.profile().parts, Folder::of(case).profile().parts, "{case}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{case} was inflated beside the input");
    }
}

#[test]
fn nothing_private_is_kept() {
    const SECRET: &str = "/tmp/demo/gpu-node-1 TOKEN=canary-secret";
    // Beside what some fixtures hold already, each file gets a secret where its format has room for one.
    let with_secret = |name: &str, bytes: Vec<u8>| match name.rsplit('.').next().unwrap() {
        "csv" => [format!("{SECRET}\n").into_bytes(), bytes].concat(),
        "txt" | "log" => [bytes, format!("{SECRET}\n").into_bytes()].concat(),
        "db" | "rpd" => {
            let folder = Folder::new().with("db", bytes);
            let sql = format!("CREATE TABLE environment AS SELECT '{SECRET}' AS value");
            rusqlite::Connection::open(folder.path().join("db")).unwrap().execute_batch(&sql).unwrap();
            std::fs::read(folder.path().join("db")).unwrap()
        }
        _ => bytes,
    };
    let words = ["canary", "gpu-node-1", "/tmp/demo", "secret"];
    for case in CASES {
        let files: Vec<_> = files(case).into_iter().map(|(name, bytes)| (with_secret(&name, bytes), name)).collect();
        let has_secret = |bytes: &[u8]| words.iter().any(|word| String::from_utf8_lossy(bytes).contains(word));
        assert!(files.iter().any(|(bytes, _)| has_secret(bytes)), "{case} holds nothing private");

        let add = |folder: Folder, (bytes, name): &(Vec<u8>, String)| folder.with(&format!("canary/{name}"), bytes);
        let profile = files.iter().fold(Folder::new(), add).profile();
        assert_eq!(kernels(&profile), kernels(&Folder::of(case).profile()), "{case}");
        assert!(!has_secret(format!("{profile:?}").as_bytes()), "{case}");
    }
}

#[test]
fn a_job_log_gives_the_kernel_table_of_both_ranks() {
    for case in ["totals/acc-time", "totals/acc-time-labelled"] {
        let table = rows("kernels", [fixture(case)]);
        let weno = row(&table, "s_weno_702_gpu");
        assert_eq!((&weno["count"], &weno["total_ns"]), (&3_000.into(), &4_606_008_000_u64.into()));
        assert!(weno["median_ns"].is_null());
    }
}

#[test]
fn an_export_reads_back_with_the_same_tables() {
    let amd = Folder::of("rocm/rocpd");
    let nsys =
        ["nsys/features/graph-launches.sqlite.gz", "nsys/halo/slow-rank1", "nsys/fortran/heat-openacc.sqlite.gz"];
    for trace in nsys.map(fixture).into_iter().chain([amd.path().to_owned()]) {
        let folder = Folder::new();
        let export = folder.path().join("trace.json.gz");
        warplens("export").arg(&trace).arg("-o").arg(&export).succeeds();
        for table in ["kernels", "ranges", "api", "mpi", "memory", "offload"] {
            let mut expected = rows(table, [&trace]);
            // Chrome's format has no place for the GPU's architecture.
            for kernel in expected.iter_mut().filter(|_| table == "kernels") {
                (kernel["occupancy"], kernel["occupancy_limit"]) = Default::default();
            }
            assert_eq!(rows(table, [&export]), expected, "{table} of {}", trace.display());
        }
    }
}
