//! Says what went wrong where a panic would leave a blank or frozen page.

use js_sys::WebAssembly::RuntimeError;
use leptos::ev;
use leptos::prelude::{document, window_event_listener};
use wasm_bindgen::{JsCast, JsValue};

pub fn install() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        _ = show(&panic.to_string());
    }));
    // Running out of memory traps without a panic.
    window_event_listener(ev::error, |event| {
        if let Ok(trap) = event.error().dyn_into::<RuntimeError>() {
            _ = show(&String::from(trap.message()));
        }
    });
}

/// Uses the DOM directly, because the framework's state cannot be trusted any more. The first cause stays.
fn show(cause: &str) -> Result<(), JsValue> {
    let Some(body) = document().body().filter(|_| document().get_element_by_id("crash").is_none()) else {
        return Ok(());
    };
    let panel = document().create_element("div")?;
    panel.set_id("crash");
    panel.set_attribute("role", "alert")?;
    let advice = "The file may be damaged, or too large for this browser. Reload the page to start again.";
    for (tag, text) in [("h2", "The viewer has stopped"), ("p", advice), ("pre", cause)] {
        let line = document().create_element(tag)?;
        line.set_text_content(Some(text));
        panel.append_child(&line)?;
    }
    body.append_child(&panel).map(drop)
}
