//! Finds the first commit that is slower than a good one.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warplens_present::words;
use warplens_present::words::bisect::Finding;
use warplens_site::short_commit;
use warplens_verdict::{Comparison, Gate};

use super::side::{Broken, Side};
use super::{Bench, Measured, Repository};
use crate::output;

pub struct Found {
    pub finding: Finding,
    /// Of the commit against its parent or, if there is none to show, of the two ends.
    pub measured: Measured,
}

struct Search<'a> {
    bench: &'a Bench,
    repository: &'a Repository,
    keep: Option<&'a Path>,
    built: HashMap<String, Side>,
    skipped: HashSet<String>,
}

/// `good` and `bad` are whole hashes.
pub fn find(bench: &Bench, repository: &Repository, [good, bad]: [&str; 2], keep: Option<&Path>) -> Result<Found> {
    let is_ancestor = good != bad && repository.git(&["merge-base", "--is-ancestor", good, bad]).is_ok();
    ensure!(
        is_ancestor,
        "{} does not come before {}: name the good commit first",
        short_commit(good),
        short_commit(bad)
    );
    let mut search = Search { bench, repository, keep, built: HashMap::new(), skipped: HashSet::new() };
    let limit = bench.settings.limit();
    let ends = search.measure(bad, good)?;
    let total = match ends.comparison.gate(limit) {
        Gate::Fails => growth(&ends.comparison),
        Gate::Passes => return Ok(Found { finding: Finding::NoSlowdown { limit }, measured: ends }),
        Gate::CannotTell => return Ok(Found { finding: Finding::CannotTell, measured: ends }),
    };

    let (mut slow, mut against_good, mut fast) = (bad.to_owned(), ends, vec![format!("^{good}")]);
    while let Some(commit) = search.suspects(&slow, &fast)?.into_iter().find(|it| !search.skipped.contains(it)) {
        let Some(measured) = search.measure_or_skip(&commit, good)? else { continue };
        // Where the rounds ran out, the nearer of the two ends is the better guess.
        let is_sure = measured.comparison.rounds.is_some_and(|rounds| rounds.is_settled);
        let is_slow =
            measured.comparison.gate(limit) != Gate::Passes && (is_sure || growth(&measured.comparison) > total / 2.0);
        output::warn(format!("{} is {}", short_commit(&commit), if is_slow { "slow" } else { "not slow" }));
        if is_slow {
            (slow, against_good) = (commit, measured);
        } else {
            fast.push(format!("^{commit}"));
        }
    }
    let untried = search.suspects(&slow, &fast)?;
    if !untried.is_empty() {
        let untried = untried.iter().map(|commit| short_commit(commit).to_owned()).collect();
        return Ok(Found {
            finding: Finding::Among { slow: short_commit(&slow).to_owned(), untried },
            measured: against_good,
        });
    }

    let parent = repository.resolve(&format!("{slow}^"))?;
    let measured = if parent == good { against_good } else { search.measure(&slow, &parent)? };
    let (title, own) = (
        repository.git(&["log", "-1", "--no-show-signature", "--format=%h (%s)", &slow])?,
        growth(&measured.comparison),
    );
    let finding = match measured.comparison.gate(limit) {
        Gate::Passes => Finding::Spread { title, total, limit },
        _ => Finding::First { commit: slow, title, own, total },
    };
    Ok(Found { finding, measured })
}

/// Of the step or, if that hides it, of whatever made the verdict.
fn growth(comparison: &Comparison) -> f64 {
    comparison.worst_growth.or(comparison.whole.and_then(|whole| whole.ratio())).unwrap_or(0.0)
}

impl Search<'_> {
    /// The commits before `slow` that may be the first, starting with the one that halves them best. `fast` has `^HASH`.
    fn suspects(&self, slow: &str, fast: &[String]) -> Result<Vec<String>> {
        let arguments = ["rev-list", "--bisect-all", slow].into_iter().chain(fast.iter().map(String::as_str));
        let listed = self.repository.git(&arguments.collect::<Vec<_>>())?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split(' ').next())
            .filter(|&it| it != slow)
            .map(str::to_owned)
            .collect())
    }

    fn measure(&mut self, commit: &str, base: &str) -> Result<Measured> {
        for commit in [base, commit] {
            if !self.built.contains_key(commit) {
                self.built.insert(commit.to_owned(), self.bench.commit(self.repository, commit)?);
            }
        }
        let name = format!("{}-against-{}", short_commit(commit), short_commit(base));
        let keep = self.keep.map(|folder| folder.join(name));
        keep.iter().try_for_each(|folder| super::kept::refuse_used(folder))?;
        output::warn(format!("measuring {} against {}", short_commit(commit), short_commit(base)));
        let [new, base] = [commit, base].map(|commit| self.built.get(commit).context("it was not built"));
        self.bench.measure(new?, base?, keep.as_deref())
    }

    /// `None` if the commit does not build or run, or cannot be compared.
    fn measure_or_skip(&mut self, commit: &str, good: &str) -> Result<Option<Measured>> {
        // A branch that was forked before the good commit lacks that one's gains.
        let base = self.repository.git(&["merge-base", commit, good]).unwrap_or_else(|_| good.to_owned());
        let is_its_own =
            |error: &anyhow::Error| error.downcast_ref::<Broken>().is_some_and(|it| it.title != short_commit(good));
        let why = match self.measure(commit, &base) {
            Ok(measured) if measured.comparison.is_measured() => return Ok(Some(measured)),
            Ok(measured) => words::comparison::headline(&measured.comparison),
            Err(error) if is_its_own(&error) => format!("{error:#}"),
            Err(error) => return Err(error),
        };
        output::warn(format!("skipping {}: {why}", short_commit(commit)));
        self.skipped.insert(commit.to_owned());
        Ok(None)
    }
}
