use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::section::{pack, unpack};
use super::{Error, FORMAT_VERSION, OUTLINE_CELLS, OutlineRow, PartEntry, Section, upgrade};
use crate::{Annex, Dictionary, Total, Window};

/// One part's dictionary, and where its chunks are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub dictionary: Dictionary,
    pub totals: Vec<Total>,
    /// For each of [`PartEntry::tracks`], its chunks in order of time.
    pub chunks: Vec<Vec<ChunkEntry>>,
    /// For each of [`PartEntry::counters`], its runs of values in order of time.
    pub series: Vec<Vec<SeriesEntry>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkEntry {
    pub section: Section,
    pub events: u32,
    /// From the first start to the last end, on the process's own clock.
    pub extent: Window,
    /// The least and greatest link, so that following one reads few chunks.
    pub links: Option<(u32, u32)>,
    /// What to draw, row by row, while the chunk is too narrow on screen to be worth reading.
    pub outline: Vec<OutlineRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeriesEntry {
    pub section: Section,
    pub points: u32,
    pub extent: Window,
    /// The highest value in each of [`OUTLINE_CELLS`] equal stretches of `extent`.
    pub outline: Vec<f32>,
}

/// A catalog with the version of its part.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredCatalog<'a> {
    #[serde(default = "upgrade::first_version")]
    pub version: u32,
    dictionary: Cow<'a, Dictionary>,
    totals: Cow<'a, [Total]>,
    chunks: Cow<'a, [Vec<ChunkEntry>]>,
    series: Cow<'a, [Vec<SeriesEntry>]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    annex: Option<Section>,
}

impl From<StoredCatalog<'_>> for Catalog {
    fn from(StoredCatalog { dictionary, totals, chunks, series, .. }: StoredCatalog<'_>) -> Catalog {
        Catalog {
            dictionary: dictionary.into_owned(),
            totals: totals.into(),
            chunks: chunks.into(),
            series: series.into(),
        }
    }
}

impl Catalog {
    pub(super) fn encode(&self, annex: Option<Section>) -> Vec<u8> {
        let Catalog { dictionary, totals, chunks, series } = self;
        let (version, dictionary) = (FORMAT_VERSION, Cow::Borrowed(dictionary));
        pack(&StoredCatalog {
            version,
            dictionary,
            totals: totals.into(),
            chunks: chunks.into(),
            series: series.into(),
            annex,
        })
    }

    /// Decodes the bytes of [`PartEntry::catalog`].
    pub fn decode(part: &PartEntry, bytes: &[u8]) -> Result<Catalog, Error> {
        let mut catalog: Catalog = upgrade::catalog(&part.catalog.inflate(bytes)?)?;
        ensure(catalog.dictionary.is_consistent(), "a label names no string")?;
        ensure(catalog.agrees_with(part), "a catalog disagrees with the directory")?;
        let base = part.catalog.range().end;
        catalog.chunks.iter_mut().flatten().for_each(|chunk| chunk.section.rebase(base));
        catalog.series.iter_mut().flatten().for_each(|series| series.section.rebase(base));
        Ok(catalog)
    }

    fn agrees_with(&self, part: &PartEntry) -> bool {
        let labels = self.dictionary.labels.len();
        let events = self.chunks.iter().map(|chunks| chunks.iter().map(|chunk| u64::from(chunk.events)).sum::<u64>());
        let points = self.series.iter().map(|series| series.iter().map(|run| u64::from(run.points)).sum::<u64>());
        let mut outlines = self.chunks.iter().flatten().flat_map(|chunk| &chunk.outline);
        events.eq(part.tracks.iter().map(|track| track.events))
            && points.eq(part.counters.iter().map(|counter| counter.points))
            && self.totals.iter().all(|total| total.label.index() < labels)
            && outlines.all(|row| row.is_consistent(labels))
            && self.series.iter().flatten().all(|run| run.outline.len() == OUTLINE_CELLS)
    }
}

impl Annex {
    /// Where a part's annex lies, if it has one, from the bytes of [`PartEntry::catalog`].
    pub fn locate(part: &PartEntry, catalog: &[u8]) -> Result<Option<Section>, Error> {
        #[derive(Deserialize)]
        struct Pointer {
            annex: Option<Section>,
        }
        let Pointer { mut annex } = unpack(&part.catalog.inflate(catalog)?)?;
        annex.iter_mut().for_each(|section| section.rebase(part.catalog.range().end));
        Ok(annex)
    }

    pub fn decode(section: Section, bytes: &[u8]) -> Result<Annex, Error> {
        let annex: Annex = unpack(&section.inflate(bytes)?)?;
        let is_whole = annex.transfers.iter().all(|it| (it.communicator as usize) < annex.communicators.len());
        ensure(is_whole, "a message names no communicator").map(|()| annex)
    }
}
