//! Turns the summaries of earlier releases into today's. Nothing else knows their layout.

use rmpv::Value;

use super::{Untyped, map};

/// Version 1 was a `summary`. Version 2 put `facts` beside it, and version 3 made them one.
pub(super) fn summary(mut stored: Value) -> Option<Value> {
    let version = stored["version"].as_u64().filter(|version| (1..=2).contains(version))?;
    let (mut summary, mut facts) = (stored.take("summary"), stored.take("facts"));
    summary.set("method", version);

    summary.edit_each("findings", |finding| {
        let worded = map([("kind", finding.take("kind")), ("text", finding.take("text"))]);
        finding.set("what", map([("Worded", worded)]));
    });
    if !facts.is_nil() {
        summary.set("findings", facts.take("observations"));
    }
    facts.edit_each("extras", |table| {
        *table = table.as_str().unwrap_or_default().replace("CriticalPath", "critical-path").to_lowercase().into();
    });
    summary.set("omitted", facts.take("extras"));
    for field in ["rules", "metrics", "sources", "gpu", "occupancy", "counters", "flow", "measures"] {
        summary.set(field, facts.take(field));
    }

    summary.edit("run", |run| run.edit_each("notes", |note| *note = map([("Worded", note.clone())])));
    let (steps, tables) = (summary.take("steps"), summary.take("steady"));
    if !steps.is_nil() {
        summary.set("loops", vec![map([("steps", steps), ("tables", tables)])]);
    }
    Some(summary)
}
