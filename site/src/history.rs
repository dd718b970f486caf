//! The figures of a series' runs, in the order of their publication.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use warplens_analysis::{RowRef, SUMMARY_VERSION};
use warplens_verdict::{Per, RowKind, Setting};

use super::{Id, Log, Series};
use crate::{Entry, Figures};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub version: u32,
    pub series: Series,
    pub tracks: BTreeMap<TrackId, Track>,
    pub points: Log<Point, 50>,
}

/// Names one figure of a run. A [`super::Link`] leads from a renamed kernel's to the one that it had before.
pub type TrackId = u32;

/// The step's track. No row has this id.
pub const STEP_TRACK: TrackId = 0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// `None` for the median step, and for what has a [`super::Meaning`].
    pub kind: Option<RowKind>,
    /// In the latest run that had it.
    pub title: String,
    #[serde(alias = "basis")]
    pub per: Per,
    /// The least growth that counts as a change.
    pub floor: f64,
}

/// One run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub run: Id,
    pub commit: String,
    /// In seconds since the Unix epoch.
    pub time: u64,
    /// The version of the summary that its figures came from. Between two methods they can differ for no other reason.
    #[serde(default)]
    pub method: u32,
    /// Nanoseconds, except in the track of a metric.
    #[serde(alias = "ns")]
    pub values: BTreeMap<TrackId, f32>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub registers: BTreeMap<TrackId, u32>,
    #[serde(default)]
    pub setting: Setting,
    /// What the tracks that this run renamed were called before.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub former_titles: BTreeMap<TrackId, String>,
}

/// One figure of a run: the track that it continues, its value, and its row in the run's tables.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure(pub TrackId, pub f32, pub Option<RowRef>);

impl History {
    pub fn new(series: Series) -> History {
        History { version: super::SITE_VERSION, series, tracks: BTreeMap::new(), points: Log::default() }
    }

    /// Adds a run. Gives a page of older points to write, if that filled one.
    pub fn push(
        &mut self,
        entry: &Entry,
        setting: Setting,
        Figures { measured, registers, .. }: Figures,
    ) -> Option<(u32, Vec<Point>)> {
        let (run, commit, time) = (entry.id, entry.commit.clone(), entry.time);
        let mut point = Point {
            run,
            commit,
            time,
            method: SUMMARY_VERSION,
            setting,
            registers,
            values: BTreeMap::new(),
            former_titles: BTreeMap::new(),
        };
        for (Measure(id, value, _), track) in measured {
            point.values.insert(id, value);
            let title = track.title.clone();
            if let Some(former) = self.tracks.insert(id, track).filter(|former| former.title != title) {
                point.former_titles.insert(id, former.title);
            }
        }
        self.version = super::SITE_VERSION;
        self.points.push(point)
    }
}
