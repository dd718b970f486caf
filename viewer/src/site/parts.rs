//! Small views that several of the site's pages show.

use leptos::prelude::*;
use warplens_analysis::source::Repository;
use warplens_present::units;
use warplens_site::{Entry, Figure, Index, Processor, short_commit};
use warplens_verdict::Verdict;

use super::Page;
use super::fetch::Paged;
use crate::ui::{TopBar, badge, muted, sentence};

/// A page of the site. `links` go in the header.
pub fn frame(title: String, links: impl IntoAny, body: AnyView) -> AnyView {
    document().set_title(&format!("{title} · warplens"));
    let links = navigation(links);
    view! {
        <TopBar><h1 class="clip">{title}</h1>{links}</TopBar>
        <main class="page site">{body}</main>
    }
    .into_any()
}

pub fn navigation(links: impl IntoAny) -> AnyView {
    view! { <nav class="site-links" aria-label="Site">{links.into_any()}</nav> }.into_any()
}

pub fn link(href: String, text: impl Into<String>) -> AnyView {
    view! { <a href=href>{text.into()}</a> }.into_any()
}

pub fn all_runs() -> AnyView {
    link(Page::Runs.href(), "All runs")
}

pub fn commit(commit: &str) -> AnyView {
    view! { <a class="commit" href=Page::Commit(commit.to_owned()).href()>{short_commit(commit).to_owned()}</a> }
        .into_any()
}

/// The pull request and the branch, each as a link to its runs.
pub fn origin(entry: &Entry) -> AnyView {
    let filtered = |key: &str, value: String, text: String| {
        let mut route = Page::Runs.route();
        route.set(key, Some(value));
        link(route.fragment(), text)
    };
    let pr = entry.pr.map(|pr| filtered("pr", pr.to_string(), format!("#{pr}")));
    (pr, filtered("branch", entry.branch.clone(), entry.branch.clone())).into_any()
}

/// A link to a page of the repository, if the site knows where that is.
pub fn in_repository(index: &Index, path: impl Fn(&Repository) -> String, text: &str) -> Option<AnyView> {
    let repository = Repository { url: index.repository_url.clone()?, commit: String::new() };
    Some(link(repository.page(&path(&repository))?.trim_end_matches("-/").to_owned(), text))
}

/// Whether `entry` was run again. `runs` are of one commit, as they were published.
pub fn is_superseded(entry: &Entry, runs: &[&Entry]) -> bool {
    let place = |wanted: &Entry| runs.iter().position(|run| run.id == wanted.id);
    place(entry) < place(entry.current(runs))
}

/// `2026-03-14 09:26`, in UTC.
pub fn date(seconds: u64) -> String {
    // Later dates make JavaScript throw, or have more digits.
    let milliseconds = seconds.min(250_000_000_000) as f64 * 1000.0;
    String::from(js_sys::Date::new(&milliseconds.into()).to_iso_string())[..16].replace('T', " ")
}

/// `columns` are titles and classes.
pub fn table(columns: &[(&str, &'static str)], bodies: impl IntoAny) -> AnyView {
    let head = |&(title, class): &(&str, &'static str)| view! { <th scope="col" class=class>{title.to_owned()}</th> };
    let (head, bodies) = (columns.iter().map(head).collect_view(), bodies.into_any());
    view! { <div class="table-scroll"><table class="table"><thead><tr>{head}</tr></thead>{bodies}</table></div> }
        .into_any()
}

pub const RUN_COLUMNS: [(&str, &str); 5] = [
    ("Case", ""),
    ("Hardware", "wide-only"),
    ("Verdict", ""),
    ("Time per step", "number"),
    ("GPU time", "number wide-only"),
];

/// The cells under [`RUN_COLUMNS`].
pub fn run_cells(index: &Index, entry: &Entry, is_superseded: bool) -> AnyView {
    let note = |is_so: bool, text: &'static str| is_so.then(|| view! { <span class="run-note muted">{text}</span> });
    view! {
        <td class="case">
            {link(Page::Run(entry.id.to_string()).href(), entry.case.clone())} {note(is_superseded, "superseded")}
            {(entry.hardware.ranks > 1).then(|| view! { <span class="narrow-only run-note muted">{units::plural(entry.hardware.ranks.into(), "rank")}</span> })}
        </td>
        <td class="wide-only muted small">{entry.hardware.to_string()}</td>
        <td class="unbroken">
            {if entry.hardware.processor == Processor::None { muted("only compiled") } else { verdict(entry.verdict) }}
            {note(entry.breaks_budget, "budgets not kept")} {note(index.accepted.contains(&entry.id), "accepted")}
            <span class="top-row wide-only muted">{entry.top_row.clone()}</span>
        </td>
        <td class="number">{figure(entry.step)} {note(entry.is_per_run && entry.step.is_some(), "in all")}</td>
        <td class="number wide-only">{figure(entry.gpu)}</td>
    }
    .into_any()
}

pub fn verdict(verdict: Option<Verdict>) -> AnyView {
    verdict.map_or_else(|| muted("no baseline"), |verdict| badge(verdict.name()))
}

fn figure(figure: Option<Figure>) -> Option<AnyView> {
    let Figure { ns, change } = figure?;
    let change = change.map(|change| units::percent_change(change.into()));
    Some(view! { {units::duration(ns.into())} <span class="figure-change muted">{change}</span> }.into_any())
}

/// How many of `count` rows to show, and a button for the others.
pub fn first_rows(count: usize, at_first: usize, shows_all: RwSignal<bool>) -> (usize, Option<AnyView>) {
    let (limit, all) =
        (if shows_all.get() { count } else { at_first }, format!("Show all {}", units::count(count as u64)));
    let button =
        || view! { <button class="button older" on:click=move |_| shows_all.set(true)>{all}</button> }.into_any();
    (limit, (count > limit).then(button))
}

/// A button that reads further back, while `has_more`.
pub fn older_button(
    paged: Paged,
    has_more: impl Fn() -> bool + Send + 'static,
    show_more: impl Fn() + Copy + Send + 'static,
) -> AnyView {
    let button = move || {
        has_more().then(|| {
            let is_loading = move || paged.is_loading.get();
            view! {
                <button class="button older" disabled=is_loading on:click=move |_| show_more()>
                    "Show older runs"
                </button>
            }
        })
    };
    let failure =
        move || paged.failure.get().map(|failure| view! { <p class="notice" role="alert">{sentence(&failure)}</p> });
    (button, failure).into_any()
}
