//! A static site of runs. [`warplens_site`] describes its files.
//!
//! A file is written only after all that it refers to, so the site works at every moment of a publication.

mod accept;
mod address;
mod against_history;
mod archive;
mod arguments;
mod baselines;
mod expire;
mod fetch;
mod pairs;
mod profiles;
mod publication;
mod publish;
mod scaling;
mod store;
mod summary;
#[cfg(test)]
mod tests;
mod visitor;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub use accept::{AskForge, Merges};
pub use address::Address;
use anyhow::{Context, Result, anyhow, ensure};
pub use arguments::{parse_context, parse_label, parse_repository_url, parse_size, parse_url};
use bytesize::ByteSize;
pub use fetch::Need;
pub use publication::{Compared, Labels, Publication};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
pub use store::{Folder, Store};
pub use summary::{Links, why_unjudged};
use warplens_site::page::Manifest;
use warplens_site::{Entry, INDEX_PATH, Id, Index, SITE_VERSION, Versioned, index_page_path};

use crate::report;

/// Leaves a fifth of the 1 GB that GitHub Pages allows for whatever else is published there.
const DEFAULT_MAX_SIZE: ByteSize = ByteSize::mb(800);
const PAGE_PATH: &str = "index.html";

/// The store failed, which says nothing about the file.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct StoreError(anyhow::Error);

pub struct Site<'a> {
    store: &'a mut dyn Store,
    index: Index,
    /// The runs that have been read. `None` is a damaged one.
    earlier: RefCell<HashMap<Id, Option<Rc<archive::Earlier>>>>,
}

impl<'a> Site<'a> {
    /// Reads the index. A store without one is a new site.
    pub fn open(store: &'a mut dyn Store) -> Result<Site<'a>> {
        let mut site = Site::without_index(store);
        match site.read_versioned(INDEX_PATH)? {
            Some(index) => site.index = index,
            None => ensure!(
                !site.store.contains(PAGE_PATH),
                "{} is not a page of warplens, so it will not be overwritten: give the site a folder of its own",
                site.store.describe(PAGE_PATH)
            ),
        }
        site.index.version = SITE_VERSION;
        Ok(site)
    }

    fn without_index(store: &'a mut dyn Store) -> Site<'a> {
        Site { store, index: Index::default(), earlier: RefCell::default() }
    }

    /// The site remembers its budget, so that jobs that name none keep to the same.
    pub fn set_max_size(&mut self, max_size: Option<ByteSize>) {
        self.index.max_bytes = max_size.map(|size| size.as_u64()).or(self.index.max_bytes);
    }

    /// Pages link commits and pull requests to this address.
    pub fn set_repository_url(&mut self, url: Option<&str>) {
        if let Some(url) = url {
            self.index.repository_url = Some(url.trim_end_matches('/').to_owned());
        }
    }

    /// Writes this release's viewer, unless a later release has written its own. Gives the path of its blank page.
    fn install_viewer(&mut self) -> Result<String> {
        let blank = report::blank()?;
        // Not `.html`, because it is of no use as a page.
        let blank_path = format!("viewer/{}.txt", hash(&[blank.as_bytes()]));
        self.keep(&blank_path, blank.as_bytes())?;

        let numbers = |release: &str| release.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
        let release = env!("CARGO_PKG_VERSION");
        if numbers(release) >= numbers(&self.index.viewer) {
            // Earlier viewers stay, because browsers and caches still have pages that load them.
            report::viewer_files().iter().try_for_each(|file| self.keep(&file.path, file.bytes))?;
            if !self.store.contains(INDEX_PATH) {
                self.write_index()?;
                self.store.write(".nojekyll", b"")?;
            }
            self.store.write(PAGE_PATH, report::hosted("warplens", &Manifest::Site)?.as_bytes())?;
            release.clone_into(&mut self.index.viewer);
        }
        Ok(blank_path)
    }

    /// The latest of the runs, as published.
    pub fn recent_runs(&self) -> &[Entry] {
        &self.index.runs.recent
    }

    pub fn is_accepted(&self, run: Id) -> bool {
        self.index.accepted.contains(&run)
    }

    /// Adds a run to the index in memory.
    fn list(&mut self, entry: Entry) -> Result<()> {
        match self.index.runs.push(entry) {
            Some((number, entries)) => self.keep_json(&index_page_path(number), &entries),
            None => Ok(()),
        }
    }

    fn index_page(&self, number: u32) -> Result<Vec<Entry>> {
        let path = index_page_path(number);
        self.parse(&path, &self.read(&path)?)
    }

    fn write_index(&mut self) -> Result<()> {
        self.store.write(INDEX_PATH, &serde_json::to_vec(&self.index)?)
    }

    /// Stores a file that is named by its content, and is never deleted.
    fn keep(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        if !self.store.contains(path) {
            self.store.write(path, bytes)?;
            self.count(bytes);
        }
        Ok(())
    }

    /// Stores a file that is never deleted, over whatever a killed job left under its name.
    fn keep_json(&mut self, path: &str, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(value)?;
        self.count(&json);
        self.store.write(path, &json)
    }

    fn count(&mut self, bytes: &[u8]) {
        self.index.kept_bytes = self.index.kept_bytes.saturating_add(bytes.len() as u64);
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.store.read(path).map_err(StoreError)?.ok_or_else(|| anyhow!("{} is missing", self.store.describe(path)))
    }

    fn read_versioned<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let Some(json) = self.store.read(path).map_err(StoreError)? else { return Ok(None) };
        let Versioned { version } = self.parse(path, &json)?;
        ensure!(
            version <= SITE_VERSION,
            "{} has version {version}, and this release knows version {SITE_VERSION}: upgrade warplens",
            self.store.describe(path)
        );
        self.parse(path, &json).map(Some)
    }

    fn parse<T: DeserializeOwned>(&self, path: &str, json: &[u8]) -> Result<T> {
        serde_json::from_slice(json).with_context(|| format!("{} is damaged", self.store.describe(path)))
    }
}

/// The start of a SHA-256, so that nobody can make up a file with another's name.
pub fn hash(parts: &[&[u8]]) -> Id {
    let add = |hasher: Sha256, part: &&[u8]| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    let digest = parts.iter().fold(Sha256::new(), add).finalize();
    Id(digest[..8].iter().fold(0, |id, &byte| id << 8 | u64::from(byte)))
}
