//! The run against its baselines: the verdict, what each row added, the tree, and a step of each.

mod aligned;
mod details;
mod exact;
mod rows;
mod steps;
mod tree;
mod verdict;

use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_present::words;

pub use self::exact::view as exact_changes;
pub use self::verdict::{highlights, verdict};
use super::OpenReport;
use crate::run::Run;
use crate::ui::{Loading, bullets, load};

/// The reference baseline's own file, which has what the comparison leaves out: distributions and events.
#[derive(Clone)]
struct Baseline {
    run: Run,
    summary: Arc<Summary>,
}

pub fn view() -> AnyView {
    let report = OpenReport::get();
    let Some(comparison) = &report.comparison else { return ().into_any() };
    let source = report.baseline.clone();
    let baseline: Loading<Baseline> = load(async move {
        let source = source.ok_or("this report does not hold the baseline's own file")?;
        let run = Run::open(source).await.map_err(|error| error.to_string())?;
        let summary = Arc::new(run.summary().await.map_err(|error| error.to_string())?);
        Ok(Baseline { run, summary })
    });
    view! {
        <div class="page">
            {verdict(comparison, bullets([words::comparison::method(comparison)].into_iter().chain(words::comparison::notes(comparison)).collect::<Vec<_>>()))}
            {rows::view(comparison, baseline)}
            {exact::view(comparison)}
            {tree::view(comparison)}
            {steps::view(baseline)}
        </div>
    }
    .into_any()
}
