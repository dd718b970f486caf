//! Joins traces and `.wlp` files into one profile.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use warplens_profile::wlp::EncodedPart;
use warplens_profile::{Diagnostics, Part, Profile, RankSource};

use super::WlpFile;
use crate::import::Trace;
use crate::progress::Task;
use crate::{output, ranks};

/// One profile in the order of ranks, and the bytes of the parts that came from `files`.
pub fn join(
    mut traces: Vec<Trace>,
    files: &[WlpFile],
    launcher_rank: Option<u32>,
) -> Result<(Profile, Vec<Option<EncodedPart>>)> {
    let mut encoded = vec![None; traces.iter().map(|trace| trace.profile.parts.len()).sum()];
    let mut known = Claims::new();
    let task = Task::counted("reading .wlp files", files.len() as u64);
    let events: Vec<_> = files.par_iter().map(|file| file.events().inspect(|_| task.advance(1))).collect();
    drop(task);
    for (file, events) in files.iter().zip(events) {
        let (mut profile, parts) = events?;
        let both = std::mem::take(&mut profile.parts).into_iter().zip(parts);
        for (part, bytes) in both.filter(|(part, bytes)| is_new(&mut known, part, bytes, file.path())) {
            profile.parts.push(part);
            encoded.push(Some(bytes));
        }
        traces.push(Trace { path: file.path().to_owned(), profile });
    }

    let mut diagnostics = Diagnostics::default();
    traces.iter().for_each(|trace| diagnostics.absorb(&trace.profile.diagnostics));
    ranks::relate(&mut traces, launcher_rank, &mut diagnostics);
    let mut parts: Vec<_> = traces.into_iter().flat_map(|trace| trace.profile.parts).zip(encoded).collect();
    parts.sort_by_key(|(part, _)| ranks::position(&part.process));
    let (parts, encoded) = parts.into_iter().unzip();
    Ok((Profile { parts, diagnostics }, encoded))
}

/// The ranks that parts with equal process ids and events have claimed. `None` is a part that does not know its rank.
type Claims = BTreeMap<(u64, u32), Vec<Option<u32>>>;

/// A folder may hold both the parts of a run and the file that they were merged into.
fn is_new(known: &mut Claims, part: &Part, encoded: &EncodedPart, path: &Path) -> bool {
    let rank = part.process.rank.filter(|rank| rank.source != RankSource::Order).map(|rank| rank.number);
    // The catalog holds the checksums of all the part's events.
    let twins = known.entry((part.process.pid, encoded.entry.catalog.checksum)).or_default();
    let is_new = twins.iter().all(|twin| twin.zip(rank).is_some_and(|(a, b)| a != b));
    twins.push(rank);
    if !is_new {
        output::warn(format!("passed over {} in {}: it was read already", part.process.title(), path.display()));
    }
    is_new
}
