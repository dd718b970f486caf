//! What each row added to the step, one kind of row at a time.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_present::{sheet, words};
use warplens_verdict::{ComparedRow, Comparison, Per, RowKind, RowVerdict};

use super::{Baseline, details};
use crate::color;
use crate::report::OpenReport;
use crate::route::Route;
use crate::router::Router;
use crate::ui::grid::{self, Entry, Listing, Look};
use crate::ui::{Choice, Loading, card, switch};

/// Kinds overlap, as a routine holds kernels, so one list of them all would count time twice.
const KINDS: [(RowKind, &str); 10] = [
    (RowKind::Kernel, "Kernels"),
    (RowKind::Routine, "Routines"),
    (RowKind::Graph, "Graphs"),
    (RowKind::Memory, "Memory"),
    (RowKind::Range, "Ranges"),
    (RowKind::Operator, "Operators"),
    (RowKind::Function, "CPU routines"),
    (RowKind::Mpi, "MPI"),
    (RowKind::Api, "API"),
    (RowKind::Phase, "Phases"),
];

pub fn view(comparison: &Comparison, baseline: Loading<Baseline>) -> Option<AnyView> {
    let report = OpenReport::get();
    let has_rows = |kind: RowKind| comparison.rows.iter().any(|row| row.kind == kind);
    let present: Vec<_> = KINDS.into_iter().filter(|&(kind, ..)| has_rows(kind)).collect();
    let is_judged = comparison.is_measured();
    // Routines are what two compilers or two machines have in common.
    let telling = if is_judged { comparison.highlights().first().map(|row| row.kind) } else { Some(RowKind::Routine) };
    let default = present.iter().find(|(kind, ..)| Some(*kind) == telling).or(present.first())?.0;

    let choices = present.iter().map(|&(kind, title)| Choice { title: title.to_owned(), value: kind.name() }).collect();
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
        let rows: Vec<ComparedRow> = comparison.rows.iter().filter(|row| row.kind == kind).cloned().collect();
        let (listing, per) = (Arc::new(listing(comparison, &rows)), comparison.per);
        shown.set(Some(listing.clone()));
        let details = Callback::new(move |row: usize| details::view(rows[row].clone(), per, report.summary, baseline));
        let note = words::comparison::why_rows_do_not_count(comparison, kind)
            .map(|note| view! { <p class="caption">{note}</p> });
        let units = "A loop's times are for one of its steps. Those of the start-up and the rest are totals.";
        let note = (note, (kind == RowKind::Phase).then(|| view! { <p class="caption">{units}</p> }));
        Some((note, untrack(|| grid::grid(listing, details))))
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

/// The rows come with the largest change first.
fn listing(comparison: &Comparison, rows: &[ComparedRow]) -> Listing {
    let sheet = sheet::of_comparison(comparison, &rows.iter().collect::<Vec<_>>());
    let largest_ns = rows.iter().map(|row| row.change.added_ns().abs()).fold(0.0, f64::max);
    // Where nothing changed beyond noise, bars that filled the column would say otherwise.
    let quiet = rows.iter().filter(|row| row.change.verdict == RowVerdict::Unchanged);
    let noise_ns = quiet.map(|row| row.change.baseline_ns.unwrap_or(0.0) * row.change.band * 2.0).fold(0.0, f64::max);
    let look = |field| match field {
        "name" => Look::Name,
        "added_ns" => Look::Difference { full: largest_ns.max(noise_ns), is_judged: comparison.is_measured() },
        "change" => Look::Change,
        "verdict" | "changed" => Look::Badge,
        "causes" | "interval" | "phase" => Look::Text,
        _ => Look::Number,
    };
    let shown = sheet
        .columns
        .iter()
        .enumerate()
        .filter(|(_, column)| column.shown)
        .map(|(at, column)| (at, look(column.field)))
        .collect();
    let entries = rows.iter().map(|row| Entry::new(row.key(), row.title.clone(), color::of(&row.name))).collect();
    Listing { name: "comparison", sheet, shown, entries, default_sort: None }
}
