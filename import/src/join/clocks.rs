//! Corrects ranks' clocks so that no message arrives before it is sent.

use std::collections::BTreeMap;

use warplens_profile::matching::{Matched, Member};
use warplens_profile::{Communication, TransferKind};

/// Each process is given as the number of its clock, what is added to its times so far, and its messages. It gives what
/// to add for each clock: nothing for the first, and nothing at all if no message is early.
///
/// Clocks that drift can allow no such shift. Then it gives `None`.
pub fn corrections(processes: &[(usize, i64, &Communication)], clocks: usize) -> Option<Vec<i64>> {
    let members: Vec<Member<'_>> = processes
        .iter()
        .map(|&(_, offset_ns, communication)| Member { rank: None, offset_ns, communication })
        .collect();
    // For two clocks, how much the receiver's must gain on the sender's.
    let mut least: BTreeMap<(usize, usize), i64> = BTreeMap::new();
    let mut blocked_ns = vec![0_u64; clocks];
    for message in Matched::of(&members).messages.iter().filter(|message| message.is_sure) {
        let (from, to) = (processes[message.send.0 as usize].0, processes[message.receive.0 as usize].0);
        if let Some(received) = message.receive.transfer(&members).completed.filter(|_| from != to) {
            let early_ns = message.send.transfer(&members).posted_ns.saturating_sub(received.end);
            least.entry((from, to)).and_modify(|ns| *ns = early_ns.max(*ns)).or_insert(early_ns);
            blocked_ns[to] = blocked_ns[to].saturating_add(received.duration_ns());
        }
    }
    let mut transfers = processes.iter().flat_map(|(.., communication)| &communication.transfers);
    let has_collectives = transfers.any(|transfer| transfer.kind == TransferKind::Collective);
    let mut shifts = vec![Some(0); clocks];
    // Collectives have aligned the clocks closely, so they move as little as will do. Without them, a wrong clock can
    // look like a late rank. The rank that is blocked least sets the pace, and each other one waits for some message.
    if !has_collectives && least.values().any(|&ns| ns > 0) {
        let pacemaker = (0..clocks).min_by_key(|&clock| blocked_ns[clock]);
        shifts = (0..clocks).map(|clock| (Some(clock) == pacemaker).then_some(0)).collect();
        settle(&mut shifts, &least);
        shifts.iter_mut().for_each(|shift| *shift = shift.or(Some(0)));
    }
    settle(&mut shifts, &least).then_some(())?;
    shifts.iter().map(|ns| Some(ns.as_ref()?.saturating_sub(shifts[0]?))).collect()
}

/// Moves receivers later until no message is early, and says whether that came to an end. These are Bellman and
/// Ford's rounds, each in both directions since messages mostly go to neighbours.
fn settle(shifts: &mut [Option<i64>], least: &BTreeMap<(usize, usize), i64>) -> bool {
    (0..=shifts.len().min(256)).any(|_| {
        let before = shifts.to_vec();
        for (&(from, to), &ns) in least.iter().chain(least.iter().rev()) {
            shifts[to] = shifts[to].max(shifts[from].map(|shift| shift.saturating_add(ns)));
        }
        shifts == before
    })
}
