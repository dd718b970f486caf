//! Lines up each row of the run with the same row of each baseline.

use rustc_hash::FxHashMap;

use super::identity::{self, Match};
use super::sides::Sides;
use super::{Basis, Rules};
use crate::findings::crosses_to_host;
use crate::numbers::mean;
use crate::{Row, RowId, Table, names};

/// A row in fewer of the steps than this has no useful median: it would jump with the number of steps.
const OCCASIONAL_BELOW: f64 = 0.75;

/// One row on all sides. The run has it, or the reference baseline does.
pub(super) struct Line<'a> {
    pub table: Table,
    pub row: Option<&'a Row>,
    /// One for each baseline.
    pub baselines: Vec<Option<&'a Row>>,
    pub guessed: bool,
    pub ns: Option<f64>,
    pub baselines_ns: Vec<Option<f64>>,
}

impl<'a> Line<'a> {
    /// The row in the most recent baseline that has it.
    pub fn baseline(&self) -> Option<&'a Row> {
        self.baselines.iter().copied().flatten().next()
    }

    pub fn any(&self) -> &'a Row {
        self.row.or(self.baseline()).expect("a line is made from a row")
    }

    /// Whether the GPU alone decides its time. Copies to the host and NCCL kernels wait for other things.
    pub fn is_on_device(&self) -> bool {
        match self.table {
            Table::Kernels => !names::is_communication(&self.any().name),
            Table::Graphs => true,
            Table::Memory => !crosses_to_host(self.any()) && self.any().pageable_ns.unwrap_or(0) == 0,
            _ => false,
        }
    }

    /// In how many of the steps it runs, if every side has it only now and then, and about as often.
    pub fn occasional_frequency(&self) -> Option<f64> {
        let frequencies = [self.row?.per_step?.frequency, self.baseline()?.per_step?.frequency];
        let (least, most) = (frequencies[0].min(frequencies[1]), frequencies[0].max(frequencies[1]));
        (most < OCCASIONAL_BELOW && most < 2.0 * least).then(|| mean(frequencies))
    }

    fn measured(mut self, basis: Basis) -> Self {
        let frequency = self.occasional_frequency();
        let measure = |row: &Row| match (basis, row.per_step, frequency) {
            // How many times it fell inside the steady steps is chance, so all sides get the same frequency.
            (Basis::Step, Some(step), Some(frequency)) => step.ns / step.frequency * frequency,
            (Basis::Step, Some(step), None) if step.frequency < OCCASIONAL_BELOW => step.ns,
            (Basis::Step, Some(step), None) => step.median_ns,
            _ => row.median_ns.or(row.mean_ns()).unwrap_or(0.0),
        };
        self.ns = self.row.map(measure);
        self.baselines_ns = self.baselines.iter().map(|row| row.map(measure)).collect();
        self
    }
}

pub(super) fn of_table<'a>(sides: &Sides<'a>, table: Table, rules: &Rules) -> Vec<Line<'a>> {
    let new = sides.tables(sides.run).rows(table);
    let old: Vec<&[Row]> = sides.baselines.iter().map(|&baseline| sides.tables(baseline).rows(table)).collect();
    let line_up = |rows: &'a [Row]| {
        let matches: Vec<Vec<Option<Match>>> = old.iter().map(|old| find(table, rows, old)).collect();
        let old = &old;
        rows.iter().enumerate().map(move |(at, row)| {
            let baselines = matches.iter().zip(old).map(|(found, old)| Some(&old[found[at]?.baseline])).collect();
            let guessed = matches.iter().find_map(|found| found[at]).is_some_and(|found| found.guessed);
            Line { table, row: Some(row), baselines, guessed, ns: None, baselines_ns: Vec::new() }
        })
    };
    let mut is_kept = vec![false; old[0].len()];
    find(table, new, old[0]).into_iter().flatten().for_each(|found| is_kept[found.baseline] = true);
    let removed = line_up(old[0]).zip(is_kept).filter(|(_, is_kept)| !is_kept).map(|(line, _)| Line {
        row: None,
        guessed: false,
        ..line
    });

    let is_ignored = |line: &Line<'_>| line.row.into_iter().chain(line.baseline()).any(|row| rules.ignores(table, row));
    line_up(new).chain(removed).filter(|line| !is_ignored(line)).map(|line| line.measured(sides.basis)).collect()
}

fn find(table: Table, rows: &[Row], among: &[Row]) -> Vec<Option<Match>> {
    if table == Table::Kernels {
        return identity::matches(rows, among);
    }
    let places: FxHashMap<RowId, usize> = among.iter().enumerate().map(|(at, row)| (row.id(), at)).collect();
    rows.iter().map(|row| places.get(&row.id()).map(|&baseline| Match { baseline, guessed: false })).collect()
}
