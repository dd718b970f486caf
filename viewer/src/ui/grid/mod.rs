//! A table of any length that sorts, searches and opens a row. Its state is the URL's `sort`, `q` and `row`.

mod cells;
mod listing;
mod viewport;

use std::sync::Arc;

use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::KeyboardEvent;

pub use self::listing::{Entry, Listing, Look, Sort};
use self::viewport::{ROW_PX, Rows};
use super::Icon;
use crate::browser::{self, find, painted};
use crate::route::Route;
use crate::router::Router;

fn search_text(route: &Route) -> String {
    route.get("q").unwrap_or_default().to_owned()
}

/// The search field and the CSV button. They outlive the grid, so that the focus stays when the table changes.
pub fn tools(listing: Signal<Option<Arc<Listing>>>) -> AnyView {
    let router = Router::get();
    let search = router.memo(search_text);
    let download = move |_| {
        let (Some(listing), route) = (listing.get_untracked(), router.current()) else { return };
        let rows = listing.order(&search_text(&route), listing.sort(&route));
        _ = browser::save(&format!("{}.csv", listing.name), &listing.to_csv(&rows));
    };
    let to_first_row = |event: KeyboardEvent| {
        if let ("Enter" | "ArrowDown", Some(name)) = (event.key().as_str(), find(".grid tbody .name > *")) {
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

/// `details` is what a row of the listing opens to.
pub fn grid(listing: Arc<Listing>, details: Callback<usize, AnyView>) -> AnyView {
    let router = Router::get();
    let table = StoredValue::new(listing.clone());
    let (search, wanted) = (router.memo(search_text), router.memo(Route::row));
    let sort = router.memo(move |route| table.read_value().sort(route));
    let order = Memo::new(move |_| table.read_value().order(&search.read(), sort.get()));
    let open = Memo::new(move |_| {
        let (wanted, table) = (wanted.get()?, table.read_value());
        order.read().iter().position(|&row| table.entries[row].id == Some(wanted))
    });
    let scroller = Scroller::new(Signal::derive(move || order.read().len()), open);
    let slice = Memo::new(move |_| scroller.rows().slice(scroller.scroll_px.get(), window_height_px()));

    Effect::new(move || {
        (search.track(), sort.track());
        scroller.scroll_to(0);
    });
    Effect::new(move || _ = open.get().map(|position| scroller.reveal(position)));

    let columns = listing.shown.len();
    let line = move |(position, row): (usize, usize)| {
        let is_open = Memo::new(move |_| open.get() == Some(position));
        let id = table.read_value().entries[row].id;
        let toggle = move |_| router.push(|route| route.set_row(id.filter(|&id| route.row() != Some(id))));
        let opened = move || view! { <tr class="details"><td colspan=columns><div>{details.run(row)}</div></td></tr> };
        view! {
            <tr
                aria-rowindex=position + 2
                class:opens=id.is_some()
                class:open=is_open
                on:click=toggle
                on:keydown=move |event| scroller.step(&event, position)
            >
                {cells::cells(&table.read_value(), row, is_open)}
            </tr>
            {move || is_open.get().then(|| untrack(opened))}
        }
    };
    let lines = move || {
        let order = order.read();
        slice.get().positions.filter_map(|position| Some((position, *order.get(position)?))).collect::<Vec<_>>()
    };
    let close = move |event: KeyboardEvent| {
        if let ("Escape", Some(position)) = (event.key().as_str(), open.get_untracked()) {
            router.push(|route| route.set_row(None));
            scroller.focus(position);
        }
    };
    let gap = |height_px: usize| format!("height:{height_px}px");
    view! {
        <div class="grid" node_ref=scroller.element on:scroll=move |_| scroller.measure() on:keydown=close>
            <table
                aria-label=listing.name
                aria-rowcount=move || order.read().len() + 1
                style=format!("--row:{ROW_PX}px;--figures:{}px", cells::figures_px(&listing))
            >
                <thead><tr aria-rowindex="1">{cells::headings(&listing, sort)}</tr></thead>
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

/// No grid is taller than this.
fn window_height_px() -> usize {
    window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default() as usize
}

/// The element that scrolls, and the rows in it.
#[derive(Clone, Copy)]
struct Scroller {
    element: NodeRef<html::Div>,
    scroll_px: RwSignal<usize>,
    details_px: RwSignal<usize>,
    count: Signal<usize>,
    open: Memo<Option<usize>>,
}

impl Scroller {
    fn new(count: Signal<usize>, open: Memo<Option<usize>>) -> Scroller {
        Scroller { element: NodeRef::new(), scroll_px: RwSignal::new(0), details_px: RwSignal::new(0), count, open }
    }

    fn rows(self) -> Rows {
        Rows { count: self.count.get(), open: self.open.get(), details_px: self.details_px.get() }
    }

    fn measure(self) {
        let Some(element) = self.element.try_get_untracked().flatten() else { return };
        if let Some(details) = find(".grid .details") {
            self.details_px.set(details.offset_height() as usize);
        }
        self.scroll_px.set(element.scroll_top().max(0) as usize);
    }

    fn scroll_to(self, y_px: usize) {
        if let Some(element) = self.element.get_untracked() {
            element.set_scroll_top(y_px as i32);
            self.measure();
        }
    }

    /// Brings an opened row and its details into view, once they are laid out.
    fn reveal(self, position: usize) {
        spawn_local(async move {
            painted().await;
            let Some(element) = self.element.try_get_untracked().flatten() else { return };
            let top_px = position * ROW_PX;
            let bottom_px =
                find(".grid .details").map(|details| top_px + 2 * ROW_PX + details.offset_height() as usize);
            let lowest = bottom_px.map_or(top_px, |bottom| bottom.saturating_sub(element.client_height() as usize));
            self.scroll_to((element.scroll_top().max(0) as usize).max(lowest).min(top_px));
            element.scroll_into_view_with_scroll_into_view_options(&nearest());
        });
    }

    /// Moves the focus from the row at `position` as a key says.
    fn step(self, event: &KeyboardEvent, position: usize) {
        let last = self.count.get_untracked().saturating_sub(1);
        let next = match event.key().as_str() {
            "ArrowDown" => last.min(position + 1),
            "ArrowUp" => position.saturating_sub(1),
            "Home" => 0,
            "End" => last,
            _ => return,
        };
        event.prevent_default();
        self.focus(next);
    }

    fn focus(self, position: usize) {
        let focus =
            move || find(&format!(".grid [aria-rowindex='{}'] .name > *", position + 2)).map(|name| name.focus());
        if focus().is_none() {
            self.scroll_to(untrack(|| self.rows()).top_px(position));
            spawn_local(async move {
                painted().await;
                focus();
            });
        }
    }
}

fn nearest() -> web_sys::ScrollIntoViewOptions {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    options
}
