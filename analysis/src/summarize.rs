//! The order in which a run is analysed.

use warplens_profile::{Profile, Window};

use crate::findings::{self, Evidence};
use crate::index::{PartIndex, RangeNames};
use crate::tally::{self, Counted, Scope};
use crate::{
    Analysis, Facts, Occasional, RowRef, Steps, Summary, Surge, Table, Tables, about, activity, compat, icicle,
    measure, names, steps, words,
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
    let folded = RangeNames::folded(profile);
    let exact = options.exact_names.then(|| RangeNames::exact(profile));
    let indexes = PartIndex::all(profile, exact.as_ref().unwrap_or(&folded));
    let found = steps::find(&indexes, &folded, options.step.as_deref())?;
    let scope = found.as_ref().map_or(Scope::None, |found| Scope::Steady(&found.steady));
    let windows: Vec<Vec<Window>> = match &found {
        Some(found) => found.steady.iter().map(|part| part.timed.clone()).collect(),
        None => {
            indexes.iter().map(|index| index.rank.and(activity::active_window(index)).into_iter().collect()).collect()
        }
    };

    let run = about::describe(profile, &indexes);
    let overview = || run.extent.map_or(Vec::new(), |extent| activity::overview(&indexes, extent));
    let over_time = || rayon::join(|| activity::of_ranks(&indexes, &windows), overview);
    let (Counted { whole, in_scope }, (ranks, overview)) = rayon::join(|| tally::count(&indexes, scope), over_time);
    let steady = found.is_some().then_some(in_scope);

    let (tables, steps) = (steady.as_ref().unwrap_or(&whole), found.as_ref().map(|found| &found.steps));
    let measures = measure::measure(&indexes, &whole, found.as_ref().zip(steady.as_ref()));
    let divisor = windows.iter().map(Vec::len).sum::<usize>().max(1) as f64;
    let breakdown = activity::breakdown(&ranks);
    let evidence = breakdown.map(|breakdown| Evidence {
        indexes: &indexes,
        windows: &windows,
        tables,
        steps,
        ranks: &ranks,
        directions: &measures.directions,
        breakdown,
        divisor,
    });
    let observations = evidence.as_ref().map_or(Vec::new(), findings::find);
    let summary = Summary {
        requested_step: options.step.clone(),
        steps: steps.map(|steps| Steps { occasional: occasional_costs(tables, steps), ..steps.clone() }),
        findings: compat::findings_of(&observations),
        icicle: icicle::build(&indexes, scope, tables, divisor),
        ranks: ranks.iter().map(|rank| rank.row.clone()).collect(),
        run,
        breakdown,
        whole,
        steady,
        overview,
    };
    let facts = Facts { observations, measures: Some(measures), is_current: true, ..Facts::default() };
    Ok(Analysis { summary, facts, diagnostics: profile.diagnostics.clone() })
}

/// The tables of the events that start inside `window`, which is on the run's clock.
///
/// `profile` needs only the chunks that touch the window.
pub fn tables_within(profile: &Profile, window: Window) -> Tables {
    let names = RangeNames::folded(profile);
    tally::count(&PartIndex::all(profile, &names), Scope::Within(window)).in_scope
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
