//! The whole run as its start-up, its loops and the rest.

use leptos::prelude::*;
use warplens_analysis::{Phase, PhaseKind, Summary, Table, names};
use warplens_present::link::Tab;
use warplens_present::units;

use crate::color;
use crate::report::links::Target;
use crate::report::tables::SCOPES;
use crate::router::Router;
use crate::ui::{card, muted, percent, swatch};

/// A run without a loop has nothing to divide.
pub fn view(headline: &Summary) -> Option<AnyView> {
    let run_ns = headline.steps().and(headline.run.extent)?.duration_ns().max(1) as f64;
    let mut phases = headline.phases();
    phases.retain(|phase| phase.total_ns > 0);
    let color = |phase: &Phase<'_>| match phase.kind {
        PhaseKind::Loop => color::of(phase.name),
        PhaseKind::StartUp => "var(--idle)",
        PhaseKind::Rest => "var(--neutral)",
    };
    let share = |phase: &Phase<'_>| phase.total_ns as f64 / run_ns;
    let segment =
        |phase| view! { <span style=format!("width:{};--color:{}", percent(share(phase)), color(phase))></span> };
    let tab = [Table::Kernels, Table::Ranges, Table::Mpi].into_iter().find(|&table| headline.has(table)).map(Tab::of);
    let legend = |phase: &Phase<'_>| {
        let (name, router) = (names::clip(phase.name, 48), Router::get());
        let title = match phase.place.and_then(|place| SCOPES.get(place)).zip(tab) {
            Some((scope, tab)) => {
                let href = router.href(|route| {
                    Target::Tab(tab).apply(route);
                    route.set("scope", Some(scope));
                });
                view! { <a class="plain" href=href>{name}</a> }.into_any()
            }
            None => name.into_any(),
        };
        let steps =
            phase.place.map(|place| format!(" in {}", units::plural(headline.loops[place].steps.count.into(), "step")));
        view! {
            <div>
                <dt>{swatch(color(phase))} {title}</dt>
                <dd><b>{units::percent(share(phase))}</b> <span>{units::duration(phase.total_ns as f64)} {steps}</span></dd>
            </div>
        }
    };
    let body = view! {
        <div class="breakdown">
            <div class="stack" aria-hidden="true">{phases.iter().map(segment).collect_view()}</div>
            <dl>{phases.iter().map(legend).collect_view()}</dl>
        </div>
    };
    Some(card("Phases of the run", muted(units::duration(run_ns)), body))
}
