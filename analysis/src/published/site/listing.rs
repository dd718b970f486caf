//! What the index and a run's record hold beyond the fields of release 0.1.0, which ignores the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Entry, Id, Index, Link, Record};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    #[serde(flatten)]
    pub index: Index,
    /// The runs that came after those of a later commit, each with the commit that follows its own.
    #[serde(default)]
    pub late: BTreeMap<Id, String>,
    #[serde(default)]
    pub accepted: BTreeSet<Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    #[serde(flatten)]
    pub record: Record,
    /// To the run of the first of its `baseline_commits`.
    pub link: Option<Link>,
    pub unjudged: Option<Unjudged>,
}

/// Why a run has no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unjudged {
    /// Nothing came before it. Only this passes a gate.
    FirstRun,
    /// Other pull requests have run the case, but no branch has.
    BaseNeverRan,
    DamagedBaselines,
    SiteFailed,
    NoSite,
}

impl fmt::Display for Unjudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unjudged::FirstRun => "No earlier commit has run this case.",
            Unjudged::BaseNeverRan => "Only pull requests have run this case. Run it on pushes to the base branch too.",
            Unjudged::DamagedBaselines => "The earlier runs on the site are damaged. Run the base branch again.",
            Unjudged::SiteFailed => "The site could not be used. The job's log says why.",
            Unjudged::NoSite => "There is no site, and no baseline was given. Set the input publish or baselines.",
        })
    }
}

impl Listing {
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

impl std::ops::Deref for Listing {
    type Target = Index;

    fn deref(&self) -> &Index {
        &self.index
    }
}

impl std::ops::Deref for Published {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl std::ops::DerefMut for Listing {
    fn deref_mut(&mut self) -> &mut Index {
        &mut self.index
    }
}
