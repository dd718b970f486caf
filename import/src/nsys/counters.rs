//! Quantities over time: memory in use, and sampled GPU metrics.

use std::collections::BTreeMap;

use anyhow::Result;
use warplens_profile::{Counter, ProfileBuilder};

use super::export::{Export, GlobalId, fit};
use super::gpus::Gpus;

const ALLOCATION: i64 = 0;
/// The ends of metrics' names, and the units of their values. Clocks are in hertz, whatever their names say.
const UNITS: [(&str, &str); 2] = [(" [Throughput %]", "%"), (" [MHz]", "Hz")];

pub fn read(export: &Export, gpus: &Gpus, builder: &mut ProfileBuilder) -> Result<()> {
    read_memory_use(export, builder)?;
    read_metrics(export, gpus, builder)
}

fn read_memory_use(export: &Export, builder: &mut ProfileBuilder) -> Result<()> {
    let mut changes: BTreeMap<_, Vec<(i64, f64)>> = BTreeMap::new();
    let columns = ["start", "bytes", "memoryOperationType", "memKind", "globalPid", "deviceId"];
    export.database.select("CUDA_GPU_MEMORY_USAGE_EVENTS", &columns).rows(|row| {
        let (name, device): (_, Option<u32>) = match row.int(3) {
            Some(0 | 1) => ("Pinned host memory", None),
            Some(4 | 6) => ("Managed memory", None),
            _ => (Counter::DEVICE_MEMORY, fit(row.int(5))),
        };
        let sign = if row.int(2) == Some(ALLOCATION) { 1.0 } else { -1.0 };
        let change = row.int(0).zip(row.float(1).map(|bytes| sign * bytes));
        changes.entry((GlobalId::new(row.int(4)).pid, name, device)).or_default().extend(change);
        Ok(())
    })?;
    for ((pid, name, device), mut changes) in changes {
        changes.sort_by_key(|&(time, _)| time);
        let mut in_use = 0.0_f64;
        builder.process(pid).counter(name, "B", device).extend(changes.into_iter().map(|(time, change)| {
            // What was allocated before the recording began can be freed during it.
            in_use = (in_use + change).max(0.0);
            (time, in_use)
        }));
    }
    Ok(())
}

fn read_metrics(export: &Export, gpus: &Gpus, builder: &mut ProfileBuilder) -> Result<()> {
    let mut series: BTreeMap<_, Vec<(i64, f64)>> = BTreeMap::new();
    export.database.select("GPU_METRICS", &["typeId", "metricId", "timestamp", "value"]).rows(|row| {
        series.entry((row.int(0), row.int(1))).or_default().extend(row.int(2).zip(row.float(3)));
        Ok(())
    })?;
    export.database.select("TARGET_INFO_GPU_METRICS", &["typeId", "metricId", "metricName"]).rows(|row| {
        let Some((points, title)) = series.remove(&(row.int(0), row.int(1))).zip(row.text(2)) else { return Ok(()) };
        let known_unit = UNITS.iter().find_map(|&(end, unit)| Some((title.strip_suffix(end)?, unit)));
        let (name, unit) = known_unit.unwrap_or((&title, ""));

        // Metrics are of a whole GPU. They go to the first process that uses it or, failing that, to any.
        let gpu = row.int(0).unwrap_or(0) & 0xff;
        let user = builder.processes().find_map(|part| {
            let (pid, mut devices) = (part.process.pid, part.process.devices.iter());
            devices.find(|device| gpus.id(pid, device.number) == gpu).map(|device| (pid, device.number))
        });
        let first = builder.processes().next().map_or(0, |part| part.process.pid);
        match user {
            Some((pid, number)) => builder.process(pid).counter(name, unit, Some(number)).extend(points),
            None => builder.process(first).counter(&format!("GPU {gpu}: {name}"), unit, None).extend(points),
        }
        Ok(())
    })?;
    let unnamed = series.values().map(|points| points.len() as u64).sum();
    builder.diagnostics.count("values of GPU metrics that the export does not name were left out", unnamed);
    Ok(())
}
