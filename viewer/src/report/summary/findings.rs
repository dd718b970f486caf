use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_analysis::findings::Finding;
use warplens_present::{units, words};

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
    let title = words::findings::title(finding);
    view! {
        <li>
            <div class="stake">
                <b>{units::duration(finding.ns_per_step.unwrap_or(finding.total_ns as f64))}</b>
                <span>{units::percent(finding.share)}</span>
            </div>
            <div class="story">
                <h3>{finding.row.map_or(title.into_any(), |row| Target::Row(row).link("plain", title))}</h3>
                <p>{words::findings::sentence(finding)}</p>
            </div>
            {finding.place.and_then(|place| timeline_button(place.window, place.into()))}
        </li>
    }
    .into_any()
}
