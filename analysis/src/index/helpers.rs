//! The threads that launch work for another while it waits, as PyTorch's autograd does inside `backward()`.

use itertools::Itertools;
use warplens_profile::{Owner, TrackKind};

use super::{GpuOp, PartIndex};

/// A thread that is not known by its name must take so many turns with the waiter, of so many launches on average.
const MIN_TURNS: usize = 3;
const MIN_LAUNCHES_IN_A_TURN: usize = 8;

pub(super) struct Helpers {
    pub waiter: Owner,
    pub threads: Vec<Owner>,
    /// The work of them all, in the order of its launches.
    pub ops: Vec<GpuOp>,
}

impl Helpers {
    pub fn of(index: &PartIndex<'_>) -> Option<Helpers> {
        let launched = |op: &GpuOp| op.cause.window(index.part).start;
        let others =
            |waiter| index.ops_by_launcher().filter(move |&(it, _)| matches!(it, Owner::Thread(_)) && it != waiter);
        let waiter = index.main_thread().filter(|&thread| index.nest(thread).is_some())?;
        let own = index.ops_of(waiter);
        let takes_turns = |ops: &[GpuOp]| {
            let turns = ops.iter().map(|op| own.partition_point(|it| launched(it) < launched(op))).dedup().count();
            // A thread that goes on while the waiter is in a call of its own works for nobody.
            let is_beside = |op: &&GpuOp| {
                let Some(calls) = index.track(waiter, TrackKind::Api).map(|track| &track.spans) else { return false };
                calls.ends[..calls.starts.partition_point(|&start| start <= launched(op))].last() > Some(&launched(op))
            };
            turns >= MIN_TURNS
                && ops.len() >= MIN_LAUNCHES_IN_A_TURN * turns
                && 2 * ops.iter().filter(is_beside).count() < turns
        };
        let helpers = others(waiter).filter(|&(thread, ops)| is_autograd(index, thread) || takes_turns(ops));
        let (threads, mut ops): (Vec<Owner>, Vec<&[GpuOp]>) = helpers.unzip();
        ops.push(own);
        let in_order = || ops.into_iter().kmerge_by(|a, b| launched(a) < launched(b)).copied().collect();
        (!threads.is_empty()).then(|| Helpers { waiter, threads, ops: in_order() })
    }
}

fn is_autograd(index: &PartIndex<'_>, thread: Owner) -> bool {
    let (part, ranges) = (index.part, index.nest(thread).map_or(&[][..], |nest| &nest.track.spans.labels));
    part.process.owner_title(thread).contains("pt_autograd")
        || ranges.iter().any(|&label| part.dictionary.name(label).starts_with("autograd::engine"))
}
