//! Verdicts, and one figure on both sides.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_analysis::RowRef;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Regressed,
    Improved,
    #[default]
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
    /// The level of the baselines. `None` if it was added.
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

    /// The least and the most that [`Change::ratio`] can be, for all that noise leaves open.
    pub fn interval(&self) -> Option<[f64; 2]> {
        Some(interval(self.ratio()?, self.band))
    }

    /// What it added: negative for a gain.
    pub fn added_ns(&self) -> f64 {
        self.ns.unwrap_or(0.0) - self.baseline_ns.unwrap_or(0.0)
    }

    pub fn larger_ns(&self) -> f64 {
        self.ns.unwrap_or(0.0).max(self.baseline_ns.unwrap_or(0.0))
    }
}

pub(super) fn interval(ratio: f64, band: f64) -> [f64; 2] {
    [(1.0 + ratio) / (1.0 + band) - 1.0, (1.0 + ratio) * (1.0 + band) - 1.0]
}

impl Verdict {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl RowVerdict {
    /// Of a figure that is `factor` times as bad as before.
    pub(crate) fn of(factor: f64, band: f64) -> RowVerdict {
        match factor.max(1.0 / factor) - 1.0 > band {
            false => RowVerdict::Unchanged,
            true if factor > 1.0 => RowVerdict::Regressed,
            true => RowVerdict::Improved,
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}
