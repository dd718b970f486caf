//! GitHub's REST API: requests, pages of results and rate limits.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Body;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};

use crate::output;

const TRIES: u32 = 3;
/// GitHub asks for this when it limits requests and names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// A runner with a GPU is too dear to wait longer.
const MAX_WAIT: Duration = Duration::from_secs(90);
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("GitHub refused the token ({status}: {message})")]
    Refused { status: u16, message: String },
    #[error("GitHub answered 404: it is not there, or the token may not see it")]
    NotFound,
    #[error("GitHub's rate limit was reached, and lifts in {} s", .0.as_secs())]
    Limited(Duration),
    #[error("GitHub answered {status}: {message}")]
    Status { status: u16, message: String },
    #[error("GitHub gave no usable answer ({0})")]
    Connection(String),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Failure {
        Failure::Connection(error.to_string())
    }
}

impl Failure {
    /// The message, and what to do if the token lacks `permission`.
    pub fn needing(&self, permission: &str) -> String {
        match self {
            Failure::Refused { .. } | Failure::NotFound => format!("{self}. It needs the permission `{permission}`"),
            _ => self.to_string(),
        }
    }
}

pub trait IfFound<T> {
    /// A 404 is `None`.
    fn if_found(self) -> Result<Option<T>, Failure>;
}

impl<T> IfFound<T> for Result<T, Failure> {
    fn if_found(self) -> Result<Option<T>, Failure> {
        if matches!(self, Err(Failure::NotFound)) { Ok(None) } else { self.map(Some) }
    }
}

#[derive(Clone)]
pub struct Api {
    agent: ureq::Agent,
    root: String,
    token: Option<String>,
}

impl Api {
    pub fn new(root: &str, token: Option<&str>) -> Api {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A cluster or a GitHub Enterprise Server may have certificates of its own.
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_global(Some(TIMEOUT))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .user_agent(concat!("warplens/", env!("CARGO_PKG_VERSION")));
        let root = format!("{}/", root.trim_end_matches('/'));
        Api { agent: config.build().into(), root, token: token.map(str::to_owned) }
    }

    /// `path` is relative to the API's root.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        Ok(self.request(Method::GET, path, None)?.body_mut().read_json()?)
    }

    /// The items of every page of a list. `path` has a query already.
    pub fn get_all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Failure> {
        Ok(self.get_pages::<Vec<T>>(path)?.into_iter().flatten().collect())
    }

    pub fn get_pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Failure> {
        let (mut pages, mut next) = (Vec::new(), Some(path.to_owned()));
        while let Some(path) = next {
            let mut response = self.request(Method::GET, &path, None)?;
            // The token goes with every request, so it must not follow a link to another server.
            let within_api = |url: &str| url.strip_prefix(&self.root).map(str::to_owned);
            let elsewhere = || Failure::Connection("the next page is on another server".to_owned());
            next = header(&response, "link")
                .and_then(next_link)
                .map(|url| within_api(url).ok_or_else(elsewhere))
                .transpose()?;
            pages.push(response.body_mut().read_json()?);
        }
        Ok(pages)
    }

    pub fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<(), Failure> {
        self.request(method, path, body).map(drop)
    }

    fn request(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response<Body>, Failure> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.root))
            .header("accept", "application/vnd.github+json")
            .header("content-type", "application/json")
            .header("x-github-api-version", "2022-11-28");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let invalid = ureq::Error::from;
        let response = match body {
            Some(body) => self.agent.run(request.body(body.to_string()).map_err(invalid)?),
            None => self.agent.run(request.body(()).map_err(invalid)?),
        }?;
        if response.status().is_success() { Ok(response) } else { Err(failure(response)) }
    }
}

/// Tries `attempt` again after a short rate limit or a passing fault. All of it, since what it read is stale by then.
pub fn patiently<T>(mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
    for tried in 1..TRIES {
        let failure = match attempt() {
            Ok(done) => return Ok(done),
            Err(failure) => failure,
        };
        let wait = match failure {
            Failure::Limited(wait) if wait <= MAX_WAIT => wait,
            Failure::Connection(_) | Failure::Status { status: 500.., .. } => Duration::from_secs(tried.into()),
            _ => return Err(failure),
        };
        output::warn(format!("{failure}: trying again"));
        std::thread::sleep(wait);
    }
    attempt()
}

fn failure(mut response: Response<Body>) -> Failure {
    #[derive(Default, Deserialize)]
    struct Explanation {
        message: String,
    }
    let Explanation { message } = response.body_mut().read_json().unwrap_or_default();
    let seconds = |name| header(&response, name)?.parse().ok().map(Duration::from_secs);
    let until_reset = seconds("x-ratelimit-reset")
        .filter(|_| header(&response, "x-ratelimit-remaining") == Some("0"))
        .map(|reset| reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()));
    match (response.status().as_u16(), seconds("retry-after").or(until_reset)) {
        (403 | 429, Some(wait)) => Failure::Limited(wait),
        (429, None) => Failure::Limited(DEFAULT_WAIT),
        (403, None) if message.contains("rate limit") => Failure::Limited(DEFAULT_WAIT),
        (status @ (401 | 403), _) => Failure::Refused { status, message },
        (404, _) => Failure::NotFound,
        (status, _) => Failure::Status { status, message },
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// From `<URL>; rel="prev", <URL>; rel="next"`.
fn next_link(links: &str) -> Option<&str> {
    links
        .split('<')
        .filter_map(|link| link.split_once('>'))
        .find(|(_, rest)| rest.contains(r#"rel="next""#))
        .map(|(url, _)| url)
}
