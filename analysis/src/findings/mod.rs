//! What is worth a look in a run, each as one sentence with the time at stake.

mod from_rows;
mod idle;

use warplens_profile::Window;

pub(crate) use from_rows::crosses_to_host;

use crate::activity::RankActivity;
use crate::index::{NameId, PartIndex};
use crate::numbers::median;
use crate::units::duration;
use crate::{Breakdown, Finding, FindingKind, Place, Row, RowRef, Steps, Table, Tables, names};

/// Less of the step than this is not worth a sentence.
const MIN_SHARE: f64 = 0.02;
const NAME_CHARS: usize = 80;

/// What findings are made from: the steady steps or, without steps, the active part of the run.
pub(crate) struct Evidence<'a> {
    pub indexes: &'a [PartIndex<'a>],
    /// For each part.
    pub windows: &'a [Vec<Window>],
    pub tables: &'a Tables,
    pub steps: Option<&'a Steps>,
    pub ranks: &'a [RankActivity],
    pub breakdown: Breakdown,
    /// Turns a sum over all ranks and windows into the figure for one of each.
    pub divisor: f64,
}

pub(crate) fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let single = [late_rank, from_rows::copies_in_every_step, from_rows::pageable_copies, from_rows::spilled_registers];
    let several = [idle::findings, from_rows::waiting_ranges, from_rows::work_of_other_threads];
    let all = single.iter().filter_map(|find| find(evidence)).chain(several.iter().flat_map(|find| find(evidence)));
    let mut findings: Vec<Finding> = all.filter(|finding| finding.share >= MIN_SHARE).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.total_ns));
    findings
}

/// The time at stake is the latest rank's extra work, for which all the others wait.
fn late_rank(evidence: &Evidence<'_>) -> Option<Finding> {
    let (late, on_time): (Vec<&RankActivity>, Vec<&RankActivity>) =
        evidence.ranks.iter().partition(|rank| rank.row.late);
    let latest = late.first()?;
    let (own_ns, usual_ns) =
        (latest.row.work_a_step_ns(), median(on_time.iter().map(|rank| rank.row.work_a_step_ns())));
    let work = if evidence.breakdown.has_gpu { "GPU work" } else { "work outside MPI" };
    let others = match late.len() - 1 {
        0 => String::new(),
        1 => format!(", and so is rank {}", late[1].row.rank),
        more => format!(", and so are {more} more"),
    };
    let place = evidence.row_of_most_excess(latest.row.rank).map_or(String::new(), |(table, row)| {
        format!(", with most of the difference in {}", names::clip(&row.title(table), NAME_CHARS))
    });
    let (rank, unit) = (latest.row.rank, evidence.unit());
    let text = format!(
        "Rank {rank} is late{others}: it has {} of {work}{unit} against {} on the others{place}.",
        duration(own_ns),
        duration(usual_ns)
    );
    let windows = &evidence.windows[latest.part as usize];
    let window = evidence.indexes[latest.part as usize].on_run_clock(windows[windows.len() / 2]);
    let place = Place { part: latest.part, rank: Some(rank), window, event: None };
    Some(evidence.finding(
        FindingKind::LateRank,
        text,
        ((own_ns - usual_ns) * evidence.divisor) as u64,
        Some(place),
        None,
    ))
}

impl Evidence<'_> {
    /// `sum_ns` is over all ranks and windows.
    fn finding(
        &self,
        kind: FindingKind,
        text: String,
        sum_ns: u64,
        place: Option<Place>,
        row: Option<RowRef>,
    ) -> Finding {
        let ns = sum_ns as f64 / self.divisor;
        let share = (ns / self.breakdown.total_ns.max(1.0)).min(1.0);
        let total_ns = sum_ns / self.ranks.len().max(1) as u64;
        Finding { kind, text, total_ns, ns_per_step: self.steps.map(|_| ns), share, place, row }
    }

    fn about_row(&self, kind: FindingKind, text: String, sum_ns: u64, table: Table, row: &Row) -> Finding {
        self.finding(
            kind,
            text,
            sum_ns,
            row.slowest.last().map(|&event| event.into()),
            Some(RowRef { table, id: row.id() }),
        )
    }

    /// A sum over all ranks and windows, as `1.20 ms a step`.
    fn time(&self, sum_ns: u64) -> String {
        format!("{}{}", duration(sum_ns as f64 / self.divisor), self.unit())
    }

    fn unit(&self) -> &'static str {
        if self.steps.is_some() { " a step" } else { "" }
    }

    fn range_name(&self, range: NameId) -> String {
        names::clip(&self.indexes[0].names.get(range).name, NAME_CHARS)
    }

    /// The routine or, without a GPU, the range in which `rank` most exceeds the other ranks.
    fn row_of_most_excess(&self, rank: u32) -> Option<(Table, &Row)> {
        let table = if self.breakdown.has_gpu { Table::Routines } else { Table::Tree };
        let excess_ns =
            |row: &Row| row.per_step?.busiest.filter(|top| top.rank == rank).map(|top| top.ns - top.others_ns);
        let rows = self.tables.rows(table).iter().filter(|row| !names::is_communication(&row.name));
        let most_ns = rows.clone().filter_map(excess_ns).reduce(f64::max)?;
        // A range has the excess of those inside it too, so the innermost says most.
        let row = rows.filter(|row| excess_ns(row) >= Some(0.9 * most_ns)).max_by_key(|row| row.path.len())?;
        Some((table, row))
    }
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}
