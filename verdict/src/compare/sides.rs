//! Decides which baselines a run is compared with, and puts all sides in one unit and on one stretch of their loops.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use warplens_analysis::measure::{Course, Directions, Measured, Measures, Series, Timing};
use warplens_analysis::{Row, RowRef, Steps, Summary, Table, Tables, names};
use warplens_profile::CopyDirection;

use super::loops::{
    Relation, {self},
};
use super::{Caveat, Obstacle, Per, Skipped, obstacles};

/// A row in fewer of the steps than this has no useful median.
pub(super) const OCCASIONAL_BELOW: f64 = 0.75;

/// A run as it was given.
pub(super) struct Subject<'a> {
    pub summary: &'a Summary,
    pub measures: Cow<'a, Measures>,
}

pub(super) struct Sides<'a> {
    pub run: Side<'a>,
    /// The first is the reference, whose names and launch shapes are quoted.
    pub baselines: Vec<Side<'a>>,
    pub per: Per,
}

/// How the baselines were chosen.
pub(super) struct Choice {
    /// The reference's place among the baselines that were given.
    pub reference: usize,
    pub obstacle: Option<Obstacle>,
    pub caveats: Vec<Caveat>,
}

pub(super) struct Side<'a> {
    pub subject: &'a Subject<'a>,
    pub tables: &'a Tables,
    pub timing: &'a Timing,
    /// Turns its own times into the unit of the comparison.
    pub scale: f64,
    /// The part of its steady steps that all sides have, in shares of them.
    stretch: Range<f64>,
    measured: FxHashMap<RowRef, &'a Measured>,
    /// By name and domain.
    ranges: FxHashMap<(&'a str, &'a Option<String>), &'a Row>,
}

impl<'a> Subject<'a> {
    /// The run, then its baselines. If any has only its summary, all go by theirs, so that like is held against like.
    pub fn all(run: &'a Summary, baselines: &[&'a Summary]) -> Vec<Subject<'a>> {
        let all = || std::iter::once(run).chain(baselines.iter().copied());
        let all_are_measured = all().all(|analysis| analysis.measures.is_some());
        let subject = |analysis: &'a Summary| {
            let measures = match &analysis.measures {
                Some(own) if all_are_measured => Cow::Borrowed(own),
                own => {
                    let launches = own.as_ref().map(|own| own.launches).unwrap_or_default();
                    Cow::Owned(Measures { launches, ..measures_of(analysis) })
                }
            };
            Subject { summary: analysis, measures }
        };
        all().map(subject).collect()
    }

    pub fn summary(&self) -> &'a Summary {
        self.summary
    }

    pub fn ran_elsewhere_than(&self, other: &Subject<'_>) -> bool {
        self.measures.hardware.zip(other.measures.hardware).is_some_and(|(a, b)| a != b)
    }
}

impl<'a> Sides<'a> {
    pub fn choose(subjects: &'a [Subject<'a>]) -> (Sides<'a>, Choice) {
        let (run, given) = (&subjects[0], &subjects[1..]);
        let relations: Vec<Relation> = given.iter().map(|one| loops::relate(run.summary(), one.summary())).collect();
        let scale = |at: usize| if let Relation::Steps(scale) = relations[at] { Some(scale) } else { None };

        let (mut kept, mut caveats): (Vec<usize>, _) = ((0..given.len()).collect(), Vec::new());
        // Keeps those that pass, if there are enough of them.
        let mut prefer = |why, enough: usize, passes: &dyn Fn(usize) -> bool| {
            let passing: Vec<usize> = kept.iter().copied().filter(|&at| passes(at)).collect();
            if (enough.min(kept.len().div_ceil(2))..kept.len()).contains(&passing.len()) {
                caveats.push(Caveat::SkippedBaselines { count: (kept.len() - passing.len()) as u32, why });
                kept = passing;
            }
        };
        prefer(Skipped::Incomparable, 1, &|at| obstacles::find(run, &given[at]).is_none());
        prefer(Skipped::OtherLoop, 1, &|at| scale(at).is_some());
        prefer(Skipped::OtherCard, 2, &|at| !run.ran_elsewhere_than(&given[at]));

        let (reference, baselines) = (kept[0], kept.iter().map(|&at| (&given[at], scale(at).unwrap_or(1.0))));
        let steps = run.summary().steps().zip(given[reference].summary().steps());
        let unclear = steps.filter(|_| relations[reference] == Relation::Unclear);
        let unclear = unclear.map(|(new, old)| Obstacle::UnrelatedLoops { now: new.count, before: old.count });
        let sides = match scale(reference) {
            Some(_) => Sides::by_step(run, baselines.collect()),
            None => Sides::by_run(run, baselines.map(|(baseline, _)| baseline), 1.0, Per::Run),
        };
        (sides, Choice { reference, obstacle: obstacles::find(run, &given[reference]).or(unclear), caveats })
    }

    /// By step, the same sides over their whole runs, with times spread over the run's steps.
    pub fn whole_run(&self) -> Option<Sides<'a>> {
        let (steps, _) = self.steps()?;
        let baselines = self.baselines.iter().map(|side| side.subject);
        Some(Sides::by_run(self.run.subject, baselines, 1.0 / f64::from(steps.count.max(1)), Per::Step))
    }

    /// Those of the run and of the reference, if the comparison is by step.
    pub fn steps(&self) -> Option<(&'a Steps, &'a Steps)> {
        let steps = |side: &Side<'a>| side.summary().steps().filter(|_| self.per == Per::Step);
        steps(&self.run).zip(steps(&self.baselines[0]))
    }

    pub fn all(&self) -> impl Iterator<Item = &Side<'a>> {
        std::iter::once(&self.run).chain(&self.baselines)
    }

    fn by_run(
        run: &'a Subject<'a>,
        baselines: impl Iterator<Item = &'a Subject<'a>>,
        scale: f64,
        per: Per,
    ) -> Sides<'a> {
        let side = |subject: &'a Subject<'a>| {
            Side::new(subject, &subject.summary().whole, &subject.measures.whole, scale, 0.0..1.0)
        };
        Sides { run: side(run), baselines: baselines.map(side).collect(), per }
    }

    /// A step's time can drift, as when a mesh grows, so only the steps that all sides have are compared.
    fn by_step(run: &'a Subject<'a>, baselines: Vec<(&'a Subject<'a>, f64)>) -> Sides<'a> {
        // In the run's steps.
        let steady = |&(subject, scale): &(&Subject<'_>, f64)| {
            let steps = subject.summary().steps();
            steps.map_or(0.0..1.0, |steps| f64::from(steps.warm_up) / scale..f64::from(steps.count) / scale)
        };
        let common =
            baselines.iter().map(steady).fold(steady(&(run, 1.0)), |a, b| a.start.max(b.start)..a.end.min(b.end));
        // What follows a run's last step is not timed, so that step is unlike the same one of a longer run.
        let has_longer = baselines.iter().chain(&[(run, 1.0)]).any(|side| steady(side).end > common.end + 1.0);
        let common = common.start..common.end - f64::from(u8::from(has_longer && common.end - common.start > 4.0));
        let side = |entry: (&'a Subject<'a>, f64)| {
            let ((subject, scale), own) = (entry, steady(&entry));
            let share = |step: f64| (step - own.start) / (own.end - own.start);
            let stretch =
                if common.end - common.start >= 1.0 { share(common.start)..share(common.end) } else { 0.0..1.0 };
            let timing = subject.measures.steady.as_ref().unwrap_or(&subject.measures.whole);
            Side::new(subject, subject.summary().main_tables(), timing, scale, stretch)
        };
        Sides { run: side((run, 1.0)), baselines: baselines.iter().copied().map(side).collect(), per: Per::Step }
    }
}

impl<'a> Side<'a> {
    fn new(
        subject: &'a Subject<'a>,
        tables: &'a Tables,
        timing: &'a Timing,
        scale: f64,
        stretch: Range<f64>,
    ) -> Side<'a> {
        let measured = timing.rows.iter().map(|(row, measured)| (*row, measured)).collect();
        let ranges =
            tables.rows(Table::Ranges).iter().rev().map(|row| ((row.name.as_str(), &row.domain), row)).collect();
        Side { subject, tables, timing, scale, stretch, measured, ranges }
    }

    pub fn summary(&self) -> &'a Summary {
        self.subject.summary()
    }

    pub fn measures(&self) -> &'a Measures {
        &self.subject.measures
    }

    pub fn is_on_device(&self, table: Table, row: &Row) -> bool {
        self.measures().directions.is_on_device(table, row)
    }

    /// One of its series, in the unit and on the stretch of the comparison.
    pub fn course(&self, series: &Series) -> Course {
        series.course(self.stretch.clone()).times(self.scale)
    }

    pub fn measured(&self, table: Table, row: &Row) -> Option<&'a Measured> {
        self.measured.get(&RowRef { table, id: row.id() }).copied()
    }

    /// A row without a series goes by its median step, which outliers do not move, unless that hides some of its cost.
    pub fn time(&self, table: Table, row: &Row) -> Course {
        let from_table = || self.median(row).unwrap_or_else(|| self.each(row, row.total_ns));
        self.measured(table, row).map_or_else(|| Course::constant(from_table()), |measured| self.course(&measured.ns))
    }

    /// A row of the tree takes its share of the time of its range, so that the two tables agree.
    pub fn time_of_path(&self, row: &Row) -> Course {
        match self.ranges.get(&(row.name.as_str(), &row.domain)) {
            Some(range) => self.time(Table::Ranges, range).times(row.total_ns as f64 / range.total_ns.max(1) as f64),
            None => self.time(Table::Tree, row),
        }
    }

    /// A row's time in its median step, if nearly all steps make the same calls.
    pub fn median(&self, row: &Row) -> Option<f64> {
        let step = row.per_step.filter(|step| step.frequency >= OCCASIONAL_BELOW && step.surge.is_none())?;
        ((step.calls - step.median_calls).abs() <= 0.02 * step.calls).then_some(step.median_ns * self.scale)
    }

    /// One of a row's sums, as a mean in the unit of the comparison.
    pub fn each(&self, row: &Row, sum: u64) -> f64 {
        let divisor = row.per_step.map_or(self.summary().run.rank_count.into(), |step| step.steps);
        sum as f64 * self.scale / divisor.max(1) as f64
    }
}

/// As much as the summary tells. No row has a series, so all are compared by their tables.
fn measures_of(summary: &Summary) -> Measures {
    let steady = summary.steps().map(|steps| {
        let times = steps.times.iter().filter(|time| time.first >= steps.warm_up).map(|time| time.ns);
        let kernels = [Table::Kernels, Table::Graphs].into_iter().flat_map(|table| summary.main_tables().rows(table));
        let sum_ns: f64 = kernels.filter_map(|row| row.per_step).map(|step| step.ns).sum();
        // The breakdown is a mean over a process's GPUs, and the rows are a sum.
        let gpus_each = (f64::from(summary.run.gpu_count) / f64::from(summary.run.rank_count.max(1))).max(1.0);
        let overlap = summary.breakdown.map_or(0.0, |parts| 1.0 - parts.compute_ns * gpus_each / sum_ns.max(1.0));
        let has_communication = summary.whole.rows(Table::Kernels).iter().any(|row| names::is_communication(&row.name));
        // Below a few percent, it is only work that ran in a later step than launched it.
        let overlap = if overlap > 0.05 && !has_communication { overlap } else { 0.0 };
        Timing { wall: Some(Series::usual(times.collect(), steps.warm_up)), overlap, ..Timing::default() }
    });
    let active_ns = match summary.steps() {
        Some(steps) => Some(steps.times.iter().map(|time| time.ns * f64::from(time.count)).sum()),
        None => summary.breakdown.map(|parts| parts.total_ns),
    };
    let whole = Timing { wall: active_ns.filter(|&ns| ns > 0.0).map(Series::constant), ..Timing::default() };
    let directions = summary.whole.rows(Table::Memory).iter().filter_map(|row| Some((row.id(), direction_of(row)?)));
    Measures { steady, whole, directions: Directions(directions.collect()), ..Measures::default() }
}

/// `None` for a fill.
fn direction_of(row: &Row) -> Option<CopyDirection> {
    let crossing = [CopyDirection::HostToDevice, CopyDirection::DeviceToHost];
    let named = crossing.into_iter().find(|direction| row.name.replace("array", "device").contains(direction.name()));
    named.or((row.name != "fill").then_some(CopyDirection::Unknown))
}
