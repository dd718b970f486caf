//! Counts events into the rows of the tables: each part on its own, then all together.

mod durations;
mod flat;
mod per_step;
mod ranges;
mod row_tally;
mod samples;
mod scope;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rayon::prelude::*;

use per_step::StepCounts;
use row_tally::{RowKey, Tallies, Tally};
pub(crate) use samples::{MAX_STACK_DEPTH, function_row};
pub(crate) use scope::Scope;

use crate::index::PartIndex;
use crate::{Histogram, Row, Table, Tables};

type Rows = BTreeMap<(Table, RowKey), Tally>;

pub(crate) fn tables(indexes: &[PartIndex<'_>], scope: Scope<'_>) -> Tables {
    let mut all = Rows::new();
    let parts: Vec<Rows> = indexes.par_iter().map(|index| rows_of_part(index, scope)).collect();
    parts.into_iter().flatten().for_each(|(key, tally)| insert(&mut all, key, tally));

    let steps = match scope {
        Scope::Steady(parts) => Some(StepCounts {
            ranks: parts.iter().filter(|part| !part.host.is_empty()).count(),
            steps: parts.iter().map(|part| part.host.len() as u64).sum(),
        }),
        _ => None,
    };
    let finish = |((table, key), tally): ((Table, RowKey), Tally)| {
        (table, without_noise(table, tally.into_row(key, indexes, steps)))
    };
    let mut tables = Tables::default();
    for (table, row) in all.into_par_iter().map(finish).collect::<Vec<_>>() {
        tables.0.entry(table).or_default().push(row);
    }
    tables.0.values_mut().for_each(|rows| rows.sort_by_key(|row| Reverse((row.total_ns, row.inclusive_ns))));
    tables
}

fn rows_of_part(index: &PartIndex<'_>, scope: Scope<'_>) -> Rows {
    let filter = scope.filter(index);
    let (flat, nested) = rayon::join(
        || {
            [flat::gpu_work, flat::calls, flat::totals, samples::functions]
                .par_iter()
                .map(|count| count(index, filter))
                .collect::<Vec<_>>()
        },
        || ranges::ranges_and_tree(index, filter),
    );
    let mut rows = Rows::new();
    for (table, key, tally) in flat.into_iter().chain(nested).flat_map(Tallies::into_rows) {
        if let (Table::Kernels, Some(routine)) = (table, &key.routine) {
            rows.entry((Table::Routines, RowKey::named(routine))).or_default().absorb(&tally);
        }
        insert(&mut rows, (table, key), tally);
    }
    let step_count = if let Scope::Steady(parts) = scope { parts[index.number as usize].host.len() } else { 0 };
    rows.par_iter_mut().for_each(|(_, tally)| tally.steps.close_rank(index.rank.unwrap_or(0), step_count));
    rows
}

fn insert(rows: &mut Rows, key: (Table, RowKey), tally: Tally) {
    match rows.entry(key) {
        Entry::Vacant(entry) => drop(entry.insert(tally)),
        Entry::Occupied(entry) => entry.into_mut().absorb(&tally),
    }
}

/// The spread of samples is that of the sampling interval, which says nothing about a function.
fn without_noise(table: Table, row: Row) -> Row {
    match table {
        Table::Functions => {
            Row { median_ns: None, min_ns: None, max_ns: None, stddev_ns: None, histogram: Histogram::default(), ..row }
        }
        _ => row,
    }
}
