//! A scaling study: on a page of its own, or on a commit's.

use std::sync::Arc;

use leptos::prelude::*;
use warplens_present::sheet::{Column, Sheet, Unit};
use warplens_present::{sheet, units, words};
use warplens_site::page::Report;
use warplens_verdict::scaling::{Point, Study};

use crate::report::inflate;
use crate::source::LoadError;
use crate::ui::{TopBar, badge, card, load, percent, when_loaded};

const SHOWN_LOSSES: usize = 10;

pub fn page(report: Report) -> AnyView {
    let study = load(async move {
        let bytes = inflate(report.comparison.unwrap_or_default()).await;
        bytes
            .and_then(|bytes| Study::decode(&bytes).map(Arc::new).ok_or(LoadError::DamagedPage))
            .map_err(|error| error.to_string())
    });
    let body = when_loaded(study, "This page cannot be opened", |study| view("Scaling".to_owned(), &study));
    let subject = move || Some(study.get()?.ok()?.subject.join(" · "));
    view! { <TopBar><h1>"Scaling"</h1> <span class="muted clip">{subject}</span></TopBar> <main class="page">{body}</main> }.into_any()
}

pub fn view(title: String, study: &Study) -> AnyView {
    let titles: Vec<String> = study.losses.iter().map(|loss| loss.title.clone()).collect();
    let losses = words::scaling::losses_title(study)
        .map(|title| (view! { <h3>{title}</h3> }, table(&sheet::of_losses(study), &titles, SHOWN_LOSSES)));
    let body = view! {
        <p class="reason">{words::scaling::headline(study)}</p>
        {chart(&study.points)}
        {table(&sheet::of_sizes(study), &[], usize::MAX)}
        <p class="caption">{words::scaling::method(study)}</p>
        {losses}
    };
    card(title, study.verdict.map(|verdict| badge(verdict.name())), body)
}

/// Efficiency over size, so that perfect scaling is a level line for strong and weak alike.
fn chart(points: &[Point]) -> AnyView {
    let (first, last) = (f64::from(points[0].size().max(1)), f64::from(points[points.len() - 1].size()));
    let highest =
        points.iter().flat_map(|it| [Some(it.efficiency), it.baseline_efficiency]).flatten().fold(1.0, f64::max);
    let top = (highest * 4.0 + 0.2).ceil() / 4.0;
    let x = |point: &Point| percent(0.04 + 0.92 * (f64::from(point.size()) / first).ln() / (last / first).ln());
    let y = |efficiency: f64| percent(1.0 - efficiency / top);
    let curve = |class: &'static str, of: fn(&Point) -> Option<f64>| {
        let known: Vec<(String, String)> = points.iter().filter_map(|point| Some((x(point), y(of(point)?)))).collect();
        let line = |pair: &[(String, String)]| view! { <line x1=pair[0].0.clone() y1=pair[0].1.clone() x2=pair[1].0.clone() y2=pair[1].1.clone() /> };
        let dot = |(x, y): &(String, String)| view! { <circle cx=x.clone() cy=y.clone() r="4" /> };
        view! { <g class=class>{known.windows(2).map(line).collect_view()} {known.iter().map(dot).collect_view()}</g> }
    };
    let levels = || (0..=4).map(|quarter| f64::from(quarter) / 4.0 * top.floor());
    let rule = |level: f64| view! { <line class="rule" x1="0" x2="100%" y1=y(level) y2=y(level) /> };
    let tick = |style: String, text: String| view! { <span style=style>{text}</span> };
    let has_baseline = points.iter().any(|point| point.baseline_efficiency.is_some());
    view! {
        <p class="roofline-keys curves">
            <span class="now">"This run"</span> {has_baseline.then(|| view! { <span class="before">"Baseline"</span> })} <span class="ideal">"Perfect scaling"</span>
        </p>
        <div class="plot-frame curves" role="img" aria-label="Efficiency at each size. The table below has its figures.">
            <span class="y-title">"Efficiency"</span>
            <div class="y-ticks">{levels().map(|level| tick(format!("top:{}", y(level)), units::percent(level))).collect_view()}</div>
            <div class="area">
                <svg>
                    {levels().map(rule).collect_view()}
                    {curve("ideal", |_| Some(1.0))} {curve("before", |point| point.baseline_efficiency)} {curve("now", |point| Some(point.efficiency))}
                </svg>
            </div>
            <div class="x-ticks">{points.iter().map(|point| tick(format!("left:{}", x(point)), point.size().to_string())).collect_view()}</div>
            <span class="x-title">{if points[0].gpus > 0 { "GPUs" } else { "Ranks" }}</span>
        </div>
    }
    .into_any()
}

/// `titles` stand in for the names.
fn table(sheet: &Sheet, titles: &[String], rows: usize) -> AnyView {
    let shown = || sheet.columns.iter().enumerate().filter(|(_, column)| column.shown);
    let class = |column: &Column| if column.unit == Unit::Text { "" } else { "number" };
    let line = |at: usize| {
        let text = |index: usize, column: &Column| {
            if column.field == "name" { titles[at].clone() } else { sheet.rows[at][index].display(column.unit) }
        };
        view! { <tr>{shown().map(|(index, column)| view! { <td class=class(column)>{text(index, column)}</td> }).collect_view()}</tr> }
    };
    let head =
        shown().map(|(_, column)| view! { <th scope="col" class=class(column)>{column.title}</th> }).collect_view();
    let body = (0..sheet.rows.len().min(rows)).map(line).collect_view();
    view! { <div class="table-scroll" tabindex="0"><table class="table unbroken scaling"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div> }.into_any()
}
