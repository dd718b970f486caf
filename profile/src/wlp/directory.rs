use serde::{Deserialize, Serialize};

use super::error::ensure;
use super::section::unpack;
use super::{Error, Section};
use crate::{DeviceId, Owner, Process, TrackKind, Window};

/// Lists the parts and their tracks: enough to lay out a timeline before any event is read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Directory {
    pub parts: Vec<PartEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartEntry {
    pub process: Process,
    pub tracks: Vec<TrackEntry>,
    pub counters: Vec<CounterEntry>,
    /// The part's first section. Its chunks follow it.
    pub catalog: Section,
    /// The bytes of the catalog and all chunks together.
    pub length: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackEntry {
    pub owner: Owner,
    pub kind: TrackKind,
    pub events: u64,
    /// How many rows the track needs so that no two events overlap, at most 255.
    pub rows: u8,
    /// On the process's own clock.
    pub extent: Window,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterEntry {
    pub name: String,
    pub unit: String,
    pub device: Option<DeviceId>,
    pub points: u64,
    pub min: f64,
    pub max: f64,
}

impl Directory {
    pub fn decode(section: Section, bytes: &[u8]) -> Result<Directory, Error> {
        let mut directory: Directory = unpack(&section.inflate(bytes)?)?;
        for part in &mut directory.parts {
            part.catalog.rebase(section.range().end);
            ensure(part.is_consistent(), "a track has no owner")?;
        }
        Ok(directory)
    }

    /// Events and counter values, in all parts.
    pub fn event_count(&self) -> u64 {
        let counts = self.parts.iter().flat_map(|part| {
            part.tracks.iter().map(|track| track.events).chain(part.counters.iter().map(|counter| counter.points))
        });
        counts.fold(0, u64::saturating_add)
    }
}

impl PartEntry {
    fn is_consistent(&self) -> bool {
        let has_device = |id: DeviceId| id.index() < self.process.devices.len();
        let is_owned = |track: &TrackEntry| {
            self.process.has(track.owner) && (track.kind == TrackKind::Gpu) == matches!(track.owner, Owner::Stream(_))
        };
        self.tracks.iter().all(is_owned)
            && self.tracks.is_sorted_by(|a, b| (a.owner, a.kind) < (b.owner, b.kind))
            && self.process.streams.iter().all(|stream| has_device(stream.device))
            && self.counters.iter().all(|counter| counter.device.is_none_or(has_device))
    }
}
