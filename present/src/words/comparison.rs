use warplens_analysis::names::clip;
use warplens_verdict::{
    Cause, Change, ComparedMetric, ComparedRow, Comparison, Difference, Gate, Obstacle, Per, Reason, Rounds, RowKind,
    RowVerdict, Verdict,
};

use super::{causes, caveats, exact, list, metrics, suffix};
use crate::units::{duration, percent, percent_change, plural, signed_percent};

/// How many rows a headline names for each direction.
const NAMED_ROWS: usize = 3;

/// In plain text: what made the verdict or why there is none, then all that must not be missed.
pub fn headline(comparison: &Comparison) -> String {
    let mut sentences = match &comparison.reason {
        Reason::Obstacle(obstacle) => without_verdict(comparison, obstacle),
        Reason::Drift { title, growth, since, count, latest } => vec![format!(
            "{title} has crept up by {} since {since}, over {} that each passed, {} {}.",
            percent(*growth),
            plural(*count, "commit"),
            if latest.len() as u64 == *count { "namely" } else { "ending with" },
            list(latest.clone())
        )],
        Reason::Worded(text) => vec![text.clone()],
        Reason::Whole => by_whole(comparison),
        Reason::Row(row) => comparison.rows.get(*row as usize).map_or(Vec::new(), |row| by_row(comparison, row)),
        Reason::Metric(_) => Vec::new(),
        Reason::NoChange => no_change(comparison),
    };
    let has_moved = |judged: &&ComparedMetric| matches!(judged.verdict, RowVerdict::Regressed | RowVerdict::Improved);
    let moved = comparison.metrics.iter().filter(has_moved).filter(|_| comparison.is_measured());
    sentences.extend(moved.map(metrics::sentence));
    sentences.extend(warnings(comparison));
    sentences.join(" ")
}

/// The end of the headline: what the verdict leaves out, and what it may be due to besides the code.
pub fn warnings(comparison: &Comparison) -> Vec<String> {
    let by_cpu_time = (comparison.is_cpu_time && comparison.is_measured())
        .then(|| "The machine was busy, so times are CPU time outside MPI.".to_owned());
    let unsettled = comparison.rounds.filter(|rounds| !rounds.is_settled).map(|Rounds { count, limit, .. }| {
        format!(
            "After {}, it is still not sure on which side of {} the change lies.",
            plural(count.into(), "round"),
            percent(limit)
        )
    });
    let setting = differences(&comparison.differences).map(|all| format!("Besides the code, {all}."));
    exact::unkept_budgets(&comparison.budgets)
        .into_iter()
        .chain(by_cpu_time)
        .chain(comparison.alerts.iter().map(caveats::caveat))
        .chain(unsettled)
        .chain(setting)
        .collect()
}

/// `driver changed from 550.54 to 560.28 and the node changed`
pub fn differences(all: &[Difference]) -> Option<String> {
    let one = |difference: &Difference| match difference {
        Difference::Card => "the card changed".to_owned(),
        Difference::Node => "the node changed".to_owned(),
        Difference::Named { name, before, now } => format!("{name} changed from {before} to {now}"),
    };
    (!all.is_empty()).then(|| list(all.iter().map(one).collect()))
}

/// Where rounds that are still being recorded stand.
pub fn so_far(comparison: &Comparison) -> String {
    let parts: Vec<String> =
        totals(comparison).map(|(title, change)| format!("{title} {}", with_interval(change))).collect();
    if comparison.is_measured() { parts.join(", ") } else { "the two cannot be compared".to_owned() }
}

/// Sentences on the method, and on the limits of this comparison.
pub fn notes(comparison: &Comparison) -> Vec<String> {
    comparison.caveats.iter().map(caveats::caveat).collect()
}

pub fn sentences(comparison: &Comparison, causes: &[Cause]) -> Vec<String> {
    causes.iter().map(|cause| causes::sentence(cause, comparison.per)).collect()
}

/// What the figures are.
pub fn method(comparison: &Comparison) -> String {
    let mut against = plural(comparison.baselines.into(), "baseline");
    if let Some(rounds) = comparison.rounds {
        against = format!("the base, in {} of one recording each", plural(rounds.count.into(), "round"));
    } else if comparison.repeats > 0 {
        against += &format!(". This side is the median of {} recordings", comparison.repeats.saturating_add(1));
    }
    match (comparison.per, &comparison.step_name) {
        _ if comparison.is_compiled_only() => {
            let shares =
                comparison.exact.iter().any(|it| it.share.is_some()).then_some(" Shares are from the latest trace.");
            format!("Figures are the compiler's.{}", shares.unwrap_or_default())
        }
        (Per::Step, Some(step)) => {
            format!("Means over each steady {}, against {against}.", clip(step, 80))
        }
        (Per::Call, _) => format!("Medians over calls, against {against}."),
        _ => format!("Totals over the run, without any start-up, against {against}."),
    }
}

/// The phases that have no steps, on both sides.
pub fn outside_the_loops(comparison: &Comparison) -> Option<String> {
    let phases = comparison.rows.iter().filter(|row| row.kind == RowKind::Phase && !row.is_loop());
    let times = |row: &ComparedRow| {
        Some(format!(
            "the {} took {} against {}",
            row.title,
            duration(row.change.ns?),
            duration(row.change.baseline_ns?)
        ))
    };
    let parts: Vec<String> = phases.filter_map(times).collect();
    (!parts.is_empty()).then(|| format!("Outside the loops, {}.", list(parts)))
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

/// Like [`whole_title`], and it says if that is CPU time.
pub fn clock_title(comparison: &Comparison) -> &'static str {
    match (comparison.is_cpu_time, comparison.per) {
        (true, Per::Run) => "CPU time",
        (true, _) => "CPU time per step",
        (false, per) => whole_title(per),
    }
}

/// The whole and the GPU's work, as a sentence names them.
fn totals(comparison: &Comparison) -> impl Iterator<Item = (String, Change)> {
    let whole = comparison
        .whole
        .filter(|_| comparison.has_clock)
        .map(|whole| (clock_title(comparison).replace("Time", "time").replace("Run", "run"), whole));
    whole.into_iter().chain(comparison.gpu().map(|gpu| ("GPU work".to_owned(), gpu)))
}

fn without_verdict(comparison: &Comparison, obstacle: &Obstacle) -> Vec<String> {
    let times = totals(comparison).next().and_then(|(title, change)| {
        let (now, before) = (duration(change.ns?), duration(change.baseline_ns?));
        Some(format!("The {title} is {now}, against {before} in the baseline."))
    });
    let movers = movers(comparison, None).filter(|_| comparison.is_measured());
    let exact = comparison.is_compiled_only().then(|| match &comparison.exact[..] {
        [] if comparison.uncompared_kernels > 0 => "Nothing changed in the kernels that could be compared.".to_owned(),
        [] => "No kernel's registers, spills or memory changed.".to_owned(),
        [only] => exact::change(only),
        all => format!("{} changed. {}", plural(all.len() as u64, "kernel"), exact::change(&all[0])),
    });
    let uncompared = Some(comparison.uncompared_kernels).filter(|&count| count > 0).map(|count| {
        format!(
            "Not compared: {} that the baseline lacks, or whose lines in the log are torn.",
            plural(count, "kernel")
        )
    });
    [caveats::obstacle(obstacle)].into_iter().chain(exact).chain(uncompared).chain(times).chain(movers).collect()
}

fn by_whole(comparison: &Comparison) -> Vec<String> {
    let Some(whole) = comparison.whole else { return Vec::new() };
    let lead = match comparison.per {
        Per::Run => format!("The run is {}{}.", how_much(whole), figures(whole, "")),
        per => format!("{}{}{}.", how_much(whole), suffix(per), figures(whole, "")),
    };
    // With no row to name, the part of the step that grew is the nearest to a cause.
    let has_row = comparison.highlights().iter().any(|row| (row.change.added_ns() > 0.0) == (whole.added_ns() > 0.0));
    let cause = sentences(comparison, &comparison.causes).into_iter().next().filter(|_| !has_row);
    [lead].into_iter().chain(cause).chain(movers(comparison, None)).collect()
}

fn by_row(comparison: &Comparison, row: &ComparedRow) -> Vec<String> {
    let is_total = row.kind == RowKind::Phase && !row.is_loop();
    let (change, per) = (row.change, if is_total { "" } else { suffix(comparison.per) });
    let on_rank = row.causes.iter().find_map(|cause| match cause {
        Cause::BusiestRank { rank } => Some(format!(" on rank {rank}")),
        _ => None,
    });
    let name = match row.kind {
        RowKind::Gpu => format!("GPU work{}", in_phase(row)),
        RowKind::Phase if is_total => "The time outside the loops".to_owned(),
        _ => format!("{}{}", row.title, in_phase(row)),
    };
    let lead = match change.ratio() {
        Some(_) => {
            format!(
                "{name} is {}{}{}.",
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
        let title = match (&comparison.step_name, row.phase.is_some() || row.kind == RowKind::Phase) {
            (Some(name), true) => format!("The main loop's {}", clip(name, 60)),
            _ => clock_title(comparison).to_owned(),
        };
        format!("{title} changed by {}.", with_interval(whole))
    });
    [lead].into_iter().chain(movers(comparison, Some(row))).chain(whole).collect()
}

fn no_change(comparison: &Comparison) -> Vec<String> {
    let parts = totals(comparison).map(|(title, change)| format!("{title} {}", with_interval(change)));
    let movers: Vec<String> = movers(comparison, None).collect();
    let lead = if movers.is_empty() { "No change beyond noise" } else { "No change overall" };
    [format!("{lead}: {}.", parts.collect::<Vec<String>>().join(", "))].into_iter().chain(movers).collect()
}

/// The highlighted rows but `named`, in a sentence for each direction.
fn movers(comparison: &Comparison, named: Option<&ComparedRow>) -> impl Iterator<Item = String> {
    let mut rows = comparison.highlights();
    // Calls that wait are named only where nothing else went their way.
    let only_waits = |row: &ComparedRow| matches!(row.kind, RowKind::Mpi | RowKind::Api);
    let working: Vec<bool> =
        rows.iter().filter(|row| !only_waits(row)).map(|row| row.change.added_ns() > 0.0).collect();
    rows.retain(|&row| !(only_waits(row) && working.contains(&(row.change.added_ns() > 0.0))));
    let has_loser = named.is_some() || rows.iter().any(|row| row.change.added_ns() > 0.0);
    // What got faster does not explain a regression.
    let is_regression = !matches!(comparison.verdict, Verdict::Improved | Verdict::Unchanged);
    rows.retain(|&row| row.kind != RowKind::Gpu && Some(row) != named && (has_loser || !is_regression));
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
        RowVerdict::Removed => "gone".to_owned(),
        _ if row.change.ratio().is_none() => "new".to_owned(),
        _ => signed(row.change),
    };
    format!("{}{} ({how}{})", clip(&row.title, 60), in_phase(row), mostly_in(row))
}

fn in_phase(row: &ComparedRow) -> String {
    row.phase.as_ref().map_or(String::new(), |phase| format!(" in {}", clip(phase, 60)))
}

fn mostly_in(row: &ComparedRow) -> String {
    let callee = row.causes.iter().find_map(|cause| match cause {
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

/// `, between 5% and 11% (8.10 ms to 8.75 ms per step)`, to follow [`how_much`].
fn figures(change: Change, per: &str) -> String {
    let [before, now] = [change.baseline_ns, change.ns].map(|ns| duration(ns.unwrap_or(0.0)));
    let [low, high] = change.interval().unwrap_or_default();
    let [least, most] =
        if change.added_ns() > 0.0 { [low, high] } else { [-high, -low] }.map(|end| percent(end.max(0.0)));
    format!(", between {least} and {most} ({before} to {now}{per})")
}

/// `+0.4% (between -4.4% and +5.4%)`
fn with_interval(change: Change) -> String {
    if change.band > 1.0 {
        return format!("{} (too short or uneven to tell)", signed(change));
    }
    let [low, high] = change.interval().unwrap_or_default().map(signed_percent);
    format!("{} (between {low} and {high})", signed(change))
}

/// Says so if rows of this kind moved, and yet had no part in the verdict.
pub fn why_rows_do_not_count(comparison: &Comparison, kind: RowKind) -> Option<&'static str> {
    let mut moved =
        comparison.rows.iter().filter(|row| row.kind == kind && row.change.verdict != RowVerdict::Unchanged);
    (comparison.verdict == Verdict::Unchanged && kind != RowKind::Phase && moved.any(|row| !row.highlight)).then_some(
        "Some of these rows moved by more than their noise, but do not count towards the verdict: they are too small, or are host \
         time, which counts only when the time per step moves too.",
    )
}
