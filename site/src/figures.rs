//! What a run adds to its history.

use std::collections::{BTreeMap, HashMap, HashSet};

use warplens_analysis::identity::match_kernels;
use warplens_analysis::tuning::Resources;
use warplens_analysis::{RowId, RowRef, Rules, Summary, Table, names};
use warplens_profile::stable_hash;
use warplens_verdict::{Per, RowFigure, RowKind, RunFigures};

use super::{Id, Link, Meaning, Measure, STEP_TRACK, Track, TrackId};

/// A run adds its largest rows only, so that a history's size does not follow the number of names in a trace.
const MAX_ROWS: usize = 600;
const MAX_TITLE: usize = 120;

/// The figures of one run. Each track is a hash of its name, so it does not depend on what was published before.
#[derive(Default)]
pub struct Figures {
    pub measured: Vec<(Measure, Track)>,
    pub meanings: BTreeMap<TrackId, Meaning>,
    /// Of the kernels among those.
    pub registers: BTreeMap<TrackId, u32>,
}

impl Figures {
    pub fn of(run: &Summary, rules: &Rules) -> Figures {
        let RunFigures { per, whole_ns, rows, .. } = RunFigures::of(run, rules);
        // Without steps, the rows' figures are for one call.
        let (per, whole_title) = if per == Per::Step { (per, "Time per step") } else { (Per::Call, "Run time") };
        let track = |kind, title: &str, floor| Track { kind, title: names::clip(title, MAX_TITLE), per, floor };
        let mut figures = Figures::default();
        if let Some(steps) = run.steps() {
            let median = Measure(STEP_TRACK, steps.median_ns as f32, None);
            figures.measured.push((median, track(None, "Step", rules.host_floor)));
        }
        let mut taken = HashSet::from([STEP_TRACK]);
        for RowFigure { kind, name, title, row, ns } in rows.into_iter().take(MAX_ROWS).filter(|row| row.ns > 0.0) {
            if kind == RowKind::Function {
                figures.add(Meaning::Function, track(None, &title, rules.host_floor), ns, row);
                continue;
            }
            let (key, unit) =
                (row.map_or_else(|| RowId::of(&name), |row| row.id), if per == Per::Step { "step" } else { "call" });
            let hash = |salt: u32| stable_hash(&format!("{salt} {unit} {} {key}", kind.name())) as TrackId;
            let id = (0..).map(hash).find(|&id| taken.insert(id)).unwrap_or_default();
            let is_on_device = matches!(kind, RowKind::Kernel | RowKind::Routine | RowKind::Graph | RowKind::Gpu);
            let floor =
                if is_on_device && !names::is_communication(&name) { rules.device_floor } else { rules.host_floor };
            figures.measured.push((Measure(id, ns as f32, row), track(Some(kind), &title, floor)));
        }
        let registers: HashMap<RowId, Option<u32>> =
            run.whole.rows(Table::Kernels).iter().map(|row| (row.id(), row.registers)).collect();
        let kernels = figures.measured.iter().filter(|(measure, _)| is_kernel(measure.2));
        figures.registers = kernels.filter_map(|(it, _)| Some((it.0, (*registers.get(&it.2?.id)?)?))).collect();
        if run.is_compiled_only() {
            figures.add_build(&run.resources);
        }
        figures.add(Meaning::Whole, track(None, whole_title, rules.host_floor), whole_ns.unwrap_or(0.0), None);
        for metric in &run.metrics {
            let meaning = Meaning::Metric { unit: metric.unit.clone(), higher_is_better: metric.higher_is_better };
            figures.add(meaning, track(None, &metric.name, rules.device_floor), metric.value, None);
        }
        figures
    }

    /// The tracks of the time that a verdict takes: of a step, and of a run without any. [`STEP_TRACK`] is the median.
    pub fn whole_tracks() -> [TrackId; 2] {
        ["whole step", "whole run"].map(|key| stable_hash(key) as TrackId)
    }

    /// A kernel is known by its place in its routine, which moved lines do not change.
    fn add_build(&mut self, rows: &[Resources]) {
        let mut rows: Vec<&Resources> = rows.iter().take(MAX_ROWS).collect();
        rows.sort_by_key(|row| (row.compiled.name.len(), &row.compiled.name));
        let mut places: HashMap<String, u32> = HashMap::new();
        for Resources { compiled, title, .. } in rows {
            let target = compiled.target.as_deref().unwrap_or("AMD");
            let routine = format!("registers {target} {}", names::routine(&compiled.name));
            let place = places.entry(routine.clone()).and_modify(|place| *place += 1).or_default();
            let id = stable_hash(&format!("{routine} {place}")) as TrackId;
            let title = names::clip(&format!("{title} for {target}"), MAX_TITLE);
            let track = Track { kind: None, title, per: Per::Call, floor: 0.0 };
            self.measured.extend(compiled.registers.map(|count| (Measure(id, count as f32, None), track)));
            self.meanings.insert(id, Meaning::Registers);
        }
    }

    fn add(&mut self, meaning: Meaning, track: Track, value: f64, row: Option<RowRef>) {
        let per = if track.per == Per::Step { "step" } else { "run" };
        let key = match &meaning {
            Meaning::Whole => format!("whole {per}"),
            Meaning::Function | Meaning::Registers => format!("function {per} {}", track.title),
            Meaning::Metric { unit, .. } => format!("metric {unit} {}", track.title),
        };
        let id = stable_hash(&key) as TrackId;
        if value > 0.0 {
            self.measured.push((Measure(id, value as f32, row), track));
            self.meanings.insert(id, meaning);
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

fn is_kernel(row: Option<RowRef>) -> bool {
    row.is_some_and(|row| row.table == Table::Kernels)
}

/// The tracks of those kernels of `run` that `previous` had too, under whatever name.
fn inherit(run: &Summary, previous: &Summary, measures: &[Measure]) -> HashMap<RowId, TrackId> {
    if run.steady().is_some() != previous.steady().is_some() {
        return HashMap::new();
    }
    let (now, before) = (run.main_tables().rows(Table::Kernels), previous.main_tables().rows(Table::Kernels));
    let kernels = measures.iter().filter(|measure| is_kernel(measure.2));
    let tracks: HashMap<RowId, TrackId> = kernels.filter_map(|measure| Some((measure.2?.id, measure.0))).collect();
    let pairs = now.iter().zip(match_kernels(now, before));
    pairs.filter_map(|(row, matched)| Some((row.id(), *tracks.get(&before[matched?].id())?))).collect()
}
