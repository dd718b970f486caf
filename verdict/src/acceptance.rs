//! Whether a slowdown is the one that somebody accepted, and no more.

use std::mem::discriminant;

use warplens_analysis::names;
use warplens_analysis::thresholds::MAX_UNEXPLAINED;

use crate::{BudgetCheck, Change, ComparedMetric, ComparedRow, Comparison, Gate, Reason, RowKind, RowVerdict};

impl Comparison {
    /// Whether all that could stop this run was in the `accepted` comparisons too and, up to noise, adds up to no more.
    pub fn is_within(&self, accepted: &[Comparison]) -> bool {
        let has_other_reason = match &self.reason {
            Reason::Drift { .. } => true,
            Reason::Obstacle(own) if self.open_growth.is_none_or(|growth| growth == f64::MAX) => !accepted
                .iter()
                .any(|it| matches!(&it.reason, Reason::Obstacle(why) if discriminant(why) == discriminant(own))),
            _ => false,
        };
        let totals: [fn(&Comparison) -> Option<Change>; 2] = [|it| it.whole, Comparison::gpu];
        let total_is_within = |total: fn(&Comparison) -> Option<Change>| {
            total(self).is_none_or(|own| adds_no_more(own, accepted.iter().filter_map(total)))
        };
        let decides = |row: &&ComparedRow| {
            (row.matters && row.kind != RowKind::Function || row.is_loop())
                && matches!(row.change.verdict, RowVerdict::Regressed | RowVerdict::Added)
        };
        let row_is_within =
            |row: &ComparedRow| adds_no_more(row.change, accepted.iter().filter_map(|other| other.twin_of(row)));
        let metric_is_within = |own: &ComparedMetric| {
            let twins = accepted.iter().flat_map(|it| &it.metrics).filter(|it| it.metric.is_like(&own.metric));
            let allowed: f64 = twins.map(|twin| 1.0 + twin.growth.max(0.0)).product();
            !own.metric.gates || 1.0 + own.growth <= allowed * (1.0 + own.band)
        };
        let figures_are_within = || {
            totals.into_iter().all(total_is_within)
                && self.rows.iter().filter(decides).all(row_is_within)
                && self.metrics.iter().all(metric_is_within)
        };
        let budget_is_within = |own: &BudgetCheck| {
            own.gate() == Gate::Passes || accepted.iter().flat_map(|it| &it.budgets).any(|it| own.is_within(it))
        };
        !has_other_reason && self.budgets.iter().all(budget_is_within) && (!self.is_measured() || figures_are_within())
    }

    /// A merge may have moved a kernel's line, so of its routine's kernels it is the one that was most like it before.
    fn twin_of(&self, row: &ComparedRow) -> Option<Change> {
        let is_alike = |other: &&ComparedRow| {
            (other.kind, &other.phase) == (row.kind, &row.phase)
                && (other.name == row.name
                    || row.kind == RowKind::Kernel && names::routine(&other.name) == names::routine(&row.name))
        };
        let distance = |other: &&ComparedRow| {
            let [own, theirs] =
                [row, other].map(|it| [it.change.baseline_ns, it.change.ns].map(|ns| ns.unwrap_or(0.0)));
            (own[0] - theirs[0]).abs() + (own[1] - theirs[1]).abs()
        };
        self.rows.iter().filter(is_alike).min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|twin| twin.change)
    }
}

fn adds_no_more(own: Change, accepted: impl Iterator<Item = Change>) -> bool {
    // As a share where there is one, since the two may have run on different cards.
    let added_ns =
        |other: Change| own.baseline_ns.zip(other.ratio()).map_or(other.added_ns(), |(ns, ratio)| ns * ratio);
    let (allowed_ns, band) =
        accepted.fold((0.0, own.band), |(ns, band), other| (ns + added_ns(other).max(0.0), other.band.min(band)));
    own.ns.unwrap_or(0.0) <= (own.baseline_ns.unwrap_or(0.0) + allowed_ns) * (1.0 + band.min(MAX_UNEXPLAINED))
}
