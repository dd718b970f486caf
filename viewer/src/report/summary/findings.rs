use leptos::prelude::*;
use warplens_analysis::findings::{Finding, FindingKind};
use warplens_analysis::{Summary, Table};
use warplens_present::link::Tab;
use warplens_present::{units, words};

use crate::report::OpenReport;
use crate::report::links::{Target, timeline_button};
use crate::ui::{Icon, card, muted};

/// The rest are folded, so that the charts stay near the top.
const SHOWN_AT_FIRST: usize = 4;

pub fn view(headline: &Summary, findings: &[Finding]) -> Option<AnyView> {
    if findings.is_empty() {
        let (text, is_healthy) = words::findings::without_findings(headline);
        let class = if is_healthy { "healthy" } else { "muted" };
        // A trace without times says so at the top.
        return headline.breakdown.map(|_| {
            card("Findings", (), view! { <p class=class>{is_healthy.then(|| Icon::Check.view())} {text}</p> })
        });
    }
    let list = |findings: &[Finding]| view! { <ul class="findings">{findings.iter().map(item).collect_view()}</ul> };
    let shown = if findings.len() > SHOWN_AT_FIRST + 1 { SHOWN_AT_FIRST } else { findings.len() };
    let (first, rest) = findings.split_at(shown);
    let rest = (!rest.is_empty())
        .then(|| view! { <details><summary>{format!("{} more", rest.len())}</summary>{list(rest)}</details> });
    let order = if headline.steps().is_some() { "By time at stake per step" } else { "By time at stake" };
    Some(card("Findings", muted(order), (list(first), rest)))
}

fn item(finding: &Finding) -> AnyView {
    let (title, about) = (words::findings::title(finding), finding.clone());
    view! {
        <li>
            <div class="stake">
                <b>{units::duration(finding.ns_per_step.unwrap_or(finding.total_ns as f64))}</b>
                <span>{units::percent(finding.share)}</span>
            </div>
            <div class="story">
                <h3>{move || target(&about).map_or(title.into_any(), |target| target.link("plain", title))}</h3>
                <p>{words::findings::sentence(finding)}</p>
            </div>
            {finding.place.and_then(|place| timeline_button(place.window, place.into()))}
        </li>
    }
    .into_any()
}

/// The row that it is about or, without one, the view that shows it best.
fn target(finding: &Finding) -> Option<Target> {
    let report = OpenReport::get();
    let summary = report.loaded();
    let table = match finding.what {
        FindingKind::LateRank { .. } => Some(Table::Ranks),
        FindingKind::CausedWait { .. } | FindingKind::Staging(_) => Some(Table::CriticalPath),
        FindingKind::BelowRoof { .. } => Some(Table::Counters),
        _ => None,
    };
    let row = finding.row.filter(|&row| row.table == Table::Ranks || summary.whole.find(row).is_some());
    let tab = table.filter(|&table| summary.has(table)).map(|table| Target::Tab(Tab::of(table)));
    let place = finding.place.filter(|place| report.keeps(place.window)).map(|place| Target::Timeline(place.into()));
    row.map(Target::Row).or(tab).or(place).or(summary.run.extent.map(|_| Target::Tab(Tab::Timeline)))
}
