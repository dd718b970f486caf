//! A run's own file.

use serde::{Deserialize, Serialize};

use crate::page::Report;
use crate::{Entry, Hardware, Link, Measure};

/// All that a link to a run needs, so that it works whatever the age of the reader's [`Index`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub entry: Entry,
    /// Where the index lists it. If another run is there, its job was killed before it finished.
    pub position: u64,
    pub report: Report,
    /// The branch that it was compared with.
    pub base_branch: String,
    /// The commits of its baselines, the latest first. Empty if they came from the same job.
    pub baseline_commits: Vec<String>,
    pub measures: Vec<Measure>,
    /// A report page without a run, which the viewer fills to make the offline copy.
    pub blank_page: String,
    /// To the run of the first of its `baseline_commits`.
    pub link: Option<Link>,
    pub unjudged: Option<Unjudged>,
    /// For a run that was only compiled: where its baselines' times are from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traced_on: Option<Hardware>,
}

/// Why a run has no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unjudged {
    /// Nothing came before it. Only this passes a gate.
    FirstRun,
    /// Other pull requests have run the case, but no branch has.
    BaseNeverRan,
    DamagedBaselines,
    SiteFailed,
    NoSite,
}
