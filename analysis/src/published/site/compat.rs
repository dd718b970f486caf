//! A history as release 0.1.0 read it: in the order of publication. [`crate::site::Lineage`] supersedes it.

use std::collections::HashMap;

use crate::site::{History, Id, Line, Point, STEP_TRACK, Sample, Track, TrackId, Trend};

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
fn in_commit_order<'a>(points: impl IntoIterator<Item = &'a Point>) -> Vec<&'a Point> {
    let mut points: Vec<&Point> = points.into_iter().collect();
    let first_seen: HashMap<&str, usize> =
        points.iter().enumerate().rev().map(|(at, point)| (point.commit.as_str(), at)).collect();
    points.sort_by_key(|point| first_seen[point.commit.as_str()]);
    points
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Basis;
    use crate::site::Series;

    /// Each run is its commit, its step and whether its GPU work shifted.
    fn history(runs: &[(&str, f32, bool)]) -> History {
        let mut history = History::new(Series { case: "a".into(), hardware: "CPU".into(), branch: "main".into() });
        history.tracks.insert(STEP_TRACK, Track { kind: None, title: "Step".into(), basis: Basis::Step, floor: 0.1 });
        for (time, &(commit, step, gpu_shifted)) in (0..).zip(runs) {
            let (run, commit, ns) = (Id(time), commit.to_owned(), [(STEP_TRACK, step)].into());
            history.points.push(Point { run, commit, time, ns, former_titles: BTreeMap::new(), gpu_shifted });
        }
        history
    }

    fn baselines(history: &History, commit: Option<&str>) -> String {
        history.baselines(Id(99), commit, 4).iter().map(|point| point.commit.as_str()).collect()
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
