//! The headings and cells of a grid.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{Cell, names, units};

use super::listing::{Listing, Look, Sort};
use crate::router::Router;
use crate::ui::{Icon, aria, badge, percent, swatch};

/// Deeper rows are indented no further, so that their names stay in sight.
const DEEPEST_INDENT: usize = 12;
const TOOLTIP_LETTERS: usize = 400;

impl Look {
    fn class(self) -> &'static str {
        match self {
            Look::Name => "name",
            Look::Text => "text",
            Look::Number | Look::Change => "number",
            Look::Bar(_) => "number with-bar",
            Look::Difference(_) => "number with-bar difference",
            Look::Badge => "pill",
        }
    }
}

/// The width of each column. Names and text have none, and share the room that the others leave.
fn widths_px(listing: &Listing) -> impl Iterator<Item = Option<usize>> {
    listing.shown.iter().map(|&(column, look)| match look {
        Look::Name | Look::Text => None,
        Look::Number | Look::Change => Some((listing.sheet.columns[column].title.len() * 13 / 2 + 28).max(88)),
        Look::Bar(_) | Look::Difference(_) => Some(200),
        Look::Badge => Some(112),
    })
}

/// The least width of the columns after the name.
pub fn figures_px(listing: &Listing) -> usize {
    widths_px(listing).skip(1).map(|width| width.unwrap_or(160)).sum()
}

pub fn headings(listing: &Arc<Listing>, sort: Memo<Option<Sort>>) -> AnyView {
    let router = Router::get();
    let heading = |(&(column, look), width_px): (&(usize, Look), Option<usize>)| {
        let (listing, title) = (listing.clone(), listing.sheet.columns[column].title);
        let direction = move || {
            let sort = sort.get().filter(|sort| sort.column == column)?;
            Some(if sort.ascending { "ascending" } else { "descending" })
        };
        view! {
            <th scope="col" class=look.class() aria-sort=direction style=width_px.map(|px| format!("width:{px}px"))>
                <button on:click=move |_| router.push(|route| listing.sort_by(route, column, look))>
                    <span>{title}</span>
                </button>
            </th>
        }
    };
    listing.shown.iter().zip(widths_px(listing)).map(heading).collect_view().into_any()
}

#[derive(Clone, Copy)]
pub struct RowState {
    pub is_open: Memo<bool>,
    pub is_folded: Memo<bool>,
    pub fold: Callback<bool>,
}

pub fn cells(listing: &Listing, row: usize, state: RowState) -> AnyView {
    let cell = |&(column, look): &(usize, Look)| {
        let (cell, column) = (&listing.sheet.rows[row][column], listing.sheet.columns[column]);
        let text = cell.display(column.unit);
        let content = match (look, cell.number()) {
            (Look::Name, _) => return name(listing, row, &text, state),
            (Look::Bar(full), Some(value)) => bar(text, 0.0, value / full, listing.entries[row].color),
            (Look::Difference(full), Some(ns)) => {
                let (width, color) =
                    (ns.abs() / full / 2.0, if ns < 0.0 { "var(--better-fill)" } else { "var(--worse-fill)" });
                bar(units::duration_change(ns), if ns < 0.0 { 0.5 - width } else { 0.5 }, width, color)
            }
            (Look::Change, Some(change)) => units::percent_change(change).into_any(),
            (Look::Badge, _) if !text.is_empty() => badge(if *cell == Cell::Flag(true) { column.field } else { &text }),
            (Look::Text, _) => {
                view! { <span title=names::clip(&text, TOOLTIP_LETTERS)>{text.clone()}</span> }.into_any()
            }
            _ => text.into_any(),
        };
        view! { <td class=look.class() class:muted={cell.number() == Some(0.0)}>{content}</td> }.into_any()
    };
    listing.shown.iter().map(cell).collect_view().into_any()
}

fn name(listing: &Listing, row: usize, full_name: &str, state: RowState) -> AnyView {
    let entry = &listing.entries[row];
    let text = (swatch(entry.color), view! { <span class="clip">{entry.title.clone()}</span> });
    let label = match entry.id {
        Some(_) => {
            let (expanded, tooltip) = (move || aria(state.is_open.get()), names::clip(full_name, TOOLTIP_LETTERS));
            view! { <button class="label" aria-expanded=expanded title=tooltip>{text}</button> }.into_any()
        }
        None => view! { <span class="label" tabindex="-1">{text}</span> }.into_any(),
    };
    let style = format!("--depth:{}", entry.depth.min(DEEPEST_INDENT));
    view! {
        <th scope="row" class="name" class:nested={entry.depth > 0 || entry.has_children} style=style>
            <div>{entry.has_children.then(|| fold_button(state))} {label}</div>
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
