use std::process::Command;

use tempfile::TempDir;

use crate::common::{Expect, warplens};
use crate::diff::diff;
use crate::recorded;

/// `euler/riemann10` against a baseline, in a folder that has `config` as its `warplens.toml`.
fn with_config(config: &str) -> (Command, TempDir) {
    let (mut command, folder) = (diff("euler/riemann10", 1), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("warplens.toml"), config).unwrap();
    command.current_dir(folder.path()).args(["--format", "json"]);
    (command, folder)
}

#[test]
fn thresholds_and_ignored_rows_change_the_verdict() {
    let configs = [
        "device_floor_percent = 12",
        "min_share_percent = 50.0",
        "ignore = ['s_rusanov:*']",
        "\u{feff}ignore = ['*_s_rusanov']\r\n",
    ];
    for config in configs {
        assert_eq!(with_config(config).0.json()["verdict"], "unchanged", "{config}");
    }
    assert_eq!(with_config("host_floor_percent = 1").0.json()["step"]["verdict"], "improved");
}

#[test]
fn a_flag_overrides_the_files_step() {
    let (mut command, _folder) = with_config("step = 'COMPUTE-RHS'");
    assert_eq!(command.json()["step"]["name"], "COMPUTE-RHS");
    assert_eq!(command.args(["--step", "TIMESTEP"]).json()["step"]["name"], "TIMESTEP");
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let refusal = |config| with_config(config).0.is_refused();
    assert!(
        refusal("\nstpe = 'x'")
            .starts_with("warplens: warplens.toml: line 2: unknown field `stpe`, expected one of `step`")
    );
    assert_eq!(
        refusal("host_floor_percent = -1"),
        "warplens: warplens.toml: line 1: a percentage is a number of 0 or more\n"
    );
    assert!(
        diff("euler/riemann10", 1)
            .args(["--config", "absent.toml"])
            .is_refused()
            .starts_with("warplens: absent.toml: No such file")
    );
}

#[test]
fn thresholds_stay_with_a_converted_run_until_others_are_set() {
    let (_, folder) = with_config("device_floor_percent = 12");
    let (stored, other) = (folder.path().join("run.wlp"), folder.path().join("other.toml"));
    warplens("convert").arg(recorded("euler/riemann10")).arg("-o").arg(&stored).current_dir(folder.path()).succeeds();
    std::fs::write(&other, "min_step_share_percent = 10").unwrap();

    let mut command = warplens("diff");
    command.arg(stored).arg("--baseline").arg(recorded("euler/base-1")).args(["--format", "json", "--fail-above", "5"]);
    assert_eq!(command.json()["verdict"], "unchanged");
    assert_eq!(command.arg("--config").arg(other).json()["verdict"], "regressed", "but the gate passes");
}
