//! Says which kernels and copies decide a verdict. Work that was fused, split, moved or overlapped makes one row slower and
//! another faster, so such rows are judged as one group.

use warplens_analysis::thresholds::{ASSUMED_DEVICE_NOISE, MOST};

use super::rows::{Judge, Judged};
use crate::{Cause, RowKind};

/// The time that one row added, beyond what running on another card explains.
#[derive(Clone, Copy)]
struct Move {
    added_ns: f64,
    before_ns: f64,
    is_matched: bool,
}

pub(super) fn weigh(rows: &mut [Judged<'_>], judge: &Judge<'_>) {
    let has_moved = |judged: &Judged<'_>| judged.is_on_device() && judged.outcome.has_moved();
    let singles = rows.iter().filter(|it| has_moved(it) && !it.is_of_one_rank());
    let moves: Vec<_> = singles.filter_map(|it| Some((it.single()?, Move::of(it)))).collect();
    let [now, before] = [(judge.sides.run(), judge.gpu_ns[0]), (judge.sides.base(), judge.gpu_ns[1])]
        .map(|(side, busy_ns)| busy_ns / (1.0 - side.timing.overlap) - busy_ns);
    let overlapped_ns = now - before;
    let total = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu && !judged.is_of_one_rank());
    // Where kernels came or went, work may also have moved into rows whose noise hides it.
    let net_ns = match total.filter(|_| moves.iter().any(|(_, one)| !one.is_matched)) {
        Some(total) => Move::of(total).added_ns,
        None => moves.iter().map(|(_, one)| one.added_ns).sum::<f64>() - overlapped_ns,
    };
    let total = total.map(|judged| judged.row.change);

    let traders = || moves.iter().map(|&(_, one)| one).filter(|one| !one.is_its_own(net_ns));
    let [lost_ns, gained_ns] = [1.0, -1.0].map(|sign| traders().map(|one| (sign * one.added_ns).max(0.0)).sum::<f64>());
    let is_trade = lost_ns.min(gained_ns) > (1.0 - MOST) * lost_ns.max(gained_ns);
    // Work that replaces nothing is held against all GPU work.
    let before_ns = if is_trade { traders().map(|one| one.before_ns).sum() } else { judge.gpu_ns[1] };
    let growth = (lost_ns - gained_ns) / before_ns.max(1.0);

    for judged in rows.iter_mut().filter(|judged| has_moved(judged) && judged.row.matters) {
        let own = Move::of(judged);
        // A routine's change may be spread over kernels of which none moved beyond its noise.
        let members = moves.iter().filter(|(single, _)| judged.parts.iter().any(|part| std::ptr::eq(*part, *single)));
        let left_ns = || net_ns - members.map(|(_, one)| one.added_ns).sum::<f64>() + own.added_ns;
        judged.weight = if judged.row.kind == RowKind::Gpu {
            Some(judged.outcome.growth)
        } else if judged.is_of_one_rank() {
            // If the GPUs have less to do in all, the work has only moved to that rank.
            Some(judged.outcome.growth).filter(|_| total.is_none_or(|total| total.ratio() > Some(-total.band)))
        } else if own.is_its_own(left_ns()) {
            Some(judged.outcome.growth)
        } else if overlapped_ns / own.added_ns > 1.0 - MOST {
            judged.row.causes.push(Cause::Overlaps);
            None
        } else {
            judged.row.causes.extend(is_trade.then_some(Cause::Replaces { growth }));
            let band = judged.row.change.band.max(ASSUMED_DEVICE_NOISE);
            Some(growth).filter(|growth| growth * own.added_ns.signum() > band && judged.single().is_some())
        };
    }
}

impl Move {
    fn of(judged: &Judged<'_>) -> Move {
        let change = judged.row.change;
        let (ns, is_matched) = (change.ns.unwrap_or(0.0), change.ratio().is_some());
        let before_ns = if is_matched { ns / (1.0 + judged.outcome.growth) } else { change.baseline_ns.unwrap_or(0.0) };
        Move { added_ns: ns - before_ns, before_ns, is_matched }
    }

    /// Whether most of it is left in `net_ns`, after all other changes.
    fn is_its_own(self, net_ns: f64) -> bool {
        self.is_matched && net_ns / self.added_ns >= MOST
    }
}
