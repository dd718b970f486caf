//! The figures of a series' runs, in the order of their publication.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Id, Log, Series};
use crate::{Basis, Comparison, Kind, RowRef, RowVerdict};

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
    /// `None` for the median step, and for what has a [`super::Subject`].
    pub kind: Option<Kind>,
    /// In the latest run that had it.
    pub title: String,
    pub basis: Basis,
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
    pub ns: BTreeMap<TrackId, f32>,
    /// What the tracks that this run renamed were called before.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub former_titles: BTreeMap<TrackId, String>,
    /// GPU work that matters changed its speed here, so earlier runs are of other code. Only release 0.1.0 reads it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gpu_shifted: bool,
}

/// One figure of a run: the track that it continues, its nanoseconds, and its row in the run's tables.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure(pub TrackId, pub f32, pub Option<RowRef>);

impl History {
    pub fn new(series: Series) -> History {
        History { version: super::SITE_VERSION, series, tracks: BTreeMap::new(), points: Log::default() }
    }

    /// Adds a run. Gives a page of older points to write, if that filled one.
    pub fn push(
        &mut self,
        entry: &super::Entry,
        measured: Vec<(Measure, Track)>,
        comparison: Option<&Comparison>,
    ) -> Option<(u32, Vec<Point>)> {
        let mut rows = comparison.iter().flat_map(|comparison| &comparison.rows);
        let mut point = Point {
            run: entry.id,
            commit: entry.commit.clone(),
            time: entry.time,
            ns: BTreeMap::new(),
            former_titles: BTreeMap::new(),
            gpu_shifted: rows
                .any(|row| row.matters && matches!(row.change.verdict, RowVerdict::Regressed | RowVerdict::Improved)),
        };
        for (Measure(id, ns, _), track) in measured {
            point.ns.insert(id, ns);
            let title = track.title.clone();
            if let Some(former) = self.tracks.insert(id, track).filter(|former| former.title != title) {
                point.former_titles.insert(id, former.title);
            }
        }
        self.points.push(point)
    }
}
