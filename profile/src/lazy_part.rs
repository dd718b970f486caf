use std::borrow::Cow;

use crate::wlp::{EncodedPart, Error};
use crate::{Part, Process, TrackKind};

/// A part whose events are at hand, compressed, or both. The ranks of a large run fit in memory only compressed.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one for each process, beside megabytes of events")]
pub enum LazyPart {
    Decoded(Part),
    Encoded(EncodedPart),
    Both(Part, EncodedPart),
}

impl LazyPart {
    pub fn at_hand(&self) -> Option<&Part> {
        match self {
            LazyPart::Decoded(part) | LazyPart::Both(part, _) => Some(part),
            LazyPart::Encoded(_) => None,
        }
    }

    pub fn event_count(&self) -> u64 {
        match self {
            LazyPart::Decoded(part) | LazyPart::Both(part, _) => part.event_count(),
            LazyPart::Encoded(encoded) => {
                encoded.entry.tracks.iter().map(|track| track.events).fold(0, u64::saturating_add)
            }
        }
    }

    pub fn process(&self) -> &Process {
        match self {
            LazyPart::Decoded(part) | LazyPart::Both(part, _) => &part.process,
            LazyPart::Encoded(encoded) => &encoded.entry.process,
        }
    }

    /// A part's rank and offset lie outside its compressed bytes, and are known last.
    pub fn set_process(&mut self, process: Process) {
        if let LazyPart::Encoded(encoded) | LazyPart::Both(_, encoded) = self {
            encoded.entry.process = process.clone();
        }
        if let LazyPart::Decoded(part) | LazyPart::Both(part, _) = self {
            part.process = process;
        }
    }

    pub fn decode(&self) -> Result<Cow<'_, Part>, Error> {
        self.decode_at_least(|_| true)
    }

    pub fn into_decoded(self) -> Result<Part, Error> {
        match self {
            LazyPart::Decoded(part) | LazyPart::Both(part, _) => Ok(part),
            LazyPart::Encoded(encoded) => encoded.decode(),
        }
    }

    /// Like [`LazyPart::decode`], but tracks that are not wanted may be left out.
    pub fn decode_at_least(&self, is_wanted: fn(TrackKind) -> bool) -> Result<Cow<'_, Part>, Error> {
        match self {
            LazyPart::Decoded(part) | LazyPart::Both(part, _) => Ok(Cow::Borrowed(part)),
            LazyPart::Encoded(encoded) => encoded.decode_tracks(is_wanted).map(Cow::Owned),
        }
    }

    pub fn encode(&self) -> Cow<'_, EncodedPart> {
        match self {
            LazyPart::Encoded(encoded) | LazyPart::Both(_, encoded) => Cow::Borrowed(encoded),
            LazyPart::Decoded(part) => Cow::Owned(EncodedPart::new(part)),
        }
    }
}
