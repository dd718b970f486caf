use serde_json::{Value, json};
use warplens_analysis::{Change, Comparison, DiffRow};

/// The fields here are a promise: add to them, and never rename one.
pub fn json(comparison: &Comparison) -> Value {
    let step = comparison.step.map(|step| figures(comparison.step_name.as_deref(), step, &comparison.step_causes));
    json!({
        "verdict": comparison.verdict,
        "reason": comparison.reason,
        "basis": comparison.basis,
        "baselines": comparison.baselines,
        "notes": comparison.notes,
        "step": step,
        "rows": comparison.rows.iter().map(row).collect::<Value>(),
    })
}

fn row(row: &DiffRow) -> Value {
    let mut object = figures(Some(&row.name), row.change, &row.causes);
    object["kind"] = json!(row.kind);
    object["baseline_name"] = json!(row.baseline_name);
    object["matters"] = json!(row.matters);
    object["guessed"] = json!(row.guessed);
    object["highlight"] = json!(row.highlight);
    object
}

fn figures(name: Option<&str>, change: Change, causes: &[String]) -> Value {
    json!({
        "name": name,
        "ns": change.ns,
        "baseline_ns": change.baseline_ns,
        "change": change.ratio(),
        "band": change.band,
        "verdict": change.verdict,
        "causes": causes,
    })
}
