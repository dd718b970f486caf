//! A published run as an input, and a site's latest runs as baselines.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use warplens_present::units;
use warplens_site::{Hardware, INDEX_PATH, Id, Index, Lineage, Processor, Record, Series, record_path, short_commit};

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

impl Address {
    pub fn run(&self, settings: &Settings, need: Need) -> Result<Run> {
        let mut visitor = Visitor::of(&self.root);
        let site = Site::without_index(&mut visitor);
        let name = site.store.describe("");
        let id = self
            .keys
            .get("run")
            .with_context(|| format!("{name} is no run: give a site's link with `run=` in it, in quotes"))?;
        let id: Id = id.parse().ok().with_context(|| format!("{name}: the link's `run=` is damaged"))?;
        let Some(record) = site.read_versioned::<Record>(&record_path(id))? else {
            site.visited_index()?;
            bail!("{name} does not have the run {id} yet. A site takes a few minutes to deploy, so try again later");
        };
        site.fetch(&record, settings, need).with_context(|| format!("the run {id} of {name}"))
    }

    /// The runs that a pull request with `run` would be held against, the latest first.
    pub fn baselines(&self, run: &Run, settings: &Settings, need: Need) -> Result<Vec<Run>> {
        let mut visitor = Visitor::of(&self.root);
        let site = Site::without_index(&mut visitor);
        let name = site.store.describe("");
        let all = self.series(site.visited_index()?, &Hardware::of(&run.summary)).context(name.clone())?;
        let mut records = Vec::new();
        for series in &all {
            let lineage: Lineage = site.archive(series.clone())?.lineage;
            let read = |(_, id)| site.read_versioned::<Record>(&record_path(id)).transpose();
            records.push(
                lineage
                    .baselines(&lineage.up_to(None), BASELINES)
                    .into_iter()
                    .filter_map(read)
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        records.sort_by_key(|of_series| Reverse(of_series.first().map(|latest| latest.position)));
        let records = records.concat();
        let latest = &records.first().with_context(|| format!("{name} has no run to compare with"))?.entry;

        let fetch =
            |(at, record): (usize, &Record)| site.fetch(record, settings, if at == 0 { need } else { Need::Tables });
        let mut runs: Vec<Run> = records.iter().enumerate().map(fetch).collect::<Result<_>>().context(name)?;
        // A run is always unchanged against itself.
        let is_other = |other: &Run| other.summary.run != run.summary.run || run.summary.is_compiled_only();
        if runs.iter().any(is_other) {
            runs.retain(is_other);
        }
        let (count, commit) = (units::plural(runs.len() as u64, "run"), short_commit(&latest.commit));
        output::warn(format!("the baseline is {count} of {} on {}, up to {commit}", latest.branch, latest.hardware));
        Ok(runs)
    }

    /// One series or, for a run that was only compiled, all of one case and branch that have kernels.
    fn series(&self, index: Index, hardware: &Hardware) -> Result<Vec<Series>> {
        let fits = |key: &str, value: &str| self.keys.get(key).is_none_or(|wanted| wanted == value);
        let is_named = |it: &&Series| {
            fits("case", &it.case) && fits("branch", &it.branch) && fits("history", &it.id().to_string())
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
        Run::from_wlp(tables, settings)
    }
}
