//! Turns the comparisons that earlier releases stored in pages and sites into today's. Nothing else knows their layout.

use rmpv::Value;
use warplens_analysis::stored::{Untyped, map};

pub(crate) fn comparison(mut stored: Value) -> Option<Value> {
    stored["version"].is_nil().then_some(())?;
    if !stored["basis"].is_nil() {
        from_sentences(&mut stored);
    }
    Some(stored)
}

/// Release 0.1.0 kept its reasons only as sentences, and the median step as the whole.
fn from_sentences(stored: &mut Value) {
    let worded = |text: &mut Value| *text = map([("Worded", text.clone())]);
    for (old, new) in [("basis", "per"), ("step", "whole"), ("step_causes", "causes"), ("notes", "caveats")] {
        let value = stored.take(old);
        stored.set(new, value);
    }
    stored.set("median_step", stored["whole"].clone());
    stored.set("worst_growth", worst_growth(stored).map_or(Value::Nil, Value::from));
    stored.edit("reason", worded);
    stored.edit_each("causes", worded);
    stored.edit_each("caveats", worded);
    stored.edit_each("rows", |row| row.edit_each("causes", worded));
    stored.set("has_clock", true);
    stored.set("alerts", Vec::<Value>::new());
    stored.set("metrics", Vec::<Value>::new());
    stored.set("repeats", 0);
    stored.set("knows_changes", false);
}

fn worst_growth(stored: &Value) -> Option<f64> {
    let is_regressed = |value: &&Value| value["verdict"].as_str() == Some("regressed");
    let rows = Some(stored).filter(is_regressed)?["rows"].as_array()?;
    let changes = rows.iter().filter(|row| row["matters"].as_bool() == Some(true)).map(|row| &row["change"]);
    let growth = |change: &Value| Some(change["ns"].as_f64()? / change["baseline_ns"].as_f64()? - 1.0);
    changes.chain([&stored["whole"]]).filter(is_regressed).filter_map(growth).reduce(f64::max)
}

/// A study had no version, and is otherwise as it was.
pub(crate) fn study(stored: Value) -> Option<Value> {
    stored["version"].is_nil().then_some(stored)
}
