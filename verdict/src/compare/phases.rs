//! All that lies outside the main loop: the other loops, the kernels between them, the start-up and the rest.

use rustc_hash::FxHashSet;
use warplens_analysis::measure::CpuUse;
use warplens_analysis::thresholds::{ASSUMED_HOST_NOISE, MAX_UNEXPLAINED, MIN_OUTSIDE_NS, MIN_ROUNDS, PHASE_SHARE};
use warplens_analysis::{PhaseKind, Row, RowId, Rules, Summary, Table, Tables};

use super::card::Card;
use super::choice::Choice;
use super::figure::{Figure, Reading};
use super::judgement::{self, Judgement};
use super::pairing::Pairing;
use super::sides::Sides;
use crate::noise::Tolerance;
use crate::{Cause, Change, ComparedRow, Obstacle, RowKind, RowVerdict, Verdict};

/// The verdict on one of the other loops. It keeps the loop's own row, and those that moved.
pub(super) fn other_loop(sides: &Sides<'_>, card: &Card) -> Option<Judgement> {
    let (pairings, _) = judgement::pairings(sides);
    let mut judged = Judgement::of(sides, &pairings, card, true);
    let (name, mut own) = (&sides.run().steps?.name, loop_row(sides, judged.whole.as_ref()?.outcome.change)?);
    let lead = judged.lead.map(|at| judged.rows[at].clone());
    judged.rows.retain(|row| row.highlight || row.matters && row.kind == RowKind::Kernel || Some(row) == lead.as_ref());
    judged.lead = Some(judged.rows.iter().position(|row| Some(row) == lead.as_ref()).unwrap_or(judged.rows.len()));
    judged.rows.iter_mut().for_each(|row| row.phase = Some(name.clone()));
    own.highlight = own.change.verdict != RowVerdict::Unchanged && judged.rows.iter().all(|row| !row.highlight);
    judged.rows.push(own);
    Some(judged)
}

pub(super) fn loop_row(sides: &Sides<'_>, change: Change) -> Option<ComparedRow> {
    let (new, old) = sides.steps()?;
    let row = ComparedRow::new(RowKind::Phase, &new.name, new.name.clone(), change);
    let counts = Cause::Steps { now: new.count, before: old.count };
    Some(ComparedRow { baseline_name: Some(old.name.clone()), matters: true, causes: vec![counts], ..row })
}

fn kernels_of<'a>(tables: impl Iterator<Item = &'a Tables>) -> FxHashSet<RowId> {
    tables.flat_map(|tables| tables.rows(Table::Kernels)).map(Row::id).collect()
}

/// What places a kernel among the loops of one run.
struct Surroundings {
    in_judged: FxHashSet<RowId>,
    in_loops: FxHashSet<RowId>,
    kernels_ns: f64,
    began: i64,
}

impl Surroundings {
    fn of(run: &Summary, other: &Summary, in_judged: FxHashSet<RowId>) -> Self {
        let [in_loops, in_others] = [run, other].map(|run| kernels_of(run.loops.iter().map(|it| &it.tables)));
        let kernels = run.whole.rows(Table::Kernels);
        // New work can dwarf a loop, which then counts as one in the other run alone.
        let dwarfed = kernels.iter().filter(|row| in_others.contains(&row.id()) && !in_loops.contains(&row.id()));
        let starts = run.loops.iter().map(|it| it.steps.began()).chain(dwarfed.map(|row| row.first_ns));
        let began = starts.min().unwrap_or(0);
        Self { in_judged, in_loops, kernels_ns: kernels.iter().map(|row| row.total_ns as f64).sum(), began }
    }

    fn is_past_start_up(&self, kernel: &Row) -> bool {
        kernel.first_ns >= self.began || self.in_loops.contains(&kernel.id())
    }
}

/// The verdict on the large kernels that are in none of the loops that were `judged`, with times spread over the steps.
pub(super) fn between_loops(choice: &Choice<'_>, judged: &[Sides<'_>], card: &Card, rules: &Rules) -> Judgement {
    let steps = judged[0].run().steps.map_or(1, |steps| steps.count);
    let mut sides = choice.of_runs(1.0 / f64::from(steps.max(1)), rules);
    sides.per = judged[0].per;
    let about = [(0, sides.reference), (sides.reference, 0)].map(|(at, other)| {
        let in_judged = kernels_of(judged.iter().map(|it| it.all[at].tables));
        (at, Surroundings::of(sides.all[at].summary, sides.all[other].summary, in_judged))
    });
    let is_a_phase = |pairing: &Pairing<'_>| {
        let rows = || about.iter().filter_map(|(at, run)| Some((pairing.rows[*at]?, run)));
        // Kernels that come and go before the first loop are a library's tuning.
        let is_called_alike = pairing.row().zip(pairing.baseline()).is_some_and(|(new, old)| new.count == old.count);
        pairing.is_on_device
            && rows().any(|(row, run)| row.total_ns as f64 >= PHASE_SHARE * run.kernels_ns)
            && rows().all(|(row, run)| !run.in_judged.contains(&row.id()))
            && (is_called_alike || rows().all(|(row, run)| run.is_past_start_up(row)))
            && !pairing.is_ignored()
    };
    let pairings: Vec<Pairing<'_>> = Pairing::all(&sides, Table::Kernels).into_iter().filter(is_a_phase).collect();
    let mut judged = Judgement::of(&sides, &pairings, card, false);
    judged.rows.iter_mut().for_each(|row| row.causes.push(Cause::OutsideLoop));
    judged
}

/// The rows of the start-up and of the rest. Only work between and after the loops can stop a run: how long a start-up
/// takes depends on caches that no trace shows.
pub(super) fn start_up_and_rest(choice: &Choice<'_>, rules: &Rules) -> Judgement {
    let sides = choice.of_runs(1.0, rules);
    let test = |ns: &dyn Fn(&Summary) -> Option<f64>| {
        let figure = Figure::of(&sides, |_, side| Some(side.constant(ns(side.summary)?)));
        let sides = figure.now.iter().chain(figure.before.first().map(|(_, old)| old));
        let floor =
            (MIN_OUTSIDE_NS / sides.map(Reading::mean).fold(f64::INFINITY, f64::min).max(1.0)).max(ASSUMED_HOST_NOISE);
        figure.judge(Tolerance { floor, assumed: 2.0 * ASSUMED_HOST_NOISE }).change
    };
    let row = |kind: PhaseKind| {
        let change = test(&|summary| Some(summary.phases().iter().find(|it| it.kind == kind)?.total_ns as f64));
        ComparedRow::new(RowKind::Phase, kind.name(), kind.name().to_owned(), change)
    };
    let mut rows = vec![row(PhaseKind::StartUp), row(PhaseKind::Rest)];
    // A busy machine stretches this time as it does the loops.
    let stretch = |summary: &Summary| summary.main_timing().cpu.as_ref().map_or(1.0, CpuUse::stretch);
    let later = test(&|summary| Some(summary.measures.wind_down_ns / stretch(summary)));
    let in_loops = sides.base().summary.phases().into_iter().filter(|phase| phase.kind == PhaseKind::Loop);
    let work_ns = in_loops.map(|phase| phase.total_ns as f64).sum::<f64>() + later.baseline_ns.unwrap_or(0.0);
    let has_grown = later.verdict == RowVerdict::Regressed && rows[1].change.added_ns() > later.added_ns() / 2.0;
    let growth = Some(later.added_ns() / work_ns.max(1.0)).filter(|&growth| has_grown && growth > MAX_UNEXPLAINED);
    // Output is as slow as the file system happens to be, so only several baselines show what is usual.
    let worst_growth = growth.filter(|_| sides.baselines().len() >= MIN_ROUNDS);
    let (now_ns, before_ns) = (later.ns.unwrap_or(0.0), later.baseline_ns.unwrap_or(0.0));
    let doubt =
        growth.filter(|_| worst_growth.is_none()).map(|growth| (growth, Obstacle::SlowRest { now_ns, before_ns }));
    (rows[1].matters, rows[1].highlight) = (true, worst_growth.is_some());
    let verdict = if worst_growth.is_some() { Verdict::Regressed } else { Verdict::Unchanged };
    Judgement { verdict, lead: Some(1), worst_growth, doubt, whole: None, rows }
}
