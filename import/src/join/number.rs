//! Which processes are ranks, and their numbers.

use std::collections::BTreeSet;
use std::path::Path;

use warplens_profile::{Diagnostics, Rank, RankSource};

use super::{Trace, paths};
use crate::workers::RankEvidence;

/// A process that is a rank, with the rank that it has so far.
struct Worker {
    trace: usize,
    part: usize,
    rank: Option<Rank>,
}

/// Gives each worker a rank of its own: from the trace, else the launcher, else the path, else the order.
pub fn assign(traces: &mut [Trace], launcher: Option<u32>, diagnostics: &mut Diagnostics) {
    let mut all = Vec::new();
    for (trace, parts) in traces.iter().map(|trace| &trace.parts).enumerate() {
        // A .wlp file's place in an earlier order says nothing about this one.
        let rank = |part: usize| parts[part].process.rank.filter(|rank| rank.source != RankSource::Order);
        let all_evidence: Vec<RankEvidence> = parts.iter().map(|part| part.evidence.clone()).collect();
        all.extend(RankEvidence::workers(&all_evidence).into_iter().map(|part| Worker {
            trace,
            part,
            rank: rank(part),
        }));
    }
    if let [only] = &mut all[..] {
        only.rank = only.rank.or(launcher.map(|number| Rank { number, source: RankSource::Launcher }));
    }

    // Workers of one file have the same path, so they get no ranks from it.
    let worker_paths: Vec<&Path> = all.iter().map(|worker| traces[worker.trace].path.as_path()).collect();
    let from_paths = paths::ranks(&worker_paths);
    let by_path = |index: usize| Some(Rank { number: from_paths.as_ref()?[index], source: RankSource::Path });
    all.iter_mut().enumerate().for_each(|(index, worker)| worker.rank = worker.rank.or(by_path(index)));
    if !paths::are_distinct(&numbers(&all)) {
        diagnostics.note("several traces have the same rank, so ranks were numbered anew: are they all of one run?");
        all.iter_mut().enumerate().for_each(|(index, worker)| worker.rank = by_path(index));
    }

    // Profilers that write a file for each process write one for a helper too.
    // A number in a helper's file name is its process id, which lies far outside the ranks.
    let count = all.len() as u32;
    let is_sure = |worker: &Worker| {
        worker.rank.is_some_and(|rank| rank.source != RankSource::Path || rank.number < count)
            || traces[worker.trace].parts[worker.part].evidence.is_sure()
    };
    if all.iter().any(is_sure) {
        all.retain(is_sure);
    }

    let taken: BTreeSet<u32> = numbers(&all).into_iter().collect();
    let mut free =
        (0..).filter(|number| !taken.contains(number)).map(|number| Rank { number, source: RankSource::Order });
    for worker in all {
        traces[worker.trace].parts[worker.part].process.rank = worker.rank.or_else(|| free.next());
    }
}

fn numbers(workers: &[Worker]) -> Vec<u32> {
    workers.iter().filter_map(|worker| Some(worker.rank?.number)).collect()
}
