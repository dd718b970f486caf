//! The GitHub Action: publishes a job's run, then tells the step summary, the artifacts and the pull request.
//!
//! Each of those is tried whatever became of the others, so that no failure at GitHub loses a report.

mod api;
mod branch;
mod comment;
mod event;
mod fork;
mod git;
mod inputs;
mod pages;
mod post;
mod runner;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};
use warplens_analysis::site::{Figure, Series, verdict_rank};
use warplens_analysis::{Verdict, units};

use crate::report::{DEFAULT_MAX_SIZE, Report};
use crate::site::{Compared, Labels, Links, Publication, hash};
use crate::{Run, output};
use api::Api;
use event::Event;
use inputs::Inputs;
use pages::Pages;

/// GitHub shows no step summary of more than 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;
const MAX_CASE_SUMMARY_BYTES: usize = 60_000;

pub fn run() -> ExitCode {
    let mut errors = Vec::new();
    let gate = act(&mut errors).unwrap_or_else(|error| {
        errors.push(error);
        ExitCode::SUCCESS
    });
    errors.iter().for_each(runner::error);
    if gate == ExitCode::SUCCESS && !errors.is_empty() { ExitCode::from(2) } else { gate }
}

/// One case, and what became of it.
struct Outcome {
    publication: Publication,
    compared: Compared,
    /// `None` if it is on no site.
    links: Option<Links>,
    /// The site could not be read or written.
    site_failed: bool,
    fail_above: Option<f64>,
}

/// Gives the gate's status. Failures that leave something worth doing go to `errors`.
fn act(errors: &mut Vec<anyhow::Error>) -> Result<ExitCode> {
    let (api_url, server) = (runner::variable("GITHUB_API_URL")?, runner::variable("GITHUB_SERVER_URL")?);
    let inputs = Inputs::read()?;
    // The second stage for forks. action.yml has downloaded their artifacts, if there were any.
    let uploads = runner::optional_variable("WARPLENS_FORK_DATA").map(PathBuf::from);
    ensure!(uploads.is_some() || !inputs.traces.is_empty(), "the input traces is empty");
    if uploads.as_ref().is_some_and(|folder| folder.read_dir().is_ok_and(|mut files| files.next().is_none())) {
        output::warn("the workflow run handed over no profiles, so there is nothing to publish");
        return Ok(ExitCode::SUCCESS);
    }
    let api = Api::new(&api_url, inputs.token.as_deref());
    let event = Event::read(&api)?;
    let publications = load(&inputs, &event, uploads.as_deref(), errors)?;
    if publications.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }

    let (mut published, mut site_url, mut site_failed) = (Vec::new(), None, false);
    if let Some(pages) = Pages::new(&inputs, &event, &server) {
        let outcome = pages.publish(&publications, &mut published);
        site_failed = outcome.is_err();
        match outcome {
            Ok(()) => site_url = (!event.is_read_only).then(|| pages.deploy(&api_url)),
            // The second stage may be able to read what this job cannot.
            Err(error) if event.is_read_only => runner::warning(format!("{error:#}")),
            Err(error) => errors.push(error),
        }
    }
    let mut published = published.into_iter();
    let outcome = |publication: Publication| {
        let (id, compared) = published.next().unzip();
        let links = site_url.as_deref().zip(id).map(|(url, id)| Links::new(Some(url), id));
        Outcome {
            compared: compared.unwrap_or_else(|| publication.compare_without_site()),
            publication,
            links,
            site_failed,
            fail_above: inputs.fail_above,
        }
    };
    let mut outcomes: Vec<Outcome> = publications.into_iter().map(outcome).collect();
    outcomes.sort_by_key(|outcome| verdict_rank(outcome.verdict()));

    let run_url = format!("{server}/{}/actions/runs/{}", event.repository, event.run_id);
    errors.extend(summarize(&outcomes, &run_url).err());
    if uploads.is_none() {
        errors.extend(write_artifacts(&outcomes[0], &inputs, &event).err());
    }
    if let (Some(pr), true) = (event.pr, inputs.comment && !event.is_read_only) {
        let cases: Vec<_> = outcomes.iter().map(|outcome| outcome.for_comment(&event, &run_url)).collect();
        if let Err(error) = post::post(&api, &event.repository, pr, &cases) {
            runner::warning(format!(
                "The comment on #{pr} was not updated: {error:#}. The step summary has the result."
            ));
        }
    }
    Ok(gate(&outcomes))
}

fn load(
    inputs: &Inputs,
    event: &Event,
    uploads: Option<&Path>,
    errors: &mut Vec<anyhow::Error>,
) -> Result<Vec<Publication>> {
    let settings = &inputs.settings;
    let labels = Labels {
        commit: event.commit.clone(),
        branch: event.branch.clone(),
        pr: event.pr,
        case: inputs.case.clone(),
        base_branch: inputs.base_branch.as_ref().unwrap_or(&event.base_branch).clone(),
    };
    labels.check()?;
    if let Some(uploads) = uploads {
        ensure!(event.pr.is_some(), "uploaded profiles are taken from pull requests only");
        let cases = fork::receive(uploads, &labels, settings)?;
        return Ok(cases.into_iter().filter_map(|case| case.map_err(|error| errors.push(error)).ok()).collect());
    }
    let run = Run::load(&inputs.traces, settings)?;
    let baselines = inputs.baselines.iter().map(|ranks| Run::load(ranks, settings)).collect::<Result<_>>()?;
    Ok(vec![Publication { labels, run, baselines, settings: settings.clone() }])
}

/// Writes the step summary, and the outputs for the worst of `outcomes`, which is the first.
fn summarize(outcomes: &[Outcome], run_url: &str) -> Result<()> {
    let max_bytes = MAX_CASE_SUMMARY_BYTES.min(MAX_SUMMARY_BYTES / outcomes.len());
    let parts: Vec<String> = outcomes.iter().map(|outcome| outcome.markdown(max_bytes)).collect();
    runner::add_to_summary(&parts.join("\n---\n\n"))?;
    let (verdict, url) = (outcomes[0].verdict().map_or("no-baseline", Verdict::name), outcomes[0].url(run_url));
    output::warn(format!("{verdict}: {url}"));
    runner::set_output("verdict", verdict)?;
    runner::set_output("url", &url)
}

/// Writes the files that later steps of action.yml upload.
fn write_artifacts(outcome: &Outcome, inputs: &Inputs, event: &Event) -> Result<()> {
    let Outcome { publication, compared, .. } = outcome;
    let Publication { labels, run, .. } = publication;
    // Artifacts of one workflow run need different names, and an unzipped one is named by its file.
    let id = hash(&[labels.case.as_bytes(), &run.wlp()?]).to_string();
    let folder = Path::new(&runner::variable("RUNNER_TEMP")?).join(format!("warplens-{id}"));
    if event.is_read_only {
        let data = folder.join("fork-data");
        runner::set_output("fork-artifact", &format!("warplens-fork-{}", fork::hand_over(publication, &data)?))?;
        output::warn("a fork's job cannot publish or comment, so it hands its profile to a workflow_run workflow");
        runner::set_output("fork-data", &data.display().to_string())?;
    }
    if inputs.artifact {
        let (comparison, baseline) = (compared.comparison.as_ref(), publication.reference(compared));
        let report =
            Report { run, title: labels.title(), subtitle: Some(labels.subtitle(compared)), comparison, baseline };
        let page = report.offline(DEFAULT_MAX_SIZE)?;
        page.warning.iter().for_each(output::warn);
        let name: String =
            labels.case.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(60).collect();
        let path = folder.join(format!("warplens-{name}-{}.html", &id[..8]));
        output::write(&path, page.html.as_bytes())?;
        runner::set_output("report", &path.display().to_string())?;
    }
    Ok(())
}

fn gate(outcomes: &[Outcome]) -> ExitCode {
    let mut first_failure = None;
    for Outcome { publication, compared, fail_above, .. } in outcomes {
        publication.skipped_gate(compared, *fail_above).iter().for_each(runner::warning);
        let status = compared.gate(*fail_above);
        if let (Some(comparison), true) = (&compared.comparison, status != ExitCode::SUCCESS) {
            runner::error(&anyhow!("The case {} fails the gate. {}", publication.labels.case, comparison.headline()));
            first_failure.get_or_insert(status);
        }
    }
    first_failure.unwrap_or(ExitCode::SUCCESS)
}

impl Outcome {
    fn verdict(&self) -> Option<Verdict> {
        self.compared.comparison.as_ref().map(|comparison| comparison.verdict)
    }

    /// The report on the site or, without one, the workflow run that has it as an artifact.
    fn url(&self, run_url: &str) -> String {
        self.links.as_ref().map_or_else(|| run_url.to_owned(), Links::report)
    }

    fn markdown(&self, max_bytes: usize) -> String {
        let warning = match (self.site_failed, self.verdict()) {
            (false, _) => "",
            (true, Some(_)) => "> [!WARNING]\n> This run is not on the site. The job's log says why.\n\n",
            (true, None) => {
                "> [!WARNING]\n> The site could not be used, and may have a baseline. The job's log says why.\n\n"
            }
        };
        let room = max_bytes - warning.len();
        warning.to_owned() + &self.publication.markdown(&self.compared, self.links.as_ref(), self.fail_above, room)
    }

    fn for_comment(&self, event: &Event, run_url: &str) -> comment::Case {
        let [step, gpu] = self.publication.figures(&self.compared).map(|figure| {
            figure.map_or_else(String::new, |Figure { ns, change }| {
                let change = change.map(|change| format!(" ({})", units::percent_change(change.into())));
                units::duration(ns.into()) + &change.unwrap_or_default()
            })
        });
        let mut markdown = self.markdown(comment::MAX_CASE_BYTES).trim_end().to_owned();
        if self.links.is_none() {
            markdown += &format!(" · {}", crate::text::markdown::link("Workflow run and artifacts", run_url));
        }
        comment::Case {
            case: self.publication.labels.case.clone(),
            hardware: Series::hardware_of(&self.publication.run.summary.run),
            commit: event.commit.clone(),
            order: (event.run_id, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64),
            attempt: event.attempt.clone(),
            verdict: self.verdict(),
            step,
            gpu,
            url: self.url(run_url),
            markdown,
        }
    }
}
