//! A run's events in memory: as they are while they are few, and else compressed.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use rayon::prelude::*;
use warplens_analysis::{Analysis, Options, analyse_encoded, analyse_with_annexes};
use warplens_profile::wlp::EncodedPart;
use warplens_profile::{Annex, Diagnostics, Part, Process, Profile};

use crate::progress::Task;

/// Beyond the first trace, parts stay decoded up to this many events in all.
const MAX_DECODED_EVENTS: u64 = 6_000_000;
/// Compressing during the analysis takes more memory, which is what a larger trace is short of.
const MAX_EVENTS_TO_COMPRESS_EARLY: u64 = 30_000_000;

/// One process's events, in either form or in both.
#[derive(Default)]
pub struct Held {
    decoded: Option<Part>,
    encoded: Option<EncodedPart>,
    pub annex: Annex,
}

/// Counts the events that have been read.
#[derive(Default)]
pub struct Budget(AtomicU64);

impl Budget {
    /// Whether so many more events can stay decoded. The first can, since they have been in memory together already.
    pub fn admits(&self, events: u64) -> bool {
        let before = self.0.fetch_add(events, Ordering::Relaxed);
        before == 0 || before + events <= MAX_DECODED_EVENTS
    }
}

impl Held {
    pub fn new(part: Part, annex: Annex, encoded: Option<EncodedPart>, stays_decoded: bool) -> Held {
        let encoded = encoded.or_else(|| (!stays_decoded).then(|| EncodedPart::with_annex(&part, &annex)));
        Held { decoded: stays_decoded.then_some(part), encoded, annex }
    }

    pub fn into_part(self) -> Result<Part> {
        Ok(self
            .decoded
            .map(Ok)
            .or_else(|| self.encoded.map(|encoded| encoded.decode()))
            .transpose()?
            .unwrap_or_default())
    }

    pub fn encoded(&self) -> Option<&EncodedPart> {
        self.encoded.as_ref()
    }

    /// A part's rank and offset lie outside its bytes, and are known last.
    pub fn of(mut self, process: Process) -> Held {
        self.encoded.iter_mut().for_each(|encoded| encoded.entry.process = process.clone());
        self.decoded.iter_mut().for_each(|decoded| decoded.process = process.clone());
        self
    }
}

pub enum Events {
    /// With the annex of each part.
    Decoded(Profile, Vec<Annex>),
    Encoded(Vec<EncodedPart>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Compress {
    WhenAsked,
    /// During the analysis, which leaves some cores idle.
    Early,
}

impl Events {
    /// The figures are the same whichever form the parts are in.
    pub fn analyse(
        parts: Vec<Held>,
        diagnostics: Diagnostics,
        options: &Options,
        compress: Compress,
    ) -> Result<(Events, Analysis)> {
        let _task = Task::open_ended("analysing");
        if parts.iter().any(|held| held.decoded.is_none()) {
            let encode =
                |held: Held| held.encoded.or_else(|| Some(EncodedPart::with_annex(&held.decoded?, &held.annex)));
            let parts: Vec<EncodedPart> = parts.into_iter().filter_map(encode).collect();
            let analysis = analyse_encoded(&parts, &diagnostics, options)?;
            return Ok((Events::Encoded(parts), analysis));
        }
        let (decoded, known, annexes): (Vec<_>, Vec<_>, Vec<_>) =
            parts.into_iter().map(|held| (held.decoded, held.encoded, held.annex)).collect();
        let profile = Profile { parts: decoded.into_iter().flatten().collect(), diagnostics };
        let is_early = compress == Compress::Early && profile.event_count() <= MAX_EVENTS_TO_COMPRESS_EARLY;
        let encode =
            || known.into_iter().collect::<Option<_>>().or_else(|| is_early.then(|| encode_all(&profile, &annexes)));
        let (analysis, encoded) = rayon::join(|| analyse_with_annexes(&profile, &annexes, options), encode);
        Ok((encoded.map_or(Events::Decoded(profile, annexes), Events::Encoded), analysis?))
    }

    pub fn encoded(&self) -> Cow<'_, [EncodedPart]> {
        match self {
            Events::Encoded(parts) => parts.into(),
            Events::Decoded(profile, annexes) => {
                let _task = Task::open_ended("compressing");
                encode_all(profile, annexes).into()
            }
        }
    }

    pub fn profile(&self, diagnostics: &Diagnostics) -> Result<Cow<'_, Profile>> {
        Ok(match self {
            Events::Decoded(profile, _) => Cow::Borrowed(profile),
            Events::Encoded(parts) => {
                let parts = parts.par_iter().map(EncodedPart::decode).collect::<Result<_, _>>()?;
                Cow::Owned(Profile { parts, diagnostics: diagnostics.clone() })
            }
        })
    }
}

fn encode_all(profile: &Profile, annexes: &[Annex]) -> Vec<EncodedPart> {
    profile.parts.par_iter().zip(annexes).map(|(part, annex)| EncodedPart::with_annex(part, annex)).collect()
}
