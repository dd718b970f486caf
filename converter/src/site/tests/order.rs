//! The list, `prune` and History have one order of commits, whatever the order of publishing.

use std::time::Duration;

use fastrand::Rng;
use warplens_site::{Point, history_page_path};

use super::*;

const COMMITS: i64 = 130;
const SLOW_FROM: i64 = 40;

/// Each run is its commit, and whether it is a fluke. Some commits never ran, and each fluke is run again later.
fn runs(luck: &mut Rng) -> Vec<(i64, bool)> {
    let commits = (1..=COMMITS).filter(|commit| commit % 17 != 0);
    let mut timed: Vec<(i64, (i64, bool))> = Vec::new();
    for commit in commits {
        let (delay, is_fluke) = (if luck.u8(..10) == 0 { luck.i64(0..90) } else { luck.i64(0..4) }, commit % 10 == 9);
        timed.push((commit + delay, (commit, is_fluke)));
        timed.extend(is_fluke.then(|| (commit + delay + luck.i64(1..120), (commit, false))));
    }
    timed.sort_by_key(|&(time, _)| time);
    timed.into_iter().map(|(_, run)| run).collect()
}

fn name(commit: i64) -> String {
    format!("{commit:040x}")
}

#[test]
fn flukes_gaps_and_pages_change_no_answer() {
    for seed in 0..2 {
        let (mut memory, runs) = (Memory::default(), runs(&mut Rng::with_seed(seed)));
        for &(commit, is_fluke) in &runs {
            let step_ns = if is_fluke {
                3_000_000
            } else if commit < SLOW_FROM {
                1_000_000
            } else {
                1_300_000
            };
            let mut publication = with_step(commit, step_ns);
            (publication.labels.parent, publication.labels.time) = (Some(name(commit - 1)), Some(commit as u64));
            memory.publish(&publication).unwrap();
        }
        let expected: Vec<String> = (1..=COMMITS).filter(|commit| commit % 17 != 0).map(name).collect();

        let index: Index = memory.json(INDEX_PATH);
        for loaded in [runs.len(), 60] {
            let listed = index.by_commit(&index.runs.recent[runs.len() - loaded..], |_| true);
            let names: Vec<String> = listed.iter().map(|runs| runs[0].commit.clone()).collect();
            assert!(expected.ends_with(&names) && (loaded == 60 || names == expected), "{seed} {loaded}");
        }

        let series = index.series[0].id();
        let (history, lineage): (History, Lineage) =
            (memory.json(&history_path(series)), memory.json(&lineage_path(series)));
        let older =
            (0..history.points.pages).flat_map(|page| memory.json::<Vec<Point>>(&history_page_path(series, page)));
        let all: Vec<Point> = older.chain(history.points.recent.clone()).collect();
        let shifts = |points: &[Point]| -> Vec<String> {
            let step = history.curves(points, &lineage).remove(0);
            assert!(expected.ends_with(&Vec::from_iter(step.samples.iter().map(|sample| sample.commit.clone()))));
            step.trend
                .stretches
                .iter()
                .skip(1)
                .map(|stretch| step.samples[stretch.points.start].commit.clone())
                .collect()
        };
        assert!(history.points.pages > 0 && shifts(&all) == [name(SLOW_FROM)], "{seed}");
        assert!(shifts(&history.points.recent).iter().all(|commit| *commit == name(SLOW_FROM)));

        Site::open(&mut memory).unwrap().prune(Some(Duration::ZERO)).unwrap();
        let latest = index.runs.recent.iter().rfind(|entry| entry.commit == name(COMMITS)).unwrap();
        assert!(memory.list("timelines/").unwrap().iter().all(|path| path.contains(&latest.timelines[0].to_string())));
    }
}

#[test]
fn outside_a_checkout_parents_alone_give_the_order() {
    for order in [&[1, 2, 3, 4, 5, 6, 7, 8, 12, 10, 11, 9][..], &[1, 2, 3, 4, 5, 6, 10, 12, 7]] {
        let mut memory = Memory::default();
        for &commit in order {
            let mut publication = publication(commit);
            publication.labels.parent = Some(name(commit - 1));
            memory.publish(&publication).unwrap();
        }
        let index: Index = memory.json(INDEX_PATH);
        assert!(index.by_commit(&index.runs.recent, |_| true).iter().map(|runs| &runs[0].commit).is_sorted());
    }
}
