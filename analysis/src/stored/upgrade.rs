//! Turns the summaries of earlier releases into today's. Nothing else knows their layout.

use rmpv::Value;
use warplens_profile::CopyDirection;

use super::{Untyped, map};
use crate::measure::Directions;
use crate::{Row, Summary, Table};

/// Version 1 was a `summary`. Version 2 put `facts` beside it, and version 3 made them one.
pub(super) fn summary(mut stored: Value) -> Option<Value> {
    let version = stored["version"].as_u64().filter(|version| (1..=2).contains(version))?;
    let (mut summary, mut facts) = (stored.take("summary"), stored.take("facts"));
    summary.set("method", version);

    summary.edit_each("findings", |finding| {
        let worded = map([("kind", finding.take("kind")), ("text", finding.take("text"))]);
        finding.set("what", map([("Worded", worded)]));
    });
    if !facts.is_nil() {
        summary.set("findings", facts.take("observations"));
    }
    facts.edit_each("extras", |table| {
        *table = table.as_str().unwrap_or_default().replace("CriticalPath", "critical-path").to_lowercase().into();
    });
    summary.set("omitted", facts.take("extras"));
    for field in ["rules", "metrics", "sources", "gpu", "occupancy", "counters", "flow"] {
        summary.set(field, facts.take(field));
    }

    if let Some(missing @ 1..) = summary["flow"]["messages"]["missing_ranks"].as_u64() {
        summary
            .edit("run", |run| run.set("world_size", missing.saturating_add(run["rank_count"].as_u64().unwrap_or(0))));
    }
    let sizes = summary["flow"]["messages"]["collectives"].as_map().into_iter().flatten();
    let collective = |(name, sums): &(Value, Value)| {
        map([("name", name.clone()), ("count", sums[0].clone()), ("bytes", sums[1].clone())])
    };
    let collectives: Vec<Value> = sizes.map(collective).collect();
    summary.edit("flow", |flow| flow.set("collectives", collectives));

    summary.edit("run", |run| run.edit_each("notes", |note| *note = map([("Worded", note.clone())])));
    let mut measures = facts.take("measures");
    let timing = measures.take("steady");
    if let Some(ns) = measures["whole"]["wall"]["points"][0].as_f64() {
        measures.set("work_ns", ns as u64);
    }
    if let Some(hash) = measures["hardware"].as_u64() {
        measures.set("machine", map([("hardware", map([("hash", hash.into())]))]));
    }
    summary.set("measures", measures);
    let (steps, tables) = (summary.take("steps"), summary.take("steady"));
    if !steps.is_nil() {
        let mut main = map([("steps", steps), ("tables", tables)]);
        main.set("timing", timing);
        summary.set("loops", vec![main]);
    }
    Some(summary)
}

/// Version 1 had no measures, so they are as much as its tables tell.
pub(super) fn add_measures(summary: &mut Summary) {
    let looped_ns = summary.steps().map(|steps| steps.times.iter().map(|time| time.ns * f64::from(time.count)).sum());
    let active_ns = looped_ns.or(summary.breakdown.map(|parts| parts.total_ns));
    summary.measures.work_ns = active_ns.filter(|&ns| ns > 0.0).map(|ns| ns as u64);

    let direction = |row: &Row| {
        let crossing = [CopyDirection::HostToDevice, CopyDirection::DeviceToHost];
        let named = crossing.into_iter().find(|it| row.name.replace("array", "device").contains(it.name()));
        Some((row.id(), named.or((row.name != "fill").then_some(CopyDirection::Unknown))?))
    };
    summary.measures.directions = Directions(summary.whole.rows(Table::Memory).iter().filter_map(direction).collect());

    let (Some(main), Some(parts)) = (summary.loops.first_mut(), summary.breakdown) else { return };
    let kernels = || [Table::Kernels, Table::Graphs].into_iter().flat_map(|table| main.tables.rows(table));
    let sum_ns: f64 = kernels().filter_map(|row| row.per_step).map(|step| step.ns).sum();
    // The breakdown is a mean over a process's GPUs, and the rows are a sum.
    let gpus_each = (f64::from(summary.run.gpu_count) / f64::from(summary.run.rank_count.max(1))).max(1.0);
    let overlap = 1.0 - parts.compute_ns * gpus_each / sum_ns.max(1.0);
    // Below a few percent, it is only work that ran in a later step than launched it.
    if overlap > 0.05 && !kernels().any(|row| row.is_communication()) {
        main.timing.overlap = overlap;
    }
}
