//! Hardware counter results. Every layout under `fixtures/counters/` describes the same three launches.

mod beside_trace;
mod compared;
mod layouts;
mod ncu_report;
mod occupancy;
mod stored;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::{Expect, fixture, row, rows, warplens};
use crate::harness::{Folder, text};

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
