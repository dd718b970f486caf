//! Finds the files that are one process, recorded in several windows of time.

use std::collections::BTreeMap;
use std::path::Path;

use warplens_profile::{Clock, RankSource, Window};

use super::{Trace, paths};

/// A process: the index of its trace, and its own there.
pub type Place = (usize, usize);

/// The windows of each such process, the earliest first, each with what puts its times on the clock of that.
pub fn find(traces: &[Trace]) -> Vec<Vec<(Place, i64)>> {
    let mut alike: BTreeMap<_, Vec<(Window, Place, i64)>> = BTreeMap::new();
    for (at, trace) in traces.iter().enumerate() {
        for (own, sketch) in trace.parts.iter().enumerate() {
            let process = &sketch.process;
            let Some(extent) = sketch.extent.filter(|_| process.pid != 0) else { continue };
            let rank = process.rank.filter(|rank| rank.source != RankSource::Order).map(|rank| rank.number);
            let epoch_ns = if let Clock::Wall { epoch_ns } = process.clock { epoch_ns } else { 0 };
            let key = (rank, process.pid, process.node, &process.tool, &process.program, trace.path.parent());
            let extent = extent.shifted(epoch_ns.saturating_sub(process.offset_ns));
            alike.entry(key).or_default().push((extent, (at, own), epoch_ns));
        }
    }
    let windows = alike.into_iter().filter(|(_, all)| all.len() > 1).filter_map(|((rank, ..), mut all)| {
        all.sort_by_key(|(extent, ..)| extent.start);
        // Ranks in containers share their ids. They run at once, or their files are numbered as ranks.
        let files: Vec<&Path> = all.iter().map(|&(_, (trace, _), _)| traces[trace].path.as_path()).collect();
        let is_one =
            all.is_sorted_by(|a, b| a.0.end <= b.0.start) && (rank.is_some() || paths::ranks(&files).is_none());
        is_one.then(|| all.iter().map(|&(_, place, epoch_ns)| (place, epoch_ns.saturating_sub(all[0].2))).collect())
    });
    windows.collect()
}
