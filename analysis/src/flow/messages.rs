//! Who sent how much to whom, over the whole trace.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use warplens_profile::matching::{Matched, Member, Side};
use warplens_profile::{Communicator, TransferKind, Window};

use super::waits::Waits;
use crate::numbers::add;

/// All pairs of a thousand ranks would outweigh the other tables.
const MAX_PAIRS: usize = 30_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Messages {
    /// Most bytes first.
    pub pairs: Vec<Pair>,
    pub pairs_left_out: u64,
    /// Smallest first.
    pub sizes: Vec<SizeClass>,
    /// Sends, receives and calls of collectives whose partner is not in the trace.
    pub unmatched: u64,
    /// Messages that were paired by their order alone, for a wildcard or since calls are missing.
    pub inferred: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub from: u32,
    pub to: u32,
    pub count: u64,
    pub bytes: u64,
    /// What either side waited for the other to come. A call that waits for several charges the last.
    pub wait_ns: u64,
}

/// The messages of up to so many bytes, and more than a quarter of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SizeClass {
    pub up_to_bytes: u64,
    pub count: u64,
    /// Of those that a call was waiting for, whose time under way is therefore known.
    timed_bytes: u64,
    timed_ns: u64,
}

impl SizeClass {
    pub fn bytes_per_second(&self) -> Option<f64> {
        (self.timed_ns > 0).then(|| self.timed_bytes as f64 * 1e9 / self.timed_ns as f64)
    }
}

impl Messages {
    pub(super) fn of(members: &[Member<'_>], matched: &Matched, waits: &Waits) -> Messages {
        let (mut pairs, mut sizes) = (FxHashMap::<(u32, u32), Pair>::default(), BTreeMap::<u64, SizeClass>::new());
        let class =
            |bytes: u64| 1_u64 << bytes.saturating_sub(1).checked_ilog2().map_or(0, |bits| (bits / 2 * 2 + 2).min(62));
        let rank = |side: Side| members[side.0 as usize].rank;
        let mut count = |ranks: Option<(u32, u32)>, bytes: u64| {
            if let Some((from, to)) = ranks {
                let pair = pairs.entry((from, to)).or_insert(Pair { from, to, ..Pair::default() });
                pair.count += 1;
                add(&mut pair.bytes, bytes);
                sizes
                    .entry(class(bytes))
                    .or_insert(SizeClass { up_to_bytes: class(bytes), ..SizeClass::default() })
                    .count += 1;
            }
        };
        matched
            .messages
            .iter()
            .for_each(|it| count(rank(it.send).zip(rank(it.receive)), it.send.transfer(members).bytes));
        // A message to or from a rank that was not recorded is still known from its other end.
        let in_world: FxHashMap<(u64, u32), Option<u32>> = members
            .iter()
            .flat_map(|it| it.communication.communicators.iter().map(|own| ((own.id, own.own_rank), it.rank)))
            .collect();
        let recorded: FxHashSet<u32> = members.iter().filter_map(|member| member.rank).collect();
        for &side in &matched.lone {
            let (transfer, id) = (side.transfer(members), side.communicator(members).id);
            let peer = transfer
                .peer
                .and_then(|peer| if id == Communicator::WORLD { Some(peer) } else { *in_world.get(&(id, peer))? });
            match transfer.kind {
                TransferKind::Send => count(rank(side).zip(peer), transfer.bytes),
                TransferKind::Receive => {
                    count(peer.filter(|peer| !recorded.contains(peer)).zip(rank(side)), transfer.bytes)
                }
                TransferKind::Collective => {}
            }
        }
        for (wait, message) in waits.all().filter_map(|wait| Some((wait, &matched.messages[wait.message? as usize]))) {
            let bytes = message.send.transfer(members).bytes;
            if let Some(pair) = rank(message.send).zip(rank(message.receive)).and_then(|ranks| pairs.get_mut(&ranks)) {
                add(&mut pair.wait_ns, wait.ns());
            }
            if let Some(size) = sizes.get_mut(&class(bytes)) {
                add(&mut size.timed_bytes, bytes);
                add(&mut size.timed_ns, Window::new(wait.entered_ns, wait.call.end).duration_ns());
            }
        }
        let mut pairs: Vec<Pair> = pairs.into_values().collect();
        pairs.sort_unstable_by_key(|pair| (std::cmp::Reverse(pair.bytes), pair.from, pair.to));
        let pairs_left_out = pairs.drain(MAX_PAIRS.min(pairs.len())..).count() as u64;
        let inferred = matched.messages.iter().filter(|message| !message.is_sure).count() as u64;
        Messages {
            pairs,
            pairs_left_out,
            sizes: sizes.into_values().collect(),
            unmatched: matched.lone.len() as u64,
            inferred,
        }
    }
}
