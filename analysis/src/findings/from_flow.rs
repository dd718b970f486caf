//! The findings that come from the critical path and the halo exchange.

use super::{Evidence, Finding, FindingKind};
use crate::{Place, RowRef, Table};

/// Ranks always differ a little, so it takes this share of the step.
const MIN_WAIT_SHARE: f64 = 0.05;

/// `late_rank` has a finding of its own.
pub(super) fn caused_wait(evidence: &Evidence<'_>, late_rank: Option<u32>) -> Option<Finding> {
    let path = evidence.flow.path.as_ref()?;
    let top = path.rows.iter().max_by(|a, b| a.caused_wait_ns.total_cmp(&b.caused_wait_ns))?;
    (top.caused_wait_ns >= MIN_WAIT_SHARE * path.total_ns && (late_rank.is_none() || late_rank != top.rank))
        .then_some(())?;
    let what = FindingKind::CausedWait {
        work: top.title.clone(),
        rank: top.rank,
        path_ns: top.ns,
        wait_ns: top.caused_wait_ns,
        is_alike_in_steps: top.is_alike_in_steps,
    };
    let row = top.row().filter(|&row| evidence.tables.find(row).is_some());
    let place = evidence.steps.map(|steps| Place { part: 0, rank: top.rank, window: steps.typical, event: None });
    Some(evidence.finding(what, (top.caused_wait_ns * evidence.divisor) as u64, place, row))
}

pub(super) fn staging(evidence: &Evidence<'_>) -> Option<Finding> {
    let exchange = evidence.flow.exchange.filter(|exchange| exchange.staging_copies_ns > 0.0)?;
    let ns = exchange.staging_copies_ns.min(evidence.breakdown.copy_ns) + exchange.staging_idle_ns;
    let top = evidence.tables.rows(Table::Memory).iter().find(|row| evidence.directions.crosses_to_host(row))?;
    let (place, row) = (top.slowest.last().map(|&event| event.into()), RowRef { table: Table::Memory, id: top.id() });
    Some(evidence.finding(FindingKind::Staging(exchange), (ns * evidence.divisor) as u64, place, Some(row)))
}
