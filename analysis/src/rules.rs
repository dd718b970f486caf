use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{Budget, Row, Table};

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
    pub budgets: Vec<Budget>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            device_floor: 0.03,
            host_floor: 0.03,
            min_share: 0.02,
            min_step_share: 0.01,
            ignore: Vec::new(),
            budgets: Vec::new(),
        }
    }
}

impl Rules {
    pub fn ignores(&self, table: Table, row: &Row) -> bool {
        self.ignore.iter().any(|pattern| row.is_called(table, &WildMatch::new(pattern)))
    }
}

impl Row {
    /// By its full name, its short name or its routine.
    pub fn is_called(&self, table: Table, pattern: &WildMatch) -> bool {
        let names = [Some(self.name.clone()), Some(self.title(table)), self.routine.clone()];
        names.into_iter().flatten().any(|name| pattern.matches(&name))
    }
}
