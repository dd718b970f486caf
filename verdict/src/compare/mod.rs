//! Judges a run against its baselines, from the whole down. `docs/comparing.md` explains the method.

mod alerts;
mod branch;
mod card;
mod causes;
mod change;
mod comparison;
mod explanations;
mod figures;
mod functions;
mod highlights;
mod host_rows;
mod kernel_causes;
mod lines;
mod loops;
mod metrics;
mod noise;
mod obstacles;
mod repeats;
mod rows;
mod run_figures;
mod sides;
mod tolerances;
mod trades;
mod verdict;
mod whole;

pub use alerts::lost_launches;
pub use branch::compare_on_branch;
pub use change::{Change, RowVerdict, TreeChange, Verdict};
pub use comparison::{Acceptance, ComparedRow, Comparison, Gate, Per, Reason, RowKind, reading_order};
pub use explanations::{Cause, Caveat, Obstacle, Quantity, Role, Skipped};
pub use metrics::ComparedMetric;
pub use repeats::with_repeats;
pub use run_figures::{RowFigure, RunFigures};
use warplens_analysis::{Rules, Summary};

use self::card::Card;
use self::rows::Judge;
use self::sides::{Sides, Subject};

/// Judges a run against earlier runs of the same case, the most recent first.
///
/// If `rules` are the default ones, those that were stored with the run apply.
///
/// # Panics
///
/// If there is no baseline.
pub fn compare(run: &Summary, baselines: &[&Summary], rules: &Rules) -> Comparison {
    let rules = run.rules.as_ref().filter(|_| *rules == Rules::default()).unwrap_or(rules);
    let subjects = Subject::all(run, baselines);
    let (sides, mut choice) = Sides::choose(&subjects);
    let whole_run = sides.whole_run();
    let lines = lines::all(&sides, whole_run.as_ref(), rules);
    let card = Card::of(&sides, &lines);
    let judge = Judge::new(&sides, rules, card);

    let mut rows = judge.rows(&lines);
    rows.extend(functions::rows(&judge).into_iter().chain(whole::other_loops(&judge)));
    let whole = whole::of(&judge, &rows);
    rows.sort_by(|a, b| b.row.change.added_ns().abs().total_cmp(&a.row.change.added_ns().abs()));
    trades::weigh(&mut rows, &judge);
    host_rows::weigh(&mut rows, &judge, whole.as_ref());

    let decision =
        verdict::decide(choice.obstacle.take().or_else(|| metrics::obstacle(&judge)), whole.as_ref(), &rows, &judge);
    let tree = judge.tree();
    highlights::mark(&mut rows, &tree, whole.as_ref(), &decision, &sides);
    let metrics = metrics::all(&judge);
    let decision = metrics::weigh(&metrics, decision);
    let is_judged = decision.verdict != Verdict::Incomparable;
    let mut alerts = if is_judged { alerts::for_headline(&judge, &rows, decision.verdict) } else { Vec::new() };
    alerts.extend(metrics::unjudged(&metrics));
    let with_source =
        |row: ComparedRow| ComparedRow { source: row.row.and_then(|row| run.sources.of(row).cloned()), ..row };
    let caveats = alerts::caveats(&judge, whole.as_ref(), &rows);
    choice.caveats.extend(caveats.into_iter().filter(|caveat| !alerts.contains(caveat)));
    Comparison {
        verdict: decision.verdict,
        reason: decision.reason,
        worst_growth: decision.worst_growth,
        per: sides.per,
        baselines: sides.baselines.len() as u32,
        reference: choice.reference as u32,
        whole: whole.as_ref().map(|whole| whole.outcome.change),
        has_clock: whole.as_ref().is_some_and(|whole| whole.has_clock),
        median_step: whole.as_ref().and_then(|whole| whole.median_step),
        step_name: sides.steps().map(|(steps, _)| steps.name.clone()),
        causes: whole.filter(|_| is_judged).map_or(Vec::new(), |whole| causes::of_whole(&sides, whole.outcome.change)),
        alerts,
        rows: rows.into_iter().map(|judged| with_source(judged.row)).collect(),
        metrics,
        tree,
        caveats: choice.caveats,
        repeats: 0,
        repository: run.sources.repository.clone(),
        knows_changes: false,
        accepted: None,
    }
}
