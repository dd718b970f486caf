//! The site's first page: its runs by commit, and its histories.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::site::{Entry, Index, Series, verdict_rank};
use warplens_analysis::units;

use super::fetch::{self, Paged};
use super::parts::{self, RUN_COLUMNS};
use super::{Page, chart};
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

    /// The runs of each commit, the latest commit first and its worst run first.
    fn commits<'a>(&self, entries: &'a [Entry]) -> Vec<Vec<&'a Entry>> {
        let (mut commits, mut places) = (Vec::<Vec<&Entry>>::new(), HashMap::new());
        for entry in entries.iter().rev().filter(|entry| self.admits(entry)) {
            let place = *places.entry((&entry.commit, &entry.branch, entry.pr)).or_insert_with(|| {
                commits.push(Vec::new());
                commits.len() - 1
            });
            commits[place].push(entry);
        }
        commits.iter_mut().for_each(|runs| runs.sort_by_key(|&entry| (verdict_rank(entry.verdict), &entry.case)));
        commits
    }
}

pub fn page() -> AnyView {
    let index = load(fetch::index());
    let repository = move || {
        let index = index.get()?.ok()?;
        let name = index.repository_url.as_ref()?.splitn(4, '/').last()?.to_owned();
        parts::in_repository(&index, "", &name)
    };
    parts::frame("Profiles".to_owned(), repository, when_loaded(index, "This site cannot be opened", content))
}

fn content(index: Arc<Index>) -> AnyView {
    let (paged, filter) = (Paged::runs(&index), Router::get().memo(Filter::read));
    let limit = RwSignal::new(COMMITS_AT_A_TIME);
    let read_commits = move |count: usize| {
        let filter = filter.get_untracked();
        paged.read_until(move |entries| filter.commits(entries).len() >= count);
    };
    Effect::new(move |_| {
        filter.track();
        limit.set(COMMITS_AT_A_TIME);
        read_commits(1);
    });
    let known = Memo::new(move |_| paged.items.with(|entries| filter.get().commits(entries).len()));
    let show_more = move || {
        let shown = known.get_untracked().min(limit.get_untracked());
        limit.set(shown + COMMITS_AT_A_TIME);
        read_commits(shown + 1);
    };
    let list = move || match known.get() {
        0 => view! { <p class="muted">{if paged.is_loading.get() { "Looking…" } else { "No run matches." }}</p> }
            .into_any(),
        _ => paged.items.with(|entries| {
            let commits = filter.get().commits(entries);
            parts::table(&RUN_COLUMNS, commits.iter().take(limit.get()).map(|runs| commit_rows(runs)).collect_view())
        }),
    };
    let has_more = move || known.get() > limit.get() || paged.unread_pages.get() > 0;
    leptos::task::spawn_local(async {
        browser::painted().await;
        browser::mark("warplens:index");
    });
    let runs = card("Runs", filters(paged), (list, parts::older_button(paged, has_more, show_more)));
    view! { <div class="site-index">{runs}{histories(&index)}</div> }.into_any()
}

fn commit_rows(runs: &[&Entry]) -> AnyView {
    let (first, time) = (runs[0], runs.iter().map(|entry| entry.time).max().unwrap_or_default());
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
            {runs.iter().take(RUNS_A_COMMIT).map(|entry| view! { <tr>{parts::run_cells(entry)}</tr> }).collect_view()}
            {all}
        </tbody>
    }
    .into_any()
}

fn filters(paged: Paged<Entry>) -> AnyView {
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
        let choose = move |event| router.push(|route| route.set(key, Some(event_target_value(&event))));
        view! { <select class="field" aria-label=label on:change=choose>{options}</select> }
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
        let runs = index.runs.recent.iter().filter(|entry| entry.series().as_ref() == Some(series));
        let steps: Vec<f64> = runs.filter_map(|entry| Some(entry.step?.ns.into())).collect();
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
    (!items.is_empty()).then(|| card("History", muted("a step"), view! { <ul class="histories">{items}</ul> }))
}
