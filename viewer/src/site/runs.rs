//! The site's first page: its runs by commit, and its histories.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_present::units;
use warplens_site::{Entry, Index, Series, verdict_rank};

use super::fetch::{self, Paged};
use super::parts::{self, RUN_COLUMNS};
use super::{Page, chart, place};
use crate::browser;
use crate::route::Route;
use crate::router::Router;
use crate::ui::{card, load, muted, when_loaded};

const COMMITS_AT_A_TIME: usize = 30;
/// The worst of a commit's runs. Its own page has all.
const RUNS_A_COMMIT: usize = 4;

#[derive(Clone, PartialEq)]
struct Filter {
    branch: Option<String>,
    pr: Option<u64>,
    case: Option<String>,
}

impl Filter {
    fn read(route: &Route) -> Filter {
        let text = |key| route.get(key).map(str::to_owned);
        Filter { branch: text("branch"), pr: route.parsed("pr"), case: text("case") }
    }

    fn admits(&self, entry: &Entry) -> bool {
        self.branch.as_ref().is_none_or(|branch| *branch == entry.branch)
            && self.pr.is_none_or(|pr| Some(pr) == entry.pr)
            && self.case.as_ref().is_none_or(|case| *case == entry.case)
    }

    /// The runs of each commit, the latest commit first.
    fn commits<'a>(&self, index: &Index, entries: &'a [Entry]) -> Vec<Vec<&'a Entry>> {
        index.by_commit(entries, |entry| self.admits(entry)).into_iter().rev().collect()
    }
}

pub fn page() -> AnyView {
    let index = load(fetch::index());
    let repository = move || {
        let index = index.get()?.ok()?;
        let name = index.repository_url.as_ref()?.trim_end_matches("/-").splitn(4, '/').last()?.to_owned();
        parts::in_repository(&index, |_| String::new(), &name)
    };
    parts::frame("Profiles".to_owned(), repository, when_loaded(index, "This site cannot be opened", content))
}

fn content(index: Arc<Index>) -> AnyView {
    let (paged, router, index) = (Paged::runs(&index), Router::get(), StoredValue::new(index));
    let filter = router.memo(Filter::read);
    // It is in the address, so that Back finds the list as long as it was.
    let limit = router.memo(|route| route.parsed("commits").unwrap_or(COMMITS_AT_A_TIME));
    Effect::new(move |_| {
        let (filter, wanted, index) = (filter.get(), limit.get().saturating_sub(COMMITS_AT_A_TIME), index.get_value());
        paged.read_until(move |entries| filter.commits(&index, entries).len() > wanted);
    });
    let known =
        Memo::new(move |_| paged.items.with(|entries| filter.get().commits(&index.read_value(), entries).len()));
    let show_more = move || {
        let shown = known.get_untracked().min(limit.get_untracked());
        router.replace(|route| route.set("commits", Some(shown + COMMITS_AT_A_TIME)));
        router.flush();
    };
    place::keep(paged.is_loading);
    let list = move || match known.get() {
        0 => view! { <p class="muted">{if paged.is_loading.get() { "Looking…" } else { "No run matches." }}</p> }
            .into_any(),
        _ => paged.items.with(|entries| {
            let index = index.read_value();
            let commits = filter.get().commits(&index, entries);
            parts::table(
                &RUN_COLUMNS,
                commits.iter().take(limit.get()).map(|runs| commit_rows(&index, runs)).collect_view(),
            )
        }),
    };
    let has_more = move || known.get() > limit.get() || paged.unread_pages.get() > 0;
    leptos::task::spawn_local(async {
        browser::painted().await;
        browser::mark("warplens:index");
    });
    let runs = card("Runs", filters(paged), (list, parts::older_button(paged, has_more, show_more)));
    view! { <div class="site-index">{runs}{histories(&index.read_value())}</div> }.into_any()
}

fn commit_rows(index: &Index, runs: &[&Entry]) -> AnyView {
    let (first, time) = (runs[0], runs[0].time);
    let mut worst_first: Vec<_> = runs.iter().map(|&entry| (parts::is_superseded(entry, runs), entry)).collect();
    worst_first.sort_by_key(|&(is_superseded, entry)| (is_superseded, verdict_rank(entry.verdict), &entry.case));
    let row = |(is_superseded, entry)| view! { <tr>{parts::run_cells(index, entry, is_superseded)}</tr> };
    let all = (runs.len() > RUNS_A_COMMIT).then(|| {
        let link = parts::link(Page::Commit(first.commit.clone()).href(), format!("All {} runs", runs.len()));
        view! { <tr><td colspan="5">{link}</td></tr> }
    });
    view! {
        <tbody class="commit-runs">
            <tr>
                <th scope="rowgroup" colspan="5">
                    <div>
                        {parts::commit(&first.commit)}
                        {parts::origin(first)}
                        <time class="muted" title="UTC">{parts::date(time)}</time>
                    </div>
                </th>
            </tr>
            {worst_first.into_iter().take(RUNS_A_COMMIT).map(row).collect_view()}
            {all}
        </tbody>
    }
    .into_any()
}

fn filters(paged: Paged) -> AnyView {
    let router = Router::get();
    let select = |key: &'static str, label: &'static str, all: &'static str, values: fn(&[Entry]) -> Vec<String>| {
        let chosen = router.memo(move |route| route.get(key).unwrap_or_default().to_owned());
        let options = move || {
            let (mut values, chosen) = (paged.items.with(|entries| values(entries)), chosen.get());
            if !chosen.is_empty() && !values.contains(&chosen) {
                values.push(chosen.clone());
            }
            let option = |value: String| {
                let (is_chosen, text) =
                    (value == chosen, if key == "pr" { format!("#{value}") } else { value.clone() });
                view! { <option value=value prop:selected=is_chosen>{text}</option> }
            };
            (
                view! { <option value="" prop:selected=chosen.is_empty()>{all}</option> },
                values.into_iter().map(option).collect_view(),
            )
        };
        let choose = move |event| {
            router.push(|route| {
                route.set(key, Some(event_target_value(&event)));
                route.set("commits", None::<usize>);
            });
        };
        // Older pages have other choices, but are too many to read before somebody wants one.
        let read_all = move || paged.read_until(|_| false);
        view! { <select class="field" aria-label=label on:change=choose on:focus=move |_| read_all() on:pointerenter=move |_| read_all()>{options}</select> }
    };
    fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
        names.collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }
    let pull_requests = |entries: &[Entry]| {
        let latest_first: BTreeSet<_> = entries.iter().filter_map(|entry| entry.pr.map(Reverse)).collect();
        latest_first.into_iter().map(|Reverse(pr)| pr.to_string()).collect()
    };
    view! {
        <div class="site-filters">
            {select("branch", "Branch", "All branches", |entries| distinct(entries.iter().map(|entry| &entry.branch)))}
            {select("pr", "Pull request", "All pull requests", pull_requests)}
            {select("case", "Case", "All cases", |entries| distinct(entries.iter().map(|entry| &entry.case)))}
        </div>
    }
    .into_any()
}

fn histories(index: &Index) -> Option<AnyView> {
    let item = |series: &Series| {
        let commits = index.by_commit(&index.runs.recent, |it| !it.is_broken && it.series().as_ref() == Some(series));
        let steps: Vec<f64> = commits.iter().filter_map(|runs| Some(runs.last()?.step?.ns.into())).collect();
        view! {
            <li>
                <div>
                    {parts::link(Page::History(series.id().to_string()).href(), series.case.clone())}
                    {muted(format!("{} · {}", series.hardware, series.branch))}
                </div>
                {chart::sparkline(&steps)}
                <span class="latest">{steps.last().map(|&ns| units::duration(ns))}</span>
            </li>
        }
    };
    let items: Vec<_> = index.series.iter().map(item).collect();
    (!items.is_empty())
        .then(|| card("History", muted("time per step, or in all"), view! { <ul class="histories">{items}</ul> }))
}
