//! A comparison as text, Markdown and JSON, and the gate.

use std::process::ExitCode;

use warplens_analysis::{Comparison, DiffRow};

/// Markdown of at most `max_bytes`. `link` gives the URL of a row, if there is a page to link to.
pub fn markdown(_comparison: &Comparison, _max_bytes: usize, _link: &dyn Fn(&DiffRow) -> Option<String>) -> String {
    todo!()
}

/// 0, or with `fail_above` (in percent) 1 if the gate fails and 3 if the runs cannot be compared.
pub fn gate(_comparison: &Comparison, _fail_above: Option<f64>) -> ExitCode {
    todo!()
}
