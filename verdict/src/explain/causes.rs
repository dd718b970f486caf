//! Finds what changed along with a time. Every figure is taken as that of its row is, so no part exceeds its whole.

use warplens_analysis::findings::FindingKind;
use warplens_analysis::flow::PathRow;
use warplens_analysis::measure::SampledRoutine;
use warplens_analysis::numbers::sum;
use warplens_analysis::thresholds::MOST;
use warplens_analysis::{Breakdown, Occasional, Row, Summary, Table, Variant, names};

use super::kernel_causes;
use crate::compare::figure::Outcome;
use crate::compare::pairing::Pairing;
use crate::compare::rows::{Judge, Judged};
use crate::compare::sides::{Side, Sides};
use crate::{Cause, Change, Quantity, RowVerdict};

/// A part of a change is named as a cause if it is this share of it.
const TELLING_SHARE: f64 = 0.3;

/// What a part of a time is, and how to read it from the whole.
type Part = (Quantity, fn(&Breakdown) -> f64);

/// Puts a row's causes before those that judging it found.
pub(crate) fn add(judged: &mut Judged<'_>, judge: &Judge<'_>) {
    let (change, view) = (judged.row.change, judged.view.clone().filter(|_| judged.outcome.has_moved()));
    let causes = match judged.single() {
        Some(single) => of_row(single, change, view).into_iter().chain(former_name(single)).collect(),
        None if judged.outcome.has_moved() => {
            let members = judged.parts.iter().map(|&part| (part, judge.outcome(part))).collect();
            view.filter(|_| judged.parts.len() > 1).into_iter().chain(of_sum(members, change)).collect()
        }
        None => Vec::new(),
    };
    judged.row.causes.splice(..0, causes);
}

/// The library function that holds most of a sampled routine's change.
pub(crate) fn callee(
    now: Option<&SampledRoutine>,
    before: Option<&SampledRoutine>,
    scale: f64,
    change: Change,
) -> Option<Cause> {
    let time = |routine: Option<&SampledRoutine>, callee: &str| {
        routine.and_then(|it| it.callees.iter().find(|(name, _)| name == callee)).map_or(0.0, |&(_, ns)| ns)
    };
    let mut callees = now.into_iter().chain(before).flat_map(|routine| &routine.callees).map(|(name, _)| name);
    let function = callees.find(|name| (time(now, name) - time(before, name) * scale) / change.added_ns() > 0.5)?;
    Some(Cause::MostlyIn { function: function.clone() })
}

/// It has the whole's verdict, if it moved as far.
pub(crate) fn median_step(sides: &Sides<'_>, whole: Change) -> Option<Change> {
    let (new, old) = sides.steps()?;
    let (ns, baseline_ns) = (new.median_ns, old.median_ns * sides.base().scale);
    let verdict = Some(RowVerdict::of(ns / baseline_ns.max(1.0), whole.band)).filter(|&own| own == whole.verdict);
    Some(Change {
        ns: Some(ns),
        baseline_ns: Some(baseline_ns),
        verdict: verdict.unwrap_or(RowVerdict::Unchanged),
        ..whole
    })
}

/// `view` says how the row's figure was taken.
fn of_row(pairing: &Pairing<'_>, change: Change, view: Option<Cause>) -> Vec<Cause> {
    let mut causes = new_copies(pairing);
    match (pairing.row(), pairing.baseline()) {
        (Some(new), Some(old)) => {
            causes.extend(kernel_causes::of(pairing, new, old, change));
            if change.verdict != RowVerdict::Unchanged {
                let is_told =
                    (pairing.table == Table::Memory && !causes.is_empty()) || view == Some(Cause::CallsHeldEqual);
                causes.extend(calls_or_bytes(pairing).filter(|_| !is_told));
                causes
                    .extend(waits(pairing, change).into_iter().chain(rank(pairing, change).filter(|_| view.is_none())));
            }
            let rare = new.per_step.map(|step| step.frequency).filter(|&share| share < MOST);
            causes.extend(rare.map(|share| Cause::Occasional { every_steps: (1.0 / share).round().max(2.0) }));
        }
        (Some(new), None) if causes.is_empty() => {
            causes.push(Cause::New { calls: pairing.calls()[0], within: within(new.variants.first()) });
        }
        _ => {}
    }
    causes.into_iter().chain(view).collect()
}

/// Says which kernel of the baseline a row is, unless its name does.
fn former_name(pairing: &Pairing<'_>) -> Option<Cause> {
    let (new, title) = (pairing.row()?.title(pairing.table), pairing.baseline()?.title(pairing.table));
    (pairing.guessed || new != title).then_some(Cause::Was { title, is_guess: pairing.guessed })
}

/// `members` are the parts of a routine or of the total, each with its outcome and view.
fn of_sum(members: Vec<(&Pairing<'_>, (Outcome, Option<Cause>))>, change: Change) -> Vec<Cause> {
    let count = |verdict| {
        members
            .iter()
            .filter(|(pairing, (own, _))| pairing.table == Table::Kernels && own.change.verdict == verdict)
            .count() as u64
    };
    let counts = [(true, count(RowVerdict::Added)), (false, count(RowVerdict::Removed))];
    let mut causes: Vec<Cause> = counts
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .map(|(added, count)| Cause::Kernels { added, count })
        .collect();

    let (is_lone, toward) = (members.len() == 1, |own: &Outcome| own.change.added_ns() * change.added_ns().signum());
    if let Some((pairing, (own, view))) = members.into_iter().max_by(|a, b| toward(&a.1.0).total_cmp(&toward(&b.1.0))) {
        causes.extend(
            (!is_lone).then(|| Cause::LargestPart { title: pairing.title.clone(), added_ns: own.change.added_ns() }),
        );
        causes.extend(of_row(pairing, own.change, view.filter(|_| is_lone)));
    }
    causes
}

/// What moved the whole, apart from the rows.
pub(crate) fn of_whole(sides: &Sides<'_>, whole: Change) -> Vec<Cause> {
    // The parts of a step are parts of its time on the clock.
    if whole.verdict == RowVerdict::Unchanged || sides.run().cpu_time.is_some() {
        return Vec::new();
    }
    let (new, old) = (sides.run(), sides.base());
    let late = match (late_rank(new.summary), late_rank(old.summary)) {
        (Some(rank), before) if before != Some(rank) => {
            let is_late = |what: &FindingKind| matches!(what, FindingKind::LateRank { .. });
            let finding = new.summary.findings.iter().find(|found| is_late(&found.what));
            finding.map(|finding| Cause::LateRank(Box::new(finding.clone())))
        }
        (None, Some(rank)) => Some(Cause::NoLongerLate { rank }),
        _ => None,
    };
    let parts: [Part; 3] = [
        (Quantity::Idle, |all| all.idle_ns),
        (Quantity::Copies, |all| all.copy_ns),
        (Quantity::Communication, |all| all.communication_ns),
    ];
    let parts = parts.into_iter().filter_map(|(what, part)| {
        // With steps on a side that is compared by run, its breakdown is of another stretch.
        let all = |side: &Side<'_>| {
            side.summary.breakdown.filter(|_| side.summary.steps().is_some() == sides.steps().is_some())
        };
        let share = |side: &Side<'_>| all(side).map(|all| part(&all) / all.total_ns.max(1.0));
        let (before, now) = (share(old)? * whole.baseline_ns?, share(new)? * whole.ns?);
        tells(now - before, whole).then_some(Cause::Moved { what, before, now })
    });
    late.into_iter().chain(caused_wait(sides, whole)).chain(periodic(sides, whole)).chain(parts).collect()
}

/// The work for which other ranks wait most beyond what they did, if that accounts for the change.
fn caused_wait(sides: &Sides<'_>, whole: Change) -> Option<Cause> {
    sides.steps()?;
    let [new, old] = [sides.run(), sides.base()].map(|side| side.summary.flow.path.as_ref());
    let added = |row: &PathRow| {
        let before = old?.rows.iter().find(|it| (it.kind, &it.name) == (row.kind, &row.name));
        Some(row.caused_wait_ns - before.map_or(0.0, |it| it.caused_wait_ns) * sides.base().scale)
    };
    let waited_for = new?.rows.iter().filter(|row| row.caused_wait_ns > 0.01 * whole.larger_ns());
    let (row, added_ns) = waited_for.filter_map(|row| Some((row, added(row)?))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (added_ns > 0.0 && tells(added_ns, whole)).then(|| Cause::CausedWait {
        work: row.title.clone(),
        rank: row.rank,
        added_ns,
    })
}

/// The largest cost of every Nth step, if such costs account for the change.
fn periodic(sides: &Sides<'_>, whole: Change) -> Option<Cause> {
    let (new, old) = sides.steps()?;
    let a_step = |costs: &[Occasional]| costs.first().map_or(0.0, |cost| cost.ns / f64::from(cost.every_steps));
    let added_ns = a_step(&new.occasional) - a_step(&old.occasional) * sides.base().scale;
    new.occasional.first().filter(|_| added_ns > 0.0 && tells(added_ns, whole)).cloned().map(Cause::Periodic)
}

pub(super) fn is_communication(pairing: &Pairing<'_>) -> bool {
    pairing.table == Table::Mpi || (pairing.table == Table::Kernels && pairing.any().is_communication())
}

/// Whether most of a range's change is a longer or shorter wait for something else.
pub(super) fn is_waiting(pairing: &Pairing<'_>, change: Change) -> bool {
    part_of(pairing, change, |row| Some(wait_ns(row)))
        .is_some_and(|(before, now)| (now - before) / change.added_ns() >= 0.5)
}

pub(super) fn late_rank(side: &Summary) -> Option<u32> {
    side.ranks.iter().find(|rank| rank.late).map(|rank| rank.rank)
}

fn wait_ns(row: &Row) -> u64 {
    sum([row.gpu.map_or(0, |gpu| gpu.wait_ns), row.mpi_ns.unwrap_or(0)])
}

/// A part of a row's time before and now, as its share of the row's own figure.
fn part_of(pairing: &Pairing<'_>, change: Change, part: fn(&Row) -> Option<u64>) -> Option<(f64, f64)> {
    let (before, now) = pairing.both(|_, row| Some(part(row)? as f64 / row.total_ns.max(1) as f64))?;
    Some((before * change.baseline_ns?, now * change.ns?))
}

fn calls_or_bytes(pairing: &Pairing<'_>) -> Option<Cause> {
    let moved = |what, (before, now): (f64, f64)| {
        ((now - before).abs() > 0.02 * before.max(now)).then_some(Cause::Moved { what, before, now })
    };
    let [calls, baseline_calls] = pairing.calls();
    let size = || pairing.both(|_, row| Some(row.bytes? as f64 / row.count.max(1) as f64));
    moved(Quantity::Calls, (baseline_calls, calls)).or_else(|| moved(Quantity::Size, size()?))
}

/// The copies of a size or place that the baseline has fewer of.
fn new_copies(pairing: &Pairing<'_>) -> Vec<Cause> {
    let [calls, baseline_calls] = pairing.calls();
    let Some(new) = pairing.row().filter(|_| pairing.table == Table::Memory && calls >= baseline_calls + 0.5) else {
        return Vec::new();
    };
    let calls_like = |side: &Side<'_>, row: &Row, like: &Variant| {
        let alike =
            row.variants.iter().filter(|variant| (variant.bytes, &variant.within) == (like.bytes, &like.within));
        side.each(row, sum(alike.map(|variant| variant.count)))
    };
    let (run, reference) = (pairing.sides.run(), pairing.sides.base());
    let describe = |variant: &Variant| {
        let more =
            calls_like(run, new, variant) - pairing.baseline().map_or(0.0, |old| calls_like(reference, old, variant));
        let are_fills = run.measures().directions.is_fill(new);
        (more >= 0.5).then(|| Cause::NewCopies { more, are_fills, size: variant.bytes, within: within(Some(variant)) })
    };
    new.variants.iter().filter_map(describe).take(2).collect()
}

fn waits(pairing: &Pairing<'_>, change: Change) -> Vec<Cause> {
    if pairing.sides.run().cpu_time.is_some() {
        return Vec::new();
    }
    let parts = [
        (Quantity::WaitForKernels, part_of(pairing, change, |row| Some(row.gpu?.wait_ns))),
        (Quantity::InMpi, part_of(pairing, change, |row| row.mpi_ns)),
        (Quantity::LaunchedWork, pairing.both(|side, row| Some(side.each(row, row.gpu?.busy_ns)))),
    ];
    let telling = |(what, both): (Quantity, Option<(f64, f64)>)| {
        both.filter(|(before, now)| tells(now - before, change)).map(|(before, now)| Cause::Moved { what, before, now })
    };
    parts.into_iter().filter_map(telling).collect()
}

/// Names the rank that a growth is on, and tells its own work from waiting for a late one.
fn rank(pairing: &Pairing<'_>, change: Change) -> Option<Cause> {
    let top = pairing.row()?.per_step?.busiest.filter(|_| pairing.sides.run().cpu_time.is_none())?;
    let (before, now) =
        pairing.both(|side, row| row.per_step?.busiest.map(|top| (top.ns - top.others_ns) * side.scale))?;
    if change.added_ns() <= 0.0 || now - before < 0.5 * change.added_ns() {
        return None;
    }
    let only_waits = is_communication(pairing) || is_waiting(pairing, change);
    Some(match late_rank(pairing.sides.run().summary) {
        Some(late) if only_waits && late != top.rank => Cause::OnlyWaits { rank: top.rank, late },
        _ => Cause::OnRank { rank: top.rank, ns: top.ns, others_ns: top.others_ns },
    })
}

/// Whether a part moved the same way as the whole, by enough to name it.
fn tells(part_added_ns: f64, whole: Change) -> bool {
    whole.added_ns() != 0.0 && part_added_ns / whole.added_ns() >= TELLING_SHARE
}

fn within(variant: Option<&Variant>) -> Option<String> {
    Some(names::clip(variant?.within.as_deref()?, 80))
}
