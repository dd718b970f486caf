use std::borrow::Cow;

use rayon::prelude::*;

use super::chunk::{self, MAX_CHUNK_EVENTS};
use super::section::{deflate, pack};
use super::{
    Catalog, ChunkEntry, CounterEntry, Directory, Error, FORMAT_VERSION, Head, PartEntry, Section, TrackEntry, annex,
    series,
};
use crate::{Counter, Diagnostics, Part, Profile, Track, TrackKind, Window};

/// What `warplens-analysis` computed. The file stores both as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EncodedSummary {
    pub headline: Vec<u8>,
    pub summary: Vec<u8>,
}

/// A part as it stands in a file. Its bytes can be copied to another file unchanged.
#[derive(Clone, Debug)]
pub struct EncodedPart {
    pub entry: PartEntry,
    pub(super) bytes: Vec<u8>,
}

/// Which events a file keeps.
#[derive(Clone, Copy, Debug)]
pub enum Timeline<'a> {
    Whole(&'a [Cow<'a, EncodedPart>]),
    /// The parts of a [`Profile::excerpt`], and its window.
    Excerpt(&'a [Cow<'a, EncodedPart>], Window),
    None,
}

/// The file for a whole profile. Equal profiles give equal bytes, on any number of threads.
pub fn write(profile: &Profile, figures: &EncodedSummary) -> Vec<u8> {
    assemble(Timeline::Whole(&EncodedPart::all(profile)), &profile.diagnostics, figures)
}

/// The file for parts that are already encoded.
pub fn assemble(timeline: Timeline<'_>, diagnostics: &Diagnostics, figures: &EncodedSummary) -> Vec<u8> {
    pieces(timeline, diagnostics, figures).concat()
}

/// That file in pieces, to write one after another without copying any part.
pub fn pieces<'a>(timeline: Timeline<'a>, diagnostics: &Diagnostics, figures: &EncodedSummary) -> Vec<Cow<'a, [u8]>> {
    let (parts, excerpt) = match timeline {
        Timeline::Whole(parts) => (Some(parts), None),
        Timeline::Excerpt(parts, window) => (Some(parts), Some(window)),
        Timeline::None => (None, None),
    };
    let mut body = Vec::new();
    let summary = Section::append(&mut body, &deflate(&figures.summary));
    let directory = parts.map(|parts| Section::append(&mut body, &deflate(&pack(&directory_of(parts)))));
    let head =
        Head { headline: figures.headline.clone(), diagnostics: diagnostics.clone(), summary, directory, excerpt };
    let parts = parts.into_iter().flatten().map(|part| Cow::Borrowed(&part.bytes[..]));
    [head.encode().into(), body.into()].into_iter().chain(parts).collect()
}

fn directory_of(parts: &[Cow<'_, EncodedPart>]) -> Directory {
    let mut offset = 0;
    let place = |part: &Cow<'_, EncodedPart>| {
        let mut entry = part.entry.clone();
        entry.catalog.offset = offset;
        offset += entry.length;
        entry
    };
    Directory { parts: parts.iter().map(place).collect() }
}

impl EncodedPart {
    pub fn all(profile: &Profile) -> Vec<Cow<'static, EncodedPart>> {
        profile.parts.par_iter().map(|part| Cow::Owned(EncodedPart::new(part))).collect()
    }

    /// Its events, with the process of its entry.
    pub fn decode(&self) -> Result<Part, Error> {
        self.decode_tracks(|_| true)
    }

    pub(crate) fn decode_tracks(&self, is_wanted: fn(TrackKind) -> bool) -> Result<Part, Error> {
        let at_start = PartEntry { catalog: Section { offset: 0, ..self.entry.catalog }, ..self.entry.clone() };
        super::file::decode_part(&self.bytes, &at_start, is_wanted)
    }

    pub fn new(part: &Part) -> EncodedPart {
        let (tracks, chunks): (Vec<TrackEntry>, Vec<_>) = part.tracks.par_iter().map(encode_track).unzip();
        let mut catalog = Catalog {
            version: FORMAT_VERSION,
            dictionary: part.dictionary.clone(),
            totals: part.totals.clone(),
            ..Catalog::default()
        };
        let mut body = Vec::new();
        for track in chunks {
            let placed = track
                .into_iter()
                .map(|(entry, bytes)| ChunkEntry { section: Section::append(&mut body, &bytes), ..entry });
            catalog.chunks.push(placed.collect());
        }
        for counter in &part.counters {
            let runs = counter.times.chunks(MAX_CHUNK_EVENTS).zip(counter.values.chunks(MAX_CHUNK_EVENTS));
            let placed = runs.map(|(times, values)| {
                let (mut entry, bytes) = series::encode(times, values);
                entry.section = Section::append(&mut body, &bytes);
                entry
            });
            catalog.series.push(placed.collect());
        }
        catalog.annex = annex::encode(part).map(|bytes| Section::append(&mut body, &bytes));
        let mut bytes = Vec::new();
        let catalog = Section::append(&mut bytes, &deflate(&pack(&catalog)));
        bytes.append(&mut body);
        let counters = part.counters.iter().map(counter_entry).collect();
        let entry = PartEntry { process: part.process.clone(), tracks, counters, catalog, length: bytes.len() as u64 };
        EncodedPart { entry, bytes }
    }
}

fn encode_track(track: &Track) -> (TrackEntry, Vec<(ChunkEntry, Vec<u8>)>) {
    let (spans, rows) = (&track.spans, chunk::assign_rows(&track.spans));
    let firsts = (0..spans.len()).into_par_iter().step_by(MAX_CHUNK_EVENTS);
    let chunks = firsts.map(|first| chunk::encode(spans, &rows, first..spans.len().min(first + MAX_CHUNK_EVENTS)));
    let entry = TrackEntry {
        owner: track.owner,
        kind: track.kind,
        events: spans.len() as u64,
        rows: rows.iter().max().map_or(0, |deepest| deepest + 1),
        extent: spans.extent().unwrap_or_default(),
    };
    (entry, chunks.collect())
}

fn counter_entry(counter: &Counter) -> CounterEntry {
    let values = counter.values.iter().copied();
    CounterEntry {
        name: counter.name.clone(),
        unit: counter.unit.clone(),
        device: counter.device,
        points: counter.times.len() as u64,
        min: values.clone().reduce(f64::min).unwrap_or(0.0),
        max: values.reduce(f64::max).unwrap_or(0.0),
    }
}
