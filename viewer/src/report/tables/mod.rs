//! A tab of ranked tables: over the steady steps, the whole run, or the stretch selected on the timeline.

pub mod details;
mod listing;

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{Loop, Summary, Table, names, tables_within};
use warplens_present::link::Tab;
use warplens_present::units;
use warplens_profile::Window;

pub use self::listing::{rank_ref, ranked};
use super::OpenReport;
use super::links::Target;
use crate::route::Route;
use crate::router::Router;
use crate::ui::grid::{self, Listing};
use crate::ui::{Choice, Icon, Loading, load, switch, when_loaded};
use crate::{events, timeline};

/// The steady steps of each of the run's loops, as a URL names them.
pub const SCOPES: [&str; 4] = ["steady", "loop2", "loop3", "loop4"];
const WHOLE: &str = "whole";

pub fn title(table: Table) -> &'static str {
    match table {
        Table::Kernels => "Kernels",
        Table::Routines => "Routines",
        Table::Graphs => "Graphs",
        Table::Ranges => "By name",
        Table::Tree => "Tree",
        Table::Memory => "Copies",
        Table::Mpi => "MPI",
        Table::Api => "GPU runtime",
        Table::Offload => "OpenACC",
        Table::Os => "OS",
        Table::Functions => "CPU functions",
        _ => Tab::of(table).title(),
    }
}

pub fn view(tab: Tab) -> AnyView {
    let (router, report) = (Router::get(), OpenReport::get());
    let present: Vec<Table> = tab.tables().iter().copied().filter(|&table| report.headline().has(table)).collect();
    let choices = present.iter().map(|&table| Choice { title: title(table).to_owned(), value: table.name() }).collect();
    let table = router.memo(move |route| {
        let wanted = route.row().map(|row| row.table).or(route.get("table").and_then(Table::from_name));
        wanted.filter(|table| present.contains(table)).unwrap_or(present[0])
    });
    let choose_table = |route: &mut Route, table| {
        route.set("table", Some(table));
        route.set_row(None);
    };
    // Closing a row that a link opened must not change the table.
    Effect::new(move || {
        if router.current().row().is_some() && table.get() != tab.tables()[0] {
            router.replace(|route| route.set("table", Some(table.get_untracked().name())));
        }
    });

    // Ranks are always about the steady steps.
    let stretch = router.memo(move |route| timeline::stretch(route).filter(|_| tab != Tab::Ranks));
    let whole_summary = report.summary;
    let scope = scope(whole_summary, table);
    // Nor must it change the scope, as that of a row from the start-up would.
    Effect::new(move || {
        if scope.get() == WHOLE && router.current().row().is_some() {
            router.replace(|route| route.set("scope", Some(WHOLE)));
        }
    });
    let kept = report.run.head.excerpt;
    let undercount = move || {
        let text = "This report keeps only part of the selected time, so these figures are too low.";
        stretch
            .get()
            .zip(kept)
            .filter(|&(window, kept)| !kept.contains(window))
            .map(|_| view! { <p class="notice" role="status">{text}</p> })
    };
    let loops: Vec<String> = match &report.headline().loops[..] {
        [_] => vec!["Per step".to_owned()],
        several => several.iter().map(|own| names::clip(&own.steps.name, 24)).collect(),
    };
    let has_scopes = !loops.is_empty() && tab != Tab::Ranks;
    let scope_control = move || match stretch.get() {
        Some(window) => Some(selection_chip(window)),
        None => has_scopes.then(|| {
            let scopes = loops.iter().cloned().zip(SCOPES).chain([("Whole run".to_owned(), WHOLE)]);
            let choices = scopes.map(|(title, value)| Choice { title, value }).collect();
            switch("Time covered", choices, scope.into(), |route, scope| route.set("scope", Some(scope)))
        }),
    };

    let shown = RwSignal::new(None::<Arc<Listing>>);
    let body = move || {
        let summary = stretch.get().map_or(whole_summary, summary_within);
        when_loaded(summary, "This table cannot be shown", move |summary| {
            (move || rows(summary.clone(), table.get(), SCOPES.iter().position(|own| *own == scope.get()), shown))
                .into_any()
        })
    };
    view! {
        <div class="page fills">
            <div class="toolbar">
                {switch("Table", choices, Signal::derive(move || table.get().name()), choose_table)}
                {scope_control}
                {grid::tools(shown.into())}
            </div>
            {undercount}
            {body}
        </div>
    }
    .into_any()
}

/// The steady steps, unless the user chose otherwise or would find nothing there.
fn scope(summary: Loading<Arc<Summary>>, table: Memo<Table>) -> Memo<&'static str> {
    let asked = Router::get()
        .memo(|route| (SCOPES.into_iter().chain([WHOLE]).find(|own| route.get("scope") == Some(own)), route.row()));
    Memo::new(move |_| {
        let (chosen, row) = asked.get();
        let Some(Ok(summary)) = summary.get() else { return chosen.unwrap_or(SCOPES[0]) };
        let steady = summary.main_tables();
        let is_elsewhere = |row| steady.find(row).is_none() && summary.whole.find(row).is_some();
        let lacks = steady.rows(table.get()).is_empty() || row.is_some_and(is_elsewhere);
        chosen.unwrap_or(if lacks { WHOLE } else { SCOPES[0] })
    })
}

/// A summary that holds only the tables of one stretch.
fn summary_within(window: Window) -> Loading<Arc<Summary>> {
    let run = OpenReport::get().run.clone();
    load(async move {
        let profile = events::profile_within(&run, window).await.map_err(|error| error.to_string())?;
        Ok(Arc::new(Summary { whole: tables_within(&profile.into_lazy_parts(), window), ..Summary::default() }))
    })
}

fn selection_chip(window: Window) -> AnyView {
    let router = Router::get();
    let text = format!("{} selected on the timeline", units::duration(window.duration_ns() as f64));
    view! {
        <div class="chip">
            {Target::Tab(Tab::Timeline).link("", text)}
            <button aria-label="Clear the selection" on:click=move |_| router.push(timeline::clear_stretch)>
                {Icon::Close.view()}
            </button>
        </div>
    }
    .into_any()
}

/// Tells `shown` what it shows, for as long as it does. `place` is that of the loop that it covers.
fn rows(summary: Arc<Summary>, table: Table, place: Option<usize>, shown: RwSignal<Option<Arc<Listing>>>) -> AnyView {
    let router = Router::get();
    let listing = Arc::new(listing::of(&summary, table, loop_at(&summary, place)));
    shown.set(Some(listing.clone()));
    on_cleanup(move || _ = shown.try_set(None));
    if listing.entries.is_empty() {
        return view! { <p class="card empty" role="status">"This report has nothing of this kind in that time."</p> }
            .into_any();
    }
    let (here, all) = (listing.clone(), summary.clone());
    let is_elsewhere = router.memo(move |route| {
        let is_searched = loop_at(&all, place).is_some() && route.get("q").is_some();
        is_searched && !grid::has_match(&here, route) && grid::has_match(&listing::of(&all, table, None), route)
    });
    let offer = move || {
        let href = move || router.href(|route| route.set("scope", Some(WHOLE)));
        is_elsewhere.get().then(|| view! { <p class="notice">"It is not in the steady steps. " <a href=href>"Search the whole run"</a></p> })
    };
    let caption = caption(&summary, table, loop_at(&summary, place));
    let details = Callback::new(move |row: usize| {
        let tables = loop_at(&summary, place).map_or(&summary.whole, |own| &own.tables);
        match table {
            Table::Ranks => details::rank(&summary.ranks[row], &summary),
            _ => details::view(table, &tables.rows(table)[row]),
        }
    });
    view! { {offer} {untrack(|| grid::grid(listing, details))} <p class="caption">{caption}</p> }.into_any()
}

fn loop_at(summary: &Summary, place: Option<usize>) -> Option<&Loop> {
    summary.loops.get(place?)
}

/// Says what the figures are.
fn caption(summary: &Summary, table: Table, within: Option<&Loop>) -> String {
    let meaning = match table {
        Table::Ranges => "A range's own time is on the host; GPU busy is the work that it launched. ",
        Table::Tree => {
            "A range's own time is on the host, and GPU busy is the work that it launched. It waits for earlier work \
             while it is blocked on kernels that were launched before it began. "
        }
        Table::Operators => "An operator has the GPU time that it launched itself, and not through another inside it. ",
        Table::Routines => "Kernels are grouped by the source routine in their names. ",
        Table::Functions => "Times are estimated from samples. ",
        Table::Ranks => {
            "Own work is GPU busy time or, without a GPU, host time outside MPI. Waiting is time in MPI, NCCL and RCCL. "
        }
        _ => "",
    };
    let several_ranks = summary.run.rank_count > 1 && table != Table::Ranks;
    let over = match if table == Table::Ranks { summary.steps() } else { within.map(|own| &own.steps) } {
        Some(steps) => {
            let ranks = if several_ranks { " of the average rank" } else { "" };
            format!(
                "Figures per step are means over {}{ranks}.",
                units::plural(steps.steady_count().into(), "steady step")
            )
        }
        None if several_ranks => "Totals add up all ranks.".to_owned(),
        None => String::new(),
    };
    let outside =
        within.map_or(0, |own| summary.whole.rows(table).len().saturating_sub(own.tables.rows(table).len())) as u64;
    let more = (outside > 0).then(|| format!(" The whole run has {}.", units::plural(outside, "more row")));
    format!("{meaning}{over}{}", more.unwrap_or_default())
}
