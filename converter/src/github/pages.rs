//! Publishes runs to a branch, and has GitHub Pages serve it.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;
use warplens_site::{Entry, Id, short_commit};

use super::api::{Api, Failure, patiently};
use super::branch::Branch;
use super::clone::PartialClone;
use super::event::Event;
use super::inputs::Inputs;
use super::runner;
use crate::site::{Compared, Publication, Site};

pub struct Pages<'a> {
    inputs: &'a Inputs,
    event: &'a Event,
    server: &'a str,
    repository: &'a str,
    token: Option<&'a str>,
}

#[derive(Default)]
pub struct Published {
    pub runs: Vec<(Id, Compared)>,
    /// All that the site has of the same commit and pull request, each with whether it was accepted.
    pub others: Vec<(Entry, bool)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    ssh_keys: Vec<String>,
}

#[derive(Deserialize)]
struct PagesSettings {
    html_url: Option<String>,
    build_type: Option<String>,
    source: Option<Source>,
}

#[derive(Deserialize)]
struct Build {
    status: String,
    commit: Option<String>,
}

#[derive(Deserialize)]
struct Source {
    branch: String,
    /// `/` or `/docs`.
    path: String,
}

impl<'a> Pages<'a> {
    /// `None` if nothing is to be published. Anyone can read a Pages site, so private code has to ask for one.
    pub fn new(inputs: &'a Inputs, event: &'a Event, server: &'a str) -> Option<Pages<'a>> {
        let site = &inputs.site;
        let repository = site.repository.as_deref().unwrap_or(&event.repository);
        let token = site.token.as_deref().or(inputs.token.as_deref());
        if inputs.publish.is_none() && event.is_private && site.repository.is_some() {
            runner::warning(
                "This repository is private, and anyone can read a Pages site. To use site-repository, set publish: true.",
            );
        }
        let is_wanted = inputs.publish.unwrap_or(!event.is_private);
        is_wanted.then_some(Pages { inputs, event, server, repository, token })
    }

    /// Fills `published` as soon as they are compared, so that a push that fails loses no verdict.
    ///
    /// A job that can only read compares in the same way, and pushes nothing. Any other gives the new tip.
    pub fn publish(
        &self,
        api_url: &str,
        publications: &[Publication],
        published: &mut Published,
    ) -> Result<Option<String>> {
        let (repository, name) = (self.repository, &self.inputs.site.branch);
        let mut apply = |branch: &mut Branch<'_>| {
            let mut site = Site::open(branch)?;
            site.set_max_size(self.inputs.site.max_size);
            site.set_repository_url(Some(&self.event.repository_url));
            published.runs = publications.iter().map(|publication| site.publish(publication)).collect::<Result<_>>()?;
            let of_commit =
                site.recent_runs().iter().filter(|it| it.pr == self.event.pr && it.commit == self.event.commit);
            published.others = of_commit.map(|entry| (entry.clone(), site.is_accepted(entry.id))).collect();
            Ok(())
        };
        let mut branch = self
            .clone_site(api_url)
            .and_then(|git| Branch::fetch(git, &self.inputs.site))
            .and_then(|mut branch| apply(&mut branch).map(|()| branch))
            .map_err(|error| anyhow!("cannot use the branch {name} of {repository}: {error:#}"))?;
        if self.event.is_read_only {
            return Ok(None);
        }
        branch.push(&format!("Add profiles of {}", short_commit(&self.event.commit)), apply).map_err(|error| {
            let need = match (&self.inputs.site.ssh_key, &self.inputs.site.repository) {
                (Some(_), _) => "site-ssh-key needs write access",
                (None, Some(_)) => "site-token needs `contents: write`",
                (None, None) => "The token needs `contents: write`",
            };
            anyhow!("cannot publish to the branch {name} of {repository}: {error:#}. {need} there")
        })?;
        Ok(branch.tip().map(str::to_owned))
    }

    fn clone_site(&self, api_url: &str) -> Result<PartialClone> {
        let (server, repository) = (self.server, self.repository);
        let Some(key) = &self.inputs.site.ssh_key else {
            return PartialClone::with_token(&format!("{server}/{repository}.git"), self.token);
        };
        let host = server.split("://").last().and_then(|rest| rest.split([':', '/']).next()).unwrap_or(server);
        // A server that lists no keys must be among the runner's known hosts.
        let api = Api::new(api_url, self.inputs.token.as_deref());
        let Meta { ssh_keys } = patiently(|| api.get("meta")).unwrap_or_default();
        let known_hosts: String = ssh_keys.iter().map(|key| format!("{host} {key}\n")).collect();
        PartialClone::with_key(&format!("git@{host}:{repository}.git"), key, &known_hosts)
    }

    /// Sees that Pages builds `tip`, and gives the site's address. What goes wrong is a warning: the runs are stored.
    pub fn deploy(&self, api_url: &str, tip: &str) -> String {
        let (site, repository, api) = (&self.inputs.site, self.repository, Api::new(api_url, self.token));
        let path = format!("repos/{repository}/pages");
        let (mut root, mut folder) = (self.usual_url(), Some(site.folder.as_str()));
        // Pages builds ten times an hour. A push with anything but the workflow's own token starts one by itself.
        let is_started = site.ssh_key.is_some() || site.token.is_some() && site.token != self.inputs.token;
        let is_served = match patiently(|| api.get::<PagesSettings>(&path)) {
            Ok(PagesSettings { html_url, build_type, source }) => {
                root = html_url.unwrap_or(root);
                let source =
                    source.filter(|source| source.branch == site.branch && build_type.as_deref() != Some("workflow"));
                folder = source.and_then(|source| site.folder.strip_prefix(source.path.trim_start_matches('/')));
                folder.is_some()
            }
            Err(failure)
                if is_started
                    && site.url.is_none()
                    && (site.token.is_none() || !matches!(failure, Failure::NotFound)) =>
            {
                let why = failure.needing("pages: read");
                runner::warning(format!(
                    "The site's address is a guess, so links may not work: {why}. Or give site-url."
                ));
                true
            }
            Err(Failure::NotFound) => false,
            // Asking for a build will fail in the same way, and say so.
            Err(_) => true,
        };
        if is_served {
            let is_coming = |build: Build| {
                build.status == "queued" || (build.status != "errored" && build.commit.as_deref() == Some(tip))
            };
            if !is_started
                && !api.get(&format!("{path}/builds/latest")).is_ok_and(is_coming)
                && let Err(failure) = patiently(|| api.send(Method::POST, &format!("{path}/builds"), Some(&json!({}))))
            {
                let why = failure.needing("pages: write");
                runner::warning(format!(
                    "Links may not work until the next build of Pages, which could not be requested: {why}."
                ));
            }
        } else if site.url.is_none() {
            runner::warning(format!(
                "Links will not work until Pages serves the branch {} of {repository}: \
                 choose it under Settings > Pages, or give site-url if you deploy it yourself.",
                site.branch
            ));
        }
        let folder = folder.unwrap_or(&site.folder).trim_start_matches('/');
        site.url.clone().unwrap_or_else(|| format!("{}/{folder}", root.trim_end_matches('/')))
    }

    /// Where Pages serves a repository that has no domain of its own.
    fn usual_url(&self) -> String {
        let (owner, name) = self.repository.split_once('/').unwrap_or_default();
        let host = format!("{}.github.io", owner.to_lowercase());
        if name.eq_ignore_ascii_case(&host) { format!("https://{host}") } else { format!("https://{host}/{name}") }
    }
}
