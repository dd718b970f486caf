//! Following a message from one rank to another.

use warplens_profile::matching::partners;
use warplens_profile::wlp::{Catalog, decode_annex};
use warplens_profile::{Communication, Communicator, TrackKind, Transfer, TransferKind, Window};

use super::{Event, Events, Result};

/// A call has an arrow to at most so many ranks, and no more ranks are searched for a member of a sub-communicator.
const MAX_PEERS: usize = 8;
const MAX_SEARCHED: usize = 256;

/// What an MPI call has to do with another rank's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    SendsTo,
    ReceivesFrom,
    /// The other is the last to enter their collective.
    WaitsFor,
}

impl Events {
    /// The calls at the other end of an MPI call's messages, or the one that held up its collective.
    pub async fn partners_of(&self, call: Event) -> Result<Vec<(Event, Relation)>> {
        if self.track(call.track).kind != TrackKind::Mpi {
            return Ok(Vec::new());
        }
        let (own, mut found) = (self.communication(call.track.part).await?, Vec::new());
        let window = call.span.window().shifted(self.part(call.track.part).process.offset_ns.saturating_neg());
        let is_of_call = |it: &&Transfer| {
            it.kind != TransferKind::Collective && (it.posted_ns == window.start || it.completed == Some(window))
        };
        let mut peers: Vec<(u64, u32)> = own
            .transfers
            .iter()
            .filter(is_of_call)
            .filter_map(|it| Some((own.communicators[it.communicator as usize].id, it.peer?)))
            .collect();
        peers.sort_unstable();
        peers.dedup();
        for &peer in peers.iter().take(MAX_PEERS) {
            let Some((part, other)) = self.member(peer).await?.filter(|(part, _)| *part != call.track.part) else {
                continue;
            };
            for partner in partners(&own, window, &other) {
                let relation = if partner.receives { Relation::SendsTo } else { Relation::ReceivesFrom };
                found.extend(self.call_entered(part, partner.entered_ns).await?.map(|event| (event, relation)));
            }
        }
        found.dedup();
        let collective =
            own.transfers.iter().find(|it| it.kind == TransferKind::Collective && it.completed == Some(window));
        if let Some(collective) = collective {
            let last = self.last_to_enter(&own, collective).await?;
            let held_up = last.filter(|last| (call.span.start + 1..call.span.end).contains(&last.span.start));
            found.extend(held_up.map(|event| (event, Relation::WaitsFor)));
        }
        Ok(found)
    }

    /// `entered_ns` is on the part's own clock.
    async fn call_entered(&self, part: usize, entered_ns: i64) -> Result<Option<Event>> {
        let entered = Window::new(entered_ns, entered_ns).shifted(self.part(part).process.offset_ns);
        for (track, _) in self.tracks(part).filter(|(_, entry)| entry.kind == TrackKind::Mpi) {
            let event = self.longest_in(track, 0, entered).await?.map(|(event, _)| event);
            if event.is_some_and(|event| event.span.start == entered.start) {
                return Ok(event);
            }
        }
        Ok(None)
    }

    /// All members call a communicator's collectives in one order. `None` if some lack calls, or there are too many.
    async fn last_to_enter(&self, own: &Communication, collective: &Transfer) -> Result<Option<Event>> {
        let id = own.communicators[collective.communicator as usize].id;
        let entries = |member: &Communication| {
            let is_of_it = |it: &&Transfer| {
                it.kind == TransferKind::Collective && member.communicators[it.communicator as usize].id == id
            };
            member.transfers.iter().filter(is_of_it).map(|it| it.posted_ns).collect::<Vec<i64>>()
        };
        let (ours, mut last) = (entries(own), None);
        let place = ours.iter().position(|&entered| entered == collective.posted_ns);
        let Some(place) = place.filter(|_| self.directory.parts.len() <= MAX_SEARCHED) else { return Ok(None) };
        for part in 0..self.directory.parts.len() {
            match entries(&self.communication(part).await?) {
                theirs if theirs.is_empty() => {}
                theirs if theirs.len() != ours.len() => return Ok(None),
                theirs => {
                    let on_run_clock = theirs[place].saturating_add(self.part(part).process.offset_ns);
                    last = last.max(Some((on_run_clock, part, theirs[place])));
                }
            }
        }
        let Some((_, part, entered_ns)) = last else { return Ok(None) };
        self.call_entered(part, entered_ns).await
    }

    /// The part that has this rank in this communicator.
    async fn member(&self, (id, rank): (u64, u32)) -> Result<Option<(usize, Communication)>> {
        let may_be = |&part: &usize| {
            id != Communicator::WORLD || self.part(part).process.rank.is_some_and(|own| own.number == rank)
        };
        for part in (0..self.directory.parts.len()).filter(may_be).take(MAX_SEARCHED) {
            let other = self.communication(part).await?;
            if other.communicators.iter().any(|own| (own.id, own.own_rank) == (id, rank)) {
                return Ok(Some((part, other)));
            }
        }
        Ok(None)
    }

    async fn communication(&self, part: usize) -> Result<Communication> {
        let entry = self.part(part);
        match Catalog::decode(entry, &(self.read)(entry.catalog.range()).await?)?.annex {
            Some(section) => Ok(decode_annex(section, &(self.read)(section.range()).await?)?.1),
            None => Ok(Communication::default()),
        }
    }
}
