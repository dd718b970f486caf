//! A history as it is shown: one point for each commit, in commit order, with each kernel followed through its renames.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Commit, History, Id, Line, Lineage, Link, Point, STEP_TRACK, Sample, Subject, Track, TrackId, Trend};
use crate::{Acceptance, Kind, units};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// Each sample is the middle run of a commit.
    pub line: Line,
    /// For each sample, its track in that run.
    pub tracks: Vec<TrackId>,
    pub subject: Option<Subject>,
    /// The samples whose commit was accepted.
    pub accepted: Vec<(usize, Acceptance)>,
}

/// A run, and what it called each track whose title changed later.
type Run<'a> = (&'a Point, HashMap<TrackId, &'a str>);

impl History {
    /// The curves that `points` have: the whole and the user's metrics, then GPU work that changed, then the rest.
    pub fn curves(&self, points: &[Point], lineage: &Lineage) -> Vec<Curve> {
        let mut lineage = lineage.clone();
        lineage.absorb(points);
        let runs = with_titles(points);
        let mut tracer = Tracer { history: self, lineage: &lineage, curves: Vec::new(), latest: HashMap::new() };
        let mut previous: Option<&Commit> = None;
        for commit in lineage.order().into_iter().map(|at| &lineage.commits[at]) {
            let mut own: Vec<&Run<'_>> = commit.runs.iter().filter_map(|run| runs.get(run)).collect();
            own.sort_by_key(|(point, _)| point.run);
            if !own.is_empty() {
                let is_current = |link: &&Link| previous.is_some_and(|previous| previous.runs.contains(&link.runs.0));
                tracer.add(commit, &own, commit.link.as_ref().filter(is_current));
                previous = Some(commit);
            }
        }
        tracer.finish()
    }
}

/// Release 0.1.0 kept a kernel's track when it was renamed, and only its latest title.
fn with_titles(points: &[Point]) -> HashMap<Id, Run<'_>> {
    let (mut runs, mut titles) = (HashMap::new(), HashMap::new());
    for point in points.iter().rev() {
        runs.insert(point.run, (point, titles.clone()));
        titles.extend(point.former_titles.iter().map(|(&track, title)| (track, title.as_str())));
    }
    runs
}

struct Tracer<'a> {
    history: &'a History,
    lineage: &'a Lineage,
    curves: Vec<Curve>,
    /// The curve of each track of the latest commit so far.
    latest: HashMap<TrackId, usize>,
}

impl Tracer<'_> {
    /// The first of `runs` says which tracks the commit has.
    fn add(&mut self, commit: &Commit, runs: &[&Run<'_>], link: Option<&Link>) {
        let (earlier, (first, titles)) = (std::mem::take(&mut self.latest), runs[0]);
        let is_running: HashSet<usize> = earlier.values().copied().collect();
        let gone = self.curves.iter().zip(0..).filter(|(_, at)| !is_running.contains(at));
        let mut gone: BTreeMap<_, usize> = gone.map(|(curve, at)| (identity(&curve.line.track), at)).collect();

        for (&id, stored) in first.ns.keys().filter_map(|id| self.history.tracks.get_key_value(id)) {
            let title = titles.get(&id).map_or_else(|| stored.title.clone(), |&title| title.to_owned());
            let track = Track { title, ..stored.clone() };
            let continued = link.map_or(Some(id), |link| link.earlier_track(id)).and_then(|id| earlier.get(&id));
            let at = continued.copied().or_else(|| gone.remove(&identity(&track))).unwrap_or_else(|| {
                self.curves.push(Curve::new(id, track.clone(), self.lineage.subjects.get(&id).cloned()));
                self.curves.len() - 1
            });
            let mut figures: Vec<_> =
                runs.iter().filter_map(|(point, _)| Some((*point.ns.get(&id)?, *point))).collect();
            figures.sort_by(|a, b| a.0.total_cmp(&b.0));
            let [(low, point), (high, _)] = [(figures.len() - 1) / 2, figures.len() / 2].map(|at| figures[at]);
            self.curves[at].push(commit, point, f64::midpoint(low.into(), high.into()), id, track);
            self.latest.insert(id, at);
        }
    }

    fn finish(mut self) -> Vec<Curve> {
        self.latest.values().for_each(|&at| self.curves[at].line.is_current = true);
        for Curve { line, .. } in &mut self.curves {
            line.trend = Trend::of(&line.samples.iter().map(|sample| sample.ns).collect::<Vec<_>>(), line.track.floor);
        }
        let commits = self.curves.iter().map(|curve| curve.tracks.len()).max().unwrap_or(0);
        let group = |curve: &Curve| {
            let (gone, group, kind) = curve.line.group();
            match curve.subject {
                // Runs of release 0.1.0 have only the median step.
                Some(Subject::Whole) if curve.tracks.len() == commits => (gone, 0, 0, kind),
                Some(Subject::Whole | Subject::Metric { .. }) => (gone, 0, 2, kind),
                Some(Subject::Function) => (gone, 2, 0, kind),
                None => (gone, group, if curve.line.id == STEP_TRACK { 1 } else { 3 }, kind),
            }
        };
        self.curves.sort_by(|a, b| group(a).cmp(&group(b)).then(b.line.latest_ns().total_cmp(&a.line.latest_ns())));
        // A kernel that is gone may have left its name, and so its track, to another.
        let mut taken = HashSet::new();
        for Curve { line, .. } in &mut self.curves {
            while !taken.insert(line.id) {
                line.id = line.id.wrapping_add(1);
            }
        }
        self.curves
    }
}

/// What a track is known by when it comes back after an absence.
fn identity(track: &Track) -> (Option<Kind>, bool, String) {
    (track.kind, track.basis == crate::Basis::Step, track.title.clone())
}

impl Curve {
    /// One of its values, as people read it.
    pub fn shown(&self, value: f64) -> String {
        match &self.subject {
            Some(Subject::Metric { unit, .. }) => units::quantity(value, unit),
            _ => units::duration(value),
        }
    }

    pub fn is_worse(&self, change: f64) -> bool {
        (change > 0.0) != matches!(self.subject, Some(Subject::Metric { higher_is_better: true, .. }))
    }

    fn new(id: TrackId, track: Track, subject: Option<Subject>) -> Curve {
        let line = Line { id, track, samples: Vec::new(), trend: Trend::of(&[], 0.0), is_current: false };
        Curve { line, tracks: Vec::new(), subject, accepted: Vec::new() }
    }

    fn push(&mut self, commit: &Commit, point: &Point, ns: f64, id: TrackId, track: Track) {
        let former_title = Some(std::mem::replace(&mut self.line.track, track).title);
        let former_title = former_title.filter(|former| *former != self.line.track.title);
        self.accepted.extend(commit.accepted.clone().map(|acceptance| (self.tracks.len(), acceptance)));
        self.line.samples.push(Sample {
            run: point.run,
            commit: commit.name.clone(),
            time: point.time,
            ns,
            former_title,
        });
        self.line.id = id;
        self.tracks.push(id);
    }
}
