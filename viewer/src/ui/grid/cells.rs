//! The headings and cells of a grid.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::names;
use warplens_present::sheet::Cell;

use super::listing::{Listing, Look, Sort};
use super::widths::Width;
use crate::router::Router;
use crate::ui::{Icon, aria, badge, percent, swatch};

/// Deeper rows are indented no further, so that their names stay in sight.
pub const DEEPEST_INDENT: usize = 12;
const TOOLTIP_LETTERS: usize = 400;

impl Look {
    fn class(self) -> &'static str {
        match self {
            Look::Name => "name",
            Look::Text => "text",
            Look::Number | Look::Change => "number",
            Look::Bar { .. } => "number with-bar",
            Look::Difference { .. } => "number with-bar difference",
            Look::Badge => "pill",
        }
    }
}

pub fn headings(listing: &Arc<Listing>, widths: &[Width], sort: Memo<Option<Sort>>) -> AnyView {
    let router = Router::get();
    let heading = |(&(column, look), width): (&(usize, Look), &Width)| {
        let (listing, title) = (listing.clone(), listing.sheet.columns[column].title);
        let style = (!width.grows).then(|| format!("--width:{}px", width.least_px));
        let direction = move || {
            let sort = sort.get().filter(|sort| sort.column == column)?;
            Some(if sort.ascending { "ascending" } else { "descending" })
        };
        view! {
            <th scope="col" class=look.class() aria-sort=direction style=style>
                <button on:click=move |_| router.push(|route| listing.sort_by(route, column, look))>
                    <span>{title}</span>
                </button>
            </th>
        }
    };
    listing.shown.iter().zip(widths).map(heading).collect_view().into_any()
}

#[derive(Clone, Copy)]
pub struct RowState {
    pub is_open: Memo<bool>,
    pub is_folded: Memo<bool>,
    pub fold: Callback<bool>,
    /// The number of a note on it.
    pub note: Memo<Option<usize>>,
}

pub fn cells(listing: &Listing, row: usize, state: RowState) -> AnyView {
    let cell = |&(column, look): &(usize, Look)| {
        let (cell, column) = (&listing.sheet.rows[row][column], listing.sheet.columns[column]);
        let text = look.text(cell, column.unit);
        let content = match (look, cell.number()) {
            (Look::Name, _) => return name(listing, row, &text, state),
            (Look::Bar { full, color }, Some(value)) => {
                bar(text, 0.0, value / full, color.unwrap_or(listing.entries[row].color))
            }
            (Look::Difference { full, is_judged }, Some(ns)) => {
                let (width, color) =
                    (ns.abs() / full / 2.0, if ns < 0.0 { "var(--better-fill)" } else { "var(--worse-fill)" });
                let color = if is_judged { color } else { "var(--neutral)" };
                bar(text, if ns < 0.0 { 0.5 - width } else { 0.5 }, width, color)
            }
            (Look::Badge, _) if !text.is_empty() => badge(if *cell == Cell::Flag(true) { column.field } else { &text }),
            (Look::Text, _) => {
                view! { <span title=names::clip(&text, TOOLTIP_LETTERS)>{text.clone()}</span> }.into_any()
            }
            _ => text.into_any(),
        };
        let is_rank = matches!(column.field, "rank" | "from" | "to");
        view! { <td class=look.class() class:muted={cell.number() == Some(0.0) && !is_rank}>{content}</td> }.into_any()
    };
    listing.shown.iter().map(cell).collect_view().into_any()
}

fn name(listing: &Listing, row: usize, full_name: &str, state: RowState) -> AnyView {
    let entry = &listing.entries[row];
    let label = view! {
        <button class="label" aria-label=entry.title.clone() aria-expanded=move || aria(state.is_open.get()) title=names::clip(full_name, TOOLTIP_LETTERS)>
            {swatch(entry.color)} {crate::ui::name(&entry.title, listing.entries.iter().map(|other| other.title.as_str()))}
        </button>
    };
    let note = move || {
        state.note.get().map(|number| view! { <b class="note-number" title="A note in this link">{number}</b> })
    };
    let style = format!("--depth:{}", entry.depth.min(DEEPEST_INDENT));
    view! {
        <th scope="row" class="name" class:nested={entry.depth > 0 || entry.has_children} style=style>
            <div>{entry.has_children.then(|| fold_button(state))} {label} {note}</div>
        </th>
    }
    .into_any()
}

/// The keyboard has the arrow keys for this, so it is no stop for Tab.
fn fold_button(RowState { is_folded, fold, .. }: RowState) -> AnyView {
    let toggle = move |event: web_sys::MouseEvent| {
        event.stop_propagation();
        fold.run(!is_folded.get_untracked());
    };
    let label = move || if is_folded.get() { "Unfold" } else { "Fold" };
    view! {
        <button class="fold" class:folded=is_folded tabindex="-1" aria-label=label on:click=toggle>
            {Icon::Chevron.view()}
        </button>
    }
    .into_any()
}

fn bar(text: String, from: f64, width: f64, color: &'static str) -> AnyView {
    let style = format!("margin-left:{};width:{};background:{color}", percent(from), percent(width));
    view! { <div><span>{text}</span><span class="track"><span style=style></span></span></div> }.into_any()
}
