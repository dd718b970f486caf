//! The tabs for counters, the critical path and messages: a chart, then a table.

mod counters;
mod messages;
mod path;

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{Extra, Facts, RowRef};

pub use self::counters::of_kernel;
use super::OpenReport;
use super::tables::ranked;
use crate::ui::grid::{self, Entry};
use crate::ui::{bullets, card, when_loaded};

pub fn view(extra: Extra) -> AnyView {
    let report = OpenReport::get();
    let facts = report.facts;
    let body = when_loaded(report.summary, "This table cannot be shown", move |_| match extra {
        Extra::Counters => counters::view(facts.get_untracked()),
        Extra::CriticalPath => path::view(facts.get_untracked()),
        _ => messages::view(facts.get_untracked()),
    });
    view! { <div class="page">{body}</div> }.into_any()
}

/// `rows` has the id and the colour of each.
fn table(facts: &Facts, extra: Extra, rows: Vec<(RowRef, &'static str)>, details: Callback<usize, AnyView>) -> AnyView {
    let entries =
        rows.into_iter().zip(facts.extra_titles(extra)).map(|((id, color), title)| Entry::new(id, title, color));
    let mut sheet = facts.extra_sheet(extra);
    if extra == Extra::Messages {
        // One title names both ranks.
        (sheet.columns[0].title, sheet.columns[1].shown) = ("Ranks", false);
    }
    let listing = Arc::new(ranked(extra.name(), sheet, entries.collect()));
    let tools = view! { <div class="toolbar">{grid::tools(Signal::stored(Some(listing.clone())))}</div> };
    let notes = facts.notes(extra).into_iter().skip(usize::from(extra == Extra::CriticalPath)).collect();
    card(extra.title(), (), (tools, grid::grid(listing, details), bullets(notes)))
}
