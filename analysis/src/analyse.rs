//! The order in which a run is analysed.

use warplens_profile::{LazyPart, Window};
use wildmatch::WildMatch;

use crate::activity::Overview;
use crate::findings::{self, Evidence};
use crate::flow::{self, Flow, Lanes, Stretch};
use crate::index::{Parts, RangeNames, Store};
use crate::scan::{LoopScan, Scan};
use crate::steps::Plan;
use crate::tally::{Counted, Counting, Scope};
use crate::{
    Loop, Occasional, RowRef, SUMMARY_VERSION, Steps, Summary, Surge, Table, Tables, UnknownStep, about, activity,
    icicle, names, tuning,
};

const MAX_OCCASIONAL: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name of the range that is one step, instead of the one that would be found. It may hold `*` and `?`.
    pub step: Option<String>,
    /// Keeps apart the ranges whose names differ only by a counter.
    pub exact_names: bool,
    /// The user's own kernels that move data between GPUs. The names may hold `*` and `?`.
    pub communication: Vec<String>,
}

/// Computes every figure of a run. The result does not depend on the number of threads.
///
/// A part that cannot be decoded is taken to be empty.
pub fn analyse(parts: &[LazyPart], options: &Options) -> Result<Summary, UnknownStep> {
    let store = Store(parts);
    let (outlines, spelled) = store.survey();
    let (folded, exact) = (RangeNames::folded(&spelled), options.exact_names.then(|| RangeNames::exact(&spelled)));
    drop(spelled);
    let communication: Vec<WildMatch> = options.communication.iter().map(|name| WildMatch::new(name)).collect();
    let parts = Parts::new(store, &outlines, exact.as_ref().unwrap_or(&folded), &communication);
    let plan = Plan::find(&parts, &folded, options.step.as_deref())?;

    let overview = about::extent(&outlines).map(|extent| Overview::new(&outlines, extent));
    let stretch = about::extent(&outlines).and_then(|extent| Stretch::choose(&outlines, extent, plan.as_ref()));
    let Scan {
        mut lanes,
        collectives,
        loops,
        measures,
        idle,
        sampled,
        too_deep_ranges,
        windows,
        breakdowns,
        busy_shares,
    } = Scan::of(&parts, plan.as_ref(), overview.as_ref(), stretch);
    let (whole, loops) = finish_loops(loops, plan.as_ref(), parts.names);
    let (measures, ranks) = (measures.finish(&outlines, &loops), activity::of_ranks(&outlines, &windows, &breakdowns));

    let (tables, steps) = (loops.first().map_or(&whole, |main| &main.tables), loops.first().map(|main| &main.steps));
    let divisor = windows.iter().map(Vec::len).sum::<usize>().max(1) as f64;
    let breakdown = activity::breakdown(&ranks);
    // Without the GPU work that the host waited for, a path could only blame the host.
    let lacks_kernels = outlines.iter().all(|outline| outline.gpus.is_empty())
        && whole.rows(Table::Api).iter().any(|call| names::waits_for_gpu(&call.name));
    let behind = stretch.and_then(|stretch| stretch.of_rank_behind(&outlines, &windows));
    if let Some(stretch) = behind {
        lanes = parts.visit(parts.all(), |index| Lanes::of(index, stretch.window)).collect();
    }
    let (run, stretch) = (about::describe(&outlines, too_deep_ranges), behind.or(stretch).filter(|_| !lacks_kernels));
    let flow = Flow {
        collectives: collectives.finish(&run),
        ..flow::follow(&outlines, &lanes, stretch, (breakdown, &windows), idle.total_ns() as f64 / divisor)
    };
    let (gpu, timing) = (tuning::common_gpu(&outlines), loops.first().map_or(&measures.whole, |main| &main.timing));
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
        overlap: timing.overlap,
        cpu: timing.cpu.as_ref(),
        divisor,
    });
    let findings = evidence.as_ref().map_or(Vec::new(), findings::find);
    let mut summary = Summary {
        method: SUMMARY_VERSION,
        requested_step: options.step.clone(),
        communication: options.communication.clone(),
        findings,
        icicle: icicle::build(sampled, tables, divisor),
        ranks: ranks.iter().map(|rank| rank.row.clone()).collect(),
        run,
        breakdown,
        whole,
        loops,
        gpu,
        flow,
        measures,
        overview: overview.map_or(Vec::new(), |overview| overview.finish(&busy_shares)),
        ..Summary::default()
    };
    summary.occupancy = tuning::occupancies(&summary, &outlines);
    Ok(summary)
}

/// The tables of the events that start inside `window`, which is on the run's clock.
///
/// `parts` need only the chunks that touch the window.
pub fn tables_within(parts: &[LazyPart], window: Window) -> Tables {
    let (store, scope, mut rows) = (Store(parts), Scope::Within(window), Counting::default());
    let (outlines, spelled) = store.survey();
    let names = RangeNames::folded(&spelled);
    let parts = Parts::new(store, &outlines, &names, &[]);
    parts.visit(parts.all(), |index| Counting::of(index, scope)).for_each(|more| rows.absorb(more));
    rows.finish(&names).in_scope
}

/// Gives the tables of the whole run too.
fn finish_loops(scans: Vec<LoopScan>, plan: Option<&Plan<'_>>, names: &RangeNames) -> (Tables, Vec<Loop>) {
    let (mut whole_run, mut loops) = (Tables::default(), Vec::new());
    for (place, LoopScan { rows, timing, steps }) in scans.into_iter().enumerate() {
        let Counted { whole, in_scope: tables } = rows.finish(names);
        whole_run = whole;
        if let Some(steps) = plan.map(|plan| plan.describe(place, &steps)) {
            let steps = Steps { occasional: occasional_costs(&tables, &steps), ..steps };
            loops.push(Loop { steps, tables, timing: timing.finish() });
        }
    }
    (whole_run, loops)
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
