//! Small services of the browser.

use js_sys::Promise;
use leptos::prelude::window;
use wasm_bindgen_futures::JsFuture;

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
