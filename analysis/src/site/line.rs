//! A history as it is shown: a line for each track.

use super::history::in_commit_order;
use super::{History, Id, Point, Track, TrackId, Trend};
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

impl History {
    /// The tracks that `points` have: the step and the GPU total, then GPU work that changed, then the rest by kind.
    pub fn lines(&self, points: &[Point]) -> Vec<Line> {
        let points = in_commit_order(points);
        let line = |(&id, track): (&TrackId, &Track)| {
            let sample = |point: &&Point| {
                let (ns, former_title) = (f64::from(*point.ns.get(&id)?), point.former_titles.get(&id).cloned());
                Some(Sample { run: point.run, commit: point.commit.clone(), time: point.time, ns, former_title })
            };
            let samples: Vec<Sample> = points.iter().filter_map(sample).collect();
            let is_current = samples.last()?.run == points.last()?.run;
            let trend = Trend::of(&samples.iter().map(|sample| sample.ns).collect::<Vec<_>>(), track.floor);
            Some(Line { id, track: track.clone(), samples, trend, is_current })
        };
        let mut lines: Vec<Line> = self.tracks.iter().filter_map(line).collect();
        lines.sort_by(|a, b| a.group().cmp(&b.group()).then(b.latest_ns().total_cmp(&a.latest_ns())));
        lines
    }
}

impl Line {
    /// Its name and its former names.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        let former = self.samples.iter().filter_map(|sample| sample.former_title.as_deref());
        std::iter::once(self.track.title.as_str()).chain(former)
    }

    fn latest_ns(&self) -> f64 {
        self.samples.last().map_or(0.0, |sample| sample.ns)
    }

    fn group(&self) -> (bool, u8, Option<Kind>) {
        let has_changed = self.trend.stretches.iter().any(|stretch| stretch.shift.or(stretch.drift).is_some());
        let group = match self.track.kind {
            None | Some(Kind::Gpu) => 0,
            Some(Kind::Kernel | Kind::Routine | Kind::Graph) if has_changed => 1,
            Some(_) => 2,
        };
        (!self.is_current, group, self.track.kind)
    }
}
