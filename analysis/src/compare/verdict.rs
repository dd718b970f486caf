//! The verdict on a whole run, and the sentence that gives its reason.

use super::sides::Sides;
use super::{Basis, Change, DiffRow, Kind, RowVerdict, Rules, Verdict};
use crate::findings::list;
use crate::numbers::sum;
use crate::units::{count, duration, percent, percent_change};
use crate::{Summary, Table};

/// How many rows a headline names.
const NAMED_ROWS: usize = 3;

/// `rows` have the largest change first.
pub(super) fn decide(step: Option<Change>, rows: &[DiffRow], sides: &Sides<'_>) -> (Verdict, String) {
    let total = rows.iter().find(|row| row.kind == Kind::Gpu).map(|row| row.change);
    let step_is = |verdict| step.is_some_and(|step| step.verdict == verdict);
    let any_is = |verdict| step_is(verdict) || rows.iter().any(|row| row.matters && row.change.verdict == verdict);
    let is_trade = total.is_some_and(|total| total.verdict == RowVerdict::Improved) && !step_is(RowVerdict::Regressed);
    let (verdict, toward, against) = if any_is(RowVerdict::Regressed) && !is_trade {
        (Verdict::Regressed, RowVerdict::Regressed, RowVerdict::Improved)
    } else if any_is(RowVerdict::Improved) {
        (Verdict::Improved, RowVerdict::Improved, RowVerdict::Regressed)
    } else {
        return (Verdict::Unchanged, unchanged(step, total, sides));
    };

    let unit = if sides.basis == Basis::Step { "a step" } else { "a call" };
    let movers = |verdict| {
        let moved = || rows.iter().filter(move |row| row.matters && row.change.verdict == verdict);
        let specific: Vec<&DiffRow> = moved().filter(|row| row.highlight).collect();
        if specific.is_empty() { moved().take(1).collect() } else { specific }
    };
    let mut reason = match (
        step.filter(|step| step.verdict == toward),
        total.filter(|total| total.verdict == toward),
        movers(toward).as_slice(),
    ) {
        (Some(step), ..) => format!("{} a step {}.", how_much(step), figures(step, "")),
        (_, Some(total), [_, _, ..] | []) => format!("GPU work is {} {}.", how_much(total), figures(total, unit)),
        (.., [top, others @ ..]) => {
            let more =
                if others.is_empty() { String::new() } else { format!(", and {} more moved with it", others.len()) };
            format!("{} is {} {}{more}.", top.title, how_much(top.change), figures(top.change, unit))
        }
        (.., []) => String::new(),
    };
    if let Some(step) = step.filter(|step| step.verdict != toward) {
        reason += &match step.verdict {
            RowVerdict::Unchanged => {
                format!(" The step ({}) is within its noise of {}.", signed(step), percent(step.band))
            }
            _ => format!(" The step is {}.", how_much(step)),
        };
    }
    let opposite = movers(against);
    if !opposite.is_empty() {
        let mut named: Vec<String> =
            opposite.iter().take(NAMED_ROWS).map(|row| format!("{} ({})", row.title, signed(row.change))).collect();
        named.extend(opposite.len().checked_sub(NAMED_ROWS + 1).map(|more| format!("{} more", more + 1)));
        reason += &format!(" {}: {}.", if against == RowVerdict::Regressed { "Slower" } else { "Faster" }, list(named));
    }
    (verdict, reason)
}

/// Warns where the baselines differ so much that a large change would pass.
pub(super) fn doubt(step: Option<Change>, rows: &[DiffRow], rules: &Rules) -> Option<String> {
    let deciding = step
        .map(|step| ("the step", step))
        .into_iter()
        .chain(rows.iter().filter(|row| row.matters).map(|row| (row.title.as_str(), row.change)));
    let (name, widest) = deciding.max_by(|a, b| a.1.band.total_cmp(&b.1.band))?;
    let advice = "leave out those from before a change of speed";
    (widest.band > 3.0 * rules.host_floor.max(rules.device_floor))
        .then(|| format!("The baselines disagree, so {name} has a noise of {}: {advice}.", percent(widest.band)))
}

fn unchanged(step: Option<Change>, total: Option<Change>, sides: &Sides<'_>) -> String {
    let launches = |side: &Summary| sum(side.whole.rows(Table::Kernels).iter().map(|row| row.count));
    let (now, before) = (launches(sides.run), launches(sides.baselines[0]));
    let parts = [("the step", step), ("GPU work", total)].into_iter();
    let parts = parts.filter_map(|(what, change)| {
        change.map(|change| format!("{what} {} (noise {})", signed(change), percent(change.band)))
    });
    match parts.collect::<Vec<String>>() {
        parts if parts.is_empty() => "There is no step and no GPU work, so nothing here can make a verdict.".to_owned(),
        parts if sides.basis == Basis::Call && now != before => {
            format!(
                "No change beyond noise in one call: {}. But kernels ran {} times against {}.",
                parts.join(", "),
                count(now),
                count(before)
            )
        }
        parts => format!("No change beyond noise: {}.", parts.join(", ")),
    }
}

fn signed(change: Change) -> String {
    percent_change(change.ratio().unwrap_or(0.0))
}

/// `12.4% slower`
fn how_much(change: Change) -> String {
    format!(
        "{} {}",
        signed(change).trim_start_matches(['+', '-']),
        if change.added_ns() > 0.0 { "slower" } else { "faster" }
    )
}

/// `(8.10 ms to 9.10 ms a step, noise 3%)`
fn figures(change: Change, unit: &str) -> String {
    let [before, now] = [change.baseline_ns, change.ns].map(|ns| duration(ns.unwrap_or(0.0)));
    format!("({before} to {}, noise {})", format!("{now} {unit}").trim_end(), percent(change.band))
}
