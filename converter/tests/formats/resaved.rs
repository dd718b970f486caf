//! Files as people, editors and spreadsheets save them give the same profile.

use serde_json::Value;

use crate::common::{Expect, warplens};
use crate::harness::{Folder, files, kernels, text};

fn edited(case: &str, edit: impl Fn(&str) -> String) -> Folder {
    let edit =
        |folder: Folder, (name, bytes): (String, Vec<u8>)| folder.with(&name, edit(str::from_utf8(&bytes).unwrap()));
    files(case).into_iter().fold(Folder::new(), edit)
}

/// Writes the CSV again with another separator, with quotes only where needed, and with its columns reversed.
fn rearranged(text: &str, separator: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    for record in csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).records() {
        writer.write_record(record.unwrap().iter().rev()).unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn csv() {
    let edits: [fn(&str) -> String; 9] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', "\n\n,,,\n"),
        |text| text.replace('\n', ",,\n"),
        |text| format!("sep=,\nMy run\n{}", text.trim_end()),
        |text| rearranged(text, b','),
        |text| rearranged(text, b';'),
        |text| rearranged(text, b'\t'),
    ];
    for case in ["rocm/rocprofv3-csv", "rocm/rocprofv2-csv", "totals/nsys"] {
        let expected = Folder::of(case).dump();
        for (index, edit) in edits.iter().enumerate() {
            assert_eq!(edited(case, edit).dump(), expected, "edit {index} of {case}");
        }
    }
}

#[test]
fn json() {
    let edits: [fn(&str) -> String; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| {
            let mut value: Value = serde_json::from_str(text).unwrap();
            value.sort_all_objects();
            serde_json::to_string_pretty(&value).unwrap()
        },
    ];
    for case in ["rocm/rocprofv3-json", "rocm/rocprof-json", "chrome/kineto-amd"] {
        for edit in edits {
            assert_eq!(edited(case, edit).dump(), Folder::of(case).dump(), "{case}");
        }
    }
}

#[test]
fn a_log_with_timestamps_or_labels() {
    let expected = kernels(&Folder::of("totals/acc-time").profile());
    for prefix in ["2026-03-01T10:15:30.1234567Z ", "[0] ", "[1,0]<stderr>:"] {
        let prefixed =
            edited("totals/acc-time", |text| text.lines().map(|line| format!("{prefix}{line}\r\n")).collect());
        assert_eq!(kernels(&prefixed.profile()), expected, "{prefix}");
    }
}

#[test]
fn quotes_and_line_breaks_in_a_name_survive_escaped_or_not() {
    let original = text("rocm/rocprof-csv/results.csv");
    for name in [r#"say "hi", twice"#, r#""quoted" first"#, "two\nlines"] {
        for written in [name.to_owned(), name.replace('"', r#""""#)] {
            let folder =
                Folder::new().with("results.csv", original.replace("flux(double*, int) [clone .kd]", &written));
            assert!(kernels(&folder.profile()).contains(&(name.to_owned(), 2, 42_000)), "{written}");
        }
    }
}

/// Long arrays are cut into pieces by a guess, which these names are made to mislead.
#[test]
fn a_long_json_array_gives_the_same_bytes_on_any_number_of_threads() {
    let event = |index: u64| {
        let decoys = r#"{"ph":1},"#.repeat(index as usize % 7 * 10);
        format!(r#"{{"ph":"X","cat":"kernel","name":"k","ts":{},"dur":{index},"more":[{decoys}0]}}"#, index * 20_000)
    };
    let events: Vec<String> = (1..=15_000).map(event).collect();
    let folder = Folder::new().with("trace.json", format!("[{}]", events.join(",")));
    assert_eq!(kernels(&folder.profile()), [("k".to_owned(), 15_000, 1_000 * 15_000 * 15_001 / 2)]);

    let [one, many] = ["1", "5"].map(|threads| {
        let mut convert = warplens("convert");
        convert
            .current_dir(folder.path())
            .env("RAYON_NUM_THREADS", threads)
            .args(["trace.json", "-o", "run.wlp"])
            .succeeds();
        std::fs::read(folder.path().join("run.wlp")).unwrap()
    });
    assert!(one == many);
}

#[test]
fn a_row_of_totals_does_not_count_again() {
    let rows = [
        ("rocm/rocprof-csv/results.csv", "Total,,,,,,,,,,,,,1,9\n"),
        ("totals/rocprof/results.stats.csv", "Total,3,72000,,100\n"),
    ];
    for (path, row) in rows {
        let profile = Folder::new().with("results.csv", text(path) + row).profile();
        assert_eq!(kernels(&profile), kernels(&Folder::of("rocm/rocprof-csv").profile()), "{path}");
    }
}
