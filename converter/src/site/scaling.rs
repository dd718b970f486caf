//! The sizes of one case at one commit, as a line on its scaling.

use std::collections::BTreeMap;

use warplens_present::words::scaling::describe_times;
use warplens_site::{Entry, is_same_commit};
use warplens_verdict::scaling::is_weak;

use super::{Publication, Site};

impl Site<'_> {
    /// `None` until the case has run on two numbers of ranks.
    pub fn scaling(&self, publication: &Publication) -> Option<String> {
        let (labels, own) = (&publication.labels, publication.hardware());
        let is_sibling = |entry: &&Entry| {
            (&entry.case, entry.pr, &entry.branch, &entry.hardware.processor)
                == (&labels.case, labels.pr, &labels.branch, &own.processor)
                && !entry.is_broken
                && is_same_commit(&entry.commit, &labels.commit)
        };
        let times = |entry: &Entry| entry.times().map(|times| (times.0, times));
        let latest: BTreeMap<_, _> = self.index.runs.recent.iter().filter(is_sibling).filter_map(times).collect();
        describe_times(latest.into_values().collect(), is_weak(&labels.case, publication.settings.is_weak))
    }
}
