//! The figure that stands for a line on each side.

use warplens_analysis::measure::Course;
use warplens_analysis::numbers::median;
use warplens_analysis::{Row, Rules, Table};

use super::lines::Line;
use super::noise::{Before, Outcome, STANDARD_ERRORS, Tolerance};
use super::sides::Side;

/// A kernel loses up to this share of the time in which a communication kernel holds part of the GPU.
const SHARING_COST: f64 = 1.0 / 3.0;

/// A figure in the run and in each baseline that has it.
#[derive(Clone)]
pub(super) struct Figure {
    pub now: Option<Course>,
    pub before: Vec<Before>,
}

/// A time on one side, and the part of it that ran beside communication kernels.
#[derive(Clone, Copy)]
pub(super) struct Time {
    pub course: Course,
    pub shared_ns: f64,
}

impl Figure {
    pub fn of(line: &Line<'_>, course: impl Fn(&Side<'_>, &Row) -> Option<Course>) -> Figure {
        Figure::of_times(line, |side, row| Some(Time { course: course(side, row)?, shared_ns: 0.0 }))
    }

    pub fn of_times(line: &Line<'_>, time: impl Fn(&Side<'_>, &Row) -> Option<Time>) -> Figure {
        let before = line.before().filter_map(|(side, row)| time(side, row));
        Figure::beside_communication(line.row.and_then(|row| time(&line.sides.run, row)), before)
    }

    /// The network sets how long a communication kernel runs, so a change that its overlap can explain is expected.
    pub fn beside_communication(now: Option<Time>, before: impl Iterator<Item = Time>) -> Figure {
        let expect = |old: Time| {
            let (old_ns, new) = (old.course.mean().max(1.0), now.unwrap_or(old));
            let most = SHARING_COST * (new.shared_ns - old.shared_ns);
            let explained_ns = (new.course.mean() - old_ns).max(most.min(0.0)).min(most.max(0.0));
            Before { course: old.course, expected: 1.0 + explained_ns / old_ns }
        };
        Figure { now: now.map(|now| now.course), before: before.map(expect).collect() }
    }

    pub fn judge(&self, tolerance: Tolerance) -> Outcome {
        tolerance.judge(self.now, &self.before)
    }
}

impl Time {
    pub fn of(side: &Side<'_>, table: Table, row: &Row) -> Time {
        let course = side.time(table, row);
        Time {
            course,
            shared_ns: side.measured(table, row).map_or(0.0, |measured| f64::from(measured.shared) * course.mean()),
        }
    }

    pub fn sum(times: impl IntoIterator<Item = Time>) -> Option<Time> {
        times.into_iter().reduce(|a, b| Time {
            course: [a.course, b.course].into_iter().sum(),
            shared_ns: a.shared_ns + b.shared_ns,
        })
    }
}

/// Where a solver's iterations vary by chance, the time of one call is far steadier than that of a step.
pub(super) fn with_equal_calls(line: &Line<'_>) -> Option<Figure> {
    let calls = Figure::of(line, |side, row| Some(side.course(&side.measured(line.table, row)?.by_call.as_ref()?.0)));
    let (now, before): (Course, Vec<Course>) = (calls.now?, calls.before.iter().map(|before| before.course).collect());
    let difference = now.mean() - median(before.iter().map(Course::mean));
    let is_chance = difference.abs() <= (STANDARD_ERRORS * now.error_against(&before)).max(0.02 * now.mean());
    (is_chance && before.len() == line.before().count()).then(|| {
        Figure::of(line, |side, row| {
            let (_, each) = side.measured(line.table, row)?.by_call.as_ref()?;
            Some(side.course(each).times(now.mean() / side.scale))
        })
    })
}

/// The sum of a side's device rows.
pub(super) fn device_time(side: &Side<'_>, rules: &Rules) -> Time {
    let tables = [Table::Kernels, Table::Graphs, Table::Memory].into_iter();
    let rows = tables.flat_map(|table| side.tables.rows(table).iter().map(move |row| (table, row)));
    let counted = rows.filter(|&(table, row)| side.is_on_device(table, row) && !rules.ignores(table, row));
    Time::sum(counted.map(|(table, row)| Time::of(side, table, row)))
        .unwrap_or(Time { course: Course::default(), shared_ns: 0.0 })
}
