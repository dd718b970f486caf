use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Project;
use crate::common::{Expect, fixture, warplens};

#[test]
fn it_judges_the_working_folder_as_it_is_and_leaves_the_checkout_alone() {
    let project = Project::new([10_000]);
    project.write("step", 11_000);
    project.git("add step");
    project.write("step", 14_000);
    let before = project.state();
    // As in a hook, where git would otherwise reset this very index.
    let mut command = project.run("measure", 1);
    command.env("GIT_INDEX_FILE", project.path().join(".git/index"));
    let outcome = command.args(["--base", "HEAD", "--fail-above", "5", "--format", "json"]).outcome();

    let result: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!((outcome.status, &result["verdict"]), (Some(1), &"regressed".into()), "{}", outcome.stderr);
    let (rounds, recordings) = (result["rounds"].as_u64().unwrap(), project.log("recordings"));
    assert!(
        rounds < 8 && result["whole"]["low"].as_f64() > Some(0.05) && outcome.stderr.contains("round 3 of at most 12")
    );
    let is_base: Vec<bool> = recordings.iter().map(|folder| folder.contains(".git")).collect();
    assert_eq!((is_base.len() as u64, &is_base[..6]), (2 * rounds, &[true, false, false, true, true, false][..]));
    assert_eq!((project.state(), project.log("builds").len()), (before, 2));
}

#[test]
fn kept_rounds_outlive_a_failure_and_can_be_published() {
    let project = Project::new([10_000, 20_000]);
    let record = r#"test "$(cat "$LOG" | wc -l)" -lt 7 || { echo 'srun: job cancelled'; exit 9; }; sh "$RECORD""#;
    let [keep, site, page] = ["kept", "site", "report.html"].map(|name| project.0.path().join(name));
    let measure = |base: &str| {
        let mut command = project.run_with("measure", 1);
        command.args(["--base", base, "--build", "cp step solver", "--record", record, "--keep"]).arg(&keep);
        command
    };
    let said = measure("HEAD").args(["--fail-above", "0.1"]).is_refused();
    assert!(said.contains("| srun: job cancelled") && said.contains("exit status: 9"), "{said}");
    assert_eq!([keep.join("round-03/base/run.json"), keep.join("round-04")].map(|path| path.exists()), [true, false]);
    assert!(measure("HEAD").is_refused().contains("holds rounds already"));

    std::fs::remove_dir_all(&keep).unwrap();
    assert!(measure("HEAD~").args(["--max-rounds", "3", "-o"]).arg(&page).succeeds().starts_with("regressed"));
    let mut publish = warplens("publish");
    publish
        .args(["--commit=a", "--branch=topic", "--pr=1", "--fail-above=5", "--rounds"])
        .arg(&keep)
        .arg("--site")
        .arg(site);
    let outcome = publish.outcome();
    assert!(outcome.status == Some(1) && outcome.stdout.contains("against its base in 3 rounds") && page.exists());
}

#[test]
fn a_failed_build_and_an_empty_recording_are_errors_with_the_last_lines() {
    let project = Project::new([0, 10_000]);
    let before = project.state();
    let said = project.run("measure", 1).args(["--base", "HEAD~"]).is_refused();
    assert!(said.contains("| step: no such number") && said.contains("cannot build"), "{said}");
    for (record, cause) in
        [("echo no GPU", "wrote nothing into"), (r#"echo no GPU; echo '[]' >"$WARPLENS_OUT/a.json""#, "cannot record")]
    {
        let said = project.run_with("measure", 1).args(["--base", "HEAD", "--record", record]).is_refused();
        assert!(said.contains("| no GPU") && said.contains(cause), "{said}");
    }
    assert!(project.run("measure", 1).args(["--base", "absent"]).is_refused().contains("has no commit absent"));
    assert_eq!(project.state(), before);
}

#[test]
fn the_base_has_its_own_version_of_each_submodule() {
    let (library, project) = (Project::new([10_000]), Project::new([1]));
    project.git(&format!("submodule --quiet add {} library", library.path().display()));
    project.commit(1);
    project.write("library/step", 15_000);
    project.git("-C library commit --quiet --all --message=Slower");
    project.commit(1);
    drop(library);

    let before = (project.state(), project.git("-C library worktree list"));
    let mut command = project.run_with("measure", 1);
    command.args(["--base", "HEAD~", "--build", "cp library/step solver", "--record", r#"sh "$RECORD""#]);
    assert!(command.succeeds().starts_with("regressed"));
    assert_eq!((project.state(), project.git("-C library worktree list")), before);
}

#[test]
fn ctrl_c_stops_the_command_with_its_children_and_removes_the_worktree() {
    let project = Project::new([10_000]);
    let before = project.state();
    let mut command = project.run_with("measure", 1);
    command.args(["--base", "HEAD", "--record", r#"sleep 600 & echo $! >"$LOG"; wait"#]);
    let mut measure = command.stderr(Stdio::null()).spawn().unwrap();
    while project.log("recordings").is_empty() {
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", measure.id())]).succeeds();

    assert_eq!((measure.wait().unwrap().code(), project.state()), (Some(130), before));
    let sleeper = std::fs::read_to_string(format!("/proc/{}/stat", project.log("recordings")[0]));
    assert!(sleeper.as_ref().map_or(true, |status| status.contains(") Z ")), "{sleeper:?}");
}

/// Real recordings of one MPI program, alone and beside six busy processes.
#[test]
fn a_really_busy_machine_is_told_from_slower_code() {
    let trace = |name: &str| fixture(&format!("nsys/busy/{name}.sqlite.gz"));
    let diff = |run: &str, baseline: &str| {
        warplens("diff").arg(trace(run)).arg("--baseline").arg(trace(baseline)).args(["--format", "json"]).json()
    };
    for (run, baseline) in [("busy", "alone"), ("alone", "busy")] {
        let result = diff(run, baseline);
        assert!(
            ["unchanged", "incomparable"].contains(&result["verdict"].as_str().unwrap()) && result["cpu_time"] == true
        );
    }
    assert_eq!(diff("slower-alone", "busy")["verdict"], "regressed");
    assert_eq!(diff("slower-busy", "alone")["verdict"], "regressed");
    assert_eq!(diff("slower-busy", "busy")["verdict"], "regressed");
    assert_eq!(diff("sleeps-alone", "alone")["cpu_time"], false);

    let kinds = |name| crate::common::rows("findings", [trace(name)]).first().map(|finding| finding["kind"].clone());
    assert_eq!(kinds("busy").unwrap(), "busy-machine");
    assert!(["alone", "sleeps-alone"].map(kinds).iter().flatten().all(|kind| kind != "busy-machine"));
}
