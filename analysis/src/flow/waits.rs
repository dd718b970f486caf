//! For each MPI call that had to wait, the partner that came last.

use warplens_profile::matching::{Matched, Member, Side};
use warplens_profile::{TransferKind, Window};

/// A smaller message is buffered, so its sender does not wait for the receiver.
const MIN_RENDEZVOUS_BYTES: u64 = 8 << 10;
/// A small send that lasts this long was not buffered, as with `MPI_Ssend`.
const BLOCKED_SEND_NS: u64 = 100_000;

/// Times are on the run's clock.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub call: Window,
    /// The part that it waited for, and when that came.
    pub partner: u32,
    pub entered_ns: i64,
    /// Indexes the matched messages, if it waited for one.
    pub message: Option<u32>,
}

pub(super) struct Waits {
    /// For each part, in order.
    of_parts: Vec<Vec<Wait>>,
    /// The trace names the partners of calls.
    pub are_known: bool,
    /// It does, and none of them is a send or a receive.
    pub are_all_collective: bool,
}

impl Wait {
    pub fn ns(&self) -> u64 {
        Window::new(self.call.start, self.entered_ns).duration_ns()
    }
}

impl Waits {
    pub fn of(members: &[Member<'_>], matched: &Matched, parts: usize) -> Waits {
        let mut of_parts = vec![Vec::new(); parts];
        let mut add = |waiting: Side, awaited: Side, message| {
            let (entered_ns, call) = (awaited.transfer(members).posted_ns, waiting.transfer(members).completed);
            if let Some(call) =
                call.filter(|call| (call.start..=call.end).contains(&entered_ns) && waiting.0 != awaited.0)
            {
                of_parts[waiting.0 as usize].push(Wait { call, partner: awaited.0, entered_ns, message });
            }
        };
        for (at, message) in (0..).zip(&matched.messages) {
            add(message.receive, message.send, Some(at));
            let send = message.send.transfer(members);
            let is_blocked = |call: Window| call.start == send.posted_ns && call.duration_ns() > BLOCKED_SEND_NS;
            if send.bytes >= MIN_RENDEZVOUS_BYTES || send.completed.is_some_and(is_blocked) {
                add(message.send, message.receive, Some(at));
            }
        }
        for calls in &matched.collectives {
            let mut by_entry: Vec<(i64, Side)> =
                calls.iter().map(|&side| (side.transfer(members).posted_ns, side)).collect();
            by_entry.sort_unstable();
            let is_root = |side: &Side| side.transfer(members).peer == Some(side.communicator(members).own_rank);
            let root = calls.iter().copied().find(is_root);
            for &side in calls {
                let end = side.transfer(members).completed.map_or(i64::MIN, |call| call.end);
                let latest = by_entry[..by_entry.partition_point(|&(entered_ns, _)| entered_ns <= end)]
                    .last()
                    .map(|last| last.1);
                root.filter(|&root| root != side).or(latest).into_iter().for_each(|awaited| add(side, awaited, None));
            }
        }
        for waits in &mut of_parts {
            waits.sort_by_key(|wait: &Wait| (wait.call.start, std::cmp::Reverse(wait.entered_ns)));
            waits.dedup_by_key(|wait| wait.call.start);
        }
        let mut kinds = members.iter().flat_map(|member| &member.communication.transfers).map(|it| it.kind).peekable();
        let are_known = kinds.peek().is_some();
        Waits { of_parts, are_known, are_all_collective: are_known && kinds.all(|it| it == TransferKind::Collective) }
    }

    pub fn of_call(&self, part: usize, call: Window) -> Option<Wait> {
        let waits = &self.of_parts[part];
        waits.binary_search_by_key(&call.start, |wait| wait.call.start).ok().map(|at| waits[at])
    }

    pub fn all(&self) -> impl Iterator<Item = &Wait> {
        self.of_parts.iter().flatten()
    }
}
