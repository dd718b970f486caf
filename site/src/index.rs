//! The list of a site's runs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use warplens_verdict::Verdict;

use super::{Id, Log};
use crate::Hardware;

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
    /// The runs that came after those of a later commit, each with the commit that follows its own.
    pub late: BTreeMap<Id, String>,
    pub accepted: BTreeSet<Id>,
}

impl Index {
    /// The runs of each commit on each branch or pull request, the oldest commit first. `entries` are as published.
    pub fn by_commit<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Vec<&'a Entry>> {
        let mut commits: Vec<Vec<&Entry>> = Vec::new();
        for entry in entries {
            let place = |commit: &str| {
                let is_it =
                    |first: &Entry| first.commit == commit && first.branch == entry.branch && first.pr == entry.pr;
                commits.iter().rposition(|runs| is_it(runs[0]))
            };
            if let Some(own) = place(&entry.commit) {
                commits[own].push(entry);
            } else {
                // A later commit that is not among the entries is older than they all are.
                let at = self.late.get(&entry.id).map_or(commits.len(), |next| place(next).unwrap_or(0));
                commits.insert(at, vec![entry]);
            }
        }
        commits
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
    /// `None` for a run without steps.
    pub step: Option<Figure>,
    /// The GPU time of a step.
    pub gpu: Option<Figure>,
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
    short == long
        || (short.len() >= 7 && long.len() >= 40 && is_start() && long.bytes().all(|byte| byte.is_ascii_hexdigit()))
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
