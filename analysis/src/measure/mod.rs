//! What a comparison needs beyond the tables. It is stored with the summary, because events expire.

mod launches;
mod rows;
mod samples;
mod series;
mod span;

use std::collections::{BTreeMap, BTreeSet};

pub use launches::Launches;
pub use samples::SampledRoutine;
use serde::{Deserialize, Serialize};
pub use series::{Course, Series};
use warplens_profile::{CopyDirection, Counter, Detail, Dictionary, Window, stable_hash};

use self::rows::Chosen;
use self::samples::Routines;
use crate::index::{Outline, PartIndex, Parts};
use crate::steps::{
    Found, {self},
};
use crate::tally::Scope;
use crate::{Row, RowId, RowRef, Table, Tables, names};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measures {
    /// For one steady step.
    pub steady: Option<Timing>,
    /// For the whole run.
    pub whole: Timing,
    /// The main kernel and the time of a round of each large loop before or after the main one, in the order that they ran.
    pub other_loops: Vec<(String, Series)>,
    /// From the end of the main loop to the end of the last work.
    pub wind_down_ns: f64,
    /// What the steady steps took beyond their usual time, all together.
    pub pauses_ns: f64,
    /// A hash that is equal for runs on the very same GPUs or, where these are unknown, machines.
    pub hardware: Option<u64>,
    pub launches: Launches,
    /// The most that any GPU had allocated.
    pub peak_device_bytes: Option<f64>,
    pub directions: Directions,
}

/// The times of a stretch of the run. Those of rows are for the average rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// `None` for a run with nothing to time.
    pub wall: Option<Series>,
    /// The share of the device rows' time that ran beside other device work, and so kept the GPU busy no longer.
    pub overlap: f64,
    /// All device work of the rank with most.
    pub busiest: Option<OnRank>,
    /// Only the large rows. The tables tell enough about the others.
    pub rows: Vec<(RowRef, Measured)>,
    pub routines: Vec<SampledRoutine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measured {
    pub ns: Series,
    /// The calls in each step and the time of one, if their number varies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_call: Option<(Series, Series)>,
    /// With several ranks, the one that spends most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busiest: Option<OnRank>,
    /// The share of its time in which a communication kernel held part of the GPU.
    pub shared: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnRank {
    pub rank: u32,
    pub ns: Series,
}

/// The direction of each `memory` row. Fills have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Directions(pub BTreeMap<RowId, CopyDirection>);

impl Directions {
    pub fn of(dictionary: &Dictionary) -> Directions {
        let copies = dictionary.labels.iter().filter_map(|label| match label.detail {
            Detail::Copy { direction, .. } => Some((RowId::of(dictionary.string(label.name)), direction)),
            _ => None,
        });
        Directions(copies.collect())
    }

    pub fn is_fill(&self, row: &Row) -> bool {
        !self.0.contains_key(&row.id())
    }

    pub fn crosses_to_host(&self, row: &Row) -> bool {
        matches!(self.0.get(&row.id()), Some(CopyDirection::HostToDevice | CopyDirection::DeviceToHost))
    }

    /// Whether the GPU alone decides a row's time. Copies to the host and NCCL kernels wait for other things.
    pub fn is_on_device(&self, table: Table, row: &Row) -> bool {
        match table {
            Table::Kernels => !names::is_communication(&row.name),
            Table::Graphs => true,
            Table::Memory => !self.crosses_to_host(row) && row.pageable_ns.unwrap_or(0) == 0,
            _ => false,
        }
    }
}

/// What can be measured of some parts before the tables are known.
#[derive(Default)]
pub(crate) struct Gathered {
    directions: Directions,
    launches: Launches,
    longest_work_ns: Option<u64>,
    peak_device_bytes: Option<f64>,
    /// In the steady steps, and in the whole run.
    routines: [Routines; 2],
}

impl Gathered {
    pub fn of(index: &PartIndex<'_>, scope: Scope<'_>) -> Gathered {
        let directions = Directions::of(&index.part.dictionary);
        if index.rank.is_none() {
            return Gathered { directions, ..Gathered::default() };
        }
        let in_use = index.part.counters.iter().filter(|counter| counter.name == Counter::DEVICE_MEMORY);
        Gathered {
            directions,
            launches: Launches::count(index),
            longest_work_ns: span::work_ns(index),
            peak_device_bytes: in_use.flat_map(|counter| counter.values.iter().copied()).reduce(f64::max),
            routines: [scope, Scope::None].map(|scope| Routines::of(index, scope)),
        }
    }

    pub fn absorb(&mut self, other: Gathered) {
        self.directions.0.extend(other.directions.0);
        self.launches = [self.launches, other.launches].into_iter().sum();
        self.longest_work_ns = self.longest_work_ns.max(other.longest_work_ns);
        self.peak_device_bytes = self.peak_device_bytes.into_iter().chain(other.peak_device_bytes).reduce(f64::max);
        self.routines.iter_mut().zip(other.routines).for_each(|(own, more)| own.absorb(more));
    }
}

/// `steady` are the tables of the steps that were `found`.
pub(crate) fn measure(
    parts: &Parts<'_>,
    gathered: Gathered,
    whole: &Tables,
    steady: Option<(&Found, &Tables)>,
) -> Measures {
    let Gathered { directions, launches, longest_work_ns, peak_device_bytes, routines: [in_steps, in_run] } = gathered;
    let for_calls = Chosen::for_calls(whole, &directions);
    let for_steps = steady.map(|(found, tables)| (found, Chosen::for_steps(tables, &directions)));
    let follow = |index: &PartIndex<'_>| {
        let by_step = || for_steps.as_ref().and_then(|(found, chosen)| chosen.by_step(index, found));
        rayon::join(by_step, || for_calls.by_call(index))
    };
    let (by_step, by_call): (Vec<_>, Vec<_>) = parts.visit(parts.ranks(), follow).unzip();

    let of_steps = |(found, chosen): (&Found, Chosen)| Timing {
        wall: Some(Series::usual(found.steady_times_ns.clone(), found.steps.warm_up)),
        routines: samples::routines(in_steps, found.steady.iter().map(|part| part.host.len()).sum()),
        ..chosen.timing(&by_step.into_iter().flatten().collect::<Vec<_>>())
    };
    let wall = longest_work_ns.map(|ns| Series::constant(ns as f64));
    let mut measures = Measures {
        steady: for_steps.map(of_steps),
        whole: Timing { wall, routines: samples::routines(in_run, by_call.len()), ..for_calls.timing(&by_call) },
        launches,
        directions,
        hardware: hardware(parts.outlines),
        peak_device_bytes,
        ..Measures::default()
    };
    if let Some((found, _)) = steady {
        parts.with(found.leader, |leader| measures.add_the_rest(leader, found));
    }
    measures
}

impl Measures {
    /// Adds what the time of a usual step leaves out.
    fn add_the_rest(&mut self, leader: &PartIndex<'_>, found: &Found) {
        let usual_ns = self.steady.iter().flat_map(|timing| &timing.wall).map(Series::mean).sum::<f64>();
        let (steady_ns, steps) = (found.steps.steady.duration_ns() as f64, found.steady_times_ns.len() as f64);
        self.pauses_ns = (steady_ns - usual_ns * steps).max(0.0);
        let end = span::work_window(leader).map_or(i64::MIN, |window| leader.on_run_clock(window).end);
        self.wind_down_ns = Window::new(found.steps.steady.end, end).duration_ns() as f64;
        self.other_loops =
            steps::other_loops(leader, found).into_iter().map(|(kernel, ns)| (kernel, Series::usual(ns, 1))).collect();
    }
}

fn hardware(outlines: &[Outline]) -> Option<u64> {
    let ranks = || outlines.iter().filter(|outline| outline.rank.is_some());
    let gpus = ranks().flat_map(|rank| rank.gpus.iter().map(|gpu| rank.process.devices[gpu.index()].identity));
    let nodes = ranks().map(|rank| rank.process.node.map(u64::from));
    let known = |ids: Option<BTreeSet<u64>>| ids.filter(|ids| !ids.is_empty());
    known(gpus.collect()).or_else(|| known(nodes.collect())).map(|ids| stable_hash(&format!("{ids:?}")))
}
