//! Reads the processes of traces and `.wlp` files, and compresses those that memory has no room for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use rayon::prelude::*;
use warplens_import::{Sketch, Trace};
use warplens_profile::wlp::EncodedPart;
use warplens_profile::{LazyPart, Part, RankSource};

use super::{WlpFile, node_key};
use crate::progress::Task;
use crate::{allocator, host, output};

/// Beyond the first trace, parts stay decoded up to this many events in all.
const MAX_DECODED_EVENTS: u64 = 6_000_000;
/// So many `.wlp` files are decoded at once.
const FILES_AT_ONCE: usize = 4;

/// Counts the events that have been read.
#[derive(Default)]
struct Budget(AtomicU64);

impl Budget {
    /// Whether so many more events can stay decoded. The first can, since they have been in memory together already.
    fn admits(&self, events: u64) -> bool {
        let before = self.0.fetch_add(events, Ordering::Relaxed);
        before == 0 || before + events <= MAX_DECODED_EVENTS
    }

    fn put_away(&self, part: Part, encoded: EncodedPart) -> LazyPart {
        if self.admits(part.event_count()) { LazyPart::Both(part, encoded) } else { LazyPart::Encoded(encoded) }
    }
}

pub fn read(trace_paths: &[PathBuf], files: &[WlpFile], nsys: Option<&Path>) -> Result<Vec<Trace<Sketch>>> {
    let budget = Budget::default();
    let keep = |mut parts: Vec<Part>| {
        parts.iter_mut().for_each(|part| node_key::conceal(&mut part.process));
        let stay = budget.admits(parts.iter().map(Part::event_count).sum());
        let put_away = |part| if stay { LazyPart::Decoded(part) } else { LazyPart::Encoded(EncodedPart::new(&part)) };
        parts.into_par_iter().map(|part| Sketch::of(part, put_away)).collect()
    };
    let mut traces = match trace_paths {
        [] => Vec::new(),
        paths => warplens_import::read(paths, &host::with_nsys(nsys), &keep)?,
    };
    let sketch = |part: Part, encoded: EncodedPart| {
        (Claim::of(&encoded), Sketch::of(part, |part| budget.put_away(part, encoded)))
    };
    let (task, mut known) = (Task::counted("reading .wlp files", files.len() as u64), BTreeMap::new());
    for batch in files.chunks(FILES_AT_ONCE) {
        for (file, parts) in batch.par_iter().map(|file| (file, decode_each(file, sketch))).collect::<Vec<_>>() {
            let new = parts?.into_iter().filter(|(claim, _)| claim.is_new(&mut known, file.path()));
            let (path, diagnostics) = (file.path().to_owned(), file.head.diagnostics.clone());
            traces.push(Trace { path, parts: new.map(|(_, sketch)| sketch).collect(), diagnostics });
            task.advance(1);
        }
    }
    Ok(traces)
}

/// Where the parts of `.wlp` files do not all fit in memory, the few that do save little time, and take most of it.
pub fn all_or_none_at_hand(parts: Vec<LazyPart>) -> Vec<LazyPart> {
    if parts.iter().all(|part| part.at_hand().is_some()) {
        return parts;
    }
    let put_away = |part| if let LazyPart::Both(_, encoded) = part { LazyPart::Encoded(encoded) } else { part };
    let parts = parts.into_iter().map(put_away).collect();
    allocator::reuse_large_blocks();
    parts
}

/// The processes of one file, as they are.
pub fn of_file(file: &WlpFile) -> Result<Vec<LazyPart>> {
    let budget = Budget::default();
    decode_each(file, |part, encoded| budget.put_away(part, encoded))
}

/// A file may hold a whole run, so its parts are decoded one by one.
fn decode_each<T>(file: &WlpFile, keep: impl Fn(Part, EncodedPart) -> T) -> Result<Vec<T>> {
    let decode = |mut encoded: EncodedPart| {
        node_key::conceal(&mut encoded.entry.process);
        file.named(|| Ok(keep(encoded.decode()?, encoded)))
    };
    file.encoded_parts()?.into_iter().map(decode).collect()
}

/// Tells a part again: a folder may hold both the parts of a run and the file that they were merged into.
struct Claim {
    /// Its process id, and the checksum of its catalog, which holds those of all its events.
    identity: (u64, u32),
    /// `None` if it does not know its rank.
    rank: Option<u32>,
    title: String,
}

impl Claim {
    fn of(EncodedPart { entry, .. }: &EncodedPart) -> Claim {
        let rank = entry.process.rank.filter(|rank| rank.source != RankSource::Order).map(|rank| rank.number);
        Claim { identity: (entry.process.pid, entry.catalog.checksum), rank, title: entry.process.title() }
    }

    fn is_new(&self, known: &mut BTreeMap<(u64, u32), Vec<Option<u32>>>, path: &Path) -> bool {
        let twins = known.entry(self.identity).or_default();
        let is_new = twins.iter().all(|twin| twin.zip(self.rank).is_some_and(|(a, b)| a != b));
        twins.push(self.rank);
        if !is_new {
            output::warn(format!("passed over {} in {}: it was read already", self.title, path.display()));
        }
        is_new
    }
}
