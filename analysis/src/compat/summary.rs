//! A summary without the [`Facts`] that now go with it.

use serde::{Deserialize, Serialize};
use warplens_profile::wlp::Figures;
use warplens_profile::{CopyDirection, Profile};

use crate::analysis::{Stored, encode};
use crate::findings::Observed;
use crate::measure::{Directions, Measures, Series, Timing};
use crate::{
    Facts, Finding, FindingKind, Observation, Options, Row, SUMMARY_VERSION, Summary, Table, UnknownStep,
    UnreadableSummary, analyse,
};

/// The summary of [`analyse`].
pub fn summarize(profile: &Profile, options: &Options) -> Result<Summary, UnknownStep> {
    Ok(analyse(profile, options)?.summary)
}

/// A summary as read from a file. [`crate::Analysis::decode`] gives the rest too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSummary<S = Summary> {
    pub version: u32,
    pub summary: S,
}

impl StoredSummary {
    /// Decodes either of the [`Figures`]: the headline is a summary too, cut down to what the first screen shows.
    pub fn decode(bytes: &[u8]) -> Result<StoredSummary, UnreadableSummary> {
        Stored::decode(bytes).map(|Stored { version, summary, .. }| StoredSummary { version, summary })
    }

    /// Whether this release would compute the same figures.
    pub fn is_current(&self) -> bool {
        self.version == SUMMARY_VERSION
    }
}

impl Summary {
    /// [`Facts::to_figures`] stores more, and makes a better baseline.
    pub fn to_figures(&self) -> Figures {
        Figures { headline: encode(&self.headline(), None), summary: encode(self, None) }
    }
}

impl Observed {
    pub(crate) fn finding_kind(&self) -> Option<FindingKind> {
        Some(match self {
            Observed::GpuIdle { .. } => FindingKind::GpuIdle,
            Observed::LaunchBound { .. } => FindingKind::LaunchBound,
            Observed::WaitingRange { .. } => FindingKind::WaitingRange,
            Observed::OtherThread { .. } => FindingKind::OtherThread,
            Observed::LateRank { .. } => FindingKind::LateRank,
            Observed::CopiesEveryStep { .. } => FindingKind::CopiesEveryStep,
            Observed::PageableCopies { .. } => FindingKind::PageableCopies,
            Observed::SpilledRegisters { .. } => FindingKind::SpilledRegisters,
            Observed::Worded { kind, .. } => *kind,
            _ => return None,
        })
    }
}

pub(crate) fn findings_of(observations: &[Observation]) -> Vec<Finding> {
    let finding = |observation: &Observation| {
        let &Observation { total_ns, ns_per_step, share, place, row, .. } = observation;
        let (kind, text) = (observation.what.finding_kind()?, observation.to_string());
        Some(Finding { kind, text, total_ns, ns_per_step, share, place, row })
    };
    observations.iter().filter_map(finding).collect()
}

pub(crate) fn facts_of(summary: &Summary) -> Facts {
    let observation = |finding: &Finding| {
        let Finding { kind, text, total_ns, ns_per_step, share, place, row } = finding.clone();
        Observation { what: Observed::Worded { kind, text }, total_ns, ns_per_step, share, place, row }
    };
    Facts { observations: summary.findings.iter().map(observation).collect(), ..Facts::default() }
}

/// As much as the summary tells. No row has a series, so all are compared by their tables.
pub(crate) fn measures_of(summary: &Summary) -> Measures {
    let steady = summary.steps.as_ref().map(|steps| {
        let times = steps.times.iter().filter(|time| time.first >= steps.warm_up).map(|time| time.ns);
        let kernels = [Table::Kernels, Table::Graphs].into_iter().flat_map(|table| summary.main_tables().rows(table));
        let sum_ns: f64 = kernels.filter_map(|row| row.per_step).map(|step| step.ns).sum();
        // The breakdown is a mean over a process's GPUs, and the rows are a sum.
        let gpus_each = (f64::from(summary.run.gpu_count) / f64::from(summary.run.rank_count.max(1))).max(1.0);
        let overlap = summary.breakdown.map_or(0.0, |parts| 1.0 - parts.compute_ns * gpus_each / sum_ns.max(1.0));
        let has_communication =
            summary.whole.rows(Table::Kernels).iter().any(|row| crate::names::is_communication(&row.name));
        // Below a few percent, it is only work that ran in a later step than launched it.
        let overlap = if overlap > 0.05 && !has_communication { overlap } else { 0.0 };
        Timing { wall: Some(Series::usual(times.collect(), steps.warm_up)), overlap, ..Timing::default() }
    });
    let active_ns = match &summary.steps {
        Some(steps) => Some(steps.times.iter().map(|time| time.ns * f64::from(time.count)).sum()),
        None => summary.breakdown.map(|parts| parts.total_ns),
    };
    let whole = Timing { wall: active_ns.filter(|&ns| ns > 0.0).map(Series::constant), ..Timing::default() };
    let directions = summary.whole.rows(Table::Memory).iter().filter_map(|row| Some((row.id(), direction_of(row)?)));
    Measures { steady, whole, directions: Directions(directions.collect()), ..Measures::default() }
}

/// `None` for a fill.
fn direction_of(row: &Row) -> Option<CopyDirection> {
    let crossing = [CopyDirection::HostToDevice, CopyDirection::DeviceToHost];
    let named = crossing.into_iter().find(|direction| row.name.replace("array", "device").contains(direction.name()));
    named.or((row.name != "fill").then_some(CopyDirection::Unknown))
}
