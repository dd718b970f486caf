//! Adds one run to a site.

use std::process::ExitCode;
use std::rc::Rc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use warplens_site::page::{Pieces, Report};
use warplens_site::{
    Entry, Figures, Hardware, Id, Lineage, Link, Measure, Record, SITE_VERSION, Series, Unjudged, record_path,
    summary_paths,
};
use warplens_verdict::{Comparison, Per, Setting};

use super::archive::{self, Earlier};
use super::baselines::Baselines;
use super::{Compared, Publication, Site, against_history, pairs};
use crate::report;

const MAX_BASELINE_BYTES: usize = 16 << 20;

impl Site<'_> {
    /// Reads a bounded number of files, however many runs the site has. A repeat changes nothing.
    pub fn publish(&mut self, publication: &Publication) -> Result<(Id, Compared)> {
        let id = publication.id()?;
        // Another case may have other settings.
        self.earlier.take();
        let compared = match self.listed(id)? {
            Some(published) => {
                self.recall(published, publication).with_context(|| self.store.describe(&record_path(id)))
            }
            None => self.add(id, publication),
        };
        Ok((id, compared?))
    }

    fn add(&mut self, id: Id, publication: &Publication) -> Result<Compared> {
        let Publication { labels, candidate, settings, .. } = publication;
        let baselines = self.baselines(id, publication)?;
        // It keeps what pull requests leave for later runs: their accepted slowdowns, and their pairs.
        let mut of_base = self.archive(publication.series_on(&labels.base_branch))?;
        let as_stored = of_base.lineage.clone();
        let (compared, reference) = self.compare((id, publication), baselines.as_ref(), &mut of_base.lineage)?;
        let figures = Figures::of(&candidate.run.summary, &settings.rules.clone().unwrap_or_default());
        let measures: Vec<Measure> = figures.measured.iter().map(|(measure, _)| *measure).collect();
        let base = baselines.as_ref().and_then(|baselines| baselines.runs.first());
        let link = base.map(|base| Link::between(base.for_link(), (id, &publication.run().summary, &measures)));
        let traced = baselines.iter().flat_map(|it| &it.runs).find(|it| it.run.summary.has_kernels());
        let traced_on = traced.map(|it| it.record.entry.hardware.clone());
        let entry = self.write_record(id, publication, &compared, reference, (measures, link.clone(), traced_on))?;

        if of_base.lineage != as_stored {
            self.write_lineage(&of_base)?;
        }
        if labels.pr.is_none() && !entry.is_broken {
            let used = baselines.map(|baselines| baselines.archive);
            let own = publication.series_on(&labels.branch);
            let has_base =
                used.as_ref().is_some_and(|used| used.history.series == publication.series_on(&labels.base_branch));
            // Any branch has a history, for the pull requests against it. The index lists those that others rely on.
            if labels.branch == labels.base_branch || !has_base {
                self.list_series(&own);
            }
            let is_in_series = used.as_ref().is_some_and(|used| used.history.series == own);
            let mut archive = self.archive(own)?;
            let at = archive::place(&mut archive.lineage, labels, id);
            let commit = &mut archive.lineage.commits[at];
            commit.accepted = commit.accepted.take().or(compared.accepted.clone());
            // Otherwise this run would be read back from the site to make it.
            commit.link = commit.link.take().or(link.filter(|_| is_in_series));
            commit.is_reported |= compared.gate(settings.fail_above) != ExitCode::SUCCESS;
            self.extend(archive, (at, &entry), (figures, Setting::of(&candidate.run.summary)), settings)?;
        }
        self.index.accepted.extend(compared.accepted.as_ref().map(|_| id));
        self.list(entry)?;
        self.write_index()?;
        self.keep_to_budget()?;
        Ok(compared)
    }

    /// Gives the pieces of the reference baseline too, if it is one of the site's.
    fn compare(
        &self,
        (id, publication): (Id, &Publication),
        baselines: Option<&Baselines>,
        of_base: &mut Lineage,
    ) -> Result<(Compared, Option<Pieces>)> {
        let Publication { labels, candidate, baselines: own, settings, .. } = publication;
        if !own.is_empty() {
            let mut comparison =
                candidate.compare_after(&pairs::earlier(publication, of_base, baselines), own, settings);
            pairs::add(of_base, labels, &comparison);
            let alike = baselines.filter(|it| it.archive.history.series.hardware == publication.hardware());
            alike.iter().for_each(|alike| against_history::check(&mut comparison, publication, alike));
            self.accept((id, publication), &mut comparison, labels.parent.as_deref(), of_base)?;
            return Ok((publication.compared(Ok(comparison)), None));
        }
        let mut result = self.judge(publication, baselines)?;
        let (Ok(comparison), Some(baselines)) = (&mut result, baselines) else {
            return Ok((publication.compared(result), None));
        };
        let baseline_commits: Vec<String> = baselines.runs.iter().map(|one| one.record.entry.commit.clone()).collect();
        let (branch, Earlier { record, run }) =
            (baselines.archive.history.series.branch.clone(), &*baselines.runs[comparison.reference as usize]);
        self.accept((id, publication), comparison, Some(&record.entry.commit), of_base)?;
        let compared =
            Compared { branch, baseline_commits, reference: Some(run.clone()), ..publication.compared(result) };
        Ok((compared, Some(record.report.run.clone())))
    }

    fn list_series(&mut self, series: &Series) {
        if !self.index.series.contains(series) {
            self.index.series.push(series.clone());
            self.index.series.sort();
        }
    }

    /// The record of a publication that was finished.
    fn listed(&self, id: Id) -> Result<Option<Record>> {
        let Some(published) = self.read_versioned::<Record>(&record_path(id))? else { return Ok(None) };
        let has_it = |entries: &[Entry]| entries.iter().any(|entry| entry.id == id);
        let is_listed = match self.index.runs.page_of(published.position) {
            Some(page) => has_it(&self.index_page(page)?),
            None => has_it(&self.index.runs.recent),
        };
        Ok(is_listed.then_some(published))
    }

    fn recall(&self, record: Record, publication: &Publication) -> Result<Compared> {
        let Report { comparison, baseline, .. } = record.report;
        let comparison = comparison.map(|pieces| self.read_comparison(&pieces)).transpose()?;
        let baseline = baseline.filter(|_| !record.baseline_commits.is_empty());
        Ok(Compared {
            reference: baseline
                .map(|pieces| self.read_profile(&pieces, &publication.settings))
                .transpose()?
                .map(Rc::new),
            branch: record.base_branch,
            baseline_commits: record.baseline_commits,
            ..publication.compared(comparison.ok_or(record.unjudged.unwrap_or(Unjudged::FirstRun)))
        })
    }

    /// Writes all that a link to the run needs. `baseline` is the reference, if the site has it already.
    fn write_record(
        &mut self,
        id: Id,
        publication: &Publication,
        compared: &Compared,
        mut baseline: Option<Pieces>,
        (measures, link, traced_on): (Vec<Measure>, Option<Link>, Option<Hardware>),
    ) -> Result<Entry> {
        let (labels, run) = (&publication.labels, publication.run());
        let blank_page = self.install_viewer()?;
        let (timeline, pieces) = self.write_profile(&run.wlp()?)?;
        let mut timelines = vec![timeline];
        if let (None, Some(reference)) = (&baseline, publication.reference(compared)) {
            let (timeline, pieces) = self.write_profile(&report::typical_step(reference, MAX_BASELINE_BYTES)?.wlp)?;
            timelines.push(timeline);
            baseline = Some(pieces);
        }
        let comparison = compared.comparison();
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
            hardware: publication.hardware(),
            verdict: comparison.map(|comparison| comparison.verdict),
            top_row: comparison.and_then(Comparison::top_row).map(|row| row.title.clone()),
            step,
            gpu,
            is_per_run: publication.own_figures().per == Per::Run,
            is_broken: compared.accepted.is_none() && comparison.is_some_and(Comparison::run_is_broken),
            is_weak: publication.settings.is_weak,
            breaks_budget: !compared.keeps_budgets(),
            timelines,
        };
        let record = Record {
            version: SITE_VERSION,
            entry,
            position: self.index.runs.count(),
            report,
            base_branch: compared.branch.clone(),
            baseline_commits: compared.baseline_commits.clone(),
            measures,
            blank_page,
            link,
            traced_on: traced_on.filter(|_| run.summary.is_compiled_only()),
            unjudged: compared.result.as_ref().err().copied(),
        };
        for (path, text) in summary_paths(id).iter().zip(publication.for_scripts(&record.entry, compared)) {
            self.keep(path, text.as_bytes())?;
        }
        self.keep_json(&record_path(id), &record)?;
        Ok(record.entry)
    }
}
