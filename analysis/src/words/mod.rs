//! Every sentence about a run or a comparison. All else keeps its facts typed, so that the terminal, the comment and
//! the page say the same, and no logic has to read a sentence.

mod causes;
mod caveats;
mod extra;
mod findings;
mod headline;
mod metrics;
pub(crate) mod scaling;

use std::fmt;

use crate::{Acceptance, Per};

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// `prefix` and the text, if there is one.
fn after(prefix: &str, text: &Option<String>) -> String {
    text.as_ref().map_or(String::new(), |text| format!("{prefix}{text}"))
}

impl Per {
    /// What follows a time: ` per step`, or nothing for the whole run.
    pub fn suffix(self) -> &'static str {
        match self {
            Per::Step => " per step",
            Per::Run => "",
            Per::Call => " per call",
        }
    }

    /// The title of a column of such times.
    pub fn title(self) -> &'static str {
        match self {
            Per::Step => "Time per step",
            Per::Run => "Total time",
            Per::Call => "Time per call",
        }
    }
}

impl fmt::Display for Acceptance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pr = self.pr.map(|pr| pr.to_string());
        write!(f, "Accepted{}{}: {}", after(" by ", &self.by), after(" in pull request ", &pr), self.reason)
    }
}
