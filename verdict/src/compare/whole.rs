//! The time of a step or, without a common loop, of the run's work. No name enters it.

use warplens_analysis::Table;
use warplens_analysis::measure::Course;
use warplens_analysis::numbers::median;

use super::noise::{Before, Outcome, Tolerance};
use super::rows::{Judge, Judged};
use super::sides::Side;
use super::{Cause, Change, Per, RowKind, RowVerdict, causes};

/// The host's own part of a step can grow by this much between two runs of the same code.
const HOST_PART_NOISE: f64 = 1.4;
/// Outside a loop, the host can stall once for this long.
const STALL_NS: f64 = 5e6;
/// A visible cause accounts for the change of the whole if it is this share of it.
const EXPLAINED_SHARE: f64 = 0.4;

pub(super) struct Whole {
    pub outcome: Outcome,
    pub has_clock: bool,
    /// A change this small can be one stall of the host.
    pub stall_ns: f64,
    pub median_step: Option<Change>,
}

/// `None` if a side has nothing to time.
pub(super) fn of(judge: &Judge<'_>, rows: &[Judged<'_>]) -> Option<Whole> {
    let sides = judge.sides;
    let walls: Option<Vec<Course>> = sides.all().map(|side| Some(side.course(side.timing.wall.as_ref()?))).collect();
    if let (None, Some(gpu)) = (&walls, rows.iter().find(|judged| judged.row.kind == RowKind::Gpu)) {
        return Some(Whole { outcome: gpu.outcome, has_clock: false, stall_ns: 0.0, median_step: None });
    }
    let longest_range = |side: &Side<'_>| Some(side.time(Table::Ranges, side.tables.rows(Table::Ranges).first()?));
    let walls = walls.or_else(|| sides.all().map(longest_range).collect())?;
    let (now, before) = walls.split_first()?;
    // The GPU's work tells an odd run more surely than the clock does.
    let odd = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu).map_or(0, |gpu| gpu.outcome.odd);
    let is_usual = |at: u32| odd.checked_shr(at).is_none_or(|bits| bits & 1 == 0);
    let before: Vec<Course> = (0..).zip(before).filter(|&(at, _)| is_usual(at)).map(|(_, &course)| course).collect();

    let before_ns = median(before.iter().map(Course::mean));
    let stall_ns = if sides.per == Per::Run { STALL_NS } else { 0.0 };
    let tolerance =
        tolerance(judge, rows, now.mean() - before_ns).at_least(stall_ns / before_ns.min(now.mean()).max(1.0));
    let before: Vec<Before> = before.iter().map(|&course| Before { course, expected: judge.card.factor() }).collect();
    let outcome = tolerance.judge(Some(*now), &before);
    let median_step = sides.steps().map(|(steps, _)| {
        let before = sides.baselines.iter().filter_map(|side| Some(side.summary().steps()?.median_ns * side.scale));
        let change = Change { ns: Some(steps.median_ns), baseline_ns: Some(median(before)), ..outcome.change };
        let agrees = change
            .ratio()
            .is_some_and(|ratio| ratio * outcome.change.added_ns() > 0.0 && ratio.ln_1p().abs() > change.band.ln_1p());
        Change { verdict: if agrees { change.verdict } else { RowVerdict::Unchanged }, ..change }
    });
    Some(Whole { outcome, has_clock: true, stall_ns, median_step })
}

/// Until baselines have measured the noise, a change with no visible cause needs a wide margin.
fn tolerance(judge: &Judge<'_>, rows: &[Judged<'_>], added_ns: f64) -> Tolerance {
    let (mut tolerance, sides) = (judge.on_host(), judge.sides);
    let parts = sides.baselines[0].summary().breakdown.filter(|parts| parts.has_gpu && sides.per == Per::Step);
    let host_share = parts.map_or(1.0, |parts| 1.0 - parts.compute_ns / parts.total_ns.max(1.0));
    let margin = if has_cause(judge, rows, added_ns) { 0.0 } else { HOST_PART_NOISE * host_share };
    tolerance.unmeasured = tolerance.unmeasured.min(margin).max(tolerance.floor);
    tolerance
}

/// Whether the program does something else now: other GPU work, more or fewer calls, bytes and ranges, or a rank is late.
fn has_cause(judge: &Judge<'_>, rows: &[Judged<'_>], added_ns: f64) -> bool {
    let is_structural = |judged: &&Judged<'_>| {
        let Some(line) = judged.line() else { return false };
        let [calls, baseline_calls] = line.calls();
        let bytes = line.both(|side, row| Some(side.each(row, row.bytes?)));
        let follows = |(before, now): (f64, f64)| (now - before) * added_ns.signum() > 0.1 * before.min(now);
        // Over the whole run, the calls into the driver are mostly set-up.
        let counts = matches!(line.table, Table::Memory | Table::Mpi)
            || (line.table == Table::Api && judge.sides.per == Per::Step);
        counts && (follows((baseline_calls, calls)) || bytes.is_some_and(follows))
    };
    let calls_ns: f64 = rows.iter().filter(is_structural).map(|judged| judged.row.change.added_ns()).sum();
    // A range that is far longer than the change was only put around old code.
    let is_new_or_gone = |judged: &&Judged<'_>| {
        judged.row.change.ratio().is_none() && judged.line().is_some_and(|line| judge.is_innermost(line))
    };
    let ranges_ns: f64 = rows.iter().filter(is_new_or_gone).map(|judged| whole_effect_ns(judge, judged)).sum();
    let calls_ns = calls_ns + if (0.0..1.5).contains(&(ranges_ns / added_ns)) { ranges_ns } else { 0.0 };
    // GPU work that fell counts too, since the host may have taken it over.
    let gpu = rows.iter().find(|judged| judged.row.kind == RowKind::Gpu && judged.outcome.has_moved());
    let gpu_ns = gpu.map_or(0.0, |gpu| gpu.row.change.added_ns().abs());
    let mut late_ranks = judge.sides.all().map(|side| causes::late_rank(side.summary()).is_some());
    let is_late = late_ranks.next();
    (calls_ns * added_ns.signum()).max(gpu_ns) > EXPLAINED_SHARE * added_ns.abs()
        || (is_late == Some(added_ns > 0.0) && late_ranks.all(|was_late| Some(was_late) != is_late))
}

/// What a new row adds to the step. On one rank of many, that is far more than its mean over the ranks.
fn whole_effect_ns(judge: &Judge<'_>, judged: &Judged<'_>) -> f64 {
    let (added_ns, run) = (judged.row.change.added_ns(), &judge.sides.run);
    let path = run.subject.summary.flow.path.iter().filter(|_| added_ns > 0.0 && judge.sides.per == Per::Step);
    let on_path = path.flat_map(|path| &path.rows).find(|row| row.name == judged.row.name);
    on_path.map_or(added_ns, |row| added_ns.max(row.ns * run.scale))
}

/// A row for each large loop beside the main one, if every side has it.
pub(super) fn other_loops<'a>(judge: &Judge<'_>) -> Vec<Judged<'a>> {
    let (sides, loops) = (judge.sides, &judge.sides.run.measures().other_loops);
    let row = |at: usize| {
        let (kernel, rounds) = (&loops[at].0, loops[at].1.count());
        let rounds_a_step = f64::from(rounds) / f64::from(sides.steps()?.0.count.max(1));
        let course = |side: &Side<'_>| {
            let (_, own) = Some(&side.measures().other_loops).filter(|own| own.len() == loops.len())?.get(at)?;
            (own.count().abs_diff(rounds) <= 1).then(|| own.course(0.0..1.0).times(rounds_a_step))
        };
        let before = |side| Some(Before { course: course(side)?, expected: judge.card.factor() });
        let outcome =
            judge.on_host().judge(course(&sides.run), &sides.baselines.iter().map(before).collect::<Option<Vec<_>>>()?);
        let name = format!("the loop around {kernel}");
        let mut judged = Judged::new(RowKind::Range, &name, name.clone(), outcome);
        (judged.row.matters, judged.weight) = (true, outcome.has_moved().then_some(outcome.growth));
        judged.explain([Cause::OutsideLoop]);
        Some(judged)
    };
    (0..loops.len()).filter_map(row).collect()
}
