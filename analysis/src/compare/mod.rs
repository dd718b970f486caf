//! Compares a run with its baselines. `docs/comparing.md` explains the method.

mod causes;
mod highlights;
mod identity;
mod lines;
mod result;
mod rows;
mod rules;
mod sides;
mod verdict;

pub use identity::match_kernels;
pub use result::*;
pub use rules::Rules;

use crate::Summary;
use sides::Sides;

/// Compares a run with earlier runs of the same case, the most recent first.
///
/// # Panics
///
/// If there is no baseline.
pub fn compare(run: &Summary, baselines: &[Summary], rules: &Rules) -> Comparison {
    let sides = Sides::choose(run, baselines);
    let steps = run.steps.as_ref().filter(|_| sides.basis == Basis::Step);
    let step = steps.map(|steps| {
        let before: Vec<f64> = sides.baselines.iter().filter_map(|side| Some(side.steps.as_ref()?.median_ns)).collect();
        Change::judge(Some(steps.median_ns), &before, rules.host_floor)
    });
    let (mut judged, tree) = (rows::all(&sides, rules), rows::tree(&sides, rules));
    highlights::mark(&mut judged, &tree, step, &sides);
    let outside_total = rows::outside_total(&judged);
    let mut rows: Vec<DiffRow> = judged.into_iter().map(|judged| judged.row).collect();
    rows.sort_by(|a, b| b.change.added_ns().abs().total_cmp(&a.change.added_ns().abs()));

    let (verdict, reason) = match &sides.obstacle {
        Some(obstacle) => (Verdict::Incomparable, obstacle.clone()),
        None => verdict::decide(step, &rows, &sides),
    };
    let step_causes = step.filter(|_| sides.obstacle.is_none());
    let step_causes =
        step_causes.map(|step| [causes::of_step(&sides, step), causes::occasional(&sides, rules.host_floor)].concat());
    let doubt = verdict::doubt(step, &rows, rules);
    Comparison {
        verdict,
        reason,
        basis: sides.basis,
        baselines: sides.baselines.len() as u32,
        reference: sides.reference as u32,
        step,
        step_name: steps.map(|steps| steps.name.clone()),
        step_causes: step_causes.unwrap_or_default(),
        rows,
        tree,
        notes: sides.notes.into_iter().chain(doubt).chain(outside_total).collect(),
    }
}
