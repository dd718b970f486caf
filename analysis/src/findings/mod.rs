//! What is worth a look in a run, with the time at stake.

mod finding;
mod from_flow;
mod from_rows;
mod idle;
mod kernels;

pub use finding::{Copies, CopyTime, Finding, FindingKind, HostTime};
pub(crate) use idle::{IdleTime, SharedGpus};
pub(crate) use kernels::with_counters;
use warplens_profile::{GpuSpec, Window};

use crate::activity::RankActivity;
use crate::flow::Flow;
use crate::index::{NameId, Outline, RangeNames};
use crate::measure::{CpuUse, Directions};
use crate::numbers::median;
use crate::{Breakdown, Place, Row, RowRef, Steps, Table, Tables, names};

/// Less of the step than this is not worth a sentence.
const MIN_SHARE: f64 = 0.02;
/// Most programs communicate, so it takes this much.
const MIN_COMMUNICATION_SHARE: f64 = 0.25;
/// The profiler's own threads take a few percent.
const MIN_BUSY_SHARE: f64 = 0.1;
const NAME_CHARS: usize = 80;

/// What findings are made from: the steady steps or, without steps, the active part of the run.
pub(crate) struct Evidence<'a> {
    pub outlines: &'a [Outline],
    pub names: &'a RangeNames,
    pub idle: &'a IdleTime,
    /// For each part.
    pub windows: &'a [Vec<Window>],
    pub tables: &'a Tables,
    pub steps: Option<&'a Steps>,
    pub ranks: &'a [RankActivity],
    pub directions: &'a Directions,
    pub breakdown: Breakdown,
    pub flow: &'a Flow,
    pub gpu: Option<GpuSpec>,
    /// The share of the GPU's work that ran beside other work.
    pub overlap: f64,
    pub cpu: Option<&'a CpuUse>,
    /// Turns a sum over all ranks and windows into the figure for one of each.
    pub divisor: f64,
}

pub(crate) fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    // What the others wait for says more than that they do.
    let late = evidence.ranks.iter().find(|rank| rank.row.late).map(|rank| rank.row.rank);
    // On a busy machine, the critical path leads to whoever happened to lose the CPU.
    let busy = busy_machine(evidence);
    let caused_wait = from_flow::caused_wait(evidence, late).filter(|_| busy.is_none());
    let mut waiting: Vec<Finding> = late_rank(evidence).into_iter().chain(caused_wait).collect();
    let explained: f64 = waiting.iter().map(|found| found.share).sum();
    waiting.extend(busy);
    waiting.extend(communication(evidence).filter(|all| late.is_none() && all.share > 2.0 * explained));
    let single = [
        from_rows::copies_in_every_step,
        from_rows::pageable_copies,
        from_rows::spilled_registers,
        from_flow::staging,
        kernels::small_grids,
    ];
    let several = [idle::findings, from_rows::waiting_ranges, from_rows::work_of_other_threads];
    let all = single.iter().filter_map(|find| find(evidence)).chain(several.iter().flat_map(|find| find(evidence)));
    let mut found: Vec<Finding> = waiting.into_iter().chain(all).filter(|found| found.share >= MIN_SHARE).collect();
    found.sort_by_key(|found| std::cmp::Reverse(found.total_ns));
    found
}

/// A GPU that has work queued loses nothing while its host waits.
fn busy_machine(evidence: &Evidence<'_>) -> Option<Finding> {
    let Breakdown { has_gpu, total_ns, idle_ns, communication_ns, ready_ns, .. } = evidence.breakdown;
    let cpu = evidence.cpu?;
    let ns = if has_gpu { cpu.ready_ns().min(idle_ns + communication_ns) } else { ready_ns };
    let RankActivity { part, row, .. } = evidence.ranks.first().filter(|_| ns >= MIN_BUSY_SHARE * total_ns)?;
    let what = FindingKind::BusyMachine {
        ns,
        in_mpi: cpu.in_mpi.elapsed_ns / (cpu.in_mpi.elapsed_ns + cpu.outside_mpi.elapsed_ns).max(1.0),
    };
    Some(evidence.finding(what, (ns * evidence.divisor) as u64, Some(evidence.middle_step(*part, row.rank)), None))
}

/// The time at stake is the latest rank's extra work, for which all the others wait.
fn late_rank(evidence: &Evidence<'_>) -> Option<Finding> {
    let (late, on_time): (Vec<&RankActivity>, Vec<&RankActivity>) =
        evidence.ranks.iter().partition(|rank| rank.row.late);
    let (latest, others) = late.split_first()?;
    let (rank, own_ns) = (latest.row.rank, latest.row.work_a_step_ns());
    let usual_ns = median(on_time.iter().map(|rank| rank.row.work_a_step_ns()));
    let what = FindingKind::LateRank {
        rank,
        also_late: others.iter().map(|other| other.row.rank).collect(),
        own_ns,
        usual_ns,
        on_gpu: evidence.breakdown.has_gpu,
        mostly_in: evidence.row_of_most_excess(rank).map(|(table, row)| title(row, table)),
    };
    let place = evidence.middle_step(latest.part, rank);
    // Ranks that do not wait for it keep their own pace, and gain nothing.
    let its_step_ns = latest.row.elapsed_ns as f64 / f64::from(latest.row.steps.max(1));
    let waiting = (evidence.breakdown.total_ns / its_step_ns.max(1.0)).min(1.0);
    Some(evidence.finding(what, ((own_ns - usual_ns) * waiting * evidence.divisor) as u64, Some(place), None))
}

fn communication(evidence: &Evidence<'_>) -> Option<Finding> {
    let Breakdown { communication_ns: ns, total_ns, .. } = evidence.breakdown;
    let rows = |table| evidence.tables.rows(table).iter().map(move |row| (table, row));
    // Without steps the tables hold MPI's start and end, which the breakdown does not.
    let mpi_calls = rows(Table::Mpi).filter(|(_, row)| !names::starts_or_ends_mpi(&row.name));
    let kernels = rows(Table::Kernels).filter(|(_, row)| row.is_communication());
    let (table, row) = mpi_calls.chain(kernels).max_by_key(|(_, row)| row.total_ns)?;
    let (in_mpi, call, call_ns) = (table == Table::Mpi, title(row, table), evidence.each(row.total_ns));
    (ns >= MIN_COMMUNICATION_SHARE * total_ns).then(|| {
        evidence.about_row(
            FindingKind::Communication { ns, in_mpi, call, call_ns },
            (ns * evidence.divisor) as u64,
            table,
            row,
        )
    })
}

fn title(row: &Row, table: Table) -> String {
    names::clip(&row.title(table), NAME_CHARS)
}

impl Evidence<'_> {
    /// `sum_ns` is over all ranks and windows.
    fn finding(&self, what: FindingKind, sum_ns: u64, place: Option<Place>, row: Option<RowRef>) -> Finding {
        let ns = self.each(sum_ns);
        let share = (ns / self.breakdown.total_ns.max(1.0)).min(1.0);
        let total_ns = sum_ns / self.ranks.len().max(1) as u64;
        Finding { what, total_ns, ns_per_step: self.steps.map(|_| ns), share, place, row }
    }

    fn middle_step(&self, part: u32, rank: u32) -> Place {
        let windows = &self.windows[part as usize];
        let window = self.outlines[part as usize].on_run_clock(windows[windows.len() / 2]);
        Place { part, rank: Some(rank), window, event: None }
    }

    fn about_row(&self, what: FindingKind, sum_ns: u64, table: Table, row: &Row) -> Finding {
        let place = row.slowest.last().map(|&event| event.into());
        self.finding(what, sum_ns, place, Some(RowRef { table, id: row.id() }))
    }

    /// A sum over all ranks and windows, for one of each.
    fn each(&self, sum: u64) -> f64 {
        sum as f64 / self.divisor
    }

    fn range_name(&self, range: NameId) -> String {
        names::clip(&self.names.get(range).name, NAME_CHARS)
    }

    /// The routine or, without a GPU, the range in which `rank` most exceeds the other ranks.
    fn row_of_most_excess(&self, rank: u32) -> Option<(Table, &Row)> {
        let table = if self.breakdown.has_gpu { Table::Routines } else { Table::Tree };
        let excess_ns =
            |row: &Row| row.per_step?.busiest.filter(|top| top.rank == rank).map(|top| top.ns - top.others_ns);
        let rows = self.tables.rows(table).iter().filter(|row| !row.is_communication());
        let most_ns = rows.clone().filter_map(excess_ns).reduce(f64::max)?;
        // A range has the excess of those inside it too, so the innermost says most.
        let row = rows.filter(|row| excess_ns(row) >= Some(0.9 * most_ns)).max_by_key(|row| row.path.len())?;
        Some((table, row))
    }
}
