//! Finds what changed along with a time. Every figure is taken as that of its row is, so no part exceeds its whole.

use warplens_analysis::findings::FindingKind;
use warplens_analysis::flow::PathRow;
use warplens_analysis::numbers::{median, sum};
use warplens_analysis::{Breakdown, Occasional, Row, Summary, Table, Variant, names};

use super::lines::Line;
use super::noise::Outcome;
use super::sides::{OCCASIONAL_BELOW, Side, Sides};
use super::{Cause, Change, Quantity, RowVerdict, kernel_causes};

/// A part of a change is named as a cause if it is this share of it.
const TELLING_SHARE: f64 = 0.3;

/// What a part of a time is, and how to read it from the whole.
type Part<Whole, Ns> = (Quantity, fn(&Whole) -> Ns);

/// `view` says how the row's figure was taken.
pub(super) fn of_row(line: &Line<'_>, change: Change, view: Option<Cause>) -> Vec<Cause> {
    let mut causes = new_copies(line);
    match (line.row, line.baseline()) {
        (Some(new), Some(old)) => {
            causes.extend(kernel_causes::of(line, new, old, change));
            if change.verdict != RowVerdict::Unchanged {
                let is_told =
                    (line.table == Table::Memory && !causes.is_empty()) || view == Some(Cause::CallsHeldEqual);
                causes.extend(calls_or_bytes(line).filter(|_| !is_told));
                causes.extend(waits(line, change).into_iter().chain(rank(line, change).filter(|_| view.is_none())));
            }
            let rare = new.per_step.map(|step| step.frequency).filter(|&share| share < OCCASIONAL_BELOW);
            causes.extend(rare.map(|share| Cause::Occasional { every_steps: (1.0 / share).round().max(2.0) }));
        }
        (Some(new), None) if causes.is_empty() => {
            causes.push(Cause::New { calls: line.calls()[0], within: within(new.variants.first()) });
        }
        _ => {}
    }
    causes.into_iter().chain(view).chain(line.is_outside.then_some(Cause::OutsideLoop)).collect()
}

/// Says which kernel of the baseline a row is, unless its name does.
pub(super) fn former_name(line: &Line<'_>) -> Option<Cause> {
    let (new, title) = (line.row?.title(line.table), line.baseline()?.title(line.table));
    (line.guessed || new != title).then_some(Cause::Was { title, is_guess: line.guessed })
}

/// `members` are the lines of a routine or of the total, each with its outcome and view.
pub(super) fn of_sum(members: Vec<(&Line<'_>, (Outcome, Option<Cause>))>, change: Change) -> Vec<Cause> {
    let count = |verdict| {
        members.iter().filter(|(line, (own, _))| line.table == Table::Kernels && own.change.verdict == verdict).count()
            as u64
    };
    let counts = [(true, count(RowVerdict::Added)), (false, count(RowVerdict::Removed))];
    let mut causes: Vec<Cause> = counts
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .map(|(added, count)| Cause::Kernels { added, count })
        .collect();

    let (is_lone, toward) = (members.len() == 1, |own: &Outcome| own.change.added_ns() * change.added_ns().signum());
    if let Some((line, (own, view))) = members.into_iter().max_by(|a, b| toward(&a.1.0).total_cmp(&toward(&b.1.0))) {
        causes.extend(
            (!is_lone).then(|| Cause::LargestPart { title: line.title.clone(), added_ns: own.change.added_ns() }),
        );
        causes.extend(of_row(line, own.change, view.filter(|_| is_lone)));
    }
    causes
}

/// What moved the whole, apart from the rows.
pub(super) fn of_whole(sides: &Sides<'_>, whole: Change) -> Vec<Cause> {
    if whole.verdict == RowVerdict::Unchanged {
        return Vec::new();
    }
    let (new, old) = (&sides.run, &sides.baselines[0]);
    let late = match (late_rank(new.summary()), late_rank(old.summary())) {
        (Some(rank), before) if before != Some(rank) => {
            let is_late = |what: &FindingKind| matches!(what, FindingKind::LateRank { .. });
            let finding = new.subject.summary.findings.iter().find(|found| is_late(&found.what));
            finding.map(|finding| Cause::LateRank(Box::new(finding.clone())))
        }
        (None, Some(rank)) => Some(Cause::NoLongerLate { rank }),
        _ => None,
    };
    let parts: [Part<Breakdown, f64>; 3] = [
        (Quantity::Idle, |all| all.idle_ns),
        (Quantity::Copies, |all| all.copy_ns),
        (Quantity::Communication, |all| all.communication_ns),
    ];
    let parts = parts.into_iter().filter_map(|(what, part)| {
        // With steps on a side that is compared by run, its breakdown is of another stretch.
        let all = |side: &Side<'_>| {
            side.summary().breakdown.filter(|_| side.summary().steps().is_some() == sides.steps().is_some())
        };
        let share = |side: &Side<'_>| all(side).map(|all| part(&all) / all.total_ns.max(1.0));
        let before: Vec<f64> = sides.baselines.iter().map(share).collect::<Option<_>>()?;
        let (before, now) = (median(before) * whole.baseline_ns?, share(new)? * whole.ns?);
        tells(now - before, whole).then_some(Cause::Moved { what, before, now })
    });
    late.into_iter().chain(caused_wait(sides, whole)).chain(periodic(sides, whole)).chain(parts).collect()
}

/// The work for which other ranks wait most beyond what they did, if that accounts for the change.
fn caused_wait(sides: &Sides<'_>, whole: Change) -> Option<Cause> {
    sides.steps()?;
    let [new, old] = [&sides.run, &sides.baselines[0]].map(|side| side.subject.summary.flow.path.as_ref());
    let added = |row: &PathRow| {
        let before = old?.rows.iter().find(|it| (it.kind, &it.name) == (row.kind, &row.name));
        Some(row.caused_wait_ns - before.map_or(0.0, |it| it.caused_wait_ns) * sides.baselines[0].scale)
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
    let added_ns = a_step(&new.occasional) - a_step(&old.occasional) * sides.baselines[0].scale;
    new.occasional.first().filter(|_| added_ns > 0.0 && tells(added_ns, whole)).cloned().map(Cause::Periodic)
}

pub(super) fn is_communication(line: &Line<'_>) -> bool {
    line.table == Table::Mpi || (line.table == Table::Kernels && names::is_communication(&line.any().name))
}

/// Whether most of a range's change is a longer or shorter wait for something else.
pub(super) fn is_waiting(line: &Line<'_>, change: Change) -> bool {
    part_of(line, change, |row| Some(wait_ns(row)))
        .is_some_and(|(before, now)| (now - before) / change.added_ns() >= 0.5)
}

/// Whether a range is mostly the host's own work, on both sides.
pub(super) fn is_host_work(line: &Line<'_>) -> bool {
    let elsewhere_ns = |row: &Row| sum([wait_ns(row), row.gpu.map_or(0, |gpu| gpu.busy_ns)]);
    line.row.into_iter().chain(line.baseline()).all(|row| elsewhere_ns(row) <= row.total_ns / 4)
}

pub(super) fn late_rank(side: &Summary) -> Option<u32> {
    side.ranks.iter().find(|rank| rank.late).map(|rank| rank.rank)
}

fn wait_ns(row: &Row) -> u64 {
    sum([row.gpu.map_or(0, |gpu| gpu.wait_ns), row.mpi_ns.unwrap_or(0)])
}

/// A part of a row's time before and now, as its share of the row's own figure.
fn part_of(line: &Line<'_>, change: Change, part: fn(&Row) -> Option<u64>) -> Option<(f64, f64)> {
    let (before, now) = line.both(|_, row| Some(part(row)? as f64 / row.total_ns.max(1) as f64))?;
    Some((before * change.baseline_ns?, now * change.ns?))
}

fn calls_or_bytes(line: &Line<'_>) -> Option<Cause> {
    let moved = |what, (before, now): (f64, f64)| {
        ((now - before).abs() > 0.02 * before.max(now)).then_some(Cause::Moved { what, before, now })
    };
    let [calls, baseline_calls] = line.calls();
    let size = || line.both(|_, row| Some(row.bytes? as f64 / row.count.max(1) as f64));
    moved(Quantity::Calls, (baseline_calls, calls)).or_else(|| moved(Quantity::Size, size()?))
}

/// The copies of a size or place that the baseline has fewer of.
fn new_copies(line: &Line<'_>) -> Vec<Cause> {
    let [calls, baseline_calls] = line.calls();
    let Some(new) = line.row.filter(|_| line.table == Table::Memory && calls >= baseline_calls + 0.5) else {
        return Vec::new();
    };
    let calls_like = |side: &Side<'_>, row: &Row, like: &Variant| {
        let alike =
            row.variants.iter().filter(|variant| (variant.bytes, &variant.within) == (like.bytes, &like.within));
        side.each(row, sum(alike.map(|variant| variant.count)))
    };
    let (run, reference) = (&line.sides.run, &line.sides.baselines[0]);
    let describe = |variant: &Variant| {
        let more =
            calls_like(run, new, variant) - line.baseline().map_or(0.0, |old| calls_like(reference, old, variant));
        let are_fills = run.measures().directions.is_fill(new);
        (more >= 0.5).then(|| Cause::NewCopies { more, are_fills, size: variant.bytes, within: within(Some(variant)) })
    };
    new.variants.iter().filter_map(describe).take(2).collect()
}

fn waits(line: &Line<'_>, change: Change) -> Vec<Cause> {
    let parts = [
        (Quantity::WaitForKernels, part_of(line, change, |row| Some(row.gpu?.wait_ns))),
        (Quantity::InMpi, part_of(line, change, |row| row.mpi_ns)),
        (Quantity::LaunchedWork, line.both(|side, row| Some(side.each(row, row.gpu?.busy_ns)))),
    ];
    let telling = |(what, both): (Quantity, Option<(f64, f64)>)| {
        both.filter(|(before, now)| tells(now - before, change)).map(|(before, now)| Cause::Moved { what, before, now })
    };
    parts.into_iter().filter_map(telling).collect()
}

/// Names the rank that a growth is on, and tells its own work from waiting for a late one.
fn rank(line: &Line<'_>, change: Change) -> Option<Cause> {
    let top = line.row?.per_step?.busiest?;
    let (before, now) =
        line.both(|side, row| row.per_step?.busiest.map(|top| (top.ns - top.others_ns) * side.scale))?;
    if change.added_ns() <= 0.0 || now - before < 0.5 * change.added_ns() {
        return None;
    }
    let only_waits = is_communication(line) || is_waiting(line, change);
    Some(match late_rank(line.sides.run.summary()) {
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
