//! One commit's cases, side by side.

use std::collections::BTreeMap;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_site::{Entry, Index, is_same_commit, short_commit};

use super::fetch::{self, Paged};
use super::parts::{self, RUN_COLUMNS};
use super::side_by_side;
use crate::ui::{Problem, card, load, muted, percent, when_loaded};

pub fn page(commit: String) -> AnyView {
    let title = format!("Commit {}", short_commit(&commit));
    let body = when_loaded(load(fetch::index()), "This site cannot be opened", move |index| content(index, &commit));
    parts::frame(title, parts::all_runs(), body)
}

fn content(index: Arc<Index>, commit: &str) -> AnyView {
    let paged = Paged::runs(&index);

    let commit = commit.to_owned();
    let is_of_commit = move |entry: &Entry| {
        is_same_commit(&entry.commit, &commit) || (commit.len() >= 7 && entry.commit.starts_with(&commit))
    };
    // A commit can be run again at any time.
    paged.read_until(|_| false);
    let view = move || {
        if paged.is_loading.get() {
            return view! { <p class="loading" role="status">"Loading…"</p> }.into_any();
        }
        let runs: Vec<Entry> =
            paged.items.with(|entries| entries.iter().filter(|entry| is_of_commit(entry)).cloned().collect());
        if runs.is_empty() {
            let detail =
                paged.failure.get().unwrap_or_else(|| "if its jobs have just finished, reload in a minute".to_owned());
            return view! { <Problem title="No run of this commit was found" detail /> }.into_any();
        }
        untrack(|| cases(&index, &runs))
    };
    view.into_any()
}

/// `runs` are as they were published. A commit can have run in a pull request, and then on a branch.
fn cases(index: &Index, runs: &[Entry]) -> AnyView {
    let published: Vec<&Entry> = runs.iter().collect();
    let origins: BTreeMap<_, &Entry> = runs.iter().map(|entry| ((entry.pr, &entry.branch), entry)).collect();
    let standing = runs.iter().filter(|entry| entry.current(&published).id == entry.id);
    let current: BTreeMap<_, &Entry> = standing.clone().map(|entry| ((&entry.case, &entry.hardware), entry)).collect();
    let longest = runs.iter().filter_map(|entry| entry.step).map(|step| step.ns).fold(0.0, f32::max);

    let row = |entry: &Entry| {
        let bar = entry
            .step
            .map(|step| view! { <span class="step-bar" style:width=percent((step.ns / longest).into())></span> });
        view! {
            <tr>
                {parts::run_cells(index, entry, parts::is_superseded(entry, &published))}
                <td class="wide-only bar-cell">{bar}</td>
                <td class="wide-only unbroken small">{muted(parts::date(entry.time))}</td>
            </tr>
        }
    };
    let group = |origin: &&Entry| {
        let mut own: Vec<&Entry> =
            runs.iter().rev().filter(|run| (run.pr, &run.branch) == (origin.pr, &origin.branch)).collect();
        own.sort_by_key(|&entry| (&entry.case, &entry.hardware));
        let pr = origin
            .pr
            .and_then(|pr| parts::in_repository(index, |it| it.pull_request_path(pr), "View the pull request"));
        view! {
            <tbody class="commit-runs">
                <tr><th scope="rowgroup" colspan="7"><div>{parts::origin(origin)} {pr}</div></th></tr>
                {own.into_iter().map(row).collect_view()}
            </tbody>
        }
    };
    let columns = [&RUN_COLUMNS[..], &[("Step, to scale", "wide-only"), ("Published (UTC)", "wide-only")]].concat();
    let commit = parts::in_repository(index, |_| format!("commit/{}", runs[0].commit), "View the commit");
    let cases = card("Cases", commit, parts::table(&columns, origins.values().map(group).collect_view()));
    (
        cases,
        super::sizes::studies(standing, origins.len() > 1),
        (current.len() > 1).then(|| side_by_side::view(current.into_values().cloned().collect())),
    )
        .into_any()
}
