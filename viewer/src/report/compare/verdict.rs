//! The answer to "did it get slower?", and the few rows that say why.

use leptos::prelude::*;
use warplens_analysis::names;
use warplens_present::link::Tab;
use warplens_present::{units, words};
use warplens_verdict::{Cause, Change, ComparedMetric, ComparedRow, Comparison, Per, RowKind, RowVerdict, Verdict};

use crate::color;
use crate::report::links::{Target, row_in_timeline};
use crate::report::{OpenReport, sources};
use crate::ui::{badge, muted, percent, sentence, swatch};

/// `rest` goes under the verdict, in the same card.
pub fn verdict(comparison: &Comparison, rest: AnyView) -> AnyView {
    let gpu_title = format!("GPU work{}", words::suffix(comparison.per));
    let is_judged = comparison.is_measured();
    // The mean call of one program says nothing about that of another.
    let gpu = comparison.gpu().filter(|_| is_judged || comparison.per != Per::Call);
    let figures = [
        (words::comparison::clock_title(comparison).to_owned(), comparison.whole.filter(|_| comparison.has_clock)),
        (gpu_title, gpu),
    ];
    let loops = comparison.rows.iter().filter(|row| row.is_loop()).skip(1);
    let loops = loops.map(|row| (format!("{}, per step", names::clip(&row.title, 32)), Some(row.change)));
    let figures =
        figures.into_iter().chain(loops).filter_map(|(title, change)| figure(title, change?, is_judged)).collect_view();
    let metrics = comparison.metrics.iter().map(|judged| metric(judged, is_judged)).collect_view();
    let accepted =
        comparison.accepted.as_ref().map(|accepted| view! { <p class="accepted">{words::acceptance(accepted)}</p> });
    let headline = words::comparison::headline(comparison);
    let mut causes = words::comparison::sentences(comparison, &comparison.causes);
    causes.retain(|cause| !headline.contains(cause));
    let against = format!("against {}", units::plural(comparison.baselines.into(), "baseline"));
    view! {
        <section class=format!("card lead verdict {}", comparison.verdict.name()) aria-label="Verdict">
            <div class="verdict-head">
                <div>
                    <div class="verdict-line">
                        <h2>{if comparison.is_compiled_only() { "Only compiled" } else { title(comparison.verdict) }}</h2>
                        <span class="muted">{against}</span>
                    </div>
                    <p class="reason">{sentence(&headline)}</p>
                    {accepted}
                    <p class="muted">{causes.iter().map(|cause| sentence(cause)).collect::<Vec<_>>().join(" ")}</p>
                </div>
                <dl class="figures">{metrics} {figures}</dl>
            </div>
            {super::exact::budgets(comparison)}
            {rest}
        </section>
    }
    .into_any()
}

fn title(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Regressed => "Regressed",
        Verdict::Improved => "Improved",
        Verdict::Unchanged => "Unchanged",
        Verdict::Incomparable => "Incomparable",
    }
}

fn figure(title: String, change: Change, is_judged: bool) -> Option<AnyView> {
    let interval = change.interval().filter(|_| is_judged).map(units::interval);
    let view = view! {
        <div>
            <dt>{title}</dt>
            <dd>
                <b class=is_judged.then(|| change.verdict.name())>{units::percent_change(change.ratio()?)}</b>
                <span>{before_and_after(change)}</span>
                <span title="The change lies in this interval, for all that noise leaves open">{interval}</span>
            </dd>
        </div>
    };
    Some(view.into_any())
}

fn metric(judged: &ComparedMetric, is_judged: bool) -> AnyView {
    let before = words::metrics::baseline_shown(judged).map(|before| format!("{before} → "));
    let interval = judged.interval().filter(|_| is_judged).map(units::interval);
    view! {
        <div>
            <dt>{judged.metric.name.clone()}</dt>
            <dd>
                <b class=is_judged.then(|| judged.verdict.name())>{judged.ratio().map(units::percent_change)}</b>
                <span>{before} {words::metrics::shown(&judged.metric)}</span>
                <span title="The change lies in this interval, for all that noise leaves open">{interval}</span>
            </dd>
        </div>
    }
    .into_any()
}

pub fn sentences(causes: &[Cause], per: Per) -> String {
    causes.iter().map(|cause| sentence(&words::causes::sentence(cause, per))).collect::<Vec<_>>().join(" ")
}

/// `8.10 ms → 9.10 ms`.
fn before_and_after(change: Change) -> String {
    let [before, after] = [change.baseline_ns, change.ns].map(|ns| ns.map_or("none".to_owned(), units::duration));
    format!("{before} → {after}")
}

pub fn highlights(comparison: &Comparison) -> AnyView {
    let rows = comparison.highlights();
    let longest_ns = rows.iter().flat_map(|row| [row.change.ns, row.change.baseline_ns]).flatten().fold(0.0, f64::max);
    let items: Vec<AnyView> = rows.into_iter().map(|row| highlight(comparison, row, longest_ns)).collect();
    let all = if !comparison.is_measured() { "See the runs side by side" } else { "See the whole comparison" };
    view! {
        {(!items.is_empty()).then(|| view! { <ul class="findings changes">{items}</ul> })}
        <p>{(!comparison.rows.is_empty()).then(|| Target::Tab(Tab::Compare).link("", all))}</p>
    }
    .into_any()
}

fn highlight(comparison: &Comparison, row: &ComparedRow, longest_ns: f64) -> AnyView {
    let (report, wanted, per, phase) = (OpenReport::get(), row.row, comparison.per, row.phase.clone());
    // The headline has only the top rows, so a small row's link waits for the whole summary.
    let in_timeline = move || {
        let summary = report.loaded();
        row_in_timeline(wanted?.table, super::details::compared_row(&summary, per, phase.as_deref(), wanted?)?)
    };
    let change = row.change;
    let tone = match (comparison.is_measured(), change.added_ns() < 0.0) {
        (false, _) => "",
        (true, true) => "improved",
        (true, false) => "regressed",
    };
    let bar = |ns: Option<f64>| view! { <span style:width=percent(ns.unwrap_or(0.0) / longest_ns)></span> };
    // All GPU work has no row of its own in the comparison.
    let target = if row.kind == RowKind::Gpu { Target::Tab(Tab::Compare) } else { Target::Change(row.key()) };
    let is_new_or_gone = matches!(change.verdict, RowVerdict::Added | RowVerdict::Removed);
    let unit = (per == Per::Call && change.ns.is_some()).then_some(words::suffix(per));
    view! {
        <li>
            <div class="stake">
                <b class=tone>{units::duration_change(change.added_ns())}</b>
                <span>{change.ratio().map(units::percent_change)}</span>
            </div>
            <div class="story">
                <h3>
                    {swatch(color::of(&row.name))}
                    {target.link("plain", row.title.clone())}
                    {row.phase.as_ref().map(|phase| muted(format!("in {phase}")))}
                    {is_new_or_gone.then(|| badge(change.verdict.name()))}
                    <span class="muted">{before_and_after(change)} {unit}</span>
                </h3>
                <p>{sentences(&row.causes, per)}</p>
                {sources::of_change(row)}
            </div>
            <div class=format!("pair {tone}") aria-hidden="true">{bar(change.baseline_ns)} {bar(change.ns)}</div>
            {in_timeline}
        </li>
    }
    .into_any()
}
