//! The columns of a comparison's rows, and of a scaling study.

use warplens_verdict::scaling::{LostTime, Point, Study};
use warplens_verdict::{ComparedRow, Comparison};

use super::Unit::{Count, Nanoseconds as Ns, Share, Text};
use super::{Cell, Sheet, field, real, text, whole};
use crate::{units, words};

/// Some of its rows, as the terminal, the comment and the page show them.
pub fn of_comparison(comparison: &Comparison, rows: &[&ComparedRow]) -> Sheet {
    type Row<'a> = &'a ComparedRow;
    let is_judged = comparison.is_measured();
    let causes = |row: &Row<'_>| {
        Some(words::comparison::sentences(comparison, &row.causes).join(" ")).filter(|all| !all.is_empty())
    };
    let fields = vec![
        field("name", "Name", Text, true, |row: &Row<'_>| Cell::Text(row.name.clone())),
        field("kind", "Kind", Text, rows.iter().any(|row| row.kind != rows[0].kind), |row: &Row<'_>| {
            Cell::Text(row.kind.name().to_owned())
        }),
        field("phase", "In", Text, true, |row: &Row<'_>| text(&row.phase)),
        field("added_ns", if is_judged { "Added" } else { "Difference" }, Ns, true, |row: &Row<'_>| {
            Cell::Real(row.change.added_ns())
        }),
        field("baseline_ns", "Baseline", Ns, true, |row: &Row<'_>| real(row.change.baseline_ns)),
        field("ns", "This run", Ns, true, |row: &Row<'_>| real(row.change.ns)),
        field("change", "Change", Share, true, |row: &Row<'_>| real(row.change.ratio())),
        field("interval", "Interval", Text, is_judged, |row: &Row<'_>| {
            text(&row.change.interval().map(units::interval))
        }),
        field("band", "Noise", Share, false, |row: &Row<'_>| Cell::Real(row.change.band)),
        field("verdict", "Verdict", Text, is_judged, |row: &Row<'_>| Cell::Text(row.change.verdict.name().to_owned())),
        field("causes", "Why", Text, true, move |row: &Row<'_>| text(&causes(row))),
        field("changed", "Code", Text, true, |row: &Row<'_>| text(&row.hunk.as_ref().map(|_| "changed".to_owned()))),
        field("baseline_name", "Was", Text, false, |row: &Row<'_>| text(&row.baseline_name)),
    ];
    Sheet::new(rows, fields).without_empty_columns()
}

/// A row for each size.
pub fn of_sizes(study: &Study) -> Sheet {
    let has_gpus = study.points.iter().any(|point| point.gpus > 0);
    let fields = vec![
        field("gpus", "GPUs", Count, has_gpus, |point: &Point| Cell::Whole(point.gpus.into())),
        field("ranks", "Ranks", Count, true, |point: &Point| Cell::Whole(point.ranks.into())),
        field("step_ns", if study.has_steps { "Time per step" } else { "Run time" }, Ns, true, |point: &Point| {
            Cell::Real(point.step_ns)
        }),
        field("speed_up", "Speed-up", Count, true, |point: &Point| Cell::Real(point.speed_up)),
        field("efficiency", "Efficiency", Share, true, |point: &Point| Cell::Real(point.efficiency)),
        field("baseline_efficiency", "Baseline efficiency", Share, true, |point: &Point| {
            real(point.baseline_efficiency)
        }),
        field("baseline_step_ns", "Baseline's time", Ns, false, |point: &Point| real(point.baseline_step_ns)),
        field("load_balance", "Load balance efficiency", Share, true, |point: &Point| {
            real(point.factors.map(|it| it[0]))
        }),
        field("communication", "Communication efficiency", Share, true, |point: &Point| {
            real(point.factors.map(|it| it[1]))
        }),
        field("computation", "Computation efficiency", Share, true, |point: &Point| {
            real(point.factors.map(|it| it[2]))
        }),
    ];
    Sheet::new(&study.points, fields).without_empty_columns()
}

/// Where a size loses time against perfect scaling.
pub fn of_losses(study: &Study) -> Sheet {
    let fields = vec![
        field("name", "Name", Text, true, |row: &LostTime| Cell::Text(row.name.clone())),
        field("lost_ns", "Time lost", Ns, true, |row: &LostTime| Cell::Real(row.lost_ns)),
        field("baseline_lost_ns", "In the baseline", Ns, true, |row: &LostTime| real(row.baseline_lost_ns)),
        field("ns", "On the critical path", Ns, true, |row: &LostTime| Cell::Real(row.ns)),
        field("kind", "Kind", Text, true, |row: &LostTime| Cell::Text(row.kind.name().to_owned())),
        field("rank", "Rank", Count, true, |row: &LostTime| whole(row.rank)),
    ];
    Sheet::new(&study.losses, fields).without_empty_columns()
}
