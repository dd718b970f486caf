//! Keeps the [`Route`] and the browser's address bar in step.

use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::route::Route;

/// Browsers refuse more than about three history changes a second for long, and a drag makes sixty.
const REPLACE_DELAY: Duration = Duration::from_millis(150);

/// An `<a href="#...">` works too: the route follows the address bar.
#[derive(Clone, Copy)]
pub struct Router {
    route: RwSignal<Route>,
    pending_replace: StoredValue<Option<TimeoutHandle>>,
}

impl Router {
    /// Called once, at the root of the page.
    pub fn install() {
        let in_address_bar = || Route::parse(&window().location().hash().unwrap_or_default());
        let router = Router { route: RwSignal::new(in_address_bar()), pending_replace: StoredValue::new(None) };
        window_event_listener(ev::popstate, move |_| {
            router.cancel_replace();
            router.route.set(in_address_bar());
        });
        provide_context(router);
    }

    /// The page's router. Call it while a component is being built.
    pub fn get() -> Router {
        expect_context()
    }

    /// Follows one aspect of the route.
    pub fn memo<T: PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&Route) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.route.with(&read))
    }

    /// The route now, without following it.
    pub fn current(self) -> Route {
        self.route.get_untracked()
    }

    /// The address of the route after `change`, for an `href`. It follows the route.
    pub fn href(self, change: impl FnOnce(&mut Route)) -> String {
        let mut route = self.route.get();
        change(&mut route);
        route.fragment()
    }

    /// Changes the route in a way that Back undoes.
    pub fn push(self, change: impl FnOnce(&mut Route)) {
        self.flush();
        if self.apply(change) {
            let fragment = self.current().fragment();
            _ = window().history().and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some(&fragment)));
        }
    }

    /// Changes the route without a step in the history: for typing, zooming and dragging. Any rate will do.
    pub fn replace(self, change: impl FnOnce(&mut Route)) {
        if self.apply(change) {
            self.cancel_replace();
            self.pending_replace.set_value(set_timeout_with_handle(move || self.flush(), REPLACE_DELAY).ok());
        }
    }

    /// Brings the address bar up to date now.
    pub fn flush(self) {
        if self.cancel_replace() {
            let fragment = self.current().fragment();
            _ = window()
                .history()
                .and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&fragment)));
        }
    }

    /// Says whether anything changed.
    fn apply(self, change: impl FnOnce(&mut Route)) -> bool {
        let mut route = self.current();
        change(&mut route);
        let changed = self.route.with_untracked(|current| *current != route);
        if changed {
            self.route.set(route);
        }
        changed
    }

    /// Says whether one was pending.
    fn cancel_replace(self) -> bool {
        self.pending_replace.try_update_value(Option::take).flatten().map(|timeout| timeout.clear()).is_some()
    }
}
