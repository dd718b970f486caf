//! The one pass over a run's events that most figures come from.

use warplens_profile::Window;

use crate::Breakdown;
use crate::activity::{self, Overview};
use crate::findings::{IdleTime, SharedGpus};
use crate::flow::{CollectiveSums, Lanes, Stretch};
use crate::icicle::Sampled;
use crate::index::{PartIndex, Parts};
use crate::measure::{MeasureSums, TimingSums};
use crate::steps::{PartSteps, Plan};
use crate::tally::{Counting, Scope};

/// All that is taken from the events of some parts once the loops are known.
#[derive(Default)]
pub(crate) struct Scan {
    /// One for each loop or, without any, one for the whole run.
    pub loops: Vec<LoopScan>,
    pub measures: MeasureSums,
    pub idle: IdleTime,
    pub sampled: Sampled,
    pub too_deep_ranges: u64,
    /// For each part: its main loop's steady steps or, without any, its active time, and where that went.
    pub windows: Vec<Vec<Window>>,
    pub breakdowns: Vec<Option<Breakdown>>,
    pub busy_shares: Vec<Vec<f64>>,
    pub lanes: Vec<Lanes>,
    pub collectives: CollectiveSums,
}

#[derive(Default)]
pub(crate) struct LoopScan {
    pub rows: Counting,
    pub timing: TimingSums,
    /// For each part.
    pub steps: Vec<PartSteps>,
}

impl Scan {
    pub fn of(
        parts: &Parts<'_>,
        plan: Option<&Plan<'_>>,
        overview: Option<&Overview>,
        stretch: Option<Stretch>,
    ) -> Scan {
        let (has_gpu, shared) =
            (parts.outlines.iter().any(|part| !part.gpus.is_empty()), SharedGpus::of(parts.outlines));
        let over_time = |index: &PartIndex<'_>, main: Option<&PartSteps>| {
            let active = || index.rank.and_then(|_| activity::active_window(index)).into_iter().collect();
            let windows: Vec<Window> = main.map_or_else(active, |steps| steps.timed.clone());
            let scope = main.map_or(Scope::None, |steps| Scope::Steps(&steps.host));
            let mut scan = Scan { too_deep_ranges: index.paths.too_deep_ranges, ..Scan::default() };
            rayon::scope(|tasks| {
                tasks.spawn(|_| scan.idle = IdleTime::of(index, &windows, &shared));
                tasks.spawn(|_| scan.measures = MeasureSums::of(index));
                tasks.spawn(|_| scan.breakdowns.push(activity::of_part(index, &windows, has_gpu)));
                tasks.spawn(|_| scan.sampled = Sampled::of(index, scope));
                tasks.spawn(|_| scan.lanes.extend(stretch.map(|stretch| Lanes::of(index, stretch.window))));
                tasks.spawn(|_| scan.collectives = CollectiveSums::of(index));
                tasks.spawn(|_| scan.busy_shares.extend(overview.and_then(|overview| overview.busy_shares(index))));
            });
            Scan { windows: vec![windows], ..scan }
        };
        let of_part = |index: &PartIndex<'_>| {
            let steps = plan.map_or(Vec::new(), |plan| plan.steps_of(index));
            let (loops, mut scan) = rayon::join(|| LoopScan::all(index, &steps), || over_time(index, steps.first()));
            let cpu = if steps.is_empty() { &scan.measures.whole } else { &loops[0].timing }.cpu();
            scan.breakdowns[0] = scan.breakdowns[0].map(|all| cpu.map_or(all, |cpu| cpu.amend(all)));
            Scan { loops, ..scan }
        };
        let mut all = Scan::default();
        parts.visit(parts.all(), of_part).for_each(|part| all.absorb(part));
        all.idle.absorb(shared.idle_time(parts, &all.windows));
        all
    }

    fn absorb(&mut self, other: Scan) {
        self.loops.resize_with(other.loops.len(), LoopScan::default);
        for (own, more) in self.loops.iter_mut().zip(other.loops) {
            own.rows.absorb(more.rows);
            own.timing.absorb(more.timing);
            own.steps.extend(more.steps);
        }
        self.measures.absorb(other.measures);
        self.idle.absorb(other.idle);
        self.sampled.absorb(other.sampled);
        self.too_deep_ranges += other.too_deep_ranges;
        self.lanes.extend(other.lanes);
        self.collectives.absorb(other.collectives);
        self.windows.extend(other.windows);
        self.breakdowns.extend(other.breakdowns);
        self.busy_shares.extend(other.busy_shares);
    }
}

impl LoopScan {
    fn all(index: &PartIndex<'_>, loops: &[PartSteps]) -> Vec<LoopScan> {
        if loops.is_empty() {
            return vec![LoopScan { rows: Counting::of(index, Scope::None), ..LoopScan::default() }];
        }
        let of_loop = |steps: &PartSteps| {
            let scope = Scope::Steps(&steps.host);
            let (rows, timing) = rayon::join(|| Counting::of(index, scope), || TimingSums::of(index, scope));
            LoopScan { rows, timing, steps: vec![steps.times_only()] }
        };
        loops.iter().map(of_loop).collect()
    }
}
