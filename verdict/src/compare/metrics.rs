//! The user's own figures against those of the baselines.

use serde::{Deserialize, Serialize};
use warplens_analysis::Metric;
use warplens_analysis::measure::Course;

use super::noise::{Before, Tolerance};
use super::rows::Judge;
use super::verdict::Decision;
use super::{Caveat, Obstacle, Reason, RowVerdict, Verdict};

/// Noise is judged on times, so a figure stands as one of about this many nanoseconds.
const NOMINAL_NS: f64 = 1e9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparedMetric {
    pub metric: Metric,
    /// The median of the baselines. `None` if none has it.
    pub baseline: Option<f64>,
    pub band: f64,
    /// `regressed` is for the worse, whichever way that is.
    pub verdict: RowVerdict,
    /// How much worse it is. A rate that halves is 1, like a time that doubles.
    growth: f64,
}

impl ComparedMetric {
    /// 0.1 is a value that is 10% higher.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.metric.value / self.baseline? - 1.0)
    }
}

pub(super) fn all(judge: &Judge<'_>) -> Vec<ComparedMetric> {
    let tolerance = Tolerance { floor: judge.rules.device_floor, unmeasured: judge.rules.host_floor };
    let of = |metric: &Metric| {
        let as_time = |value: f64| if metric.higher_is_better { metric.value / value } else { value / metric.value };
        let earlier = judge.sides.baselines.iter().flat_map(|side| &side.subject.summary.metrics);
        let before = |old: &Metric| Before {
            course: Course::constant(NOMINAL_NS * as_time(old.value)),
            expected: judge.card.factor(),
        };
        let before: Vec<Before> = earlier.filter(|old| old.is_like(metric)).map(before).collect();
        let outcome = tolerance.judge(Some(Course::constant(NOMINAL_NS)), &before);
        let value = |ns: f64| metric.value * if metric.higher_is_better { NOMINAL_NS / ns } else { ns / NOMINAL_NS };
        let (baseline, band) = (outcome.change.baseline_ns.map(value), outcome.change.band);
        ComparedMetric {
            metric: metric.clone(),
            baseline,
            band,
            verdict: outcome.change.verdict,
            growth: outcome.growth,
        }
    };
    judge.sides.run.subject.summary.metrics.iter().map(of).collect()
}

/// A metric that gates overrules any verdict but `incomparable` if it got worse, and `unchanged` if it got better.
pub(super) fn weigh(metrics: &[ComparedMetric], mut decision: Decision) -> Decision {
    for (at, judged) in (0..).zip(metrics).filter(|(_, judged)| judged.metric.gates) {
        let (verdict, growth) = match (judged.verdict, decision.verdict) {
            (RowVerdict::Regressed, Verdict::Regressed) => {
                decision.worst_growth = Some(judged.growth.max(decision.worst_growth.unwrap_or(0.0)));
                continue;
            }
            (RowVerdict::Regressed, Verdict::Unchanged | Verdict::Improved) => {
                (Verdict::Regressed, Some(judged.growth))
            }
            (RowVerdict::Improved, Verdict::Unchanged) => (Verdict::Improved, None),
            _ => continue,
        };
        decision = Decision { verdict, reason: Reason::Metric(at), worst_growth: growth };
    }
    decision
}

/// A metric that gated the reference, and that this run lacks or gives in another way.
pub(super) fn obstacle(judge: &Judge<'_>) -> Option<Obstacle> {
    let [own, old] = [&judge.sides.run, &judge.sides.baselines[0]].map(|side| &side.subject.summary.metrics);
    let lost = old.iter().find(|old| old.gates && !own.iter().any(|own| own.is_like(old)))?;
    Some(Obstacle::LostMetric { name: lost.name.clone() })
}

/// The metrics that should gate, but that no baseline has yet.
pub(super) fn unjudged(metrics: &[ComparedMetric]) -> impl Iterator<Item = Caveat> {
    let new = metrics.iter().filter(|judged| judged.metric.gates && judged.baseline.is_none());
    new.map(|judged| Caveat::UnjudgedMetric { name: judged.metric.name.clone() })
}
