use warplens_analysis::names::clip;
use warplens_verdict::{
    Cause, Caveat, Change, ComparedMetric, ComparedRow, Comparison, Gate, Per, Reason, RowKind, RowVerdict, Verdict,
};

use super::{causes, caveats, list, metrics, suffix};
use crate::units::{duration, percent, percent_change, plural};

/// How many rows a headline names for each direction.
const NAMED_ROWS: usize = 3;

/// In plain text: what made the verdict or why there is none, then all that must not be missed.
pub fn headline(comparison: &Comparison) -> String {
    let mut sentences = match &comparison.reason {
        Reason::Obstacle(obstacle) => vec![caveats::obstacle(obstacle)],
        Reason::Worded(text) => vec![text.clone()],
        Reason::Whole => by_whole(comparison),
        Reason::Row(row) => comparison.rows.get(*row as usize).map_or(Vec::new(), |row| by_row(comparison, row)),
        Reason::Metric(_) => Vec::new(),
        Reason::NoChange => no_change(comparison),
    };
    let has_moved = |judged: &&ComparedMetric| matches!(judged.verdict, RowVerdict::Regressed | RowVerdict::Improved);
    let moved = comparison.metrics.iter().filter(has_moved).filter(|_| comparison.verdict != Verdict::Incomparable);
    sentences.extend(moved.map(metrics::sentence));
    sentences.extend(comparison.alerts.iter().map(caveats::caveat));
    sentences.join(" ")
}

/// Sentences on the method, and on the limits of this comparison.
pub fn notes(comparison: &Comparison) -> Vec<String> {
    let applies = |caveat: &&Caveat| **caveat != Caveat::OneBaseline || comparison.verdict != Verdict::Incomparable;
    comparison.caveats.iter().filter(applies).map(caveats::caveat).collect()
}

pub fn sentences(comparison: &Comparison, causes: &[Cause]) -> Vec<String> {
    causes.iter().map(|cause| causes::sentence(cause, comparison.per)).collect()
}

/// What the figures are.
pub fn method(comparison: &Comparison) -> String {
    let mut against = plural(comparison.baselines.into(), "baseline");
    if comparison.repeats > 0 {
        against += &format!(". This side is the median of {} recordings", comparison.repeats.saturating_add(1));
    }
    match (comparison.per, &comparison.step_name) {
        (Per::Step, Some(step)) => {
            format!("Means over each steady {}, without rare outliers, against {against}.", clip(step, 80))
        }
        (Per::Call, _) => format!("Medians over calls, against {against}."),
        _ => format!("Totals over the run, without any start-up, against {against}."),
    }
}

/// Says what a gate that passed could not have seen, if noise is wider than its `limit`.
pub fn blind_spot(comparison: &Comparison, limit: f64) -> Option<String> {
    let figures = totals(comparison).filter(|(_, change)| change.band > limit);
    let unseen: Vec<String> = figures.map(|(title, change)| format!("{} in {title}", percent(change.band))).collect();
    (comparison.gate(limit) == Gate::Passes && comparison.accepted.is_none() && !unseen.is_empty()).then(|| {
        format!("The gate is {}, but a change under {} cannot be told from noise.", percent(limit), unseen.join(" or "))
    })
}

/// What [`Comparison::whole`] is the time of.
pub fn whole_title(per: Per) -> &'static str {
    if per == Per::Run { "Run time" } else { "Time per step" }
}

/// The whole and the GPU's work, as a sentence names them.
fn totals(comparison: &Comparison) -> impl Iterator<Item = (String, Change)> {
    let whole = comparison
        .whole
        .filter(|_| comparison.has_clock)
        .map(|whole| (whole_title(comparison.per).to_lowercase(), whole));
    whole.into_iter().chain(comparison.gpu().map(|gpu| ("GPU work".to_owned(), gpu)))
}

fn by_whole(comparison: &Comparison) -> Vec<String> {
    let Some(whole) = comparison.whole else { return Vec::new() };
    let lead = match comparison.per {
        Per::Run => format!("The run is {} {}.", how_much(whole), figures(whole, "")),
        per => format!("{}{} {}.", how_much(whole), suffix(per), figures(whole, "")),
    };
    [lead].into_iter().chain(movers(comparison, None)).collect()
}

fn by_row(comparison: &Comparison, row: &ComparedRow) -> Vec<String> {
    let (change, per) = (row.change, suffix(comparison.per));
    let on_rank = row.causes.iter().find_map(|cause| match cause {
        Cause::BusiestRank { rank } => Some(format!(" on rank {rank}")),
        _ => None,
    });
    let name = if row.kind == RowKind::Gpu { "GPU work" } else { &row.title };
    let lead = match change.ratio() {
        Some(_) => {
            format!(
                "{name} is {}{} {}.",
                how_much(change),
                on_rank.unwrap_or_else(|| mostly_in(row)),
                figures(change, per)
            )
        }
        None => {
            let net = row.causes.iter().find_map(|cause| match cause {
                Cause::Replaces { growth } => {
                    Some(format!(", or {} after what other kernels gained", percent_change(*growth)))
                }
                _ => None,
            });
            let (what, ns) =
                change.ns.map_or(("is gone, and took", change.baseline_ns), |ns| ("is new, and takes", Some(ns)));
            format!("{name} {what} {}{per}{}.", duration(ns.unwrap_or(0.0)), net.unwrap_or_default())
        }
    };
    let whole = comparison.whole.filter(|_| comparison.has_clock).map(|whole| {
        format!("{} ({}) is within its noise of {}.", whole_title(comparison.per), signed(whole), percent(whole.band))
    });
    [lead].into_iter().chain(movers(comparison, Some(row))).chain(whole).collect()
}

fn no_change(comparison: &Comparison) -> Vec<String> {
    let parts = totals(comparison)
        .map(|(title, change)| format!("{title} {} (noise {})", signed(change), percent(change.band)));
    let movers: Vec<String> = movers(comparison, None).collect();
    let lead = if movers.is_empty() { "No change beyond noise" } else { "No change overall" };
    [format!("{lead}: {}.", parts.collect::<Vec<String>>().join(", "))].into_iter().chain(movers).collect()
}

/// The highlighted rows but `named`, in a sentence for each direction.
fn movers(comparison: &Comparison, named: Option<&ComparedRow>) -> impl Iterator<Item = String> {
    let mut rows = comparison.highlights();
    rows.retain(|&row| !matches!(row.kind, RowKind::Gpu | RowKind::Mpi | RowKind::Api) && Some(row) != named);
    let directions = if comparison.verdict == Verdict::Improved { [false, true] } else { [true, false] };
    directions.into_iter().filter_map(move |slower| {
        let moved: Vec<&&ComparedRow> = rows.iter().filter(|row| (row.change.added_ns() > 0.0) == slower).collect();
        let mut names: Vec<String> = moved.iter().take(NAMED_ROWS).map(|row| mention(row)).collect();
        names.extend((moved.len() > NAMED_ROWS).then(|| format!("{} more", moved.len() - NAMED_ROWS)));
        (!names.is_empty()).then(|| format!("{}: {}.", if slower { "Slower" } else { "Faster" }, list(names)))
    })
}

/// `s_weno:702 (+12.4%)`, `compute_z (+30.0%, mostly in pow)`
fn mention(row: &ComparedRow) -> String {
    let how = match row.change.verdict {
        RowVerdict::Added => "new".to_owned(),
        RowVerdict::Removed => "gone".to_owned(),
        _ => signed(row.change),
    };
    format!("{} ({how}{})", clip(&row.title, 60), mostly_in(row))
}

fn mostly_in(row: &ComparedRow) -> String {
    let callee = row.causes.iter().find_map(|cause| match &*cause {
        Cause::MostlyIn { function } => Some(format!(", mostly in {function}")),
        _ => None,
    });
    callee.unwrap_or_default()
}

fn signed(change: Change) -> String {
    percent_change(change.ratio().unwrap_or(0.0))
}

/// `12.4% slower`
fn how_much(change: Change) -> String {
    let direction = if change.added_ns() > 0.0 { "slower" } else { "faster" };
    format!("{} {direction}", signed(change).trim_start_matches(['+', '-']))
}

/// `(8.10 ms to 9.10 ms per step, noise 3%)`
fn figures(change: Change, per: &str) -> String {
    let [before, now] = [change.baseline_ns, change.ns].map(|ns| duration(ns.unwrap_or(0.0)));
    format!("({before} to {now}{per}, noise {})", percent(change.noise()))
}

/// Says so if rows of this kind moved, and yet had no part in the verdict.
pub fn why_rows_do_not_count(comparison: &Comparison, kind: RowKind) -> Option<&'static str> {
    let mut moved =
        comparison.rows.iter().filter(|row| row.kind == kind && row.change.verdict != RowVerdict::Unchanged);
    (comparison.verdict == Verdict::Unchanged && moved.any(|row| !row.highlight)).then_some(
        "Some of these rows moved by more than their noise, but do not count towards the verdict: they are too small, or are host \
         time, which counts only when the time per step moves too.",
    )
}
