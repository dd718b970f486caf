//! One run of a site: the usual report, with links to the rest and a History tab.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_present::link::Tab;
use warplens_site::{Id, Record, TrackId};

use super::fetch::{self, Failure};
use super::{Page, history, offline, parts};
use crate::browser;
use crate::report::{Extras, ReportPage};
use crate::router::Router;
use crate::ui::{Problem, load};

/// A link is posted before Pages has built the site that it points into, which can take ten minutes.
const RETRY_MILLISECONDS: i32 = 10_000;
const RETRIES: u32 = 90;

pub fn page(id: String) -> AnyView {
    let Ok(id) = id.parse::<Id>() else { return problem("This link is damaged", "it names no run".to_owned()) };
    let is_awaited = RwSignal::new(false);
    let record = load(async move {
        let mut failure = None;
        for _ in 0..RETRIES {
            match fetch::record(id).await {
                Ok(Some(record)) => return Ok(record),
                Err(Failure::Lasting(detail)) => return Err(detail),
                // Pages can answer with a fault while it deploys.
                Err(Failure::Passing(detail)) => failure = Some(detail),
                Ok(None) => failure = None,
            }
            let has_left = is_awaited.try_set(true).is_some();
            if has_left {
                break;
            }
            browser::sleep(RETRY_MILLISECONDS).await;
        }
        Err(failure.unwrap_or_else(|| "it is not on this site".to_owned()))
    });
    let is_awaited = Memo::new(move |_| is_awaited.get());
    let view = move || match record.get() {
        Some(Ok(record)) => untrack(|| report(record)),
        Some(Err(detail)) => untrack(|| problem("This run cannot be opened", detail)),
        None if is_awaited.get() => untrack(|| {
            let detail = "if it has just been published, the site is still being deployed. This page keeps looking";
            problem("This run is not here yet", detail.to_owned())
        }),
        None => view! { <p class="loading" role="status">"Loading…"</p> }.into_any(),
    };
    view.into_any()
}

fn problem(title: &'static str, detail: String) -> AnyView {
    parts::frame("Run".to_owned(), parts::all_runs(), view! { <Problem title detail /> }.into_any())
}

fn report(record: Arc<Record>) -> AnyView {
    // A history links to a track, because only the run knows what its row was called then.
    let router = Router::get();
    let route = router.current();
    let track = route.parsed::<TrackId>("track").filter(|_| route.tab().is_none());
    if let Some(row) = record.measures.iter().find(|measure| Some(measure.0) == track).and_then(|measure| measure.2) {
        router.replace(|route| {
            route.set_tab(Tab::of(row.table));
            route.set_row(Some(row));
        });
    }

    let (report, for_history) = (record.report.clone(), record.clone());
    let links = move || {
        let cases = parts::link(Page::Commit(record.entry.commit.clone()).href(), "All cases");
        parts::navigation((parts::all_runs(), cases, offline::button(record.clone())))
    };
    let extras =
        Extras { links: Some(links.into()), history: Some((move || history::tab(for_history.clone())).into()) };
    view! { <ReportPage report extras /> }.into_any()
}
