//! Small services of the browser.

use std::time::Duration;

use js_sys::{Array, Promise};
use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlAnchorElement, HtmlElement, Url};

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
