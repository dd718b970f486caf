//! What a comparison finds, as plain data.

mod change;
mod explanations;

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_analysis::source::{Hunk, Repository, Source};
use warplens_analysis::{Metric, RowId, RowRef, Table, stored};

pub use self::change::{Change, RowVerdict, TreeChange, Verdict};
pub use self::explanations::{Cause, Caveat, Obstacle, Quantity, Role, Skipped};
use crate::setting::Difference;
use crate::{BudgetCheck, ExactChange};

/// Goes up when the layout changes. The first two had no number in them.
const COMPARISON_VERSION: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparison {
    pub verdict: Verdict,
    pub reason: Reason,
    /// In a regressed run, the most that anything which made the verdict grew by. A gate holds this against its limit.
    pub worst_growth: Option<f64>,
    /// A growth that noise may explain, but that no gate below it lets pass.
    pub open_growth: Option<f64>,
    pub per: Per,
    /// How many baselines were used.
    pub baselines: u32,
    /// Which of the given baselines the rows' `baseline_row` and `baseline_name` refer to.
    pub reference: u32,
    /// The time of a step, or of the run's work. Only a run with nothing to time lacks it.
    pub whole: Option<Change>,
    /// Without timestamps, the whole is just the GPU's work.
    pub has_clock: bool,
    /// The machine was busy, so the whole and the ranges have their time on a CPU outside MPI.
    pub is_cpu_time: bool,
    /// What differs from the reference besides the code.
    pub differences: Vec<Difference>,
    /// Set if the two sides were recorded in turns.
    pub rounds: Option<Rounds>,
    /// The median step, which leaves out periodic costs and makes no verdict.
    pub median_step: Option<Change>,
    pub step_name: Option<String>,
    /// What moved the whole, apart from the rows.
    pub causes: Vec<Cause>,
    /// Everything that was compared: the main loop's rows with the largest change first, then those of the other phases.
    pub rows: Vec<ComparedRow>,
    /// The run's range tree, parents before children.
    pub tree: Vec<TreeChange>,
    /// What the verdict leaves out, and the headline must say.
    pub alerts: Vec<Caveat>,
    /// The limits of this comparison.
    pub caveats: Vec<Caveat>,
    pub metrics: Vec<ComparedMetric>,
    /// The most time first. They steer nothing.
    pub exact: Vec<ExactChange>,
    pub budgets: Vec<BudgetCheck>,
    /// Of a run that was only compiled: those whose spills no baseline tells, or whose lines in the log are torn.
    pub uncompared_kernels: u64,
    /// The run's figures are medians over it and this many further recordings.
    pub repeats: u32,
    /// Where the rows' sources can be read.
    pub repository: Option<Repository>,
    /// The change under review is known, so a row with a source and no hunk was not touched.
    pub knows_changes: bool,
    /// With it, any gate passes.
    pub accepted: Option<Acceptance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rounds {
    pub count: u32,
    /// The gate that they were held to.
    pub limit: f64,
    /// More of them would not change how the gate goes.
    pub is_settled: bool,
}

/// Somebody's word that a slowdown is intended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    pub reason: String,
    pub by: Option<String>,
    /// The pull request that it was given for.
    pub pr: Option<u64>,
    /// When a label was set, in seconds since the Unix epoch. Setting it again accepts anew.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<u64>,
    /// The pull request's latest commit that it covered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// What made the verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    Obstacle(Obstacle),
    Whole,
    /// Indexes [`Comparison::rows`].
    Row(u32),
    /// Indexes [`Comparison::metrics`].
    Metric(u32),
    /// Of the figure with this title, over `count` commits after `since`, of which these are the `latest`.
    Drift {
        title: String,
        growth: f64,
        since: String,
        count: u64,
        latest: Vec<String>,
    },
    #[default]
    NoChange,
    /// From a page or site that kept only the sentence.
    Worded(String),
}

/// What the times of a comparison are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    #[default]
    Step,
    /// The two sides have no main loop in common.
    Run,
    /// Only in what release 0.1.0 stored.
    Call,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparedRow {
    pub kind: RowKind,
    /// In full. A removed row has its name in the baseline.
    pub name: String,
    /// A short name to show.
    pub title: String,
    pub baseline_name: Option<String>,
    pub change: Change,
    /// Where times are for the whole run: its calls in the run and in the baselines.
    pub calls: Option<[f64; 2]>,
    /// It is large enough, and of a kind, to make a verdict.
    pub matters: bool,
    /// It was paired with its baseline on weak evidence.
    pub guessed: bool,
    /// It is one of [`Comparison::highlights`].
    pub highlight: bool,
    pub causes: Vec<Cause>,
    /// The row in the run's tables and in the reference baseline's: by step, in the steady ones if they have it.
    pub row: Option<RowRef>,
    pub baseline_row: Option<RowRef>,
    /// The loop that it is in, unless that is the main one. Its times are for one step of that loop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Where the change under review touches its routine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunk: Option<Hunk>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RowKind {
    Kernel,
    Routine,
    Graph,
    /// The time in which the GPU was busy.
    Gpu,
    Range,
    Memory,
    Mpi,
    Api,
    /// A routine of the user's, from CPU samples.
    Function,
    /// One step of a loop, or all of the start-up or the rest.
    Phase,
    /// The GPU time that one of PyTorch's operators launched itself.
    Operator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparedMetric {
    pub metric: Metric,
    /// The level of the baselines. `None` if none has it.
    pub baseline: Option<f64>,
    pub band: f64,
    /// `regressed` is for the worse, whichever way that is.
    pub verdict: RowVerdict,
    /// How much worse it is. A rate that halves is 1, like a time that doubles.
    pub(crate) growth: f64,
}

impl ComparedMetric {
    /// 0.1 is a value that is 10% higher.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.metric.value / self.baseline? - 1.0)
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        Some(change::interval(self.ratio()?, self.band))
    }

    /// Like [`ComparedMetric::interval`], where higher is always worse.
    pub(crate) fn growth_interval(&self) -> [f64; 2] {
        change::interval(self.growth, self.band)
    }
}

/// The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    Passes,
    CannotTell,
    Fails,
}

impl Comparison {
    /// `limit` is a fraction: 0.05 lets a run be 5% slower.
    pub fn gate(&self, limit: f64) -> Gate {
        match self.worst_growth {
            _ if self.accepted.is_some() => Gate::Passes,
            Some(growth) if growth > limit => Gate::Fails,
            _ if !self.is_measured() || self.open_growth > Some(limit) => Gate::CannotTell,
            _ => Gate::Passes,
        }
    }

    /// The baseline's name for each of the run's events that differs from it.
    pub fn renames(&self) -> HashMap<String, String> {
        // Each run may name a loop after another of its ranges, though none was renamed.
        let rows = self.rows.iter().filter(|row| row.kind != RowKind::Phase);
        rows.filter_map(|row| Some((row.name.clone(), row.baseline_name.clone().filter(|old| *old != row.name)?)))
            .collect()
    }

    /// With the budgets, which hold without a `limit` too.
    pub fn outcome(&self, limit: Option<f64>) -> Gate {
        let budgets = self.budgets.iter().map(BudgetCheck::gate).filter(|_| self.accepted.is_none());
        budgets.chain(limit.map(|limit| self.gate(limit))).max().unwrap_or(Gate::Passes)
    }

    pub fn keeps_budgets(&self) -> bool {
        self.budgets.iter().all(|check| check.gate() == Gate::Passes)
    }

    pub fn is_compiled_only(&self) -> bool {
        self.reason == Reason::Obstacle(Obstacle::OnlyCompiled(Role::Run))
    }

    /// Whether the rows' verdicts mean something, even if the run's is open.
    pub fn is_measured(&self) -> bool {
        self.verdict != Verdict::Incomparable || self.open_growth.is_some()
    }

    /// Keeps the run from passing any gate. A regression stays one.
    pub fn doubt_any_gate(&mut self, why: Obstacle) {
        self.doubt(f64::MAX, why);
    }

    /// Keeps the run from passing any gate below `growth`.
    pub(crate) fn doubt(&mut self, growth: f64, why: Obstacle) {
        if !self.is_measured() || self.open_growth >= Some(growth) {
            return;
        }
        self.open_growth = Some(growth);
        if self.verdict != Verdict::Regressed {
            (self.verdict, self.reason) = (Verdict::Incomparable, Reason::Obstacle(why));
        } else if self.worst_growth < Some(growth / 2.0) {
            self.alerts.push(Caveat::Doubt(why));
        }
    }

    /// Whether there is anything to accept.
    pub fn can_fail(&self) -> bool {
        matches!(self.verdict, Verdict::Regressed | Verdict::Incomparable) || !self.keeps_budgets()
    }

    /// Whether the run lacks work that it should have, so that later runs must not be held against it.
    pub fn run_is_broken(&self) -> bool {
        use Obstacle::{CutOff, Dropped, EndedEarly, LostRecords, NoKernels, NothingToTime, WorkingRanks};
        match self.reason {
            Reason::Obstacle(
                NothingToTime(role)
                | CutOff(role)
                | Dropped(role)
                | EndedEarly(role)
                | NoKernels(role)
                | LostRecords { role, .. },
            ) => role == Role::Run,
            Reason::Obstacle(Obstacle::LostMetric { .. }) => true,
            Reason::Obstacle(WorkingRanks { now, before }) => now < before,
            _ => false,
        }
    }

    /// The time in which the GPU was busy.
    pub fn gpu(&self) -> Option<Change> {
        self.rows.iter().find(|row| row.kind == RowKind::Gpu && row.phase.is_none()).map(|row| row.change)
    }

    /// The few rows to read first, losses and gains alike, most important first. Other rows repeat or follow from them.
    pub fn highlights(&self) -> Vec<&ComparedRow> {
        let mut rows: Vec<&ComparedRow> = self.rows.iter().filter(|row| row.highlight).collect();
        // Rows in the direction of the verdict come first, and operators and calls that only wait last. Unmeasured, the largest do.
        rows.sort_by_key(|row| match (self.is_measured(), row.change) {
            (false, change) => (Reverse(change.larger_ns() as u64), false, false),
            (true, change) => {
                let is_against = (change.added_ns() > 0.0) == (self.verdict == Verdict::Improved);
                (Reverse(0), is_against, matches!(row.kind, RowKind::Mpi | RowKind::Api | RowKind::Operator))
            }
        });
        if let Reason::Row(lead) = self.reason {
            rows.sort_by_key(|&row| self.rows.get(lead as usize).is_none_or(|lead| !std::ptr::eq(row, lead)));
        }
        rows
    }

    /// The row that did most to make the run regress or improve.
    pub fn top_row(&self) -> Option<&ComparedRow> {
        self.highlights().first().copied().filter(|_| matches!(self.verdict, Verdict::Regressed | Verdict::Improved))
    }

    /// MessagePack, as pages and sites store it.
    pub fn encode(&self) -> Vec<u8> {
        stored::encode(COMPARISON_VERSION, self)
    }

    pub fn decode(bytes: &[u8]) -> Option<Comparison> {
        stored::decode(bytes, COMPARISON_VERSION, crate::upgrade::comparison)
    }
}

impl ComparedRow {
    pub(crate) fn new(kind: RowKind, name: &str, title: String, change: Change) -> ComparedRow {
        ComparedRow {
            kind,
            name: name.to_owned(),
            title,
            baseline_name: change.baseline_ns.map(|_| name.to_owned()),
            change,
            calls: None,
            matters: false,
            guessed: false,
            highlight: false,
            causes: Vec::new(),
            row: None,
            baseline_row: None,
            phase: None,
            source: None,
            hunk: None,
        }
    }

    /// Its change with times for one step or, if they are for the whole run, for one call. The verdict stays.
    pub fn change_per_step_or_call(&self) -> Change {
        let Some([calls, baseline_calls]) = self.calls else { return self.change };
        let each = |ns: Option<f64>, calls: f64| Some(ns? / if calls > 0.0 { calls } else { 1.0 });
        let (ns, baseline_ns) = (each(self.change.ns, calls), each(self.change.baseline_ns, baseline_calls));
        Change { ns, baseline_ns, ..self.change }
    }

    /// Names it in URLs. A removed row has a key of its own, since another may have taken over its name.
    pub fn key(&self) -> RowRef {
        let other =
            |prefix: &str| RowRef { table: self.kind.table(), id: RowId::of(&format!("{prefix}\0{}", self.name)) };
        self.phase.as_deref().map(other).or(self.row).unwrap_or_else(|| other("removed"))
    }

    /// Whether it is the phase of a loop, with times for one step.
    pub fn is_loop(&self) -> bool {
        self.causes.iter().any(|cause| matches!(cause, Cause::Steps { .. }))
    }

    /// Whether it is a kernel that had another short name in the baseline.
    pub fn is_renamed(&self) -> bool {
        let was = |cause: &Cause| matches!(*cause, Cause::Was { .. });
        self.baseline_name.as_ref().is_some_and(|old| *old != self.name) && self.causes.iter().any(was)
    }
}

impl RowKind {
    pub(crate) const ALL_GPU_WORK: &str = "all GPU work";

    pub(crate) fn of(table: Table) -> RowKind {
        match table {
            Table::Kernels => Self::Kernel,
            Table::Routines => Self::Routine,
            Table::Graphs => Self::Graph,
            Table::Memory => Self::Memory,
            Table::Mpi => Self::Mpi,
            Table::Api => Self::Api,
            Table::Operators => Self::Operator,
            _ => Self::Range,
        }
    }

    /// The table that has rows of this kind.
    pub fn table(self) -> Table {
        match self {
            Self::Kernel | Self::Gpu => Table::Kernels,
            Self::Routine => Table::Routines,
            Self::Graph => Table::Graphs,
            Self::Range => Table::Ranges,
            Self::Memory => Table::Memory,
            Self::Mpi => Table::Mpi,
            Self::Api => Table::Api,
            Self::Function => Table::Functions,
            Self::Phase => Table::Phases,
            Self::Operator => Table::Operators,
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}
