//! Publishes runs to a branch, and has GitHub Pages serve it.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;
use warplens_site::{Id, short_commit};

use super::api::{Api, Failure, patiently};
use super::branch::Branch;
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
        let is_wanted = inputs.publish.unwrap_or(!event.is_private || site.repository.is_some());
        is_wanted.then_some(Pages { inputs, event, server, repository, token })
    }

    /// Fills `runs` as soon as they are compared, so that a push that fails loses no verdict.
    ///
    /// A job that can only read compares in the same way, and pushes nothing. Any other gives the new tip.
    pub fn publish(&self, publications: &[Publication], runs: &mut Vec<(Id, Compared)>) -> Result<Option<String>> {
        let (repository, name) = (self.repository, &self.inputs.site.branch);
        let mut apply = |branch: &mut Branch<'_>| {
            let mut site = Site::open(branch)?;
            site.set_max_size(self.inputs.site.max_size);
            site.set_repository_url(Some(&self.event.repository_url));
            *runs = publications.iter().map(|publication| site.publish(publication)).collect::<Result<_>>()?;
            Ok(())
        };
        let mut branch = Branch::fetch(&format!("{}/{repository}.git", self.server), self.token, &self.inputs.site)
            .and_then(|mut branch| apply(&mut branch).map(|()| branch))
            .map_err(|error| anyhow!("cannot use the branch {name} of {repository}: {error:#}"))?;
        if self.event.is_read_only {
            return Ok(None);
        }
        branch.push(&format!("Add profiles of {}", short_commit(&self.event.commit)), apply).map_err(|error| {
            let token = if self.inputs.site.repository.is_some() { "site-token" } else { "The token" };
            anyhow!(
                "cannot publish to the branch {name} of {repository}: {error:#}. {token} needs `contents: write` there"
            )
        })?;
        Ok(branch.tip().map(str::to_owned))
    }

    /// Sees that Pages builds `tip`, and gives the site's address. What goes wrong is a warning: the runs are stored.
    pub fn deploy(&self, api_url: &str, tip: &str) -> String {
        let (site, repository, api) = (&self.inputs.site, self.repository, Api::new(api_url, self.token));
        let path = format!("repos/{repository}/pages");
        let (mut root, mut folder) = (self.usual_url(), Some(site.folder.as_str()));
        let is_served = match patiently(|| api.get::<PagesSettings>(&path)) {
            Ok(PagesSettings { html_url, build_type, source }) => {
                root = html_url.unwrap_or(root);
                let source =
                    source.filter(|source| source.branch == site.branch && build_type.as_deref() != Some("workflow"));
                folder = source.and_then(|source| site.folder.strip_prefix(source.path.trim_start_matches('/')));
                folder.is_some()
            }
            Err(Failure::NotFound) => false,
            // Asking for a build will fail in the same way, and say so.
            Err(_) => true,
        };
        if is_served {
            // Pages builds ten times an hour. A push with any token but the workflow's own starts one by itself.
            let is_started = site.token.is_some() && site.token != self.inputs.token;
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
