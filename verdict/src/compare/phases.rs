//! All that lies outside the main loop: the other loops, the kernels between them, the start-up and the rest.

use rustc_hash::FxHashSet;
use warplens_analysis::thresholds::{MIN_OUTSIDE_NS, MIN_ROUNDS, PHASE_SHARE};
use warplens_analysis::{PhaseKind, Row, RowId, Rules, Summary, Table};

use super::card::Card;
use super::choice::Choice;
use super::figure::Figure;
use super::judgement::{
    Judgement, {self},
};
use super::pairing::Pairing;
use super::sides::Sides;
use crate::noise::Tolerance;
use crate::{Cause, Change, ComparedRow, RowKind, RowVerdict, Verdict};

/// The verdict on one of the other loops. It keeps the loop's own row, and those that moved.
pub(super) fn other_loop(sides: &Sides<'_>, card: &Card) -> Option<Judgement> {
    let (pairings, _) = judgement::pairings(sides);
    let mut judged = Judgement::of(sides, &pairings, card, true);
    let (name, mut own) = (&sides.run().steps?.name, loop_row(sides, judged.whole.as_ref()?.outcome.change)?);
    let lead = judged.lead.map(|at| judged.rows[at].clone());
    judged
        .rows
        .retain(|row| row.highlight || row.matters && row.kind == RowKind::Kernel || Some(&*row) == lead.as_ref());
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

/// The verdict on the large kernels that are in none of the loops that were `judged`, with times spread over the steps.
pub(super) fn between_loops(choice: &Choice<'_>, judged: &[Sides<'_>], card: &Card, rules: &Rules) -> Judgement {
    let steps = judged[0].run().steps.map_or(1, |steps| steps.count);
    let mut sides = choice.of_runs(1.0 / f64::from(steps.max(1)), rules);
    sides.per = judged[0].per;
    let ids = |rows: &[Row]| rows.iter().map(Row::id).collect::<Vec<RowId>>();
    let about = [0, sides.reference].map(|at| {
        let summary = sides.all[at].summary;
        let in_judged: FxHashSet<RowId> =
            judged.iter().flat_map(|it| ids(it.all[at].tables.rows(Table::Kernels))).collect();
        let in_any: FxHashSet<RowId> =
            summary.loops.iter().flat_map(|it| ids(it.tables.rows(Table::Kernels))).collect();
        let all_ns: f64 = summary.whole.rows(Table::Kernels).iter().map(|row| row.total_ns as f64).sum();
        (at, in_judged, in_any, all_ns, judged[0].all[at].steps.map_or(0, |steps| steps.steady.end))
    });
    let is_a_phase = |pairing: &Pairing<'_>| {
        let rows = || about.iter().filter_map(|about| Some((pairing.rows[about.0]?, about)));
        // Kernels that come and go before the loop are a library's tuning.
        let is_called_alike = pairing.row().zip(pairing.baseline()).is_some_and(|(new, old)| new.count == old.count);
        let is_regular = |(row, (_, _, in_any, _, end)): (&Row, &(_, _, FxHashSet<RowId>, _, i64))| {
            row.first_ns >= *end || in_any.contains(&row.id())
        };
        pairing.is_on_device
            && rows().any(|(row, (.., all_ns, _))| row.total_ns as f64 >= PHASE_SHARE * all_ns)
            && rows().all(|(row, (_, in_judged, ..))| !in_judged.contains(&row.id()))
            && (is_called_alike || rows().all(is_regular))
            && !pairing.is_ignored()
    };
    let pairings: Vec<Pairing<'_>> = Pairing::all(&sides, Table::Kernels).into_iter().filter(is_a_phase).collect();
    let mut judged = Judgement::of(&sides, &pairings, card, false);
    judged.rows.iter_mut().for_each(|row| row.causes.push(Cause::OutsideLoop));
    judged
}

/// The rows of the start-up and of the rest. Only work after the loops that has grown far can fail a run: how long a
/// start-up takes depends on caches that no trace shows.
pub(super) fn start_up_and_rest(choice: &Choice<'_>, rules: &Rules) -> Judgement {
    let sides = choice.of_runs(1.0, rules);
    let test = |ns: &dyn Fn(&Summary) -> Option<f64>| {
        let figure = Figure::of(&sides, |_, side| Some(side.constant(ns(side.summary)?)));
        let least_ns = figure
            .now
            .iter()
            .chain(figure.before.iter().map(|(_, old)| old))
            .map(|it| it.mean())
            .fold(f64::INFINITY, f64::min);
        let floor = (MIN_OUTSIDE_NS / least_ns.max(1.0)).max(1.0);
        figure.judge(Tolerance { floor, assumed: floor }).change
    };
    let row = |kind: PhaseKind| {
        let change = test(&|summary| Some(summary.phases().iter().find(|it| it.kind == kind)?.total_ns as f64));
        ComparedRow::new(RowKind::Phase, kind.name(), kind.name().to_owned(), change)
    };
    let mut rows = vec![row(PhaseKind::StartUp), row(PhaseKind::Rest)];
    let wind_down = test(&|summary| Some(summary.measures.wind_down_ns));
    let in_loops = sides.base().summary.phases().into_iter().filter(|phase| phase.kind == PhaseKind::Loop);
    let work_ns = in_loops.map(|phase| phase.total_ns as f64).sum::<f64>() + wind_down.baseline_ns.unwrap_or(0.0);
    // Output is as slow as the file system happens to be, so only several baselines show what is usual.
    let has_grown = sides.baselines().len() >= MIN_ROUNDS
        && [wind_down, rows[1].change].iter().all(|change| change.verdict == RowVerdict::Regressed);
    let worst_growth =
        Some(wind_down.added_ns() / work_ns.max(1.0)).filter(|&growth| has_grown && growth > PHASE_SHARE);
    (rows[1].matters, rows[1].highlight) = (true, worst_growth.is_some());
    let verdict = if worst_growth.is_some() { Verdict::Regressed } else { Verdict::Unchanged };
    Judgement { verdict, lead: Some(1), worst_growth, whole: None, rows }
}
