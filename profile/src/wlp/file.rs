use std::ops::Range;

use rayon::prelude::*;

use super::error::ensure;
use super::{Catalog, CounterChunk, Directory, EncodedPart, Error, Head, PartEntry, Section, chunk, decode_annex};
use crate::{Counter, Part, Profile, Spans, Track, TrackKind};

/// A file may claim this many events, and [`EVENTS_PER_BYTE`] more for each of its bytes. Real traces
/// have under one event a byte, so this only stops a small file from expanding to fill the memory.
const FREE_EVENTS: u64 = 10_000_000;
const EVENTS_PER_BYTE: u64 = 8;

/// A `.wlp` file in memory. Sections are checked and inflated when asked for.
pub struct File<'a> {
    bytes: &'a [u8],
    pub head: Head,
}

impl<'a> File<'a> {
    /// Reads the head. For [`File::summary`], `bytes` need reach only to the end of `head.summary`.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        Ok(Self { bytes, head: Head::decode(bytes)? })
    }

    /// The bytes that were given as [`super::EncodedSummary::summary`].
    pub fn summary(&self) -> Result<Vec<u8>, Error> {
        self.head.summary.inflate(slice(self.bytes, self.head.summary.range())?)
    }

    /// Whether [`File::profile`] has every event of the run to read.
    pub fn has_all_events(&self) -> bool {
        self.head.directory.is_some() && self.head.excerpt.is_none()
    }

    /// The parts, which are all present in the file. There are none if it keeps no events.
    pub fn directory(&self) -> Result<Directory, Error> {
        let Some(section) = self.head.directory else { return Ok(Directory::default()) };
        let directory = Directory::decode(section, slice(self.bytes, section.range())?)?;
        let mut next = section.range().end;
        for part in &directory.parts {
            ensure(part.catalog.offset == next, "parts overlap")?;
            next = next.saturating_add(part.length);
        }
        slice(self.bytes, 0..next)?;
        Ok(directory)
    }

    /// Like [`File::directory`], but it fails unless every event can be decoded within the limits.
    pub fn whole_directory(&self) -> Result<Directory, Error> {
        if !self.has_all_events() {
            return Err(Error::NoEvents);
        }
        let directory = self.directory()?;
        if directory.event_count() > FREE_EVENTS + EVENTS_PER_BYTE * self.bytes.len() as u64 {
            return Err(Error::OverLimit("it claims more events than a file of its size can hold"));
        }
        Ok(directory)
    }

    /// Decodes every event.
    pub fn profile(&self) -> Result<Profile, Error> {
        let parts: Result<Vec<Part>, Error> =
            self.whole_directory()?.parts.par_iter().map(|entry| decode_part(self.bytes, entry, |_| true)).collect();
        Ok(Profile { parts: parts?, diagnostics: self.head.diagnostics.clone() })
    }

    /// Checks every section against its checksum, without decoding any event.
    pub fn verify(&self) -> Result<(), Error> {
        let verify = |section: Section| section.verify(slice(self.bytes, section.range())?);
        verify(self.head.summary)?;
        self.directory()?.parts.par_iter().try_for_each(|part| {
            let catalog = Catalog::decode(part, slice(self.bytes, part.catalog.range())?)?;
            let chunks = catalog.chunks.iter().flatten().map(|chunk| chunk.section);
            catalog.annex.map_or(Ok(()), verify)?;
            chunks.chain(catalog.series.iter().flatten().map(|series| series.section)).try_for_each(verify)
        })
    }

    /// Copies each part out, still encoded.
    pub fn encoded_parts(&self) -> Result<Vec<EncodedPart>, Error> {
        let copy = |entry: PartEntry| {
            let bytes = slice(self.bytes, entry.catalog.offset..entry.catalog.offset + entry.length)?.to_vec();
            Ok(EncodedPart { entry, bytes })
        };
        self.directory()?.parts.into_iter().map(copy).collect()
    }
}

/// The offsets of `entry` count from the start of `bytes`.
pub(super) fn decode_part(bytes: &[u8], entry: &PartEntry, is_wanted: fn(TrackKind) -> bool) -> Result<Part, Error> {
    let catalog = Catalog::decode(entry, slice(bytes, entry.catalog.range())?)?;
    let tracks = entry.tracks.par_iter().zip(&catalog.chunks).filter(|(track, _)| is_wanted(track.kind)).map(
        |(track, chunks)| {
            let mut spans = Spans::with_capacity(track.events as usize);
            for entry in chunks {
                chunk::decode_onto(
                    &mut spans,
                    entry,
                    track.kind,
                    &catalog.dictionary,
                    slice(bytes, entry.section.range())?,
                )?;
            }
            ensure(spans.starts.is_sorted(), "chunks are out of order")?;
            Ok(Track { owner: track.owner, kind: track.kind, spans })
        },
    );
    let counters = entry.counters.iter().zip(&catalog.series).map(|(entry, runs)| {
        let mut counter =
            Counter { name: entry.name.clone(), unit: entry.unit.clone(), device: entry.device, ..Counter::default() };
        for run in runs {
            let mut series = CounterChunk::decode(run, slice(bytes, run.section.range())?)?;
            counter.times.append(&mut series.times);
            counter.values.append(&mut series.values);
        }
        ensure(counter.times.is_sorted(), "chunks are out of order")?;
        Ok(counter)
    });
    let (tracks, counters) = (tracks.collect::<Result<_, Error>>()?, counters.collect::<Result<_, Error>>()?);
    let annex = catalog.annex.map(|section| decode_annex(section, slice(bytes, section.range())?));
    let (gpus, communication) = annex.transpose()?.unwrap_or_default();
    Ok(Part {
        process: entry.process.clone(),
        dictionary: catalog.dictionary,
        tracks,
        counters,
        totals: catalog.totals,
        gpus,
        communication: communication.into(),
    })
}

pub(super) fn slice(bytes: &[u8], range: Range<u64>) -> Result<&[u8], Error> {
    let bounds = usize::try_from(range.start).ok().zip(usize::try_from(range.end).ok());
    bounds.and_then(|(start, end)| bytes.get(start..end)).ok_or(Error::Truncated)
}
