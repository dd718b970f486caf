//! An .ncu-rep, which the user's `ncu` exports.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{RAW, assert_figures};
use crate::common::{Expect, warplens};
use crate::harness::{Folder, text};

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
