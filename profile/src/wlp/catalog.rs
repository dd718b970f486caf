use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::{Error, OUTLINE_CELLS, OutlineRow, PartEntry, Section, upgrade};
use crate::{Dictionary, Total, Window};

/// One part's dictionary, and where its chunks are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// Each part has its own, since `merge` copies parts as they are.
    #[serde(default = "upgrade::first_version")]
    pub(super) version: u32,
    pub dictionary: Dictionary,
    pub totals: Vec<Total>,
    /// For each of [`PartEntry::tracks`], its chunks in order of time.
    pub chunks: Vec<Vec<ChunkEntry>>,
    /// For each of [`PartEntry::counters`], its runs of values in order of time.
    pub series: Vec<Vec<CounterChunkEntry>>,
    /// The section with the part's GPUs and messages, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annex: Option<Section>,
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
pub struct CounterChunkEntry {
    pub section: Section,
    pub points: u32,
    pub extent: Window,
    /// The highest value in each of [`OUTLINE_CELLS`] equal stretches of `extent`.
    pub outline: Vec<f32>,
}

impl Catalog {
    /// Decodes the bytes of [`PartEntry::catalog`].
    pub fn decode(part: &PartEntry, bytes: &[u8]) -> Result<Catalog, Error> {
        let mut catalog: Catalog = upgrade::catalog(&part.catalog.inflate(bytes)?)?;
        ensure(catalog.dictionary.is_consistent(), "a label names no string")?;
        ensure(catalog.agrees_with(part), "a catalog disagrees with the directory")?;
        let base = part.catalog.range().end;
        catalog.chunks.iter_mut().flatten().for_each(|chunk| chunk.section.rebase(base));
        catalog.series.iter_mut().flatten().for_each(|series| series.section.rebase(base));
        catalog.annex.iter_mut().for_each(|annex| annex.rebase(base));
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
