//! What a pull request changes, and annotations on the changes whose rows moved.

use serde::Deserialize;
use warplens_analysis::source::Sources;
use warplens_present::{units, words};
use warplens_verdict::Comparison;

use super::api::{Api, patiently};
use super::event::Event;
use super::runner;
use crate::source::{Changes, Checkout, Review};

/// GitHub shows no more of one kind for a step.
const MAX_ANNOTATIONS: usize = 10;

#[derive(Deserialize)]
struct File {
    filename: String,
    /// `None` for a binary file or a very large change.
    patch: Option<String>,
}

/// GitHub is asked, because a job's checkout is shallow. `None` if that cannot tell.
pub fn changes(api: &Api, event: &Event, sources: &Sources, checkout: Option<&Checkout>) -> Option<Changes> {
    let pr = event.pr.filter(|_| !sources.rows.is_empty())?;
    // Without the text, the lines of a merge cannot be held against those of the pull request.
    if checkout.is_none() && sources.repository.as_ref()?.commit != event.commit {
        return None;
    }
    let files = patiently(|| api.get_all::<File>(&format!("repos/{}/pulls/{pr}/files?per_page=100", event.repository)));
    let warn = |failure: super::api::Failure| {
        runner::warning(format!("Changed routines are not marked: {}.", failure.needing("pull-requests: read")));
    };
    let mut changes = Changes::new(Review::PullRequest(pr));
    for File { filename, patch } in files.map_err(warn).ok()? {
        if let Some(patch) = patch.filter(|_| sources.rows.iter().any(|(_, source)| source.file == filename)) {
            let bytes = checkout.and_then(|checkout| std::fs::read(checkout.root().join(&filename)).ok());
            changes.add(&filename, &patch, bytes.as_deref().map(String::from_utf8_lossy).as_deref());
        }
    }
    Some(changes)
}

pub fn annotate(case: Option<&str>, comparison: &Comparison) {
    let rows = comparison.highlights().into_iter().filter(|_| comparison.is_measured());
    let changed = rows.filter_map(|row| Some((row, row.source.as_ref()?, row.hunk.as_ref()?)));
    for (row, source, hunk) in changed.take(MAX_ANNOTATIONS) {
        let (change, case) = (row.change, case.map(|case| format!(" in {case}")).unwrap_or_default());
        let ratio = change.ratio().map_or(change.verdict.name().to_owned(), units::percent_change);
        let (added, causes) = (
            units::duration_change(change.added_ns()),
            words::comparison::sentences(comparison, &row.causes).join(" "),
        );
        let message = format!("{}{case}: {ratio}, {added}{}. {causes}", row.title, words::suffix(comparison.per));
        let level = if change.added_ns() > 0.0 { "warning" } else { "notice" };
        runner::annotate_lines(level, &source.file, (hunk.first_line, hunk.last_line), message.trim_end());
    }
}
