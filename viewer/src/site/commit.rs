//! One commit's cases, side by side.

use std::collections::HashSet;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::site::{Entry, Index, short_commit};

use super::fetch::{self, Paged};
use super::parts::{self, RUN_COLUMNS};
use super::side_by_side;
use crate::ui::{Problem, card, load, muted, percent, when_loaded};

/// The jobs of a commit finish near each other. This many runs without it end the search for more.
const QUIET_RUNS: usize = 100;

pub fn page(commit: String) -> AnyView {
    let title = format!("Commit {}", short_commit(&commit));
    let body = when_loaded(load(fetch::index()), "This site cannot be opened", move |index| content(index, &commit));
    parts::frame(title, parts::all_runs(), body)
}

fn content(index: Arc<Index>, commit: &str) -> AnyView {
    let paged = Paged::runs(&index);

    let commit = commit.to_owned();
    let is_of_commit = move |entry: &Entry| entry.commit == commit || short_commit(&entry.commit) == commit;
    paged.read_until({
        let is_of_commit = is_of_commit.clone();
        move |entries| entries.iter().position(&is_of_commit).is_some_and(|first| first >= QUIET_RUNS)
    });
    let view = move || {
        if paged.is_loading.get() {
            return view! { <p class="loading" role="status">"Loading…"</p> }.into_any();
        }
        let runs: Vec<Entry> =
            paged.items.with(|entries| entries.iter().rev().filter(|entry| is_of_commit(entry)).cloned().collect());
        if runs.is_empty() {
            let detail =
                paged.failure.get().unwrap_or_else(|| "if its jobs have just finished, reload in a minute".to_owned());
            return view! { <Problem title="No run of this commit was found" detail /> }.into_any();
        }
        untrack(|| cases(&index, runs))
    };
    view.into_any()
}

/// `runs` are the latest first.
fn cases(index: &Index, mut runs: Vec<Entry>) -> AnyView {
    let latest = runs[0].clone();
    runs.sort_by(|a, b| (&a.case, &a.hardware).cmp(&(&b.case, &b.hardware)));
    let longest = runs.iter().filter_map(|entry| entry.step).map(|step| step.ns).fold(0.0, f32::max);

    let (mut seen, mut current) = (HashSet::new(), Vec::new());
    let mut row = |entry: &Entry| {
        let is_latest = seen.insert((entry.case.clone(), entry.hardware.clone()));
        current.extend(is_latest.then(|| entry.clone()));
        let published = parts::date(entry.time) + if is_latest { "" } else { " (earlier run)" };
        let bar = entry
            .step
            .map(|step| view! { <span class="step-bar" style:width=percent((step.ns / longest).into())></span> });
        view! {
            <tr>
                {parts::run_cells(entry)}
                <td class="wide-only bar-cell">{bar}</td>
                <td class="wide-only unbroken small">{muted(published)}</td>
            </tr>
        }
    };
    let rows = view! { <tbody>{runs.iter().map(&mut row).collect_view()}</tbody> };
    let columns = [&RUN_COLUMNS[..], &[("Step, to scale", "wide-only"), ("Published (UTC)", "wide-only")]].concat();
    let about = view! {
        <div class="site-links">
            {parts::origin(&latest)}
            {parts::in_repository(index, &format!("commit/{}", latest.commit), "View the commit")}
            {latest.pr.and_then(|pr| parts::in_repository(index, &format!("pull/{pr}"), "View the pull request"))}
        </div>
    };
    let cases = card("Cases", about, parts::table(&columns, rows));
    (cases, (current.len() > 1).then(|| side_by_side::view(current))).into_any()
}
