//! Whether somebody with write access has accepted a slowdown, by a label or by a commit trailer.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::SystemTime;

use serde::Deserialize;
use warplens_analysis::names::clip;
use warplens_site::is_same_commit;
use warplens_verdict::Acceptance;

use super::api::{Api, Failure, IfFound, patiently};
use super::event::{Event, Label, PullRequest, queued_pr};
use super::inputs::Inputs;
use super::runner;
use crate::site::AskForge;

const MAX_REASON_CHARS: usize = 300;
/// GitHub lists no more of a pull request's commits.
const MAX_LISTED_COMMITS: usize = 250;
/// Each commit since the baseline costs two requests.
const MAX_WALKED_COMMITS: usize = 50;

#[derive(Deserialize)]
struct Account {
    login: String,
}

#[derive(Deserialize)]
struct IssueEvent {
    event: String,
    label: Option<Label>,
    actor: Option<Account>,
    created_at: Option<String>,
}

#[derive(Deserialize)]
struct Commit {
    #[serde(default)]
    sha: String,
    commit: Text,
    /// `None` unless its address is an account's.
    author: Option<Account>,
    #[serde(default)]
    parents: Vec<Object>,
}

#[derive(Deserialize)]
struct Text {
    message: String,
}

#[derive(Deserialize)]
struct Object {
    sha: String,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "ref")]
    name: String,
    object: Object,
}

#[derive(Deserialize)]
struct Compared {
    commits: Vec<Commit>,
}

/// `None` if the workflow names no way to accept. If GitHub cannot be asked, nothing is accepted.
pub fn asker(api: &Api, event: &Event, inputs: &Inputs) -> Option<AskForge> {
    inputs.accept_label.as_ref().or(inputs.accept_trailer.as_ref())?;
    let (label, trailer) = (inputs.accept_label.clone(), inputs.accept_trailer.clone());
    let (search, answers) =
        (Search { api: api.clone(), event: event.clone(), label, trailer }, RefCell::new(HashMap::new()));
    Some(Rc::new(move |base: Option<&str>| {
        let base = base.filter(|_| search.event.pr.is_none());
        let ask = || {
            patiently(|| search.since(base)).unwrap_or_else(|failure| {
                let why = failure.needing("pull-requests: read");
                runner::warning(format!("Cannot tell whether a slowdown was accepted: {why}."));
                Vec::new()
            })
        };
        answers.borrow_mut().entry(base.map(str::to_owned)).or_insert_with(ask).clone()
    }))
}

struct Search {
    api: Api,
    event: Event,
    label: Option<String>,
    trailer: Option<String>,
}

impl Search {
    fn since(&self, base: Option<&str>) -> Result<Vec<Acceptance>, Failure> {
        let Event { repository, branch, base_branch, .. } = &self.event;
        if let Some(number) = self.event.pr {
            return Ok(Vec::from_iter(self.in_pull_request(number)?));
        }
        let (commits, mut numbers, mut words) =
            (self.commits_after(base)?, Vec::from_iter(self.event.queued_pr), Vec::new());
        let target = if self.event.queued_pr.is_some() { base_branch } else { branch };
        let queue: Vec<Reference> = match self.event.queued_pr {
            Some(_) => self.api.get_all(&format!(
                "repos/{repository}/git/matching-refs/heads/gh-readonly-queue/{target}/?per_page=100"
            ))?,
            None => Vec::new(),
        };
        for (hash, commit) in commits {
            let queued = queue.iter().find(|it| it.object.sha == hash).and_then(|it| queued_pr(&it.name));
            let pulls = self.pulls_with(&hash)?;
            // Off the default branch, GitHub names the open pull requests that have the commit too.
            match queued.or_else(|| Some(pulls.iter().find(|pr| pr.was_merged_into(target))?.number)) {
                Some(number) if !numbers.contains(&number) => numbers.push(number),
                None if self.are_by_writers(&pulls) && !self.event.is_read_only && self.event.queued_pr.is_none() => {
                    words.extend(commit.and_then(|commit| self.by_trailer(&commit)));
                }
                _ => {}
            }
        }
        for number in numbers {
            words.extend(self.in_pull_request(number)?);
        }
        Ok(words)
    }

    /// Along first parents, the latest first. If that does not lead to `base`, only the run's own commit is sure to be new.
    fn commits_after(&self, base: Option<&str>) -> Result<Vec<(String, Option<Commit>)>, Failure> {
        let (mut commits, mut next) = (Vec::new(), Some(self.event.commit.clone()));
        while let Some(hash) = next.take().filter(|_| commits.len() < base.map_or(1, |_| MAX_WALKED_COMMITS)) {
            if base.is_some_and(|base| is_same_commit(base, &hash)) && !commits.is_empty() {
                return Ok(commits);
            }
            let commit: Option<Commit> =
                self.api.get(&format!("repos/{}/commits/{hash}", self.event.repository)).if_found()?;
            next = commit.as_ref().and_then(|commit| Some(commit.parents.first()?.sha.clone()));
            commits.push((hash, commit));
        }
        commits.truncate(1);
        Ok(commits)
    }

    fn in_pull_request(&self, number: u64) -> Result<Option<Acceptance>, Failure> {
        let pr: PullRequest = self.api.get(&format!("repos/{}/pulls/{number}", self.event.repository))?;
        let accepted = self.by_label(&pr)?.map_or_else(|| self.by_trailer_in(&pr), |label| Ok(Some(label)))?;
        Ok(accepted.map(|accepted| Acceptance { pr: Some(number), ..accepted }))
    }

    fn by_label(&self, pr: &PullRequest) -> Result<Option<Acceptance>, Failure> {
        let is_wanted =
            |label: &&Label| self.label.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(&label.name));
        let Some(label) = pr.labels.iter().find(is_wanted) else { return Ok(None) };
        let events: Vec<IssueEvent> =
            self.api.get_all(&format!("repos/{}/issues/{}/events?per_page=100", self.event.repository, pr.number))?;
        let set = events.into_iter().rfind(|it| it.event == "labeled" && it.label.as_ref().filter(is_wanted).is_some());
        let seconds = |text: &str| {
            Some(humantime::parse_rfc3339(text).ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs())
        };
        let time = set.as_ref().and_then(|set| seconds(set.created_at.as_ref()?));
        let by = set.and_then(|set| Some(set.actor?.login));
        Ok(Some(Acceptance { reason: format!("the label {}", label.name), by, time, ..Acceptance::default() }))
    }

    fn by_trailer_in(&self, pr: &PullRequest) -> Result<Option<Acceptance>, Failure> {
        let repository = &self.event.repository;
        if self.trailer.is_none() || !pr.is_by_a_writer(repository) {
            return Ok(None);
        }
        let mut commits: Vec<Commit> =
            self.api.get_all(&format!("repos/{repository}/pulls/{}/commits?per_page=100", pr.number))?;
        if commits.len() >= MAX_LISTED_COMMITS {
            let pages: Vec<Compared> =
                self.api.get_pages(&format!("repos/{repository}/compare/{}?per_page=100", pr.range()))?;
            commits = pages.into_iter().flat_map(|page| page.commits).collect();
        }
        for (commit, word) in commits.iter().rev().filter_map(|commit| Some((commit, self.by_trailer(commit)?))) {
            // A branch such as `develop` holds the commits of the forks that were merged into it.
            if self.are_by_writers(&self.pulls_with(&commit.sha)?) {
                return Ok(Some(word));
            }
        }
        Ok(None)
    }

    fn pulls_with(&self, commit: &str) -> Result<Vec<PullRequest>, Failure> {
        let path = format!("repos/{}/commits/{commit}/pulls?per_page=100", self.event.repository);
        Ok(self.api.get_all(&path).if_found()?.unwrap_or_default())
    }

    fn are_by_writers(&self, pulls: &[PullRequest]) -> bool {
        pulls.iter().all(|pr| pr.is_by_a_writer(&self.event.repository))
    }

    fn by_trailer(&self, commit: &Commit) -> Option<Acceptance> {
        let reason = clip(trailer(&commit.commit.message, self.trailer.as_ref()?)?, MAX_REASON_CHARS);
        Some(Acceptance {
            reason,
            by: commit.author.as_ref().map(|author| author.login.clone()),
            ..Acceptance::default()
        })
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
