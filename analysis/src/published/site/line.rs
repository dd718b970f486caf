//! One figure over commits.

use super::{Id, Track, TrackId, Trend};
use crate::Kind;

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub id: TrackId,
    pub track: Track,
    /// Oldest first, and at least one.
    pub samples: Vec<Sample>,
    /// Its points index `samples`.
    pub trend: Trend,
    /// The latest run has it.
    pub is_current: bool,
}

/// A track in one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub run: Id,
    pub commit: String,
    /// In seconds since the Unix epoch.
    pub time: u64,
    pub ns: f64,
    /// Set if this run renamed it.
    pub former_title: Option<String>,
}

impl Line {
    /// Its name and its former names.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        let former = self.samples.iter().filter_map(|sample| sample.former_title.as_deref());
        std::iter::once(self.track.title.as_str()).chain(former)
    }

    pub(crate) fn latest_ns(&self) -> f64 {
        self.samples.last().map_or(0.0, |sample| sample.ns)
    }

    pub(crate) fn group(&self) -> (bool, u8, Option<Kind>) {
        let has_changed = self.trend.stretches.iter().any(|stretch| stretch.shift.or(stretch.drift).is_some());
        let group = match self.track.kind {
            None | Some(Kind::Gpu) => 0,
            Some(Kind::Kernel | Kind::Routine | Kind::Graph) if has_changed => 1,
            Some(_) => 2,
        };
        (!self.is_current, group, self.track.kind)
    }
}
