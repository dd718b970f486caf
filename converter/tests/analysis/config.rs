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
    assert!(with_config("host_floor_percent = 60").0.json()["whole"]["band"].as_f64() >= Some(0.6));
    let notes = with_config("ignore = ['s_rusanov:1127']").0.json()["notes"].to_string();
    assert!(notes.contains("The rules ignore s_rusanov:1127"), "{notes}");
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
fn stored_thresholds_apply_from_the_baseline_alone_and_yield_to_the_users() {
    let (_, folder) = with_config("device_floor_percent = 12");
    let [run, baseline] = ["riemann10", "base-1"].map(|name| {
        let (trace, stored) = (recorded(&format!("euler/{name}")), folder.path().join(format!("{name}.wlp")));
        warplens("convert").arg(&trace).arg("-o").arg(&stored).current_dir(folder.path()).succeeds();
        [trace, stored]
    });
    let empty = folder.path().join("empty.toml");
    std::fs::write(&empty, "").unwrap();

    let diff = |run, baseline| {
        let mut command = warplens("diff");
        command.arg(run).arg("--baseline").arg(baseline).args(["--format", "json"]);
        command
    };
    assert_eq!(diff(&run[1], &baseline[0]).json()["verdict"], "regressed");
    assert_eq!(diff(&run[0], &baseline[1]).json()["verdict"], "unchanged");
    assert_eq!(diff(&run[1], &baseline[1]).arg("--config").arg(empty).json()["verdict"], "regressed");
}
