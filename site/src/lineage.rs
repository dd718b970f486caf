//! The commits of a series in their own order, whatever the order in which their runs were published.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use warplens_verdict::{Acceptance, PairChange};

use super::{Id, Place, Point, TrackId, is_same_commit};

/// It stands beside a [`super::History`], which has the figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lineage {
    pub version: u32,
    /// In the order of their first runs.
    pub commits: Vec<Commit>,
    /// For each of the latest pull requests with an accepted slowdown, the run that shows how large it is.
    pub accepted_runs: Vec<(Id, Acceptance)>,
    /// The latest runs that had a baseline from their own job, one for each commit or pull request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pairs: Vec<(String, PairChange)>,
    /// As in the latest [`crate::Entry`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_weak: Option<bool>,
    /// What the tracks without a [`warplens_verdict::RowKind`] are, but for the median step.
    #[serde(alias = "subjects")]
    pub meanings: BTreeMap<TrackId, Meaning>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// When it was made or pushed, in seconds since the Unix epoch. It places a commit whose parent never ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<u64>,
    /// The latest is the last, and stands for the commit everywhere.
    pub runs: Vec<Id>,
    /// That of its first run in the index. Earlier releases did not keep it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Acceptance>,
    /// A run of it failed its gate, so a drift is counted anew from here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_reported: bool,
    /// To the commit before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
}

/// Which kernels of a run are which of an earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The earlier run, and the later.
    pub runs: (Id, Id),
    /// The earlier track of each kernel that changed its name. `None` for a new kernel that took an old one's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tracks: BTreeMap<TrackId, Option<TrackId>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    /// The time that the verdict is about.
    Whole,
    Function,
    /// Of a kernel that was only compiled.
    Registers,
    Metric {
        unit: String,
        higher_is_better: bool,
    },
}

impl Link {
    pub fn earlier_track(&self, track: TrackId) -> Option<TrackId> {
        self.tracks.get(&track).copied().unwrap_or(Some(track))
    }
}

impl Lineage {
    /// Adds the runs that it lacks, such as those that release 0.1.0 published. `points` are oldest first.
    pub fn absorb(&mut self, points: &[Point]) {
        let (mut older, mut are_older) = (Lineage::default(), true);
        for point in points {
            are_older &= self.find(&point.commit).is_none();
            if are_older { &mut older } else { &mut *self }.add(&point.commit, point.run);
        }
        // If it has none of them, they were published after all that it has.
        let at = if are_older { self.commits.len() } else { 0 };
        self.commits.splice(at..at, older.commits);
    }

    /// Gives the commit's index.
    pub fn add(&mut self, commit: &str, run: Id) -> usize {
        let at = self.find(commit).unwrap_or_else(|| {
            self.commits.push(Commit { name: commit.to_owned(), ..Commit::default() });
            self.commits.len() - 1
        });
        if !self.commits[at].runs.contains(&run) {
            self.commits[at].runs.push(run);
        }
        at
    }

    pub fn find(&self, commit: &str) -> Option<usize> {
        self.commits.iter().rposition(|known| is_same_commit(&known.name, commit))
    }

    /// The indexes of all commits, oldest first. A commit follows its parent; where that never ran, time decides.
    pub fn order(&self) -> Vec<usize> {
        let parents = self.parents();
        let mut latest = 0;
        let time = |commit: &Commit| {
            latest = latest.max(commit.time.unwrap_or(0));
            commit.time.unwrap_or(latest)
        };
        let mut by_time: Vec<(u64, usize)> = self.commits.iter().map(time).zip(0..).collect();
        by_time.sort_unstable();
        let mut children = vec![Vec::new(); parents.len()];
        for &(_, commit) in by_time.iter().rev() {
            parents[commit].iter().for_each(|&parent| children[parent].push(commit));
        }

        let (mut order, mut is_placed) = (Vec::new(), vec![false; parents.len()]);
        for (_, commit) in by_time {
            // Parents are free text, so they can form a circle.
            let ancestors = std::iter::successors(Some(commit), |&at| parents[at]).take(parents.len());
            let mut pending = Vec::from_iter(ancestors.take_while(|&at| !is_placed[at]).last());
            while let Some(next) = pending.pop() {
                if !std::mem::replace(&mut is_placed[next], true) {
                    order.push(next);
                    pending.extend(&children[next]);
                }
            }
        }
        order
    }

    /// Every run, with its place in the list of runs if that is not where it was published.
    ///
    /// A commit stands before all that follow it in [`Lineage::order`], and its re-runs stand with it.
    pub fn places(&self) -> Vec<(Id, Option<Place>)> {
        let (mut places, mut first_of_later) = (Vec::new(), u64::MAX);
        for (rank, at) in self.order().into_iter().enumerate().rev() {
            let (commit, own) = (&self.commits[at], self.commits[at].position.unwrap_or(0));
            let is_late = first_of_later < own;
            let place = if is_late { (first_of_later, rank as u32) } else { (own, u32::MAX) };
            places
                .extend(commit.runs.iter().enumerate().map(|(age, &run)| (run, (is_late || age > 0).then_some(place))));
            first_of_later = first_of_later.min(own);
        }
        places
    }

    /// The commits that lead up to the one at `commit`, the nearest first. A forced push leaves some out.
    pub fn before(&self, commit: usize) -> Vec<usize> {
        let (order, parents) = (self.order(), self.parents());
        let (mut before, mut wanted) = (Vec::new(), parents[commit]);
        for &at in order.iter().rev().skip_while(|&&at| at != commit).skip(1) {
            if wanted.is_none_or(|wanted| wanted == at) {
                before.push(at);
                wanted = parents[at];
            }
        }
        before
    }

    /// The commits that lead up to a change which is based on `base`, the nearest first.
    ///
    /// If `base` never ran and no commit follows it, they lead up to the latest.
    pub fn up_to(&self, base: Option<&str>) -> Vec<usize> {
        let follows = |commit: &Commit| commit.parent.as_deref().zip(base).is_some_and(|(a, b)| is_same_commit(a, b));
        let own = base.and_then(|base| self.find(base));
        let child = self.commits.iter().position(follows).filter(|_| own.is_none());
        let before_child = child.and_then(|child| self.before(child).first().copied());
        let last = own.or(before_child).or(child).or_else(|| self.order().pop());
        last.into_iter().flat_map(|last| std::iter::once(last).chain(self.before(last))).collect()
    }

    /// At most `limit` runs of `commits`: the latest of each, then those that were run again, which only show noise.
    /// None is from before an accepted slowdown.
    pub fn baselines(&self, commits: &[usize], limit: usize) -> Vec<(&Commit, Id)> {
        let mut commits: Vec<&Commit> = commits.iter().take(limit).map(|&at| &self.commits[at]).collect();
        commits.truncate(commits.iter().position(|commit| commit.accepted.is_some()).map_or(limit, |at| at + 1));
        let runs = commits.iter().enumerate().flat_map(|(distance, commit)| {
            commit.runs.iter().rev().enumerate().map(move |(age, &run)| (age, distance, run))
        });
        let mut runs: Vec<_> = runs.collect();
        runs.sort_unstable();
        runs.truncate(limit);
        runs.into_iter().map(|(_, distance, run)| (commits[distance], run)).collect()
    }

    fn parents(&self) -> Vec<Option<usize>> {
        let by_name: HashMap<&str, usize> = self.commits.iter().map(|commit| commit.name.as_str()).zip(0..).collect();
        let parent = |commit: &Commit| {
            let name = commit.parent.as_deref()?;
            by_name.get(name).copied().or_else(|| self.find(name))
        };
        self.commits.iter().map(parent).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run is a letter for its commit, and maybe one for its parent.
    fn lineage(runs: &str) -> Lineage {
        let mut lineage = Lineage::default();
        for (run, names) in (0..).zip(runs.split(' ')) {
            let at = lineage.add(&names[..1], Id(run));
            lineage.commits[at].parent = Some(names[1..].to_owned()).filter(|parent| !parent.is_empty());
        }
        lineage
    }

    fn names(lineage: &Lineage, commits: Vec<usize>) -> String {
        commits.into_iter().map(|at| lineage.commits[at].name.as_str()).collect()
    }

    #[test]
    fn a_commit_follows_its_parent_or_else_its_first_run() {
        for (runs, order) in [("a cb ba dc", "abcd"), ("a b c a", "abc"), ("ed hg dc", "deh"), ("ab ba cc", "abc")] {
            let lineage = lineage(runs);
            assert_eq!(names(&lineage, lineage.order()), order);
        }
    }

    #[test]
    fn time_places_a_commit_whose_parent_never_ran() {
        let mut lineage = lineage("gf a dc");
        lineage.commits.iter_mut().zip([70, 10, 40]).for_each(|(commit, time)| commit.time = Some(time));
        assert_eq!(names(&lineage, lineage.order()), "adg");
    }

    #[test]
    fn a_change_is_held_against_its_own_base() {
        // The push of x was forced, and e never ran.
        let lineage = lineage("a ba cb xb fe");
        let up_to = |base| names(&lineage, lineage.up_to(base));
        assert_eq!(
            [Some("c"), Some("x"), Some("e"), Some("z"), None].map(up_to),
            ["cba", "xba", "xba", "fxba", "fxba"]
        );
    }

    #[test]
    fn baselines_take_each_commit_before_re_runs_and_stop_at_an_accepted_one() {
        let mut lineage = lineage("a b c c c");
        let runs =
            |lineage: &Lineage| lineage.baselines(&[2, 1, 0], 4).iter().map(|(_, run)| run.0).collect::<Vec<_>>();
        assert_eq!(runs(&lineage), [4, 1, 0, 3]);
        lineage.commits[1].accepted = Some(Acceptance::default());
        assert_eq!(runs(&lineage), [4, 1, 3, 2]);
    }
}
