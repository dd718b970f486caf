use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;

use super::Icon;
use super::keys::show_keys;
use crate::browser::sleep;
use crate::files::Files;
use crate::router::Router;
use crate::theme::Theme;

/// The top of every page. `children` say what the page shows.
#[component]
pub fn TopBar(children: Children, #[prop(optional)] actions: Option<AnyView>) -> impl IntoView {
    let (theme, files) = (Theme::get(), Files::get());
    let other_theme = move || if theme.is_dark() { "Light theme" } else { "Dark theme" };
    let open = "Open a .wlp file, or two to compare";
    view! {
        <header class="top-bar">
            <span class="brand">
                <svg viewBox="0 0 20 20" aria-hidden="true">
                    <circle cx="10" cy="10" r="10" />
                    <path d="M5.5 6.5h6M7.5 10h7M5.5 13.5h4" />
                </svg>
                <span>"warplens"</span>
            </span>
            <div class="top-bar-subject">{children()}</div>
            <div class="top-bar-actions">
                {actions}
                {copy_button("Copy link", Icon::Link, Callback::new(|link| link))}
                <button class="button quiet" title=open aria-label=open on:click=move |_| files.choose()>
                    {Icon::Open.view()}
                </button>
                <button class="button quiet" title=other_theme aria-label=other_theme on:click=move |_| theme.toggle()>
                    {move || if theme.is_dark() { Icon::Sun } else { Icon::Moon }.view()}
                </button>
                <button class="button quiet" title="Keys (?)" aria-label="Keys" on:click=|_| _ = show_keys()>
                    {Icon::Keys.view()}
                </button>
            </div>
        </header>
    }
}

/// `text` makes what is copied from the page's address.
pub fn copy_button(label: &'static str, icon: Icon, text: Callback<String, String>) -> AnyView {
    let router = Router::get();
    let copied = RwSignal::new(false);
    let copy = move |_| {
        router.flush();
        let text = text.run(window().location().href().unwrap_or_default());
        spawn_local(async move {
            // A page served over plain HTTP has no clipboard.
            let clipboard = window().navigator().clipboard();
            if clipboard.is_undefined() || JsFuture::from(clipboard.write_text(&text)).await.is_err() {
                _ = window().prompt_with_message_and_default(label, &text);
                return;
            }
            copied.try_set(true);
            sleep(1500).await;
            copied.try_set(false);
        });
    };
    view! {
        <button class="button copy-link" title=label on:click=copy>
            {move || if copied.get() { Icon::Check } else { icon }.view()}
            <span aria-live="polite">{move || if copied.get() { "Copied" } else { label }}</span>
        </button>
    }
    .into_any()
}
