use crate::units::{percent, percent_change, quantity};
use crate::{JudgedMetric, Metric, RowVerdict};

impl Metric {
    /// `1.52 ns`
    pub fn shown(&self) -> String {
        quantity(self.value, &self.unit)
    }
}

impl JudgedMetric {
    pub fn baseline_shown(&self) -> Option<String> {
        Some(quantity(self.baseline?, &self.metric.unit))
    }

    /// `grind is worse, +12.0% (1.50 ns to 1.68 ns, noise 3%).`
    pub(super) fn sentence(&self) -> String {
        format!(
            "{} is {}, {} ({} to {}, noise {}){}.",
            self.metric.name,
            if self.verdict == RowVerdict::Regressed { "worse" } else { "better" },
            percent_change(self.ratio().unwrap_or(0.0)),
            self.baseline_shown().unwrap_or_default(),
            self.metric.shown(),
            percent(self.band),
            if self.metric.gates { "" } else { ", which the verdict leaves out" }
        )
    }
}
