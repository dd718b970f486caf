//! What only a store in memory can show: every point at which a job can die, and every file that it reads.

mod order;

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use warplens_analysis::{Options, analyse};
use warplens_profile::{Detail, ProfileBuilder, wlp};
use warplens_site::page::Location;
use warplens_site::{Commit, History, Index, Lineage, Record, history_path, lineage_path, record_path};

use super::*;
use crate::{Run, Settings};

#[derive(Clone, Default)]
struct Memory {
    files: BTreeMap<String, Vec<u8>>,
    reads: RefCell<Vec<String>>,
    /// The job dies at the change after these.
    changes_left: Option<usize>,
    /// Until a file is removed.
    is_full: bool,
}

impl Memory {
    fn change(&mut self) -> Result<()> {
        ensure!(self.changes_left != Some(0), "killed");
        self.changes_left = self.changes_left.map(|left| left - 1);
        Ok(())
    }

    fn publish(&mut self, publication: &Publication) -> Result<Id> {
        Ok(Site::open(self)?.publish(publication)?.0)
    }

    fn json<T: DeserializeOwned>(&self, path: &str) -> T {
        serde_json::from_slice(&self.files[path]).unwrap()
    }

    /// The runs of the index and of the history, having checked that all their files are there.
    fn runs(&self) -> [Vec<Id>; 2] {
        let index: Index = if self.contains(PAGE_PATH) { self.json(INDEX_PATH) } else { Index::default() };
        let older = (0..index.runs.pages).flat_map(|page| self.json::<Vec<Entry>>(&index_page_path(page)));
        let listed = older.chain(index.runs.recent).map(|entry| entry.id).collect();
        let histories = index.series.iter().map(|series| self.json::<History>(&history_path(series.id())));
        let runs: [Vec<Id>; 2] =
            [listed, histories.flat_map(|history| history.points.recent).map(|point| point.run).collect()];
        for &run in runs.iter().flatten() {
            let Record { report, blank_page, .. } = self.json(&record_path(run));
            for piece in [Some(report.run), report.comparison, report.baseline].into_iter().flatten().flatten() {
                let Location::Url(path) = piece.location else { panic!("a site has no elements") };
                assert_eq!(self.files[&path].len() as u64, piece.length);
            }
            assert!(self.contains(&blank_page) && report::viewer_files().iter().all(|file| self.contains(&file.path)));
        }
        runs
    }
}

impl Store for Memory {
    fn describe(&self, path: &str) -> String {
        path.to_owned()
    }

    fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.reads.borrow_mut().push(path.to_owned());
        Ok(self.files.get(path).cloned())
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        ensure!(!self.is_full, "no storage space");
        self.change()?;
        self.files.insert(path.to_owned(), bytes.to_vec());
        Ok(())
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        self.change()?;
        self.files.remove(path);
        self.is_full = false;
        Ok(())
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.files.keys().filter(|path| path.starts_with(folder)).cloned().collect())
    }
}

/// A constructed run of ten steps on `main`, different for each `number`.
fn publication(number: i64) -> Publication {
    with_step(number, 1_000_000)
}

fn with_step(number: i64, step_ns: i64) -> Publication {
    let mut builder = ProfileBuilder::default();
    let process = builder.process(1);
    let (thread, step) = (process.thread(1), process.label("TIMESTEP", Detail::RANGE));
    for start in (0..10).map(|index| index * step_ns) {
        process.push(thread, step, start, start + step_ns - 10_000 + number, None);
    }
    let profile = builder.finish();
    let figures = analyse(&profile.clone().into_lazy_parts(), &Options::default()).unwrap().encode();
    let settings = Settings::default();
    let [branch, base_branch, case] = ["main", "main", "shock-tube nvhpc-25.3 openacc"].map(str::to_owned);
    Publication {
        labels: Labels {
            commit: format!("{number:040x}"),
            parent: None,
            follows_gap: false,
            time: None,
            branch,
            pr: None,
            case,
            base_branch,
        },
        candidate: Run::from_wlp(wlp::write(&profile, &figures), &settings).unwrap().into(),
        baselines: Vec::new(),
        merges: Merges::default(),
        settings,
    }
}

/// Publishes 20 runs, then lists copies of the last until the site has `runs`.
fn site_of(runs: u64) -> Memory {
    let mut memory = Memory::default();
    for number in 0..20 {
        memory.publish(&publication(number)).unwrap();
    }
    let mut site = Site::open(&mut memory).unwrap();
    let last = site.index.runs.recent[19].clone();
    let series = last.series().unwrap().id();
    let mut history: History = site.read_versioned(&history_path(series)).unwrap().unwrap();
    let point = history.points.recent[19].clone();
    let mut lineage: Lineage = site.read_versioned(&lineage_path(series)).unwrap().unwrap();
    for number in 20..runs {
        site.list(last.clone()).unwrap();
        lineage.commits.insert(0, Commit { name: format!("older {number}"), ..lineage.commits[0].clone() });
        if let Some((page, points)) = history.points.push(point.clone()) {
            site.keep_json(&warplens_site::history_page_path(series, page), &points).unwrap();
        }
    }
    site.keep_json(&history_path(series), &history).unwrap();
    site.keep_json(&lineage_path(series), &lineage).unwrap();
    site.write_index().unwrap();
    memory
}

#[test]
fn a_job_killed_at_any_write_leaves_a_whole_site_and_its_repeat_finishes_it() {
    // The 400th run moves a page out of both the index and the history.
    for before in [Memory::default(), site_of(399)] {
        let (killed, other, [listed_before, _]) = (publication(100), publication(101), before.runs());
        for changes in 0.. {
            let mut memory = Memory { changes_left: Some(changes), ..before.clone() };
            if memory.publish(&killed).is_ok() {
                assert!(changes >= 7);
                break;
            }
            assert_eq!(memory.runs()[0], listed_before);

            memory.changes_left = None;
            let added = [memory.publish(&other).unwrap(), memory.publish(&killed).unwrap()];
            let [listed, in_history] = memory.runs();
            assert_eq!(listed, [&listed_before[..], &added].concat());
            assert_eq!(added.map(|id| in_history.iter().filter(|&&run| run == id).count()), [1, 1]);
        }
    }
}

#[test]
fn a_site_of_2000_runs_costs_what_one_of_20_does() {
    let [(small_reads, _), (large_reads, large)] = [20, 2000].map(|runs| {
        let mut memory = site_of(runs);
        memory.reads.take();
        memory.publish(&publication(100)).unwrap();
        (memory.reads.take(), memory)
    });

    let count = |reads: &[String], folder| reads.iter().filter(|path| path.starts_with(folder)).count();
    assert_eq!(large_reads.len(), small_reads.len());
    // The head and the summary of five baselines, and none of their events.
    assert_eq!([count(&large_reads, "data/"), count(&large_reads, "timelines/")], [10, 0]);
    let pages: usize = large.list("index/").unwrap().iter().map(|path| large.files[path].len()).sum();
    let first = large.files[INDEX_PATH].len();
    println!("files read: {}; index: {first} bytes at first, {} in all", large_reads.len(), first + pages);
    assert!(first < 150_000 && first + pages < 1_000_000);
}

#[test]
fn a_repeat_changes_nothing_however_old_the_run() {
    let mut memory = Memory { changes_left: Some(0), ..site_of(500) };
    let first = memory.runs()[0][3];
    assert_eq!(memory.publish(&publication(3)).unwrap(), first);
}

#[test]
fn an_older_release_keeps_a_newer_viewer_and_refuses_a_newer_layout() {
    let mut memory = Memory::default();
    memory.publish(&publication(0)).unwrap();
    let index = Index { viewer: "99.0.0".to_owned(), ..memory.json(INDEX_PATH) };
    memory.write(INDEX_PATH, &serde_json::to_vec(&index).unwrap()).unwrap();
    memory.write(PAGE_PATH, b"newer").unwrap();
    memory.publish(&publication(1)).unwrap();
    assert_eq!(memory.files[PAGE_PATH], b"newer");

    memory.write(INDEX_PATH, br#"{"version": 3, "runs": "elsewhere"}"#).unwrap();
    let refusal = memory.publish(&publication(2)).unwrap_err().to_string();
    assert_eq!(refusal, "warplens.json has version 3, and this release knows version 2: upgrade warplens");
}

#[test]
fn pruning_frees_a_full_disk() {
    let mut memory = Memory { is_full: true, ..site_of(20) };
    assert_eq!(Site::open(&mut memory).unwrap().prune(Some(std::time::Duration::ZERO)).unwrap().timelines, 19);
}
