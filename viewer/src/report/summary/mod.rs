//! The first screen: did it get slower, where does a step go, and what is worth a look.
//!
//! It is drawn from the headline alone, so it costs the same for any trace.

mod about;
mod breakdown;
mod findings;
mod phases;
mod steps;
mod tops;

use leptos::prelude::*;
use warplens_analysis::{RowRef, Summary, Table, names};
use warplens_present::{units, words};

use super::links::Target;
use super::{OpenReport, compare};
use crate::charts::{IcicleNode, Measure, icicles};
use crate::color;
use crate::ui::{card, muted};

pub fn view() -> AnyView {
    let report = OpenReport::get();
    let headline = report.headline();
    let opening = match &report.comparison {
        Some(comparison) => {
            let breakdown = breakdown::view(headline).map(|breakdown| card(time_title(headline), (), breakdown));
            (
                compare::verdict(comparison, compare::highlights(comparison)),
                compare::exact_changes(comparison),
                breakdown,
            )
                .into_any()
        }
        None => lead(headline),
    };
    view! {
        <div class="page">
            {opening}
            {findings::view(headline, &report.run.headline.findings)}
            <div class="columns">{steps::view(&report)} {tops::main_table(headline)}</div>
            {phases::view(headline)}
            {icicle(&report)}
            <div class="columns">{tops::ranks(headline)} {tops::other_tables(headline)}</div>
            {about::view(&report)}
        </div>
    }
    .into_any()
}

fn time_title(headline: &Summary) -> &'static str {
    if headline.steps().is_some() { "Where a step's time goes" } else { "Where the time goes" }
}

/// The verdict line of a run without a baseline.
fn lead(headline: &Summary) -> AnyView {
    let has_rows = Table::ALL.into_iter().any(|table| !headline.whole.rows(table).is_empty());
    let (title, detail) = match (&headline.steps(), headline.breakdown) {
        (Some(steps), _) => {
            let [median, mean] = [steps.median_ns, steps.mean_ns].map(units::duration);
            (
                format!("A step takes {mean}"),
                format!("That is the mean; the median is {median}. {}", words::run::steps(steps)),
            )
        }
        _ if headline.is_compiled_only() => {
            ("Only compiled".to_owned(), "The Resources tab says what each kernel needs. Nothing was timed.".to_owned())
        }
        _ if !has_rows => ("This trace holds no events".to_owned(), String::new()),
        (None, Some(breakdown)) => (
            format!(
                "The {} was active for {}",
                if headline.run.rank_count > 1 { "average rank" } else { "run" },
                units::duration(breakdown.total_ns)
            ),
            "No repeating step was found, so the figures cover the whole run.".to_owned(),
        ),
        (None, None) if OpenReport::get().headline().has(Table::Counters) => (
            "Counter results".to_owned(),
            "The Counters tab says what bounds each kernel. There is no timeline.".to_owned(),
        ),
        (None, None) => {
            ("Totals only".to_owned(), "This trace has no timestamps, so it has no steps or timeline.".to_owned())
        }
    };
    let has_gpu_work = [Table::Kernels, Table::Graphs, Table::Memory].into_iter().any(|table| headline.has(table));
    let how = words::tables::how_to_record(Table::Kernels).filter(|_| !has_gpu_work && !headline.is_compiled_only());
    let advice = how.map(|how| about::with_flags(&format!(" To see GPU work, {how}.")));
    view! {
        <section class="card lead" aria-label="Verdict">
            <h2>{title}</h2>
            <p class="muted">{detail} {advice}</p>
            {breakdown::view(headline)}
        </section>
    }
    .into_any()
}

fn icicle(report: &OpenReport) -> Option<AnyView> {
    let (headline, summary) = (report.run.headline.clone(), report.summary);
    let has = |table| headline.icicle.iter().any(|node| node.row.table == table);
    let title = match (has(Table::Tree), has(Table::Functions)) {
        (true, true) => "Ranges and CPU samples",
        (true, false) => "Ranges",
        (false, _) => "CPU samples",
    };
    let scope = if headline.steps().is_some() { "In the mean steady step" } else { "In the whole run" };
    let is_empty = headline.icicle.is_empty();
    // The headline has the largest nodes, and a zoom needs the rest.
    let nodes = Memo::new(move |_| {
        let summary = summary.get().and_then(Result::ok).unwrap_or_else(|| headline.clone());
        summary.icicle.iter().map(icicle_node).collect()
    });
    let link = |row: RowRef| Target::Row(row).link("", "Open in table");
    (!is_empty).then(|| card(title, muted(scope), icicles(nodes, link)))
}

fn icicle_node(node: &warplens_analysis::IcicleNode) -> IcicleNode {
    let measure = |ns: f64| Measure { size: ns, color: color::of(&node.name), text: units::duration(ns) };
    IcicleNode {
        parent: node.parent.map(|parent| parent as usize),
        title: if node.row.table == Table::Functions { names::short_cpp(&node.name) } else { node.name.clone() },
        row: Some(node.row),
        measures: [Some(measure(node.host_ns)), node.gpu_busy_ns.map(measure)],
    }
}
