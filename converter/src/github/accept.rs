//! Whether somebody with write access has accepted a slowdown, by a label or by a commit trailer.

use serde::Deserialize;
use warplens_analysis::names::clip;
use warplens_verdict::Acceptance;

use super::api::{Api, Failure, patiently};
use super::event::{Event, PullRequest};
use super::inputs::Inputs;
use super::runner;

const MAX_REASON_CHARS: usize = 300;

#[derive(Deserialize)]
pub struct Label {
    name: String,
}

#[derive(Deserialize)]
struct Account {
    login: String,
}

#[derive(Deserialize)]
struct IssueEvent {
    event: String,
    label: Option<Label>,
    actor: Option<Account>,
}

#[derive(Deserialize)]
struct Commit {
    commit: Text,
    /// `None` unless its address is an account's.
    author: Option<Account>,
}

#[derive(Deserialize)]
struct Text {
    message: String,
}

/// If GitHub cannot be asked, nothing is accepted.
pub fn find(api: &Api, event: &Event, inputs: &Inputs) -> Option<Acceptance> {
    inputs.accept_label.as_ref().or(inputs.accept_trailer.as_ref())?;
    let search = Search { api, event, inputs };
    patiently(|| search.run()).unwrap_or_else(|failure| {
        runner::warning(format!(
            "Cannot tell whether a slowdown was accepted: {}.",
            failure.needing("pull-requests: read")
        ));
        None
    })
}

struct Search<'a> {
    api: &'a Api,
    event: &'a Event,
    inputs: &'a Inputs,
}

impl Search<'_> {
    fn run(&self) -> Result<Option<Acceptance>, Failure> {
        let Event { repository, commit, .. } = self.event;
        if let Some(number) = self.event.pr.or(self.event.queued_pr) {
            return self.in_pull_request(&self.api.get(&format!("repos/{repository}/pulls/{number}"))?);
        }
        // A merge brings a fork's messages onto the branch, so a merged commit goes by its pull request.
        let all: Vec<PullRequest> =
            self.api.get_all(&format!("repos/{repository}/commits/{commit}/pulls?per_page=100"))?;
        match all.iter().max_by_key(|pr| pr.merged_at.is_some()) {
            Some(pr) => self.in_pull_request(pr),
            None if self.event.is_read_only => Ok(None),
            None => Ok(self.by_trailer(&self.api.get(&format!("repos/{repository}/commits/{commit}"))?)),
        }
    }

    fn in_pull_request(&self, pr: &PullRequest) -> Result<Option<Acceptance>, Failure> {
        let (repository, number) = (&self.event.repository, pr.number);
        let is_wanted =
            |name: &str| self.inputs.accept_label.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(name));
        let mut accepted = None;
        if let Some(label) = pr.labels.iter().find(|label| is_wanted(&label.name)) {
            let events: Vec<IssueEvent> =
                self.api.get_all(&format!("repos/{repository}/issues/{number}/events?per_page=100"))?;
            let is_it = |it: &IssueEvent| {
                it.event == "labeled" && it.label.as_ref().is_some_and(|label| is_wanted(&label.name))
            };
            let by = events.into_iter().rfind(is_it).and_then(|it| Some(it.actor?.login));
            accepted = Some(Acceptance { reason: format!("the label {}", label.name), by, pr: None });
        } else if self.inputs.accept_trailer.is_some() && pr.is_by_a_writer(repository) {
            let commits: Vec<Commit> =
                self.api.get_all(&format!("repos/{repository}/pulls/{number}/commits?per_page=100"))?;
            accepted = commits.iter().rev().find_map(|commit| self.by_trailer(commit));
        }
        Ok(accepted.map(|accepted| Acceptance { pr: Some(number), ..accepted }))
    }

    fn by_trailer(&self, commit: &Commit) -> Option<Acceptance> {
        let reason = trailer(&commit.commit.message, self.inputs.accept_trailer.as_ref()?)?;
        let by = commit.author.as_ref().map(|author| author.login.clone());
        Some(Acceptance { reason: clip(reason, MAX_REASON_CHARS), by, pr: None })
    }
}

/// As for git, trailers are the lines of a message's last paragraph, and never its subject.
fn trailer<'a>(message: &'a str, key: &str) -> Option<&'a str> {
    let lines: Vec<&str> = message.trim_end().lines().collect();
    let last_paragraph = &lines[lines.iter().rposition(|line| line.trim().is_empty())?..];
    let is_wanted = |name: &str| name.eq_ignore_ascii_case(key.trim_end_matches(':'));
    let values = last_paragraph.iter().filter_map(|line| line.split_once(':')).filter(|(name, _)| is_wanted(name));
    values.map(|(_, value)| value.trim()).find(|value| !value.is_empty())
}

#[test]
fn a_trailer_is_in_the_last_paragraph() {
    assert_eq!(trailer("Fix\r\n\r\nSigned-off-by: A\r\nslower: exact fluxes\r\n", "Slower"), Some("exact fluxes"));
    for message in ["Slower: a subject", "Fix\n\nSlower: quoted\n\nMore", "Fix\n\n> Slower: quoted", "Fix\n\nSlower:"] {
        assert_eq!(trailer(message, "Slower"), None);
    }
}
