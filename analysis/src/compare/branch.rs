//! Judges a run against the commits before it, of which the latest, its base, may have changed the speed.
//!
//! A base that stands alone is either an odd run or the first at a new level, and [`judge`] takes it for odd. Here the
//! run itself, and the kind of change, tell which it was.

use super::{Caveat, Judgement, Quantity, RowKind, RowVerdict, Rules, Verdict, Why, judge};
use crate::Analysis;

/// A run is at another's level if it is this many times nearer to it than to the older baselines.
const NEARER: f64 = 3.0;

/// Like [`judge`], where the first baseline is of the run's base commit.
///
/// # Panics
///
/// If there is no baseline.
pub fn judge_on_branch(run: &Analysis, baselines: &[Analysis], rules: &Rules) -> Judgement {
    let mut with_all = judge(run, baselines, rules);
    let Some((base, older)) = baselines.split_first().filter(|(_, older)| !older.is_empty()) else { return with_all };
    let shift = judge(base, older, rules);
    if !matches!(shift.verdict, Verdict::Regressed | Verdict::Improved) {
        return with_all;
    }
    let mut with_base = judge(run, std::slice::from_ref(base), rules);
    let stays = with_all.verdict != Verdict::Unchanged && with_base.finds_same_level(&with_all, rules);
    let undoes_gain = (shift.verdict, with_base.verdict) == (Verdict::Improved, Verdict::Regressed)
        && with_all.verdict != Verdict::Regressed;
    if stays || (undoes_gain && is_of_the_code(&shift)) {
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

impl Judgement {
    /// Whether the run is at the level of this judgement's baseline, and not at that of `other`'s.
    pub fn finds_same_level(&self, other: &Judgement, rules: &Rules) -> bool {
        let distance =
            |judgement: &Judgement| judgement.whole.and_then(|whole| whole.ratio()).unwrap_or(0.0).ln_1p().abs();
        let is_near = distance(self) <= rules.host_floor.ln_1p().max(distance(other) / NEARER);
        self.verdict == Verdict::Unchanged && self.highlights().is_empty() && is_near
    }
}

/// A machine's mood moves all kernels or none, and changes no launch and no count.
fn is_of_the_code(shift: &Judgement) -> bool {
    use Quantity::{Calls, LocalMemory, Registers, SharedMemory, Size};
    let is_structural = |why: &Why| match why {
        Why::Moved { what, .. } => matches!(what, Registers | LocalMemory | SharedMemory | Calls | Size),
        Why::Grid(..) | Why::Block(..) | Why::NewCopies { .. } | Why::New { .. } | Why::Kernels { .. } => true,
        _ => false,
    };
    let highlights = shift.highlights();
    let mut causes = highlights.iter().flat_map(|row| &row.causes).chain(&shift.causes);
    let kernels = || shift.rows.iter().filter(|row| row.matters && row.kind == RowKind::Kernel).map(|row| row.change);
    let is_still = |ratio: f64, gain: f64| ratio.abs() * NEARER < gain.abs();
    let gains = kernels().filter(|change| change.verdict == RowVerdict::Improved).filter_map(|change| change.ratio());
    let stands_out = |gain| kernels().filter_map(|change| change.ratio()).any(|ratio| is_still(ratio, gain));
    highlights.iter().any(|row| row.change.ratio().is_none())
        || causes.any(|cause| is_structural(&cause.0))
        || gains.reduce(f64::min).is_some_and(stands_out)
}
