//! The GitHub Action: publishes a job's run, then tells the step summary, the artifacts and the pull request.
//!
//! Each of those is tried whatever became of the others, so that no failure at GitHub loses a report.

mod accept;
mod api;
mod branch;
mod clone;
mod comment;
mod event;
mod fork;
mod inputs;
mod load;
mod outcome;
mod pages;
mod post;
mod review;
mod runner;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use api::Api;
use event::Event;
use inputs::Inputs;
use outcome::Outcome;
use pages::{Pages, Published};
use warplens_present::words;
use warplens_site::{Unjudged, verdict_rank};
use warplens_verdict::Verdict;

use crate::output;
use crate::report::{DEFAULT_MAX_SIZE, Report};
use crate::site::{Links, Publication, hash, why_unjudged};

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

/// Gives the gate's status. Failures that leave something worth doing go to `errors`.
fn act(errors: &mut Vec<anyhow::Error>) -> Result<ExitCode> {
    let (api_url, server) = (runner::variable("GITHUB_API_URL")?, runner::variable("GITHUB_SERVER_URL")?);
    let inputs = Inputs::read()?;
    // The second stage for forks. action.yml has downloaded their artifacts, if there were any.
    let uploads = runner::optional_variable("WARPLENS_FORK_DATA").map(PathBuf::from);
    ensure!(uploads.is_some() || inputs.has_traces, "the input traces is empty");
    if uploads.as_ref().is_some_and(|folder| folder.read_dir().is_ok_and(|mut files| files.next().is_none())) {
        output::warn("the workflow run handed over no profiles, so there is nothing to publish");
        return Ok(ExitCode::SUCCESS);
    }
    let api = Api::new(&api_url, inputs.token.as_deref());
    let event = Event::read(&api, &inputs.site)?;
    let (publications, failed_cases) = load::all(&api, &inputs, &event, uploads.as_deref(), errors)?;
    let (mut outcomes, on_site) = publish(publications, &inputs, &event, (&server, &api_url), errors);
    outcomes.sort_by_key(|outcome| verdict_rank(outcome.verdict()));

    let run_url = format!("{server}/{}/actions/runs/{}", event.repository, event.run_id);
    let failures: Vec<_> = failed_cases.iter().map(|case| outcome::without_result(case, &event, &run_url)).collect();
    errors.extend(summarize(&outcomes, &failures, &run_url).err());
    if uploads.is_none() {
        errors.extend(hand_over(&outcomes, &failed_cases, &event).err());
        errors.extend(inputs.artifact.then(|| write_reports(&outcomes).err()).flatten());
    }
    let cases: Vec<_> = outcomes.iter().map(|outcome| outcome.for_comment(&event, &run_url)).chain(failures).collect();
    if let (Some(pr), true) = (event.pr, inputs.comment && !event.is_read_only && !cases.is_empty())
        && let Err(error) = post::post(&api, &event.repository, pr, &cases, &on_site)
    {
        runner::warning(format!("The comment on #{pr} was not updated: {error:#}. The step summary has the result."));
    }
    Ok(gate(&outcomes))
}

/// Also gives the cases that other jobs have published for the same commit.
fn publish(
    publications: Vec<Publication>,
    inputs: &Inputs,
    event: &Event,
    (server, api_url): (&str, &str),
    errors: &mut Vec<anyhow::Error>,
) -> (Vec<Outcome>, Vec<comment::Case>) {
    let (mut published, mut site_url, mut site_failed) = (Published::default(), None, false);
    if let Some(pages) = Pages::new(inputs, event, server).filter(|_| !publications.is_empty()) {
        let outcome = pages.publish(api_url, &publications, &mut published);
        site_failed = outcome.is_err();
        match outcome {
            Ok(tip) => site_url = tip.map(|tip| pages.deploy(api_url, &tip)),
            // The second stage may be able to read what this job cannot.
            Err(error) if event.is_read_only => runner::warning(format!("{error:#}")),
            Err(error) => errors.push(error),
        }
    }
    let restored =
        |(entry, is_accepted): &(_, bool)| Some(outcome::from_site(entry, *is_accepted, event, site_url.as_ref()?));
    let on_site = published.others.iter().filter_map(restored).collect();
    let (mut published, reason) =
        (published.runs.into_iter(), if site_failed { Unjudged::SiteFailed } else { Unjudged::NoSite });
    let outcome = |publication: Publication| {
        let (id, compared) = published.next().unzip();
        let links = site_url.as_deref().zip(id).map(|(url, id)| Links::new(Some(url), id));
        let compared = compared.unwrap_or_else(|| publication.compare_without_site(reason));
        Outcome { compared, publication, links, site_failed, fail_above: inputs.settings.fail_above }
    };
    (publications.into_iter().map(outcome).collect(), on_site)
}

/// Writes the step summary, and the outputs for the worst of `outcomes`, which is the first.
fn summarize(outcomes: &[Outcome], failures: &[comment::Case], run_url: &str) -> Result<()> {
    let max_bytes = MAX_CASE_SUMMARY_BYTES.min(MAX_SUMMARY_BYTES / outcomes.len().max(1));
    let parts = outcomes.iter().map(|outcome| outcome.markdown(max_bytes));
    let parts: Vec<String> = parts.chain(failures.iter().map(|case| format!("{}\n", case.markdown))).collect();
    runner::add_to_summary(&parts.join("\n---\n\n"))?;
    let Some(worst) = outcomes.first() else { return Ok(()) };
    let (verdict, url) = (worst.verdict().map_or("no-baseline", Verdict::name), worst.url(run_url));
    output::warn(format!("{verdict}: {url}"));
    runner::set_output("verdict", verdict)?;
    runner::set_output("url", &url)
}

/// A folder of this step's own, for the files that later steps of action.yml upload.
fn upload_folder() -> Result<PathBuf> {
    Ok(Path::new(&runner::variable("RUNNER_TEMP")?).join(format!("warplens-{:016x}", fastrand::u64(..))))
}

/// Of a case that failed, it hands over that it has no result.
fn hand_over(outcomes: &[Outcome], failed_cases: &[String], event: &Event) -> Result<()> {
    if event.is_read_only && event.pr.is_some() {
        let data = upload_folder()?;
        let read = outcomes.iter().map(|it| (&it.publication.labels.case, Some(&it.publication)));
        let cases = read.chain(failed_cases.iter().map(|case| (case, None)));
        let ids =
            cases.map(|(case, publication)| fork::hand_over(case, publication, &data)).collect::<Result<Vec<_>>>()?;
        output::warn("this job cannot publish or comment, so it hands its profile to a workflow_run workflow");
        ids.iter().min().map_or(Ok(()), |id| runner::set_output("fork-artifact", &format!("warplens-fork-{id}")))?;
        runner::set_output("fork-data", &data.display().to_string())?;
    }
    Ok(())
}

/// The worst is uploaded as it is, and the others in one archive.
fn write_reports(outcomes: &[Outcome]) -> Result<()> {
    let Some((worst, others)) = outcomes.split_first() else { return Ok(()) };
    let path = write_report(worst, &upload_folder()?)?;
    runner::set_output("report", &path.display().to_string())?;
    if !others.is_empty() {
        let folder = upload_folder()?;
        others.iter().try_for_each(|outcome| write_report(outcome, &folder).map(drop))?;
        runner::set_output("other-reports", &folder.display().to_string())?;
        runner::set_output(
            "other-reports-name",
            &format!("{}-others", path.file_stem().unwrap_or_default().display()),
        )?;
    }
    Ok(())
}

fn write_report(Outcome { publication, compared, .. }: &Outcome, folder: &Path) -> Result<PathBuf> {
    let (labels, run) = (&publication.labels, publication.run());
    let (comparison, baseline) = (compared.comparison(), publication.reference(compared));
    let report = Report { run, title: labels.title(), subtitle: Some(labels.subtitle(compared)), comparison, baseline };
    let page = report.offline(DEFAULT_MAX_SIZE)?;
    page.warning.iter().for_each(output::warn);
    // Artifacts of one workflow run need different names, and an unzipped one is named by its file.
    let id = hash(&[labels.case.as_bytes(), &run.wlp()?]).to_string();
    let name: String = labels.case.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(60).collect();
    let path = folder.join(format!("warplens-{name}-{}.html", &id[..8]));
    output::write(&path, page.html.as_bytes()).map(|()| path)
}

fn gate(outcomes: &[Outcome]) -> ExitCode {
    let mut first_failure = None;
    for Outcome { publication: Publication { labels, .. }, compared, fail_above, .. } in outcomes {
        compared.comparison().iter().for_each(|comparison| review::annotate(labels.title().as_deref(), comparison));
        let status = compared.gate(*fail_above);
        if status != ExitCode::SUCCESS {
            let why = compared
                .result
                .as_ref()
                .map_or_else(|&reason| why_unjudged(reason).to_owned(), words::comparison::headline);
            let why = [why].into_iter().chain(words::exact::budgets(&compared.budgets)).collect::<Vec<_>>().join(" ");
            runner::error(&anyhow!("The case {} fails the gate. {why}", labels.case));
            first_failure.get_or_insert(status);
        }
    }
    first_failure.unwrap_or(ExitCode::SUCCESS)
}
