//! The one pass over a run's events that most figures come from.

use warplens_profile::Window;

use crate::Breakdown;
use crate::activity::{
    Overview, {self},
};
use crate::findings::{IdleTime, SharedGpus};
use crate::flow::{Lanes, Stretch};
use crate::icicle::Sampled;
use crate::index::{PartIndex, Parts};
use crate::measure::Gathered;
use crate::tally::{Counting, Scope};

/// All that is taken from the events of some parts once the steps are known.
#[derive(Default)]
pub(crate) struct Scan {
    pub rows: Counting,
    pub measures: Gathered,
    pub idle: IdleTime,
    pub sampled: Sampled,
    pub too_deep_ranges: u64,
    /// For each part: its steady steps or, without any, its active time, and where that went.
    pub windows: Vec<Vec<Window>>,
    pub breakdowns: Vec<Option<Breakdown>>,
    pub busy_shares: Vec<Vec<f64>>,
    pub lanes: Vec<Lanes>,
}

impl Scan {
    pub fn of(parts: &Parts<'_>, scope: Scope<'_>, overview: Option<&Overview>, stretch: Option<Stretch>) -> Scan {
        let (has_gpu, shared) =
            (parts.outlines.iter().any(|part| !part.gpus.is_empty()), SharedGpus::of(parts.outlines));
        let over_time = |index: &PartIndex<'_>| {
            let windows = match scope {
                Scope::Steady(steps) => steps[index.number as usize].timed.clone(),
                _ => index.rank.and(activity::active_window(index)).into_iter().collect(),
            };
            let (breakdown, idle) =
                rayon::join(|| activity::of_part(index, &windows, has_gpu), || IdleTime::of(index, &windows, &shared));
            Scan {
                rows: Counting::default(),
                measures: Gathered::of(index, scope),
                idle,
                sampled: Sampled::of(index, scope),
                too_deep_ranges: index.paths.too_deep_ranges,
                lanes: Vec::from_iter(stretch.map(|stretch| Lanes::of(index, stretch.window))),
                windows: vec![windows],
                breakdowns: vec![breakdown],
                busy_shares: Vec::from_iter(overview.and_then(|overview| overview.busy_shares(index))),
            }
        };
        let mut all = Scan::default();
        for (rows, part) in
            parts.visit(parts.all(), |index| rayon::join(|| Counting::of(index, scope), || over_time(index)))
        {
            all.absorb(Scan { rows, ..part });
        }
        all.idle.absorb(shared.idle_time(parts, &all.windows));
        all
    }

    fn absorb(&mut self, other: Scan) {
        self.rows.absorb(other.rows);
        self.measures.absorb(other.measures);
        self.idle.absorb(other.idle);
        self.sampled.absorb(other.sampled);
        self.too_deep_ranges += other.too_deep_ranges;
        self.lanes.extend(other.lanes);
        self.windows.extend(other.windows);
        self.breakdowns.extend(other.breakdowns);
        self.busy_shares.extend(other.busy_shares);
    }
}
