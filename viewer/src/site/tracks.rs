//! The table of a history's tracks, in which one is chosen for the chart.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::site::{Line, Record, STEP_TRACK, TrackId, short_commit};
use warplens_analysis::{Kind, units};

use super::{chart, parts};
use crate::router::Router;
use crate::ui::{card, muted};

const ROWS_AT_FIRST: usize = 30;
/// Short calls on the host jump about from run to run. Their changes are listed from this share of the step.
const MIN_HOST_SHARE: f64 = 0.01;

/// With a `run`, its figures stand beside the latest.
pub fn view(lines: Memo<Arc<Vec<Line>>>, chosen: Memo<Option<TrackId>>, run: Option<Arc<Record>>) -> AnyView {
    let mut columns = vec![("Name", ""), ("Kind", "wide-only"), ("Latest", "number")];
    columns.extend(run.as_ref().map(|_| ("This run", "number")));
    columns.extend([("Over commits", "wide-only"), ("Last change", "")]);
    let router = Router::get();
    let search = router.memo(|route| route.get("q").unwrap_or_default().to_owned());
    let shows_all = RwSignal::new(false);
    let row = move |line: &Line, step_ns: f64| {
        let in_run = run.as_ref().map(|run| {
            let measure = run.measures.iter().find(|measure| measure.0 == line.id);
            view! { <td class="number">{measure.map(|measure| units::duration(measure.1.into()))}</td> }
        });
        let (id, values) = (line.id, line.samples.iter().map(|sample| sample.ns).collect::<Vec<_>>());
        let latest = values
            .last()
            .filter(|_| line.is_current)
            .map_or_else(|| muted("removed"), |&ns| units::duration(ns).into_any());
        let is_chosen = move || (chosen.get() == Some(id)).then_some("true");
        view! {
            <tr aria-current=is_chosen>
                <td class="case">
                    <a
                        href=move || router.href(|route| route.set("track", Some(id)))
                        on:click=|_| window().scroll_to_with_x_and_y(0.0, 0.0)
                    >
                        {line.track.title.clone()}
                    </a>
                </td>
                <td class="wide-only muted">{line.track.kind.map(|kind| kind.name())}</td>
                <td class="number">{latest}</td>
                {in_run}
                <td class="wide-only">{chart::sparkline(&values)}</td>
                <td>{last_change(line, step_ns)}</td>
            </tr>
        }
    };
    let table = move || {
        let (lines, search) = (lines.get(), search.get().to_lowercase());
        let found: Vec<&Line> =
            lines.iter().filter(|line| line.titles().any(|title| title.to_lowercase().contains(&search))).collect();
        if found.is_empty() {
            return view! { <p class="muted">"No name matches."</p> }.into_any();
        }
        let limit = if shows_all.get() { usize::MAX } else { ROWS_AT_FIRST };
        let all = format!("Show all {}", units::count(found.len() as u64));
        let all = (found.len() > limit)
            .then(|| view! { <button class="button older" on:click=move |_| shows_all.set(true)>{all}</button> });
        let step = lines.iter().find(|line| line.id == STEP_TRACK).and_then(|line| line.samples.last());
        let rows = found.into_iter().take(limit).map(|line| row(line, step.map_or(0.0, |step| step.ns))).collect_view();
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

/// A drift that is under way, or else the latest shift.
fn last_change(line: &Line, step_ns: f64) -> Option<AnyView> {
    let stretch = line.trend.stretches.last()?;
    let (change, when) = match (stretch.drift, stretch.shift) {
        (Some(drift), _) => (drift, format!(" drift over {} runs", stretch.points.len())),
        (None, shift) => (shift?, format!(" at {}", short_commit(&line.samples[stretch.points.start].commit))),
    };
    let moved_ns = (stretch.end_ns() * change / (1.0 + change)).abs();
    let is_on_host = matches!(line.track.kind, Some(Kind::Range | Kind::Mpi | Kind::Api));
    (!is_on_host || moved_ns >= MIN_HOST_SHARE * step_ns).then(|| (chart::change(change), muted(when)).into_any())
}
