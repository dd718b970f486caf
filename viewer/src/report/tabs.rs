//! The tabs that a report has, and the view of the current one.

use leptos::html;
use leptos::prelude::*;
use warplens_analysis::page::Tab;
use warplens_analysis::{Extra, Table};

use super::links::Target;
use super::{OpenReport, Report, compare, extras, summary, tables};
use crate::browser::find;
use crate::router::Router;
use crate::timeline::{Change, Timeline, TimelineState};
use crate::ui::{aria, move_focus};

/// What a tab shows.
#[derive(Clone, Copy, PartialEq)]
enum View {
    Tab(Tab),
    Extra(Extra),
}

impl View {
    /// Its name in URLs, its title, and the way to it.
    fn about(self) -> (&'static str, &'static str, Target) {
        match self {
            View::Tab(tab) => (tab.name(), title(tab), Target::Tab(tab)),
            View::Extra(extra) => (extra.name(), extra.title(), Target::Extra(extra, None)),
        }
    }

    fn name(self) -> &'static str {
        self.about().0
    }
}

fn title(tab: Tab) -> &'static str {
    match tab {
        Tab::Summary => "Summary",
        Tab::Compare => "Compare",
        Tab::Timeline => "Timeline",
        Tab::Ranges => "Ranges",
        Tab::Kernels => "Kernels",
        Tab::Memory => "Memory",
        Tab::Mpi => "MPI",
        Tab::Api => "API",
        Tab::Cpu => "CPU",
        Tab::Ranks => "Ranks",
        Tab::History => "History",
    }
}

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
    let mut present: Vec<View> = present.into_iter().map(View::Tab).collect();
    let before_history = present.len() - usize::from(history.is_some());
    present.splice(before_history..before_history, OpenReport::get().run.extras.iter().copied().map(View::Extra));
    let current = router.memo({
        let present = present.clone();
        move |route| {
            let wanted = route.get("tab").and_then(Extra::from_name).map(View::Extra);
            let wanted = wanted.or(route.tab().or(route.row().map(|row| Tab::of(row.table))).map(View::Tab));
            wanted.filter(|tab| present.contains(tab)).unwrap_or(View::Tab(Tab::Summary))
        }
    });

    let button = |&tab: &View| {
        let select = move |_| {
            if current.get_untracked() != tab {
                router.push(|route| tab.about().2.apply(route));
            }
        };
        view! {
            <button
                role="tab"
                id=format!("tab-{}", tab.name())
                aria-controls="panel"
                aria-selected=move || aria(current.get() == tab)
                tabindex=move || if current.get() == tab { 0 } else { -1 }
                data-search=searched.map(View::Tab) == Some(tab)
                on:click=select
            >
                {tab.about().1}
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
            View::Tab(Tab::Summary) => summary::view(),
            View::Tab(Tab::Compare) => compare::view(),
            View::Tab(Tab::Timeline) => timeline_view(),
            View::Tab(Tab::History) => view! { <div class="page">{history.as_ref().map(ViewFn::run)}</div> }.into_any(),
            View::Tab(tab) => tables::view(tab),
            View::Extra(extra) => extras::view(extra),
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
    let facts = report.facts;
    let path = Signal::derive(move || facts.read().flow.path.as_ref().map_or(Vec::new(), |path| path.legs.clone()));
    view! { <div class="fills"><Timeline run=report.run.clone() state on_change summary path /></div> }.into_any()
}
