//! The critical path, and the parts of the halo exchange.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::flow::{CriticalPath, Exchange, PathRow};
use warplens_analysis::{RowId, RowRef, Summary, Table};
use warplens_present::{units, words};

use crate::color;
use crate::report::OpenReport;
use crate::report::links::{Target, timeline_button};
use crate::timeline::TimelineState;
use crate::ui::{card, muted, percent, swatch};

const EXCHANGE_COLORS: [&str; 4] = ["var(--compute)", "var(--copies)", "var(--communication)", "var(--neutral)"];

pub fn view(summary: Arc<Summary>) -> AnyView {
    let Some(path) = &summary.flow.path else { return ().into_any() };
    let id =
        |row: &PathRow| RowRef { table: Table::Findings, id: RowId::of(&format!("{} {}", row.kind.name(), row.name)) };
    let rows = path.rows.iter().map(|row| (id(row), color::of(&row.name))).collect();
    let shared = summary.clone();
    let details = Callback::new(move |row: usize| shared.flow.path.as_ref().map(|path| details(path, row)).into_any());
    let in_timeline =
        path.legs.first().and_then(|leg| timeline_button(leg.window, TimelineState::for_path(path, None)));
    let explanation = "The critical path is the chain of work, through ranks, threads and GPU streams, that decides how long a step takes.";
    let pace = card(
        "What sets the pace",
        in_timeline,
        view! { <p>{words::tables::pace(path)}</p> <p class="caption">{explanation}</p> },
    );
    (pace, summary.flow.exchange.map(exchange), super::table(&summary, Table::CriticalPath, rows, details)).into_any()
}

pub fn exchange(exchange: Exchange) -> AnyView {
    let parts = words::tables::exchange_parts(&exchange);
    if parts.len() < 2 {
        return card(
            words::tables::exchange_title(&exchange),
            (),
            view! { <p>{words::tables::exchange(&exchange)}</p> },
        );
    }
    let total_ns: f64 = parts.iter().map(|part| part.1).sum();
    let coloured = || parts.iter().zip(EXCHANGE_COLORS);
    let segment = |(&(_, ns), color): (&(&str, f64), &str)| view! { <span style=format!("width:{};--color:{color}", percent(ns / total_ns))></span> };
    let legend = |(&(title, ns), color): (&(&'static str, f64), &'static str)| {
        view! { <div><dt>{swatch(color)} {title}</dt><dd><b>{units::percent(ns / total_ns)}</b> <span>{units::duration(ns)}</span></dd></div> }
    };
    let body = view! {
        <div class="breakdown">
            <div class="stack" aria-hidden="true">{coloured().map(segment).collect_view()}</div>
            <dl>{coloured().map(legend).collect_view()}</dl>
        </div>
    };
    card(words::tables::exchange_title(&exchange), muted("Per step of the average rank"), body)
}

fn details(path: &CriticalPath, at: usize) -> AnyView {
    let row = &path.rows[at];
    let in_timeline =
        path.legs.first().and_then(|leg| timeline_button(leg.window, TimelineState::for_path(path, Some(at))));
    let summary = OpenReport::get().summary.get_untracked().and_then(Result::ok);
    let own = row.row().filter(|&row| summary.is_some_and(|summary| summary.whole.find(row).is_some()));
    let link = own.map(|row| Target::Row(row).link("button small", "Open in its table"));
    view! { <div class="details-head"><code class="full-name">{row.name.clone()}</code> {link} {in_timeline}</div> }
        .into_any()
}
