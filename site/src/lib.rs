//! What a published site stores: the converter writes it, and the viewer reads it.
//!
//! ```text
//! index.html, viewer/      the viewer. Its files are named by content and never deleted.
//! warplens.json            the Index, with the latest runs
//! index/N.json             a page of older Entry
//! history/ID/latest.json   the History of one Series, with its latest points
//! history/ID/commits.json  its Lineage: the order of its commits, their renames, and what was accepted
//! history/ID/N.json        a page of older Point
//! runs/XX/ID.json          a run's Record
//! runs/XX/ID/summary.md, .json   its figures, for scripts
//! data/XX/ID.bin           heads, summaries and comparisons, named by content
//! timelines/XX/ID-FROM-TO.bin   the rest of each .wlp file
//! ```
//!
//! Only `index.html`, `warplens.json`, `latest.json` and `commits.json` ever change, and only timelines are ever deleted.
//! Paths are made of hashes and numbers alone, so no name from a user or a trace is part of one.

mod curve;
mod figures;
mod hardware;
mod history;
mod index;
mod lineage;
mod log;
pub mod page;
mod record;

use std::fmt;
use std::str::FromStr;

pub use curve::{Curve, Sample};
pub use figures::Figures;
pub use hardware::{Hardware, Processor};
pub use history::{History, Measure, Point, STEP_TRACK, Track, TrackId};
pub use index::{Entry, Figure, Index, Place, Series, is_same_commit, short_commit, verdict_rank};
pub use lineage::{Commit, Lineage, Link, Meaning};
pub use log::Log;
pub use record::{Record, Unjudged};
use serde::{Deserialize, Serialize};

/// Goes up when an older release would misread the site, or lose something by writing to it.
pub const SITE_VERSION: u32 = 2;

/// The pieces of a `.wlp` file that outlive its timeline: the head and the summary.
pub const KEPT_PIECES: usize = 2;

pub const INDEX_PATH: &str = "warplens.json";

/// Reads only the version of an [`Index`], a [`History`] or a [`Record`], whatever else it holds.
#[derive(Deserialize)]
pub struct Versioned {
    pub version: u32,
}

/// A hash that names a run, a series or a file: 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub u64);

impl Id {
    /// For names that the site's owner chose. What a stranger can choose needs a cryptographic hash.
    fn of(names: &[&str]) -> Id {
        Id(warplens_profile::stable_hash(&names.join("\0")))
    }

    /// The folder that spreads files, so that none holds too many.
    pub fn shard(self) -> String {
        format!("{:02x}", self.0 >> 56)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Id {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Id, Self::Err> {
        u64::from_str_radix(hex, 16).map(Id)
    }
}

impl TryFrom<String> for Id {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Id, Self::Error> {
        hex.parse()
    }
}

impl From<Id> for String {
    fn from(id: Id) -> String {
        id.to_string()
    }
}

pub fn index_page_path(page: u32) -> String {
    format!("index/{page}.json")
}

pub fn history_path(series: Id) -> String {
    format!("history/{series}/latest.json")
}

pub fn lineage_path(series: Id) -> String {
    format!("history/{series}/commits.json")
}

pub fn history_page_path(series: Id, page: u32) -> String {
    format!("history/{series}/{page}.json")
}

pub fn record_path(run: Id) -> String {
    format!("runs/{}/{run}.json", run.shard())
}

/// Those of a run's summary as Markdown and as JSON.
pub fn summary_paths(run: Id) -> [String; 2] {
    ["md", "json"].map(|extension| format!("runs/{}/{run}/summary.{extension}", run.shard()))
}
