//! `publish` and `prune` on a folder. The browser tests cover the site's pages and the Action.

mod accept;
mod builds;
#[path = "../common/mod.rs"]
mod common;
mod gate;
mod history;
mod labels;
mod links;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use common::{Expect, fixture, warplens};
use serde_json::json;
use tempfile::TempDir;
use warplens_site::page::Location;
use warplens_site::{Curve, Entry, History, INDEX_PATH, Index, Record, history_path, lineage_path, record_path};
use warplens_verdict::Verdict;

/// A site, alone in a temporary folder.
struct Site(TempDir);

impl Site {
    fn new() -> Site {
        Site(TempDir::new().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("site")
    }

    /// `trace` is such as `euler/base-1`.
    fn publish(&self, trace: &str, commit: &str, branch: &str) -> Command {
        let mut command = warplens("publish");
        command.arg(fixture(&format!("nsys/{trace}.sqlite.gz"))).arg("--site").arg(self.path());
        command.args(["--commit", commit, "--branch", branch]);
        command
    }

    /// A constructed PyTorch trace of `steps` steps, each with a kernel of each of `kernels_us`. The gate is 5%.
    fn constructed(&self, steps: u32, kernels_us: &[f64]) -> Command {
        let step_us = kernels_us.iter().sum::<f64>() + 10.0;
        let step = |number: u32| {
            let ts = f64::from(number) * step_us;
            let range = json!({"ph": "X", "cat": "user_annotation", "name": format!("ProfilerStep#{number}"), "pid": 9, "tid": 9, "ts": ts, "dur": step_us});
            let kernel = move |(at, name): (usize, &str)| {
                let start = ts + 5.0 + kernels_us[..at].iter().sum::<f64>();
                json!({"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": start, "dur": kernels_us[at], "args": {"device": 0, "stream": 7}})
            };
            ["weno", "riemann"].into_iter().enumerate().take(kernels_us.len()).map(kernel).chain([range])
        };
        let (file, path) = tempfile::NamedTempFile::new_in(&self.0).unwrap().keep().unwrap();
        serde_json::to_writer(&file, &json!({"traceEvents": (0..steps).flat_map(step).collect::<Vec<_>>()})).unwrap();
        let mut command = warplens("publish");
        command.arg(path).arg("--site").arg(self.path()).arg("--fail-above=5").current_dir(&self.0);
        command
    }

    /// Commit `c1`, `c2` and so on of `main`.
    fn constructed_commit(&self, number: u32, steps: u32, kernels_us: &[f64]) -> Command {
        let mut command = self.constructed(steps, kernels_us);
        command.args([format!("--commit=c{number}"), format!("--parent=c{}", number - 1), "--branch=main".to_owned()]);
        command
    }

    fn prune(&self) -> Command {
        let mut command = warplens("prune");
        command.arg("--site").arg(self.path());
        command
    }

    fn json<T: serde::de::DeserializeOwned>(&self, path: &str) -> T {
        serde_json::from_slice(&fs::read(self.path().join(path)).unwrap()).unwrap()
    }

    fn index(&self) -> Index {
        self.json(INDEX_PATH)
    }

    fn records(&self) -> Vec<Record> {
        self.index().runs.recent.iter().map(|entry| self.json(&record_path(entry.id))).collect()
    }

    fn history(&self, entry: &Entry) -> History {
        self.json(&history_path(entry.series_on("main").id()))
    }

    /// Of the first series.
    fn curves(&self) -> Vec<Curve> {
        let series = self.index().series[0].id();
        let history: History = self.json(&history_path(series));
        history.curves(&history.points.recent, &self.json(&lineage_path(series)))
    }

    /// The paths of a run's pieces.
    fn pieces(&self, record: &Record) -> Vec<PathBuf> {
        let path = |location: &Location| match location {
            Location::Url(path) => self.path().join(path),
            Location::Element(_) => panic!("a site has no elements"),
        };
        record.report.run.iter().map(|piece| path(&piece.location)).collect()
    }

    fn have_timelines(&self) -> Vec<bool> {
        self.records().iter().map(|record| self.pieces(record).iter().all(|path| path.exists())).collect()
    }
}

/// Every file under `folder`, by its path from there.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |path: &Path| (path.strip_prefix(folder).unwrap().to_owned(), fs::read(path).unwrap());
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| read(entry.path())).collect()
}

#[test]
fn a_run_is_compared_with_its_own_case_and_hardware_on_the_base_branch() {
    let site = Site::new();
    let gated = |trace, commit, branch| {
        let mut command = site.publish(trace, commit, branch);
        command.args(["--fail-above", "5", "--base-url", "https://example.org/profiles"]);
        command
    };
    assert!(gated("halo/base-1", "a", "main").succeeds().contains("No baseline yet"));
    site.publish("halo/base-2", "b", "main").succeeds();
    // None of these may become a baseline: a fork's branch that is called main, another branch, case or rank count.
    site.publish("halo/slow-rank0", "c", "main").args(["--pr", "1"]).succeeds();
    site.publish("halo/slow-rank0", "d", "topic").succeeds();
    assert!(gated("halo/slow-rank0", "e", "main").args(["--case", "other"]).succeeds().contains("No baseline yet"));
    let moved = gated("halo/one-rank", "f", "main").outcome();
    assert_eq!(moved.status, Some(3));
    assert!(moved.stdout.contains("1 rank against 2") && moved.stdout.contains("has only run on other hardware"));

    let slow = gated("halo/slow-rank0", "g", "topic").args(["--pr", "2"]).outcome();
    let record = site.records().pop().unwrap();
    assert_eq!((slow.status, record.entry.verdict), (Some(1), Some(Verdict::Regressed)));
    assert_eq!(record.baseline_commits, ["b", "a"]);
    assert!(slow.stdout.contains("**fails the gate of 5%**"));
    assert!(
        slow.stdout.contains(&format!("](https://example.org/profiles/#v=1&run={}&tab=compare&row=", record.entry.id))
    );

    gated("halo/slow-rank0", "h", "fix").args(["--pr", "3", "--base-branch", "topic"]).succeeds();
    let mut own_baseline = gated("halo/base-1", "i", "topic");
    let other_ranks = own_baseline.arg("--baseline").arg(fixture("nsys/halo/one-rank.sqlite.gz")).outcome();
    assert_eq!(other_ranks.status, Some(3));
}

#[test]
fn a_repeat_changes_nothing_and_a_re_run_is_a_new_run() {
    let site = Site::new();
    site.publish("halo/base-1", "a", "main").succeeds();
    let first = site.publish("halo/base-2", "b", "main").succeeds();
    let re_run = site.publish("halo/base-3", "b", "main").succeeds();
    let before = files(&site.path());

    assert_eq!(site.publish("halo/base-2", "b", "main").succeeds(), first);
    assert!(files(&site.path()) == before);
    assert_ne!(re_run, first);
    assert_eq!(site.records()[2].baseline_commits, ["a"]);
}

#[test]
fn eight_jobs_at_once_lose_no_run() {
    let site = Site::new();
    let start = |job: usize| {
        site.publish("halo/base-1", &job.to_string(), "main")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut job in (0..8).map(start).collect::<Vec<_>>() {
        assert!(job.wait().unwrap().success());
    }
    let records = site.records();
    let mut commits: Vec<&str> = records.iter().map(|record| record.entry.commit.as_str()).collect();
    commits.sort_unstable();
    assert_eq!(commits.concat(), "01234567");
    assert_eq!(site.history(&records[0].entry).points.count(), 8);
    assert_eq!(files(&site.path().join("timelines")).len(), 1, "the one profile is stored once");
}

#[test]
fn a_job_killed_while_it_writes_holds_nobody_up() {
    let site = Site::new();
    let mut job = site.publish("halo/base-1", "a", "main").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !site.path().join("viewer").exists() && job.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    job.kill().unwrap();
    job.wait().unwrap();

    fs::write(site.path().join("viewer/.warplens-half"), "written").unwrap();
    site.publish("halo/base-1", "a", "main").succeeds();
    assert_eq!(site.have_timelines(), [true]);
    assert!(files(&site.path()).keys().all(|path| !path.to_string_lossy().contains(".warplens-")));
}

#[test]
fn names_are_neither_paths_nor_markup() {
    let site = Site::new();
    let name = "../../out | `x` @me\n::error::<b>";
    let arguments = ["--case", name, "--base-branch", name];
    site.publish("halo/base-1", "../first", name).args(arguments).succeeds();
    let printed = site.publish("halo/base-2", name, name).args(arguments).succeeds();

    assert!(printed.trim_end().ends_with(r"against 1 run of ``../../out | `x` @me\n::error::<b>``"), "{printed}");
    assert!(
        files(site.0.path()).keys().all(|path| path.starts_with("site") && !path.to_string_lossy().contains("out"))
    );
    assert!(site.publish("halo/base-1", "", "main").is_refused().contains("the commit is empty"));
}

#[test]
fn timelines_expire_oldest_first_and_summaries_stay() {
    let site = Site::new();
    site.publish("halo/base-1", "a", "main").succeeds();
    site.publish("halo/base-2", "b", "main").succeeds();
    site.publish("halo/base-3", "c", "topic").succeeds();
    site.publish("halo/base-4", "d", "topic").succeeds();
    let timelines: u64 = files(&site.path().join("timelines")).values().map(|bytes| bytes.len() as u64).sum();
    let budget = site.index().kept_bytes + timelines * 6 / 10;

    assert!(site.prune().succeeds().starts_with("0 timelines expired"));
    assert!(site.prune().args(["--max-size", &budget.to_string()]).succeeds().starts_with("2 timelines expired"));
    assert_eq!(site.have_timelines(), [false, true, false, true], "the base branch's latest goes last");
    site.prune().args(["--keep-days", "0"]).succeeds();
    assert_eq!(site.have_timelines(), [false, true, false, false]);

    // Room for what is kept of a large run and for two small timelines, which is too little for the large one.
    let trial = Site::new();
    trial.publish("halo/base-1", "a", "main").succeeds();
    let before = trial.index().kept_bytes;
    trial.publish("euler-mpi/one-file", "large", "topic").succeeds();
    let room = site.index().kept_bytes + (trial.index().kept_bytes - before) + timelines / 2;
    let large = site.publish("euler-mpi/one-file", "large", "topic").args(["--max-size", &room.to_string()]).outcome();
    assert!(large.stderr.contains("1 timeline expired"), "{}", large.stderr);
    assert_eq!(site.have_timelines(), [false, true, false, false, false], "one that cannot fit pushes no other out");

    // The budget is remembered. Runs without a timeline still serve as baselines.
    site.prune().args(["--max-size", "1kB"]).succeeds();
    let later = site.publish("halo/slow-rank0", "e", "main").outcome();
    assert!(later.stdout.contains("against 2 runs") && later.stderr.contains("they stay, so that links keep working"));
    assert_eq!(site.have_timelines(), [false; 6]);
    assert!(site.records().iter().all(|record| site.pieces(record)[..2].iter().all(|path| path.exists())));
}

#[test]
fn baselines_are_summarised_again_for_another_step() {
    let site = Site::new();
    site.publish("euler/base-1", "a", "main").succeeds();
    site.publish("euler/base-2", "b", "main").args(["--step", "TIMESTEP-SUBSTEP"]).succeeds();
    let change = site.records()[1].entry.gpu.unwrap().change.unwrap();
    assert!(change.abs() < 0.03, "{change}");
}

#[test]
fn damage_is_named_and_nothing_is_lost() {
    let site = Site::new();
    assert!(site.prune().is_refused().contains("is not a site"));
    assert!(site.publish("halo/absent", "a", "main").is_refused().contains("absent.sqlite.gz"));
    assert!(!site.path().exists());
    site.publish("halo/base-1", "a", "main").succeeds();
    site.publish("halo/base-2", "b", "main").succeeds();

    fs::write(&site.pieces(&site.records()[1])[1], "damaged").unwrap();
    let outcome = site.publish("halo/base-3", "c", "main").outcome();
    assert!(outcome.stderr.contains("the run of b is no baseline") && outcome.stdout.contains("against 1 run of"));

    fs::write(site.path().join(INDEX_PATH), "<<<<<<< HEAD").unwrap();
    let before = files(&site.path());
    assert!(site.publish("halo/base-4", "d", "main").is_refused().contains("warplens.json is damaged"));
    assert!(files(&site.path()) == before);
    fs::remove_file(site.path().join(INDEX_PATH)).unwrap();
    assert!(site.publish("halo/base-4", "d", "main").is_refused().contains("index.html is not a page of warplens"));
}

fn copy_of(stored: &str) -> Site {
    let site = Site::new();
    for (path, bytes) in files(&fixture(stored)) {
        fs::create_dir_all(site.path().join(&path).parent().unwrap()).unwrap();
        fs::write(site.path().join(path), bytes).unwrap();
    }
    site
}

#[test]
fn a_site_with_an_accepted_slowdown_takes_new_runs_and_shows_no_shift_of_method() {
    let site = copy_of("compat/site-ddbdcbb");
    for commit in ["later", "latest"] {
        site.publish("euler/spill", commit, "main").args(["--case", "euler", "--fail-above", "5"]).succeeds();
    }
    let record = site.records().pop().unwrap();
    assert_eq!(record.entry.verdict, Some(Verdict::Unchanged));

    let history = site.history(&record.entry);
    let curves = history.curves(&history.points.recent, &Default::default());
    let step = curves.iter().find(|curve| curve.track.title == "Time per step").unwrap();
    assert_eq!(step.samples.len(), 5);
    for stretch in curves.iter().flat_map(|curve| &curve.trend.stretches) {
        assert!(stretch.shift.is_none() || stretch.points.start < 3, "{stretch:?}");
    }
}

#[test]
fn the_first_release_s_site_takes_new_runs() {
    let (site, promised) = (copy_of("compat/site"), files(&fixture("compat/site")));
    let outcome = site.publish("euler/spill", "later", "main").args(["--case", "euler"]).outcome();

    let record = site.records().pop().unwrap();
    assert_eq!(
        (record.entry.verdict, record.baseline_commits.len()),
        (Some(Verdict::Regressed), 2),
        "{}",
        outcome.stderr
    );
    let history = site.history(&record.entry);
    let curves = site.curves();
    let weno = curves.iter().find(|curve| curve.track.title == "s_weno:833").unwrap();
    assert_eq!((weno.samples.len(), weno.titles().last()), (3, Some("s_weno:821")));
    let now = files(&site.path());
    let changed: Vec<_> = promised.iter().filter(|&(path, bytes)| now[path] != *bytes).map(|(path, _)| path).collect();
    assert_eq!(changed, [Path::new(&history_path(history.series.id())), Path::new(INDEX_PATH)]);
}

#[test]
fn a_size_without_a_unit_and_an_address_without_a_scheme_are_refused() {
    let site = Site::new();
    assert!(site.prune().args(["--max-size", "200"]).is_refused().contains("such as 200MB"));
    for url in ["", "example.org/profiles"] {
        assert!(
            site.publish("halo/base-1", "a", "main").args(["--base-url", url]).is_refused().contains("whole address")
        );
    }
}
