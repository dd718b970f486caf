//! A history as it is shown: one point for each commit, in commit order, with each kernel followed through its renames.

use std::collections::{BTreeMap, HashMap, HashSet};

use warplens_verdict::{Acceptance, Difference, Per, RowKind, Trend};

use super::{Commit, History, Id, Lineage, Link, Meaning, Point, Track, TrackId};

#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    pub id: TrackId,
    pub track: Track,
    /// Oldest first, and at least one. Each is the latest run of a commit.
    pub samples: Vec<Sample>,
    /// Its points index `samples`.
    pub trend: Trend,
    /// The latest run has it.
    pub is_current: bool,
    /// For each sample, its track in that run.
    pub tracks: Vec<TrackId>,
    pub meaning: Option<Meaning>,
    /// The samples whose commit was accepted.
    pub accepted: Vec<(usize, Acceptance)>,
}

/// A track in one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub run: Id,
    pub commit: String,
    /// In seconds since the Unix epoch.
    pub time: u64,
    /// See [`Point::method`].
    pub method: u32,
    pub value: f64,
    pub registers: Option<u32>,
    /// Set if this run renamed it.
    pub former_title: Option<String>,
    /// From the commit before, besides the code.
    pub differences: Vec<Difference>,
}

/// A run, and what it called each track whose title changed later.
type Run<'a> = (&'a Point, HashMap<TrackId, &'a str>);

impl History {
    /// The curves that `points` have: the whole and the user's metrics, then GPU work that changed, then the rest.
    ///
    /// They begin after the last commit that has no point, since a gap would look like a shift.
    pub fn curves(&self, points: &[Point], lineage: &Lineage) -> Vec<Curve> {
        let mut lineage = lineage.clone();
        lineage.absorb(points);
        let runs = with_titles(points);
        let mut tracer = Tracer { history: self, lineage: &lineage, curves: Vec::new(), latest: HashMap::new() };
        let with_run = |at: usize| {
            Some((&lineage.commits[at], lineage.commits[at].runs.iter().rev().find_map(|run| runs.get(run))?))
        };
        // A job that was killed can leave a commit without a point.
        let is_complete = self.points.count() <= points.len() as u64;
        let latest_first = lineage.order().into_iter().rev().map(with_run).take_while(|it| it.is_some() || is_complete);
        let mut previous: Option<(&Commit, &Point)> = None;
        for (commit, run) in latest_first.flatten().collect::<Vec<_>>().into_iter().rev() {
            let is_current = |link: &&Link| previous.is_some_and(|(previous, _)| previous.runs.contains(&link.runs.0));
            let differences =
                previous.map_or(Vec::new(), |(_, before)| run.0.setting.differences_from(&before.setting));
            tracer.add(commit, run, commit.link.as_ref().filter(is_current), &differences);
            previous = Some((commit, run.0));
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
    fn add(&mut self, commit: &Commit, (point, titles): &Run<'_>, link: Option<&Link>, differences: &[Difference]) {
        let earlier = std::mem::take(&mut self.latest);
        let is_running: HashSet<usize> = earlier.values().copied().collect();
        let gone = self.curves.iter().zip(0..).filter(|(_, at)| !is_running.contains(at));
        let mut gone: BTreeMap<_, usize> = gone.map(|(curve, at)| (identity(&curve.track), at)).collect();

        for (&id, stored) in point.values.keys().filter_map(|id| self.history.tracks.get_key_value(id)) {
            let title = titles.get(&id).map_or_else(|| stored.title.clone(), |&title| title.to_owned());
            let track = Track { title, ..stored.clone() };
            let continued = link.map_or(Some(id), |link| link.earlier_track(id)).and_then(|id| earlier.get(&id));
            let at = continued.copied().or_else(|| gone.remove(&identity(&track))).unwrap_or_else(|| {
                self.curves.push(Curve::new(id, track.clone(), self.lineage.meanings.get(&id).cloned()));
                self.curves.len() - 1
            });
            self.curves[at].push(commit, point, id, track, differences);
            self.latest.insert(id, at);
        }
    }

    fn finish(mut self) -> Vec<Curve> {
        self.latest.values().for_each(|&at| self.curves[at].is_current = true);
        for curve in &mut self.curves {
            let values = |alike: &[Sample]| alike.iter().map(|sample| sample.value).collect::<Vec<_>>();
            let by_method = curve.samples.chunk_by(|a, b| a.method == b.method);
            curve.trend = Trend::of_sections(by_method.map(values), curve.track.floor);
        }
        let commits = self.curves.iter().map(|curve| curve.tracks.len()).max().unwrap_or(0);
        let latest = |curve: &Curve| curve.samples.last().map_or(0.0, |sample| sample.value);
        self.curves.sort_by(|a, b| a.place(commits).cmp(&b.place(commits)).then(latest(b).total_cmp(&latest(a))));
        // A kernel that is gone may have left its name, and so its track, to another.
        let mut taken = HashSet::new();
        for curve in &mut self.curves {
            while !taken.insert(curve.id) {
                curve.id = curve.id.wrapping_add(1);
            }
        }
        self.curves
    }
}

/// What a track is known by when it comes back after an absence.
fn identity(track: &Track) -> (Option<RowKind>, bool, String) {
    (track.kind, track.per == Per::Step, track.title.clone())
}

impl Curve {
    /// Its name and its former names.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        let former = self.samples.iter().filter_map(|sample| sample.former_title.as_deref());
        std::iter::once(self.track.title.as_str()).chain(former)
    }

    pub fn is_worse(&self, change: f64) -> bool {
        (change > 0.0) != matches!(self.meaning, Some(Meaning::Metric { higher_is_better: true, .. }))
    }

    fn new(id: TrackId, track: Track, meaning: Option<Meaning>) -> Curve {
        let (samples, tracks, accepted) = Default::default();
        Curve { id, track, samples, trend: Trend::default(), is_current: false, tracks, meaning, accepted }
    }

    fn push(&mut self, commit: &Commit, point: &Point, id: TrackId, track: Track, differences: &[Difference]) {
        let former_title = Some(std::mem::replace(&mut self.track, track).title);
        let former_title = former_title.filter(|former| *former != self.track.title);
        self.accepted.extend(commit.accepted.clone().map(|acceptance| (self.tracks.len(), acceptance)));
        let Point { run, time, method, .. } = *point;
        let (value, differences) = (point.values[&id].into(), differences.to_vec());
        let (commit, registers) = (commit.name.clone(), point.registers.get(&id).copied());
        self.samples.push(Sample { run, commit, time, method, value, registers, former_title, differences });
        self.id = id;
        self.tracks.push(id);
    }

    /// Where it stands in a history of so many `commits`.
    fn place(&self, commits: usize) -> (bool, u8, Option<RowKind>) {
        let has_changed = self.trend.stretches.iter().any(|stretch| stretch.shift.or(stretch.drift).is_some());
        let group = match (&self.meaning, self.track.kind) {
            // Runs of release 0.1.0 have only the median step.
            (Some(Meaning::Whole), _) if self.tracks.len() == commits => 0,
            (None, None) => 1,
            (Some(Meaning::Whole | Meaning::Metric { .. }), _) => 2,
            (_, Some(RowKind::Gpu)) => 3,
            (_, Some(RowKind::Kernel | RowKind::Routine | RowKind::Graph)) if has_changed => 4,
            _ => 5,
        };
        (!self.is_current, group, self.track.kind)
    }
}
