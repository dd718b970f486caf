//! The keys that work everywhere, and the dialog that lists all keys.

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDialogElement, KeyboardEvent};

use super::Icon;
use crate::browser::find;

const SEARCH_FIELD: &str = "main input[type=search]";
/// A view is built in fewer turns of the task queue than this.
const RENDER_TICKS: usize = 16;
const PAGE_KEYS: &[(&str, &str)] =
    &[("1 … 9", "Go to a tab"), ("/", "Search"), ("← →", "Move among tabs, steps or ranges"), ("?", "Show these keys")];
const TABLE_KEYS: &[(&str, &str)] = &[
    ("↑ ↓", "Previous or next row"),
    ("PgUp PgDn", "Previous or next page"),
    ("Home End", "First or last row"),
    ("← →", "Fold or unfold a range in the tree"),
    ("Enter", "Open or close the row"),
    ("Esc", "Close the open row"),
];

#[component]
pub fn KeysDialog(timeline: &'static [(&'static str, &'static str)]) -> impl IntoView {
    window_event_listener(ev::keydown, |event| {
        if is_command(&event) && obey(&event.key()).is_some() {
            event.prevent_default();
        }
    });
    let group = |(title, keys): (&'static str, &'static [(&'static str, &'static str)])| {
        let line = |&(keys, meaning)| view! { <dt><kbd>{keys}</kbd></dt><dd>{meaning}</dd> };
        view! { <section><h3>{title}</h3><dl>{keys.iter().map(line).collect_view()}</dl></section> }
    };
    let groups = [("Everywhere", PAGE_KEYS), ("Tables", TABLE_KEYS), ("Timeline", timeline)];
    let close = |_| _ = dialog().map(|dialog| dialog.close());
    view! {
        <dialog id="keys" aria-labelledby="keys-title">
            <div class="card-head">
                <h2 id="keys-title">"Keys"</h2>
                <button class="button quiet" aria-label="Close" on:click=close>{Icon::Close.view()}</button>
            </div>
            <div class="key-groups">{groups.map(group)}</div>
        </dialog>
    }
}

pub(super) fn show_keys() -> Option<()> {
    dialog()?.show_modal().ok()
}

fn dialog() -> Option<HtmlDialogElement> {
    find("#keys")?.dyn_into().ok()
}

/// Whether a key is ours to act on: not typed into a field, not the browser's, and not taken by the focused view.
pub fn is_command(event: &KeyboardEvent) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let is_typed = target.and_then(|target| target.closest("input, select, textarea, dialog").ok()?).is_some();
    !(is_typed || event.default_prevented() || event.ctrl_key() || event.meta_key() || event.alt_key())
}

fn obey(key: &str) -> Option<()> {
    match key {
        "?" => show_keys(),
        "/" => search(),
        _ => {
            let tab = find(&format!("[role=tab]:nth-child({})", key.parse::<u8>().ok()?))?;
            tab.click();
            tab.focus().ok()
        }
    }
}

/// From a tab without a search field, goes to the report's main table first.
fn search() -> Option<()> {
    if let Some(field) = find(SEARCH_FIELD) {
        return field.focus().ok();
    }
    find("[role=tab][data-search]")?.click();
    spawn_local(async {
        // Sooner than the next frame, and so before the next key.
        for _ in 0..RENDER_TICKS {
            leptos::task::tick().await;
        }
        _ = find(SEARCH_FIELD).map(|field| field.focus());
    });
    Some(())
}
