//! What a run adds to its history.

use std::collections::{BTreeMap, HashMap, HashSet};

use warplens_profile::stable_hash;

use super::{Id, Link, Measure, STEP_TRACK, Subject, Track, TrackId};
use crate::{
    Analysis, Basis, Comparison, Kind, RowId, RowKind, RowRef, Rules, Summary, Table, compare, judge, match_kernels,
    names,
};

/// A run adds its largest rows only, so that a history's size does not follow the number of names in a trace.
const MAX_ROWS: usize = 600;
const MAX_TITLE: usize = 120;

/// The figures of one run. Each track is a hash of its name, so it does not depend on what was published before.
#[derive(Default)]
pub struct Figures {
    pub measured: Vec<(Measure, Track)>,
    pub subjects: BTreeMap<TrackId, Subject>,
}

impl Figures {
    pub fn of(run: &Analysis, rules: &Rules) -> Figures {
        let mut figures = Figures { measured: measure(&run.summary, None, rules), ..Figures::default() };
        let own = judge(run, std::slice::from_ref(run), rules);
        let track =
            |title: &str, floor| Track { kind: None, title: names::clip(title, MAX_TITLE), basis: own.basis(), floor };
        if let Some(ns) = own.whole.filter(|_| own.has_clock).and_then(|whole| whole.ns) {
            figures.add(Subject::Whole, track(own.whole_title(), rules.host_floor), ns, None);
        }
        for row in own.rows.iter().filter(|row| row.kind == RowKind::Function) {
            figures.add(Subject::Function, track(&row.title, rules.host_floor), row.change.ns.unwrap_or(0.0), row.row);
        }
        for metric in &run.facts.metrics {
            let subject = Subject::Metric { unit: metric.unit.clone(), higher_is_better: metric.higher_is_better };
            figures.add(subject, track(&metric.name, rules.device_floor), metric.value, None);
        }
        figures
    }

    /// The track of the time per step as a verdict takes it. [`STEP_TRACK`] is the median.
    pub fn mean_step_track() -> TrackId {
        stable_hash("whole step") as TrackId
    }

    fn add(&mut self, subject: Subject, track: Track, value: f64, row: Option<RowRef>) {
        let per = if track.basis == Basis::Step { "step" } else { "run" };
        let key = match &subject {
            Subject::Whole => format!("whole {per}"),
            Subject::Function => format!("function {per} {}", track.title),
            Subject::Metric { unit, .. } => format!("metric {unit} {}", track.title),
        };
        let id = stable_hash(&key) as TrackId;
        if value > 0.0 {
            self.measured.push((Measure(id, value as f32, row), track));
            self.subjects.insert(id, subject);
        }
    }
}

impl Link {
    /// Each side is a run's id, tables and figures.
    pub fn between(earlier: (Id, &Summary, &[Measure]), later: (Id, &Summary, &[Measure])) -> Link {
        let inherited = inherit(later.1, earlier.1, earlier.2);
        let old_tracks: HashSet<TrackId> = earlier.2.iter().map(|measure| measure.0).collect();
        let changed = |&Measure(track, _, row): &Measure| {
            let old = inherited.get(&row?.id).copied();
            old.map_or(old_tracks.contains(&track), |old| old != track).then_some((track, old))
        };
        let kernels = later.2.iter().filter(|measure| is_kernel(measure.2));
        Link { runs: (earlier.0, later.0), tracks: kernels.filter_map(changed).collect() }
    }
}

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
    if run.steady.is_some() != previous.steady.is_some() {
        return HashMap::new();
    }
    let (now, before) = (run.main_tables().rows(Table::Kernels), previous.main_tables().rows(Table::Kernels));
    let kernels = measures.iter().filter(|measure| is_kernel(measure.2));
    let tracks: HashMap<RowId, TrackId> = kernels.filter_map(|measure| Some((measure.2?.id, measure.0))).collect();
    let pairs = now.iter().zip(match_kernels(now, before));
    pairs.filter_map(|(row, matched)| Some((row.id(), *tracks.get(&before[matched?].id())?))).collect()
}
