//! What each row added to the step, one kind of row at a time.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{Cell, Column, JudgedRow, Judgement, Per, RowKind, RowVerdict, Sheet, Unit, Verdict};

use super::verdict::sentences;
use super::{Baseline, details};
use crate::color;
use crate::report::OpenReport;
use crate::route::Route;
use crate::router::Router;
use crate::ui::grid::{self, Entry, Listing, Look};
use crate::ui::{Choice, Loading, card, switch};

/// Kinds overlap, as a routine holds kernels, so one list of them all would count time twice.
const KINDS: [(RowKind, &str); 8] = [
    (RowKind::Kernel, "Kernels"),
    (RowKind::Routine, "Routines"),
    (RowKind::Graph, "Graphs"),
    (RowKind::Memory, "Memory"),
    (RowKind::Range, "Ranges"),
    (RowKind::Function, "CPU routines"),
    (RowKind::Mpi, "MPI"),
    (RowKind::Api, "API"),
];

pub fn view(comparison: &Judgement, baseline: Loading<Baseline>) -> Option<AnyView> {
    let report = OpenReport::get();
    let has_rows = |kind: RowKind| comparison.rows.iter().any(|row| row.kind == kind);
    let present: Vec<_> = KINDS.into_iter().filter(|&(kind, ..)| has_rows(kind)).collect();
    let is_judged = comparison.verdict != Verdict::Incomparable;
    // Routines are what two compilers or two machines have in common.
    let telling = if is_judged { comparison.highlights().first().map(|row| row.kind) } else { Some(RowKind::Routine) };
    let default = present.iter().find(|(kind, ..)| Some(*kind) == telling).or(present.first())?.0;

    let choices = present.iter().map(|&(kind, title)| Choice { title, value: kind.name() }).collect();
    let router = Router::get();
    let kind = router.memo(move |route| {
        let by_row = present.iter().find(|(kind, _)| route.row().is_some_and(|row| row.table == kind.table()));
        by_row
            .or(present.iter().find(|(kind, ..)| route.get("of") == Some(kind.name())))
            .map_or(default, |found| found.0)
    });
    // Closing a row that a link opened must not change the list.
    Effect::new(move || {
        if kind.get() != default {
            router.replace(|route| route.set("of", Some(kind.get_untracked().name())));
        }
    });
    let choose = |route: &mut Route, kind| {
        route.set("of", Some(kind));
        route.set_row(None);
    };

    let shown = RwSignal::new(None);
    let table = move || {
        let (comparison, kind, report) = (report.comparison.as_ref()?, kind.get(), report.clone());
        let rows: Vec<JudgedRow> = comparison.rows.iter().filter(|row| row.kind == kind).cloned().collect();
        let (listing, per) = (Arc::new(listing(&rows, is_judged, comparison.per)), comparison.per);
        shown.set(Some(listing.clone()));
        let details = Callback::new(move |row: usize| details::view(rows[row].clone(), per, report.summary, baseline));
        Some(untrack(|| grid::grid(listing, details)))
    };
    let title = match (is_judged, comparison.per) {
        (true, Per::Step) => "What each row added to the step",
        (true, Per::Call) => "What each row added to a call",
        (true, _) => "What each row added to the run",
        (false, Per::Step) => "Side by side, per step",
        (false, Per::Call) => "Side by side, per call",
        (false, _) => "Side by side, in total",
    };
    let kinds = switch("Kind of row", choices, Signal::derive(move || kind.get().name()), choose);
    Some(card(title, (), view! { <div class="toolbar">{kinds} {grid::tools(shown.into())}</div> {table} }))
}

/// The sheet has the fields of `diff --format json`. The rows come with the largest change first.
fn listing(rows: &[JudgedRow], is_judged: bool, per: Per) -> Listing {
    let real = |number: Option<f64>| number.map_or(Cell::Unknown, Cell::Real);
    let cells = |row: &JudgedRow| {
        let change = row.change;
        vec![
            Cell::Text(row.name.clone()),
            Cell::Real(change.added_ns()),
            real(change.baseline_ns),
            real(change.ns),
            real(change.ratio()),
            Cell::Real(change.band),
            Cell::Text(change.verdict.name().to_owned()),
            Cell::Text(sentences(&row.causes, per)),
            if row.hunk.is_some() { Cell::Text("changed".to_owned()) } else { Cell::Unknown },
            row.baseline_name.clone().map_or(Cell::Unknown, Cell::Text),
        ]
    };
    let largest_ns = rows.iter().map(|row| row.change.added_ns().abs()).fold(0.0, f64::max);
    // Where nothing changed beyond noise, bars that filled the column would say otherwise.
    let quiet = rows.iter().filter(|row| row.change.verdict == RowVerdict::Unchanged);
    let noise_ns = quiet.map(|row| row.change.baseline_ns.unwrap_or(0.0) * row.change.band * 2.0).fold(0.0, f64::max);
    let has_causes = rows.iter().any(|row| !row.causes.is_empty());
    let fields = [
        ("name", "Name", Unit::Text, Some(Look::Name)),
        (
            "added_ns",
            if is_judged { "Added" } else { "Difference" },
            Unit::Nanoseconds,
            Some(Look::Difference(largest_ns.max(noise_ns))),
        ),
        ("baseline_ns", "Baseline", Unit::Nanoseconds, Some(Look::Number)),
        ("ns", "This run", Unit::Nanoseconds, Some(Look::Number)),
        ("change", "Change", Unit::Share, Some(Look::Change)),
        ("band", "Noise", Unit::Share, is_judged.then_some(Look::Number)),
        ("verdict", "Verdict", Unit::Text, is_judged.then_some(Look::Badge)),
        ("causes", "Why", Unit::Text, has_causes.then_some(Look::Text)),
        ("changed", "Code", Unit::Text, rows.iter().any(|row| row.hunk.is_some()).then_some(Look::Badge)),
        ("baseline_name", "Was", Unit::Text, None),
    ];
    let columns = fields.map(|(field, title, unit, look)| Column { field, title, unit, shown: look.is_some() });
    let entry = |row: &JudgedRow| Entry::new(row.key(), row.title.clone(), color::of(&row.name));
    Listing {
        name: "comparison",
        sheet: Sheet { columns: columns.into(), rows: rows.iter().map(cells).collect() },
        shown: fields.iter().enumerate().filter_map(|(column, &(.., look))| Some((column, look?))).collect(),
        entries: rows.iter().map(entry).collect(),
        default_sort: None,
    }
}
