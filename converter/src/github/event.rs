//! Which commit and pull request a job is for.
//!
//! All of it comes from GitHub and none from an artifact, so a fork cannot choose where its run is filed.

use anyhow::{Context, Result, anyhow, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::api::{Api, patiently};
use super::inputs::SiteInputs;
use super::runner;

const DEPENDABOT: &str = "dependabot[bot]";

#[derive(Clone)]
pub struct Event {
    /// `OWNER/REPOSITORY`.
    pub repository: String,
    pub repository_url: String,
    pub is_private: bool,
    pub commit: String,
    /// The branch's tip before a push, or a pull request's base.
    pub parent: Option<String>,
    /// The push has several commits.
    pub follows_gap: bool,
    /// Of a push, in seconds since the Unix epoch.
    pub time: Option<u64>,
    /// A fork's is `OWNER:BRANCH`.
    pub branch: String,
    pub base_branch: String,
    pub pr: Option<u64>,
    /// The pull request that a merge queue is trying.
    pub queued_pr: Option<u64>,
    /// Larger for a later push, and the same for a re-run.
    pub run_id: u64,
    /// Which attempt of that run this is. `None` in the second stage for forks, which is a run of its own.
    pub attempt: Option<String>,
    /// The job cannot publish. A fork's token can only read, and Dependabot has no secret for a site elsewhere.
    pub is_read_only: bool,
}

/// What is needed of the payloads of all events.
#[derive(Deserialize)]
struct Payload {
    before: Option<String>,
    #[serde(default)]
    commits: Vec<serde::de::IgnoredAny>,
    repository: Option<Repository>,
    pull_request: Option<PullRequest>,
    issue: Option<Issue>,
    merge_group: Option<MergeGroup>,
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
struct Repository {
    private: bool,
    default_branch: String,
    /// A number only in the event of a push.
    #[serde(default)]
    pushed_at: serde_json::Value,
}

#[derive(Deserialize)]
struct RepositoryName {
    full_name: String,
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub number: u64,
    #[serde(default)]
    pub labels: Vec<Label>,
    merged_at: Option<String>,
    user: Option<User>,
    head: Side,
    base: Side,
}

#[derive(Deserialize)]
pub struct Label {
    pub name: String,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
    /// `None` once a fork is deleted.
    repo: Option<RepositoryName>,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct MergeGroup {
    base_ref: String,
    base_sha: Option<String>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    event: String,
    head_sha: String,
    head_branch: String,
    head_repository: RepositoryName,
}

impl Event {
    pub fn read(api: &Api, site: &SiteInputs) -> Result<Event> {
        let (repository, path) = (runner::variable("GITHUB_REPOSITORY")?, runner::variable("GITHUB_EVENT_PATH")?);
        let read = || Ok::<Payload, anyhow::Error>(serde_json::from_slice(&std::fs::read(&path)?)?);
        let payload = read().with_context(|| format!("cannot read the event in {path}"))?;
        let look_up = || patiently(|| api.get(&format!("repos/{repository}"))).context("cannot look up the repository");
        let Repository { private, default_branch, pushed_at } = payload.repository.map_or_else(look_up, Ok)?;
        let git_ref = runner::variable("GITHUB_REF")?;
        let (name, queue) = (runner::variable("GITHUB_EVENT_NAME")?, payload.merge_group);
        let has_own_token = ["pull_request_target", "workflow_run"].contains(&name.as_str());
        // A new branch comes from a hash of zeros.
        let before = payload.before.filter(|hash| name == "push" && hash.bytes().any(|digit| digit != b'0'));
        let is_dependabot = runner::optional_variable("GITHUB_ACTOR").as_deref() == Some(DEPENDABOT);
        let mut event = Event {
            repository_url: format!("{}/{repository}", runner::variable("GITHUB_SERVER_URL")?),
            is_private: private,
            parent: before.or_else(|| queue.as_ref()?.base_sha.clone()),
            time: pushed_at.as_u64(),
            queued_pr: queue.as_ref().and_then(|_| queued_pr(&git_ref)),
            follows_gap: payload.commits.len() > 1,
            commit: runner::variable("GITHUB_SHA")?,
            // A tag keeps `refs/tags/`, so that it never joins the history of a branch with its name.
            branch: branch_of(&git_ref),
            base_branch: queue.map_or(default_branch, |group| branch_of(&group.base_ref)),
            pr: None,
            run_id: runner::variable("GITHUB_RUN_ID")?.parse().context("GITHUB_RUN_ID is not a number")?,
            attempt: runner::optional_variable("GITHUB_RUN_ATTEMPT"),
            is_read_only: !has_own_token && is_dependabot && site.lacks_its_secret(),
            repository,
        };

        if let Some(pull_request) = payload.pull_request {
            event.is_read_only |= !has_own_token && !pull_request.head.is_in(&event.repository);
            event.take_from(pull_request);
        } else if let Some(Issue { number, pull_request: Some(_) }) = payload.issue {
            let found = patiently(|| api.get(&format!("repos/{}/pulls/{number}", event.repository)));
            event.take_from(found.map_err(cannot_find_pull_request)?);
        } else if let Some(run) = payload.workflow_run {
            event.follow(run, api)?;
        }
        Ok(event)
    }

    fn take_from(&mut self, PullRequest { number, head, base, .. }: PullRequest) {
        self.branch = if head.is_in(&self.repository) {
            head.branch
        } else {
            format!("{}:{}", head.repo.as_ref().map_or("fork", RepositoryName::owner), head.branch)
        };
        (self.pr, self.commit, self.base_branch) = (Some(number), head.sha, base.branch);
        self.parent = Some(base.sha);
    }

    /// Takes the place of the workflow run that started this one.
    fn follow(&mut self, run: WorkflowRun, api: &Api) -> Result<()> {
        let source = &run.head_repository;
        match run.event.as_str() {
            "push" | "schedule" | "workflow_dispatch" if source.full_name == self.repository => {
                self.branch = run.head_branch;
            }
            // The payload lists no pull request from a fork.
            "pull_request" | "pull_request_review" | "pull_request_review_comment" => {
                let head = format!("{}:{}", source.owner(), run.head_branch);
                let query = format!("state=all&per_page=100&head={}", utf8_percent_encode(&head, NON_ALPHANUMERIC));
                let found = patiently(|| api.get_all(&format!("repos/{}/pulls?{query}", self.repository)));
                let candidates = found.map_err(cannot_find_pull_request)?.into_iter();
                let own = candidates
                    .filter(|pr: &PullRequest| pr.head.is_in(&source.full_name) && pr.head.branch == run.head_branch);
                // After another push, none has this commit any more.
                let latest = own.max_by_key(|pr| (pr.head.sha == run.head_sha, pr.number));
                self.take_from(latest.with_context(|| format!("no pull request comes from {head}"))?);
            }
            other => bail!("a workflow that {other} started does not say whose code it ran, so its runs are not taken"),
        }
        (self.commit, self.run_id, self.attempt) = (run.head_sha, run.id, None);
        Ok(())
    }
}

/// A merge queue's branch ends like `pr-12-HASH`.
pub fn queued_pr(branch: &str) -> Option<u64> {
    branch.rsplit_once("/pr-")?.1.split('-').next()?.parse().ok()
}

impl PullRequest {
    pub fn was_merged_into(&self, branch: &str) -> bool {
        self.merged_at.is_some() && self.base.branch == branch
    }

    /// Its commits, as GitHub's comparisons name them.
    pub fn range(&self) -> String {
        format!("{}...{}", self.base.sha, self.head.sha)
    }

    /// Whether only those who can write to `repository` wrote its commits' messages. Dependabot quotes strangers.
    pub fn is_by_a_writer(&self, repository: &str) -> bool {
        self.head.is_in(repository) && self.user.as_ref().is_none_or(|user| user.login != DEPENDABOT)
    }
}

impl Side {
    fn is_in(&self, repository: &str) -> bool {
        self.repo.as_ref().is_some_and(|repo| repo.full_name == repository)
    }
}

impl RepositoryName {
    fn owner(&self) -> &str {
        self.full_name.split('/').next().unwrap_or_default()
    }
}

fn branch_of(git_ref: &str) -> String {
    git_ref.strip_prefix("refs/heads/").unwrap_or(git_ref).to_owned()
}

fn cannot_find_pull_request(failure: super::api::Failure) -> anyhow::Error {
    anyhow!("cannot look up the pull request: {}", failure.needing("pull-requests: write"))
}
