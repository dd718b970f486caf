use serde::{Deserialize, Serialize};
use warplens_profile::{Launch, Owner, RangeStyle, TrackKind, Window, stable_hash};

use super::Table;
use crate::{OverSteps, names};

/// The events that share a name. A field that does not apply to its table, or that the trace lacks, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    /// As the trace spells it, except that a counter in a range's name becomes `N`.
    pub name: String,
    /// A range's domain, unless it is the default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<RangeStyle>,
    /// In `tree`: the names from the outermost range down to this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// The source routine of a kernel or an offload region.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routine: Option<String>,
    /// An offload region's `file:line`, or a sampled function's executable or library.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The variable that an offload region moves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Of an operator's inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shapes: Option<String>,
    /// The user named this kernel as one that communicates. See [`Row::is_communication`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub communicates: bool,

    pub count: u64,
    /// In `functions`, the time in the function itself. In `operators`, the GPU time that it launched itself.
    pub total_ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub median_ns: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_ns: Option<u64>,
    /// The sample deviation, and zero for one event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stddev_ns: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The time of the copies whose host memory was not pinned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pageable_ns: Option<u64>,
    /// The most that any launch of a kernel used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u32>,
    /// In `tree`: the time outside nested ranges.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_ns: Option<u64>,
    /// In `functions`: the time in the function and all that it called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inclusive_ns: Option<u64>,
    /// The time of a range that was spent in MPI calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi_ns: Option<u64>,
    /// What a range launched. `None` if the trace links no GPU work to the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<GpuWork>,
    /// The time in which a kernel ran beside communication kernels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_step: Option<PerStep>,
    /// Only the largest rows of a loop have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub over_steps: Option<Box<OverSteps>>,

    /// When it first ran or, for GPU work, was first launched. It orders rows as the program does.
    pub first_ns: i64,
    /// The ways in which GPU work was launched, or an MPI function called. Most time first, and at most 16.
    pub variants: Vec<Variant>,
    pub histogram: Histogram,
    /// Slowest first, and at most 5. The many small rows of a huge table have none, and no histogram.
    pub slowest: Vec<EventRef>,
}

impl Row {
    /// Whether it is a kernel that moves data between GPUs, or a routine of such.
    pub fn is_communication(&self) -> bool {
        self.communicates || names::is_communication(&self.name)
    }

    /// Whether a range is neither an operator nor a Python frame.
    pub fn is_users_range(&self) -> bool {
        names::is_users_range(&self.name, self.domain.as_deref())
    }

    pub fn mean_ns(&self) -> Option<f64> {
        (self.count > 0).then(|| self.total_ns as f64 / self.count as f64)
    }

    /// One of the row's sums, such as its bytes, for one steady step of the average rank.
    pub fn a_step(&self, sum: Option<u64>) -> Option<f64> {
        Some(sum? as f64 / self.per_step?.steps.max(1) as f64)
    }

    pub fn id(&self) -> RowId {
        let style = (self.style == Some(RangeStyle::StartEnd)).then_some("start/end");
        let extras =
            [self.domain.as_deref(), style, self.location.as_deref(), self.variable.as_deref(), self.shapes.as_deref()];
        let names = if self.path.is_empty() { std::slice::from_ref(&self.name) } else { &self.path };
        RowId::of(&names.iter().map(String::as_str).chain(extras.into_iter().flatten()).collect::<Vec<_>>().join("\0"))
    }

    /// A short name to show, which tells the row from the others of `table`.
    pub fn title(&self, table: Table) -> String {
        let name = match table {
            Table::Kernels => names::short_kernel(&self.name),
            Table::Functions => names::short_cpp(&self.name),
            Table::Operators => self.shapes.iter().fold(self.name.clone(), |name, shapes| format!("{name} {shapes}")),
            _ if self.name.is_empty() => "(unnamed)".to_owned(),
            _ => self.name.clone(),
        };
        match (table, &self.domain, &self.location) {
            (Table::Offload, _, Some(location)) => match &self.variable {
                Some(variable) => format!("{name} {variable}, {location}"),
                None => format!("{name}, {location}"),
            },
            (_, Some(domain), _) => format!("{domain}: {name}"),
            _ => name,
        }
    }
}

/// Names a row in URLs, whatever its position. For most rows it is [`RowId::of`] the raw name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RowId(u64);

impl RowId {
    pub fn of(name: &str) -> RowId {
        // 48 bits are short in a URL, and unlikely to collide among a million rows.
        let hash = stable_hash(name);
        RowId((hash ^ (hash >> 48)) & 0xffff_ffff_ffff)
    }
}

impl std::fmt::Display for RowId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

impl std::str::FromStr for RowId {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(hex, 16).map(RowId)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RowRef {
    pub table: Table,
    pub id: RowId,
}

/// The GPU work launched from inside a range, summed over its instances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GpuWork {
    /// Launches. A graph launch is one.
    pub ops: u64,
    /// From the first start on the GPU to the last end.
    pub span_ns: u64,
    /// The time in which some of the work ran.
    pub busy_ns: u64,
    /// The part of that which no range inside it launched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_ns: Option<u64>,
    /// Host time blocked in calls while work launched before the range was still running.
    pub wait_ns: u64,
    /// GPU time that other threads launched meanwhile, without its waiting for them. It is not part of `busy_ns`.
    pub other_threads_ns: u64,
}

/// A row's part in one steady step of the average rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PerStep {
    /// The steady steps of all ranks together.
    pub steps: u64,
    /// The share of the steps that have the row, on the ranks that have it at all.
    pub frequency: f64,
    /// The mean, which adds up over rows.
    pub ns: f64,
    pub calls: f64,
    /// The median over steps. It is zero for a cost that most steps do not have.
    pub median_ns: f64,
    pub median_calls: f64,
    /// Time beyond the usual that comes at an even pace, and that the median hides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surge: Option<Surge>,
    /// With several ranks, the one that spends most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busiest: Option<RankShare>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surge {
    pub every_steps: u32,
    /// Each time, on the rank where it is largest.
    pub ns: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RankShare {
    pub rank: u32,
    /// Its median a step.
    pub ns: f64,
    /// The median of that figure over the other ranks.
    pub others_ns: f64,
}

/// The events of a row that are alike in shape, size and place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variant {
    pub launch: Option<Launch>,
    /// Of each event.
    pub bytes: Option<u64>,
    pub pageable: Option<bool>,
    /// The innermost range around the launch.
    pub within: Option<String>,
    pub count: u64,
    pub total_ns: u64,
}

/// Counts of durations, in bins of equal ratio from the row's shortest to its longest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    pub min_ns: u64,
    pub max_ns: u64,
    /// Empty if the durations are unknown.
    pub counts: Vec<u64>,
}

impl Histogram {
    /// The duration at which `bin` begins. `counts.len()` gives the end of the last.
    pub fn edge_ns(&self, bin: usize) -> f64 {
        let (low, high) = (self.min_ns.max(1) as f64, self.max_ns.max(1) as f64);
        low * (high / low).powf(bin as f64 / self.counts.len().max(1) as f64)
    }
}

/// Points at one event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventRef {
    /// Indexes the profile's parts.
    pub part: u32,
    pub rank: Option<u32>,
    pub owner: Owner,
    pub kind: TrackKind,
    /// On the run's clock.
    pub window: Window,
}
