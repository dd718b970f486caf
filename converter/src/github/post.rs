//! Keeps a pull request's comment up to date, while other jobs do the same.
//!
//! GitHub cannot write a comment only if it is unchanged. So a job writes, waits, and looks whether its cases are
//! still there.

use std::cell::{LazyCell, OnceCell};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::api::{Api, Failure, IfFound, patiently};
use super::comment::{self, Case};
use super::runner;

const MAX_ROUNDS: u32 = 20;
/// Longer than another job takes from reading the comment to writing it. Up to as much again is added at random.
const SETTLING_MILLISECONDS: u64 = 1500;

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    /// `None` once the account is deleted.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

/// `on_site` are the other cases of the same commit, which come back if a slow job has written over them.
pub fn post(api: &Api, repository: &str, pr: u64, cases: &[Case], on_site: &[Case]) -> Result<()> {
    // Only a person's token has a user. The workflow's token and an app's write as a bot.
    let own_login = LazyCell::new(|| api.get::<User>("user").ok().map(|user| user.login));
    // Anyone can write the marker, and could then edit what looks like the verdict.
    let is_own = |comment: &Comment| {
        comment.body.as_ref().is_some_and(|body| body.starts_with(comment::MARKER))
            && comment.user.as_ref().is_some_and(|user| user.kind == "Bot" || own_login.as_ref() == Some(&user.login))
    };
    let (list, one) =
        (format!("repos/{repository}/issues/{pr}/comments"), |id| format!("repos/{repository}/issues/comments/{id}"));

    let clash = OnceCell::new();
    let is_settled = || -> Result<bool, Failure> {
        let mut comments: Vec<Comment> = api.get_all(&format!("{list}?per_page=100"))?;
        comments.retain(is_own);
        comments.sort_by_key(|comment| comment.id);
        let posted: Vec<Case> =
            comments.iter().filter_map(|comment| comment.body.as_deref()).flat_map(comment::parse).collect();
        if let Some(own) = cases.iter().find(|own| posted.iter().any(|other| own.clashes_with(other))) {
            let advice = "the comment shows only the later one, so give each its own input `case`";
            clash
                .get_or_init(|| runner::warning(format!("Another job also reported the case {}: {advice}.", own.case)));
        }
        let body = comment::render(comment::restore([&posted, cases].concat(), on_site));
        if comments.len() == 1 && comment::parse(&body) == posted {
            return Ok(true);
        }
        let body = json!({ "body": body });
        let Some((first, others)) = comments.split_first() else {
            return api.send(Method::POST, &list, Some(&body)).map(|()| false);
        };
        api.send(Method::PATCH, &one(first.id), Some(&body))?;
        // Jobs that began at the same moment made these. Another job may be deleting them too.
        for other in others {
            api.send(Method::DELETE, &one(other.id), None).if_found()?;
        }
        Ok(false)
    };
    for _ in 0..MAX_ROUNDS {
        if patiently(is_settled).map_err(|failure| anyhow!(failure.needing("pull-requests: write")))? {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(SETTLING_MILLISECONDS..2 * SETTLING_MILLISECONDS)));
    }
    bail!("other jobs overwrote it {MAX_ROUNDS} times")
}
