//! The parts of a halo exchange: packing, staging through the host, transfer, and waiting for a late partner.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use warplens_profile::Window;

use super::Stretch;
use super::lanes::{Awaited, Lanes, What, Work, turns_on_shared_gpus, within};
use super::waits::Waits;
use crate::Breakdown;
use crate::intervals::Coverage;
use crate::names::MpiRole;

/// Less is a scalar, such as a time step or a norm.
const MIN_HALO_BYTES: u64 = 256;
/// A copy explains a gap beside it of this, plus twice its own time. The rest is the host's own work.
const COPY_OVERHEAD_NS: f64 = 100e3;

/// For one step of the average rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// Kernels beside the copies that are no larger than the halo.
    pub packing_ns: f64,
    /// Copies of buffers that go to the host and come back, and the GPU's idle time beside them outside MPI.
    pub staging_copies_ns: f64,
    pub staging_idle_ns: f64,
    /// That idle time as a share of all.
    pub share_of_idle: f64,
    /// In sends, receives and waits, once the partner had come. `None` if there are none.
    pub transfer_ns: Option<f64>,
    /// Until it came. `None` if the trace does not name partners: then `transfer_ns` holds this too.
    pub waiting_ns: Option<f64>,
}

impl Exchange {
    /// `idle_ns` leaves out the time in which other ranks use the GPU.
    pub(super) fn of(
        lanes: &[Lanes],
        waits: &Waits,
        stretch: Stretch,
        breakdown: Breakdown,
        idle_ns: f64,
    ) -> Option<Exchange> {
        let mut sums = Exchange::default();
        let busy = |(gpu, turns): (u64, Vec<(Window, usize, usize)>)| (gpu, Coverage::new(turns.iter().map(|it| it.0)));
        let shared: FxHashMap<u64, Coverage> = turns_on_shared_gpus(lanes).into_iter().map(busy).collect();
        for (part, own) in lanes.iter().enumerate().filter(|_| stretch.steps > 0) {
            let calls = own
                .threads
                .iter()
                .flat_map(|thread| &thread.calls)
                .filter(|call| matches!(call.waits_for, Awaited::Mpi(..)));
            for call in calls.clone() {
                let wait = waits.of_call(part, call.window);
                // A wait can also be for a non-blocking collective.
                let is_message = !waits.are_all_collective
                    && !matches!(call.waits_for, Awaited::Mpi(_, MpiRole::Collective | MpiRole::Other));
                if is_message && wait.is_none_or(|wait| wait.message.is_some()) && stretch.window.contains(call.window)
                {
                    let waited_ns = wait.map_or(0, |wait| wait.ns());
                    *sums.waiting_ns.get_or_insert(0.0) += waited_ns as f64;
                    *sums.transfer_ns.get_or_insert(0.0) += call.window.duration_ns().saturating_sub(waited_ns) as f64;
                }
            }
            let in_mpi = calls.map(|call| call.window).sorted_by_key(|call| call.start).collect_vec();
            for (device, work) in
                own.work.iter().into_group_map_by(|work| work.device).into_iter().sorted_by_key(|gpu| gpu.0)
            {
                // On a shared GPU, the other ranks' work is no idle time.
                let busy = own.gpus[device as usize].and_then(|gpu| shared.get(&gpu));
                let unused_ns = |gap: Window| gap.duration_ns() as f64 - busy.map_or(0, |busy| busy.within(gap)) as f64;
                let idle_ns =
                    |gap: Window| (unused_ns(gap) - within(&in_mpi, gap).map(unused_ns).sum::<f64>()).max(0.0);
                sums.add_staging(work, idle_ns, stretch.steps);
            }
        }
        let ranks = lanes.iter().filter(|own| own.rank.is_some()).count() as f64;
        let each = |ns: f64| ns / ranks * breakdown.total_ns / stretch.timed_ns.max(1) as f64;
        (sums.staging_copies_ns > 0.0 || sums.transfer_ns.is_some() && ranks > 1.0).then(|| Exchange {
            packing_ns: each(sums.packing_ns),
            staging_copies_ns: each(sums.staging_copies_ns),
            staging_idle_ns: each(sums.staging_idle_ns),
            share_of_idle: (each(sums.staging_idle_ns) / idle_ns.max(1.0)).min(1.0),
            transfer_ns: sums.transfer_ns.map(each),
            waiting_ns: sums.waiting_ns.filter(|_| waits.are_known).map(each),
        })
    }

    /// A halo is a buffer whose size is copied both ways in every step.
    fn add_staging(&mut self, mut work: Vec<&Work>, idle_ns: impl Fn(Window) -> f64, steps: u32) {
        work.sort_by_key(|work| work.window.start);
        let mut copies: FxHashMap<u64, [u32; 2]> = FxHashMap::default();
        for work in &work {
            if let What::ToHost { bytes } | What::FromHost { bytes } = work.what {
                copies.entry(bytes).or_default()[usize::from(work.what == What::ToHost { bytes })] += 1;
            }
        }
        let halo_bytes = |work: &Work| match work.what {
            What::ToHost { bytes } | What::FromHost { bytes } => Some(bytes).filter(|bytes| {
                *bytes >= MIN_HALO_BYTES && copies[bytes].iter().all(|&count| count + 1 >= steps.max(3))
            }),
            _ => None,
        };
        let largest = work
            .iter()
            .filter_map(|work| if let What::Kernel { threads } = work.what { Some(threads) } else { None })
            .max();
        let mut reached = work.first().map_or(0, |first| first.window.end);
        for (before, after) in work.iter().tuple_windows() {
            let gap_ns = idle_ns(Window::new(reached, after.window.start.max(reached)));
            let explained_ns =
                |copy: &Work| halo_bytes(copy).map(|_| COPY_OVERHEAD_NS + 2.0 * copy.window.duration_ns() as f64);
            let explained_ns: f64 = [before, after].into_iter().filter_map(|copy| explained_ns(copy)).sum();
            let exposed = Window::new(reached.max(after.window.start), after.window.end);
            self.staging_idle_ns += gap_ns.min(explained_ns);
            self.staging_copies_ns += halo_bytes(after).map_or(0.0, |_| exposed.duration_ns() as f64);
            reached = reached.max(after.window.end);
            // A kernel that packs has about a thread for each number in the halo. One that computes has far more.
            if let (What::Kernel { threads }, What::ToHost { .. }, kernel, copy)
            | (What::FromHost { .. }, What::Kernel { threads }, copy, kernel) =
                (before.what, after.what, before, after)
                && halo_bytes(copy).is_some_and(|bytes| threads <= bytes.min(largest.unwrap_or(0) / 4))
            {
                self.packing_ns += kernel.window.duration_ns() as f64;
            }
        }
    }
}
