//! Several recordings of the same code as one run, each of whose times is their median.

use rustc_hash::FxHashMap;
use warplens_analysis::measure::Timing;
use warplens_analysis::numbers::median;
use warplens_analysis::{Metric, Row, RowId, Summary, Tables};

use super::loops::{
    Relation, {self},
};
use super::obstacles;
use super::sides::Subject;

/// For judging only. A repeat that could be no baseline of this run is left out.
pub fn with_repeats(run: &Summary, repeats: &[&Summary]) -> (Summary, u32) {
    let subjects = Subject::all(run, repeats);
    let is_alike = |other: &&Subject<'_>| {
        let has_same_loop = match (run.steps(), other.summary().steps()) {
            (None, None) => true,
            _ => loops::relate(run, other.summary()) == Relation::Steps(1.0),
        };
        has_same_loop && obstacles::find(&subjects[0], other).is_none()
    };
    let others: Vec<&Summary> = subjects[1..].iter().filter(is_alike).map(|other| other.summary).collect();
    let metrics = std::iter::once(run).chain(others.iter().copied()).flat_map(|one| one.metrics.clone());
    let mut run = Summary { metrics: Metric::merged(&metrics.collect::<Vec<_>>()), ..run.clone() };
    settle_tables(&mut run.whole, others.iter().map(|summary| &summary.whole).collect());
    if let Some(main) = run.loops.first_mut() {
        settle_tables(&mut main.tables, others.iter().filter_map(|summary| summary.steady()).collect());
        let medians = others.iter().filter_map(|summary| Some(summary.steps()?.median_ns));
        main.steps.median_ns = median(medians.chain([main.steps.median_ns]));
    }
    if let Some(measures) = &mut run.measures {
        let others = || others.iter().filter_map(|other| other.measures.as_ref());
        settle_timing(&mut measures.whole, others().map(|other| &other.whole).collect());
        if let Some(steady) = &mut measures.steady {
            settle_timing(steady, others().filter_map(|other| other.steady.as_ref()).collect());
        }
    }
    (run, others.len() as u32)
}

/// Replaces `own` with the middle one by `time`. Gives the factor that takes its time to the median, which lies
/// between two if their number is even.
fn settle<'a, T: Clone + 'a>(own: &mut T, others: impl Iterator<Item = &'a T>, time: impl Fn(&T) -> f64) -> f64 {
    let mut all: Vec<T> = others.cloned().chain([own.clone()]).collect();
    all.sort_by(|a, b| time(a).total_cmp(&time(b)));
    let wanted = median(all.iter().map(&time));
    *own = all.swap_remove(all.len() / 2);
    if time(own) > 0.0 { wanted / time(own) } else { 1.0 }
}

fn settle_tables(tables: &mut Tables, others: Vec<&Tables>) {
    for (&table, rows) in &mut tables.0 {
        let by_id = |other: &&'_ Tables| -> FxHashMap<RowId, usize> {
            other.rows(table).iter().map(Row::id).zip(0..).collect()
        };
        let places: Vec<_> = others.iter().map(by_id).collect();
        for row in rows {
            let id = row.id();
            let same =
                others.iter().zip(&places).filter_map(|(other, places)| other.rows(table).get(*places.get(&id)?));
            let factor = settle(row, same, |row| row.per_step.map_or(row.total_ns as f64, |step| step.ns));
            row.total_ns = (row.total_ns as f64 * factor) as u64;
            row.median_ns = row.median_ns.map(|ns| ns * factor);
            if let Some(step) = &mut row.per_step {
                (step.ns, step.median_ns) = (step.ns * factor, step.median_ns * factor);
            }
        }
    }
}

fn settle_timing(timing: &mut Timing, others: Vec<&Timing>) {
    if let Some(wall) = &mut timing.wall {
        let factor = settle(wall, others.iter().filter_map(|other| other.wall.as_ref()), |wall| wall.mean());
        wall.scale(factor);
    }
    if let Some(busiest) = &mut timing.busiest {
        let factor = settle(busiest, others.iter().filter_map(|other| other.busiest.as_ref()), |it| it.ns.mean());
        busiest.ns.scale(factor);
    }
    timing.overlap = median(others.iter().map(|other| other.overlap).chain([timing.overlap]));
    for (row, measured) in &mut timing.rows {
        let same = others.iter().filter_map(|other| Some(&other.rows.iter().find(|(other, _)| other == row)?.1));
        let factor = settle(measured, same, |measured| measured.ns.mean());
        measured.ns.scale(factor);
        measured.by_call.iter_mut().for_each(|(_, each)| each.scale(factor));
        measured.busiest.iter_mut().for_each(|busiest| busiest.ns.scale(factor));
    }
    for routine in &mut timing.routines {
        let name = routine.name.clone();
        let same = others.iter().filter_map(|other| other.routines.iter().find(|other| other.name == name));
        routine.ns *= settle(routine, same, |routine| routine.ns);
    }
}
