//! The figures of a series' runs, with each kernel followed through its renames.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use warplens_profile::stable_hash;

use super::{Id, Log, Series, Trend};
use crate::{Basis, Comparison, Kind, RowId, RowRef, RowVerdict, Rules, Summary, Table, compare, match_kernels, names};

/// A run adds its largest rows only, so that a history's size does not follow the number of names in a trace.
const MAX_ROWS: usize = 600;
const MAX_TITLE: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub version: u32,
    pub series: Series,
    pub tracks: BTreeMap<TrackId, Track>,
    pub points: Log<Point, 50>,
}

/// Names one line of a history. It stays the same when a kernel is renamed.
pub type TrackId = u32;

/// The step's track. No row has this id.
pub const STEP_TRACK: TrackId = 0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// `None` for the step.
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
    /// GPU work that matters changed its speed here, so earlier runs are of other code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gpu_shifted: bool,
}

/// One figure of a run: the track that it continues, its nanoseconds, and its row in the run's tables.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure(pub TrackId, pub f32, pub Option<RowRef>);

/// The figures of `run`, largest first after the step. Kernels take their tracks from the `previous` run.
pub fn measure(run: &Summary, previous: Option<(&Summary, &[Measure])>, rules: &Rules) -> Vec<(Measure, Track)> {
    // Against itself, a run yields a figure for each row.
    let Comparison { mut rows, basis, .. } = compare(run, std::slice::from_ref(run), rules);
    rows.sort_by(|a, b| b.change.ns.unwrap_or(0.0).total_cmp(&a.change.ns.unwrap_or(0.0)));
    rows.truncate(MAX_ROWS);

    let previous = previous.filter(|(summary, _)| summary.steady.is_some() == run.steady.is_some());
    let inherited = previous.map(|(summary, measures)| inherit(run, summary, measures)).unwrap_or_default();
    // After an edit, a new kernel can have the name that an old one had. It must not continue that one's track.
    let earlier_kernels = previous.iter().flat_map(|(_, measures)| *measures).filter(|measure| is_kernel(measure.2));
    let mut taken: HashSet<TrackId> = earlier_kernels.map(|measure| measure.0).chain([STEP_TRACK]).collect();

    let step = run.steps.as_ref().map(|steps| {
        let track = Track { kind: None, title: "Step".to_owned(), basis, floor: rules.host_floor };
        (Measure(STEP_TRACK, steps.median_ns as f32, None), track)
    });
    let rows = rows.into_iter().filter_map(|row| {
        let ns = row.change.ns.filter(|&ns| ns > 0.0)? as f32;
        let key = row.row.map_or_else(|| RowId::of(&row.name), |row| row.id);
        let id = inherited.get(&key).copied().filter(|_| is_kernel(row.row)).or_else(|| {
            let per = if basis == Basis::Step { "step" } else { "call" };
            let hash = |salt: u32| stable_hash(&format!("{salt} {per} {} {key}", row.kind.name())) as TrackId;
            (0..).map(hash).find(|&id| taken.insert(id))
        })?;
        let title = names::clip(&row.title, MAX_TITLE);
        let is_on_device = matches!(row.kind, Kind::Kernel | Kind::Routine | Kind::Graph | Kind::Gpu);
        let floor =
            if is_on_device && !names::is_communication(&row.name) { rules.device_floor } else { rules.host_floor };
        Some((Measure(id, ns, row.row), Track { kind: Some(row.kind), title, basis, floor }))
    });
    step.into_iter().chain(rows).collect()
}

fn is_kernel(row: Option<RowRef>) -> bool {
    row.is_some_and(|row| row.table == Table::Kernels)
}

/// The tracks of those kernels of `run` that `previous` had too, under whatever name.
fn inherit(run: &Summary, previous: &Summary, measures: &[Measure]) -> HashMap<RowId, TrackId> {
    let (now, before) = (run.main_tables().rows(Table::Kernels), previous.main_tables().rows(Table::Kernels));
    let kernels = measures.iter().filter(|measure| is_kernel(measure.2));
    let tracks: HashMap<RowId, TrackId> = kernels.filter_map(|measure| Some((measure.2?.id, measure.0))).collect();
    let pairs = now.iter().zip(match_kernels(now, before));
    pairs.filter_map(|(row, matched)| Some((row.id(), *tracks.get(&before[matched?].id())?))).collect()
}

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

    /// At most `limit` runs to compare the run `id` with, the latest first.
    ///
    /// `commit` is given for a run of this very branch, which is compared with the commits before its own.
    pub fn baselines(&self, id: Id, commit: Option<&str>, limit: usize) -> Vec<&Point> {
        let mut points = in_commit_order(self.points.recent.iter().filter(|point| point.run != id));
        if let Some(own @ 1..) = points.iter().position(|point| Some(point.commit.as_str()) == commit) {
            points.truncate(own);
        }
        // Runs from before a change of speed would pull the median back, and widen the band until nothing trips it.
        let since = self.last_shift(&points).max(points.len().saturating_sub(limit));
        points.drain(since..).rev().collect()
    }

    /// The first of `points` that has today's speed.
    fn last_shift(&self, points: &[&Point]) -> usize {
        let gpu = points.iter().rposition(|point| point.gpu_shifted);
        let (positions, steps): (Vec<usize>, Vec<f64>) = points
            .iter()
            .enumerate()
            .filter_map(|(at, point)| Some((at, f64::from(*point.ns.get(&STEP_TRACK)?))))
            .unzip();
        let step = self.tracks.get(&STEP_TRACK).and_then(|track| {
            // A step is noisy, so one odd run is not yet a shift.
            let stretches = Trend::of(&steps, track.floor).stretches;
            stretches.iter().rfind(|stretch| stretch.points.len() > 1).map(|stretch| positions[stretch.points.start])
        });
        gpu.max(step).unwrap_or(0)
    }
}

/// Moves each re-run next to the first run of its commit.
pub(super) fn in_commit_order<'a>(points: impl IntoIterator<Item = &'a Point>) -> Vec<&'a Point> {
    let mut points: Vec<&Point> = points.into_iter().collect();
    let first_seen: HashMap<&str, usize> =
        points.iter().enumerate().rev().map(|(at, point)| (point.commit.as_str(), at)).collect();
    points.sort_by_key(|point| first_seen[point.commit.as_str()]);
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run is its commit, its step and whether its GPU work shifted.
    fn history(runs: &[(&str, f32, bool)]) -> History {
        let mut history = History::new(Series { case: "a".into(), hardware: "CPU".into(), branch: "main".into() });
        history.tracks.insert(STEP_TRACK, Track { kind: None, title: "Step".into(), basis: Basis::Step, floor: 0.1 });
        for (time, &(commit, step, gpu_shifted)) in (0..).zip(runs) {
            let (run, commit, ns) = (Id::of(&[&time.to_string()]), commit.to_owned(), [(STEP_TRACK, step)].into());
            history.points.push(Point { run, commit, time, ns, former_titles: BTreeMap::new(), gpu_shifted });
        }
        history
    }

    fn baselines(history: &History, commit: Option<&str>) -> String {
        history.baselines(Id::of(&["new"]), commit, 4).iter().map(|point| point.commit.as_str()).collect()
    }

    #[test]
    fn a_re_run_neither_counts_as_the_latest_commit_nor_sees_later_ones() {
        let history = history(&["a", "b", "c", "d", "e", "b"].map(|commit| (commit, 100.0, false)));
        assert_eq!([None, Some("f"), Some("c")].map(|commit| baselines(&history, commit)), ["edcb", "edcb", "bba"]);
    }

    #[test]
    fn baselines_stop_where_the_speed_changed() {
        let steady = [("a", 100.0, false), ("b", 101.0, false), ("c", 99.0, false)];
        let then = |later: &[_]| baselines(&history(&[&steady, later].concat()), None);
        assert_eq!(then(&[("d", 100.0, true)]), "d");
        assert_eq!(then(&[("d", 50.0, false)]), "dcba");
        assert_eq!(then(&[("d", 50.0, false), ("e", 51.0, false)]), "ed");
    }
}
