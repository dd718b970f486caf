//! The sizes of one case at one commit, as a line on its scaling.

use std::collections::BTreeMap;

use warplens_analysis::scaling::{describe_times, is_weak};
use warplens_analysis::site::{Entry, Series, is_same_commit};

use super::{Publication, Site};

impl Site<'_> {
    /// `None` until the case has run on two numbers of ranks.
    pub fn scaling(&self, publication: &Publication) -> Option<String> {
        let (labels, own) = (&publication.labels, publication.series_on("").hardware);
        let is_sibling = |entry: &&Entry| {
            (&entry.case, entry.pr, Series::size_in(&entry.hardware).0)
                == (&labels.case, labels.pr, Series::size_in(&own).0)
                && is_same_commit(&entry.commit, &labels.commit)
        };
        let times = |entry: &Entry| entry.times().map(|times| (times.0, times));
        let latest: BTreeMap<_, _> = self.index.runs.recent.iter().filter(is_sibling).filter_map(times).collect();
        describe_times(latest.into_values().collect(), is_weak(&labels.case))
    }
}
