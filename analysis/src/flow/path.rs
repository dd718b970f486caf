//! The critical path as a table, and the waiting that each of its rows causes.

use std::collections::BTreeMap;

use itertools::izip;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_profile::{Owner, Window};

use super::Stretch;
use super::lanes::{Lanes, What};
use super::waits::Waits;
use super::walk::Walk;
use crate::{Breakdown, RowId, RowRef, Table, names};

/// A row is on one rank if this share of its time on the path is.
const ONE_RANK_SHARE: f64 = 0.8;
/// See [`CriticalPath::contradicted_by`].
const MOSTLY: f64 = 0.7;
const MAX_LEGS: usize = 1_000;

/// The chain of work that decides how long a step takes. Times are for one step or, without steps, for the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CriticalPath {
    /// Longest first. They add up to `total_ns`.
    pub rows: Vec<PathRow>,
    pub total_ns: f64,
    /// How many steps it was followed over. Zero without steps.
    pub steps: u32,
    /// Where it runs in the typical step, in order.
    pub legs: Vec<Leg>,
    /// It passes between ranks where times alone tell who waited for whom.
    pub is_inferred: bool,
    /// The trace has GPU work, but not the calls that launched it or waited for it.
    pub lacks_calls: bool,
    /// It is of several ranks, whose MPI calls were not recorded.
    pub lacks_mpi: bool,
    /// The program polls or uses one-sided MPI, whose waits a trace does not show.
    pub has_hidden_waits: bool,
    /// A thread that fell silent until GPU work ended was taken to wait for it.
    #[serde(default)]
    pub infers_waits: bool,
    /// The GPU's busy share, if the path is at odds with it. Then nothing follows from the path's shares.
    #[serde(default)]
    pub contradicted_by: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathRow {
    pub name: String,
    pub title: String,
    pub kind: PathKind,
    /// `None` if it moves among ranks. On a shared GPU, it is the rank that has far more of it than the others.
    pub rank: Option<u32>,
    pub ns: f64,
    /// What the average rank waits for it: its time on the path beyond its time on the average rank.
    pub caused_wait_ns: f64,
    /// Without one rank: most steps have it on the same ranks, as in a pipeline.
    #[serde(default)]
    pub is_alike_in_steps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum PathKind {
    /// The host's time in a range, outside the ranges inside it.
    Range,
    Host,
    Mpi,
    /// A kernel that moves data between GPUs.
    #[strum(serialize = "kernel")]
    Communication,
    Kernel,
    Graph,
    Copy,
    Gap,
}

/// A stretch of the path on one thread or stream, on the run's clock.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub part: u32,
    pub owner: Owner,
    pub window: Window,
}

/// One activity over all ranks.
#[derive(Default)]
struct Sums {
    on_path_by_rank: BTreeMap<Option<u32>, f64>,
    anywhere_ns: f64,
    /// The most steps in which it was on the path on one rank.
    most_steps: u32,
}

impl CriticalPath {
    pub(super) fn of(
        lanes: &[Lanes],
        waits: &Waits,
        stretch: Stretch,
        steps: &[Window],
        breakdown: Breakdown,
    ) -> Option<CriticalPath> {
        let leader = stretch.leader.filter(|&at| !lanes[at].threads.is_empty() && stretch.window.duration_ns() > 0)?;
        let walk = Walk::through(lanes, waits, stretch.window, steps, leader);
        let mut sums: BTreeMap<&(PathKind, String), Sums> = BTreeMap::new();
        for (own, on_path, steps) in izip!(lanes, &walk.spent_ns, &walk.steps_on_path) {
            for (activity, &ns, anywhere_ns, &(steps, _)) in
                izip!(&own.activities, on_path, own_time(own, stretch.window), steps)
            {
                let sums = sums.entry(activity).or_default();
                sums.most_steps = sums.most_steps.max(steps);
                sums.anywhere_ns += anywhere_ns as f64;
                if ns > 0 {
                    *sums.on_path_by_rank.entry(own.rank).or_default() += ns as f64;
                }
            }
        }
        // The steps that were followed stand for all.
        let total_ns = if stretch.steps > 0 {
            stretch.slower_step_ns.unwrap_or(breakdown.total_ns)
        } else {
            stretch.window.duration_ns() as f64
        };
        let (scale, ranks) =
            (total_ns / stretch.timed_ns.max(1) as f64, lanes.iter().filter(|own| own.rank.is_some()).count());
        let row = |((kind, name), sums): (&(PathKind, String), Sums)| {
            let (ns, (&rank, most_ns)) = (
                sums.on_path_by_rank.values().sum::<f64>(),
                sums.on_path_by_rank.iter().max_by(|a, b| a.1.total_cmp(b.1))?,
            );
            let is_work = ranks > 1 && !kind.communicates() && *kind != PathKind::Gap;
            // On a shared GPU every rank's work is on the path, so only one rank's lead over the rest is an excess.
            let (usual_ns, takes_turns) =
                (sums.anywhere_ns / ranks as f64, walk.took_turns && is_work && *kind > PathKind::Mpi);
            let lead_ns = most_ns - (ns - most_ns) / (ranks.max(2) - 1) as f64;
            let excess_ns = if !is_work {
                0.0
            } else if takes_turns {
                lead_ns.min(most_ns - usual_ns).max(0.0)
            } else {
                (ns - usual_ns).max(0.0)
            };
            let rank = rank.filter(|_| *most_ns >= ONE_RANK_SHARE * ns || takes_turns && *most_ns > 1.5 * usual_ns);
            Some(PathRow {
                name: name.clone(),
                title: String::new(),
                kind: *kind,
                rank,
                ns: ns * scale,
                caused_wait_ns: excess_ns * scale,
                is_alike_in_steps: f64::from(sums.most_steps) >= ONE_RANK_SHARE * f64::from(stretch.steps),
            })
        };
        let mut rows: Vec<PathRow> = sums.into_iter().filter_map(row).collect();
        rows.sort_by(|a, b| b.ns.total_cmp(&a.ns));
        // No more can have been caused than was waited.
        let waited_ns = breakdown.communication_ns + breakdown.hidden_communication_ns;
        let waited_share = (waited_ns / rows.iter().map(|row| row.caused_wait_ns).sum::<f64>().max(1.0)).min(1.0);
        let short = |row: &PathRow| {
            if matches!(row.kind, PathKind::Kernel | PathKind::Communication) {
                names::short_kernel(&row.name)
            } else {
                names::clip(&row.name, 80)
            }
        };
        let mut titles: Vec<String> = rows.iter().map(short).collect();
        names::make_distinct(&mut titles, |at| format!("{} {}", rows[at].name, rows[at].kind.name()));
        rows.iter_mut()
            .zip(titles)
            .for_each(|(row, title)| (row.title, row.caused_wait_ns) = (title, row.caused_wait_ns * waited_share));

        let shown = walk.legs.iter().rev().filter(|(.., window)| window.intersection(stretch.shown).duration_ns() > 0);
        let legs = shown.filter_map(|&(part, owner, window)| {
            Some(Leg { part: part as u32, owner: owner?, window: window.intersection(stretch.shown) })
        });
        let path = CriticalPath {
            infers_waits: walk.infers_waits,
            contradicted_by: None,
            rows,
            total_ns,
            steps: stretch.steps,
            legs: legs.take(MAX_LEGS).collect(),
            is_inferred: walk.guesses > 0,
            lacks_calls: lanes.iter().any(|own| !own.work.is_empty() && !own.has_calls),
            lacks_mpi: ranks > 1 && !lanes.iter().flat_map(|own| &own.activities).any(|it| it.0.communicates()),
            has_hidden_waits: lanes
                .iter()
                .flat_map(|own| &own.activities)
                .any(|(kind, name)| *kind == PathKind::Mpi && names::hides_a_wait(name)),
        };
        Some(CriticalPath { contradicted_by: path.contradiction(breakdown, ranks), ..path })
    }

    /// A GPU that is nearly always busy leaves the host no pace to set, and one that mostly idles sets none.
    fn contradiction(&self, parts: Breakdown, ranks: usize) -> Option<f64> {
        let ((gpu, communication), busy) =
            (self.shares(), (parts.compute_ns + parts.copy_ns) / parts.total_ns.max(1.0));
        let is_at_odds = gpu + communication < 0.5 && busy > MOSTLY || ranks == 1 && gpu > 0.5 && busy < 1.0 - MOSTLY;
        (parts.has_gpu && is_at_odds).then_some(busy)
    }

    /// The shares of the path that are on a GPU and in communication. The rest is the host's own work.
    pub fn shares(&self) -> (f64, f64) {
        let share = |is_wanted: &dyn Fn(&PathRow) -> bool| {
            self.rows.iter().filter(|row| is_wanted(row)).map(|row| row.ns).sum::<f64>() / self.total_ns.max(1.0)
        };
        let communicates = |row: &PathRow| {
            // Earlier releases had no kind for such kernels.
            row.kind.communicates() || row.kind == PathKind::Kernel && names::is_communication(&row.name)
        };
        (share(&|row| row.kind > PathKind::Mpi && !communicates(row)), share(&communicates))
    }
}

impl PathRow {
    /// Its row in another table, if it has one there. That of a range in a named domain has another id.
    pub fn row(&self) -> Option<RowRef> {
        let table = match self.kind {
            PathKind::Range => Table::Ranges,
            PathKind::Mpi => Table::Mpi,
            PathKind::Kernel | PathKind::Communication => Table::Kernels,
            PathKind::Graph => Table::Graphs,
            PathKind::Copy => Table::Memory,
            PathKind::Host | PathKind::Gap => return None,
        };
        Some(RowRef { table, id: RowId::of(&self.name) })
    }
}

impl PathKind {
    fn communicates(self) -> bool {
        matches!(self, PathKind::Mpi | PathKind::Communication)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The time of each activity of a rank, on the path or not, without that in which its thread waited.
fn own_time(lanes: &Lanes, window: Window) -> Vec<u64> {
    let mut ns = vec![0; lanes.activities.len()];
    for work in lanes.work.iter().filter(|work| work.what != What::Communication) {
        ns[work.activity as usize] += work.window.intersection(window).duration_ns();
    }
    for thread in &lanes.threads {
        let mut from = window.start;
        for call in thread.calls.iter().map(|call| call.window).chain([Window::new(window.end, window.end)]) {
            thread.split(Window::new(from, call.start.min(window.end).max(from)), |activity, own| {
                ns[activity as usize] += own
            });
            from = call.end.max(from);
        }
    }
    ns
}
