//! Compute, copies, communication and idle time, as one bar that adds up.

use leptos::prelude::*;
use warplens_analysis::{Breakdown, Summary};
use warplens_present::units;

use crate::ui::{percent, swatch};

struct Part {
    title: &'static str,
    color: &'static str,
    ns: f64,
    /// More of the same, which ran behind an earlier part and so cost nothing.
    hidden_ns: f64,
}

fn parts(breakdown: Breakdown) -> Vec<Part> {
    let part = |title, color, ns, hidden_ns| Part { title, color, ns, hidden_ns: breakdown.notable(hidden_ns) };
    let Breakdown { has_gpu, compute_ns, copy_ns, communication_ns, idle_ns, .. } = breakdown;
    let mut parts = vec![
        part(if has_gpu { "GPU compute" } else { "Host work" }, "var(--compute)", compute_ns, 0.0),
        part("Copies", "var(--copies)", copy_ns, breakdown.hidden_copy_ns),
        part("Communication", "var(--communication)", communication_ns, breakdown.hidden_communication_ns),
        part("GPU idle", "var(--idle)", idle_ns, 0.0),
        part("Waiting for a CPU", "var(--idle)", breakdown.ready_ns, 0.0),
    ];
    parts.retain(|part| part.ns + part.hidden_ns > 0.0);
    parts
}

pub fn view(headline: &Summary) -> Option<AnyView> {
    let breakdown = headline.breakdown.filter(|breakdown| breakdown.total_ns > 0.0)?;
    let (parts, total_ns) = (parts(breakdown), breakdown.total_ns);
    // A host that does nothing but its own work has nothing to break down.
    if parts.len() == 1 && !breakdown.has_gpu {
        return None;
    }
    let segment = |ns: f64, color: &str| {
        (ns > 0.0).then(|| view! { <span style=format!("width:{};--color:{color}", percent(ns / total_ns))></span> })
    };
    let legend = |part: &Part| {
        let hidden = (part.hidden_ns > 0.0).then(|| format!(" + {} overlapped", units::duration(part.hidden_ns)));
        view! {
            <div>
                <dt>{swatch(part.color)} {part.title}</dt>
                <dd><b>{units::percent(part.ns / total_ns)}</b> <span>{units::duration(part.ns)} {hidden}</span></dd>
            </div>
        }
    };
    let has_overlap = parts.iter().any(|part| part.hidden_ns > 0.0);
    let overlap = has_overlap.then(|| parts.iter().map(|part| segment(part.hidden_ns, part.color)).collect_view());
    let total = units::duration(total_ns);
    let mean = headline.steps().is_some().then(|| format!("The parts add up to the mean steady step, {total}. "));
    let stripes = has_overlap.then_some("The striped bar is work that overlapped other work, and so added no time.");
    let view = view! {
        <div class="breakdown">
            <div class="stack" aria-hidden="true">{parts.iter().map(|part| segment(part.ns, part.color)).collect_view()}</div>
            {overlap.map(|segments| view! { <div class="stack overlap" aria-hidden="true">{segments}</div> })}
            <dl>{parts.iter().map(legend).collect_view()}</dl>
            <p class="caption">{mean} {stripes}</p>
        </div>
    };
    Some(view.into_any())
}
