//! The findings that can be read from the tables.

use rustc_hash::FxHashMap;

use super::{Copies, CopyTime, Evidence, Finding, FindingKind, title};
use crate::numbers::sum;
use crate::{GpuWork, Row, Table, Variant, names};

/// Of one kind of finding about ranges.
const MAX_RANGES: usize = 3;

pub(super) fn waiting_ranges(evidence: &Evidence<'_>) -> Vec<Finding> {
    let waiting = innermost_ranges(evidence, |row, gpu| if gpu.wait_ns >= row.total_ns / 2 { gpu.wait_ns } else { 0 });
    let describe = |(row, gpu): (&Row, GpuWork)| {
        let what = FindingKind::WaitingRange {
            range: title(row, Table::Ranges),
            ns: evidence.each(row.total_ns),
            blocked_share: gpu.wait_ns as f64 / row.total_ns.max(1) as f64,
            launched_ns: (gpu.ops > 0).then(|| evidence.each(gpu.busy_ns)),
        };
        evidence.about_row(what, gpu.wait_ns, Table::Ranges, row)
    };
    waiting.into_iter().map(describe).collect()
}

pub(super) fn work_of_other_threads(evidence: &Evidence<'_>) -> Vec<Finding> {
    let handing_over =
        innermost_ranges(
            evidence,
            |_, gpu| if gpu.busy_ns <= gpu.other_threads_ns / 10 { gpu.other_threads_ns } else { 0 },
        );
    let describe = |(row, gpu): (&Row, GpuWork)| {
        let [own_ns, other_ns] = [gpu.busy_ns, gpu.other_threads_ns].map(|ns| evidence.each(ns));
        let what = FindingKind::OtherThread { range: title(row, Table::Ranges), own_ns, other_ns };
        evidence.about_row(what, gpu.other_threads_ns, Table::Ranges, row)
    };
    handing_over.into_iter().map(describe).collect()
}

/// The ranges with most of some `time`, leaving out those that owe most of it to a range inside them.
fn innermost_ranges<'a>(evidence: &Evidence<'a>, time: impl Fn(&Row, GpuWork) -> u64) -> Vec<(&'a Row, GpuWork)> {
    let time_of = |row: &Row| row.gpu.map_or(0, |gpu| time(row, gpu));
    let mut inside: FxHashMap<&str, f64> = FxHashMap::default();
    for row in evidence.tables.rows(Table::Tree) {
        if let [.., parent, _] = row.path.as_slice() {
            *inside.entry(parent).or_default() += time_of(row) as f64;
        }
    }
    let is_own = |row: &&Row| inside.get(row.name.as_str()).copied().unwrap_or(0.0) < 0.5 * time_of(row) as f64;
    let mut rows: Vec<&Row> = evidence.tables.rows(Table::Ranges).iter().filter(is_own).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(time_of(row)));
    rows.into_iter().take(MAX_RANGES).filter_map(|row| Some((row, row.gpu?))).collect()
}

pub(super) fn copies_in_every_step(evidence: &Evidence<'_>) -> Option<Finding> {
    let recurs = |row: &&Row| {
        evidence.directions.crosses_to_host(row) && row.per_step.is_some_and(|step| step.median_calls > 0.0)
    };
    let rows: Vec<&Row> = evidence.tables.rows(Table::Memory).iter().filter(recurs).collect();
    // One large output among them is no copy of every step.
    let recurring = |row: &Row| {
        let steps = row.per_step.map_or(1, |step| step.steps);
        let rare = || row.variants.iter().filter(move |variant| 2 * variant.count < steps);
        let is_varied = 2 * sum(rare().map(|variant| variant.count)) > row.count;
        let less =
            |all: u64, of: fn(&Variant) -> u64| if is_varied { all } else { all.saturating_sub(sum(rare().map(of))) };
        let bytes = row.bytes.map(|all| less(all, |it| it.count.saturating_mul(it.bytes.unwrap_or(0))));
        (less(row.count, |it| it.count), bytes, less(row.total_ns, |it| it.total_ns))
    };
    let copies = |row: &&Row| {
        let (count, bytes, _) = recurring(row);
        Copies { row: row.name.clone(), calls: evidence.each(count), bytes: row.a_step(bytes) }
    };
    let (top, (time, exposed_ns)) = (rows.first()?, copy_time(evidence, sum(rows.iter().map(|row| recurring(row).2))));
    let range = top.variants.first().and_then(|variant| variant.within.as_deref());
    let mostly_in = range.map(|range| names::clip(range, super::NAME_CHARS));
    let what = FindingKind::CopiesEveryStep { time, copies: rows.iter().map(copies).collect(), mostly_in };
    Some(evidence.about_row(what, exposed_ns, Table::Memory, top))
}

pub(super) fn pageable_copies(evidence: &Evidence<'_>) -> Option<Finding> {
    let rows = evidence.tables.rows(Table::Memory);
    let top = rows.iter().max_by_key(|row| row.pageable_ns)?;
    let variant = top.variants.iter().find(|variant| variant.pageable == Some(true));
    let bytes_per_second = variant
        .and_then(|variant| Some(variant.bytes? as f64 * variant.count as f64 * 1e9 / variant.total_ns.max(1) as f64));
    let (time, exposed_ns) = copy_time(evidence, sum(rows.iter().filter_map(|row| row.pageable_ns)));
    let what = FindingKind::PageableCopies { time, row: top.name.clone(), bytes_per_second };
    Some(evidence.about_row(what, exposed_ns, Table::Memory, top))
}

pub(super) fn spilled_registers(evidence: &Evidence<'_>) -> Option<Finding> {
    let local_bytes = |row: &Row| row.variants.first()?.launch?.local_bytes.filter(|&bytes| bytes > 0);
    let spills = |row: &&Row| local_bytes(row).is_some() && !row.is_communication();
    let rows: Vec<&Row> = evidence.tables.rows(Table::Kernels).iter().filter(spills).collect();
    let (top, total_ns) = (rows.first()?, sum(rows.iter().map(|row| row.total_ns)));
    let what = FindingKind::SpilledRegisters {
        kernels: rows.len() as u64,
        ns: evidence.each(total_ns),
        top: title(top, Table::Kernels),
        local_bytes: local_bytes(top)?,
        registers: top.registers,
    };
    Some(evidence.about_row(what, total_ns, Table::Kernels, top))
}

/// Also gives the part of `copies_ns` that is at stake. Copies that run beside kernels, or each other, cost less.
fn copy_time(evidence: &Evidence<'_>, copies_ns: u64) -> (CopyTime, u64) {
    let all_ns = sum(evidence.tables.rows(Table::Memory).iter().map(|row| row.total_ns)).max(1);
    let exposed_ns =
        (copies_ns as f64 * (evidence.breakdown.copy_ns * evidence.divisor / all_ns as f64).min(1.0)) as u64;
    (CopyTime { ns: evidence.each(copies_ns), exposed_ns: evidence.each(exposed_ns) }, exposed_ns)
}
