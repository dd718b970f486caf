//! What needs no stopwatch: the exact changes between runs, and the budgets that a run is held to.

mod budgets;
mod counts;
mod kernels;

use serde::{Deserialize, Serialize};
use warplens_analysis::source::Source;
use warplens_analysis::{Exact, RowRef, Rules, Summary};

pub use self::budgets::{BudgetCheck, Excess, Unchecked, check_budgets};
use crate::compare::sides::Sides;

/// All that changed in one kernel, or in one range outside those within it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExactChange {
    pub name: String,
    pub title: String,
    /// Its title in the baseline, if it is another instance of a template.
    pub was: Option<String>,
    /// Set for a compiled kernel, if the build has several.
    pub target: Option<String>,
    pub figures: Vec<Moved>,
    /// In the baseline: its time per step or, without steps, in the run, and its share of the step.
    pub ns: Option<f64>,
    pub share: Option<f64>,
    pub row: Option<RowRef>,
    pub source: Option<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    pub what: Exact,
    pub before: f64,
    pub now: f64,
    /// For a grid or a block, whose figures are the products of these.
    pub shapes: Option<[[u32; 3]; 2]>,
}

/// The most time first. `loops` are those whose counts can be compared.
pub(crate) fn changes(run: &Summary, baselines: &[&Summary], loops: &[Sides<'_>], rules: &Rules) -> Vec<ExactChange> {
    let mut all = kernels::changes(run, baselines, rules);
    all.extend(loops.iter().flat_map(counts::changes));
    all.sort_by(|a, b| b.ns.unwrap_or(0.0).total_cmp(&a.ns.unwrap_or(0.0)));
    all
}

pub(crate) fn uncompared_kernels(run: &Summary, baselines: &[&Summary]) -> u64 {
    let is_compared =
        |it: &kernels::Followed<'_>| it.earlier.iter().any(|twin| it.kernel.both(twin, Exact::LocalBytes).is_some());
    let count =
        || kernels::follow(run, baselines).iter().filter(|it| !is_compared(it)).count() as u64 + run.torn_records();
    if run.is_compiled_only() { count() } else { 0 }
}

/// Whether a figure differs among the baselines by more than one edit explains.
fn varies_by_itself<T: PartialEq>(values: impl Iterator<Item = T>) -> bool {
    itertools::Itertools::dedup(values).count() > 2
}
