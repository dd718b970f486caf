use wildmatch::WildMatch;

use super::{Change, RowVerdict};
use crate::numbers::{median, sample_deviation};
use crate::{Row, Table};

/// A band is this many sample deviations of the baselines, unless its floor is wider.
const DEVIATIONS: f64 = 3.0;

/// The thresholds of a comparison, as fractions: 0.03 is 3%.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rules {
    /// The narrowest band of kernels, routines, graphs, device-side copies and fills.
    pub device_floor: f64,
    /// The narrowest band of the step and of all other rows.
    pub host_floor: f64,
    /// A device row can make a verdict if it holds this share of their total.
    pub min_share: f64,
    /// Rows to leave out, by full name, short name or routine. `*` stands for any text and `?` for one character.
    pub ignore: Vec<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { device_floor: 0.03, host_floor: 0.10, min_share: 0.02, ignore: Vec::new() }
    }
}

impl Rules {
    pub(super) fn ignores(&self, table: Table, row: &Row) -> bool {
        let names = || [Some(row.name.clone()), Some(row.title(table)), row.routine.clone()].into_iter().flatten();
        self.ignore
            .iter()
            .map(|pattern| WildMatch::new(pattern))
            .any(|pattern| names().any(|name| pattern.matches(&name)))
    }
}

impl Change {
    /// Judges `ns` against the same figure in each baseline that has it.
    ///
    /// It works on logarithms, so that twice and half are equally far, and swapping the sides swaps the verdict.
    pub fn judge(ns: Option<f64>, baselines_ns: &[f64], floor: f64) -> Change {
        let log = |ns: f64| ns.max(1.0).ln();
        let logs: Vec<f64> = baselines_ns.iter().copied().map(log).collect();
        let band = floor.max((DEVIATIONS * sample_deviation(&logs)).exp_m1());
        let baseline_ns = (!baselines_ns.is_empty()).then(|| median(baselines_ns.iter().copied()));
        let verdict = match (ns.map(log), baseline_ns.map(log)) {
            (None, _) => RowVerdict::Removed,
            (_, None) => RowVerdict::Added,
            (Some(now), Some(before)) if now - before > band.ln_1p() => RowVerdict::Regressed,
            (Some(now), Some(before)) if before - now > band.ln_1p() => RowVerdict::Improved,
            _ => RowVerdict::Unchanged,
        };
        Change { ns, baseline_ns, band, verdict }
    }
}
