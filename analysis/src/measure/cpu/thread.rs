//! Follows one rank's main thread through its steps.

use std::collections::BTreeMap;

use itertools::Itertools;
use warplens_profile::{Counter, Detail, Owner, Span, TrackKind, Window};

use super::clock::Clock;
use super::places::Places;
use super::{Certainty, CpuSums, CpuUse, Spent};
use crate::Segments;
use crate::index::{PartIndex, PathId};
use crate::intervals::{Coverage, Seeker};
use crate::measure::samples;
use crate::thresholds::{PHASE_SHARE, SLIGHT};

struct Thread<'a> {
    index: &'a PartIndex<'a>,
    owner: Owner,
    running: Clock,
    /// In a library that waits for other threads.
    spinning: Clock,
    /// If the profiler says so itself.
    ready: Option<Clock>,
    has_switches: bool,
}

/// Over all steps.
#[derive(Default)]
struct Sums {
    outside_mpi: Spent,
    in_mpi: Spent,
    places: Places,
    /// The work of each path of ranges, and its whole time.
    paths: BTreeMap<PathId, [f64; 2]>,
    work_by_step: Vec<(u32, f64)>,
}

/// `None` without switches and samples.
pub(in crate::measure) fn of_rank(index: &PartIndex<'_>, steps: &[Window]) -> Option<CpuSums> {
    let thread = Thread::busiest(index).filter(|_| !steps.is_empty())?;
    let mut sums = thread.follow(steps);
    if thread.ready.is_none() {
        sums.infer_ready_time();
    }
    // A sleep would be among the traced calls of the operating system.
    let knows_sleep = thread.ready.is_some() || thread.spans(TrackKind::Os).next().is_some();
    let is_shown_by_mpi = sums.in_mpi.ready_ns >= PHASE_SHARE * sums.outside_mpi.elapsed_ns;
    let certainty = match (knows_sleep || is_shown_by_mpi || sums.places.can_tell(), thread.has_switches) {
        (false, _) => Certainty::Guessed,
        (true, false) => Certainty::Sampled,
        (true, true) => Certainty::Switches,
    };

    let mut ranges: BTreeMap<String, [f64; 2]> = BTreeMap::new();
    for (&path, [work_ns, elapsed_ns]) in sums.paths.iter().filter(|_| index.ops.is_empty()) {
        for name in index.paths.spell(path, index.names).into_iter().unique() {
            let own = ranges.entry(name).or_default();
            *own = [own[0] + work_ns, own[1] + elapsed_ns];
        }
    }
    let others = index.part.tracks_of(TrackKind::Samples).filter(|track| track.owner != thread.owner);
    let others = others.map(|track| Clock::of_samples(track.spans.iter()));
    let others_ns: f64 = others.map(|clock| steps.iter().map(|&step| clock.within(step)).sum::<f64>()).sum();
    let share = 1.0 / steps.len() as f64;
    let all = CpuUse {
        work: Segments::of(sums.work_by_step.into_iter(), steps.len()),
        range_shares: BTreeMap::new(),
        outside_mpi: Spent::default().plus(sums.outside_mpi, share),
        in_mpi: Spent::default().plus(sums.in_mpi, share),
        most_ready_ns: (sums.outside_mpi.ready_ns + sums.in_mpi.ready_ns) * share,
        other_threads_ns: others_ns * share,
        certainty,
    };
    Some(CpuSums { all, ranges, ranks: 1.0 })
}

impl<'a> Thread<'a> {
    fn busiest(index: &'a PartIndex<'a>) -> Option<Thread<'a>> {
        let (part, owner) = (index.part, index.part.busiest_thread()?);
        let switches = |name: &str| {
            Some(Clock::of_switches(part.counters.iter().find(|counter| counter.name == name)?, part.extent()?))
        };
        let (on_cpu, sampled) = (switches(Counter::ON_CPU), index.track(owner, TrackKind::Samples));
        let spins = |sample: &Span| matches!(part.dictionary.detail(sample.label), Detail::Sample { stack } if samples::waits(&part.dictionary, stack));
        Some(Thread {
            index,
            owner,
            has_switches: on_cpu.is_some(),
            running: on_cpu.or_else(|| Some(Clock::of_samples(sampled?.spans.iter())))?,
            spinning: Clock::of_samples(sampled.into_iter().flat_map(|track| track.spans.iter()).filter(spins)),
            ready: switches(Counter::WAITS_FOR_CPU),
        })
    }

    fn spans(&self, kind: TrackKind) -> impl Iterator<Item = Span> {
        self.index.track(self.owner, kind).into_iter().flat_map(|track| track.spans.iter())
    }

    fn follow(&self, steps: &[Window]) -> Sums {
        let [mpi, os] = [TrackKind::Mpi, TrackKind::Os].map(|kind| Coverage::new(self.spans(kind).map(Span::window)));
        let (nest, [mut at_mpi, mut at_os, mut at_range]) = (self.index.nest(self.owner), [Seeker::default(); 3]);
        let mut sums = Sums::default();
        for (number, step) in (0..).zip(steps) {
            let (mut time, mut step_work_ns) = (step.start, 0.0);
            while time < step.end {
                let ((in_mpi, mpi_end), (in_os, os_end)) = (mpi.at(time, &mut at_mpi), os.at(time, &mut at_os));
                let (path, range_end) = nest.map_or((None, i64::MAX), |nest| nest.path_at(time, &mut at_range));
                let piece = Window::new(time, step.end.min(mpi_end).min(os_end).min(range_end));
                let spent = Spent {
                    elapsed_ns: piece.duration_ns() as f64,
                    running_ns: self.running.within(piece),
                    ready_ns: self.ready.as_ref().map_or(0.0, |ready| ready.within(piece)),
                };
                let side = if in_mpi { &mut sums.in_mpi } else { &mut sums.outside_mpi };
                *side = side.plus(spent, 1.0);
                if !in_mpi && !in_os {
                    sums.places.add(path, piece, &self.running);
                }
                let work_ns = if in_mpi { 0.0 } else { spent.running_ns - self.spinning.within(piece) };
                if let Some(own) = path.map(|path| sums.paths.entry(path).or_default()) {
                    *own = [own[0] + work_ns, own[1] + spent.elapsed_ns];
                }
                (time, step_work_ns) = (piece.end, step_work_ns + work_ns);
            }
            sums.work_by_step.push((number, step_work_ns));
        }
        sums
    }
}

impl Sums {
    /// MPI spins while it waits, and yields its CPU only to a thread that wants it. So ranks that yield show a busy
    /// machine, even though they are then seldom interrupted in their own work.
    fn infer_ready_time(&mut self) {
        let (outside, in_mpi) = (self.outside_mpi, self.in_mpi);
        let rate = |spent: Spent| spent.blocked_ns() / spent.running_ns.max(1.0);
        let computes = outside.running_ns >= PHASE_SHARE * outside.elapsed_ns;
        let shown_by_mpi = if computes { rate(in_mpi).min(rate(outside)) } else { 0.0 };
        let usual = self.places.usual_rate().max(shown_by_mpi);
        self.outside_mpi.ready_ns = self.places.ready_ns(usual).min(outside.blocked_ns());
        self.in_mpi.ready_ns = if usual >= SLIGHT && computes { in_mpi.blocked_ns() } else { 0.0 };
    }
}
