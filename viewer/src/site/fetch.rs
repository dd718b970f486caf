//! Reads a site's JSON files.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::de::DeserializeOwned;
use warplens_site::{
    Entry, History, INDEX_PATH, Id, Index, Lineage, Point, Record, SITE_VERSION, Versioned, history_page_path,
    history_path, index_page_path, lineage_path, record_path,
};

use crate::source::{LoadError, fetch};

pub enum Failure {
    /// The server or the network failed, so another try may work.
    Passing(String),
    Lasting(String),
}

impl From<Failure> for String {
    fn from((Failure::Passing(detail) | Failure::Lasting(detail)): Failure) -> String {
        detail
    }
}

pub async fn index() -> Result<Arc<Index>, String> {
    let index = versioned(&uncached(INDEX_PATH)).await?;
    index.map(Arc::new).ok_or_else(|| format!("the site has no `{INDEX_PATH}`"))
}

/// With all its points as recent ones, since where a figure shifted depends on them all. `None` if it has no runs.
pub async fn history(series: Id) -> Result<Option<Arc<(History, Lineage)>>, String> {
    let Some(mut history) = versioned::<History>(&uncached(&history_path(series))).await? else { return Ok(None) };
    for page in (0..std::mem::take(&mut history.points.pages)).rev() {
        let json = fetch(&history_page_path(series, page)).await.map_err(|error| error.to_string())?;
        history.points.recent.splice(..0, parse::<Vec<Point>>(&json)?);
    }
    // Release 0.1.0 wrote none.
    let lineage = versioned(&uncached(&lineage_path(series))).await?.unwrap_or_default();
    Ok(Some(Arc::new((history, lineage))))
}

/// `None` if the site has no such run, or not yet.
pub async fn record(run: Id) -> Result<Option<Arc<Record>>, Failure> {
    Ok(versioned(&uncached(&record_path(run))).await?.map(Arc::new))
}

/// Pages lets browsers keep an answer for ten minutes.
fn uncached(path: &str) -> String {
    format!("{path}?t={}", js_sys::Date::now() as u64)
}

async fn versioned<T: DeserializeOwned>(url: &str) -> Result<Option<T>, Failure> {
    let json = match fetch(url).await {
        Err(LoadError::Missing) => return Ok(None),
        Err(refusal @ LoadError::Forbidden) => return Err(Failure::Lasting(refusal.to_string())),
        json => json.map_err(|error| Failure::Passing(error.to_string()))?,
    };
    if parse::<Versioned>(&json).map_err(Failure::Lasting)?.version > SITE_VERSION {
        let advice = "the site has been upgraded since the browser stored this page: reload it";
        return Err(Failure::Lasting(advice.to_owned()));
    }
    parse(&json).map(Some).map_err(Failure::Lasting)
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|_| "a file of the site is damaged".to_owned())
}

/// The latest runs, which grow backwards a page at a time.
#[derive(Clone, Copy)]
pub struct Paged {
    /// Oldest first.
    pub items: RwSignal<Vec<Entry>>,
    pub unread_pages: RwSignal<u32>,
    pub is_loading: RwSignal<bool>,
    pub failure: RwSignal<Option<String>>,
}

impl Paged {
    pub fn runs(index: &Index) -> Self {
        Paged {
            items: RwSignal::new(index.runs.recent.clone()),
            unread_pages: RwSignal::new(index.runs.pages),
            is_loading: RwSignal::new(false),
            failure: RwSignal::new(None),
        }
    }

    /// Reads older pages until there are `enough` items, or no more.
    pub fn read_until(self, enough: impl Fn(&[Entry]) -> bool + 'static) {
        let next_page = move || {
            let is_wanted = !self.items.try_with_untracked(|items| enough(items))?;
            self.unread_pages.get_untracked().checked_sub(1).filter(|_| is_wanted)
        };
        self.is_loading.set(next_page().is_some());
        spawn_local(async move {
            while let Some(page) = next_page() {
                let json = fetch(&index_page_path(page)).await.map_err(|error| error.to_string());
                match json.and_then(|json| parse::<Vec<Entry>>(&json)) {
                    // The view may have gone meanwhile, or another call may have read this page.
                    Ok(_) if self.unread_pages.try_get_untracked() != Some(page + 1) => {}
                    Ok(older) => {
                        self.unread_pages.set(page);
                        self.items.update(|items| drop(items.splice(..0, older)));
                    }
                    Err(failure) => {
                        self.failure.try_set(Some(failure));
                        break;
                    }
                }
            }
            self.is_loading.try_set(false);
        });
    }
}
