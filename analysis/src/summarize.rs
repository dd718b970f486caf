//! The order in which a run is analysed.

use rayon::prelude::*;
use warplens_profile::wlp::EncodedPart;
use warplens_profile::{Annex, Diagnostics, Profile, Window};

use crate::activity::Overview;
use crate::findings::{self, Evidence};
use crate::flow::{self, Stretch};
use crate::harvest::Harvest;
use crate::index::{Parts, RangeNames, Store};
use crate::tally::{Counted, Counting, Scope};
use crate::{
    Analysis, Facts, Occasional, RowRef, Steps, Summary, Surge, Table, Tables, about, activity, compat, icicle,
    measure, names, steps, tuning, words,
};

const MAX_OCCASIONAL: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name of the range that is one step, instead of the one that would be found.
    pub step: Option<String>,
    /// Keeps apart the ranges whose names differ only by a counter.
    pub exact_names: bool,
}

/// [`Options::step`] names no range of the run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no range is called {name:?}, so it cannot be the step{}", suggest(.repeating))]
pub struct UnknownStep {
    pub name: String,
    /// The longest ranges that repeat.
    pub repeating: Vec<String>,
}

fn suggest(repeating: &[String]) -> String {
    let quoted = repeating.iter().map(|name| format!("{name:?}"));
    if repeating.is_empty() {
        String::new()
    } else {
        format!("; ranges that repeat include {}", words::list(quoted.collect()))
    }
}

/// Computes every figure of a run. The result does not depend on the number of threads.
pub fn analyse(profile: &Profile, options: &Options) -> Result<Analysis, UnknownStep> {
    analyse_with_annexes(profile, &[], options)
}

/// Like [`analyse`], with the annex of each part, which adds occupancy and messages.
pub fn analyse_with_annexes(profile: &Profile, annexes: &[Annex], options: &Options) -> Result<Analysis, UnknownStep> {
    analyse_parts(Store::Decoded(&profile.parts), annexes, &profile.diagnostics, options)
}

/// Gives what [`analyse`] does, while only a few parts are decoded at a time. One that cannot be decoded is empty.
pub fn analyse_encoded(
    parts: &[EncodedPart],
    diagnostics: &Diagnostics,
    options: &Options,
) -> Result<Analysis, UnknownStep> {
    let annexes: Vec<Annex> = parts.par_iter().map(|part| part.annex().unwrap_or_default()).collect();
    analyse_parts(Store::Encoded(parts), &annexes, diagnostics, options)
}

/// It visits each part four times: for its names, its steps, its rows, and the course of the largest rows.
fn analyse_parts(
    store: Store<'_>,
    annexes: &[Annex],
    diagnostics: &Diagnostics,
    options: &Options,
) -> Result<Analysis, UnknownStep> {
    let (outlines, spelled) = store.survey();
    let (folded, exact) = (RangeNames::folded(&spelled), options.exact_names.then(|| RangeNames::exact(&spelled)));
    drop(spelled);
    let parts = Parts::new(store, &outlines, exact.as_ref().unwrap_or(&folded));
    let found = steps::find(&parts, &folded, options.step.as_deref())?;
    let scope = found.as_ref().map_or(Scope::None, |found| Scope::Steady(&found.steady));

    let overview = about::extent(&outlines).map(|extent| Overview::new(&outlines, extent));
    let stretch = about::extent(&outlines).and_then(|extent| Stretch::choose(&outlines, extent, found.as_ref()));
    let Harvest { lanes, rows, measures, idle, sampled, too_deep_ranges, windows, breakdowns, busy_shares } =
        Harvest::of(&parts, scope, overview.as_ref(), stretch);
    let Counted { whole, in_scope } = rows.finish(parts.names, scope);
    let (steady, ranks) = (found.is_some().then_some(in_scope), activity::of_ranks(&outlines, &windows, &breakdowns));

    let (tables, steps) = (steady.as_ref().unwrap_or(&whole), found.as_ref().map(|found| &found.steps));
    let measures = measure::measure(&parts, measures, &whole, found.as_ref().zip(steady.as_ref()));
    let divisor = windows.iter().map(Vec::len).sum::<usize>().max(1) as f64;
    let breakdown = activity::breakdown(&ranks);
    // Without the GPU work that the host waited for, a path could only blame the host.
    let lacks_kernels = outlines.iter().all(|outline| outline.gpus.is_empty())
        && whole.rows(Table::Api).iter().any(|call| names::waits_for_gpu(&call.name));
    let flow = flow::follow((&outlines, annexes), &lanes, stretch.filter(|_| !lacks_kernels), (breakdown, &windows));
    let gpu = tuning::common_gpu(annexes);
    let evidence = breakdown.map(|breakdown| Evidence {
        outlines: &outlines,
        names: parts.names,
        idle: &idle,
        windows: &windows,
        tables,
        steps,
        ranks: &ranks,
        directions: &measures.directions,
        breakdown,
        flow: &flow,
        gpu,
        overlap: measures.steady.as_ref().unwrap_or(&measures.whole).overlap,
        divisor,
    });
    let observations = evidence.as_ref().map_or(Vec::new(), findings::find);
    let summary = Summary {
        requested_step: options.step.clone(),
        steps: steps.map(|steps| Steps { occasional: occasional_costs(tables, steps), ..steps.clone() }),
        findings: compat::findings_of(&observations),
        icicle: icicle::build(sampled, tables, divisor),
        ranks: ranks.iter().map(|rank| rank.row.clone()).collect(),
        run: about::describe(&outlines, too_deep_ranges),
        breakdown,
        whole,
        steady,
        overview: overview.map_or(Vec::new(), |overview| overview.finish(&busy_shares)),
    };
    let occupancy = tuning::occupancies(&summary, gpu, annexes);
    let facts =
        Facts { observations, gpu, occupancy, flow, measures: Some(measures), is_current: true, ..Facts::default() };
    Ok(Analysis { summary, facts, diagnostics: diagnostics.clone() })
}

/// The tables of the events that start inside `window`, which is on the run's clock.
///
/// `profile` needs only the chunks that touch the window.
pub fn tables_within(profile: &Profile, window: Window) -> Tables {
    let (store, scope, mut rows) = (Store::Decoded(&profile.parts), Scope::Within(window), Counting::default());
    let (outlines, spelled) = store.survey();
    let names = RangeNames::folded(&spelled);
    let parts = Parts::new(store, &outlines, &names);
    parts.visit(parts.all(), |index| Counting::of(index, scope)).for_each(|more| rows.absorb(more));
    rows.finish(&names, scope).in_scope
}

/// The costs that a median over steps hides: they come every few steps, and take 1% of the time.
fn occasional_costs(steady: &Tables, steps: &Steps) -> Vec<Occasional> {
    let tables = [Table::Kernels, Table::Memory, Table::Mpi, Table::Ranges];
    let rows = tables.into_iter().flat_map(|table| steady.rows(table).iter().map(move |row| (table, row)));
    let costs = rows.filter_map(|(table, row)| {
        let Surge { every_steps, ns } = row.per_step?.surge?;
        let (title, row) = (names::clip(&row.title(table), 80), RowRef { table, id: row.id() });
        (ns / f64::from(every_steps) >= 0.01 * steps.mean_ns).then_some(Occasional { title, row, every_steps, ns })
    });
    let mut costs: Vec<Occasional> = costs.collect();
    costs.sort_by(|a, b| (b.ns / f64::from(b.every_steps)).total_cmp(&(a.ns / f64::from(a.every_steps))));
    costs.truncate(MAX_OCCASIONAL);
    costs
}
