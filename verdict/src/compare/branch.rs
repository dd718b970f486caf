//! Judges a run against the commits before it, of which the latest, its base, may have changed the speed.
//!
//! A base that stands alone is either an odd run or the first at a new level, and [`judge`] takes it for odd. Here the
//! run itself, and the kind of change, tell which it was.

use warplens_analysis::{Rules, Summary, names};

use super::{Cause, Caveat, Change, ComparedRow, Comparison, Quantity, RowKind, RowVerdict, Skipped, Verdict};
use crate::compare;

/// A run is at another's level if it is this many times nearer to it than to the older baselines.
const NEARER: f64 = 3.0;

/// Like [`judge`], where the first baseline is of the run's base commit.
///
/// # Panics
///
/// If there is no baseline.
pub fn compare_on_branch(run: &Summary, baselines: &[&Summary], rules: &Rules) -> Comparison {
    let mut with_all = compare(run, baselines, rules);
    let Some((base, older)) = baselines.split_first().filter(|(_, older)| !older.is_empty()) else { return with_all };
    let shift = compare(base, older, rules);
    if !matches!(shift.verdict, Verdict::Regressed | Verdict::Improved) {
        return with_all;
    }
    let mut with_base = compare(run, std::slice::from_ref(base), rules);
    let stays = with_all.verdict != Verdict::Unchanged && with_base.finds_same_level(&with_all, rules);
    let undoes_gain = (shift.verdict, with_base.verdict) == (Verdict::Improved, Verdict::Regressed)
        && with_all.verdict != Verdict::Regressed;
    // Of two runs that disagree neither is the odd one, and together they would only widen the band.
    let has_no_majority = older.len() == 1;
    if has_no_majority && shift.verdict == Verdict::Regressed && !with_base.finds_same_level(&shift, rules) {
        let mut with_older = Comparison { reference: 1, ..compare(run, older, rules) };
        with_older.caveats.insert(0, Caveat::SkippedBaselines { count: 1, why: Skipped::Odd });
        return with_older;
    }
    if stays || has_no_majority || (undoes_gain && is_of_the_code(&shift)) {
        with_base.caveats.retain(|caveat| *caveat != Caveat::OneBaseline);
        with_base.caveats.insert(0, Caveat::BaseMoved(shift.verdict));
        return with_base;
    }
    if undoes_gain {
        with_all.alerts.push(Caveat::SlowerThanOddBase);
    } else if (shift.verdict, with_all.verdict) == (Verdict::Regressed, Verdict::Regressed) {
        with_all.caveats.insert(0, Caveat::BaseRegressedToo);
    }
    with_all
}

impl Comparison {
    /// Whether the run is at the level of this comparison's baseline, and not at that of `other`'s.
    pub fn finds_same_level(&self, other: &Comparison, rules: &Rules) -> bool {
        let distance =
            |comparison: &Comparison| comparison.whole.and_then(|whole| whole.ratio()).unwrap_or(0.0).ln_1p().abs();
        let is_near = distance(self) <= rules.host_floor.ln_1p().max(distance(other) / NEARER);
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

/// A machine's mood moves all kernels or none, and changes no launch and no count.
fn is_of_the_code(shift: &Comparison) -> bool {
    use Quantity::{Calls, LocalMemory, Registers, SharedMemory, Size};
    let is_structural = |why: &Cause| match why {
        Cause::Moved { what, .. } => matches!(what, Registers | LocalMemory | SharedMemory | Calls | Size),
        Cause::Grid(..) | Cause::Block(..) | Cause::NewCopies { .. } | Cause::New { .. } | Cause::Kernels { .. } => {
            true
        }
        _ => false,
    };
    let highlights = shift.highlights();
    let mut causes = highlights.iter().flat_map(|row| &row.causes).chain(&shift.causes);
    let kernels = || shift.rows.iter().filter(|row| row.matters && row.kind == RowKind::Kernel).map(|row| row.change);
    let is_still = |ratio: f64, gain: f64| ratio.abs() * NEARER < gain.abs();
    let gains = kernels().filter(|change| change.verdict == RowVerdict::Improved).filter_map(|change| change.ratio());
    let stands_out = |gain| kernels().filter_map(|change| change.ratio()).any(|ratio| is_still(ratio, gain));
    highlights.iter().any(|row| row.change.ratio().is_none())
        || causes.any(|cause| is_structural(cause))
        || gains.reduce(f64::min).is_some_and(stands_out)
}
