//! Small services of the browser.

use std::time::Duration;

use js_sys::{Array, Promise};
use leptos::prelude::*;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Element, FocusOptions, HtmlAnchorElement, HtmlElement, ResizeObserver, Url};

pub async fn sleep(milliseconds: i32) {
    let timer = Promise::new(&mut |resolve, _| {
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&resolve, milliseconds);
    });
    _ = JsFuture::from(timer).await;
}

/// Returns once the browser has painted what is in the document now.
pub async fn painted() {
    _ = JsFuture::from(Promise::new(&mut |resolve, _| _ = window().request_animation_frame(&resolve))).await;
    sleep(0).await;
}

/// Leaves a `performance.mark`, which benchmarks and tests wait for.
pub fn mark(name: &str) {
    _ = window().performance().map(|performance| performance.mark(name));
}

/// The first element that matches a CSS selector.
pub fn find(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

/// Calls `measure` now, and whenever `element` changes its size, for as long as it lives.
pub fn on_resize(element: &Element, measure: impl Fn() + 'static) {
    let callback = Closure::<dyn Fn()>::new(measure).into_js_value();
    _ = ResizeObserver::new(callback.unchecked_ref()).map(|observer| observer.observe(element));
}

/// Gives a function that has `draw` called at the next frame, once however often it is asked, unless its view has gone.
pub fn once_a_frame(draw: impl Fn() + Copy + 'static) -> impl Fn() {
    let is_requested = StoredValue::new(false);
    move || {
        if !std::mem::replace(&mut *is_requested.write_value(), true) {
            request_animation_frame(move || _ = is_requested.try_set_value(false).is_none().then(|| untrack(draw)));
        }
    }
}

/// Gives it the focus without scrolling to it.
pub fn focus_in_place(element: &HtmlElement) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = element.focus_with_options(&options);
}

/// Hands `text` to the user as a download.
pub fn save(file_name: &str, text: &str) -> Result<(), JsValue> {
    let blob = Blob::new_with_str_sequence(&Array::of1(&text.into()))?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(file_name);
    anchor.click();
    set_timeout(move || _ = Url::revoke_object_url(&url), Duration::from_secs(60));
    Ok(())
}
