//! The columns of the counters.

use warplens_analysis::tuning::{CounterRow, Counters, Fit};
use warplens_profile::Gauge;

use super::Unit::{Bytes, Count, Nanoseconds as Ns, Share, Text};
use super::{Cell, Field, field, real};

pub(super) fn counter_fields<'a>(counters: &Counters) -> Vec<Field<'a, CounterRow>> {
    let mean = |name, title, unit, shown, gauge| {
        field(name, title, unit, shown, move |row: &CounterRow| real(row.measured.mean(gauge)))
    };
    let giga = |name, title, gauge| {
        field(name, title, Count, true, move |row: &CounterRow| real(row.rate(gauge).map(|rate| rate / 1e9)))
    };
    let has_trace = counters.has_trace;
    let has_spread = counters.rows.iter().any(CounterRow::has_unlike_launches);
    let spread = |name, title, end: usize| {
        field(name, title, Ns, has_spread, move |row: &CounterRow| real(row.measured.spread_ns.map(|ends| ends[end])))
    };
    vec![
        field("name", "Name", Text, true, |row: &CounterRow| Cell::Text(row.measured.name.clone())),
        field("share", "Share", Share, true, |row: &CounterRow| real(Some(row.share).filter(|&share| share > 0.0))),
        field("count", "Launches", Count, false, |row: &CounterRow| Cell::Whole(row.measured.count())),
        field("mean_ns", "Mean", Ns, true, |row: &CounterRow| real(row.ns)),
        spread("min_ns", "Shortest", 0),
        spread("max_ns", "Longest", 1),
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
