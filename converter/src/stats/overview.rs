//! What `stats` prints when no table is named.

use serde_json::{Value, json};
use warplens_analysis::{Breakdown, Loop, Run, Steps, Summary, Table};
use warplens_present::link::Tab;
use warplens_present::units::{duration, percent, plural};
use warplens_present::words;

use super::tables::View;
use crate::text::Document;

/// The tables in the order of reading, with their headings and how many rows each shows.
const SECTIONS: [(Table, &str, usize); 13] = [
    (Table::Tree, "Ranges", 15),
    (Table::Ranges, "Ranges", 15),
    (Table::Kernels, "Kernels", 8),
    (Table::Routines, "Routines", 5),
    (Table::Operators, "Operators", 5),
    (Table::Graphs, "Graphs", 5),
    (Table::Memory, "Copies and fills", 5),
    (Table::Mpi, "MPI", 5),
    (Table::Ranks, "Ranks", 8),
    (Table::Offload, "OpenACC regions", 5),
    (Table::Functions, "CPU functions", 8),
    (Table::Api, "API calls", 5),
    (Table::Os, "OS calls", 3),
];

/// The tables are of the `chosen` loop, or else of the main one.
pub fn overview(run: &crate::Run, chosen: Option<&Loop>, top: Option<usize>) -> Document {
    let (summary, findings) = (&run.summary, &run.summary.findings);
    let mut document = Document::default();
    document.heading(if summary.is_compiled_only() { "Only compiled".to_owned() } else { title(&summary.run) });
    let other = chosen.filter(|chosen| Some(&chosen.steps) != summary.steps());
    match other {
        Some(Loop { steps, .. }) => document.sentences([words::run::steps(steps), step_time(steps)]),
        None => document.sentences(description(summary)),
    }

    if summary.loops.len() > 1 {
        document.heading("Phases");
        View::new(run, None, usize::MAX).add_to(&mut document, Table::Phases);
    }
    // Findings and the critical path are of the main loop alone.
    if other.is_none() && (summary.breakdown.is_some() || !findings.is_empty()) {
        document.heading("Findings");
        match &findings[..] {
            [] => document.sentences([words::findings::without_findings(summary).0.to_owned()]),
            findings => document.list(findings.iter().map(words::findings::sentence)),
        }
    }
    for (table, heading, rows) in SECTIONS.into_iter().filter(|&(table, ..)| is_worth_showing(summary, table)) {
        // A table may have rows only outside the steps.
        let has_rows = |own: &&Loop| table == Table::Ranks || !own.tables.rows(table).is_empty();
        let within = chosen.or(summary.loops.first()).filter(has_rows);
        document.heading(match (within, chosen.filter(|_| table != Table::Ranks)) {
            (None, _) if !summary.loops.is_empty() => format!("{heading}, outside the steady steps"),
            (_, Some(chosen)) => format!("{heading}, in {}", chosen.steps.name),
            _ => heading.to_owned(),
        });
        View::new(run, within, top.unwrap_or(rows)).add_to(&mut document, table);
    }
    for table in [Table::Counters, Table::Resources, Table::Collectives, Table::CriticalPath]
        .into_iter()
        .filter(|&table| other.is_none() && summary.has(table))
    {
        document.heading(Tab::of(table).title());
        View::new(run, None, top.unwrap_or(6)).add_to(&mut document, table);
    }

    let advice = advice(summary);
    if !advice.is_empty() && !summary.is_compiled_only() {
        document.heading("Not recorded");
        document.list(advice);
    }
    document
}

fn is_worth_showing(summary: &Summary, table: Table) -> bool {
    let rows = |table| summary.whole.rows(table).len();
    match table {
        // Totals have ranges, but not how they nest.
        Table::Ranges => summary.has(Table::Ranges) && !summary.has(Table::Tree),
        Table::Ranks => summary.ranks.len() > 1,
        Table::Routines => (1..rows(Table::Kernels)).contains(&rows(Table::Routines)),
        _ => summary.has(table),
    }
}

fn title(run: &Run) -> String {
    let program = if run.programs.is_empty() { "Unnamed program".to_owned() } else { run.programs.join(", ") };
    let gpus = match (run.gpu_count, run.gpus.join(", ")) {
        (0, _) => None,
        (count, models) if models.is_empty() => Some(plural(count.into(), "GPU")),
        (1, model) => Some(model),
        (count, models) => Some(format!("{count} × {models}")),
    };
    let several = |count: u32, noun| (count > 1).then(|| plural(count.into(), noun));
    let parts = [Some(program), gpus, several(run.rank_count, "rank"), several(run.node_count, "node")];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn description(summary: &Summary) -> Vec<String> {
    let run = &summary.run;
    let tools = if run.tools.is_empty() { String::new() } else { format!(", from {}", run.tools.join(" and ")) };
    let mut sentences = vec![match run.extent {
        Some(extent) => format!("{} in {}{tools}.", plural(run.events, "event"), duration(extent.duration_ns() as f64)),
        None if summary.is_compiled_only() => "A build log, without a trace.".to_owned(),
        None if Table::ALL.into_iter().all(|table| summary.whole.rows(table).is_empty()) => {
            format!("No events{tools}.")
        }
        None => format!("Totals without a timeline{tools}."),
    }];
    sentences.extend(run.notes.iter().map(words::run::note));
    sentences.extend(summary.context.iter().map(|(name, value)| format!("{name}: {value}.")));
    match summary.steps() {
        Some(steps) => {
            sentences.push(words::run::steps(steps));
            sentences.push(step_time(steps));
            sentences.extend(steps.occasional.iter().map(words::run::occasional));
        }
        None if run.extent.is_some() => {
            sentences.push("No step was found: if there is one, name it with --step.".into())
        }
        None => {}
    }
    let span = match summary.steps() {
        Some(_) => "the mean step's",
        None if run.rank_count > 1 => "the average rank's active",
        None => "the active",
    };
    sentences.extend(
        summary
            .breakdown
            .filter(|parts| parts.total_ns > 0.0)
            .map(|parts| format!("Of {span} {}: {}.", duration(parts.total_ns), shares(parts))),
    );
    sentences
}

fn step_time(steps: &Steps) -> String {
    let [median, mean] = [steps.median_ns, steps.mean_ns].map(duration);
    format!("Time per steady step: {median} (median), {mean} (mean). The tables give means.")
}

fn shares(breakdown: Breakdown) -> String {
    let parts = [
        (if breakdown.has_gpu { "kernels" } else { "host work" }, breakdown.compute_ns),
        ("copies", breakdown.copy_ns),
        ("communication", breakdown.communication_ns),
        ("GPU idle", breakdown.idle_ns),
        ("waiting for a CPU", breakdown.ready_ns),
    ];
    let share = |(name, ns): (&str, f64)| (ns > 0.0).then(|| format!("{name} {}", percent(ns / breakdown.total_ns)));
    let hidden_ns = breakdown.notable(breakdown.hidden_copy_ns) + breakdown.notable(breakdown.hidden_communication_ns);
    let overlap =
        (hidden_ns > 0.0).then(|| format!("with {} of copies and communication overlapped", duration(hidden_ns)));
    parts.into_iter().filter_map(share).chain(overlap).collect::<Vec<_>>().join(", ")
}

/// What to record for the tables that this run would gain most from.
fn advice(summary: &Summary) -> Vec<String> {
    let wanted = [
        (Table::Kernels, "Kernels", !summary.has(Table::Graphs)),
        (Table::Ranges, "Ranges", true),
        (Table::Mpi, "MPI calls", summary.run.rank_count > 1),
        (Table::Functions, "CPU functions", summary.run.gpu_count == 0),
    ];
    let missing = wanted
        .into_iter()
        .filter(|&(table, _, matters)| matters && !summary.has(table) && summary.run.could_record(table));
    missing
        .filter_map(|(table, title, _)| Some(format!("{title}: {}.", words::tables::how_to_record(table)?)))
        .collect()
}

/// The overview's figures. They are named here, so that a change in the stored summary cannot change them.
pub fn json(summary: &Summary) -> Value {
    let run = &summary.run;
    json!({
        "run": {
            "programs": run.programs,
            "gpus": run.gpus,
            "gpu_count": run.gpu_count,
            "node_count": run.node_count,
            "rank_count": run.rank_count,
            "tools": run.tools,
            "context": summary.context,
            "events": Some(run.events).filter(|&events| events > 0 || summary.whole == Default::default()),
            "duration_ns": run.extent.map(|extent| extent.duration_ns()),
            "notes": run.notes.iter().map(words::run::note).collect::<Value>(),
        },
        "step": summary.steps().map(|steps| json!({
            "name": steps.name,
            "count": steps.count,
            "warm_up": steps.warm_up,
            "start_up_ns": steps.start_up_ns,
            "median_ns": steps.median_ns,
            "mean_ns": steps.mean_ns,
        })),
        "breakdown": summary.breakdown.map(|parts| json!({
            "total_ns": parts.total_ns,
            "compute_ns": parts.compute_ns,
            "copy_ns": parts.has_gpu.then_some(parts.copy_ns),
            "communication_ns": parts.communication_ns,
            "idle_ns": parts.has_gpu.then_some(parts.idle_ns),
            "ready_ns": summary.main_timing().cpu.as_ref().filter(|_| !parts.has_gpu).map(|_| parts.ready_ns),
            "hidden_copy_ns": parts.has_gpu.then_some(parts.hidden_copy_ns),
            "hidden_communication_ns": parts.hidden_communication_ns,
        })),
        "diagnostics": summary.diagnostics.iter().map(|note| json!({ "message": note.message, "count": note.count })).collect::<Value>(),
    })
}
