//! Keeping the keyboard's place.

use leptos::prelude::{document, queue_microtask};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

/// Call it just before a keyed list changes. The list moves an item by taking it out, which drops its focus.
pub fn keep_focus() {
    let Some(focused) = document().active_element().and_then(|element| element.dyn_into::<HtmlElement>().ok()) else {
        return;
    };
    queue_microtask(move || {
        if document().active_element() == document().body().map(Into::into) {
            crate::browser::focus_in_place(&focused);
        }
    });
}

/// Handles `keydown` for a group that is one stop for Tab: arrows, Home and End move among its `[tabindex]` items.
///
/// Returns the item that took the focus.
pub fn move_focus(event: &KeyboardEvent) -> Option<HtmlElement> {
    // Alt with an arrow is Back or Forward.
    if event.alt_key() || event.meta_key() {
        return None;
    }
    let items = event.current_target()?.dyn_into::<Element>().ok()?.query_selector_all("[tabindex]").ok()?;
    let focused: HtmlElement = event.target()?.dyn_into().ok()?;
    let count = items.length();
    let now = (0..count).find(|&index| focused.is_same_node(items.get(index).as_ref()))?;
    let next = match event.key().as_str() {
        "ArrowRight" => (now + 1) % count,
        "ArrowLeft" => (now + count - 1) % count,
        "Home" => 0,
        "End" => count - 1,
        _ => return None,
    };
    event.prevent_default();
    let item: HtmlElement = items.get(next)?.dyn_into().ok()?;
    item.focus().ok()?;
    Some(item)
}
