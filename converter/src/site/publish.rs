//! Adds one run to a site.

use std::time::SystemTime;

use anyhow::{Context, Result};
use warplens_analysis::page::{Pieces, Report};
use warplens_analysis::site::{
    Entry, History, Id, Measure, Record, SITE_VERSION, Series, Track, history_page_path, history_path, measure,
    record_path,
};
use warplens_analysis::{Comparison, Judgement};

use super::{Compared, Publication, Site, StoreError};
use crate::{Run, Settings, output, report};

/// Enough to measure noise, and few enough to be of recent code.
const BASELINES: usize = 5;
const MAX_BASELINE_BYTES: usize = 16 << 20;

/// A run that the site has already.
struct Earlier {
    record: Record,
    run: Run,
}

impl Site<'_> {
    /// Reads a fixed number of files, however many runs the site has. A repeat changes nothing.
    pub fn publish(&mut self, publication: &Publication) -> Result<(Id, Compared)> {
        let (id, own) = (publication.id()?, publication.series_on(&publication.labels.base_branch));
        let compared = match self.listed_record(id)? {
            Some(record) => {
                self.recall(record, &publication.settings).with_context(|| self.store.describe(&record_path(id)))?
            }
            None => self.add(id, publication)?,
        };
        let others = self.index.series.iter().filter(|series| series.case == own.case && series.branch == own.branch);
        let other_hardware = others.filter(|&series| *series != own).map(|series| series.hardware.clone()).collect();
        Ok((id, Compared { other_hardware, ..compared }))
    }

    fn add(&mut self, id: Id, publication: &Publication) -> Result<Compared> {
        let labels = &publication.labels;
        let is_base = labels.pr.is_none() && labels.branch == labels.base_branch;
        let base = self.history(publication.series_on(&labels.base_branch))?;
        let wanted = if publication.baselines.is_empty() { BASELINES } else { 1 };
        let earlier = self.earlier_runs(&base, id, is_base.then_some(&labels.commit), wanted, &publication.settings)?;
        let (summary, rules) = (&publication.run.summary, &publication.settings.rules);
        let measure_after = |earlier: &[Earlier]| {
            measure(summary, earlier.first().map(|last| (&last.run.summary, &last.record.measures[..])), rules)
        };
        let mut measured = measure_after(&earlier);
        // Another branch has a history of its own too, for the pull requests that are made against it.
        let history = match labels.pr {
            Some(_) => None,
            None if is_base => Some(base),
            None => {
                let own = self.history(publication.series_on(&labels.branch))?;
                let last = self.earlier_runs(&own, id, Some(&labels.commit), 1, &publication.settings)?;
                if !last.is_empty() {
                    measured = measure_after(&last);
                }
                Some(own)
            }
        };

        let (compared, baseline) = compare_on_site(publication, earlier);
        let measures = measured.iter().map(|(measure, _)| *measure).collect();
        let entry = self.write_record(id, publication, &compared, baseline, measures)?;
        if let Some(history) = history {
            if let (true, Err(place)) = (is_base, self.index.series.binary_search(&history.series)) {
                self.index.series.insert(place, history.series.clone());
            }
            // Only on the base branch does a comparison say what this commit changed.
            self.extend(history, &entry, measured, compared.comparison.as_ref().filter(|_| is_base))?;
        }
        self.list(entry)?;
        self.write_index()?;
        self.keep_to_budget()?;
        Ok(compared)
    }

    /// The record of a publication that was finished.
    fn listed_record(&self, id: Id) -> Result<Option<Record>> {
        let Some(record) = self.read_versioned::<Record>(&record_path(id))? else { return Ok(None) };
        let has_it = |entries: &[Entry]| entries.iter().any(|entry| entry.id == id);
        let is_listed = match self.index.runs.page_of(record.position) {
            Some(page) => has_it(&self.index_page(page)?),
            None => has_it(&self.index.runs.recent),
        };
        Ok(is_listed.then_some(record))
    }

    fn recall(&self, record: Record, settings: &Settings) -> Result<Compared> {
        let Report { comparison, baseline, .. } = record.report;
        let baseline = baseline.filter(|_| !record.baseline_commits.is_empty());
        Ok(Compared {
            comparison: comparison.map(|pieces| self.read_comparison(&pieces)).transpose()?,
            reference: baseline.map(|pieces| self.read_profile(&pieces, settings)).transpose()?,
            baseline_commits: record.baseline_commits,
            ..Compared::default()
        })
    }

    fn history(&self, series: Series) -> Result<History> {
        Ok(self.read_versioned(&history_path(series.id()))?.unwrap_or_else(|| History::new(series)))
    }

    fn extend(
        &mut self,
        mut history: History,
        entry: &Entry,
        measured: Vec<(Measure, Track)>,
        comparison: Option<&Judgement>,
    ) -> Result<()> {
        // A job that was killed before it listed this run got this far.
        if history.points.recent.iter().any(|point| point.run == entry.id) {
            return Ok(());
        }
        let (series, replaced_bytes) = (history.series.id(), serde_json::to_vec(&history)?.len() as u64);
        if let Some((number, points)) = history.push(entry, measured, comparison.map(Comparison::from).as_ref()) {
            self.keep_json(&history_page_path(series, number), &points)?;
        }
        self.index.kept_bytes = self.index.kept_bytes.saturating_sub(replaced_bytes);
        self.keep_json(&history_path(series), &history)
    }

    /// A damaged run is left out with a warning, or no later run of its series could ever be published.
    fn earlier_runs(
        &self,
        history: &History,
        id: Id,
        commit: Option<&str>,
        limit: usize,
        settings: &Settings,
    ) -> Result<Vec<Earlier>> {
        let read = |run: Id| -> Result<Earlier> {
            let record: Record = self.read_versioned(&record_path(run))?.context("its record is missing")?;
            Ok(Earlier { run: self.read_profile(&record.report.run, settings)?, record })
        };
        let mut runs = Vec::new();
        for point in history.baselines(id, commit, limit) {
            match read(point.run) {
                Ok(run) => runs.push(run),
                Err(error) if error.is::<StoreError>() => return Err(error),
                Err(error) => output::warn(format!("the run of {} is no baseline: {error:#}", point.commit)),
            }
        }
        Ok(runs)
    }

    /// Writes all that a link to the run needs. `baseline` is the reference, if the site has it already.
    fn write_record(
        &mut self,
        id: Id,
        publication: &Publication,
        compared: &Compared,
        mut baseline: Option<Pieces>,
        measures: Vec<Measure>,
    ) -> Result<Entry> {
        let Publication { labels, run, .. } = publication;
        let blank_page = self.install_viewer()?;
        let (timeline, pieces) = self.write_profile(&run.wlp()?)?;
        let mut timelines = vec![timeline];
        if let (None, Some(reference)) = (&baseline, publication.reference(compared)) {
            let (timeline, pieces) = self.write_profile(&report::typical_step(reference, MAX_BASELINE_BYTES)?.wlp)?;
            timelines.push(timeline);
            baseline = Some(pieces);
        }
        let comparison = compared.comparison.as_ref();
        let report = Report {
            title: labels.title(),
            subtitle: Some(labels.subtitle(compared)),
            run: pieces,
            comparison: comparison.map(|comparison| self.write_comparison(comparison)).transpose()?,
            baseline,
        };
        let [step, gpu] = publication.figures(compared);
        let entry = Entry {
            id,
            time: SystemTime::UNIX_EPOCH.elapsed()?.as_secs(),
            commit: labels.commit.clone(),
            branch: labels.branch.clone(),
            pr: labels.pr,
            case: labels.case.clone(),
            hardware: Series::hardware_of(&run.summary.run),
            verdict: comparison.map(|comparison| comparison.verdict),
            top_row: comparison.and_then(Judgement::top_row).map(|row| row.title.clone()),
            step,
            gpu,
            timelines,
        };
        let record = Record {
            version: SITE_VERSION,
            entry,
            position: self.index.runs.count(),
            report,
            base_branch: labels.base_branch.clone(),
            baseline_commits: compared.baseline_commits.clone(),
            measures,
            blank_page,
        };
        self.keep_json(&record_path(id), &record)?;
        Ok(record.entry)
    }
}

/// Gives the pieces of the reference baseline too, if it is one of the `earlier` runs.
fn compare_on_site(publication: &Publication, mut earlier: Vec<Earlier>) -> (Compared, Option<Pieces>) {
    let from_site =
        publication.baselines.is_empty().then(|| publication.compare_with(earlier.iter().map(|one| &one.run)));
    let Some(comparison) = from_site.flatten() else { return (publication.compare_without_site(), None) };
    let baseline_commits = earlier.iter().map(|one| one.record.entry.commit.clone()).collect();
    let Earlier { record, run } = earlier.swap_remove(comparison.reference as usize);
    (
        Compared { comparison: Some(comparison), baseline_commits, reference: Some(run), ..Compared::default() },
        Some(record.report.run),
    )
}
