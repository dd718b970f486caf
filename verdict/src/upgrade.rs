//! Turns the comparisons that earlier releases stored in pages and sites into today's. Nothing else knows their layout.

use rmpv::Value;
use warplens_analysis::stored::{Untyped, map};

pub(crate) fn comparison(mut stored: Value) -> Option<Value> {
    stored["version"].is_nil().then_some(())?;
    if !stored["basis"].is_nil() {
        from_sentences(&mut stored);
    }
    stored.edit_each("alerts", word_if_retired);
    stored.edit_each("caveats", word_if_retired);
    stored.edit_each("rows", |row| row.edit_each("causes", word_if_retired));
    Some(stored)
}

/// The caveats and causes of rules that are gone stay as sentences.
fn word_if_retired(said: &mut Value) {
    let name = said.as_str().or_else(|| said.as_map()?.first()?.0.as_str()).unwrap_or_default();
    let (fields, number) = (&said[name], |value: &Value| value.as_f64().unwrap_or(0.0));
    let text = match (name, fields["why"].as_str()) {
        ("Typical", _) => "These are medians over the steps, because pauses blur the mean.".to_owned(),
        ("Pauses", _) => {
            format!("A few slow steps add {:.0} ms, which the verdict leaves out.", number(&fields["added_ns"]) / 1e6)
        }
        ("SlowEnding", _) => {
            let [now, before] = ["now_ns", "before_ns"].map(|field| number(&fields[field]) / 1e6);
            format!("The run goes on much longer after its main loop, {now:.0} ms against {before:.0} ms.")
        }
        ("NoisyBaselines", _) => {
            let (title, percent) = (fields["title"].as_str().unwrap_or_default(), 100.0 * number(&fields["band"]));
            format!("The baselines disagree, so {title} has a noise of {percent:.0}%.")
        }
        ("BaseMoved", _) => {
            format!("The base commit had {}, so it is the only baseline.", fields.as_str().unwrap_or_default())
        }
        ("BaseRegressedToo", _) => "The base commit had regressed too, so part of this may come from there.".to_owned(),
        ("SlowerThanOddBase", _) => "It is slower than its base commit, whose one run was unusually fast.".to_owned(),
        ("SkippedBaselines", Some("OtherCard")) => {
            format!("Baselines from other cards or nodes were skipped: {}.", fields["count"])
        }
        ("SkippedBaselines", Some("Odd")) => {
            format!("Baselines far from the others were skipped: {}.", fields["count"])
        }
        _ => return,
    };
    *said = map([("Worded", text.into())]);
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
