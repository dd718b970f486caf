//! Counts events into the rows of the tables: each part on its own, then all together.

mod durations;
mod flat;
mod launched;
mod operators;
mod per_step;
mod ranges;
mod row_tally;
mod samples;
mod scope;
mod tallies;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use per_step::StepCounts;
use rayon::prelude::*;
use row_tally::RowKey;
pub(crate) use samples::{MAX_STACK_DEPTH, function_row, with_callers};
pub(crate) use scope::{Filter, Scope};
use tallies::{Split, Tallies};

use crate::index::{PartIndex, RangeNames};
use crate::{Histogram, Row, Table, Tables};

/// Distributions take most of a row's room.
const MAX_DETAILED_ROWS: usize = 2_000;

type Rows = BTreeMap<(Table, RowKey), Split>;

/// Some tables, and the pass over a part's events that counts them.
type Pass = (&'static [Table], fn(&PartIndex<'_>, Filter<'_>) -> Tallies);

const PASSES: [Pass; 5] = [
    (&[Table::Ranges], ranges::ranges_and_tree),
    (&[Table::Api, Table::Mpi, Table::Os, Table::Offload], flat::calls),
    (&[Table::Kernels, Table::Graphs, Table::Memory], flat::gpu_work),
    (&[Table::Operators], operators::operators),
    (&[Table::Functions], samples::functions),
];

#[derive(Default)]
pub(crate) struct Counted {
    pub whole: Tables,
    pub in_scope: Tables,
}

/// The rows of some parts, still open to those of others.
#[derive(Default)]
pub(crate) struct Counting {
    rows: Rows,
    steps: StepCounts,
}

impl Counting {
    pub fn of(index: &PartIndex<'_>, scope: Scope<'_>) -> Counting {
        let passes: Vec<Rows> = PASSES.par_iter().map(|&pass| rows_of_part(pass, index, scope)).collect();
        let steps = if let Scope::Steps(steps) = scope { steps.len() as u64 } else { 0 };
        Counting {
            rows: passes.into_iter().flatten().collect(),
            steps: StepCounts { ranks: (steps > 0).into(), steps },
        }
    }

    pub fn absorb(&mut self, other: Counting) {
        other.rows.into_iter().for_each(|(key, split)| insert(&mut self.rows, key, split));
        self.steps.ranks += other.steps.ranks;
        self.steps.steps += other.steps.steps;
    }

    pub fn finish(self, names: &RangeNames) -> Counted {
        let steps = Some(self.steps).filter(|counts| counts.steps > 0);
        // Each row over all events, and over those in the scope if it has any there.
        let finish = |((table, key), Split { mut inside, mut outside }): ((Table, RowKey), Split)| {
            let in_scope = inside.as_mut().map(|inside| inside.row(key.clone(), names, steps));
            // Nearly all events are inside, so this way round copies the fewest.
            inside.iter_mut().for_each(|inside| inside.absorb(&outside));
            (table, [Some(inside.as_mut().unwrap_or(&mut outside).row(key, names, None)), in_scope])
        };
        let mut counted = Counted::default();
        for (table, rows) in self.rows.into_par_iter().map(finish).collect::<Vec<_>>() {
            for (tables, row) in [&mut counted.whole, &mut counted.in_scope].into_iter().zip(rows) {
                row.into_iter().for_each(|row| tables.0.entry(table).or_default().push(without_noise(table, row)));
            }
        }
        for (table, rows) in counted.whole.0.iter_mut().chain(&mut counted.in_scope.0) {
            rows.sort_by_key(|row| Reverse((row.total_ns, row.inclusive_ns)));
            rows.iter_mut().skip(rows_with_segments(*table)).for_each(|row| row.over_steps = None);
            for row in rows.iter_mut().skip(MAX_DETAILED_ROWS) {
                (row.histogram, row.slowest) = Default::default();
                if *table == Table::Routines {
                    row.variants = Vec::new();
                }
            }
        }
        counted
    }
}

fn rows_of_part((tables, pass): Pass, index: &PartIndex<'_>, scope: Scope<'_>) -> Rows {
    let totals = flat::totals(index).into_rows().filter(|((table, _), _)| tables.contains(table));
    let mut rows = Rows::new();
    let mut counted: Vec<_> = pass(index, scope.filter(index)).into_rows().chain(totals).collect();
    counted.par_iter_mut().for_each(|(_, split)| {
        split.inside.iter_mut().chain([&mut split.outside]).for_each(|tally| tally.close_part(&index.part.dictionary));
    });
    for (key, split) in counted {
        if let (Table::Kernels, RowKey { routine: Some(routine), .. }) = &key {
            rows.entry((Table::Routines, RowKey::named(routine))).or_default().absorb(&split);
        }
        insert(&mut rows, key, split);
    }
    let step_count = if let Scope::Steps(steps) = scope { steps.len() } else { 0 };
    let in_scope = rows.par_iter_mut().filter_map(|(_, split)| split.inside.as_mut());
    in_scope.for_each(|tally| tally.steps.close_rank(index.rank.unwrap_or(0), step_count));
    rows
}

/// Segments take room, and only a comparison reads them.
fn rows_with_segments(table: Table) -> usize {
    match table {
        Table::Kernels | Table::Graphs | Table::Memory | Table::Operators => 256,
        Table::Ranges | Table::Mpi | Table::Api => 48,
        _ => 0,
    }
}

fn insert(rows: &mut Rows, key: (Table, RowKey), split: Split) {
    match rows.entry(key) {
        Entry::Vacant(entry) => drop(entry.insert(split)),
        Entry::Occupied(entry) => entry.into_mut().absorb(&split),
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
