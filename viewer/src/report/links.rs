//! Links from one view of a report to another. They are real links, so they open in a new tab too.

use leptos::prelude::*;
use warplens_analysis::{Row, RowRef, Table};
use warplens_present::link::Tab;
use warplens_profile::Window;

use super::OpenReport;
use crate::browser;
use crate::route::Route;
use crate::router::Router;
use crate::timeline::{self, TimelineState};
use crate::ui::Icon;

/// The keys that mean something in one tab only. The timeline's keys and `scope` outlive a change of tab.
const TAB_KEYS: [&str; 7] = ["table", "of", "row", "q", "sort", "shut", "zoom"];

#[derive(Clone)]
pub enum Target {
    Tab(Tab),
    /// A kernel, open among the counters.
    Counters(RowRef),
    /// A kernel, marked on the roofline.
    Roofline(RowRef),
    /// A table, searched for some text.
    Table(Table, String),
    /// A row, open in its table.
    Row(RowRef),
    /// A row, open in the comparison.
    Change(RowRef),
    Timeline(TimelineState),
}

impl Target {
    pub fn apply(&self, route: &mut Route) {
        TAB_KEYS.into_iter().for_each(|key| route.remove(key));
        let mut to_table = |table: Table| {
            // The link came from figures that no selection restricts.
            timeline::clear_stretch(route);
            route.set_tab(Tab::of(table));
        };
        match self {
            Target::Tab(tab) => route.set_tab(*tab),
            Target::Counters(row) => {
                route.set_tab(Tab::Counters);
                route.set_row(Some(*row));
            }
            Target::Roofline(row) => {
                route.set_tab(Tab::Counters);
                route.set("of", Some(row.id));
            }
            Target::Table(table, search) => {
                to_table(*table);
                route.set("table", Some(table.name()));
                route.set("q", Some(search));
            }
            Target::Row(row) => {
                to_table(row.table);
                route.set_row(Some(*row));
            }
            Target::Change(row) => {
                route.set_tab(Tab::Compare);
                route.set_row(Some(*row));
            }
            Target::Timeline(state) => {
                route.set_tab(Tab::Timeline);
                state.clone().keeping_choices_of(route).write(route);
            }
        }
    }

    pub fn href(self) -> impl Fn() -> String + Send {
        let router = Router::get();
        move || router.href(|route| self.apply(route))
    }

    pub fn link(self, class: &'static str, content: impl IntoAny) -> AnyView {
        fn build(target: Target, class: &'static str, content: AnyView) -> AnyView {
            // The link is about to go. The panel holds the keyboard's place until a table takes it.
            let hand_over = |_| _ = browser::find("#panel").inspect(browser::focus_in_place);
            view! { <a class=class href=target.href() on:click=hand_over>{content}</a> }.into_any()
        }
        build(self, class, content.into_any())
    }
}

/// A button that shows `state`, or nothing if the file has no events around `subject`.
pub fn timeline_button(subject: Window, state: TimelineState) -> Option<AnyView> {
    let content = || (Icon::Timeline.view(), view! { <span>"Show in timeline"</span> });
    OpenReport::get().keeps(subject).then(|| Target::Timeline(state).link("button small", content()))
}

/// A button that highlights a row's events, and selects the slowest.
pub fn row_in_timeline(table: Table, row: &Row) -> Option<AnyView> {
    let report = OpenReport::get();
    let slowest: Vec<_> = row.slowest.iter().copied().filter(|event| report.keeps(event.window)).collect();
    // An excerpt may hold none of the slowest, and is still worth searching.
    let subject = slowest.first().or(row.slowest.first())?.window;
    let subject = report.run.head.excerpt.unwrap_or(subject);
    timeline_button(subject, TimelineState::for_row(table, &Row { slowest, ..row.clone() }))
}
