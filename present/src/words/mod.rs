//! Every sentence about a run or a comparison. All else keeps its facts typed, so that the terminal, the comment and
//! the page say the same, and no logic has to read a sentence.

pub mod alignment;
pub mod bisect;
pub mod causes;
pub mod caveats;
pub mod comparison;
pub mod exact;
pub mod findings;
pub mod metrics;
pub mod run;
pub mod scaling;
pub mod tables;

use warplens_verdict::{Acceptance, Per};

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// `prefix` and the text, if there is one.
fn after(prefix: &str, text: &Option<String>) -> String {
    text.as_ref().map_or(String::new(), |text| format!("{prefix}{text}"))
}

/// What follows a time: ` per step`, or nothing for the whole run.
pub fn suffix(per: Per) -> &'static str {
    match per {
        Per::Step => " per step",
        Per::Run => "",
        Per::Call => " per call",
    }
}

/// The title of a column of such times.
pub fn column_title(per: Per) -> &'static str {
    match per {
        Per::Step => "Time per step",
        Per::Run => "Total time",
        Per::Call => "Time per call",
    }
}

pub fn acceptance(accepted: &Acceptance) -> String {
    let pr = accepted.pr.map(|pr| pr.to_string());
    format!("Accepted{}{}: {}", after(" by ", &accepted.by), after(" in pull request ", &pr), accepted.reason)
}
