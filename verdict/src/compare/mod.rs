//! Judges a run against its baselines. `docs/comparing.md` explains the method, and its thresholds are in
//! [`warplens_analysis::thresholds`].

pub(crate) mod card;
pub(crate) mod choice;
pub(crate) mod design;
pub(crate) mod figure;
mod functions;
mod judgement;
mod load;
pub(crate) mod loops;
mod metrics;
pub(crate) mod obstacles;
pub(crate) mod pairing;
mod phases;
pub(crate) mod rows;
pub(crate) mod sides;
mod trades;
pub(crate) mod whole;

use warplens_analysis::Exact;
use warplens_analysis::thresholds::MIN_ROUNDS;
use warplens_analysis::{Rules, Summary};

use self::card::Card;
use self::choice::Choice;
use self::design::Design;
use self::figure::Figure;
use self::judgement::Judgement;
use self::sides::Sides;
use crate::explain::{alerts, causes, highlights, tree};
use crate::{
    Caveat, ComparedMetric, ComparedRow, Comparison, Gate, Obstacle, Per, Reason, Role, Rounds, RowKind, RowVerdict,
    Setting, Verdict, check_budgets, exact,
};

/// Judges a run against earlier runs of the same case, the most recent first.
///
/// Without `rules`, those that the first baseline was stored with apply. The run's own never do.
///
/// # Panics
///
/// If there is no baseline.
pub fn compare(run: &Summary, baselines: &[&Summary], rules: Option<&Rules>) -> Comparison {
    compare_repeated(run, &[], baselines, rules, Design::Apart)
}

/// Like [`compare`], where each of the run's times is the median over it and further recordings of the same code.
pub fn compare_repeated(
    run: &Summary,
    repeats: &[&Summary],
    baselines: &[&Summary],
    rules: Option<&Rules>,
    design: Design<'_>,
) -> Comparison {
    let rules = &rules.or(baselines[0].rules.as_ref()).cloned().unwrap_or_default();
    let choice = Choice::new(run, repeats, baselines, design);
    let cuts: Vec<Sides<'_>> = match choice.of_loop(0, rules) {
        Some(main) => {
            [main].into_iter().chain((1..run.loops.len()).filter_map(|at| choice.of_loop(at, rules))).collect()
        }
        None => vec![choice.of_runs(1.0, rules)],
    };
    let cuts: Vec<Sides<'_>> = cuts.into_iter().map(load::choose_clock).collect();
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
        is_cpu_time: sides.run().cpu_time.is_some(),
        differences: Setting::of(run).differences_from(&Setting::of(sides.base().summary)),
        median_step: whole.and_then(|whole| causes::median_step(sides, whole)),
        step_name: sides.steps().map(|(steps, _)| steps.name.clone()),
        tree: tree::of(sides, &card),
        metrics: metrics::all(sides, &card),
        repository: run.sources.repository.clone(),
        ..Comparison::default()
    };
    comparison.alerts.extend(main.whole.as_ref().filter(|it| it.leaves_it_to_metrics).map(|_| Caveat::MetricsDecide));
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
        highlights::of_causes(&mut comparison.rows, &comparison.causes);
        let for_headline = alerts::for_headline(&comparison, (&choice, &cuts), &card, repeats.len());
        comparison.alerts.extend(for_headline);
    }
    if let Some(limit) = design.limit() {
        // More copies of one pair would tell nothing new.
        let is_settled = choice.pairs.len() >= MIN_ROUNDS
            && (Figure::of(sides, |_, side| side.clock().or_else(|| side.gpu_time(rules))).judge_rounds().is_none()
                || comparison.lies_on_one_side_of(limit));
        comparison.rounds = Some(Rounds { count: baselines.len() as u32, limit, is_settled });
    }
    if comparison.is_compiled_only() {
        // Its baselines' times beside none of its own would look like a change.
        comparison = Comparison { rows: Vec::new(), tree: Vec::new(), whole: None, median_step: None, ..comparison };
    }
    let counts_are_whole = matches!(choice.obstacle, None | Some(Obstacle::GpuModels { .. }));
    let same_size = sides.base().summary.run.rank_count == run.run.rank_count;
    let latest_first = &baselines[choice.given_reference..];
    let loops = if counts_are_whole && same_size { &cuts[..] } else { &[] };
    comparison.exact = exact::changes(run, latest_first, loops, rules);
    comparison.budgets = check_budgets(run, latest_first, &rules.budgets);
    // A count that is broken in another recording is no noise. Kernels are the same in all.
    for others in repeats.iter().map(|repeat| check_budgets(repeat, latest_first, &rules.budgets)) {
        let broken = comparison
            .budgets
            .iter_mut()
            .zip(others)
            .filter(|(_, other)| other.gate() == Gate::Fails && !Exact::OF_KERNELS.contains(&other.budget.what));
        broken.filter(|(own, _)| own.gate() != Gate::Fails).for_each(|(own, other)| *own = other);
    }
    comparison.uncompared_kernels = exact::uncompared_kernels(run, latest_first);
    if !comparison.is_compiled_only() {
        comparison.caveats = alerts::caveats(&comparison, (&choice, sides), &card, &ignored);
    }
    comparison.rows.iter_mut().for_each(|row| row.source = row.row.and_then(|row| run.sources.of(row).cloned()));
    comparison
}

impl Comparison {
    /// Whether something is surely over `limit`, or all that could fail the gate is surely on one side of it.
    fn lies_on_one_side_of(&self, limit: f64) -> bool {
        let can_fail = |row: &&ComparedRow| {
            row.is_loop() || row.matters && !matches!(row.kind, RowKind::Function | RowKind::Phase)
        };
        let times = self.whole.into_iter().chain(self.rows.iter().filter(can_fail).map(|row| row.change));
        let metrics = self.metrics.iter().filter(|judged| judged.metric.gates).map(ComparedMetric::growth_interval);
        let mut intervals = times.filter_map(|change| change.interval()).chain(metrics);
        match self.gate(limit) {
            Gate::Fails => intervals.any(|[low, _]| low > limit),
            Gate::Passes => intervals.all(|[low, high]| high <= limit || low > limit),
            Gate::CannotTell => !self.is_measured(),
        }
    }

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
