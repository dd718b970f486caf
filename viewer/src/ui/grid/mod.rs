//! A table of any length that sorts, searches and opens a row. Its state is the URL's `sort`, `q`, `shut` and `row`.

mod cells;
mod listing;
mod scroller;
mod viewport;
mod widths;

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::KeyboardEvent;

pub use self::listing::{Entry, Listing, Look, Sort};
use self::listing::{Query, search_text};
use self::scroller::Scroller;
use self::viewport::ROW_PX;
use super::{Icon, keep_focus};
use crate::browser::{self, find};
use crate::route::Route;
use crate::router::Router;
use crate::{notes, review};

/// The search field and the CSV button. They outlive the grid, so that the focus stays when the table changes.
pub fn tools(listing: Signal<Option<Arc<Listing>>>) -> AnyView {
    let router = Router::get();
    let search = router.memo(search_text);
    let download = move |_| {
        let (Some(listing), route) = (listing.get_untracked(), router.current()) else { return };
        let rows = listing.order(&Query { folded: Vec::new(), ..listing.query(&route) });
        _ = browser::save(&format!("{}.csv", listing.name), &listing.to_csv(&rows));
    };
    let to_first_row = |event: KeyboardEvent| {
        if let ("Enter" | "ArrowDown", Some(name)) = (event.key().as_str(), find(".grid .label")) {
            event.prevent_default();
            _ = name.focus();
        }
    };
    view! {
        <label class="search">
            {Icon::Search.view()}
            <input
                class="field"
                type="search"
                placeholder="Search"
                aria-label="Search the table"
                spellcheck="false"
                prop:value=search
                on:input=move |event| router.replace(|route| route.set("q", Some(event_target_value(&event))))
                on:keydown=to_first_row
            />
        </label>
        <button class="button" title="Download these rows, with every column" on:click=download>
            {Icon::Download.view()} "CSV"
        </button>
    }
    .into_any()
}

/// Whether the search in the address finds a row of `listing`.
pub fn has_match(listing: &Listing, route: &Route) -> bool {
    !listing.order(&listing.query(route)).is_empty()
}

/// `details` is what a row of the listing opens to.
pub fn grid(listing: Arc<Listing>, details: Callback<usize, AnyView>) -> AnyView {
    let router = Router::get();
    let table = StoredValue::new(listing.clone());
    let wanted = router.memo(Route::row);
    let query = router.memo(move |route| table.read_value().query(route));
    let sort = Memo::new(move |_| query.read().sort);
    let order = Memo::new(move |_| table.read_value().order(&query.read()));
    let open = Memo::new(move |_| {
        let (wanted, table) = (wanted.get()?, table.read_value());
        order.read().iter().position(|&row| table.entries[row].id == wanted)
    });
    let scroller = Scroller::new(Signal::derive(move || order.read().len()), open);
    let slice = Memo::new(move |_| scroller.slice());

    // Another search or sort starts from the top. Opening or folding a row does not.
    let ranking = Memo::new(move |_| (query.read().search.clone(), sort.get()));
    Effect::watch(move || ranking.get(), move |_, _, _| scroller.scroll_to(0), false);
    Effect::new(move || _ = open.get().map(|position| scroller.reveal(position)));

    Effect::new(move || {
        let is_searched = !query.read_untracked().search.is_empty();
        open.get().or(is_searched.then_some(0)).into_iter().for_each(|position| scroller.take_focus(position));
    });
    let noted = router
        .memo(|route| notes::all(route).iter().filter_map(|it| Some((it.place.row()?, it.number))).collect::<Vec<_>>());

    let columns = listing.shown.len();
    let line = move |(position, row): (usize, usize)| {
        let is_open = Memo::new(move |_| open.get() == Some(position));
        let id = table.read_value().entries[row].id;
        let toggle = move |_| router.push(|route| route.set_row(Some(id).filter(|&id| route.row() != Some(id))));
        let is_folded = Memo::new(move |_| table.read_value().entries[row].is_folded(&query.read()));
        let fold =
            Callback::new(move |folded| router.push(|route| table.read_value().entries[row].set_folded(route, folded)));
        let on_key = move |event: KeyboardEvent| match event.key().as_str() {
            "ArrowLeft" | "ArrowRight" if !event.alt_key() => fold.run(event.key() == "ArrowLeft"),
            _ => scroller.step(&event, position),
        };
        let opened = move || {
            review::offer(&table.read_value().entries[row].title, &table.read_value().figures(row));
            view! { <tr class="details"><td colspan=columns><div>{details.run(row)}</div></td></tr> }
        };
        let note = Memo::new(move |_| noted.read().iter().find(|(row, _)| *row == id).map(|&(_, number)| number));
        view! {
            <tr
                aria-rowindex=position + 2
                class="row"
                class:open=is_open
                on:click=toggle
                on:keydown=on_key
            >
                {cells::cells(&table.read_value(), row, cells::RowState { is_open, is_folded, fold, note })}
            </tr>
            {move || is_open.get().then(|| untrack(opened))}
        }
    };
    let lines = move || {
        keep_focus();
        let order = order.read();
        slice.get().positions.filter_map(|position| Some((position, *order.get(position)?))).collect::<Vec<_>>()
    };
    let close = move |event: KeyboardEvent| {
        if let ("Escape", Some(position)) = (event.key().as_str(), open.get_untracked()) {
            router.push(|route| route.set_row(None));
            scroller.focus(position);
        }
    };
    let (widths, is_tight) = widths::of(&listing);
    let figures_px: usize = widths[1..].iter().map(|width| width.least_px).sum();
    let tracks_px: usize = widths.iter().map(|width| width.track_px).sum();
    let sizes =
        format!("--row:{ROW_PX}px;--name:{}px;--figures:{figures_px}px;--tracks:{tracks_px}px", widths[0].least_px);
    let gap = |height_px: usize| format!("height:{height_px}px");
    view! {
        <div class="grid" class:tight=is_tight node_ref=scroller.element on:scroll=move |_| scroller.measure() on:keydown=close>
            <table
                aria-label=listing.name
                aria-rowcount=move || order.read().len() + 1
                style=sizes
            >
                <thead><tr aria-rowindex="1">{cells::headings(&listing, &widths, sort)}</tr></thead>
                <tbody>
                    <tr aria-hidden="true" style=move || gap(slice.read().above_px)></tr>
                    <For each=lines key=|&line| line children=line />
                    <tr aria-hidden="true" style=move || gap(slice.read().below_px)></tr>
                </tbody>
            </table>
            <p class="empty" role="status">{move || order.read().is_empty().then_some("No row matches the search.")}</p>
        </div>
    }
    .into_any()
}
