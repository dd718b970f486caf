//! The way from a row to its line in the repository, and to the change that touched it.

use leptos::prelude::*;
use warplens_analysis::RowRef;
use warplens_analysis::source::{Hunk, Repository, Source, is_web_address};
use warplens_verdict::ComparedRow;

use super::OpenReport;

pub fn of_row(row: RowRef) -> AnyView {
    let report = OpenReport::get();
    let view = move || {
        let sources = &report.loaded().sources;
        Some(line(sources.of(row)?, sources.repository.as_ref(), None))
    };
    view.into_any()
}

pub fn of_change(row: &ComparedRow) -> Option<AnyView> {
    in_comparison(row.source.as_ref(), row.hunk.as_ref())
}

pub fn in_comparison(source: Option<&Source>, hunk: Option<&Hunk>) -> Option<AnyView> {
    Some(line(source?, OpenReport::get().comparison.as_ref()?.repository.as_ref(), hunk))
}

fn line(source: &Source, repository: Option<&Repository>, hunk: Option<&Hunk>) -> AnyView {
    let link = |text: String, url: Option<String>| match url.filter(|url| is_web_address(url)) {
        Some(url) => view! { <a href=url target="_blank" rel="noreferrer">{text}</a> }.into_any(),
        None => view! { <span>{text}</span> }.into_any(),
    };
    let place = link(format!("{}:{}", source.file, source.line), source.url(repository));
    let change = hunk.map(|hunk| link(format!("changed at line {}", hunk.first_line), hunk.url.clone()));
    view! { <p class="source"><code>{place}</code> {change}</p> }.into_any()
}
