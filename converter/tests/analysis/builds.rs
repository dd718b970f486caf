//! Build logs, against the figures that the vendors' tools read from the binaries.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::common::{Expect, fixture, rows, warplens};
use crate::recorded;

pub fn log(name: &str) -> PathBuf {
    fixture(&format!("builds/{name}.log"))
}

fn resources(log: PathBuf) -> Vec<Value> {
    rows("resources", [log, "--top=1000".into()])
}

#[test]
fn each_kernel_has_the_figures_of_its_binary() {
    let mut reader = csv::Reader::from_path(fixture("builds/expected.csv")).unwrap();
    let mut found: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for expected in reader.deserialize::<BTreeMap<String, String>>().map(Result::unwrap) {
        let file = &expected["file"];
        let rows = found.entry(file.clone()).or_insert_with(|| resources(fixture(&format!("builds/{file}"))));
        let is_same = |row: &&Value| {
            row["mangled_name"] == expected["kernel"]
                && (row["architecture"].is_null() || row["architecture"] == expected["architecture"])
        };
        let fields = ["registers", "spill_store_bytes", "spill_load_bytes", "stack_bytes", "shared_bytes"];
        let agrees = |row: &Value| {
            fields.iter().all(|&field| expected[field].parse().ok().is_none_or(|it: u64| row[field] == it))
        };
        let is_left_out = file.contains("torn") && !rows.iter().any(|row| is_same(&row));
        assert!(is_left_out || rows.iter().filter(is_same).any(agrees), "{expected:?}");
    }
}

#[test]
fn torn_records_are_counted() {
    for name in ["make-j-torn-ptxas", "make-j-torn-clang"] {
        assert!(warplens("stats").arg(log(name)).outcome().stderr.contains("were left out"), "{name}");
    }
}

#[test]
fn a_log_saved_on_windows_or_in_colour_gives_the_same_rows() {
    let folder = tempfile::tempdir().unwrap();
    let text = fs::read_to_string(log("templates-after")).unwrap();
    let resaved = folder.path().join("build.txt");
    fs::write(
        &resaved,
        format!("\u{feff}{}", text.replace('\n', "\r\n").replace("ptxas info", "\x1b[1mptxas\x1b[0m info")),
    )
    .unwrap();
    assert_eq!(resources(resaved), resources(log("templates-after")));
}

#[test]
fn nothing_else_of_a_log_is_stored() {
    let folder = tempfile::tempdir().unwrap();
    let [noisy, with, without] = ["build.log", "with.wlp", "without.wlp"].map(|name| folder.path().join(name));
    let text = fs::read_to_string(log("euler-base")).unwrap();
    fs::write(&noisy, format!("export TOKEN=canary\n{text}ptxas info    : /home/canary/a.cu\n")).unwrap();
    for (log, output) in [(noisy, &with), (log("euler-base"), &without)] {
        warplens("convert").arg(recorded("euler/base-1")).arg("--build-log").arg(log).arg("-o").arg(output).succeeds();
    }
    assert!(fs::read(&with).unwrap() == fs::read(without).unwrap());
    assert_eq!(resources(with).len(), resources(log("euler-base")).len());
}
