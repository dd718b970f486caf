//! The counts of a step that changed, each in the innermost range that both runs have.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use warplens_analysis::measure::{Counted, PerStepCount};
use warplens_analysis::{Exact, Row, RowRef, Summary, Table};

use super::{ExactChange, Moved, varies_by_itself};
use crate::compare::loops::scale_of_counts;
use crate::compare::sides::{Side, Sides};

/// Means over ranks are not exact.
const TOLERANCE: f64 = 1e-6;

/// Whether the trace would show it.
pub(super) fn is_recorded(run: &Summary, what: Exact) -> bool {
    let has_copies = run.has(Table::Memory) || run.has_kernels() && run.run.always_records_copies();
    match what {
        Exact::Launches => run.has_kernels(),
        Exact::Synchronisations | Exact::Allocations => run.has(Table::Api),
        Exact::CopiedBytes => has_copies && run.whole.rows(Table::Memory).iter().all(|row| row.bytes.is_some()),
        Exact::Messages => run.has(Table::Mpi),
        _ => has_copies,
    }
}

pub(super) fn changes(sides: &Sides<'_>) -> Vec<ExactChange> {
    let (run, base) = (sides.run(), sides.base());
    let Some(step) = run.steps.map(|steps| steps.name.as_str()) else { return Vec::new() };
    let [own, theirs] = [run, base].map(|side| {
        side.tables.rows(Table::Ranges).iter().rev().map(|row| (row.name.as_str(), row)).collect::<BTreeMap<_, _>>()
    });
    // A range that was added, removed or renamed moves nothing: what it holds counts for the one around it.
    let place = |counted: &Counted| {
        let is_shared = |name: &&String| theirs.contains_key(name.as_str());
        counted
            .path
            .iter()
            .rev()
            .filter(is_shared)
            .find_map(|name| own.get_key_value(name.as_str()))
            .map_or(step, |it| it.0)
    };
    let mut moved: BTreeMap<&str, Vec<Moved>> = BTreeMap::new();
    for what in Exact::PER_STEP {
        let by_place = |side: &Side<'_>| {
            let all = side.timing.counts.as_ref().filter(|_| is_recorded(side.summary, what))?;
            let own = all
                .iter()
                .filter(|it| it.what == what)
                .map(|it| (place(it), it.count.times(scale_of_counts(side.scale))));
            let sum = |(place, counts): (_, Vec<PerStepCount>)| (place, counts.into_iter().sum::<PerStepCount>().fixed);
            Some(own.into_group_map().into_iter().map(sum).collect::<BTreeMap<&str, Option<f64>>>())
        };
        let Some((now, before)) = by_place(run).zip(by_place(base)) else { continue };
        let earlier = sides.baselines().iter().filter_map(by_place).collect_vec();
        let of_place = |place: &str| {
            let fixed = |counts: &BTreeMap<&str, Option<f64>>| counts.get(place).copied().unwrap_or(Some(0.0));
            let (now, before) = fixed(&now).zip(fixed(&before))?;
            ((now - before).abs() > TOLERANCE && !varies_by_itself(earlier.iter().map(fixed))).then_some(Moved {
                what,
                before,
                now,
                shapes: None,
            })
        };
        let places: BTreeSet<&str> = now.keys().chain(before.keys()).copied().collect();
        let found = places.into_iter().filter_map(|place| Some((place, of_place(place)?))).collect_vec();
        // What only went from one range to another is no more work.
        if found.iter().map(|(_, it)| it.now - it.before).sum::<f64>().abs() > TOLERANCE {
            found.into_iter().for_each(|(place, figure)| moved.entry(place).or_default().push(figure));
        }
    }

    let step_ns = base.steps.map(|steps| steps.mean_ns * base.scale);
    let time = |row: &&Row| base.each(row, row.total_ns.max(row.gpu.map_or(0, |gpu| gpu.busy_ns)));
    let change = |(name, figures): (&str, Vec<Moved>)| {
        let ns = theirs.get(name).map(time).or(step_ns);
        ExactChange {
            name: name.to_owned(),
            title: warplens_analysis::names::clip(name, 80),
            was: None,
            target: None,
            figures,
            ns,
            share: None,
            row: own.get(name).map(|row| RowRef { table: Table::Ranges, id: row.id() }),
            source: None,
        }
    };
    moved.into_iter().map(change).collect()
}
