//! A series over commits: one track as a chart, and all of them in a table.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_site::{Curve, History, Id, Lineage, Record, Series, TrackId};

use super::guest::Guest;
use super::{Page, chart, fetch, parts, tracks};
use crate::router::Router;
use crate::ui::{Problem, load, muted, when_loaded};

const FAILURE: &str = "The history cannot be shown";

/// The history on a page of its own.
pub fn page(series: String) -> AnyView {
    let history = load(async move {
        let series: Id = series.parse().map_err(|_| "the link is damaged")?;
        fetch::history(series).await?.ok_or_else(|| "this site has no such history".to_owned())
    });
    parts::frame("History".to_owned(), parts::all_runs(), when_loaded(history, FAILURE, |history| view(history, None)))
}

/// The history of a run's base branch, with the run in it.
pub fn tab(record: Arc<Record>) -> AnyView {
    let (mut base, own) = (record.entry.series_on(&record.base_branch), record.entry.series());
    base.hardware = record.traced_on.clone().unwrap_or(base.hardware);
    let other_branch = own.filter(|own| *own != base).map(|own| {
        let link = parts::link(Page::History(own.id().to_string()).href(), format!("History of {}", own.branch));
        view! { <p>{link}</p> }
    });
    let content = move |history: Option<Arc<(History, Lineage)>>| match history {
        Some(history) => view(history, Some(record.clone())),
        None => {
            let detail = format!("the branch {} has no run of this case on this hardware", record.base_branch);
            view! { <Problem title="No history yet" detail /> }.into_any()
        }
    };
    view! { <div class="site">{when_loaded(load(fetch::history(base.id())), FAILURE, content)}{other_branch}</div> }
        .into_any()
}

fn view(stored: Arc<(History, Lineage)>, run: Option<Arc<Record>>) -> AnyView {
    let history = &stored.0;
    let (heading, guest) = (heading(&history.series), run.map(Guest::new));
    let smallest = load(super::sizes::smallest_beside(history.series.clone()));
    let curves = Memo::new(move |_| {
        let (mut history, mut lineage) = (*stored).clone();
        let mut points = std::mem::take(&mut history.points.recent);
        if let Some(Ok(Some(smallest))) = smallest.get() {
            smallest.add_efficiency(&mut history, &mut lineage, &mut points);
        }
        Arc::new(history.curves(&points, &lineage))
    });
    let asked = Router::get().memo(|route| route.parsed::<TrackId>("track"));
    let chosen = Memo::new(move |_| {
        let (curves, asked) = (curves.get(), asked.get());
        // A link keeps working after the kernel's next rename.
        let by_former = || curves.iter().find(|curve| asked.is_some_and(|asked| curve.tracks.contains(&asked)));
        curves.iter().find(|curve| Some(curve.id) == asked).or_else(by_former).or(curves.first()).cloned()
    });
    let chosen_id = Memo::new(move |_| chosen.with(|curve| curve.as_ref().map(|curve| curve.id)));
    let tracks = tracks::view(curves, chosen_id, guest.clone());
    let chart = move || chosen.get().map(|curve: Curve| untrack(|| chart::view(&curve, guest.as_ref())));
    (heading, chart, tracks).into_any()
}

fn heading(series: &Series) -> AnyView {
    let rest = muted(format!(" · {} · along {}", series.hardware, series.branch));
    view! { <p class="series"><strong>{series.case.clone()}</strong>{rest}</p> }.into_any()
}
