//! Puts a run and its baselines in one unit, and on the same stretch of one loop.

use std::ops::Range;

use warplens_analysis::measure::{CpuUse, Measures, Timing};
use warplens_analysis::{Loop, Row, Rules, Segments, StepTime, Steps, Summary, Table, Tables};

use super::design::Design;
use super::figure::Reading;
use crate::Per;

/// One loop of each run or, without one, the runs as wholes.
pub(crate) struct Sides<'a> {
    /// The run, its repeats, then the baselines.
    pub all: Vec<Side<'a>>,
    /// The place of the first baseline: the reference, whose level counts and whose names are quoted.
    pub reference: usize,
    pub per: Per,
    pub rules: &'a Rules,
    pub design: Design<'a>,
    /// The places of the recordings that were made in turns, each with that of its baseline.
    pub pairs: Vec<(usize, usize)>,
}

#[derive(Clone)]
pub(crate) struct Side<'a> {
    pub summary: &'a Summary,
    pub steps: Option<&'a Steps>,
    pub tables: &'a Tables,
    pub timing: &'a Timing,
    /// Turns its own times into the unit of the comparison.
    pub scale: f64,
    /// The steady steps that all sides have, by its own numbers.
    pub stretch: Range<f64>,
    /// If set, the host's times are those on a CPU outside MPI.
    pub cpu_time: Option<&'a CpuUse>,
    /// Of each of its readings.
    segments: usize,
}

impl<'a> Sides<'a> {
    pub fn new(mut all: Vec<Side<'a>>, reference: usize, rules: &'a Rules) -> Sides<'a> {
        // A step's time can drift, as when a mesh grows, so like is held against like. In the run's steps:
        let steady = |side: &Side<'_>| side.stretch.start / side.scale..side.stretch.end / side.scale;
        let common = all.iter().map(steady).fold(0.0..f64::INFINITY, |a, b| a.start.max(b.start)..a.end.min(b.end));
        // What follows a run's last step is not timed, so that step is unlike the same one of a longer run.
        let has_longer = all.iter().any(|side| steady(side).end >= common.end + 1.0);
        let common = common.start..common.end - f64::from(has_longer && common.end - common.start > 2.0);
        for side in all.iter_mut().filter(|side| side.steps.is_some() && common.end - common.start >= 1.0) {
            side.stretch = common.start * side.scale..common.end * side.scale;
        }
        let segments = all.iter().map(|side| side.length().round() as usize).fold(Segments::MAX, usize::min).max(1);
        all.iter_mut().for_each(|side| side.segments = segments);
        let per = if all[0].steps.is_some() { Per::Step } else { Per::Run };
        Sides { per, all, reference, rules, design: Design::Apart, pairs: Vec::new() }
    }

    pub fn run(&self) -> &Side<'a> {
        &self.all[0]
    }

    pub fn base(&self) -> &Side<'a> {
        &self.all[self.reference]
    }

    pub fn baselines(&self) -> &[Side<'a>] {
        &self.all[self.reference..]
    }

    /// Two builds of one code differ a little in every round, so even a sure change must have some size.
    pub fn least_growth(&self) -> f64 {
        self.rules.device_floor.min(self.rules.host_floor).min(self.design.limit().unwrap_or(f64::MAX))
    }

    /// Those of the run and of the reference.
    pub fn steps(&self) -> Option<(&'a Steps, &'a Steps)> {
        self.run().steps.zip(self.base().steps)
    }
}

impl<'a> Side<'a> {
    /// One of the run's steps is `scale` of its own.
    pub fn of_loop(summary: &'a Summary, Loop { steps, tables, timing }: &'a Loop, scale: f64) -> Side<'a> {
        let stretch = steps.warm_up.into()..steps.count.into();
        Side { summary, steps: Some(steps), tables, timing, scale, stretch, cpu_time: None, segments: 1 }
    }

    pub fn of_run(summary: &'a Summary, scale: f64) -> Side<'a> {
        let (tables, timing) = (&summary.whole, &summary.measures.whole);
        Side { summary, steps: None, tables, timing, scale, stretch: 0.0..1.0, cpu_time: None, segments: 1 }
    }

    pub fn measures(&self) -> &'a Measures {
        &self.summary.measures
    }

    /// Of its stretch, in its own steps.
    pub fn length(&self) -> f64 {
        self.stretch.end - self.stretch.start
    }

    pub fn is_on_device(&self, table: Table, row: &Row) -> bool {
        self.measures().directions.is_on_device(table, row)
    }

    pub fn constant(&self, value: f64) -> Reading {
        Reading::new(vec![value; self.segments])
    }

    pub fn reading(&self, segments: &Segments) -> Reading {
        let (first, count) = self.steps.map_or((0, 1), |steps| (steps.warm_up, steps.steady_count()));
        let share = |step: f64| (step - f64::from(first)) / f64::from(count.max(1));
        Reading::new(segments.between(share(self.stretch.start)..share(self.stretch.end), self.segments))
            .times(self.scale)
    }

    pub fn time(&self, row: &Row) -> Reading {
        let from_table = || self.constant(self.each(row, row.total_ns));
        let time = row.over_steps.as_ref().map_or_else(from_table, |over| self.reading(&over.ns));
        Reading { shared_ns: row.shared_ns.map_or(0.0, |ns| self.each(row, ns)), ..time }
    }

    /// Like [`Side::time`], for a row that may be a range.
    pub fn time_in(&self, table: Table, row: &Row) -> Reading {
        let Some(cpu) = self.cpu_time.filter(|_| matches!(table, Table::Ranges | Table::Tree)) else {
            return self.time(row);
        };
        let share = cpu.range_shares.get(&row.name).map_or(1.0 / cpu.stretch(), |&share| share.into());
        self.constant(self.each(row, row.total_ns) * share)
    }

    /// One of a row's sums, as a mean in the unit of the comparison.
    pub fn each(&self, row: &Row, sum: u64) -> f64 {
        let divisor = row.per_step.map_or(self.summary.run.rank_count.into(), |step| step.steps);
        sum as f64 * self.scale / divisor.max(1) as f64
    }

    /// The time in which the GPU was busy. It does not depend on any name matching.
    pub fn gpu_time(&self, rules: &Rules) -> Option<Reading> {
        let tables = [Table::Kernels, Table::Graphs, Table::Memory].into_iter();
        let rows = tables.flat_map(|table| self.tables.rows(table).iter().map(move |row| (table, row)));
        let counted = rows.filter(|&(table, row)| self.is_on_device(table, row) && !rules.ignores(table, row));
        Some(counted.map(|(_, row)| self.time(row)).reduce(Reading::plus)?.times(1.0 - self.timing.overlap))
    }

    /// The time of a step, or of the run's work. `None` without timestamps.
    pub fn clock(&self) -> Option<Reading> {
        if let Some(cpu) = self.cpu_time {
            return Some(self.reading(&cpu.work));
        } else if self.steps.is_none() {
            return Some(self.constant(self.measures().work_ns? as f64 * self.scale));
        }
        let edge = |at: usize| self.stretch.start + self.length() * at as f64 / self.segments as f64;
        Some(Reading::new((0..self.segments).map(|at| self.mean_step(edge(at)..edge(at + 1), |it| it.ns)).collect()))
    }

    /// The mean of a figure over some of its steps.
    pub fn mean_step(&self, numbers: Range<f64>, figure: impl Fn(&StepTime) -> f64) -> f64 {
        let in_stretch = |time: &StepTime| {
            let (first, count) = (f64::from(time.first), f64::from(time.count));
            figure(time) * (numbers.end.min(first + count) - numbers.start.max(first)).max(0.0)
        };
        let total: f64 = self.steps.iter().flat_map(|steps| &steps.times).map(in_stretch).sum();
        total * self.scale / (numbers.end - numbers.start).max(f64::MIN_POSITIVE)
    }
}
