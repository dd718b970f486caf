//! What a comparison needs beyond the tables. It is stored with the summary, because events expire.

mod launches;
mod rows;
mod samples;
mod series;
mod span;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use warplens_profile::{CopyDirection, Counter, Detail, Window, stable_hash};

pub(crate) use launches::Launches;
pub(crate) use samples::SampledRoutine;
pub(crate) use series::{Course, Series};

use crate::index::PartIndex;
use crate::steps::{self, Found};
use crate::tally::Scope;
use crate::{Row, RowId, RowRef, Table, Tables, activity, names};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Measures {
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
pub(crate) struct Timing {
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
pub(crate) struct Measured {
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
pub(crate) struct OnRank {
    pub rank: u32,
    pub ns: Series,
}

/// The direction of each `memory` row. Fills have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Directions(pub BTreeMap<RowId, CopyDirection>);

impl Directions {
    pub fn of(indexes: &[PartIndex<'_>]) -> Directions {
        let copies = indexes.iter().map(|index| &index.part.dictionary).flat_map(|dictionary| {
            dictionary.labels.iter().filter_map(|label| match label.detail {
                Detail::Copy { direction, .. } => Some((RowId::of(dictionary.string(label.name)), direction)),
                _ => None,
            })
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

/// `steady` are the tables of the steps that were `found`.
pub(crate) fn measure(indexes: &[PartIndex<'_>], whole: &Tables, steady: Option<(&Found, &Tables)>) -> Measures {
    let ranks: Vec<&PartIndex<'_>> = indexes.iter().filter(|index| index.rank.is_some()).collect();
    let (directions, found) = (Directions::of(indexes), steady.map(|(found, _)| found));
    let of_steps = || {
        let (found, tables) = steady?;
        let scope = Scope::Steady(&found.steady);
        let wall = Some(Series::usual(found.steady_times_ns.clone(), found.steps.warm_up));
        let rows = rows::by_step(&ranks, found, tables, &directions);
        Some(Timing { wall, routines: samples::routines(&ranks, scope), ..rows })
    };
    let of_run = || {
        let longest_ns = ranks.par_iter().filter_map(|index| span::work_ns(index)).max();
        let (wall, routines) =
            (longest_ns.map(|ns| Series::constant(ns as f64)), samples::routines(&ranks, Scope::None));
        let launches = ranks.par_iter().map(|index| Launches::count(index)).sum();
        (Timing { wall, routines, ..rows::by_call(&ranks, whole, &directions) }, launches)
    };
    let (steady, (whole, launches)) = rayon::join(of_steps, of_run);

    let mut measures = Measures {
        steady,
        whole,
        launches,
        directions,
        hardware: hardware(&ranks),
        peak_device_bytes: peak_device_bytes(&ranks),
        ..Measures::default()
    };
    found.into_iter().for_each(|found| measures.add_the_rest(&indexes[found.leader], found));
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

fn hardware(ranks: &[&PartIndex<'_>]) -> Option<u64> {
    let gpus = ranks.iter().flat_map(|index| {
        activity::gpus(index).into_iter().map(|(gpu, _)| index.part.process.devices[gpu.index()].identity)
    });
    let nodes = ranks.iter().map(|index| index.part.process.node.map(u64::from));
    let known = |ids: Option<BTreeSet<u64>>| ids.filter(|ids| !ids.is_empty());
    known(gpus.collect()).or_else(|| known(nodes.collect())).map(|ids| stable_hash(&format!("{ids:?}")))
}

fn peak_device_bytes(ranks: &[&PartIndex<'_>]) -> Option<f64> {
    let counters = ranks.iter().flat_map(|index| &index.part.counters);
    let in_use = counters.filter(|counter| counter.name == Counter::DEVICE_MEMORY);
    in_use.flat_map(|counter| counter.values.iter().copied()).reduce(f64::max)
}
