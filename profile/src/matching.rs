//! Pairs each send with its receive, and gathers the calls of each collective.
//!
//! MPI delivers the messages of one sender, receiver, communicator and tag in order, so they pair up by position.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::{Communication, Communicator, Transfer, TransferKind, Window};

/// A wildcard looks no further than this for a message that fits it.
const MAX_WILDCARD_SEARCH: usize = 1_024;

/// One process of the run.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub rank: Option<u32>,
    pub offset_ns: i64,
    pub communication: &'a Communication,
}

/// A member's place, and that of one of its transfers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side(pub u32, pub u32);

pub struct Message {
    pub send: Side,
    pub receive: Side,
    /// No wildcard, and no missing call, can have shifted the pairs.
    pub is_sure: bool,
}

#[derive(Default)]
pub struct Matched {
    pub messages: Vec<Message>,
    pub collectives: Vec<Vec<Side>>,
    /// Those without a partner.
    pub lone: Vec<Side>,
}

/// A communicator's id, then the receiver, the sender and the tag. `None` is a wildcard.
type Channel = (u64, u32, Option<u32>, Option<u32>);

impl Side {
    /// On the run's clock.
    pub fn transfer(self, members: &[Member<'_>]) -> Transfer {
        let Member { communication, offset_ns, .. } = members[self.0 as usize];
        let own = communication.transfers[self.1 as usize];
        Transfer {
            posted_ns: own.posted_ns.saturating_add(offset_ns),
            completed: own.completed.map(|call| call.shifted(offset_ns)),
            ..own
        }
    }

    pub fn communicator(self, members: &[Member<'_>]) -> Communicator {
        let communication = members[self.0 as usize].communication;
        communication.communicators[communication.transfers[self.1 as usize].communicator as usize]
    }
}

impl Matched {
    pub fn of(members: &[Member<'_>]) -> Matched {
        let (mut sends, mut receives) = (Vec::<(Channel, Side)>::new(), Vec::<(Channel, Side)>::new());
        let mut collectives: BTreeMap<u64, BTreeMap<u32, Vec<Side>>> = BTreeMap::new();
        for (member, Member { communication, .. }) in (0..).zip(members) {
            for (at, &Transfer { kind, communicator, peer, tag, .. }) in (0..).zip(&communication.transfers) {
                let (Communicator { id, own_rank, .. }, side) =
                    (communication.communicators[communicator as usize], Side(member, at));
                match kind {
                    TransferKind::Send => sends.extend(peer.map(|to| ((id, to, Some(own_rank), tag), side))),
                    TransferKind::Receive => receives.push(((id, own_rank, peer, tag), side)),
                    TransferKind::Collective => {
                        collectives.entry(id).or_default().entry(member).or_default().push(side)
                    }
                }
            }
        }
        let mut matched = Matched::default();
        let (named, wildcards): (Vec<_>, Vec<_>) =
            receives.into_iter().partition(|((.., from, tag), _)| from.and(*tag).is_some());
        let unclaimed = matched.pair_in_order(sends, named);
        matched.pair_wildcards(unclaimed, wildcards, members);
        collectives.into_values().for_each(|calls| matched.gather(calls.into_values().collect()));
        matched
    }

    /// Gives the sends that are left over.
    fn pair_in_order(
        &mut self,
        mut sends: Vec<(Channel, Side)>,
        mut receives: Vec<(Channel, Side)>,
    ) -> Vec<(Channel, Side)> {
        rayon::join(|| sends.sort_unstable(), || receives.sort_unstable());
        let (mut unclaimed, mut rest) = (Vec::new(), &receives[..]);
        for sent in sends.chunk_by(|a, b| a.0 == b.0) {
            let (earlier, from_here) = rest.split_at(rest.partition_point(|(channel, _)| *channel < sent[0].0));
            let (received, later) = from_here.split_at(from_here.partition_point(|(channel, _)| *channel == sent[0].0));
            let is_sure = sent.len() == received.len();
            self.messages.extend(sent.iter().zip(received).map(|(send, receive)| Message {
                send: send.1,
                receive: receive.1,
                is_sure,
            }));
            self.lone.extend(earlier.iter().chain(received.iter().skip(sent.len())).map(|&(_, side)| side));
            unclaimed.extend(sent.iter().skip(received.len()));
            rest = later;
        }
        self.lone.extend(rest.iter().map(|&(_, side)| side));
        unclaimed
    }

    /// nsys does not say which message a non-blocking wildcard got, so each takes the earliest that fits.
    fn pair_wildcards(
        &mut self,
        mut sends: Vec<(Channel, Side)>,
        wildcards: Vec<(Channel, Side)>,
        members: &[Member<'_>],
    ) {
        if wildcards.is_empty() {
            return self.lone.extend(sends.into_iter().map(|(_, side)| side));
        }
        sends.sort_by_key(|(_, side)| side.transfer(members).posted_ns);
        let mut inboxes: FxHashMap<(u64, u32), VecDeque<(Channel, Side)>> = FxHashMap::default();
        sends.into_iter().for_each(|send| inboxes.entry((send.0.0, send.0.1)).or_default().push_back(send));
        for ((id, to, from, tag), receive) in wildcards {
            let fits = |((.., sender, own_tag), _): &(Channel, Side)| {
                from.is_none_or(|_| from == *sender) && tag.is_none_or(|_| tag == *own_tag)
            };
            let inbox = inboxes.entry((id, to)).or_default();
            match inbox.iter().take(MAX_WILDCARD_SEARCH).position(fits).and_then(|at| inbox.remove(at)) {
                Some((_, send)) => self.messages.push(Message { send, receive, is_sure: false }),
                None => self.lone.push(receive),
            }
        }
        self.lone.extend(inboxes.into_values().flatten().map(|(_, side)| side));
        self.lone.sort_unstable();
    }

    /// All members of a communicator call its collectives in one order. Of one that made fewer, none can be placed.
    fn gather(&mut self, calls: Vec<Vec<Side>>) {
        let mut counts: Vec<usize> = calls.iter().map(Vec::len).collect();
        counts.sort_unstable();
        let (whole, others): (Vec<_>, Vec<_>) =
            calls.into_iter().partition(|own| own.len() == counts[counts.len() / 2]);
        self.lone.extend(others.into_iter().flatten());
        self.collectives.extend((0..whole[0].len()).map(|at| whole.iter().map(|own| own[at]).collect()));
    }
}

/// The other end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partner {
    /// When its call was entered, on its own clock.
    pub entered_ns: i64,
    /// Whether it receives the message.
    pub receives: bool,
}

/// The calls of the process `other` that the messages of a `call` of the process `own` go to or come from.
pub fn partners(own: &Communication, call: Window, other: &Communication) -> Vec<Partner> {
    let members = [own, other].map(|communication| Member { rank: None, offset_ns: 0, communication });
    let partner = |message: &Message| {
        let (send, receive) = (message.send.transfer(&members), message.receive.transfer(&members));
        let is_of_call = |it: Transfer| it.posted_ns == call.start || it.completed == Some(call);
        match (message.send.0, message.receive.0) {
            (0, 1) if send.posted_ns == call.start => Some(Partner {
                entered_ns: receive.completed.map_or(receive.posted_ns, |wait| wait.start),
                receives: true,
            }),
            (1, 0) if is_of_call(receive) => Some(Partner { entered_ns: send.posted_ns, receives: false }),
            _ => None,
        }
    };
    Matched::of(&members).messages.iter().filter(|message| message.is_sure).filter_map(partner).collect()
}
