//! What a comparison finds, as plain data.

use serde::{Deserialize, Serialize};

use crate::RowRef;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The headline, in plain text: what made the verdict, or why there is none.
    pub reason: String,
    pub basis: Basis,
    /// How many baselines were used.
    pub baselines: u32,
    /// Which of the given baselines the rows' `baseline_row` and `baseline_name` refer to.
    pub reference: u32,
    /// `None` when comparing per call.
    pub step: Option<Change>,
    pub step_name: Option<String>,
    /// Sentences on what moved the step: a late rank, idle time, copies or communication.
    pub step_causes: Vec<String>,
    /// Everything that was compared, the largest change in time first.
    pub rows: Vec<DiffRow>,
    /// The run's range tree, parents before children.
    pub tree: Vec<TreeChange>,
    /// Sentences on the limits of this comparison.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Regressed,
    Improved,
    Unchanged,
    Incomparable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RowVerdict {
    Regressed,
    Improved,
    Unchanged,
    Added,
    Removed,
}

/// What the times of a comparison are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Step,
    /// There are no steps, or the two sides found theirs differently.
    Call,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffRow {
    pub kind: Kind,
    /// In full. A removed row has its name in the baseline.
    pub name: String,
    /// A short name to show.
    pub title: String,
    pub baseline_name: Option<String>,
    pub change: Change,
    /// It is a device row that is large enough to make a verdict.
    pub matters: bool,
    /// It was paired with its baseline on weak evidence.
    pub guessed: bool,
    /// It is one of [`Comparison::highlights`].
    pub highlight: bool,
    /// Sentences in plain text.
    pub causes: Vec<String>,
    /// The row in the run's tables and in the reference baseline's: steady tables by step, whole ones by call.
    pub row: Option<RowRef>,
    pub baseline_row: Option<RowRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Kernel,
    Routine,
    Graph,
    /// All device rows together.
    Gpu,
    Range,
    Memory,
    Mpi,
    Api,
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

    /// What it added: negative for a gain.
    pub fn added_ns(&self) -> f64 {
        self.ns.unwrap_or(0.0) - self.baseline_ns.unwrap_or(0.0)
    }

    fn larger_ns(&self) -> f64 {
        self.ns.unwrap_or(0.0).max(self.baseline_ns.unwrap_or(0.0))
    }
}

impl Comparison {
    /// The few rows to read first, losses and gains alike, most important first. Other rows repeat or follow from them.
    pub fn highlights(&self) -> Vec<&DiffRow> {
        let mut rows: Vec<&DiffRow> = self.rows.iter().filter(|row| row.highlight).collect();
        match self.verdict {
            Verdict::Incomparable => rows.sort_by(|a, b| b.change.larger_ns().total_cmp(&a.change.larger_ns())),
            verdict => rows.sort_by_key(|row| {
                (
                    (row.change.added_ns() > 0.0) == (verdict == Verdict::Improved),
                    matches!(row.kind, Kind::Mpi | Kind::Api),
                )
            }),
        }
        rows
    }

    /// The row that did most to make the run regress or improve.
    pub fn top_row(&self) -> Option<&DiffRow> {
        self.highlights().first().copied().filter(|_| matches!(self.verdict, Verdict::Regressed | Verdict::Improved))
    }

    /// In a regressed run, the most that the step or a row that matters grew by. A gate holds this against its limit.
    pub fn worst_growth(&self) -> Option<f64> {
        let changes = self.rows.iter().filter(|row| row.matters).map(|row| row.change).chain(self.step);
        let regressed = changes.filter(|change| change.verdict == RowVerdict::Regressed);
        regressed.filter_map(|change| change.ratio()).reduce(f64::max).filter(|_| self.verdict == Verdict::Regressed)
    }

    /// MessagePack, as pages and sites store it.
    pub fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("a comparison is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Comparison> {
        rmp_serde::from_slice(bytes).ok()
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Improved => "improved",
            Self::Unchanged => "unchanged",
            Self::Incomparable => "incomparable",
        }
    }
}

impl RowVerdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Improved => "improved",
            Self::Unchanged => "unchanged",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Routine => "routine",
            Self::Graph => "graph",
            Self::Gpu => "gpu",
            Self::Range => "range",
            Self::Memory => "memory",
            Self::Mpi => "mpi",
            Self::Api => "api",
        }
    }
}
