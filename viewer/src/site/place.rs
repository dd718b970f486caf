//! Keeps the place in a list for Back. The browser's own memory fails, since the list loads after the page changes.

use leptos::ev;
use leptos::prelude::*;

use crate::browser;
use crate::router::Router;

/// Scrolls to the place in the address once the list has loaded, and puts it there when a link is followed.
pub fn keep(is_loading: RwSignal<bool>) {
    let router = Router::get();
    let wanted = StoredValue::new(router.current().parsed::<f64>("y"));
    Effect::new(move |_| {
        if let Some(y) = wanted.get_value().filter(|_| !is_loading.get()) {
            leptos::task::spawn_local(async move {
                browser::painted().await;
                if is_loading.try_get_untracked() == Some(false) {
                    window().scroll_to_with_x_and_y(0.0, y);
                    wanted.set_value(None);
                }
            });
        }
    });
    let listener = window_event_listener(ev::click, move |_| {
        let y = window().scroll_y().unwrap_or(0.0) as u32;
        router.replace(|route| route.set("y", (y > 0).then_some(y)));
        router.flush();
    });
    on_cleanup(move || listener.remove());
}
