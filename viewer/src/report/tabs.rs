//! The tabs that a report has, and the view of the current one.

use leptos::html;
use leptos::prelude::*;
use warplens_analysis::Table;
use warplens_present::link::Tab;

use super::links::Target;
use super::{OpenReport, Report, charted, compare, summary, tables};
use crate::browser::find;
use crate::router::Router;
use crate::timeline::{Change, Timeline, TimelineState};
use crate::ui::{aria, move_focus};

/// A tab with no data is absent.
fn present_tabs(report: &Report, has_history: bool) -> Vec<Tab> {
    let headline = report.headline();
    let is_present = |tab: &Tab| match tab {
        Tab::Summary => true,
        Tab::Compare => report.comparison.is_some(),
        Tab::Timeline => headline.run.extent.is_some(),
        Tab::Ranks => headline.ranks.len() > 1,
        Tab::History => has_history,
        _ => tab.tables().iter().any(|&table| headline.has(table)),
    };
    Tab::ALL.into_iter().filter(is_present).collect()
}

/// `warnings` go above every view.
pub fn tabs(warnings: AnyView, history: Option<ViewFn>) -> AnyView {
    let router = Router::get();
    let present = present_tabs(&OpenReport::get(), history.is_some());
    let tables = || present.iter().copied().filter(|tab| !tab.tables().is_empty());
    let searched = tables().find(|&tab| tab == Tab::of(Table::Kernels)).or(tables().next());
    let current = router.memo({
        let present = present.clone();
        move |route| {
            let wanted = route.tab().or(route.row().map(|row| Tab::of(row.table)));
            wanted.filter(|tab| present.contains(tab)).unwrap_or(Tab::Summary)
        }
    });

    let button = |&tab: &Tab| {
        let select = move |_| {
            if current.get_untracked() != tab {
                router.push(|route| Target::Tab(tab).apply(route));
            }
        };
        view! {
            <button
                role="tab"
                id=format!("tab-{}", tab.name())
                aria-controls="panel"
                aria-selected=move || aria(current.get() == tab)
                tabindex=move || if current.get() == tab { 0 } else { -1 }
                data-search=searched == Some(tab)
                on:click=select
            >
                {tab.title()}
            </button>
        }
    };

    let panel = NodeRef::<html::Div>::new();
    Effect::new(move |previous: Option<()>| {
        let tab = find(&format!("#tab-{}", current.get().name()));
        // On a phone the tabs scroll sideways.
        if let Some((tab, list)) = tab.zip(find("[role=tablist]")) {
            list.set_scroll_left(tab.offset_left() - (list.client_width() - tab.offset_width()) / 2);
        }
        if previous.is_some() {
            // A link that led here is gone, and must not take the keyboard's place in the page with it.
            if document().active_element() == document().body().map(Into::into) {
                _ = panel.get_untracked().map(|panel| panel.focus());
            }
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
    });
    let view = move || {
        let tab = current.get();
        // A link that led here is about to go, and would take the keyboard's place in the page with it.
        if let Some(panel) =
            panel.get_untracked().filter(|panel| panel.contains(document().active_element().as_deref()))
        {
            _ = panel.focus();
        }
        untrack(|| match tab {
            Tab::Summary => summary::view(),
            Tab::Compare => compare::view(),
            Tab::Timeline => timeline_view(),
            Tab::History => view! { <div class="page">{history.as_ref().map(ViewFn::run)}</div> }.into_any(),
            Tab::Counters => charted::view(charted::counters),
            Tab::Resources => charted::view(charted::resources),
            Tab::CriticalPath => charted::view(charted::path),
            Tab::Messages => charted::view(charted::messages),
            Tab::Collectives => charted::view(charted::collectives),
            _ => tables::view(tab),
        })
    };
    view! {
        <nav class="tabs" aria-label="Views">
            <div role="tablist" on:keydown=|event| _ = move_focus(&event).map(|tab| tab.click())>
                {present.iter().map(button).collect_view()}
            </div>
        </nav>
        <main>
            {warnings}
            <div
                id="panel"
                role="tabpanel"
                tabindex="-1"
                aria-labelledby=move || format!("tab-{}", current.get().name())
                node_ref=panel
            >
                {view}
            </div>
        </main>
    }
    .into_any()
}

fn timeline_view() -> AnyView {
    let (router, report) = (Router::get(), OpenReport::get());
    let on_change = Callback::new(move |(state, change): (TimelineState, Change)| match change {
        Change::Adjust => router.replace(|route| state.write(route)),
        Change::Navigate => router.push(|route| state.write(route)),
    });
    let (state, summary) = (Signal::from(router.memo(TimelineState::read)), report.summary);
    let summary = Signal::derive(move || summary.get()?.ok());
    view! { <div class="fills"><Timeline run=report.run.clone() state on_change summary /></div> }.into_any()
}
