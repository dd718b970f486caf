//! A published run as an input, and a site's latest runs as baselines.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use warplens_present::units;
use warplens_site::{
    Entry, Hardware, INDEX_PATH, Id, Index, Lineage, Processor, Record, Series, record_path, short_commit,
};

use super::baselines::BASELINES;
use super::visitor::Visitor;
use super::{Address, Site};
use crate::{Run, Settings, output};

/// How much of a published run to fetch.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Its events only if the tables must be computed again.
    Tables,
    EventsIfKept,
    Events,
}

/// Of a link to a site. The first four choose runs, and the rest only change its page.
const KEYS: [&str; 10] = ["case", "branch", "history", "commit", "v", "track", "commits", "y", "q", "of"];

impl Address {
    pub fn run(&self, settings: &Settings, need: Need) -> Result<Run> {
        let mut visitor = Visitor::of(&self.root);
        let site = Site::without_index(&mut visitor);
        let name = site.store.describe("");
        let id = self
            .keys
            .get("run")
            .with_context(|| format!("{name} is no run: give a site's link with `run=` in it, in quotes"))?;
        let id: Id = id
            .parse()
            .ok()
            .filter(|parsed: &Id| parsed.to_string() == *id)
            .with_context(|| format!("{name}: the link's `run=` is cut off or damaged"))?;
        let Some(record) = site.read_versioned::<Record>(&record_path(id))? else {
            site.visited_index()?;
            bail!("{name} does not have the run {id} yet. A site takes a few minutes to deploy, so try again later");
        };
        let run = site.fetch(&record, settings, need).with_context(|| format!("the run {id} of {name}"))?;
        Ok(run.published_as(record.entry))
    }

    /// The runs that a pull request with `run` would be held against, the latest first.
    pub fn baselines(&self, run: &Run, settings: &Settings, need: Need) -> Result<Vec<Run>> {
        let mut visitor = Visitor::of(&self.root);
        let site = Site::without_index(&mut visitor);
        let name = site.store.describe("");
        if let Some(key) = self.keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
            bail!("{name}: `{key}` chooses no baseline: give a run's link, or `case`, `branch` or `commit`");
        }
        let mut records = Vec::new();
        for series in self.series(site.visited_index()?, run).context(name.clone())? {
            let lineage = site.archive(series)?.lineage;
            let read = |(_, id)| site.read_versioned::<Record>(&record_path(id)).transpose();
            let chosen = lineage.baselines(&self.commits(&lineage, run), BASELINES);
            records.push(chosen.into_iter().filter_map(read).collect::<Result<Vec<_>>>()?);
        }
        records.sort_by_key(|of_series| Reverse(of_series.first().map(|latest| latest.position)));
        let records = records.concat();
        let missing = || format!("{name} has no run of that commit, or none before this run");
        let Entry { case, branch, hardware, commit, .. } = &records.first().with_context(missing)?.entry;
        let (count, commit) = (units::plural(records.len() as u64, "run"), short_commit(commit));
        output::warn(format!("the baseline is {count} of {branch} up to {commit}, case {case}, on {hardware}"));
        let fetch =
            |(at, record): (usize, &Record)| site.fetch(record, settings, if at == 0 { need } else { Need::Tables });
        records.iter().enumerate().map(fetch).collect::<Result<_>>().context(name)
    }

    /// Those up to the one that was named, or before the run's own, or else the latest. The nearest comes first.
    fn commits(&self, lineage: &Lineage, run: &Run) -> Vec<usize> {
        let own = run.published.as_ref().filter(|it| it.pr.is_none()).and_then(|it| lineage.find(&it.commit));
        match (self.keys.get("commit"), own) {
            (Some(named), _) => lineage.find(named).map(|_| lineage.up_to(Some(named))).unwrap_or_default(),
            (None, Some(own)) => lineage.before(own),
            (None, None) => lineage.up_to(None),
        }
    }

    /// One series or, for a run that was only compiled, all of one case and branch that have kernels.
    fn series(&self, index: Index, run: &Run) -> Result<Vec<Series>> {
        let own_case = run.published.as_ref().map(|it| &it.case).filter(|_| !self.keys.contains_key("history"));
        let (case, hardware) = (self.keys.get("case").or(own_case), &Hardware::of(&run.summary));
        let fits = |key: &str, value: &str| self.keys.get(key).is_none_or(|wanted| wanted == value);
        let is_named = |it: &&Series| {
            case.is_none_or(|case| *case == it.case)
                && fits("branch", &it.branch)
                && fits("history", &it.id().to_string())
        };
        let mut all = index.series.iter().filter(is_named).cloned().collect_vec();
        let listed = || index.series.iter().map(|it| format!("{} on {}", it.case, it.branch)).unique().join(", ");
        ensure!(!all.is_empty(), "it has no runs of such a case and branch, but only: {}", listed());

        let is_compiled = hardware.processor == Processor::None;
        prefer(&mut all, |it| ["main", "master"].contains(&it.branch.as_str()));
        prefer(&mut all, |it| {
            if is_compiled { it.hardware.processor != Processor::Cpu } else { it.hardware.processor != Processor::None }
        });
        prefer(&mut all, |it| is_compiled || it.hardware == *hardware);
        prefer(&mut all, |it| is_compiled || it.hardware.ranks == hardware.ranks);
        let names = all.iter().map(|it| (&it.case, &it.branch)).unique().collect_vec();
        if let [(case, branch), _, ..] = names[..] {
            bail!(
                "it has several cases or branches ({}): put one after the address, such as '#case={case}&branch={branch}'",
                listed()
            );
        }
        all.truncate(if is_compiled { BASELINES } else { 1 });
        Ok(all)
    }
}

/// Keeps only those that are so, if any is.
fn prefer(all: &mut Vec<Series>, is_better: impl Fn(&Series) -> bool) {
    if all.iter().any(&is_better) {
        all.retain(is_better);
    }
}

impl Site<'_> {
    fn visited_index(&self) -> Result<Index> {
        let missing = || format!("there is no warplens site at {}, or it is not deployed yet", self.store.describe(""));
        self.read_versioned(INDEX_PATH)?.with_context(missing)
    }

    fn fetch(&self, record: &Record, settings: &Settings, need: Need) -> Result<Run> {
        let pieces = &record.report.run;
        let tables = self.read_tables(pieces)?;
        let is_enough = need == Need::Tables && super::profiles::serves(&tables, settings);
        if !is_enough && self.has_timeline(pieces) {
            return Run::from_wlp(self.join(pieces)?, settings);
        }
        ensure!(
            need != Need::Events,
            "its timeline has expired. The site keeps its tables, which `stats` and `diff` read"
        );
        if need == Need::EventsIfKept {
            output::warn(format!(
                "the timeline of {} has expired, so only its tables are compared",
                short_commit(&record.entry.commit)
            ));
        }
        Run::from_wlp(tables, settings)
    }
}
