//! Judges a run against its baselines. `docs/comparing.md` explains the method, and its thresholds are in
//! [`warplens_analysis::thresholds`].

pub(crate) mod card;
pub(crate) mod choice;
pub(crate) mod figure;
mod functions;
mod judgement;
pub(crate) mod loops;
mod metrics;
mod obstacles;
pub(crate) mod pairing;
mod phases;
pub(crate) mod rows;
pub(crate) mod sides;
mod trades;
pub(crate) mod whole;

use warplens_analysis::{Rules, Summary};

use self::card::Card;
use self::choice::Choice;
use self::judgement::Judgement;
use self::sides::Sides;
use crate::explain::{alerts, causes, highlights, tree};
use crate::{Comparison, Obstacle, Per, Reason, Role, RowVerdict, Verdict};

/// Judges a run against earlier runs of the same case, the most recent first.
///
/// Without `rules`, those that the first baseline was stored with apply. The run's own never do.
///
/// # Panics
///
/// If there is no baseline.
pub fn compare(run: &Summary, baselines: &[&Summary], rules: Option<&Rules>) -> Comparison {
    compare_repeated(run, &[], baselines, rules)
}

/// Like [`compare`], where each of the run's times is the median over it and further recordings of the same code.
pub fn compare_repeated(
    run: &Summary,
    repeats: &[&Summary],
    baselines: &[&Summary],
    rules: Option<&Rules>,
) -> Comparison {
    let rules = &rules.or(baselines[0].rules.as_ref()).cloned().unwrap_or_default();
    let choice = Choice::new(run, repeats, baselines);
    let cuts: Vec<Sides<'_>> = match choice.of_loop(0, rules) {
        Some(main) => {
            [main].into_iter().chain((1..run.loops.len()).filter_map(|at| choice.of_loop(at, rules))).collect()
        }
        None => vec![choice.of_runs(1.0, rules)],
    };
    let sides = &cuts[0];
    let (pairings, ignored) = judgement::pairings(sides);
    let card = Card::of(sides, &pairings);

    let mut main = Judgement::of(sides, &pairings, &card, true);
    let whole = main.whole.as_ref().map(|whole| whole.outcome.change);
    main.rows.extend(whole.and_then(|whole| phases::loop_row(sides, whole)));
    let mut comparison = Comparison {
        per: sides.per,
        baselines: sides.baselines().len() as u32,
        reference: choice.given_reference as u32,
        repeats: choice.reference as u32 - 1,
        whole,
        has_clock: main.whole.as_ref().is_some_and(|whole| whole.has_clock),
        median_step: whole.and_then(|whole| causes::median_step(sides, whole)),
        step_name: sides.steps().map(|(steps, _)| steps.name.clone()),
        baseline_step: sides.base().steps.map(|steps| (steps.typical, sides.base().scale)),
        tree: tree::of(sides, &card),
        metrics: metrics::all(sides, &card),
        repository: run.sources.repository.clone(),
        ..Comparison::default()
    };
    let mut judgements = vec![main];
    if sides.per == Per::Step {
        judgements.extend(cuts[1..].iter().filter_map(|sides| phases::other_loop(sides, &card)));
        judgements.push(phases::between_loops(&choice, &cuts, &card, rules));
        judgements.push(phases::start_up_and_rest(&choice, rules));
    }
    comparison.decide(judgements);
    if 2 * choice.reference < 1 + repeats.len() {
        comparison.doubt_any_gate(Obstacle::RepeatsDiffer);
    }

    let unmeasured = whole.is_none().then_some(Obstacle::NothingToTime(Role::Run));
    if let Some(obstacle) = choice.obstacle.clone().or_else(|| metrics::obstacle(sides)).or(unmeasured) {
        (comparison.verdict, comparison.reason) = (Verdict::Incomparable, Reason::Obstacle(obstacle));
        (comparison.worst_growth, comparison.open_growth) = (None, None);
        highlights::side_by_side(&mut comparison.rows);
    } else {
        comparison.causes = whole.map_or(Vec::new(), |whole| causes::of_whole(sides, whole));
        let for_headline = alerts::for_headline(&comparison, (&choice, &cuts), &card, repeats.len());
        comparison.alerts.extend(for_headline);
    }
    comparison.caveats = alerts::caveats(&comparison, (&choice, sides), &card, &ignored);
    comparison.rows.iter_mut().for_each(|row| row.source = row.row.and_then(|row| run.sources.of(row).cloned()));
    comparison
}

impl Comparison {
    /// A loss in any phase or gating metric is a regression. Then comes doubt, and only then a gain.
    fn decide(&mut self, judgements: Vec<Judgement>) {
        let (mut verdicts, mut doubts) = (Vec::new(), Vec::new());
        for Judgement { verdict, lead, worst_growth, doubt, rows, .. } in judgements {
            let reason = lead.map_or(Reason::Whole, |at| Reason::Row((self.rows.len() + at) as u32));
            verdicts.push((verdict, reason, worst_growth));
            doubts.extend(doubt);
            self.rows.extend(rows);
        }
        for (at, judged) in (0..).zip(&self.metrics).filter(|(_, judged)| judged.metric.gates) {
            match judged.verdict {
                RowVerdict::Regressed => verdicts.push((Verdict::Regressed, Reason::Metric(at), Some(judged.growth))),
                RowVerdict::Improved => verdicts.push((Verdict::Improved, Reason::Metric(at), None)),
                _ => {}
            }
        }
        self.worst_growth = verdicts.iter().filter_map(|&(.., growth)| growth).reduce(f64::max);
        let first = |wanted: Verdict| verdicts.iter().find(|(verdict, ..)| *verdict == wanted).cloned();
        if let Some((verdict, reason, _)) = first(Verdict::Regressed).or_else(|| first(Verdict::Improved)) {
            (self.verdict, self.reason) = (verdict, reason);
        }
        if let Some((growth, obstacle)) = doubts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            self.doubt(growth, obstacle);
        }
    }
}
