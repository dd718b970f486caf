//! A comparison as text, Markdown and JSON, and the gate.

mod json;
mod prose;

use std::process::ExitCode;

use warplens_present::words;
use warplens_verdict::{Comparison, Gate};

pub use self::json::{json, source_json};
pub use self::prose::{markdown, source_cell, text};

const GATE_FAILED: u8 = 1;
pub const INCOMPARABLE: u8 = 3;

/// 0, or with `fail_above` (in percent) 1 if the gate fails and 3 if the runs cannot be compared.
pub fn gate(comparison: &Comparison, fail_above: Option<f64>) -> ExitCode {
    status(fail_above.map(|percent| comparison.gate(percent / 100.0)))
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
