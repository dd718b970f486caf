//! A comparison as text, Markdown and JSON, and the gate.

mod exact;
mod json;
mod prose;

use std::process::ExitCode;

use warplens_present::words;
use warplens_verdict::{Comparison, Gate};

pub use self::exact::budgets_markdown;
pub use self::json::{budgets_json, json, json_with_top_rows, source_json};
pub use self::prose::{markdown, source_cell, text};

const GATE_FAILED: u8 = 1;
pub const INCOMPARABLE: u8 = 3;

/// 1 if a budget is broken or the gate of `fail_above` (in percent) fails, and 3 if either cannot tell.
pub fn gate(comparison: &Comparison, fail_above: Option<f64>) -> ExitCode {
    status(Some(comparison.outcome(fail_above.map(|percent| percent / 100.0))))
}

pub fn status(gate: Option<Gate>) -> ExitCode {
    match gate {
        Some(Gate::CannotTell) => ExitCode::from(INCOMPARABLE),
        Some(Gate::Fails) => ExitCode::from(GATE_FAILED),
        Some(Gate::Passes) | None => ExitCode::SUCCESS,
    }
}

/// Says what a gate that passes could not have seen.
fn blind_spot(comparison: &Comparison, fail_above: Option<f64>) -> Option<String> {
    words::comparison::blind_spot(comparison, fail_above? / 100.0)
}

/// Reads the value of `--fail-above`, with or without a percent sign.
pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').parse().ok();
    percent
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("give a percentage of 0 or more, such as 5")
}
