//! The user's own figures against those of the baselines.

use warplens_analysis::Metric;
use warplens_analysis::numbers::median;
use warplens_analysis::thresholds::MAX_UNEXPLAINED;

use super::card::Card;
use super::sides::Sides;
use crate::noise::Tolerance;
use crate::{ComparedMetric, Obstacle, RowVerdict};

pub(super) fn all(sides: &Sides<'_>, card: &Card) -> Vec<ComparedMetric> {
    let tolerance = Tolerance { floor: sides.rules.device_floor, assumed: MAX_UNEXPLAINED };
    let of = |metric: &Metric| {
        let like = |at: usize| Some((at, sides.all[at].summary.metrics.iter().find(|old| old.is_like(metric))?));
        let earlier: Vec<(usize, &Metric)> = (sides.reference..sides.all.len()).filter_map(like).collect();
        // Higher is worse.
        let log = |value: f64| if metric.higher_is_better { -value.ln() } else { value.ln() };
        let logs: Vec<f64> = earlier.iter().map(|&(at, old)| log(old.value) + card.factor(at).ln()).collect();
        let level = tolerance.at_least(card.floor()).level(&logs);
        let ratio = (log(metric.value) - median(logs[..level.peers].iter().copied())).exp();
        let baseline = (level.peers > 0).then(|| median(earlier[..level.peers].iter().map(|(_, old)| old.value)));
        // A change cannot take its own gate away.
        let gates = metric.gates || earlier.first().is_some_and(|(_, old)| old.gates);
        let verdict = baseline.map_or(RowVerdict::Added, |_| RowVerdict::of(ratio, level.band));
        let growth = baseline.map_or(0.0, |_| ratio - 1.0);
        ComparedMetric { metric: Metric { gates, ..metric.clone() }, baseline, band: level.band, verdict, growth }
    };
    sides.run().summary.metrics.iter().map(of).collect()
}

/// A metric that gated the reference, and that this run lacks or gives in another way.
pub(super) fn obstacle(sides: &Sides<'_>) -> Option<Obstacle> {
    let [own, old] = [sides.run(), sides.base()].map(|side| &side.summary.metrics);
    let lost = old.iter().find(|old| old.gates && !own.iter().any(|own| own.is_like(old)))?;
    Some(Obstacle::LostMetric { name: lost.name.clone() })
}
