use warplens_analysis::Metric;
use warplens_verdict::{ComparedMetric, RowVerdict};

use crate::units::{percent_change, quantity};

/// `1.52 ns`
pub fn shown(metric: &Metric) -> String {
    quantity(metric.value, &metric.unit)
}

pub fn baseline_shown(judged: &ComparedMetric) -> Option<String> {
    Some(quantity(judged.baseline?, &judged.metric.unit))
}

/// `grind is worse, +12.0% (1.50 ns to 1.68 ns, between +8.7% and +15%).`
pub(super) fn sentence(judged: &ComparedMetric) -> String {
    format!(
        "{} is {}, {} ({} to {}, between {}){}.",
        judged.metric.name,
        if judged.verdict == RowVerdict::Regressed { "worse" } else { "better" },
        percent_change(judged.ratio().unwrap_or(0.0)),
        baseline_shown(judged).unwrap_or_default(),
        shown(&judged.metric),
        judged.interval().unwrap_or_default().map(crate::units::signed_percent).join(" and "),
        if judged.metric.gates { "" } else { ", which the verdict leaves out" }
    )
}
