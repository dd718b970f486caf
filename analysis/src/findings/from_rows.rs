//! The findings that can be read from the tables.

use rustc_hash::FxHashMap;
use warplens_profile::CopyDirection;

use super::{Evidence, list};
use crate::numbers::sum;
use crate::units::{bytes, count, duration, percent, plural, rate};
use crate::{Finding, FindingKind, GpuWork, Row, Table, names};

/// Of one kind of finding about ranges.
const MAX_RANGES: usize = 3;

pub(super) fn waiting_ranges(evidence: &Evidence<'_>) -> Vec<Finding> {
    let waiting = innermost_ranges(evidence, |row, gpu| if gpu.wait_ns >= row.total_ns / 2 { gpu.wait_ns } else { 0 });
    let describe = |(row, gpu): (&Row, GpuWork)| {
        let own = if gpu.ops == 0 {
            "it launches nothing itself".to_owned()
        } else {
            format!("its own GPU work takes {}", evidence.time(gpu.busy_ns))
        };
        let text = format!(
            "{} mostly waits for earlier kernels: it is blocked on them for {} of its {}, and {own}.",
            title(row, Table::Ranges),
            percent(gpu.wait_ns as f64 / row.total_ns.max(1) as f64),
            evidence.time(row.total_ns),
        );
        evidence.about_row(FindingKind::WaitingRange, text, gpu.wait_ns, Table::Ranges, row)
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
        let text = format!(
            "{} seems to launch only {} of GPU work, but another thread launches {} while it is open.",
            title(row, Table::Ranges),
            duration(gpu.busy_ns as f64 / evidence.divisor),
            evidence.time(gpu.other_threads_ns),
        );
        evidence.about_row(FindingKind::OtherThread, text, gpu.other_threads_ns, Table::Ranges, row)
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
    let recurs = |row: &&Row| crosses_to_host(row) && row.per_step.is_some_and(|step| step.median_calls > 0.0);
    let rows: Vec<&Row> = evidence.tables.rows(Table::Memory).iter().filter(recurs).collect();
    let describe = |row: &&Row| {
        let size = row.a_step(row.bytes).map_or(String::new(), |size| format!(" ({})", bytes(size)));
        format!("{} {}{size}", rate(row.count as f64 / evidence.divisor), row.name)
    };
    let (top, total_ns) = (rows.first()?, sum(rows.iter().map(|row| row.total_ns)));
    let copies = list(rows.iter().map(describe).collect());
    let text = format!("Copies in every step take {}: {copies}{}.", copy_time(evidence, total_ns), mostly_within(top));
    Some(evidence.about_row(FindingKind::CopiesEveryStep, text, not_hidden(evidence, total_ns), Table::Memory, top))
}

pub(super) fn pageable_copies(evidence: &Evidence<'_>) -> Option<Finding> {
    let rows = evidence.tables.rows(Table::Memory);
    let top = rows.iter().max_by_key(|row| row.pageable_ns)?;
    let variant = top.variants.iter().find(|variant| variant.pageable == Some(true));
    let speed = variant
        .and_then(|variant| Some(variant.bytes? as f64 * variant.count as f64 * 1e9 / variant.total_ns.max(1) as f64));
    let speed = speed.map_or(String::new(), |speed| format!(" ({} at {}/s)", top.name, bytes(speed)));
    let total_ns = sum(rows.iter().filter_map(|row| row.pageable_ns));
    let text = format!(
        "Copies of pageable host memory take {}{speed}; pinned memory copies faster and can overlap kernels.",
        copy_time(evidence, total_ns)
    );
    Some(evidence.about_row(FindingKind::PageableCopies, text, not_hidden(evidence, total_ns), Table::Memory, top))
}

pub(super) fn spilled_registers(evidence: &Evidence<'_>) -> Option<Finding> {
    let local_bytes = |row: &Row| row.variants.first()?.launch?.local_bytes.filter(|&bytes| bytes > 0);
    let spills = |row: &&Row| local_bytes(row).is_some() && !names::is_communication(&row.name);
    let rows: Vec<&Row> = evidence.tables.rows(Table::Kernels).iter().filter(spills).collect();
    let (top, total_ns) = (rows.first()?, sum(rows.iter().map(|row| row.total_ns)));
    let registers =
        top.registers.map_or(String::new(), |registers| format!(" beside {} registers", count(registers.into())));
    let text = format!(
        "Registers may be spilling in {} taking {}: {} has {} of local memory a thread{registers}.",
        plural(rows.len() as u64, "kernel"),
        evidence.time(total_ns),
        title(top, Table::Kernels),
        bytes(local_bytes(top)?.into()),
    );
    Some(evidence.about_row(FindingKind::SpilledRegisters, text, total_ns, Table::Kernels, top))
}

/// Whether a `memory` row moves data between host and device. Migrations of unified memory do too.
pub(crate) fn crosses_to_host(row: &Row) -> bool {
    [CopyDirection::HostToDevice, CopyDirection::DeviceToHost]
        .iter()
        .any(|direction| row.name.contains(direction.name()))
}

/// The part of some copies' time that is at stake. Copies that run beside kernels, or each other, cost less.
fn not_hidden(evidence: &Evidence<'_>, copies_ns: u64) -> u64 {
    let all_ns = sum(evidence.tables.rows(Table::Memory).iter().map(|row| row.total_ns)).max(1);
    (copies_ns as f64 * (evidence.breakdown.copy_ns * evidence.divisor / all_ns as f64).min(1.0)) as u64
}

/// Copies on several streams can add up to more than the step, which needs a word.
fn copy_time(evidence: &Evidence<'_>, copies_ns: u64) -> String {
    let (time, exposed_ns) = (evidence.time(copies_ns), not_hidden(evidence, copies_ns) as f64);
    if exposed_ns >= 0.9 * copies_ns as f64 {
        return time;
    }
    format!("{time} over all streams, or {} without overlap", duration(exposed_ns / evidence.divisor))
}

fn mostly_within(row: &Row) -> String {
    let range = row.variants.first().and_then(|variant| variant.within.as_deref());
    range.map_or(String::new(), |range| format!(", most in {}", names::clip(range, super::NAME_CHARS)))
}

fn title(row: &Row, table: Table) -> String {
    names::clip(&row.title(table), super::NAME_CHARS)
}
