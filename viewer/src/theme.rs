//! Light or dark: the system's choice until the user makes one.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;

const STORAGE_KEY: &str = "warplens-theme";

#[derive(Clone, Copy)]
pub struct Theme {
    dark: RwSignal<bool>,
}

impl Theme {
    /// Called once, at the root of the page.
    pub fn install() {
        let system = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
        let theme = Theme { dark: RwSignal::new(false) };
        theme.set(chosen().unwrap_or_else(|| system.as_ref().is_some_and(web_sys::MediaQueryList::matches)));
        if let Some(system) = system {
            let query = system.clone();
            let follow = Closure::<dyn Fn()>::new(move || theme.set(chosen().unwrap_or(query.matches())));
            system.set_onchange(Some(follow.into_js_value().unchecked_ref()));
        }
        provide_context(theme);
    }

    /// The page's theme. Call it while a component is being built.
    pub fn get() -> Theme {
        expect_context()
    }

    pub fn is_dark(self) -> bool {
        self.dark.get()
    }

    pub fn toggle(self) {
        let dark = !self.dark.get_untracked();
        self.set(dark);
        _ = storage().map(|storage| storage.set_item(STORAGE_KEY, name(dark)));
    }

    /// The attribute goes first, so that whoever follows the signal reads the new CSS variables.
    fn set(self, dark: bool) {
        _ = document().document_element().map(|root| root.set_attribute("data-theme", name(dark)));
        self.dark.set(dark);
    }
}

fn name(dark: bool) -> &'static str {
    if dark { "dark" } else { "light" }
}

fn chosen() -> Option<bool> {
    Some(storage()?.get_item(STORAGE_KEY).ok()?? == name(true))
}

/// A sandboxed page has none.
fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}
