//! What analysis finds in a run, as plain data. A `.wlp` file stores it beside the events.

mod headline;
mod phases;
mod row;
mod run;
mod segments;
mod table;

use std::collections::BTreeMap;

pub use phases::{Phase, PhaseKind};
pub use row::{EventRef, GpuWork, Histogram, PerStep, RankShare, Row, RowId, RowRef, Surge, Variant};
pub use run::{Breakdown, IcicleNode, Note, Occasional, Place, RankRow, Run, StepSource, StepTime, Steps};
pub use segments::{OnRank, OverSteps, Segments};
use serde::{Deserialize, Serialize};
pub use table::{Table, Tables};
use warplens_profile::{Diagnostics, GpuSpec};
use wildmatch::WildMatch;

use crate::findings::Finding;
use crate::flow::Flow;
use crate::measure::{Measures, Timing};
use crate::source::Sources;
use crate::tuning::{Counters, Occupancy, Resources};
use crate::{Metric, Rules};

/// Goes up when a figure changes its meaning or method, or the summary its layout. A new field needs only a default.
pub const SUMMARY_VERSION: u32 = 3;

/// Everything that is known about a run without reading its events.
///
/// Times that name a moment are on the run's clock. Figures for a step are those of the average rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The [`SUMMARY_VERSION`] of the release that computed the figures.
    pub method: u32,
    pub run: Run,
    /// What the import skipped or repaired. A `.wlp` file keeps it in its head.
    #[serde(skip)]
    pub diagnostics: Diagnostics,
    /// The tables over the whole trace.
    pub whole: Tables,
    /// The main loop, then the others as they ran. The breakdown, ranks, findings and flow are of the main one.
    pub loops: Vec<Loop>,
    /// `None` for a run without timestamps.
    pub breakdown: Option<Breakdown>,
    /// Most work first.
    pub ranks: Vec<RankRow>,
    /// Most time at stake first.
    pub findings: Vec<Finding>,
    /// Parents come before their children, and siblings in the order that they first ran.
    pub icicle: Vec<IcicleNode>,
    /// How busy the run was in equal stretches of [`Run::extent`], from 0 to 255: its GPUs or, without any, its threads.
    pub overview: Vec<u8>,
    pub flow: Flow,
    /// The GPU, if all are alike and the trace describes them.
    pub gpu: Option<GpuSpec>,
    /// By row of `kernels`.
    pub occupancy: BTreeMap<RowId, Occupancy>,
    pub counters: Option<Counters>,
    /// From a build log. Most time in the trace first, then most spills and registers.
    pub resources: Vec<Resources>,
    pub measures: Measures,

    /// The step that the user asked for by name, if any.
    pub requested_step: Option<String>,
    /// See [`crate::Options::communication`].
    pub communication: Vec<String>,
    /// The thresholds that were set when the run was converted, if any.
    pub rules: Option<Rules>,
    /// The user's own figures.
    pub metrics: Vec<Metric>,
    /// What the user said of the run besides its code, such as the compiler's version, by name.
    pub context: BTreeMap<String, String>,
    pub sources: Sources,

    /// In a headline, the tables that have rows though it holds none of them.
    pub omitted: Vec<Table>,
}

/// A stretch of the run that repeats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub steps: Steps,
    /// Over the steady steps. Their rows have [`Row::per_step`].
    pub tables: Tables,
    #[serde(default)]
    pub timing: Timing,
}

impl Summary {
    /// Those of the main loop.
    pub fn steps(&self) -> Option<&Steps> {
        self.loops.first().map(|main| &main.steps)
    }

    /// The tables of the main loop's steady steps.
    pub fn steady(&self) -> Option<&Tables> {
        self.loops.first().map(|main| &main.tables)
    }

    /// `pattern` may hold `*` and `?`.
    pub fn loop_named(&self, pattern: &str) -> Option<&Loop> {
        self.loops.iter().find(|own| WildMatch::new(pattern).matches(&own.steps.name))
    }

    /// The steady steps' tables if there are steps, else the whole trace's.
    pub fn main_tables(&self) -> &Tables {
        self.steady().unwrap_or(&self.whole)
    }

    /// That of the main loop if there is one, else the whole trace's.
    pub fn main_timing(&self) -> &Timing {
        self.loops.first().map_or(&self.measures.whole, |main| &main.timing)
    }

    /// Whether this release would compute the same figures.
    pub fn is_current(&self) -> bool {
        self.method == SUMMARY_VERSION
    }

    /// Whether `table` has rows over the whole trace.
    pub fn has(&self, table: Table) -> bool {
        self.omitted.contains(&table)
            || match table {
                Table::Phases => self.run.extent.is_some(),
                Table::Ranks => !self.ranks.is_empty(),
                Table::Findings => !self.findings.is_empty(),
                Table::Counters => self.counters.is_some(),
                Table::Resources => !self.resources.is_empty(),
                Table::CriticalPath => self.flow.path.is_some(),
                Table::Messages => !self.flow.messages.pairs.is_empty(),
                Table::Collectives => !self.flow.collectives.is_empty(),
                _ => !self.whole.rows(table).is_empty(),
            }
    }

    pub fn has_kernels(&self) -> bool {
        self.has(Table::Kernels) || self.has(Table::Graphs)
    }
}
