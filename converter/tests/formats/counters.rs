//! Hardware counter results. Every layout under `fixtures/counters/` describes the same three launches.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use warplens_profile::wlp;

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::harness::{Folder, gzipped, text};

const RK: &str = "m_time_steppers_s_tvd_rk_512_gpu";
const WENO: &str = "m_weno_s_weno_702_gpu";
const RAW: &str = "counters/ncu-raw/run.csv";
const DETAILS: &str = "counters/ncu-details/run.csv";
const TRACE: &str = "nsys/euler/base-1.sqlite.gz";

/// Each with the figures that its files cannot tell.
const LAYOUTS: [(&str, &[&str]); 11] = [
    ("ncu-details", &[]),
    ("ncu-raw", &[]),
    ("ncu-summary", &["fp32_flops", "fp64_flops"]),
    ("ncu-german-log", &[]),
    ("omniperf-1", &[]),
    ("omniperf-2", &[]),
    ("rocprof-compute-wide", &[]),
    ("rocprof-compute-long", &[]),
    ("rocprof-compute-passes", &[]),
    ("rocprofv3", &["achieved_occupancy", "fp32_flops", "fp64_flops", "bound"]),
    ("rocprof", &["occupancy", "achieved_occupancy", "fp32_flops", "fp64_flops"]),
];

fn layout(name: &str) -> PathBuf {
    fixture(&format!("counters/{name}"))
}

fn file(text: &str) -> Folder {
    Folder::new().with("run.csv", text)
}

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

/// The raw page with other values for the launch of `WENO`.
fn raw_with(values: &[(&str, &str)]) -> String {
    let page = text(RAW);
    let mut lines: Vec<Vec<&str>> = page.lines().map(|line| line[1..line.len() - 1].split("\",\"").collect()).collect();
    for &(metric, value) in values {
        let column = lines[0].iter().position(|&name| name == metric).unwrap();
        lines[3][column] = value;
    }
    lines.iter().map(|fields| format!("\"{}\"\n", fields.join("\",\""))).collect()
}

fn joined(counters: &Path) -> Vec<Value> {
    rows("counters", [fixture(TRACE).as_os_str(), OsStr::new("--counters"), counters.as_os_str()])
}

fn diff(run: &Path, baseline: &Path) -> Value {
    warplens("diff").arg(run).arg("--baseline").arg(baseline).args(["--format", "json"]).json()
}

/// Numbers may differ by rounding.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        let is_same = match (found[field].as_f64(), value.as_f64()) {
            (Some(found), Some(value)) => (found - value).abs() <= 1e-6 * value,
            _ => found.get(field) == Some(value),
        };
        assert!(is_same, "{field} is not {value} in {found}");
    }
}

#[track_caller]
fn assert_figures(table: &[Value], unknown: &[&str]) {
    let rk = json!({
        "count": 2, "mean_ns": 100e3, "occupancy": 1.0, "achieved_occupancy": 0.8, "dram_bytes": 256e6,
        "fp32_flops": 0, "fp64_flops": 25.6e6, "l2_hit_rate": 0.25, "bound": "memory",
    });
    let weno = json!({
        "count": 1, "mean_ns": 200e3, "occupancy": 0.5, "achieved_occupancy": 0.4, "dram_bytes": 128e6,
        "fp32_flops": 5.12e9, "fp64_flops": 0, "l2_hit_rate": 0.75, "bound": "compute",
    });
    assert_eq!(table.len(), 2);
    for (name, mut expected) in [(RK, rk), (WENO, weno)] {
        for &field in unknown {
            expected[field] = if field == "bound" { json!("unknown") } else { Value::Null };
        }
        assert_has(row(table, name), expected);
    }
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
fn three_decimals_are_not_taken_for_thousands() {
    let page = text("counters/rocprof/results.csv").replace(",62500,62500,", ",12.125,0,");
    let table = rows("counters", [file(&page.replace(',', ";")).path()]);
    assert_has(row(&table, WENO), json!({"dram_bytes": 12.125 * 1024.0}));

    let with_tabs = page.replace(',', "\t").replace("12.125", "12,125");
    let printed = warplens("stats").arg(file(&with_tabs).path().join("run.csv")).outcome().stderr;
    assert!(printed.contains("`12,125` is not a plain number"), "{printed}");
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

#[test]
fn a_wlp_file_keeps_the_figures() {
    let folder = Folder::new();
    let stored = folder.path().join("run.wlp");
    for (name, _) in LAYOUTS {
        warplens("convert").arg(layout(name)).arg("-o").arg(&stored).succeeds();
        assert_eq!(rows("counters", [&stored]), rows("counters", [layout(name)]), "{name}");
    }
    warplens("convert").arg(fixture(TRACE)).arg("--counters").arg(fixture(RAW)).arg("-o").arg(&stored).succeeds();
    assert_eq!(rows("counters", [&stored]), joined(&fixture(RAW)));
}

#[test]
fn no_host_name_path_or_command_line_is_kept() {
    let folder = Folder::new();
    let (stored, site) = (folder.path().join("run.wlp"), folder.path().join("site"));
    for (name, _) in LAYOUTS {
        let input = layout(name);
        warplens("convert").arg(&input).arg("-o").arg(&stored).succeeds();
        let bytes = fs::read(&stored).unwrap();
        let opened = wlp::File::open(&bytes).unwrap();
        let mut publish = warplens("publish");
        publish.arg(&input).arg("--site").arg(&site).args(["--commit", "a1b2c3d", "--branch", "main", "--case", name]);
        let outputs = [
            String::from_utf8_lossy(&opened.summary().unwrap()).into_owned(),
            format!("{:?}", opened.profile().unwrap()),
            warplens("stats").arg(&input).succeeds(),
            diff(&input, &stored).to_string(),
            publish.succeeds(),
        ];
        for output in outputs {
            assert!(output.contains("weno") && !output.contains("canary"), "{name}: {output}");
        }
    }
}

#[test]
fn beside_a_trace_the_time_is_the_traces() {
    let kernels = rows("kernels", [fixture(TRACE).as_os_str(), OsStr::new("--steady")]);
    let traced_ns = row(&kernels, RK)["mean_ns"].as_f64().unwrap();
    let expected =
        json!({"trace": "same", "mean_ns": traced_ns, "measured_ns": 100e3, "dram_gb_per_s": 256e6 / traced_ns});
    assert_has(row(&joined(&fixture(RAW)), RK), expected.clone());

    // The counters may be of a build in which the loop stood on another line.
    let moved = file(&text(RAW).replace("_512_gpu", "_530_gpu"));
    assert_has(row(&joined(moved.path()), "m_time_steppers_s_tvd_rk_530_gpu"), expected);
}

#[test]
fn a_finding_says_what_is_at_stake() {
    let mut stats = warplens("stats");
    let printed =
        stats.arg(fixture(TRACE)).arg("--counters").arg(fixture(RAW)).args(["--table", "findings"]).succeeds();
    // 256 MB in the trace's 110 µs, against its GPU's 3,352 GB/s.
    assert!(printed.contains("s_tvd_rk:512 takes 5.5% of the step at 70% of peak bandwidth"), "{printed}");
}

#[test]
fn counters_of_another_size_or_gpu_are_not_mixed_with_the_trace() {
    let smaller = file(&raw_with(&[("Grid Size", "(4096, 1, 1)")]));
    let table = joined(smaller.path());
    assert_has(row(&table, WENO), json!({"trace": "other size", "mean_ns": 200e3, "dram_gb_per_s": 640}));
    assert_has(row(&table, RK), json!({"trace": "same"}));
    let warnings = warplens("stats").arg(fixture(TRACE)).arg("--counters").arg(smaller.path()).outcome().stderr;
    assert!(warnings.contains("another problem size"), "{warnings}");

    assert_has(row(&joined(&layout("omniperf-2")), RK), json!({"trace": "other GPU", "mean_ns": 100e3}));
}

/// What `diff` says of `WENO` when it takes 300 µs in place of 200, with these values.
fn causes(values: &[(&str, &str)]) -> String {
    let slower = file(&raw_with(&[&[("gpu__time_duration.sum", "300,000")][..], values].concat()));
    let comparison = diff(slower.path(), &fixture(RAW));
    assert_eq!(comparison["verdict"], "regressed");
    row(comparison["rows"].as_array().unwrap(), WENO)["causes"].to_string()
}

#[test]
fn a_comparison_names_the_counter_that_moved() {
    assert_eq!(causes(&[]), "[]");
    let cases = [
        ("dram__bytes_read.sum", "192,000,000", "Memory traffic grew from 128 MB to 256 MB"),
        ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "2,000,000", "Bank conflicts in shared memory grew"),
        ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "16,000,000", "grew from 4.00 to 32.0 per load"),
        ("l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", "2,000,000", "spill, grew from 0 B to 64.0 MB"),
        ("launch__registers_per_thread", "128", "Registers 64 → 128 lowered occupancy from 50% to 25%"),
        ("sm__warps_active.avg.pct_of_peak_sustained_active", "20.00", "Achieved occupancy fell from 40% to 20%"),
        ("lts__t_sector_hit_rate.pct", "25.00", "L2 hits fell from 75% to 25%"),
    ];
    for (metric, value, words) in cases {
        let said = causes(&[(metric, value)]);
        assert!(said.contains(words), "{said}");
        assert_eq!(cases.iter().filter(|case| said.contains(case.2)).count(), 1, "{said}");
    }
}

#[test]
fn a_comparison_notices_doubles_in_place_of_floats() {
    let said = causes(&[
        ("smsp__sass_thread_inst_executed_op_fmul_pred_on.sum", "0"),
        ("smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", "0"),
        ("smsp__sass_thread_inst_executed_op_dmul_pred_on.sum", "1,280,000,000"),
        ("smsp__sass_thread_inst_executed_op_dfma_pred_on.sum", "1,280,000,000"),
    ]);
    assert!(said.contains("doubles where it used floats"), "{said}");
}

#[test]
fn the_only_kernel_is_compared_under_another_name() {
    let without_rk =
        |page: String| file(&page.split_inclusive('\n').filter(|line| !line.contains(RK)).collect::<String>());
    let renamed = without_rk(raw_with(&[("Kernel Name", "reconstruct_tiled"), ("gpu__time_duration.sum", "300,000")]));
    let comparison = diff(renamed.path(), without_rk(text(RAW)).path());
    let expected = json!({"baseline_name": WENO, "guessed": true, "change": 0.5, "verdict": "regressed"});
    assert_has(row(comparison["rows"].as_array().unwrap(), "reconstruct_tiled"), expected);
}

#[test]
fn counters_are_not_judged_against_a_trace_or_another_gpu() {
    let of_the_traced_gpu = file(&text(RAW).replace("Example GPU", "NVIDIA H100 80GB HBM3"));
    assert_eq!(diff(of_the_traced_gpu.path(), &fixture(TRACE))["verdict"], "incomparable");

    // The details page has no model, but it has the compute capability.
    let older = file(&text(DETAILS).replace("\"9.0\"", "\"7.0\"").replace("\"200.00\"", "\"400.00\""));
    assert_eq!(diff(older.path(), &fixture(DETAILS))["verdict"], "incomparable");
}

/// A folder with the report `results/run.ncu-rep`, and in `bin` an `ncu` that runs `script`.
fn with_ncu(script: &str) -> Folder {
    let folder = Folder::new().with("results/run.ncu-rep", b"NVR\0").with("bin/ncu", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(folder.path().join("bin/ncu"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

fn stats_with_ncu(folder: &Folder) -> std::process::Command {
    let mut stats = warplens("stats");
    stats.current_dir(folder.path()).env("PATH", folder.path().join("bin"));
    stats.args(["results", "--table", "counters", "--format", "json"]);
    stats
}

/// It prints the raw page only when asked for that page, in base units and the C locale.
fn exporting_ncu() -> Folder {
    let check = r#"case "$LC_ALL $*" in "C --import "*" --csv --page raw --print-units base") ;; *) exit 1 ;; esac"#;
    with_ncu(&format!("{check}\nprintf %s '{}'", text(RAW)))
}

#[test]
fn a_report_is_exported_by_the_users_ncu() {
    assert_figures(stats_with_ncu(&exporting_ncu()).json()["rows"].as_array().unwrap(), &[]);

    let failing = with_ncu("exit 1");
    assert!(stats_with_ncu(&failing).is_refused().contains("ncu cannot export it"));
    fs::remove_file(failing.path().join("bin/ncu")).unwrap();
    assert!(stats_with_ncu(&failing).is_refused().contains("ncu --import run.ncu-rep"));
}

#[test]
fn a_report_beside_its_export_counts_once_and_needs_no_ncu() {
    let folder = exporting_ncu().with("results/run.csv", text(RAW));
    assert_figures(stats_with_ncu(&folder).json()["rows"].as_array().unwrap(), &[]);
    fs::remove_file(folder.path().join("bin/ncu")).unwrap();
    assert_figures(stats_with_ncu(&folder).json()["rows"].as_array().unwrap(), &[]);
}

#[test]
fn occupancy_on_nvidia() {
    let cases = [
        // A warp takes 3,072 registers, so 21 fit, or 20 in four equal partitions, of 64.
        ("9.0", 128, 94, 0, 0.3125, Some("registers")),
        ("8.0", 256, 32, 0, 1.0, None),
        // With the driver's 1 KiB a block takes 49 KiB of 164, so 3 fit: 24 warps of 64.
        ("8.0", 256, 32, 49_152, 0.375, Some("shared-memory")),
        // An SM takes 16 blocks, which are 16 warps of 48.
        ("8.6", 32, 32, 0, 1.0 / 3.0, Some("blocks")),
    ];
    for (capability, threads, registers, shared_bytes, occupancy, limit) in cases {
        let page = format!(
            "ID,Process ID,Kernel Name,CC,gpu__time_duration.sum,launch__block_size,launch__registers_per_thread,\
             launch__shared_mem_per_block_static,launch__shared_mem_per_block_dynamic\n\
             ,,,,ns,,register/thread,byte/block,byte/block\n\
             0,4100,scale,{capability},1000,{threads},{registers},0,{shared_bytes}\n"
        );
        assert_has(
            &rows("kernels", [file(&page).path()])[0],
            json!({"occupancy": occupancy, "occupancy_limit": limit}),
        );
    }
}

#[test]
fn occupancy_on_cdna() {
    let cases = [
        // Each kind of register has a file of 256, so 4 waves fit of 10.
        ("gfx908", 256, 64, 64, 0, Some(0.4), Some("registers")),
        // Both kinds share a file of 512, so 4 waves fit of 8.
        ("gfx90a", 256, 64, 64, 0, Some(0.5), Some("registers")),
        ("gfx942", 256, 64, 0, 0, Some(1.0), None),
        // 64 KiB hold 2 workgroups and 160 KiB hold 5, each with one wave on every SIMD.
        ("gfx942", 256, 64, 0, 32_768, Some(0.25), Some("shared-memory")),
        ("gfx950", 256, 64, 0, 32_768, Some(0.625), Some("shared-memory")),
        // Two workgroups of 12 waves fit in 32 places.
        ("gfx90a", 768, 32, 0, 0, Some(0.75), Some("blocks")),
        // RDNA has other rules.
        ("gfx1100", 256, 64, 0, 0, None, None),
    ];
    for (target, threads, vector, accumulation, lds_bytes, occupancy, limit) in cases {
        let trace = format!(
            "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,LDS_Block_Size,VGPR_Count,\
             Accum_VGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n\
             KERNEL_DISPATCH,1,1,scale,1,5000,6000,{lds_bytes},{vector},{accumulation},{threads},1,1,768000,1,1\n"
        );
        let agents = format!("Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Name\n1,1,GPU,100,{target}\n");
        let folder = Folder::new().with("4100_kernel_trace.csv", trace).with("4100_agent_info.csv", agents);
        assert_has(&rows("kernels", [folder.path()])[0], json!({"occupancy": occupancy, "occupancy_limit": limit}));
    }
}
