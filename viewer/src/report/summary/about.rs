//! What ran, what the import had to say, and what was not recorded.

use leptos::prelude::*;
use warplens_analysis::{Run, Summary, Table};
use warplens_present::{units, words};

use crate::report::OpenReport;
use crate::report::tables::details::part;
use crate::ui::{bullets, card, facts, sentence, with_code};

/// The tables whose absence a flag explains, as the page calls them.
const RECORDABLE: [(Table, &str); 8] = [
    (Table::Kernels, "Kernels"),
    (Table::Ranges, "Ranges"),
    (Table::Memory, "Memory"),
    (Table::Mpi, "MPI"),
    (Table::Api, "API"),
    (Table::Offload, "OpenACC"),
    (Table::Os, "OS calls"),
    (Table::Functions, "CPU samples"),
];

pub fn view(report: &OpenReport) -> AnyView {
    let notes = notes(report);
    let metrics: Vec<_> = report
        .run
        .headline
        .metrics
        .iter()
        .map(|metric| format!("{}: {}", metric.name, words::metrics::shown(metric)))
        .collect();
    let body = view! {
        {facts(run_facts(&report.headline().run))}
        <div class="details-parts">
            {part("Metrics", (!metrics.is_empty()).then(|| bullets(metrics)))}
            {part("Notes", (!notes.is_empty()).then(|| bullets(notes)))}
            {part("Not in this trace", absent(report.headline()))}
        </div>
    };
    card("About this run", (), body)
}

fn run_facts(run: &Run) -> Vec<(&'static str, String)> {
    let several = |count: u32| if count > 1 { units::count(count.into()) } else { String::new() };
    let gpu_count =
        if run.gpu_count > 1 && !run.gpus.is_empty() { format!("{} × ", run.gpu_count) } else { String::new() };
    let facts = [
        ("Program", run.programs.join(", ")),
        ("GPU", gpu_count + &run.gpus.join(", ")),
        ("Driver", run.drivers.join(", ")),
        ("Ranks", several(run.rank_count)),
        ("Nodes", several(run.node_count)),
        ("Profiler", run.tools.join(", ")),
        ("Recorded", run.started_ns.map(date).unwrap_or_default()),
        ("Length", run.extent.map(|extent| units::duration(extent.duration_ns() as f64)).unwrap_or_default()),
        ("Events", run.extent.map(|_| units::count(run.events)).unwrap_or_default()),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

/// `2026-03-14 09:26 UTC`.
fn date(epoch_ns: i64) -> String {
    let iso = String::from(js_sys::Date::new(&(epoch_ns as f64 / 1e6).into()).to_iso_string());
    format!("{} UTC", iso[..16].replace('T', " "))
}

fn notes(report: &OpenReport) -> Vec<String> {
    let (head, headline) = (&report.run.head, report.headline());
    // Without a comparison, the top of the page says this.
    let steps = headline.steps().filter(|_| report.comparison.is_some()).map(words::run::steps);
    let events = match (head.directory, head.excerpt) {
        (None, _) => headline.run.extent.map(|_| "This report keeps the tables, but no timeline.".to_owned()),
        (_, Some(excerpt)) => Some(format!(
            "To stay small, this report keeps {} of the timeline. The tables cover the whole run.",
            units::duration(excerpt.duration_ns() as f64)
        )),
        _ => None,
    };
    let diagnostics = head.diagnostics.iter().map(|diagnostic| sentence(&diagnostic.to_string()));
    events.into_iter().chain(diagnostics).chain(steps).chain(headline.run.notes.iter().map(words::run::note)).collect()
}

/// Sets the command-line flags in `advice` as code, which also keeps them from breaking at a hyphen.
pub fn with_flags(advice: &str) -> AnyView {
    let word = |word: &str| match word.trim_end_matches('.') {
        flag if flag.starts_with("--") => format!("`{flag}`{}", &word[flag.len()..]),
        _ => word.to_owned(),
    };
    with_code(&advice.split(' ').map(word).collect::<Vec<_>>().join(" "))
}

fn absent(headline: &Summary) -> Option<AnyView> {
    let line = |&(table, title): &(Table, &'static str)| {
        let how =
            words::tables::how_to_record(table).filter(|_| !headline.has(table) && headline.run.could_record(table))?;
        Some(view! { <dt>{title}</dt><dd>{with_flags(&sentence(how))}</dd> })
    };
    let lines: Vec<_> = RECORDABLE.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| view! { <dl class="absent">{lines}</dl> }.into_any())
}
