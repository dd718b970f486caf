//! A series as the site holds it, and its earlier runs.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use warplens_analysis::Summary;
use warplens_site::{
    Entry, Figures, History, Id, Lineage, Link, Measure, Record, SITE_VERSION, Series, history_page_path, history_path,
    lineage_path, record_path,
};
use warplens_verdict::Setting;

use super::{Labels, Site, StoreError};
use crate::{Run, Settings, output};

/// A commit changes its own link and the next one's. Where it joins two stretches of commits, one more.
const MAX_NEW_LINKS: usize = 3;

pub(super) struct Archive {
    pub history: History,
    pub lineage: Lineage,
    stored_bytes: [u64; 2],
}

/// A run that the site has already.
pub(super) struct Earlier {
    pub record: Record,
    pub run: Rc<Run>,
}

impl Earlier {
    pub fn for_link(&self) -> (Id, &Summary, &[Measure]) {
        (self.record.entry.id, &self.run.summary, &self.record.measures)
    }
}

/// Gives the commit's index.
pub(super) fn place(lineage: &mut Lineage, labels: &Labels, run: Id) -> usize {
    let at = lineage.add(&labels.commit, run);
    let commit = &mut lineage.commits[at];
    commit.parent = commit.parent.take().or_else(|| labels.parent.clone());
    commit.time = commit.time.or(labels.time);
    at
}

impl Site<'_> {
    pub(super) fn archive(&self, series: Series) -> Result<Archive> {
        let (history, lineage) = (history_path(series.id()), lineage_path(series.id()));
        let (history, lineage) = (self.read_versioned::<History>(&history)?, self.read_versioned::<Lineage>(&lineage)?);
        let size =
            |json: Option<serde_json::Result<Vec<u8>>>| json.and_then(Result::ok).map_or(0, |json| json.len() as u64);
        let stored_bytes =
            [size(history.as_ref().map(serde_json::to_vec)), size(lineage.as_ref().map(serde_json::to_vec))];
        let (history, mut lineage) = (history.unwrap_or_else(|| History::new(series)), lineage.unwrap_or_default());
        lineage.version = SITE_VERSION;
        lineage.absorb(&history.points.recent);
        Ok(Archive { history, lineage, stored_bytes })
    }

    /// A damaged run is `None` with a warning, or no later run of its series could ever be published.
    pub(super) fn earlier(&self, commit: &str, run: Id, settings: &Settings) -> Result<Option<Rc<Earlier>>> {
        if let Some(known) = self.earlier.borrow().get(&run) {
            return Ok(known.clone());
        }
        let read = || -> Result<Earlier> {
            let record: Record = self.read_versioned(&record_path(run))?.context("its record is missing")?;
            Ok(Earlier { run: self.read_profile(&record.report.run, settings)?.into(), record })
        };
        let earlier = match read() {
            Err(error) if error.is::<StoreError>() => return Err(error),
            read => read.map_err(|error| output::warn(format!("the run of {commit} is no baseline: {error:#}"))).ok(),
        };
        Ok(self.earlier.borrow_mut().entry(run).or_insert(earlier.map(Rc::new)).clone())
    }

    /// Adds a run whose record has been written, and whose commit is at `own`.
    pub(super) fn extend(
        &mut self,
        mut archive: Archive,
        (own, entry): (usize, &Entry),
        (figures, setting): (Figures, Setting),
        settings: &Settings,
    ) -> Result<()> {
        self.place_in_list(&mut archive.lineage, entry.id);
        let order = archive.lineage.order();
        archive.lineage.is_weak = entry.is_weak;
        self.link(&mut archive.lineage, &order, own, settings)?;
        archive.lineage.meanings.extend(figures.meanings.clone());
        self.write_lineage(&archive)?;

        let Archive { mut history, stored_bytes, .. } = archive;
        // A job that was killed before it listed this run got this far.
        if history.points.recent.iter().any(|point| point.run == entry.id) {
            return Ok(());
        }
        let series = history.series.id();
        if let Some((number, points)) = history.push(entry, setting, figures) {
            self.keep_json(&history_page_path(series, number), &points)?;
        }
        self.index.kept_bytes = self.index.kept_bytes.saturating_sub(stored_bytes[0]);
        self.keep_json(&history_path(series), &history)
    }

    /// The list of runs and `prune` take their order from the lineage, in which any commit can move others.
    fn place_in_list(&mut self, lineage: &mut Lineage, new: Id) {
        let runs = &self.index.runs;
        let listed = runs.recent.iter().map(|entry| entry.id).chain([new]);
        let positions: HashMap<Id, u64> = listed.zip(runs.count() - runs.recent.len() as u64..).collect();
        for commit in &mut lineage.commits {
            commit.position = commit.position.or_else(|| positions.get(commit.runs.first()?).copied());
        }
        for (run, place) in lineage.places() {
            match place {
                Some(place) => self.index.places.insert(run, place),
                None => self.index.places.remove(&run),
            };
        }
    }

    pub(super) fn write_lineage(&mut self, archive: &Archive) -> Result<()> {
        self.index.kept_bytes = self.index.kept_bytes.saturating_sub(archive.stored_bytes[1]);
        self.keep_json(&lineage_path(archive.history.series.id()), &archive.lineage)
    }

    /// Matches the kernels of the commits that have become neighbours.
    fn link(&self, lineage: &mut Lineage, order: &[usize], own: usize, settings: &Settings) -> Result<()> {
        let stale = |pair: &[usize]| {
            let [earlier, later] = [pair[0], pair[1]].map(|at| &lineage.commits[at]);
            let runs = (*earlier.runs.last()?, *later.runs.last()?);
            // Release 0.1.0 needed no links between its own runs.
            let is_of_others = later.link.as_ref().is_some_and(|link| !earlier.runs.contains(&link.runs.0));
            let is_stale =
                is_of_others || pair.contains(&own) && later.link.as_ref().is_none_or(|link| link.runs != runs);
            is_stale.then_some((!pair.contains(&own), pair[0], pair[1], runs))
        };
        let mut pairs: Vec<_> = order.windows(2).filter_map(stale).collect();
        pairs.sort_unstable();
        for (_, earlier, later, runs) in pairs.into_iter().take(MAX_NEW_LINKS) {
            let read = |at: usize, run| self.earlier(&lineage.commits[at].name, run, settings);
            let both = read(earlier, runs.0)?.zip(read(later, runs.1)?);
            let link = both.map(|(earlier, later)| Link::between(earlier.for_link(), later.for_link()));
            lineage.commits[later].link = Some(link.unwrap_or(Link { runs, tracks: Default::default() }));
        }
        Ok(())
    }
}
