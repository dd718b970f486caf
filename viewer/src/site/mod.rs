//! The pages of a published site: its runs, a commit's cases, a history, and one run's report.
//!
//! Each fetches only its own files. [`warplens_site`] describes them.

mod chart;
mod commit;
mod fetch;
mod guest;
mod history;
mod offline;
mod parts;
mod place;
mod run;
mod runs;
mod side_by_side;
mod sizes;
mod tracks;

use leptos::prelude::*;

use crate::route::Route;
use crate::router::Router;

/// Which page the address names. Ids stay text, so that a mistyped one gets a message.
#[derive(Clone, PartialEq)]
enum Page {
    Runs,
    Commit(String),
    History(String),
    Run(String),
}

impl Page {
    fn read(route: &Route) -> Page {
        let page = |key, page: fn(String) -> Page| route.get(key).map(|value| page(value.to_owned()));
        let named = page("run", Page::Run).or(page("history", Page::History)).or(page("commit", Page::Commit));
        named.unwrap_or(Page::Runs)
    }

    /// Nothing of the current address carries over.
    fn route(self) -> Route {
        let mut route = Route::default();
        match self {
            Page::Runs => {}
            Page::Commit(commit) => route.set("commit", Some(commit)),
            Page::History(series) => route.set("history", Some(series)),
            Page::Run(run) => route.set("run", Some(run)),
        }
        route
    }

    fn href(self) -> String {
        self.route().fragment()
    }
}

#[component]
pub fn Site() -> impl IntoView {
    let page = Router::get().memo(Page::read);
    move || {
        let page = page.get();
        window().scroll_to_with_x_and_y(0.0, 0.0);
        untrack(|| match page {
            Page::Runs => runs::page(),
            Page::Commit(commit) => commit::page(commit),
            Page::History(series) => history::page(series),
            Page::Run(run) => run::page(run),
        })
    }
}
