//! Recognises a process that was already read in another format, where file names did not tell.

use warplens_profile::{Clock, Detail, Part, Window};

/// What stays the same when a process is written in another format.
pub struct Fingerprint {
    format: usize,
    pid: u64,
    /// `None` on an unknown clock, where equal times say nothing.
    extent: Option<Window>,
    /// The count and total time of its kernels or, without any, of all its events.
    work: (u64, u64),
}

impl Fingerprint {
    pub fn of(part: &Part, format: usize) -> Fingerprint {
        let (mut kernels, mut all) = ((0, 0), (0, 0));
        let add = |(count, total): (u64, u64), duration_ns| (count + 1, total.wrapping_add(duration_ns));
        for span in part.tracks.iter().flat_map(|track| track.spans.iter()) {
            all = add(all, span.duration_ns());
            if matches!(part.dictionary.detail(span.label), Detail::Kernel(_)) {
                kernels = add(kernels, span.duration_ns());
            }
        }
        let extent = part.extent().filter(|_| part.process.clock != Clock::Unknown);
        Fingerprint { format, pid: part.process.pid, extent, work: if kernels.0 > 0 { kernels } else { all } }
    }

    /// Files of one format are never the same process: ranks in containers share ids, and may do equal work.
    pub fn is_same_process(&self, other: &Fingerprint) -> bool {
        let at_once = self.extent.zip(other.extent).is_some_and(|(a, b)| a.touches(b));
        self.format != other.format
            && ((self.pid == other.pid && at_once) || (self.work == other.work && self.work.1 > 0))
    }
}

/// The trace that holds just the processes of several others of its format, as the `merged.proto` of rocprof-sys does.
pub fn joined(traces: &[&[Fingerprint]]) -> Option<usize> {
    let (largest, own) = traces.iter().enumerate().max_by_key(|(_, trace)| trace.len())?;
    let is_twin = |a: &Fingerprint, b: &Fingerprint| (a.format, a.pid, a.work) == (b.format, b.pid, b.work);
    let others = || traces.iter().enumerate().filter(|&(at, trace)| at != largest && trace.len() < own.len());
    let is_elsewhere = |part: &Fingerprint| others().flat_map(|(_, trace)| *trace).any(|other| is_twin(part, other));
    (own.len() > 1 && own.iter().all(is_elsewhere)).then_some(largest)
}
