//! Ranks from the names of files and folders.

use std::collections::BTreeSet;
use std::path::Path;

/// A different rank for each path, if their names tell.
pub fn ranks(paths: &[&Path]) -> Option<Vec<u32>> {
    let named: Option<Vec<u32>> = paths.iter().map(|path| named_rank(path)).collect();
    named.filter(|ranks| are_distinct(ranks)).or_else(|| counted_ranks(paths))
}

/// The 3 in `rank3.sqlite` or `rank_3/results.db`.
fn named_rank(path: &Path) -> Option<u32> {
    path.iter().rev().find_map(|name| {
        let name = name.to_string_lossy().to_lowercase();
        let after_word = name.rsplit_once("rank")?.1.trim_start_matches(['_', '-', '.']);
        after_word.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}

/// The number that differs between `run.0.sqlite` and `run.1.sqlite`.
///
/// One of them must be zero, which tells ranks from process ids and from numbered runs.
fn counted_ranks(paths: &[&Path]) -> Option<Vec<u32>> {
    let numbers_from_the_end = |path: &&Path| -> Vec<Option<u32>> {
        let path = path.to_string_lossy();
        let numbers = path.rsplit(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        numbers.map(|digits| digits.parse().ok()).collect()
    };
    let numbers: Vec<Vec<Option<u32>>> = paths.iter().map(numbers_from_the_end).collect();
    let places = 0..numbers.iter().map(Vec::len).min()?;
    let mut columns = places.filter_map(|place| numbers.iter().map(|path| path[place]).collect::<Option<Vec<u32>>>());
    columns.find(|ranks| ranks.len() > 1 && ranks.contains(&0) && are_distinct(ranks))
}

pub fn are_distinct(ranks: &[u32]) -> bool {
    ranks.iter().collect::<BTreeSet<_>>().len() == ranks.len()
}

#[test]
fn ranks_are_told_from_other_numbers() {
    let of = |paths: &[&str]| ranks(&paths.iter().map(Path::new).collect::<Vec<_>>());
    assert_eq!(of(&["slow-rank2/rank10.sqlite", "slow-rank2/Rank_3.sqlite"]), Some(vec![10, 3]));
    assert_eq!(of(&["rank-1/node7/4711_results.db", "rank-0/node7/4712_results.db"]), Some(vec![1, 0]));
    assert_eq!(of(&["slow-rank2/h100.1.job77.sqlite", "slow-rank2/h100.0.job77.sqlite"]), Some(vec![1, 0]));
    assert_eq!(of(&["4711_results.db", "4712_results.db"]), None);
    assert_eq!(of(&["base-1.sqlite", "base-2.sqlite"]), None);
    assert_eq!(of(&["run0.sqlite"]), None);
}
