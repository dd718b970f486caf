//! A folder is one run, in which nothing counts twice.

use crate::common::{Expect, warplens};
use crate::harness::{Folder, files, gzipped, kernels};

fn launches(folder: &Folder) -> u64 {
    kernels(&folder.profile()).iter().map(|(_, count, _)| count).sum()
}

#[test]
fn the_richest_format_is_read_and_the_other_files_are_named() {
    let folder = Folder::of("rocm/rocprofv3-csv")
        .with_case("4100_", "rocm/rocpd")
        .with_case("4100_", "rocm/rocprofv3-json")
        .with_case("logs/", "totals/acc-time")
        .with("notes.txt", "\nA first line that is empty, as in a Perfetto trace.\n")
        .with("empty.csv", "");
    assert_eq!(folder.dump(), Folder::of("rocm/rocpd").dump());
    insta::assert_snapshot!(folder.warnings());
}

#[test]
fn a_process_is_recognised_in_another_format_under_any_name() {
    let folder = Folder::of("rocm/rocpd").with_case("converted/out_", "rocm/rocprofv3-csv");
    warplens("export").arg(folder.path()).arg("-o").arg(folder.path().join("for-perfetto.json")).succeeds();
    assert_eq!(launches(&folder), 3);
}

#[test]
fn a_file_and_its_gzipped_copy_are_one() {
    let (name, bytes) = &files("rocm/rocprof-csv")[0];
    assert_eq!(launches(&Folder::of("rocm/rocprof-csv").with(&format!("{name}.gz"), gzipped(bytes))), 3);
}

#[test]
fn ranks_with_equal_ids_and_times_are_all_read() {
    for prefixes in [["rank0/", "rank1/"], ["rank0_", "rank1_"]] {
        for case in ["rocm/rocprofv3-csv", "rocm/rocprofv3-json", "rocm/roctracer", "totals/rocprofv3"] {
            let folder = prefixes.iter().fold(Folder::new(), |folder, prefix| folder.with_case(prefix, case));
            assert_eq!((folder.profile().parts.len(), launches(&folder)), (2, 6), "{case}");
        }
    }
}

#[test]
fn a_richer_format_without_events_yields_to_one_that_has_some() {
    let folder = Folder::of("rocm/rocprofv3-csv-6").with("results.json", r#"{"rocprofiler-sdk-tool":[]}"#);
    assert_eq!(launches(&folder), 3);
}

#[test]
fn a_counter_run_is_no_timeline_and_no_rank_of_one() {
    let counters = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n\
                    1,2,scale,SQ_WAVES,64,100,300\n1,2,scale,GRBM_COUNT,9,100,300\n";
    assert_eq!(launches(&Folder::new().with("counter_collection.csv", counters)), 1);
    let same_run = Folder::of("rocm/rocprofv3-csv-6").with("counter_collection.csv", counters);
    assert_eq!(same_run.profile().event_count(), 0);
    let apart = Folder::new().with_case("100_", "rocm/rocprofv3-csv-6").with("200_counter_collection.csv", counters);
    assert_eq!((apart.profile().parts.len(), launches(&apart)), (1, 3));
}

#[test]
fn links_are_followed_and_a_file_behind_two_of_them_is_read_once() {
    let (elsewhere, folder) = (Folder::of("rocm/rocprof-csv"), Folder::new());
    for (target, name) in
        [(elsewhere.path(), "a"), (elsewhere.path(), "b"), (folder.path(), "loop"), ("gone".as_ref(), "broken")]
    {
        std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
    }
    assert_eq!(launches(&folder), 3);
    assert!(folder.warnings().contains("passed over ./broken"));
}

#[test]
fn a_journal_beside_a_database_is_reported() {
    assert!(Folder::of("rocm/rpd").with("trace.rpd-wal", "changes").warnings().contains("last events may be missing"));
}
