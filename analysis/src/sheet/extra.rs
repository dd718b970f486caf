//! The tables that come from a run's [`Facts`], and their columns.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_profile::Gauge;

use super::Unit::{Bytes, Count, Nanoseconds as Ns, Share, Text};
use super::{Cell, Field, Sheet, field, real, whole};
use crate::Facts;
use crate::flow::{CriticalPath, Pair, PathRow};
use crate::tuning::{CounterRow, Counters, Fit};

/// A table beside those of [`crate::Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Extra {
    Counters,
    CriticalPath,
    Messages,
}

impl Extra {
    pub const ALL: [Extra; 3] = [Extra::Counters, Extra::CriticalPath, Extra::Messages];

    /// Its name on the command line and in URLs.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn from_name(name: &str) -> Option<Extra> {
        Extra::ALL.into_iter().find(|extra| extra.name() == name)
    }

    pub fn title(self) -> &'static str {
        match self {
            Extra::Counters => "Counters",
            Extra::CriticalPath => "Critical path",
            Extra::Messages => "Messages",
        }
    }

    /// What to record so that it has rows.
    pub fn how_to_record(self) -> &'static str {
        match self {
            Extra::Counters => {
                "record with ncu --set detailed or rocprof-compute profile, and give the result with --counters"
            }
            Extra::CriticalPath => {
                "it needs a timeline with any GPU work and, for a long run, a step: name one with --step"
            }
            Extra::Messages => {
                "it needs sends and receives: record several ranks with nsys --trace=mpi, of 2023 or later"
            }
        }
    }
}

impl Facts {
    pub fn has(&self, extra: Extra) -> bool {
        self.extras.contains(&extra)
            || match extra {
                Extra::Counters => self.counters.is_some(),
                Extra::CriticalPath => self.flow.path.is_some(),
                Extra::Messages => !self.flow.messages.pairs.is_empty() || !self.flow.messages.collectives.is_empty(),
            }
    }

    pub fn extra_sheet(&self, extra: Extra) -> Sheet {
        let (no_counters, no_path) = (Counters::default(), CriticalPath::default());
        let (counters, path) =
            (self.counters.as_ref().unwrap_or(&no_counters), self.flow.path.as_ref().unwrap_or(&no_path));
        let sheet = match extra {
            Extra::Counters => Sheet::new(&counters.rows, counter_fields(counters)),
            Extra::CriticalPath => Sheet::new(&path.rows, path_fields(path)),
            Extra::Messages => Sheet::new(&self.flow.messages.pairs, pair_fields()),
        };
        sheet.without_empty_columns()
    }

    /// A short name for each row.
    pub fn extra_titles(&self, extra: Extra) -> Vec<String> {
        match extra {
            Extra::Counters => self.counters.iter().flat_map(|it| &it.rows).map(|row| row.title.clone()).collect(),
            Extra::CriticalPath => self.flow.path.iter().flat_map(|it| &it.rows).map(|row| row.title.clone()).collect(),
            Extra::Messages => {
                self.flow.messages.pairs.iter().map(|pair| format!("{} → {}", pair.from, pair.to)).collect()
            }
        }
    }
}

fn counter_fields<'a>(counters: &Counters) -> Vec<Field<'a, CounterRow>> {
    let mean = |name, title, unit, shown, gauge| {
        field(name, title, unit, shown, move |row: &CounterRow| real(row.measured.mean(gauge)))
    };
    let giga = |name, title, gauge| {
        field(name, title, Count, true, move |row: &CounterRow| real(row.rate(gauge).map(|rate| rate / 1e9)))
    };
    let has_trace = counters.has_trace;
    vec![
        field("name", "Name", Text, true, |row: &CounterRow| Cell::Text(row.measured.name.clone())),
        field("share", "Share", Share, true, |row: &CounterRow| real(Some(row.share).filter(|&share| share > 0.0))),
        field("count", "Launches", Count, false, |row: &CounterRow| Cell::Whole(row.measured.count())),
        field("mean_ns", "Mean", Ns, true, |row: &CounterRow| real(row.ns)),
        field("bound", "Bound by", Text, true, |row: &CounterRow| Cell::Text(row.bound.name().to_owned())),
        giga("dram_gb_per_s", "GB/s", Gauge::DramBytes),
        field("dram_share", "Of peak bandwidth", Share, true, |row: &CounterRow| real(row.dram_share)),
        giga("fp32_gflop_per_s", "FP32 GFLOP/s", Gauge::Fp32Flops),
        giga("fp64_gflop_per_s", "FP64 GFLOP/s", Gauge::Fp64Flops),
        field("occupancy", "Occupancy", Share, true, |row: &CounterRow| real(row.occupancy)),
        mean("achieved_occupancy", "Achieved occupancy", Share, true, Gauge::AchievedOccupancy),
        mean("l2_hit_rate", "L2 hits", Share, true, Gauge::L2HitRate),
        mean("dram_bytes", "Memory traffic", Bytes, counters.rows.iter().all(|row| row.ns.is_none()), Gauge::DramBytes),
        mean("fp32_flops", "FP32 FLOPs", Count, false, Gauge::Fp32Flops),
        mean("fp64_flops", "FP64 FLOPs", Count, false, Gauge::Fp64Flops),
        mean("measured_ns", "Under the profiler", Ns, false, Gauge::Nanoseconds),
        field(
            "trace",
            "In the trace",
            Text,
            counters.rows.iter().any(|row| row.fit != Fit::Same),
            move |row: &CounterRow| {
                let fit = match row.fit {
                    Fit::Same => "same",
                    Fit::OtherSize => "other size",
                    Fit::OtherGpu => "other GPU",
                    Fit::NotInTrace => "absent",
                };
                if has_trace { Cell::Text(fit.to_owned()) } else { Cell::Unknown }
            },
        ),
    ]
}

fn path_fields<'a>(path: &CriticalPath) -> Vec<Field<'a, PathRow>> {
    let (has_steps, total_ns) = (path.steps > 0, path.total_ns.max(1.0));
    let has_ranks = path.rows.iter().any(|row| row.rank != path.rows[0].rank || row.caused_wait_ns > 0.0);
    vec![
        field("name", "Name", Text, true, |row: &PathRow| Cell::Text(row.name.clone())),
        // Without steps, the run is the one step.
        field("ns_per_step", if has_steps { "Time per step" } else { "Time" }, Ns, true, |row: &PathRow| {
            Cell::Real(row.ns)
        }),
        field("share", "Share", Share, true, move |row: &PathRow| Cell::Real(row.ns / total_ns)),
        field("kind", "Kind", Text, true, |row: &PathRow| Cell::Text(row.kind.name().to_owned())),
        field("rank", "Rank", Count, has_ranks, |row: &PathRow| whole(row.rank)),
        field("caused_wait_ns", "Wait it causes", Ns, true, move |row: &PathRow| {
            real(has_ranks.then_some(row.caused_wait_ns))
        }),
    ]
}

fn pair_fields<'a>() -> Vec<Field<'a, Pair>> {
    vec![
        field("from", "From rank", Text, true, |pair: &Pair| Cell::Whole(pair.from.into())),
        field("to", "To rank", Text, true, |pair: &Pair| Cell::Whole(pair.to.into())),
        field("bytes", "Bytes", Bytes, true, |pair: &Pair| Cell::Whole(pair.bytes)),
        field("count", "Messages", Count, true, |pair: &Pair| Cell::Whole(pair.count)),
        field("mean_bytes", "Mean size", Bytes, true, |pair: &Pair| {
            Cell::Real(pair.bytes as f64 / pair.count.max(1) as f64)
        }),
        field("wait_ns", "Waiting", Ns, true, |pair: &Pair| Cell::Whole(pair.wait_ns)),
    ]
}
