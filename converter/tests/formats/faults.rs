//! What is whole is kept and the rest is counted, or the file is refused with the cause.

use crate::harness::{Folder, counted, database, files, gzipped, kernels, text};

const KERNELS_CSV: &str = "rocm/rocprofv3-csv-6/kernel_trace.csv";

fn only_file(case: &str) -> Vec<u8> {
    files(case).remove(0).1
}

fn refusals<const N: usize>(cases: [(&str, Vec<u8>); N]) -> String {
    cases.into_iter().map(|(name, bytes)| Folder::new().with(name, bytes).refusal(name)).collect()
}

#[test]
fn malformed_files_get_the_file_the_line_and_the_cause() {
    let csv = |from: &str, to: &str| text(KERNELS_CSV).replacen(from, to, 1).into_bytes();
    let json = |from: &str, to: &str| text("rocm/rocprofv3-json/results.json").replacen(from, to, 1).into_bytes();
    let (rocpd, perfetto) = (only_file("rocm/rocpd"), only_file("rocm/rocprofv3-perfetto"));
    let overwritten = |mut bytes: Vec<u8>, range: std::ops::Range<usize>| {
        bytes[range].fill(0xff);
        bytes
    };
    insta::assert_snapshot!(refusals([
        ("letters.csv", csv("5000110000", "50001x0000")),
        ("rounded.csv", csv("5000110000", "5.00011E+15")),
        ("short-row.csv", csv(",5000140000", "")),
        ("long-row.csv", csv(",5000140000", ",5000140000,7")),
        ("open-quote.csv", csv("int)\"", "int)")),
        ("no-end.csv", csv("End_Timestamp", "Finish")),
        ("no-times.csv", b"Index,KernelName,gpu-id,grd\n0,scale,0,64\n".to_vec()),
        ("header-only.csv", text(KERNELS_CSV).lines().next().unwrap().into()),
        ("utf-16.csv", format!("\u{feff}{}", text(KERNELS_CSV)).encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("wrong-type.json", json("5000110000", "\"soon\"")),
        ("no-comma.json", json("}},\n  {\"size\"", "}}\n  {\"size\"")),
        ("two-values.json", text("chrome/plain/trace.json").repeat(2).into_bytes()),
        ("bad-number.log", text("totals/acc-time/job.log").replace("2,400,000", "many").into_bytes()),
        ("cut.db", rocpd[..rocpd.len() / 2].to_vec()),
        ("damaged.db", overwritten(rocpd.clone(), 1024..rocpd.len())),
        ("future.db", database("CREATE TABLE rocpd_kernel_dispatch_a (id, start_id, end_id);")),
        ("other.db", database("CREATE TABLE recipes (name);")),
        ("damaged.pftrace", overwritten(perfetto, 400..500)),
        ("damaged.csv.gz", overwritten(gzipped(text(KERNELS_CSV).as_bytes()), 20..60)),
        ("traces.zip", b"PK\x03\x04".to_vec()),
        ("empty", Vec::new()),
    ]));
}

#[test]
fn a_cut_off_file_gives_its_whole_records() {
    for case in ["rocm/rocprof-csv", "rocm/rocprofv3-json", "rocm/rocprofv3-perfetto", "chrome/kineto-nvidia"] {
        let bytes = only_file(case);
        let third_kernel = match case {
            "rocm/rocprofv3-json" => memchr::memmem::find(&bytes, b"5000141000"),
            _ => memchr::memmem::rfind(&bytes, b"flux(double"),
        };
        let profile = Folder::new().with("trace", &bytes[..third_kernel.unwrap() + 3]).profile();
        let totals: Vec<u64> = kernels(&profile).iter().map(|&(.., total_ns)| total_ns).collect();
        assert_eq!((totals, counted(&profile, "cut off")), (vec![20_000, 30_000], Some(1)), "{case}");
    }
}

#[test]
fn a_process_id_that_is_cut_short_makes_no_rank() {
    let whole = text("rocm/roctracer/4100_hcc_ops_trace.txt");
    for (missing, events, cut_off) in [(1, 4, None), (3, 3, Some(1)), (6, 3, Some(1))] {
        let profile = Folder::new().with("ops.txt", &whole[..whole.len() - missing]).profile();
        assert_eq!((profile.parts.len(), profile.event_count(), counted(&profile, "cut off")), (1, events, cut_off));
    }
}

#[test]
fn a_cut_off_gzip_stream_is_noticed_between_records_too() {
    let bytes = gzipped(text(KERNELS_CSV).as_bytes());
    let profile = Folder::new().with("trace.gz", &bytes[..bytes.len() - 4]).profile();
    assert_eq!((profile.event_count(), counted(&profile, "gzipped files are cut off")), (3, Some(1)));
}

#[test]
fn impossible_and_missing_times_are_counted() {
    let edited = text(KERNELS_CSV).replace("5000061000", "5000000001").replace("5000110000", "");
    let profile = Folder::new().with("trace.csv", edited).profile();
    assert_eq!(profile.event_count(), 1);
    assert_eq!((counted(&profile, "end before they start"), counted(&profile, "without a start")), (Some(1), Some(1)));
}

#[test]
fn ids_that_name_nothing_keep_their_time() {
    let sql = text("rocm/rocpd/results.db.sql")
        + "DELETE FROM rocpd_info_kernel_symbol_a1b2 WHERE id = 1; DELETE FROM rocpd_event_a1b2; DELETE FROM rocpd_string_a1b2;";
    let profile = Folder::new().with("results.db", database(&sql)).profile();
    assert_eq!(profile.event_count(), Folder::of("rocm/rocpd").profile().event_count());
    assert!(kernels(&profile).contains(&("unknown kernel".to_owned(), 2, 42_000)));
    assert_eq!((counted(&profile, "`unknown kernel`"), counted(&profile, "`unknown`")), (Some(2), Some(9)));
}

#[test]
fn kernels_that_no_range_can_claim_are_explained() {
    let unlinked = text(KERNELS_CSV).replace("\",3,", "\",31,").replace("\",6,", "\",32,");
    let warnings = Folder::of("rocm/rocprofv3-csv-6").with("kernel_trace.csv", unlinked).warnings();
    assert!(warnings.contains("ranges have no GPU time"), "{warnings}");
}

#[test]
fn invalid_utf8_is_replaced_and_counted() {
    for case in ["rocm/rocprof-csv", "rocm/rocprofv3-json", "rocm/rocprofv3-perfetto", "rocm/rpd", "chrome/kineto-amd"]
    {
        let mut bytes = only_file(case);
        memchr::memmem::find_iter(&bytes.clone(), b"s_weno").for_each(|at| bytes[at] = 0xff);
        let profile = Folder::new().with("trace", bytes).profile();
        assert_eq!(kernels(&profile)[1], ("\u{fffd}_weno$m_weno_$ck_L597_13".to_owned(), 1, 30_000), "{case}");
        assert_eq!(counted(&profile, "UTF-8"), Some(1), "{case}");
    }
}

#[test]
fn omnitraces_stray_zero_is_no_fault() {
    let bytes = [&only_file("rocm/rocprofv3-perfetto")[..], b"\0\x0a\x02\x50\x01"].concat();
    assert_eq!(Folder::new().with("trace", bytes).dump(), Folder::of("rocm/rocprofv3-perfetto").dump());
}

#[test]
fn ranges_may_nest_ten_thousand_deep() {
    let line = |time: u64, record: &str| format!("{} 1:1 {record}\n", 5_000_000_000 + time);
    let log: String =
        (0..20_000).map(|time| line(time, if time < 10_000 { "1:0:\"deeper\"" } else { "2:0:\"\"" })).collect();
    assert_eq!(Folder::new().with("roctx_trace.txt", log).profile().event_count(), 10_000);
}

#[test]
fn unlabelled_ranks_that_print_at_once_are_noticed() {
    let mixed: String =
        text("totals/acc-time-labelled/job.log").lines().map(|line| format!("{}\n", &line[3..])).collect();
    assert!(counted(&Folder::new().with("job.log", mixed).profile(), "printed at once").is_some());
}

#[test]
fn a_kernel_without_its_call_belongs_to_the_traced_process() {
    let events = r#"[{"ph": "X", "cat": "user_annotation", "name": "step", "pid": 41, "tid": 41, "ts": 1, "dur": 9},
                     {"ph": "X", "cat": "kernel", "name": "scale", "pid": 0, "tid": 7, "ts": 2, "dur": 3}]"#;
    let profile = Folder::new().with("trace.json", events).profile();
    assert_eq!(profile.parts.iter().map(|part| (part.process.pid, part.event_count())).collect::<Vec<_>>(), [(41, 2)]);
}
