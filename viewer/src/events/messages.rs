//! Following a message from one rank to another.

use warplens_profile::matching::partners;
use warplens_profile::wlp::{Catalog, decode_annex};
use warplens_profile::{Communication, Communicator, TrackKind, Transfer, TransferKind, Window};

use super::{Event, Events, Result};

/// A call has an arrow to at most so many ranks, and no more ranks are searched for a member of a sub-communicator.
const MAX_PEERS: usize = 8;
const MAX_SEARCHED: usize = 256;

impl Events {
    /// The calls at the other end of an MPI call's messages, each with whether it receives.
    pub async fn partners_of(&self, call: Event) -> Result<Vec<(Event, bool)>> {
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
                let entered =
                    Window::new(partner.entered_ns, partner.entered_ns).shifted(self.part(part).process.offset_ns);
                for (track, _) in self.tracks(part).filter(|(_, entry)| entry.kind == TrackKind::Mpi) {
                    let event = self
                        .longest_in(track, 0, entered)
                        .await?
                        .filter(|(event, _)| event.span.start == entered.start);
                    found.extend(event.map(|(event, _)| (event, partner.receives)));
                }
            }
        }
        found.dedup();
        Ok(found)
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
