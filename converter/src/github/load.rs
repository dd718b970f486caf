//! Reads the job's cases, or those that a fork handed over.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::api::Api;
use super::event::Event;
use super::inputs::{self, Inputs};
use super::{accept, fork, review};
use crate::Run;
use crate::candidate::Candidate;
use crate::measure::kept;
use crate::site::{Labels, Merges, Publication};
use crate::source::Checkout;

/// Gives the names of the cases that cannot be read too.
pub fn all(
    api: &Api,
    inputs: &Inputs,
    event: &Event,
    uploads: Option<&Path>,
    errors: &mut Vec<anyhow::Error>,
) -> Result<(Vec<Publication>, Vec<String>)> {
    let mut labels = Labels {
        commit: event.commit.clone(),
        parent: event.parent.clone().filter(|_| event.pr.is_none()),
        follows_gap: event.follows_gap,
        time: event.time,
        branch: event.branch.clone(),
        pr: event.pr,
        case: Labels::DEFAULT_CASE.to_owned(),
        base_branch: inputs.base_branch.as_ref().unwrap_or(&event.base_branch).clone(),
    };
    labels.check()?;
    // The second stage has the default branch checked out, and not the fork's code.
    let checkout = Checkout::open(inputs.source.as_deref(), Some(&event.repository_url), Some(&event.commit))?;
    let checkout = checkout.filter(|_| uploads.is_none()).map(Rc::new);
    checkout.iter().for_each(|checkout| labels.complete_from(checkout));
    // An event's base can be older than the commit that the pull request was merged with.
    labels.parent = labels.parent.or(event.parent.clone());

    let cases = match uploads {
        Some(uploads) => {
            ensure!(event.pr.is_some(), "uploaded profiles are taken from pull requests only");
            fork::receive(uploads, &labels, &inputs.settings, &event.repository_url)?
        }
        None => {
            let read =
                |case: &String| read_own(Labels { case: case.clone(), ..labels.clone() }, inputs, checkout.as_deref());
            inputs.cases.iter().map(|case| (Some(case.clone()), read(case))).collect()
        }
    };
    let (mut publications, mut failed_cases) = (Vec::new(), Vec::new());
    for (case, read) in cases {
        match read {
            Ok(publication) => publications.push(publication),
            Err(error) => {
                errors.push(error);
                failed_cases.extend(case);
            }
        }
    }
    let merges = Merges { numbers: Vec::new(), checkout: checkout.clone(), forge: accept::asker(api, event, inputs) };
    for Publication { candidate, baselines, merges: own, .. } in &mut publications {
        if inputs.no_source {
            baselines
                .iter_mut()
                .chain(&mut candidate.repeats)
                .chain([&mut candidate.run])
                .for_each(Run::forget_sources);
        }
        candidate.changes = review::changes(api, event, &candidate.run.summary.sources, checkout.as_deref());
        own.clone_from(&merges);
    }
    Ok((publications, failed_cases))
}

fn read_own(labels: Labels, inputs: &Inputs, checkout: Option<&Checkout>) -> Result<Publication> {
    labels.check()?;
    let (settings, paths) = (inputs.settings.clone(), |name| inputs::paths(name, &labels.case));
    let load_each = |name| paths(name)?.iter().map(|ranks| Run::load(ranks, &settings)).collect::<Result<_>>();
    let mut logs = paths("build-log")?.concat();
    let (mut candidate, baselines) = match paths("rounds")?.concat().first() {
        Some(folder) => kept::load(folder, &settings)?,
        None => {
            let traces = Some(paths("traces")?.concat()).filter(|traces| !traces.is_empty());
            let first = Run::load(&traces.unwrap_or_else(|| std::mem::take(&mut logs)), &settings)?;
            (Candidate::of_recordings(first, load_each("repeats")?), load_each("baselines")?)
        }
    };
    candidate.run.add_counters(&paths("counters")?.concat())?;
    candidate.run.add_build_logs(&logs)?;
    candidate.add_metrics(&inputs::metrics(&labels.case)?);
    candidate.run.add_context(&inputs::context(&labels.case)?);
    checkout.iter().for_each(|checkout| candidate.run.locate(checkout));
    Ok(Publication { labels, candidate, baselines, merges: Merges::default(), settings })
}
