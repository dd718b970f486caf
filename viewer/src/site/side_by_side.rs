//! Where a step goes in each of a commit's cases: a row for each range or routine, and a column for each case.

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::{Row, RowRef, Summary, Table};
use warplens_present::link::{Tab, link};
use warplens_present::units;
use warplens_site::Entry;

use super::{fetch, parts};
use crate::router::Router;
use crate::run::Run;
use crate::source::Source;
use crate::ui::{Choice, card, load, switch, when_loaded};

/// More cases are read only on request, since each costs three downloads.
const UNASKED_CASES: usize = 8;
const ROWS: usize = 25;
const GPU: &str = "gpu";
const HOST: &str = "host";

/// A row in one case, and its time.
type Cell = Option<(RowRef, f64)>;
type Cases = Arc<Vec<(Entry, Summary)>>;

pub fn view(entries: Vec<Entry>) -> AnyView {
    let is_wanted = RwSignal::new(entries.len() <= UNASKED_CASES);
    let view = move || {
        if is_wanted.get() {
            return untrack(|| when_loaded(load(read(entries.clone())), "The cases cannot be read", tables));
        }
        let label = "Show ranges and routines side by side";
        view! { <button class="button older" on:click=move |_| is_wanted.set(true)>{label}</button> }.into_any()
    };
    view.into_any()
}

async fn read(entries: Vec<Entry>) -> Result<Cases, String> {
    let mut cases = Vec::new();
    for entry in entries {
        let record = fetch::record(entry.id).await?.ok_or("a run is missing from the site")?;
        let summary = async { Run::open(Source::from_pieces(record.report.run.clone())).await?.summary().await };
        cases.push((entry, summary.await.map_err(|error| error.to_string())?));
    }
    Ok(Arc::new(cases))
}

fn tables(cases: Cases) -> AnyView {
    let has = |table: Table| cases.iter().any(|(_, summary)| !steady_rows(summary, table).is_empty());
    let present: Vec<_> = [("Ranges", Table::Ranges), ("Routines", Table::Routines)]
        .into_iter()
        .filter(|&(_, table)| has(table))
        .collect();
    let Some(&(_, first)) = present.first() else { return ().into_any() };
    let choices =
        present.iter().map(|&(title, table)| Choice { title: title.to_owned(), value: table.name() }).collect();
    let chosen = Router::get().memo(move |route| route.get("table").and_then(Table::from_name).unwrap_or(first));
    let rows = switch("Rows", choices, Signal::derive(move || chosen.get().name()), |route, value| {
        route.set("table", Some(value))
    });
    let usual = if cases.iter().all(|(_, summary)| summary.run.gpu_count > 0) { GPU } else { HOST };
    let clock = Router::get()
        .memo(move |route| [GPU, HOST].into_iter().find(|&of| route.get("of") == Some(of)).unwrap_or(usual));
    let clocks = move || {
        let choices = vec![
            Choice { title: "GPU time".to_owned(), value: GPU },
            Choice { title: "Host time".to_owned(), value: HOST },
        ];
        (chosen.get() == Table::Ranges)
            .then(|| switch("Time", choices, clock.into(), |route, of| route.set("of", Some(of))))
    };
    let controls = view! { <div class="site-filters">{clocks} {rows}</div> };
    let shows_all = RwSignal::new(false);
    card("The mean step, side by side", controls, move || table(&cases, chosen.get(), clock.get() == GPU, shows_all))
}

fn steady_rows(summary: &Summary, table: Table) -> &[Row] {
    summary.steady().map_or(&[], |tables| tables.rows(table))
}

/// With `launched`, a range has the GPU time that it launched instead of its own duration.
fn table(cases: &[(Entry, Summary)], table: Table, launched: bool, shows_all: RwSignal<bool>) -> AnyView {
    // By name: its title and its cells.
    let mut lines: HashMap<String, (String, Vec<Cell>)> = HashMap::new();
    for (column, (_, summary)) in cases.iter().enumerate() {
        for (row, title) in steady_rows(summary, table).iter().zip(summary.main_tables().titles(table)) {
            let total_ns =
                if launched && table == Table::Ranges { row.gpu.map(|gpu| gpu.busy_ns) } else { Some(row.total_ns) };
            let Some(ns) = row.a_step(total_ns).filter(|&ns| ns > 0.0) else { continue };
            // Compilers join a Fortran module and its routine in different ways.
            let (_, cells) = lines.entry(title.replace("::", "_")).or_insert_with(|| (title, vec![None; cases.len()]));
            cells[column].get_or_insert((RowRef { table, id: row.id() }, ns));
        }
    }
    let longest = |cells: &[Cell]| cells.iter().flatten().map(|&(_, ns)| ns).fold(0.0, f64::max);
    let mut lines: Vec<_> = lines.into_values().collect();
    lines.sort_by(|a, b| longest(&b.1).total_cmp(&longest(&a.1)).then_with(|| a.0.cmp(&b.0)));

    let line = |(title, cells): (String, Vec<Cell>)| {
        let cell = |((entry, _), cell): (&(Entry, Summary), Cell)| {
            let href = |row| link(Some(&entry.id.to_string()), Some(Tab::of(table)), Some(row));
            view! { <td class="number">{cell.map(|(row, ns)| parts::link(href(row), units::duration(ns)))}</td> }
        };
        view! { <tr><td class="case">{title}</td>{cases.iter().zip(cells).map(cell).collect_view()}</tr> }
    };
    let shares_name = |entry: &Entry| cases.iter().filter(|(other, _)| other.case == entry.case).count() > 1;
    let title = |entry: &Entry| {
        if shares_name(entry) { format!("{} · {}", entry.case, entry.hardware) } else { entry.case.clone() }
    };
    let titles: Vec<String> = cases.iter().map(|(entry, _)| title(entry)).collect();
    let columns: Vec<_> =
        [("Name", "")].into_iter().chain(titles.iter().map(|title| (title.as_str(), "number"))).collect();
    let (limit, all) = parts::first_rows(lines.len(), ROWS, shows_all);
    (parts::table(&columns, view! { <tbody>{lines.into_iter().take(limit).map(line).collect_view()}</tbody> }), all)
        .into_any()
}
