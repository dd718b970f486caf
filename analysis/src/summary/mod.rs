//! What analysis finds in a run, as plain data. A `.wlp` file stores it beside the events.

mod headline;
mod row;
mod run;
mod table;

use serde::{Deserialize, Serialize};

pub use row::{EventRef, GpuWork, Histogram, PerStep, RankShare, Row, RowId, RowRef, Surge, Variant};
pub use run::{
    Breakdown, Finding, FindingKind, IcicleNode, Occasional, Place, RankRow, Run, StepSource, StepTime, Steps,
};
pub use table::{Table, Tables};

/// The tables and figures of a run.
///
/// Times that name a moment are on the run's clock. Figures for a step are those of the average rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub run: Run,
    /// The step that the user asked for by name, if any.
    pub requested_step: Option<String>,
    /// `None` if nothing repeats.
    pub steps: Option<Steps>,
    /// `None` for a run without timestamps.
    pub breakdown: Option<Breakdown>,
    /// The tables over the whole trace.
    pub whole: Tables,
    /// The tables over the steady steps. Their rows have [`Row::per_step`].
    pub steady: Option<Tables>,
    /// Most work first.
    pub ranks: Vec<RankRow>,
    /// Those of [`crate::Facts::observations`] that have a [`FindingKind`], as sentences.
    pub findings: Vec<Finding>,
    /// Parents come before their children, and siblings in the order that they first ran.
    pub icicle: Vec<IcicleNode>,
    /// How busy the run was in equal stretches of [`Run::extent`], from 0 to 255: its GPUs or, without any, its threads.
    pub overview: Vec<u8>,
}

impl Summary {
    /// The steady steps' tables if there are steps, else the whole trace's.
    pub fn main_tables(&self) -> &Tables {
        self.steady.as_ref().unwrap_or(&self.whole)
    }

    /// Whether `table` has rows over the whole trace.
    pub fn has(&self, table: Table) -> bool {
        match table {
            Table::Ranks => !self.ranks.is_empty(),
            Table::Findings => !self.findings.is_empty(),
            _ => !self.whole.rows(table).is_empty(),
        }
    }
}
