//! The columns of a comparison's rows, and of a scaling study.

use super::Unit::{Count, Nanoseconds as Ns, Share, Text};
use super::{Cell, Sheet, field, real, text, whole};
use crate::scaling::{Loss, Point, Study};
use crate::{JudgedRow, Judgement, RowKind, RowVerdict, Verdict};

impl Judgement {
    /// Some of its rows, as the terminal, the comment and the page show them.
    pub fn sheet(&self, rows: &[&JudgedRow]) -> Sheet {
        type Row<'a> = &'a JudgedRow;
        let is_judged = self.verdict != Verdict::Incomparable;
        let causes = |row: &Row<'_>| Some(self.sentences(&row.causes).join(" ")).filter(|all| !all.is_empty());
        let fields = vec![
            field("name", "Name", Text, true, |row: &Row<'_>| Cell::Text(row.name.clone())),
            field("kind", "Kind", Text, rows.iter().any(|row| row.kind != rows[0].kind), |row: &Row<'_>| {
                Cell::Text(row.kind.name().to_owned())
            }),
            field("added_ns", if is_judged { "Added" } else { "Difference" }, Ns, true, |row: &Row<'_>| {
                Cell::Real(row.change.added_ns())
            }),
            field("baseline_ns", "Baseline", Ns, true, |row: &Row<'_>| real(row.change.baseline_ns)),
            field("ns", "This run", Ns, true, |row: &Row<'_>| real(row.change.ns)),
            field("change", "Change", Share, true, |row: &Row<'_>| real(row.change.ratio())),
            field("band", "Noise", Share, is_judged, |row: &Row<'_>| Cell::Real(row.change.band)),
            field("verdict", "Verdict", Text, is_judged, |row: &Row<'_>| {
                Cell::Text(row.change.verdict.name().to_owned())
            }),
            field("causes", "Why", Text, true, move |row: &Row<'_>| text(&causes(row))),
            field("changed", "Code", Text, true, |row: &Row<'_>| {
                text(&row.hunk.as_ref().map(|_| "changed".to_owned()))
            }),
            field("baseline_name", "Was", Text, false, |row: &Row<'_>| text(&row.baseline_name)),
        ];
        Sheet::new(rows, fields).without_empty_columns()
    }

    /// Says so if rows of this kind moved, and yet had no part in the verdict.
    pub fn why_rows_do_not_count(&self, kind: RowKind) -> Option<&'static str> {
        let mut moved = self.rows.iter().filter(|row| row.kind == kind && row.change.verdict != RowVerdict::Unchanged);
        (self.verdict == Verdict::Unchanged && moved.any(|row| !row.highlight)).then_some(
            "Some of these rows moved by more than their noise, but do not count towards the verdict: they are too small, or are host \
             time, which counts only when the time per step moves too.",
        )
    }
}

impl Study {
    /// A row for each size.
    pub fn points_sheet(&self) -> Sheet {
        let has_gpus = self.points.iter().any(|point| point.gpus > 0);
        let fields = vec![
            field("gpus", "GPUs", Count, has_gpus, |point: &Point| Cell::Whole(point.gpus.into())),
            field("ranks", "Ranks", Count, true, |point: &Point| Cell::Whole(point.ranks.into())),
            field("step_ns", if self.has_steps { "Time per step" } else { "Run time" }, Ns, true, |point: &Point| {
                Cell::Real(point.step_ns)
            }),
            field("speed_up", "Speed-up", Count, true, |point: &Point| Cell::Real(point.speed_up)),
            field("efficiency", "Efficiency", Share, true, |point: &Point| Cell::Real(point.efficiency)),
            field("baseline_efficiency", "Baseline efficiency", Share, true, |point: &Point| {
                real(point.baseline_efficiency)
            }),
            field("baseline_step_ns", "Baseline's time", Ns, false, |point: &Point| real(point.baseline_step_ns)),
            field("load_balance", "Load balance", Share, true, |point: &Point| real(point.factors.map(|it| it[0]))),
            field("communication", "Communication", Share, true, |point: &Point| real(point.factors.map(|it| it[1]))),
            field("computation", "Computation", Share, true, |point: &Point| real(point.factors.map(|it| it[2]))),
        ];
        Sheet::new(&self.points, fields).without_empty_columns()
    }

    /// Where the largest size loses time against perfect scaling.
    pub fn losses_sheet(&self) -> Sheet {
        let fields = vec![
            field("name", "Name", Text, true, |row: &Loss| Cell::Text(row.name.clone())),
            field("lost_ns", "Time lost", Ns, true, |row: &Loss| Cell::Real(row.lost_ns)),
            field("baseline_lost_ns", "In the baseline", Ns, true, |row: &Loss| real(row.baseline_lost_ns)),
            field("ns", "On the critical path", Ns, true, |row: &Loss| Cell::Real(row.ns)),
            field("kind", "Kind", Text, true, |row: &Loss| Cell::Text(row.kind.name().to_owned())),
            field("rank", "Rank", Count, true, |row: &Loss| whole(row.rank)),
        ];
        Sheet::new(&self.losses, fields).without_empty_columns()
    }
}
