//! Says which kernels and copies decide a verdict. Work that was fused, split, moved or overlapped makes one row slower and
//! another faster, and only what is left over counts.

use super::lines::Line;
use super::rows::{Judge, Judged};
use super::{Cause, RowKind};

/// A row's change is its own if this share of it is left after all other changes.
const OWN_SHARE: f64 = 0.75;

/// The time that one row added, beyond what running on another card explains.
struct Move<'a> {
    line: &'a Line<'a>,
    added_ns: f64,
    before_ns: f64,
    is_matched: bool,
}

pub(super) fn weigh<'a>(rows: &mut [Judged<'a>], judge: &Judge<'_>) {
    let lines =
        rows.iter().filter(|judged| judged.is_on_device() && judged.outcome.has_moved() && !judged.is_of_one_rank);
    let moves: Vec<Move<'a>> = lines.filter_map(|judged| Some(Move::of(judged, judged.line()?))).collect();
    let [now, before] = [&judge.sides.run, &judge.sides.baselines[0]].map(|side| side.timing.overlap);
    let overlapped_ns = now * judge.device_ns[0] - before * judge.device_ns[1];
    let net_ns = moves.iter().map(|one| one.added_ns).sum::<f64>() - overlapped_ns;
    let total = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu).map(|judged| judged.row.change);

    for judged in
        rows.iter_mut().filter(|judged| judged.is_on_device() && judged.row.matters && judged.outcome.has_moved())
    {
        if judged.row.kind == RowKind::Gpu {
            judged.weight = Some(judged.outcome.growth);
        } else if judged.is_of_one_rank {
            // If the GPUs have less to do in all, the work has only moved to that rank.
            judged.weight =
                Some(judged.outcome.growth).filter(|_| total.is_some_and(|total| total.ratio() > Some(-total.band)));
        } else {
            weigh_one(judged, &moves, net_ns, overlapped_ns, judge);
        }
    }
}

/// `net_ns` is what all `moves` add to the time in which the GPU is busy.
fn weigh_one(judged: &mut Judged<'_>, moves: &[Move<'_>], net_ns: f64, overlapped_ns: f64, judge: &Judge<'_>) {
    let own = Move::of(judged, judged.lines[0]);
    let (members, others): (Vec<&Move<'_>>, Vec<&Move<'_>>) =
        moves.iter().partition(|one| judged.lines.iter().any(|&line| std::ptr::eq(line, one.line)));
    let sign = own.added_ns.signum();
    let is_own = |one: &Move<'_>, net_ns: f64| one.is_matched && net_ns / one.added_ns >= OWN_SHARE;
    let left_ns = net_ns - members.iter().map(|one| one.added_ns).sum::<f64>() + own.added_ns;
    if is_own(&own, left_ns) {
        judged.weight = Some(judged.outcome.growth);
        return;
    }
    if overlapped_ns / own.added_ns > 1.0 - OWN_SHARE {
        return judged.explain([Cause::Overlaps]);
    }

    // What is left is held against all the work that changed hands.
    let traders = others.into_iter().filter(|one| !is_own(one, net_ns));
    let (with, against): (Vec<&Move<'_>>, Vec<&Move<'_>>) = traders.partition(|one| one.added_ns * sign > 0.0);
    let sum = |moves: &[&Move<'_>], figure: fn(&Move<'_>) -> f64| moves.iter().map(|one| figure(one)).sum::<f64>();
    let (given_ns, taken_ns) = (sum(&against, |one| one.added_ns), own.added_ns + sum(&with, |one| one.added_ns));
    let is_trade = -given_ns / taken_ns >= 1.0 - OWN_SHARE;
    let growth = match is_trade {
        true => {
            (taken_ns + given_ns)
                / (own.before_ns + sum(&with, |one| one.before_ns) + sum(&against, |one| one.before_ns))
        }
        false => own.added_ns / judge.device_ns[1].max(1.0),
    };
    let band =
        if is_trade { judged.row.change.band.max(2.0 * judge.rules.device_floor) } else { judge.rules.device_floor };
    judged.weight = Some(growth).filter(|growth| growth * sign > band);
    judged.explain(is_trade.then_some(Cause::Replaces { growth }));
}

impl<'a> Move<'a> {
    fn of(judged: &Judged<'_>, line: &'a Line<'a>) -> Move<'a> {
        let change = judged.row.change;
        let (ns, is_matched) = (change.ns.unwrap_or(0.0), change.ratio().is_some());
        let before_ns = if is_matched { ns / (1.0 + judged.outcome.growth) } else { change.baseline_ns.unwrap_or(0.0) };
        Move { line, added_ns: ns - before_ns, before_ns, is_matched }
    }
}
