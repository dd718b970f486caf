//! The root of the page: it shows what the manifest names, or the files that the user brought.

mod crash;
mod drop;
mod style;

use leptos::prelude::*;
use warplens_site::page::{MANIFEST_ELEMENT, Manifest};
use wasm_bindgen::prelude::wasm_bindgen;

use self::drop::{DropTarget, Welcome};
use crate::files::Files;
use crate::report::{FilesPage, ReportPage};
use crate::router::Router;
use crate::site::Site;
use crate::source::LoadError;
use crate::theme::Theme;
use crate::timeline;
use crate::ui::{KeysDialog, problem_page};

#[wasm_bindgen(start)]
pub fn start() {
    crash::install();
    _ = style::install();
    mount_to_body(App);
}

#[component]
fn App() -> impl IntoView {
    Router::install();
    Theme::install();
    let files = Files::install();
    let page = move || match files.shown() {
        None => untrack(manifest_page),
        Some(chosen) if chosen.is_empty() => view! { <Welcome /> }.into_any(),
        Some(chosen) => view! { <FilesPage files=chosen is_swapped=files.is_swapped.get() /> }.into_any(),
    };
    view! {
        <div class="app">{page}</div>
        <DropTarget />
        <KeysDialog timeline=timeline::KEYS />
    }
}

fn manifest_page() -> AnyView {
    let json = document().get_element_by_id(MANIFEST_ELEMENT).and_then(|element| element.text_content());
    match json.map(|json| serde_json::from_str(&json)) {
        Some(Ok(Manifest::Report(report))) if !report.run.is_empty() => {
            view! { <ReportPage report=*report /> }.into_any()
        }
        Some(Ok(Manifest::Report(report))) if report.comparison.is_some() => crate::scaling::page(*report),
        Some(Ok(Manifest::Site)) => view! { <Site /> }.into_any(),
        Some(Err(_)) => problem_page("This report cannot be opened", LoadError::DamagedPage.to_string()),
        Some(Ok(Manifest::Report(_))) | None => view! { <Welcome /> }.into_any(),
    }
}
