//! The places where files are dropped or chosen.

use leptos::ev;
use leptos::prelude::*;
use web_sys::{DragEvent, HtmlInputElement};

use crate::files::Files;
use crate::ui::{Icon, TopBar};

/// Makes the whole window a place to drop files.
#[component]
pub(super) fn DropTarget() -> impl IntoView {
    let files = Files::get();
    let hovering = RwSignal::new(false);
    let has_files =
        |event: &DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
            hovering.set(true);
        }
    });
    window_event_listener(ev::drop, move |event| {
        if has_files(&event) {
            event.prevent_default();
            hovering.set(false);
            files.open(event.data_transfer().and_then(|data| data.files()));
        }
    });
    let picked = move |event| {
        let input: HtmlInputElement = event_target(&event);
        files.open(input.files());
        // Otherwise choosing the same file again, after it was rewritten, would be no change.
        input.set_value("");
    };
    view! {
        <input type="file" accept=".wlp" multiple hidden node_ref=files.picker on:change=picked />
        <div class="drop-veil" hidden=move || !hovering.get() on:dragleave=move |_| hovering.set(false)>
            "Drop one .wlp file to open it, or two to compare them"
        </div>
    }
}

/// The page when it holds no run.
#[component]
pub(super) fn Welcome() -> impl IntoView {
    let files = Files::get();
    view! {
        <TopBar>""</TopBar>
        <main class="page">
            <div class="welcome">
                {Icon::Open.view()}
                <h1>{move || format!("Drop {} here", files.wanted_names().as_deref().unwrap_or("a .wlp file"))}</h1>
                <p class="muted">"Drop two to compare them. They stay on this computer."</p>
                <button class="button primary" on:click=move |_| files.choose()>"Choose files"</button>
                <p class="muted">"To make one: " <code>"warplens convert TRACE -o run.wlp"</code></p>
            </div>
        </main>
    }
}
