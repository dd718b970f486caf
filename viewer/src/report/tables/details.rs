//! What a row opens to: its full name, its distribution, its launch shapes and its slowest instances.

use leptos::prelude::*;
use warplens_analysis::{EventRef, Place, RankRow, Row, RowRef, Summary, Table, Variant};
use warplens_present::units;

use crate::charts::{Distribution, histograms};
use crate::color;
use crate::report::links::{Target, row_in_timeline, timeline_button};
use crate::report::{OpenReport, sources};
use crate::ui::facts;
use warplens_present::search::Search;

type VariantField = (&'static str, fn(&Variant) -> Option<String>);

const VARIANT_FIELDS: [VariantField; 10] = [
    ("Launched in", |it| it.within.clone()),
    ("Grid", |it| it.launch?.grid.map(units::dimensions)),
    ("Block", |it| it.launch?.block.map(units::dimensions)),
    ("Registers", |it| it.launch?.registers.map(|count| count.to_string())),
    ("Shared", |it| it.launch?.shared_bytes.map(|bytes| units::bytes(bytes.into()))),
    ("Local", |it| it.launch?.local_bytes.map(|bytes| units::bytes(bytes.into()))),
    ("Size", |it| it.bytes.map(|bytes| units::bytes(bytes as f64))),
    ("Host memory", |it| it.pageable.map(|pageable| if pageable { "pageable" } else { "pinned" }.to_owned())),
    ("Count", |it| Some(units::count(it.count))),
    ("Mean", |it| Some(units::duration(it.total_ns as f64 / it.count.max(1) as f64))),
];

pub fn view(table: Table, row: &Row) -> AnyView {
    let full_name = if row.path.is_empty() { row.name.clone() } else { row.path.join(" › ") };
    let kernels = (table == Table::Routines).then(|| Target::Table(Table::Kernels, Search::quote(&row.name)));
    // Samples all last one interval.
    let has_durations = table != Table::Functions;
    let distribution = histograms(vec![Distribution { label: "", row, color: color::of(&row.name) }]);
    view! {
        <div class="details-head">
            <code class="full-name">{full_name}</code>
            {kernels.map(|target| target.link("button small", "Its kernels"))}
            {row_in_timeline(table, row)}
        </div>
        {sources::of_row(RowRef { table, id: row.id() })}
        {facts(row_facts(table, row))}
        <div class="details-parts">
            {part("Distribution", distribution)}
            {part("Slowest", slowest(&row.slowest).filter(|_| has_durations))}
            {part(variants_title(row), variants(&[("", row)]))}
            {(table == Table::Kernels).then(|| crate::report::charted::of_kernel(row.id()))}
        </div>
    }
    .into_any()
}

/// How a rank's own work stands against the others', and the way to its lanes.
pub fn rank(row: &RankRow, summary: &Summary) -> AnyView {
    let median_ns = summary.ranks[summary.ranks.len() / 2].work_a_step_ns();
    let change = (median_ns > 0.0).then(|| row.work_a_step_ns() / median_ns - 1.0);
    let against = change.map(|change| format!("Own work: {} against the median rank.", units::percent_change(change)));
    let window = summary.steps().map(|steps| steps.typical).or(summary.run.extent);
    let place = window.map(|window| Place { part: 0, rank: Some(row.rank), window, event: None });
    let in_timeline = place.and_then(|place| timeline_button(place.window, place.into()));
    view! { <div class="details-head"><p>{against}</p> {in_timeline}</div> }.into_any()
}

/// A titled part of the details, or nothing.
pub fn part(title: &'static str, content: Option<AnyView>) -> AnyView {
    content.map(|content| view! { <div><h3>{title}</h3>{content}</div> }).into_any()
}

pub fn variants_title(row: &Row) -> &'static str {
    if row.variants.iter().any(|variant| variant.launch.is_some()) { "Launch shapes" } else { "Sizes and places" }
}

/// A table of the variants of each labelled row, with the columns that any of them has.
pub fn variants(rows: &[(&'static str, &Row)]) -> Option<AnyView> {
    let all = || rows.iter().flat_map(|&(label, row)| row.variants.iter().map(move |variant| (label, variant)));
    let is_known = |(_, cell): &VariantField| all().any(|(_, variant)| cell(variant).is_some());
    let fields: Vec<VariantField> = VARIANT_FIELDS.into_iter().filter(is_known).collect();
    let labelled = rows.len() > 1;
    let line = |(label, variant): (&'static str, &Variant)| {
        let cells = fields.iter().map(|(_, cell)| view! { <td>{cell(variant)}</td> }).collect_view();
        view! { <tr>{labelled.then(|| view! { <th scope="row">{label}</th> })} {cells}</tr> }
    };
    let headings = fields.iter().map(|&(title, _)| view! { <th scope="col">{title}</th> }).collect_view();
    // A count and a mean alone repeat the row.
    (fields.len() > 2).then(|| {
        view! {
            <div class="table-scroll" tabindex="0">
                <table class="variants">
                    <thead><tr>{labelled.then(|| view! { <td></td> })} {headings}</tr></thead>
                    <tbody>{all().map(line).collect_view()}</tbody>
                </table>
            </div>
        }
        .into_any()
    })
}

fn row_facts(table: Table, row: &Row) -> Vec<(&'static str, String)> {
    let time = |ns: u64| units::duration(ns as f64);
    let busiest = row.per_step.and_then(|step| step.busiest).map(|it| {
        format!("rank {}: {} per step, others {}", it.rank, units::duration(it.ns), units::duration(it.others_ns))
    });
    let rate =
        row.bytes.filter(|&bytes| bytes > 0 && row.total_ns > 0).map(|bytes| bytes as f64 * 1e9 / row.total_ns as f64);
    let other_threads = row.gpu.map(|gpu| gpu.other_threads_ns).filter(|&ns| ns > 0);
    let facts = [
        ("Routine", row.routine.clone()),
        ("Domain", row.domain.clone()),
        (if table == Table::Functions { "Module" } else { "Source" }, row.location.clone()),
        ("Variable", row.variable.clone()),
        (if row.per_step.is_some() { "Total of the steady steps" } else { "Total" }, Some(time(row.total_ns))),
        ("Deviation", row.stddev_ns.map(units::duration)),
        ("Throughput", rate.map(|rate| format!("{}/s", units::bytes(rate)))),
        ("GPU time launched by other threads", other_threads.map(time)),
        ("Busiest", busiest),
    ];
    facts.into_iter().filter_map(|(term, value)| Some((term, value?))).collect()
}

fn slowest(events: &[EventRef]) -> Option<AnyView> {
    let report = OpenReport::get();
    let start = report.headline().run.extent.map_or(0, |extent| extent.start);
    let several_ranks = report.headline().run.rank_count > 1;
    let item = |&event: &EventRef| {
        let rank = event.rank.filter(|_| several_ranks).map(|rank| format!(", rank {rank}")).unwrap_or_default();
        let place = format!(" at {}{rank}", units::duration(event.window.start.saturating_sub(start) as f64));
        let duration = units::duration(event.window.duration_ns() as f64);
        let text = view! { <b>{duration}</b> {place} }.into_any();
        let content = if report.keeps(event.window) { Target::Timeline(event.into()).link("", text) } else { text };
        view! { <li>{content}</li> }
    };
    (!events.is_empty()).then(|| view! { <ol class="slowest">{events.iter().map(item).collect_view()}</ol> }.into_any())
}
