//! The tabs for counters, resources, the critical path, messages and collectives: a chart, then a table.

mod counters;
mod messages;
mod path;

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::tuning::Resources;
use warplens_analysis::{RowId, RowRef, Summary, Table};
use warplens_present::link::Tab;
use warplens_present::{sheet, words};

pub use self::counters::{of_kernel, view as counters};
pub use self::messages::view as messages;
pub use self::path::view as path;
use super::links::Target;
use super::tables::ranked;
use super::{OpenReport, sources};
use crate::color;
use crate::ui::grid::{self, Entry};
use crate::ui::{bullets, card, when_loaded};

/// `body` is one of the tabs.
pub fn view(body: fn(Arc<Summary>) -> AnyView) -> AnyView {
    let body = when_loaded(OpenReport::get().summary, "This table cannot be shown", body);
    view! { <div class="page">{body}</div> }.into_any()
}

pub fn collectives(summary: Arc<Summary>) -> AnyView {
    let names: Vec<String> = summary.flow.collectives.iter().map(|row| row.name.clone()).collect();
    let rows =
        names.iter().map(|name| (RowRef { table: Table::Collectives, id: RowId::of(name) }, color::of(name))).collect();
    let details = move |row: usize| {
        view! { <div class="details-head"><code class="full-name">{names[row].clone()}</code></div> }.into_any()
    };
    table(&summary, Table::Collectives, rows, Callback::new(details))
}

pub fn resources(summary: Arc<Summary>) -> AnyView {
    let entry = |row: &Resources| (RowRef { table: Table::Resources, id: row.id() }, color::of(&row.compiled.name));
    let (rows, shared) = (summary.resources.iter().map(entry).collect(), summary.clone());
    let details = move |row: usize| {
        let Resources { compiled, kernel, .. } = &shared.resources[row];
        let in_kernels = |id| Target::Row(RowRef { table: Table::Kernels, id }).link("button small", "Open in Kernels");
        view! {
            <div class="details-head"><code class="full-name">{compiled.name.clone()}</code> {kernel.map(in_kernels)}</div>
            {sources::of_row(RowRef { table: Table::Kernels, id: RowId::of(&compiled.name) })}
        }
        .into_any()
    };
    table(&summary, Table::Resources, rows, Callback::new(details))
}

/// `rows` has the id and the colour of each.
fn table(
    summary: &Summary,
    table: Table,
    rows: Vec<(RowRef, &'static str)>,
    details: Callback<usize, AnyView>,
) -> AnyView {
    let entries = rows
        .into_iter()
        .zip(sheet::titles(summary, table, None))
        .map(|((id, color), title)| Entry::new(id, title, color));
    let mut sheet = sheet::of_table(summary, table, None);
    if table == Table::Messages {
        // One title names both ranks.
        (sheet.columns[0].title, sheet.columns[1].shown) = ("Ranks", false);
    }
    let listing = Arc::new(ranked(table.name(), sheet, entries.collect()));
    let tools = view! { <div class="toolbar">{grid::tools(Signal::stored(Some(listing.clone())))}</div> };
    let notes =
        words::tables::notes(summary, table).into_iter().skip(usize::from(table == Table::CriticalPath)).collect();
    card(Tab::of(table).title(), (), (tools, grid::grid(listing, details), bullets(notes)))
}
