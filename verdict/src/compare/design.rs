//! How a run and its baselines were recorded, which decides where their noise is learnt from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use warplens_analysis::{Rules, Summary};

use crate::{Change, Comparison, RunFigures};

#[derive(Clone, Copy, Default)]
pub enum Design<'a> {
    /// At any time. The baselines' scatter is the noise.
    #[default]
    Apart,
    /// In turns, so that each recording is held against the baseline at the same place. `limit` is the gate.
    InTurns { limit: f64 },
    /// In one job, like these earlier pairs, whose scatter is the noise until the baselines show their own.
    InOneJob(&'a [PairChange]),
}

/// How far a run was from its baseline. Each figure is the logarithm of their ratio.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PairChange {
    pub(crate) whole: Option<f32>,
    pub(crate) gpu: Option<f32>,
    pub(crate) metrics: BTreeMap<String, f32>,
}

impl Design<'_> {
    pub(crate) fn limit(self) -> Option<f64> {
        if let Design::InTurns { limit } = self { Some(limit) } else { None }
    }

    /// One figure of each earlier pair that has it.
    pub(crate) fn earlier(self, figure: impl Fn(&PairChange) -> Option<f32>) -> Vec<f64> {
        let Design::InOneJob(pairs) = self else { return Vec::new() };
        pairs.iter().filter_map(figure).map(f64::from).filter(|log| log.is_finite()).collect()
    }
}

impl PairChange {
    /// `None` if the two could not be compared.
    pub fn of(comparison: &Comparison) -> Option<PairChange> {
        let of_time = |change: Option<Change>| log(change?.ratio());
        let metrics = comparison.metrics.iter().filter_map(|it| Some((it.metric.name.clone(), log(it.ratio())?)));
        comparison.is_measured().then(|| PairChange {
            whole: of_time(comparison.whole),
            gpu: of_time(comparison.gpu()),
            metrics: metrics.collect(),
        })
    }

    /// How many times as long the run took as its baseline.
    pub fn factor(&self) -> f64 {
        self.whole.map_or(1.0, |log| f64::from(log).exp())
    }

    /// Of two runs that were never compared.
    pub fn between(run: &Summary, earlier: &Summary, rules: &Rules) -> PairChange {
        let [now, before] = [run, earlier].map(|summary| RunFigures::of(summary, rules));
        let of = |now: Option<f64>, before: Option<f64>| log(Some(now? / before? - 1.0));
        let metrics = run.metrics.iter().filter_map(|metric| {
            let old = earlier.metrics.iter().find(|old| old.is_like(metric))?;
            Some((metric.name.clone(), of(Some(metric.value), Some(old.value))?))
        });
        PairChange {
            whole: of(now.whole_ns, before.whole_ns),
            gpu: of(now.gpu_ns, before.gpu_ns),
            metrics: metrics.collect(),
        }
    }
}

fn log(growth: Option<f64>) -> Option<f32> {
    Some(growth?.ln_1p() as f32).filter(|log| log.is_finite())
}
