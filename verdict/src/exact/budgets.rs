//! Holds a run to the budgets of `warplens.toml`.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use warplens_analysis::measure::{Counted, PerStepCount};
use warplens_analysis::{Budget, Exact, Loop, Row, Summary, Table};
use wildmatch::WildMatch;

use super::counts::is_recorded;
use super::kernels::{Followed, follow};
use crate::Gate;
use crate::compare::{loops, obstacles};

/// A count that varies by itself may be so many standard errors above the baseline's.
const STANDARD_ERRORS: f64 = 4.0;
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BudgetCheck {
    pub budget: Budget,
    /// What is over it, the worst first. Nothing if it is kept.
    pub outcome: Result<Vec<Excess>, Unchecked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excess {
    /// The kernel, or the range that has most of the excess.
    pub place: Option<String>,
    pub value: f64,
    pub limit: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unchecked {
    NoMatch,
    NoSteps,
    NotRecorded,
    /// The trace lost records, so its counts are too low.
    Incomplete,
    /// A kernel whose lines in the log are torn may be over it.
    Torn,
    NoBaseline,
}

type Outcome = Result<Vec<Excess>, Unchecked>;

impl BudgetCheck {
    pub fn gate(&self) -> Gate {
        match &self.outcome {
            Ok(excesses) if excesses.is_empty() => Gate::Passes,
            Ok(_) => Gate::Fails,
            Err(_) => Gate::CannotTell,
        }
    }

    /// Whether it is no worse than one that somebody accepted.
    pub(crate) fn is_within(&self, accepted: &BudgetCheck) -> bool {
        let total = |all: &[Excess]| all.iter().map(|it| it.value - it.limit).sum::<f64>();
        self.budget == accepted.budget
            && match (&self.outcome, &accepted.outcome) {
                (Ok(own), Ok(theirs)) => total(own) <= total(theirs) + TOLERANCE,
                (own, theirs) => own == theirs,
            }
    }
}

/// `baselines` come the most recent first.
pub fn check_budgets(run: &Summary, baselines: &[&Summary], budgets: &[Budget]) -> Vec<BudgetCheck> {
    let kernels = LazyCell::new(|| follow(run, baselines));
    let baseline =
        baselines.iter().copied().find(|it| it.run.extent.is_some() && it.run.rank_count == run.run.rank_count);
    let check = |budget: &Budget| {
        let pattern = budget.place.as_deref().map(WildMatch::new);
        let outcome = match budget.what {
            what if Exact::OF_KERNELS.contains(&what) => of_kernels(run, &kernels, budget, pattern.as_ref()),
            _ if obstacles::has_lost_records(run) => Err(Unchecked::Incomplete),
            what if Exact::OF_THE_RUN.contains(&what) => of_run(run, baseline, budget),
            _ => of_step(run, baseline, budget, pattern.as_ref()),
        };
        BudgetCheck { budget: budget.clone(), outcome }
    };
    budgets.iter().map(check).collect()
}

fn of_run(run: &Summary, baseline: Option<&Summary>, budget: &Budget) -> Outcome {
    let figure = |run: &Summary| match (budget.what, &budget.place) {
        (Exact::Steps, Some(name)) => run.loop_named(name).map(|it| it.steps.count.into()).ok_or(Unchecked::NoMatch),
        (Exact::Steps, None) => run.steps().map(|steps| steps.count.into()).ok_or(Unchecked::NoSteps),
        _ => run.measures.peak_device_bytes.ok_or(Unchecked::NotRecorded),
    };
    let value: f64 = figure(run)?;
    let limit = budget.at_most.or_else(|| figure(baseline?).ok()).ok_or(Unchecked::NoBaseline)?;
    Ok(Vec::from_iter((value > limit).then_some(Excess { place: None, value, limit })))
}

fn of_kernels(run: &Summary, all: &[Followed<'_>], budget: &Budget, pattern: Option<&WildMatch>) -> Outcome {
    let paths = run.whole.rows(Table::Tree).iter().map(|row| &row.path);
    let inside = paths.filter(|path| path.iter().any(|name| pattern.is_some_and(|it| it.matches(name))));
    let inside: BTreeSet<&String> = inside.filter_map(|path| path.last()).collect();
    let is_meant = |row: Row| {
        let is_inside = row.variants.iter().any(|it| it.within.as_ref().is_some_and(|range| inside.contains(range)));
        is_inside || pattern.is_none_or(|pattern| row.is_called(Table::Kernels, pattern))
    };
    let (meant, what) = (all.iter().filter(|it| is_meant(it.kernel.row())).collect_vec(), budget.what);
    meant.first().ok_or(Unchecked::NoMatch)?;
    // A library's kernels are in the trace, and in no log.
    let known = meant.iter().filter_map(|it| Some((it, it.kernel.figure(what)?))).collect_vec();
    known.first().ok_or(Unchecked::NotRecorded)?;
    let with_twin = |it: &Followed<'_>| it.earlier.iter().find_map(|twin| it.kernel.both(twin, what));
    // A kernel that the baseline lacks may have as many registers as any other had, but no spills or local memory.
    let most = meant.iter().filter_map(|it| with_twin(it)).map(|(_, before)| before).reduce(f64::max);
    let most = most.map(|most| if what == Exact::Registers { most } else { 0.0 });
    let mut excesses = Vec::new();
    for (followed, value) in known {
        let pair = budget.at_most.map(|limit| (value, limit)).or_else(|| with_twin(followed));
        let (value, limit) = pair.or(most.map(|most| (value, most))).ok_or(Unchecked::NoBaseline)?;
        excesses.extend((value > limit).then(|| Excess { place: Some(followed.kernel.title()), value, limit }));
    }
    excesses.sort_by(|a, b| (b.value - b.limit).total_cmp(&(a.value - a.limit)));
    if excesses.is_empty() && run.torn_records() > 0 { Err(Unchecked::Torn) } else { Ok(excesses) }
}

/// It must hold in each loop that has its place. Without one, it is for the main loop.
fn of_step(run: &Summary, baseline: Option<&Summary>, budget: &Budget, pattern: Option<&WildMatch>) -> Outcome {
    run.steps().ok_or(if run.run.extent.is_some() { Unchecked::NoSteps } else { Unchecked::NotRecorded })?;
    let partners = baseline.filter(|_| budget.at_most.is_none()).map(|it| (it, loops::partners(run, it)));
    let (mut excesses, mut is_found) = (Vec::new(), false);
    for (at, own) in run.loops.iter().enumerate().filter(|&(at, _)| at == 0 || pattern.is_some()) {
        let Some(now) = counts(run, own, budget.what, pattern)? else { continue };
        let in_baseline = || {
            let (baseline, partner) = partners.as_ref().and_then(|(it, partners)| Some((*it, partners[at]?)))?;
            let (theirs, scale) = (&baseline.loops[partner.place], loops::scale_of_counts(partner.scale?));
            let before = counts(baseline, theirs, budget.what, pattern).ok()??;
            let scaled = before.into_iter().map(|it| Counted { count: it.count.times(scale), ..it });
            Some((scaled.collect_vec(), [own, theirs].map(|it| it.steps.steady_count())))
        };
        let total = |all: &[Counted]| all.iter().map(|it| it.count).sum::<PerStepCount>();
        let (before, limit, slack) = match budget.at_most {
            Some(limit) => (Vec::new(), limit, 0.0),
            None => {
                let (before, steps) = in_baseline().ok_or(Unchecked::NoBaseline)?;
                let (limit, slack) = (total(&before).mean, slack([total(&now), total(&before)], steps));
                (before, limit, slack)
            }
        };
        let added = |it: &&Counted| {
            it.count.mean - before.iter().find(|old| old.path == it.path).map_or(0.0, |old| old.count.mean)
        };
        let place = now.iter().max_by(|a, b| added(a).total_cmp(&added(b))).and_then(|it| it.path.last().cloned());
        let value = total(&now).mean;
        excesses.extend((value > (limit + slack) * (1.0 + TOLERANCE)).then_some(Excess { place, value, limit }));
        is_found = true;
    }
    is_found.then_some(excesses).ok_or(Unchecked::NoMatch)
}

/// How far the run's mean may lie above the baseline's with the same code. Both arrays have the run's first.
fn slack(counts: [PerStepCount; 2], steps: [u32; 2]) -> f64 {
    let fewer = f64::from(steps[0].min(steps[1]).max(1));
    // A count that is fixed varies only by occasional bursts, as for output. Another length can hold one more of them.
    let burst = |it: PerStepCount| it.fixed.map(|fixed| it.deviation.powi(2) / (it.mean - fixed).abs().max(TOLERANCE));
    match (counts[0].fixed.zip(counts[1].fixed), counts.map(burst)) {
        (Some((now, before)), _) if now > before + TOLERANCE || steps[0] == steps[1] => 0.0,
        (_, [Some(own), Some(theirs)]) => {
            if steps[0] > steps[1] {
                own.max(theirs) / fewer
            } else {
                theirs / fewer
            }
        }
        _ => STANDARD_ERRORS * counts[1].deviation / fewer.sqrt(),
    }
}

/// `None` if nothing in the loop is called so.
fn counts(
    run: &Summary,
    own: &Loop,
    what: Exact,
    pattern: Option<&WildMatch>,
) -> Result<Option<Vec<Counted>>, Unchecked> {
    let all = own.timing.counts.as_ref().filter(|_| is_recorded(run, what)).ok_or(Unchecked::NotRecorded)?;
    let all = all.iter().filter(|it| it.what == what);
    let Some(pattern) = pattern.filter(|it| !it.matches(&own.steps.name)) else {
        return Ok(Some(all.cloned().collect()));
    };
    let ranges = own.tables.rows(Table::Ranges).iter().filter(|row| row.is_users_range() && pattern.matches(&row.name));
    if let Some(knows_launches) = ranges.map(|row| row.gpu.is_some()).max() {
        let is_of_calls = matches!(what, Exact::Synchronisations | Exact::Allocations | Exact::Messages);
        (knows_launches || is_of_calls).then_some(()).ok_or(Unchecked::NotRecorded)?;
        return Ok(Some(all.filter(|it| it.path.iter().any(|name| pattern.matches(name))).cloned().collect()));
    }
    let launches = |row: &Row| {
        let step = row.per_step?;
        let count = PerStepCount { mean: step.calls, deviation: (step.calls - step.median_calls).abs(), fixed: None };
        Some(Counted { path: vec![row.title(Table::Kernels)], what, count })
    };
    let kernels = own.tables.rows(Table::Kernels).iter().filter(|row| row.is_called(Table::Kernels, pattern));
    Ok(Some(kernels.filter_map(launches).collect_vec()).filter(|found| what == Exact::Launches && !found.is_empty()))
}
