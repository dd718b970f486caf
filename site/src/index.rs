//! The list of a site's runs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use warplens_verdict::Verdict;

use super::{Id, Log};
use crate::Hardware;

/// Sorts runs by their commits: the position of a run in the index, and the order among those that stand before it.
pub type Place = (u64, u32);

/// The site's entry point, and the last file that a publication writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Index {
    pub version: u32,
    /// The release whose viewer the page loads. An older release leaves the page alone.
    pub viewer: String,
    /// Where commits and pull requests can be read, such as `https://github.com/OWNER/REPOSITORY`.
    pub repository_url: Option<String>,
    /// The size budget, if the user gave one.
    pub max_bytes: Option<u64>,
    /// About how much all but the timelines take.
    pub kept_bytes: u64,
    /// The histories of base branches.
    pub series: Vec<Series>,
    pub runs: Log<Entry, 200>,
    /// Where the runs stand that were not published in the order of their commits. See [`crate::Lineage::places`].
    pub places: BTreeMap<Id, Place>,
    pub accepted: BTreeSet<Id>,
}

impl Index {
    /// The runs of each commit on each branch or pull request, the oldest commit first, of those that are `wanted`.
    ///
    /// `latest` is the end of the list of runs. A commit that belongs before it is left out.
    pub fn by_commit<'a>(&self, latest: &'a [Entry], wanted: impl Fn(&Entry) -> bool) -> Vec<Vec<&'a Entry>> {
        let first = self.runs.count().saturating_sub(latest.len() as u64);
        let mut commits: Vec<(Place, Vec<&Entry>)> = Vec::new();
        for (position, entry) in (first..).zip(latest).filter(|(_, entry)| wanted(entry)) {
            let place = self.places.get(&entry.id).copied().unwrap_or((position, u32::MAX));
            let is_its = |other: &Entry| {
                (&other.branch, other.pr) == (&entry.branch, entry.pr) && is_same_commit(&other.commit, &entry.commit)
            };
            match commits.iter_mut().rfind(|(_, runs)| is_its(runs[0])) {
                Some((own, runs)) => {
                    *own = place.min(*own);
                    runs.push(entry);
                }
                None => commits.push((place, vec![entry])),
            }
        }
        commits.sort_by_key(|&(place, _)| place);
        commits.into_iter().filter(|&((position, _), _)| position >= first).map(|(_, runs)| runs).collect()
    }
}

/// The runs that can be compared with each other: one case on one kind of hardware, along one branch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Series {
    pub case: String,
    pub hardware: Hardware,
    pub branch: String,
}

impl Series {
    pub fn id(&self) -> Id {
        Id::of(&[&self.case, &self.hardware.to_string(), &self.branch])
    }
}

/// One line of the index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: Id,
    /// When it was published, in seconds since the Unix epoch.
    pub time: u64,
    pub commit: String,
    pub branch: String,
    pub pr: Option<u64>,
    pub case: String,
    pub hardware: Hardware,
    /// `None` if there was nothing to compare it with.
    pub verdict: Option<Verdict>,
    /// The title of the row that did most to make it `regressed` or `improved`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_row: Option<String>,
    /// The time of a step, and its GPU time.
    pub step: Option<Figure>,
    pub gpu: Option<Figure>,
    /// It has no steps, so those times are of the whole run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_per_run: bool,
    /// It lacks work that it should have, so it is in no history and replaces no other run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_broken: bool,
    /// Whether its problem grows with its ranks, if the user said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_weak: Option<bool>,
    /// A budget is broken, or could not be checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub breaks_budget: bool,
    /// The timelines that came with it: its own, then that of a baseline from the same job.
    pub timelines: Vec<Id>,
}

impl Entry {
    /// The history that holds this run. A pull request is in none, whatever its branch is called.
    pub fn series(&self) -> Option<Series> {
        self.pr.is_none().then(|| self.series_on(&self.branch))
    }

    /// Its ranks, its time per step, and that of its baselines if they ran on as many.
    pub fn times(&self) -> Option<(u32, f64, Option<f64>)> {
        let change = self.step?.change.filter(|_| self.verdict != Some(Verdict::Incomparable));
        let ns = f64::from(self.step?.ns);
        Some((self.hardware.ranks, ns, change.map(|change| ns / (1.0 + f64::from(change)))))
    }

    /// Of the runs of one commit, as published, the one that stands for this one's case and hardware: the latest.
    pub fn current<'a>(&'a self, runs: &[&'a Entry]) -> &'a Entry {
        let key = |it: &'a Entry| (&it.case, &it.hardware, &it.branch, it.pr);
        let mut own = runs.iter().copied().filter(|&other| key(other) == key(self));
        own.clone().rfind(|other| !other.is_broken).or(own.next_back()).unwrap_or(self)
    }

    /// The history of the same case and hardware on `branch`.
    pub fn series_on(&self, branch: &str) -> Series {
        Series { case: self.case.clone(), hardware: self.hardware.clone(), branch: branch.to_owned() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub ns: f32,
    /// Against the baselines: 0.1 is 10% more.
    pub change: Option<f32>,
}

/// The first seven digits of a hash. Any other name for a commit stays whole.
pub fn short_commit(commit: &str) -> &str {
    if commit.len() > 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) { &commit[..7] } else { commit }
}

/// Whether two names are equal, or one is the start of the other's hash.
pub fn is_same_commit(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let is_start = || long.get(..short.len()).is_some_and(|start| start.eq_ignore_ascii_case(short));
    // A build's number can begin like another's.
    let is_hash =
        || long.bytes().all(|it| it.is_ascii_hexdigit()) && (long.len() >= 40 || long.parse::<u128>().is_err());
    short == long || (short.len() >= 7 && is_start() && is_hash())
}

/// Sorts runs worst first.
pub fn verdict_rank(verdict: Option<Verdict>) -> u8 {
    match verdict {
        Some(Verdict::Regressed) => 0,
        Some(Verdict::Incomparable) => 1,
        Some(Verdict::Improved) => 2,
        Some(Verdict::Unchanged) => 3,
        None => 4,
    }
}
