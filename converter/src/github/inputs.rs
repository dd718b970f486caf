//! The Action's inputs. `action.yml` describes them, and passes `site-branch` as `INPUT_SITE_BRANCH`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bytesize::ByteSize;
use clap::ValueEnum;
use warplens_analysis::{Metric, Options};

use super::runner;
use crate::Settings;
use crate::config::{Config, Scaling};
use crate::site::{Labels, parse_context, parse_size, parse_url};

/// In a path, it stands for the name of the case.
const CASE: &str = "{case}";

/// It has no `Debug`, so that the tokens cannot reach a log.
pub struct Inputs {
    /// The inputs that a run produces are read later, so that a fault in them still reaches the comment.
    pub has_traces: bool,
    pub source: Option<PathBuf>,
    pub accept_label: Option<String>,
    pub accept_trailer: Option<String>,
    /// At least one.
    pub cases: Vec<String>,
    pub no_source: bool,
    pub base_branch: Option<String>,
    pub settings: Settings,
    pub comment: bool,
    pub artifact: bool,
    pub token: Option<String>,
    /// `None` leaves it to whether the code is public.
    pub publish: Option<bool>,
    pub site: SiteInputs,
}

pub struct SiteInputs {
    /// `None` for the workflow's own.
    pub repository: Option<String>,
    pub token: Option<String>,
    pub ssh_key: Option<String>,
    pub branch: String,
    /// Empty, or a path that ends with `/`.
    pub folder: String,
    pub url: Option<String>,
    pub max_size: Option<ByteSize>,
    pub own_branch: bool,
}

impl SiteInputs {
    pub fn lacks_its_secret(&self) -> bool {
        self.repository.is_some() && self.token.is_none() && self.ssh_key.is_none()
    }
}

impl Inputs {
    pub fn read() -> Result<Inputs> {
        let config = Config::load(text("config").as_deref().map(Path::new))?;
        let analysis =
            Options { step: text("step").or(config.step), exact_names: false, communication: config.communication };
        let scaling = parsed("scaling", |text| Scaling::from_str(text, false).map_err(|_| "write strong or weak"))?;
        let cases = Some(lines("cases")).filter(|cases| !cases.is_empty());
        let run = text("traces").or(text("rounds")).or(text("build-log"));
        let is_told_apart =
            cases.as_ref().is_none_or(|cases| cases.len() == 1) || run.as_ref().is_none_or(|it| it.contains(CASE));
        ensure!(is_told_apart, "with the input cases, write {CASE} in the paths, for the name of each");
        Ok(Inputs {
            has_traces: run.is_some(),
            source: text("source").map(PathBuf::from),
            accept_label: text("accept-label"),
            accept_trailer: text("accept-trailer"),
            cases: cases.unwrap_or_else(|| vec![text("case").unwrap_or_else(|| Labels::DEFAULT_CASE.to_owned())]),
            no_source: parsed("no-source", str::parse)?.unwrap_or(false),
            base_branch: text("base-branch"),
            settings: Settings {
                analysis,
                rules: config.rules,
                fail_above: parsed("fail-above", crate::diff::parse_percent)?,
                is_weak: scaling.or(config.scaling).map(|scaling| scaling == Scaling::Weak),
                nsys: text("nsys").map(PathBuf::from),
            },
            comment: parsed("comment", str::parse)?.unwrap_or(true),
            artifact: parsed("artifact", str::parse)?.unwrap_or(true),
            token: text("token"),
            publish: parsed("publish", str::parse)?,
            site: SiteInputs {
                repository: parsed("site-repository", repository)?,
                token: text("site-token"),
                ssh_key: text("site-ssh-key"),
                branch: text("site-branch").unwrap_or_else(|| "gh-pages".to_owned()),
                folder: parsed("site-folder", folder)?.unwrap_or_else(|| "warplens/".to_owned()),
                url: parsed("site-url", parse_url)?,
                max_size: parsed("site-max-size", parse_size)?,
                own_branch: parsed("own-branch", str::parse)?.unwrap_or(false),
            },
        })
    }
}

fn text(name: &str) -> Option<String> {
    runner::optional_variable(&format!("INPUT_{}", name.to_uppercase().replace('-', "_")))
}

fn parsed<T, E: Display>(name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>> {
    let parse = |value: String| parse(&value).map_err(|error| anyhow!("the input {name} cannot be '{value}': {error}"));
    text(name).map(parse).transpose()
}

pub fn metrics(case: &str) -> Result<Vec<Metric>> {
    of_case("metrics", case, str::parse)
}

pub fn context(case: &str) -> Result<Vec<(String, String)>> {
    of_case("context", case, parse_context)
}

/// With several cases, a line that begins like `[shock-tube]` is for that one alone.
fn of_case<T>(name: &str, case: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>> {
    let cases = lines("cases");
    let own = |line: String| match cases.iter().find_map(|it| Some((it, line.strip_prefix(&format!("[{it}]"))?))) {
        Some((named, rest)) => (named == case).then(|| rest.to_owned()),
        None => Some(line),
    };
    let parse = |line: String| parse(&line).map_err(|error| anyhow!("the input {name} cannot be '{line}': {error}"));
    lines(name).into_iter().filter_map(own).map(parse).collect()
}

fn lines(name: &str) -> Vec<String> {
    text(name).unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// What each line names: itself if it exists, else the files that match it as a pattern.
pub fn paths(name: &str, case: &str) -> Result<Vec<Vec<PathBuf>>> {
    let expand = |pattern: &str| {
        let line = pattern.replace(CASE, case);
        if Path::new(&line).exists() {
            return Ok(vec![line.into()]);
        }
        let matches = glob::glob(&pattern.replace(CASE, &glob::Pattern::escape(case)))
            .map_err(|error| anyhow!("the input {name} cannot be '{line}': {}", error.msg))?;
        let matches: Vec<PathBuf> = matches.collect::<Result<_, _>>()?;
        ensure!(!matches.is_empty(), "no file matches '{line}' of the input {name}, which takes one path a line");
        Ok(matches)
    };
    lines(name).iter().map(String::as_str).map(expand).collect()
}

fn repository(name: &str) -> Result<String, &'static str> {
    let is_plain = |part: &str| {
        !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_name = name.split_once('/').is_some_and(|(owner, repository)| is_plain(owner) && is_plain(repository));
    is_name.then(|| name.to_owned()).ok_or("write it as OWNER/REPOSITORY")
}

fn folder(path: &str) -> Result<String, &'static str> {
    let parts: Vec<&str> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    let is_inside = parts.iter().all(|&part| part != ".." && !part.eq_ignore_ascii_case(".git"));
    is_inside.then(|| parts.iter().map(|part| format!("{part}/")).collect()).ok_or("it must lie inside the branch")
}
