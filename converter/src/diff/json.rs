use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use warplens_analysis::source::Source;
use warplens_present::words;
use warplens_verdict::{
    BudgetCheck, Change, ComparedMetric, ComparedRow, Comparison, Difference, ExactChange, Excess, Per,
};

/// The fields here are a promise: add to them, and never rename one.
pub fn json(comparison: &Comparison, fail_above: Option<f64>) -> impl Serialize {
    json_with_top_rows(comparison, fail_above, usize::MAX)
}

/// With the first `top` rows, and the highlights.
pub fn json_with_top_rows(comparison: &Comparison, fail_above: Option<f64>, top: usize) -> impl Serialize {
    let (name, causes) =
        (comparison.step_name.as_deref(), words::comparison::sentences(comparison, &comparison.causes));
    let notes = words::comparison::notes(comparison).into_iter().chain(super::blind_spot(comparison, fail_above));
    let fields = json!({
        "verdict": comparison.verdict,
        "reason": words::comparison::headline(comparison),
        "basis": if comparison.per == Per::Step { "step" } else { "call" },
        "baselines": comparison.baselines,
        "notes": notes.collect::<Value>(),
        "step": comparison.median_step.map(|step| figures(name, step, &causes)),
        "rows": null,
        "whole": comparison.whole.map(|whole| figures(name.or(Some("whole run")), whole, &causes)),
        "metrics": comparison.metrics.iter().map(metric).collect::<Value>(),
        "facts": comparison.exact.iter().flat_map(facts).collect::<Value>(),
        "budgets": budgets_json(&comparison.budgets),
        "repeats": comparison.repeats,
        "accepted": comparison.accepted.as_ref().map(|accepted| json!({ "reason": accepted.reason, "by": accepted.by })),
        "cpu_time": comparison.is_cpu_time,
        "differences": comparison.differences.iter().map(difference).collect::<Value>(),
        "rounds": comparison.rounds.map(|rounds| rounds.count),
    });
    WithRows { fields, rows: Rows(comparison, top) }
}

/// Rows are made one at a time as they are written, since all of a large run's would take gigabytes.
struct WithRows<'a> {
    fields: Value,
    rows: Rows<'a>,
}

struct Rows<'a>(&'a Comparison, usize);

impl Serialize for WithRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for (name, value) in self.fields.as_object().into_iter().flatten() {
            match name.as_str() {
                "rows" => object.serialize_entry(name, &self.rows)?,
                _ => object.serialize_entry(name, value)?,
            }
        }
        object.end()
    }
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = self.0.rows.iter().enumerate().filter(|(at, each)| *at < self.1 || each.highlight);
        serializer.collect_seq(rows.map(|(_, each)| row(self.0, each)))
    }
}

pub fn source_json(source: Option<&Source>) -> Value {
    json!(source.map(|source| json!({ "file": source.file, "line": source.line })))
}

fn facts(change: &ExactChange) -> impl Iterator<Item = Value> {
    change.figures.iter().map(|moved| {
        json!({
            "name": change.name,
            "what": moved.what,
            "value": number(moved.now),
            "baseline_value": number(moved.before),
            "ns": change.ns,
            "title": change.title,
            "architecture": change.target,
            "text": words::exact::figure(moved),
            "source": source_json(change.source.as_ref()),
        })
    })
}

pub fn budgets_json(checks: &[BudgetCheck]) -> Value {
    let excess = |it: &Excess| json!({ "name": it.place, "value": number(it.value), "limit": number(it.limit) });
    let check = |check: &BudgetCheck| {
        json!({
            "in": check.budget.place,
            "what": check.budget.what,
            "kept": check.outcome.as_ref().ok().map(Vec::is_empty),
            "over": check.outcome.iter().flatten().map(excess).collect::<Value>(),
            "text": words::exact::budget(check),
        })
    };
    checks.iter().map(check).collect()
}

/// A count is written as a whole number.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { json!(value as u64) } else { json!(value) }
}

fn difference(difference: &Difference) -> Value {
    let (name, values) = match difference {
        Difference::Card => ("card", None),
        Difference::Node => ("node", None),
        Difference::Named { name, before, now } => (name.as_str(), Some((now, before))),
    };
    let (value, baseline_value) = values.unzip();
    json!({ "name": name, "value": value, "baseline_value": baseline_value })
}

fn metric(judged: &ComparedMetric) -> Value {
    json!({
        "name": judged.metric.name,
        "unit": judged.metric.unit,
        "value": judged.metric.value,
        "baseline_value": judged.baseline,
        "change": judged.ratio(),
        "low": judged.interval().map(|[low, _]| low),
        "high": judged.interval().map(|[_, high]| high),
        "band": judged.band,
        "verdict": judged.verdict,
        "higher_is_better": judged.metric.higher_is_better,
        "gates": judged.metric.gates,
    })
}

fn row(comparison: &Comparison, row: &ComparedRow) -> Value {
    let mut object =
        figures(Some(&row.name), row.change_per_step_or_call(), &words::comparison::sentences(comparison, &row.causes));
    object["kind"] = json!(row.kind);
    object["baseline_name"] = json!(row.baseline_name);
    object["matters"] = json!(row.matters);
    object["guessed"] = json!(row.guessed);
    object["highlight"] = json!(row.highlight);
    object["phase"] = json!(row.phase);
    object["title"] = json!(row.title);
    let total = (comparison.per == Per::Run).then_some(row.change);
    object["total_ns"] = json!(total.and_then(|total| total.ns));
    object["baseline_total_ns"] = json!(total.and_then(|total| total.baseline_ns));
    object["source"] = source_json(row.source.as_ref());
    object["changed"] = json!(comparison.knows_changes.then_some(row.hunk.is_some()));
    object
}

fn figures(name: Option<&str>, change: Change, causes: &[String]) -> Value {
    json!({
        "name": name,
        "ns": change.ns,
        "baseline_ns": change.baseline_ns,
        "change": change.ratio(),
        "low": change.interval().map(|[low, _]| low),
        "high": change.interval().map(|[_, high]| high),
        "band": change.band,
        "verdict": change.verdict,
        "causes": causes,
    })
}
