//! Each layout gives the same figures, however it was saved or cut off.

use std::fs;

use serde_json::json;

use super::{DETAILS, LAYOUTS, RAW, RK, WENO, assert_figures, assert_has, diff, file, layout};
use crate::common::{Expect, fixture, row, rows, warplens};
use crate::harness::{Folder, gzipped, text};

fn first_lines(text: &str, count: usize) -> String {
    text.split_inclusive('\n').take(count).collect()
}

/// The files of rocprofv3's passes, each in the folder that `folder_of` gives for its pass.
fn rocprofv3(folder_of: fn(u32) -> String) -> Folder {
    let mut folder = Folder::new();
    for pass in 1..=3 {
        for table in ["agent_info", "counter_collection"] {
            let name = format!("4{pass}00_{table}.csv");
            let content = text(&format!("counters/rocprofv3/pmc_{pass}/canary-host/{name}"));
            folder = folder.with(&format!("{}/{name}", folder_of(pass)), content);
        }
    }
    folder
}

#[test]
fn each_layout_gives_the_same_figures_and_null_for_what_it_cannot_tell() {
    for (name, unknown) in LAYOUTS {
        println!("{name}");
        assert_figures(&rows("counters", [layout(name)]), unknown);
    }
}

#[test]
fn bandwidth_is_held_against_the_peak_that_the_files_give() {
    // Omniperf 1's `sysinfo.csv` has a higher peak than its `roofline.csv`, which was measured and so wins.
    for name in ["ncu-details", "ncu-raw", "omniperf-1", "omniperf-2", "rocprof-compute-long"] {
        let table = rows("counters", [layout(name)]);
        assert_has(row(&table, RK), json!({"dram_gb_per_s": 2560, "dram_share": 0.8, "fp64_gflop_per_s": 256}));
        assert_has(row(&table, WENO), json!({"dram_gb_per_s": 640, "dram_share": 0.2, "fp32_gflop_per_s": 25_600}));
    }
    assert_has(row(&rows("counters", [layout("rocprofv3")]), RK), json!({"dram_share": null}));
}

#[test]
fn the_table_says_what_to_record_for_a_missing_figure() {
    for (name, advice) in [("ncu-summary", "ncu --set detailed"), ("rocprofv3", "rocprof-compute profile")] {
        let printed = warplens("stats").arg(layout(name)).args(["--table", "counters"]).succeeds();
        assert!(printed.contains("Not recorded: FLOPs") && printed.contains(advice), "{printed}");
    }
}

#[test]
fn saving_it_another_way_changes_nothing() {
    for page in [text(RAW), text(DETAILS)] {
        let windows = format!("\u{feff}{}", page.replace('\n', "\r\n"));
        let labelled: String = page.lines().map(|line| format!("0: {line}\n")).collect();
        for bytes in [windows.into_bytes(), labelled.into_bytes(), gzipped(page.as_bytes())] {
            assert_figures(&rows("counters", [Folder::new().with("run.csv", bytes).path()]), &[]);
        }
    }
}

#[test]
fn thousands_separators_in_amds_counters_change_nothing() {
    let page = text("counters/rocprof/results.csv");
    for (separator, mark) in [(",", ","), (";", "."), (";", "\u{a0}")] {
        let grouped = |digits: &str| {
            let groups = digits.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap());
            format!("\"{}\"", groups.collect::<Vec<_>>().join(mark))
        };
        let field = |field: &str| if field.parse::<u64>().is_ok() { grouped(field) } else { field.to_owned() };
        let lines = page.lines().map(|line| line.split(',').map(field).collect::<Vec<_>>().join(separator) + "\n");
        let saved = lines.collect::<String>();
        assert!(saved.contains(&format!("62{mark}500")));
        assert_eq!(rows("counters", [file(&saved).path()]), rows("counters", [file(&page).path()]), "{saved}");
    }
}

#[test]
fn three_decimals_are_a_fraction_unless_the_file_leaves_it_open() {
    let page = text("counters/rocprof/results.csv").replace(",62500,62500,", ",12.125,0,");
    assert_has(row(&rows("counters", [file(&page).path()]), WENO), json!({"dram_bytes": 12.125 * 1024.0}));

    for (separator, number) in [(";", "12.125"), ("\t", "12,125")] {
        let saved = file(&page.replace(',', separator).replace("12.125", number));
        let printed = warplens("stats").arg(saved.path().join("run.csv")).outcome().stderr;
        assert!(printed.contains(&format!("`{number}` can be read in two ways")), "{printed}");
    }
}

#[test]
fn a_nul_that_the_program_printed_does_not_hide_the_results() {
    let log = "step done\n".repeat(50) + "case: \0\0\0\n" + &text(RAW);
    assert_figures(&rows("counters", [file(&log).path()]), &[]);
}

#[test]
fn results_are_found_after_a_long_output_of_the_program() {
    let log = "step done, and the residual is small\n".repeat(30_000) + &text(RAW);
    let folder = Folder::new().with("job.out", log);
    assert_figures(&rows("counters", [folder.path().join("job.out")]), &[]);
}

#[test]
fn a_line_of_the_program_with_many_commas_is_no_kernel() {
    let log = text(DETAILS) + "1,2,3,4,/home/canary-user/probe.dat,6,7,8,9,10,11,12,13,14,15,16\n";
    assert_figures(&rows("counters", [file(&log).path()]), &[]);
}

#[test]
fn the_passes_of_rocprofv3_are_not_taken_for_ranks() {
    let (nested, flat) = (layout("rocprofv3"), rocprofv3(|_| "run".to_owned()));
    let named_one_by_one = ["pmc_1", "pmc_2", "pmc_3"].map(|pass| nested.join(pass)).to_vec();
    for inputs in [vec![nested], named_one_by_one, vec![flat.path().to_owned()]] {
        assert_has(row(&rows("kernels", inputs), RK), json!({"count": 2, "total_ns": 200e3}));
    }
}

#[test]
fn the_ranks_of_rocprof_all_count() {
    let first = text("counters/rocprof/results.csv");
    // The second rank reads 384 MB in `WENO`, where the first reads 64 MB.
    let second = first.replace(",4100,4100,", ",4101,4101,").replace(",62500,62500,", ",375000,62500,");
    let folder = Folder::new().with("rank0.csv", first).with("rank1.csv", second);
    assert_has(row(&rows("counters", [folder.path()]), WENO), json!({"count": 2, "dram_bytes": 288e6}));
}

#[test]
fn a_cut_off_page_gives_its_whole_launches_and_warns() {
    let page = text(RAW);
    let folder = file(&page[..page.len() - 30]);
    assert!(folder.warnings().contains("cut off"));
    let table = rows("counters", [folder.path()]);
    assert_has(row(&table, RK), json!({"count": 1, "mean_ns": 50e3, "dram_bytes": 128e6}));
    assert_has(row(&table, WENO), json!({"count": 1, "mean_ns": 200e3}));
    assert_eq!(diff(folder.path(), &fixture(RAW))["verdict"], "incomparable");
}

#[test]
fn a_page_that_ends_inside_its_last_launch_warns() {
    // The header, the 17 rows of the first launch, and 4 rows of the second.
    let folder = file(&first_lines(&text(DETAILS), 22));
    assert!(folder.warnings().contains("cut off"));
    assert_eq!(diff(folder.path(), &fixture(DETAILS))["verdict"], "incomparable");
}

#[test]
fn a_last_line_of_the_program_is_no_cut() {
    assert!(!file(&(text(RAW) + "Done.")).warnings().contains("cut off"));
}

#[test]
fn without_a_pass_its_figures_are_unknown() {
    let folder = rocprofv3(|pass| format!("pmc_{pass}"));
    fs::remove_dir_all(folder.path().join("pmc_2")).unwrap();
    // Bytes read without bytes written are not the traffic.
    assert_has(row(&rows("counters", [folder.path()]), RK), json!({"dram_bytes": null, "l2_hit_rate": 0.25}));
    let printed = warplens("stats").arg(folder.path()).args(["--table", "counters"]).succeeds();
    assert!(printed.contains("Not recorded: memory traffic"), "{printed}");
}

#[test]
fn a_pass_that_stopped_early_gives_means_over_fewer_launches_and_warns() {
    let pass = first_lines(&text("counters/rocprofv3/pmc_2/canary-host/4200_counter_collection.csv"), 3);
    let folder = rocprofv3(|pass| format!("pmc_{pass}")).with("pmc_2/4200_counter_collection.csv", pass);
    assert!(folder.warnings().contains("missing from some passes"));
    assert_has(row(&rows("counters", [folder.path()]), RK), json!({"count": 2, "mean_ns": 100e3, "dram_bytes": 128e6}));
}

#[test]
fn a_log_without_results_is_refused_with_the_remedy() {
    let folder = file("==PROF== Connected to process 4100\n==WARNING== No kernels were profiled.\n");
    assert!(folder.refusal("run.csv").contains("run ncu with --csv"));
}
