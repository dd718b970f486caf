//! Reads somebody's site, from a folder or a server, and leaves it as it is.

use std::fs;
use std::io::{ErrorKind, Read};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ureq::tls::{RootCerts, TlsConfig};

use super::address::Root;
use super::{Store, parse_url};

/// No piece, record or index is nearly as large.
const MAX_FILE_BYTES: u64 = 256 << 20;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Visitor<'a> {
    root: &'a Root,
    agent: ureq::Agent,
}

impl Visitor<'_> {
    pub fn of(root: &Root) -> Visitor<'_> {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // Nothing is fetched from an address that the user did not give.
            .max_redirects(0)
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(ANSWER_TIMEOUT))
            .timeout_recv_response(Some(ANSWER_TIMEOUT))
            .timeout_global(Some(DOWNLOAD_TIMEOUT));
        Visitor { root, agent: config.build().into() }
    }

    fn open(&self, path: &str) -> Result<Option<Box<dyn Read>>> {
        let address = match self.root {
            Root::Web(root) => format!("{root}{path}"),
            Root::Folder(root) => match fs::File::open(root.join(path)) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                file => return Ok(Some(Box::new(file?))),
            },
        };
        let response = self.agent.get(address).call().context("the site cannot be reached")?;
        match response.status().as_u16() {
            200 => Ok(Some(Box::new(response.into_body().into_reader()))),
            404 | 410 => Ok(None),
            300..=399 => bail!(
                "the server redirects it: give the address that a browser ends up at or, if that is a login, the site's folder"
            ),
            401 | 403 => bail!("the server does not let you read it: check out the site's branch, and give its folder"),
            status => bail!("the server answered {status}"),
        }
    }
}

impl Store for Visitor<'_> {
    fn describe(&self, path: &str) -> String {
        match self.root {
            Root::Folder(root) => root.join(path).display().to_string(),
            Root::Web(root) => parse_url(root).unwrap_or_default() + path,
        }
    }

    fn contains(&self, path: &str) -> bool {
        // A failure is not an absence, and reading will name it.
        !matches!(self.open(path), Ok(None))
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let whole = |file: Box<dyn Read>| {
            let mut bytes = Vec::new();
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is larger than any file of a site");
            Ok(bytes)
        };
        self.open(path)
            .and_then(|file| file.map(whole).transpose())
            .with_context(|| format!("cannot read {}", self.describe(path)))
    }

    fn write(&mut self, path: &str, _: &[u8]) -> Result<()> {
        bail!("{} is only read", self.describe(path))
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        self.write(path, &[])
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        bail!("{} cannot be listed", self.describe(folder))
    }
}
