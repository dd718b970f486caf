//! The page about one run: a header, tabs, and a view for each tab.

mod charted;
mod compare;
mod links;
mod open;
mod remarks;
mod sources;
mod summary;
mod tables;
mod tabs;

use std::sync::Arc;

use leptos::prelude::*;
use warplens_present::units;
use warplens_site::page;

use self::open::Report;
pub use self::open::{OpenReport, inflate};
use crate::files::Files;
use crate::ui::{TopBar, load, problem_page, with_code};

/// What a site adds to a report.
#[derive(Clone, Default)]
pub struct Extras {
    /// In the header.
    pub links: Option<ViewFn>,
    /// The History tab.
    pub history: Option<ViewFn>,
}

#[component]
pub fn ReportPage(report: page::Report, #[prop(optional)] extras: Extras) -> impl IntoView {
    once_open(Report::from_page(report), extras)
}

/// One file, or a baseline and a run.
#[component]
pub fn FilesPage(files: Vec<web_sys::File>, is_swapped: bool) -> impl IntoView {
    let chosen = Files::get();
    let swap = move || view! { <button class="link" on:click=move |_| chosen.swap()>"Swap"</button> };
    let extras = Extras { links: (files.len() == 2).then(|| swap.into()), history: None };
    once_open(Report::from_files(files, is_swapped), extras)
}

fn once_open(report: impl Future<Output = Result<Report, String>> + 'static, extras: Extras) -> AnyView {
    let report = load(async { report.await.map(Arc::new) });
    let current = move || match report.get() {
        Some(Ok(report)) => untrack(|| page(report, extras.clone())),
        Some(Err(detail)) => untrack(|| problem_page("This run cannot be opened", detail)),
        None => view! { <p class="loading" role="status">"Loading…"</p> }.into_any(),
    };
    current.into_any()
}

fn page(report: Arc<Report>, extras: Extras) -> AnyView {
    document().set_title(&format!("{} · warplens", report.title));
    provide_context(OpenReport::new(report.clone()));
    let warning = |text: &String| view! { <p class="notice" role="status">{with_code(text)}</p> };
    let (actions, notes) = remarks::views();
    let warnings = (report.warnings.iter().map(warning).collect_view(), notes).into_any();
    let (title, subject) = (report.title.clone(), subject(&report));
    view! {
        <TopBar actions>
            <h1 class="clip">{title}</h1>
            <span class="muted clip">{subject}</span>
            {extras.links.map(|links| links.run())}
        </TopBar>
        {tabs::tabs(warnings, extras.history)}
    }
    .into_any()
}

/// `NVIDIA H100 · 4 ranks · a1b2c3d against main`.
fn subject(report: &Report) -> String {
    let run = &report.headline().run;
    let ranks = (run.rank_count > 1).then(|| units::plural(run.rank_count.into(), "rank"));
    let parts: Vec<String> = run.gpus.iter().cloned().chain(ranks).chain(report.subtitle.clone()).collect();
    parts.join(" · ")
}
