//! Knows the merge of an accepted pull request by its figures.

use warplens_analysis::names;
use warplens_analysis::thresholds::MAX_UNEXPLAINED;

use crate::{Change, ComparedRow, Comparison, RowVerdict, Verdict};

/// A run is at another's level if it is this many times nearer to it than to the older baselines.
const NEARER: f64 = 3.0;

impl Comparison {
    /// Whether the run is at the level of this comparison's baseline, and not at that of `other`'s.
    pub fn finds_same_level(&self, other: &Comparison) -> bool {
        let distance =
            |comparison: &Comparison| comparison.whole.and_then(|whole| whole.ratio()).unwrap_or(0.0).ln_1p().abs();
        let is_near = distance(self) <= MAX_UNEXPLAINED.ln_1p().max(distance(other) / NEARER);
        self.verdict == Verdict::Unchanged && self.highlights().is_empty() && is_near
    }

    /// Whether all that made this run slower made `other`'s slower too, and by about as much.
    pub fn repeats_slowdown_of(&self, other: &Comparison) -> bool {
        let is_within = |own: Change, theirs: Change| {
            own.added_ns() <= theirs.added_ns() + own.band.min(theirs.band) * own.baseline_ns.unwrap_or(own.added_ns())
        };
        // The merge may have moved a kernel's line.
        let is_twin = |own: &ComparedRow, theirs: &ComparedRow| {
            own.kind == theirs.kind && names::routine(&own.name) == names::routine(&theirs.name)
        };
        let (mut slower, accepted) = (self.highlights(), other.highlights());
        slower.retain(|row| row.change.added_ns() > 0.0);
        let has_twin = |own: &&ComparedRow| {
            accepted.iter().any(|theirs| is_twin(own, theirs) && is_within(own.change, theirs.change))
        };
        let totals = [self.whole.zip(other.whole), self.gpu().zip(other.gpu())];
        let has_worse_metric = self.metrics.iter().zip(&other.metrics).any(|(own, theirs)| {
            own.metric.gates && own.verdict == RowVerdict::Regressed && theirs.verdict != RowVerdict::Regressed
        });
        (self.verdict, other.verdict) == (Verdict::Regressed, Verdict::Regressed)
            && !slower.is_empty()
            && slower.iter().all(has_twin)
            && totals.into_iter().flatten().all(|(own, theirs)| is_within(own, theirs))
            && !has_worse_metric
    }
}
