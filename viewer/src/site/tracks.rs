//! The table of a history's tracks, in which one is chosen for the chart.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_site::{Curve, Meaning, STEP_TRACK, TrackId, short_commit};
use warplens_verdict::RowKind;

use super::guest::Guest;
use super::{chart, parts};
use crate::router::Router;
use crate::site::chart::shown;
use crate::ui::{card, muted};
use warplens_present::search::Search;

const ROWS_AT_FIRST: usize = 30;
/// Short calls on the host jump about from run to run. Their changes are listed from this share of the step.
const MIN_HOST_SHARE: f64 = 0.01;

/// With a `run`, its figures stand beside the latest.
pub fn view(curves: Memo<Arc<Vec<Curve>>>, chosen: Memo<Option<TrackId>>, run: Option<Guest>) -> AnyView {
    let mut columns = vec![("Name", ""), ("Kind", "wide-only"), ("Latest", "number")];
    columns.extend(run.as_ref().map(|_| ("This run", "number")));
    let has_registers = curves.get_untracked().iter().any(|curve| registers(curve).is_some());
    columns.extend(has_registers.then_some(("Registers", "number wide-only")));
    columns.extend([("Over commits", "wide-only"), ("Last change", "")]);
    let router = Router::get();
    let search = router.memo(|route| route.get("q").unwrap_or_default().to_owned());
    let shows_all = RwSignal::new(false);
    let guest = run.clone();
    let row = move |curve: &Curve, step_ns: f64| {
        let in_run = run.as_ref().map(|run| {
            view! { <td class="number">{run.measure(curve).map(|measure| shown(curve, measure.1.into()))}</td> }
        });
        let own_title =
            run.as_ref().and_then(|run| run.title(curve)).map(|title| muted(format!(" {title} in this run")));
        let (id, values) = (curve.id, curve.samples.iter().map(|sample| sample.value).collect::<Vec<_>>());
        let latest = values
            .last()
            // An incremental build leaves out the kernels that it did not compile again.
            .filter(|_| curve.is_current || curve.meaning == Some(Meaning::Registers))
            .map_or_else(|| muted("removed"), |&ns| shown(curve, ns).into_any());
        let is_chosen = move || (chosen.get() == Some(id)).then_some("true");
        view! {
            <tr aria-current=is_chosen>
                <td class="case">
                    <a
                        href=move || router.href(|route| route.set("track", Some(id)))
                        on:click=|_| window().scroll_to_with_x_and_y(0.0, 0.0)
                    >
                        {chart::title(curve)}
                    </a>
                    {own_title}
                </td>
                <td class="wide-only muted">{kind(curve)}</td>
                <td class="number">{latest}</td>
                {in_run}
                {has_registers.then(|| view! { <td class="number wide-only">{registers(curve)}</td> })}
                <td class="wide-only">{chart::sparkline(&values)}</td>
                <td>{last_change(curve, step_ns)}</td>
            </tr>
        }
    };
    let table = move || {
        let (curves, search) = (curves.get(), search.get());
        let is_found = |curve: &&Curve| {
            let own = guest.as_ref().filter(|_| !search.is_empty()).and_then(|run| run.title(curve));
            Search::new(&search).finds(&curve.titles().chain(own.as_deref()).collect::<Vec<_>>())
        };
        let found: Vec<&Curve> = curves.iter().filter(is_found).collect();
        if found.is_empty() {
            return view! { <p class="muted">"No name matches."</p> }.into_any();
        }
        let (limit, all) = parts::first_rows(found.len(), ROWS_AT_FIRST, shows_all);
        let step = curves.iter().find(|curve| curve.id == STEP_TRACK).and_then(|curve| curve.samples.last());
        let rows =
            found.into_iter().take(limit).map(|curve| row(curve, step.map_or(0.0, |step| step.value))).collect_view();
        (parts::table(&columns, view! { <tbody>{rows}</tbody> }), all).into_any()
    };
    let field = view! {
        <input
            class="field"
            type="search"
            placeholder="Search former names too"
            aria-label="Search the history"
            prop:value=search
            on:input=move |event| router.replace(|route| route.set("q", Some(event_target_value(&event))))
        />
    };
    card("Kernels, routines and ranges", field, table)
}

/// The latest, after the number that it had before that.
fn registers(curve: &Curve) -> Option<String> {
    let mut latest_first = curve.samples.iter().rev().filter_map(|sample| sample.registers);
    let now = latest_first.next()?;
    Some(latest_first.find(|&before| before != now).map_or(now.to_string(), |before| format!("{before} → {now}")))
}

fn kind(curve: &Curve) -> Option<&'static str> {
    match curve.meaning {
        Some(Meaning::Function) => Some("function"),
        Some(Meaning::Metric { .. }) => Some("metric"),
        Some(Meaning::Registers) => Some("registers"),
        _ => curve.track.kind.map(RowKind::name),
    }
}

/// A drift that is under way, or else the latest shift.
fn last_change(curve: &Curve, step_ns: f64) -> Option<AnyView> {
    let stretch = curve.trend.stretches.last()?;
    let (change, when) = match (stretch.drift, stretch.shift) {
        (Some(drift), _) => (drift, format!(" drift over {} commits", stretch.points.len())),
        (None, shift) => (shift?, format!(" at {}", short_commit(&curve.samples[stretch.points.start].commit))),
    };
    let moved_ns = (stretch.end_level() * change / (1.0 + change)).abs();
    let is_on_host = matches!(curve.track.kind, Some(RowKind::Range | RowKind::Mpi | RowKind::Api));
    (!is_on_host || moved_ns >= MIN_HOST_SHARE * step_ns)
        .then(|| (chart::change(curve, change), muted(when)).into_any())
}
