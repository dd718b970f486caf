//! What became of one case, for the step summary, the comment and the gate.

use std::time::SystemTime;

use warplens_analysis::names::clip;
use warplens_present::units::{duration, interval, percent_change};
use warplens_present::words;
use warplens_site::{Entry, Unjudged, short_commit};
use warplens_verdict::{Change, ComparedMetric, Comparison, Verdict};

use super::comment::{self, Case};
use super::event::Event;
use crate::site::{Compared, Links, Publication};
use crate::text::markdown;

const MAX_METRICS: usize = 3;
const MAX_WARNING_CHARS: usize = 400;

pub struct Outcome {
    pub publication: Publication,
    pub compared: Compared,
    /// `None` if it is on no site.
    pub links: Option<Links>,
    /// The site could not be read or written.
    pub site_failed: bool,
    pub fail_above: Option<f64>,
}

impl Outcome {
    pub fn verdict(&self) -> Option<Verdict> {
        self.compared.comparison().map(|comparison| comparison.verdict)
    }

    /// The report on the site or, without one, the workflow run that has it as an artifact.
    pub fn url(&self, run_url: &str) -> String {
        self.links.as_ref().map_or_else(|| run_url.to_owned(), Links::report)
    }

    pub fn markdown(&self, max_bytes: usize) -> String {
        let is_unsaid = self.site_failed && self.verdict().is_some();
        let warning =
            if is_unsaid { "> [!WARNING]\n> This run is not on the site. The job's log says why.\n\n" } else { "" };
        let room = max_bytes - warning.len();
        warning.to_owned() + &self.publication.markdown(&self.compared, self.links.as_ref(), self.fail_above, room)
    }

    pub fn for_comment(&self, event: &Event, run_url: &str) -> Case {
        let mut markdown = self.markdown(comment::MAX_CASE_BYTES).trim_end().to_owned();
        if self.links.is_none() {
            markdown += &format!(" · {}", markdown::link("Workflow run and artifacts", run_url));
        }
        let case = Case {
            hardware: Some(self.publication.hardware()),
            verdict: self.verdict(),
            has_failed: self.compared.result.as_ref().is_err_and(|&reason| reason != Unjudged::FirstRun),
            is_accepted: self.compared.accepted.is_some(),
            is_weak: self.publication.settings.is_weak,
            breaks_budget: !self.compared.keeps_budgets(),
            markdown,
            ..blank(&self.publication.labels.case, event, self.url(run_url))
        };
        if let Some(comparison) = self.compared.comparison() {
            return with_figures(case, comparison);
        }
        let step_ns = self.publication.own_figures().whole_ns;
        let metrics = self.publication.run().summary.metrics.iter().take(MAX_METRICS);
        let metrics: Vec<_> =
            metrics.map(|metric| format!("{} {}", metric.name, words::metrics::shown(metric))).collect();
        Case {
            step: step_ns.map(duration).unwrap_or_default(),
            step_ns: step_ns.map(|ns| ns as u64),
            metrics: metrics.join("; "),
            ..case
        }
    }
}

/// For a case whose trace is missing or unreadable. The cause can hold the runner's paths, so only the log has it.
pub fn without_result(case: &str, event: &Event, run_url: &str) -> Case {
    let (commit, log) = (markdown::code(short_commit(&event.commit)), markdown::link("The job's log", run_url));
    let markdown = format!("**No result** for {commit}: its trace is missing or cannot be read. {log} says why.");
    Case { has_failed: true, markdown, ..blank(case, event, run_url.to_owned()) }
}

/// As much as the site's list tells of a case that another job published.
pub fn from_site(entry: &Entry, is_accepted: bool, event: &Event, site_url: &str) -> Case {
    let (times, change) = (entry.times(), entry.step.and_then(|step| step.change));
    let (step_ns, base_ns) = (times.map(|(_, ns, _)| ns), times.and_then(|(.., ns)| ns));
    Case {
        hardware: Some(entry.hardware.clone()),
        order: (event.run_id, 0),
        attempt: None,
        verdict: entry.verdict,
        is_accepted,
        is_weak: entry.is_weak,
        breaks_budget: entry.breaks_budget,
        base: base_ns.map(duration).unwrap_or_default(),
        step: step_ns.map(duration).unwrap_or_default(),
        change: change.map(|change| percent_change(change.into())).unwrap_or_default(),
        top_row: entry.top_row.clone().unwrap_or_default(),
        step_ns: step_ns.map(|ns| ns as u64),
        base_ns: base_ns.map(|ns| ns as u64),
        ..blank(&entry.case, event, Links::new(Some(site_url), entry.id).report())
    }
}

fn blank(case: &str, event: &Event, url: String) -> Case {
    let order = (event.run_id, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64);
    Case {
        case: case.to_owned(),
        commit: event.commit.clone(),
        order,
        attempt: event.attempt.clone(),
        url,
        ..Case::default()
    }
}

fn with_figures(case: Case, comparison: &Comparison) -> Case {
    let against = comparison.whole;
    let text =
        |figure: fn(Change) -> Option<String>, change: Option<Change>| change.and_then(figure).unwrap_or_default();
    let metric = |judged: &ComparedMetric| {
        let before = words::metrics::baseline_shown(judged).map(|before| format!("{before} → "));
        let change = judged.ratio().map(|ratio| format!(" ({})", percent_change(ratio)));
        format!(
            "{} {}{}{}",
            judged.metric.name,
            before.unwrap_or_default(),
            words::metrics::shown(&judged.metric),
            change.unwrap_or_default()
        )
    };
    let top_row = comparison.top_row();
    Case {
        base: text(|whole| whole.baseline_ns.map(duration), against),
        step: text(|whole| whole.ns.map(duration), comparison.whole),
        change: text(|whole| whole.ratio().map(percent_change), against),
        interval: text(|whole| whole.interval().map(interval), against.filter(|_| comparison.is_measured())),
        step_ns: comparison.whole.and_then(|whole| whole.ns).map(|ns| ns as u64),
        base_ns: against.filter(|_| comparison.is_measured()).and_then(|whole| whole.baseline_ns).map(|ns| ns as u64),
        metrics: comparison.metrics.iter().take(MAX_METRICS).map(metric).collect::<Vec<_>>().join("; "),
        warnings: clip(&words::comparison::warnings(comparison).join(" "), MAX_WARNING_CHARS),
        exact_changes: comparison.exact.len(),
        top_row: top_row.map(|row| row.title.clone()).unwrap_or_default(),
        top_change: text(|row| row.ratio().map(percent_change), top_row.map(|row| row.change)),
        ..case
    }
}
