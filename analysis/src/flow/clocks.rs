//! Corrects ranks' clocks so that no message arrives before it is sent.

use std::collections::BTreeMap;

use warplens_profile::Annex;

use super::matching::{Matched, Member};

/// Each process is given as the number of its clock, what is added to its times so far, and its annex. It gives what
/// to add for each clock: as little as will do, and nothing for the first.
///
/// Clocks that drift can allow no such shift. Then they stay as they are.
pub fn clock_corrections(processes: &[(usize, i64, &Annex)], clocks: usize) -> Vec<i64> {
    let members: Vec<Member<'_>> =
        processes.iter().map(|&(_, offset_ns, annex)| Member { rank: None, offset_ns, annex }).collect();
    // For two clocks, how much the receiver's must gain on the sender's.
    let mut least: BTreeMap<(usize, usize), i64> = BTreeMap::new();
    for message in Matched::of(&members).messages.iter().filter(|message| message.is_sure) {
        let (from, to) = (processes[message.send.0 as usize].0, processes[message.receive.0 as usize].0);
        if let Some(received) = message.receive.transfer(&members).completed.filter(|_| from != to) {
            let early_ns = message.send.transfer(&members).posted_ns.saturating_sub(received.end);
            least.entry((from, to)).and_modify(|ns| *ns = early_ns.max(*ns)).or_insert(early_ns);
        }
    }
    // Bellman and Ford's rounds, each in both directions since messages mostly go to neighbours.
    let mut shifts = vec![0_i64; clocks];
    for _ in 0..clocks.min(256) {
        let before = shifts.clone();
        for (&(from, to), &ns) in least.iter().chain(least.iter().rev()) {
            shifts[to] = shifts[to].max(shifts[from].saturating_add(ns));
        }
        if shifts == before {
            return shifts.iter().map(|ns| ns - before[0]).collect();
        }
    }
    vec![0; clocks]
}
