//! The findings on why a kernel is slow.

use warplens_profile::Gauge;

use super::{Evidence, Finding, FindingKind, title};
use crate::tuning::{Bound, CounterRow, Counters, Fit, volume};
use crate::{Row, RowRef, Summary, Table};

/// A shorter kernel is bound by its launch, whatever its grid.
const MIN_SMALL_GRID_NS: f64 = 10e3;
/// A kernel's counters are worth a sentence from this share of the time, and below this share of a peak.
const MIN_KERNEL_SHARE: f64 = 0.05;
const NEAR_PEAK: f64 = 0.8;
const MAX_KERNELS: usize = 3;

/// The time at stake is that of the processors which get no block.
pub(super) fn small_grids(evidence: &Evidence<'_>) -> Option<Finding> {
    // Where kernels overlap, others may fill the GPU.
    let processors = u64::from(evidence.gpu?.processors.filter(|_| evidence.overlap < 0.1)?);
    let blocks = |variant: &crate::Variant| Some(volume(variant.launch?.grid?)).filter(|&blocks| blocks < processors);
    let unused_ns = |row: &Row| {
        let long = row.variants.iter().filter(|it| it.total_ns as f64 >= MIN_SMALL_GRID_NS * it.count as f64);
        long.filter_map(|it| Some(it.total_ns as f64 * (1.0 - blocks(it)? as f64 / processors as f64))).sum::<f64>()
            as u64
    };
    // A kernel that runs beside communication leaves processors to it on purpose.
    let runs_alone = |row: &&Row| !row.is_communication() && row.shared_ns.unwrap_or(0) <= row.total_ns / 2;
    let rows = evidence.tables.rows(Table::Kernels).iter().filter(runs_alone).filter(|row| unused_ns(row) > 0);
    let top = rows.clone().max_by_key(|row| unused_ns(row))?;
    let what = FindingKind::SmallGrid {
        top: title(top, Table::Kernels),
        blocks: top.variants.iter().find_map(blocks)?,
        processors,
        ns: evidence.each(top.total_ns),
        others: rows.clone().count() as u64 - 1,
    };
    Some(evidence.about_row(what, crate::numbers::sum(rows.map(unused_ns)), Table::Kernels, top))
}

/// The time at stake is what a kernel would save at the nearer of its two roofs.
pub(crate) fn with_counters(summary: &Summary, counters: &Counters) -> Vec<Finding> {
    let observe = |row: &CounterRow| {
        let (tables, row_ref) = (summary.main_tables(), RowRef { table: Table::Kernels, id: row.kernel? });
        let (kernel, nearest) = (tables.find(row_ref)?, row.dram_share?.max(row.flops_share.unwrap_or(0.0)));
        // Integer work is in no count of FLOPs, so a kernel that is busy with it is at its roof.
        let is_busy = row.bound == Bound::Compute && row.measured.mean(Gauge::ComputeBusy) >= Some(NEAR_PEAK);
        let spare = Some(1.0 - nearest).filter(|_| nearest < NEAR_PEAK && !is_busy)?;
        let what = FindingKind::BelowRoof {
            kernel: row.title.clone(),
            share: row.share,
            dram_share: row.dram_share?,
            flops: row.flops_share.filter(|&share| share >= 0.005).map(|share| (share, row.is_mostly_fp64())),
            bound: row.bound,
            on_matrix_cores: row.is_on_matrix_cores(),
        };
        let total_ns = (kernel.total_ns as f64 * spare) as u64 / u64::from(summary.run.rank_count.max(1));
        let (ns_per_step, place) =
            (kernel.per_step.map(|step| step.ns * spare), kernel.slowest.last().map(|&event| event.into()));
        Some(Finding { what, total_ns, ns_per_step, share: row.share * spare, place, row: Some(row_ref) })
    };
    let large = counters
        .rows
        .iter()
        .filter(|row| row.fit == Fit::Same && row.share >= MIN_KERNEL_SHARE && !row.has_unlike_launches());
    let mut found = summary.findings.clone();
    found.retain(|earlier| !matches!(earlier.what, FindingKind::BelowRoof { .. }));
    found.extend(large.filter_map(observe).take(MAX_KERNELS));
    found.sort_by_key(|found| std::cmp::Reverse(found.total_ns));
    found
}
