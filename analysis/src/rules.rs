use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{Row, Table};

/// The thresholds of a comparison, as fractions: 0.03 is 3%.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// The narrowest band of kernels, routines, graphs, device-side copies and fills.
    pub device_floor: f64,
    /// The narrowest band of the whole and of all other rows.
    pub host_floor: f64,
    /// A device row can make a verdict if it holds this share of their total.
    pub min_share: f64,
    /// One row can fail a gate if it holds this share of the step, or of a run without steps.
    pub min_step_share: f64,
    /// Rows to leave out, by full name, short name or routine. `*` stands for any text and `?` for one character.
    pub ignore: Vec<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { device_floor: 0.03, host_floor: 0.03, min_share: 0.02, min_step_share: 0.01, ignore: Vec::new() }
    }
}

impl Rules {
    pub fn ignores(&self, table: Table, row: &Row) -> bool {
        let names = || [Some(row.name.clone()), Some(row.title(table)), row.routine.clone()].into_iter().flatten();
        self.ignore
            .iter()
            .map(|pattern| WildMatch::new(pattern))
            .any(|pattern| names().any(|name| pattern.matches(&name)))
    }
}
