//! The user's own figures against those of the baselines.

use warplens_analysis::Metric;
use warplens_analysis::numbers::{mean, median};
use warplens_analysis::thresholds::{MAX_UNEXPLAINED, MIN_ROUNDS};

use super::card::Card;
use super::sides::Sides;
use crate::noise::{Tolerance, in_turns};
use crate::{ComparedMetric, Obstacle, RowVerdict};

pub(super) fn all(sides: &Sides<'_>, card: &Card) -> Vec<ComparedMetric> {
    sides.run().summary.metrics.iter().map(|metric| judge(metric, sides, card)).collect()
}

fn judge(metric: &Metric, sides: &Sides<'_>, card: &Card) -> ComparedMetric {
    let like = |at: usize| Some((at, sides.all[at].summary.metrics.iter().find(|old| old.is_like(metric))?));
    let earlier: Vec<(usize, &Metric)> = (sides.reference..sides.all.len()).filter_map(like).collect();
    // A change cannot take its own gate away.
    let gates = metric.gates || earlier.first().is_some_and(|(_, old)| old.gates);
    let sign = if metric.higher_is_better { -1.0 } else { 1.0 };
    let badness = |value: f64| sign * value.ln();

    let round = |&(now, before): &(usize, usize)| Some([like(now)?.1.value, like(before)?.1.value]);
    let rounds: Vec<[f64; 2]> = sides.pairs.iter().filter_map(round).collect();
    let logs: Vec<f64> = rounds.iter().map(|&[now, before]| badness(now) - badness(before)).collect();
    // A count, or a rounded time, can be the same in every round.
    let exact = || (logs.len() >= MIN_ROUNDS).then(|| (logs[0].exp(), 0.0));
    if let Some((ratio, band)) = in_turns(&logs).or_else(exact) {
        let [value, baseline] = [0, 1].map(|side| mean(rounds.iter().map(|round| round[side].ln())).exp());
        let (metric, verdict) =
            (Metric { gates, value, ..metric.clone() }, RowVerdict::of(ratio, band.max(sides.least_growth())));
        return ComparedMetric { metric, baseline: Some(baseline), band, verdict, growth: ratio - 1.0 };
    }

    let logs: Vec<f64> = earlier.iter().map(|&(at, old)| badness(old.value) + card.factor(at).ln()).collect();
    let tolerance = Tolerance { floor: sides.rules.device_floor, assumed: MAX_UNEXPLAINED }.at_least(card.floor());
    let level = tolerance.after(&sides.design.earlier(|pair| pair.metrics.get(&metric.name).copied())).level(&logs);
    let ratio = (badness(metric.value) - median(logs[..level.peers].iter().copied())).exp();
    let baseline = (level.peers > 0).then(|| median(earlier[..level.peers].iter().map(|(_, old)| old.value)));
    let verdict = baseline.map_or(RowVerdict::Added, |_| RowVerdict::of(ratio, level.band));
    let growth = baseline.map_or(0.0, |_| ratio - 1.0);
    ComparedMetric { metric: Metric { gates, ..metric.clone() }, baseline, band: level.band, verdict, growth }
}

/// Whether some metrics gate, and all of those are sharp enough to stand in for the clock.
pub(super) fn can_decide(sides: &Sides<'_>, card: &Card) -> bool {
    let gating: Vec<ComparedMetric> = all(sides, card).into_iter().filter(|judged| judged.metric.gates).collect();
    !gating.is_empty() && gating.iter().all(|judged| judged.baseline.is_some() && judged.band <= MAX_UNEXPLAINED)
}

/// A metric that gated the reference, and that this run lacks or gives in another way.
pub(super) fn obstacle(sides: &Sides<'_>) -> Option<Obstacle> {
    let [own, old] = [sides.run(), sides.base()].map(|side| &side.summary.metrics);
    let lost = old.iter().find(|old| old.gates && !own.iter().any(|own| own.is_like(old)))?;
    Some(Obstacle::LostMetric { name: lost.name.clone() })
}
