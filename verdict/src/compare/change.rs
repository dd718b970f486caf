//! Verdicts, and one figure on both sides.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_analysis::RowRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Regressed,
    Improved,
    Unchanged,
    Incomparable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RowVerdict {
    Regressed,
    Improved,
    Unchanged,
    Added,
    Removed,
}

/// One figure in the run and in the baselines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// `None` if it was removed.
    pub ns: Option<f64>,
    /// The median of the baselines. `None` if it was added.
    pub baseline_ns: Option<f64>,
    /// The growth that noise explains: 0.03 is 3% more. A fall by the same ratio is noise too.
    pub band: f64,
    pub verdict: RowVerdict,
}

/// A path of nested ranges in the run and in the baselines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TreeChange {
    pub path: Vec<String>,
    /// The range's own duration.
    pub host: Change,
    /// The GPU time that it launched.
    pub gpu: Option<Change>,
    pub row: Option<RowRef>,
}

impl Change {
    /// 0.1 is 10% more. `None` unless both sides have a time.
    pub fn ratio(&self) -> Option<f64> {
        self.ns.zip(self.baseline_ns).filter(|&(_, baseline)| baseline > 0.0).map(|(ns, baseline)| ns / baseline - 1.0)
    }

    /// The band as people read it beside [`Change::ratio`]: a band of 100% is a fall of 50%.
    pub fn noise(&self) -> f64 {
        if self.added_ns() < 0.0 && self.verdict != RowVerdict::Unchanged {
            self.band / (1.0 + self.band)
        } else {
            self.band
        }
    }

    /// What it added: negative for a gain.
    pub fn added_ns(&self) -> f64 {
        self.ns.unwrap_or(0.0) - self.baseline_ns.unwrap_or(0.0)
    }

    pub fn larger_ns(&self) -> f64 {
        self.ns.unwrap_or(0.0).max(self.baseline_ns.unwrap_or(0.0))
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl RowVerdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
