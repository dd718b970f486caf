//! Says what changed along with a time.

use warplens_profile::Launch;

use super::lines::Line;
use super::sides::Sides;
use super::{Basis, Change, RowVerdict};
use crate::names::clip;
use crate::units::{bytes, count, dimensions, duration, rate, rate_of};
use crate::{Breakdown, FindingKind, Occasional, Row, Summary, Table, Variant};

/// A part of a change is named as a cause if it is this share of it.
const TELLING_SHARE: f64 = 0.3;

/// What a part of a time is called, and how to read it from the whole.
type Part<Whole, Ns> = (&'static str, fn(&Whole) -> Ns);

pub(super) fn of_row(line: &Line<'_>, change: Change, sides: &Sides<'_>) -> Vec<String> {
    let moved = change.verdict != RowVerdict::Unchanged;
    let mut causes = Vec::new();
    if let (Some(new), Table::Memory) = (line.row, line.table) {
        causes.extend(new_copies(new, line.baseline()));
    }
    match (line.row, line.baseline()) {
        (Some(new), Some(old)) => {
            causes.extend(launch(new, old));
            if causes.is_empty() || line.table != Table::Memory {
                causes.extend(calls_and_bytes(new, old).filter(|_| moved && line.occasional_frequency().is_none()));
            }
            causes.extend(waits(new, old, change).filter(|_| moved));
            causes.extend(rank(line.table, new, old, change, sides).filter(|_| moved));
            causes.extend(line.occasional_frequency().map(|share| {
                format!("It runs once in {} steps, and its time is spread over them.", rate((1.0 / share).round()))
            }));
        }
        (Some(new), None) if causes.is_empty() => causes.extend(new.per_step.map(|step| {
            format!("It is new, with {} a step{}.", rate_of(step.calls, "call"), within(new.variants.first()))
        })),
        _ => {}
    }
    causes
}

/// Says which kernel of the baseline a row is, unless its name does.
pub(super) fn former_name(line: &Line<'_>) -> Option<String> {
    let (new, old) = (line.row?.title(line.table), line.baseline()?.title(line.table));
    if line.guessed {
        Some(format!("The match with {old} in the baseline is a guess."))
    } else {
        (new != old).then(|| format!("It was {old}."))
    }
}

/// The costs of every Nth step that are new or have grown. They are in no median, so they make no verdict.
pub(super) fn occasional(sides: &Sides<'_>, floor: f64) -> Vec<String> {
    let Some((new, old)) = sides.run.steps.as_ref().zip(sides.baselines[0].steps.as_ref()) else { return Vec::new() };
    let a_step = |costs: &[Occasional]| costs.first().map_or(0.0, |cost| cost.ns / f64::from(cost.every_steps));
    let (now, before) = (a_step(&new.occasional), a_step(&old.occasional));
    if now - before < f64::max(floor * before, 0.02 * old.mean_ns) {
        return Vec::new();
    }
    let mean = moved("the mean step", old.mean_ns, new.mean_ns, duration, "");
    new.occasional
        .iter()
        .take(2)
        .map(Occasional::describe)
        .chain([format!("The median leaves that out, but {mean}")])
        .collect()
}

/// What moved the step, apart from the rows.
pub(super) fn of_step(sides: &Sides<'_>, step: Change) -> Vec<String> {
    let (new, old) = (sides.run, sides.baselines[0]);
    if sides.basis != Basis::Step || step.verdict == RowVerdict::Unchanged {
        return Vec::new();
    }
    let late = match (late_rank(new), late_rank(old)) {
        (Some(rank), before) if before != Some(rank) => new
            .findings
            .iter()
            .find(|finding| finding.kind == FindingKind::LateRank)
            .map(|finding| finding.text.clone()),
        (None, Some(rank)) => Some(format!("Rank {rank} is no longer late.")),
        _ => None,
    };
    let parts: [Part<Breakdown, f64>; 3] = [
        ("GPU idle time", |all| all.idle_ns),
        ("Time in copies", |all| all.copy_ns),
        ("Time in communication", |all| all.communication_ns),
    ];
    let parts = parts.into_iter().filter_map(|(what, part)| {
        let (now, before) = (part(&new.breakdown?), part(&old.breakdown?));
        tells(now - before, step).then(|| moved(what, before, now, duration, " in the mean step"))
    });
    late.into_iter().chain(parts).collect()
}

/// Whether most of a range's change is a longer or shorter wait for something else.
pub(super) fn is_waiting(new: &Row, old: &Row, change: Change) -> bool {
    let wait_ns =
        |row: &Row| row.a_step(row.gpu.map(|gpu| gpu.wait_ns)).unwrap_or(0.0) + row.a_step(row.mpi_ns).unwrap_or(0.0);
    (wait_ns(new) - wait_ns(old)) / change.added_ns() >= 0.5
}

pub(super) fn late_rank(side: &Summary) -> Option<u32> {
    side.ranks.iter().find(|rank| rank.late).map(|rank| rank.rank)
}

fn launch(new: &Row, old: &Row) -> Vec<String> {
    // Of several shapes, which takes longest can be chance. So take the main one that the other side lacks.
    let shapes = |row: &Row| row.variants.iter().filter_map(|variant| variant.launch).collect::<Vec<Launch>>();
    let only_in = |these: &[Launch], those: &[Launch]| these.iter().find(|shape| !those.contains(shape)).copied();
    let (new, old) = (shapes(new), shapes(old));
    let Some((new, old)) = only_in(&new, &old).zip(only_in(&old, &new)) else { return Vec::new() };

    let number = |what, of: fn(Launch) -> Option<u32>, show: fn(f64) -> String, unit| {
        of(old).zip(of(new)).filter(|(a, b)| a != b).map(|(a, b)| moved(what, a.into(), b.into(), show, unit))
    };
    let shape = |what: &str, of: fn(Launch) -> Option<[u32; 3]>, unit: &str| {
        of(old)
            .zip(of(new))
            .filter(|(a, b)| a != b)
            .map(|(a, b)| format!("{what} went from {} to {} {unit}.", dimensions(a), dimensions(b)))
    };
    let causes = [
        number("Registers", |launch| launch.registers, |number| count(number as u64), ""),
        number("Local memory", |launch| launch.local_bytes, bytes, " a thread"),
        shape("The grid", |launch| launch.grid, "blocks"),
        shape("The block", |launch| launch.block, "threads"),
        number("Shared memory", |launch| launch.shared_bytes, bytes, " a block"),
    ];
    causes.into_iter().flatten().collect()
}

fn calls_and_bytes(new: &Row, old: &Row) -> Option<String> {
    let differs = |(a, b): &(f64, f64)| (a - b).abs() > 0.02 * a.max(*b);
    let both = |figure: fn(&Row) -> Option<f64>| figure(old).zip(figure(new)).filter(differs);
    let calls = both(|row| Some(row.per_step?.calls)).map(|(a, b)| moved("Calls", a, b, rate, " a step"));
    calls.or_else(|| {
        both(|row| Some(row.bytes? as f64 / row.count.max(1) as f64))
            .map(|(a, b)| moved("The size", a, b, bytes, " a call"))
    })
}

/// The copies of a size or place that the baseline has fewer of.
fn new_copies(new: &Row, old: Option<&Row>) -> Vec<String> {
    let a_step = |row: &Row, like: &Variant| {
        let alike =
            row.variants.iter().filter(|variant| (variant.bytes, &variant.within) == (like.bytes, &like.within));
        row.a_step(Some(crate::numbers::sum(alike.map(|variant| variant.count)))).unwrap_or(0.0)
    };
    let calls = |row: Option<&Row>| row.and_then(|row| row.per_step).map_or(0.0, |step| step.calls);
    let describe = |variant: &Variant| {
        let more = a_step(new, variant) - old.map_or(0.0, |old| a_step(old, variant));
        let noun = match (new.name == "fill", rate(more) == "1") {
            (true, true) => "fill",
            (true, false) => "fills",
            (false, true) => "copy",
            (false, false) => "copies",
        };
        let size = variant.bytes.map_or(String::new(), |size| format!(", {} each", bytes(size as f64)));
        (more >= 0.5).then(|| format!("{} new {noun} a step{size}{}.", rate(more), within(Some(variant))))
    };
    new.variants.iter().filter(|_| calls(Some(new)) >= calls(old) + 0.5).filter_map(describe).take(2).collect()
}

fn waits(new: &Row, old: &Row, change: Change) -> impl Iterator<Item = String> {
    let parts: [Part<Row, Option<u64>>; 3] = [
        ("Its wait for earlier kernels", |row| Some(row.gpu?.wait_ns)),
        ("Its time in MPI", |row| row.mpi_ns),
        ("The GPU work that it launches", |row| Some(row.gpu?.busy_ns)),
    ];
    parts.into_iter().filter_map(move |(what, part)| {
        let (now, before) = (new.a_step(part(new))?, old.a_step(part(old))?);
        tells(now - before, change).then(|| moved(what, before, now, duration, " in the mean step"))
    })
}

/// Names the rank that a growth is on, and tells its own work from waiting for a late one.
fn rank(table: Table, new: &Row, old: &Row, change: Change, sides: &Sides<'_>) -> Option<String> {
    let (top, before) = (new.per_step?.busiest?, old.per_step?.busiest?);
    let imbalance_grew = (top.ns - top.others_ns) - (before.ns - before.others_ns);
    if change.added_ns() <= 0.0 || imbalance_grew < 0.5 * change.added_ns() {
        return None;
    }
    let only_waits = table == Table::Mpi || crate::names::is_communication(&new.name) || is_waiting(new, old, change);
    Some(match late_rank(sides.run) {
        Some(late) if only_waits && late != top.rank => {
            format!("Rank {} only waits here, for late rank {late}.", top.rank)
        }
        _ => format!(
            "It takes {} on rank {}, and {} on the others.",
            duration(top.ns),
            top.rank,
            duration(top.others_ns)
        ),
    })
}

/// Whether a part moved the same way as the whole, by enough to name it.
fn tells(part_added_ns: f64, whole: Change) -> bool {
    whole.added_ns() != 0.0 && part_added_ns / whole.added_ns() >= TELLING_SHARE
}

fn moved(what: &str, before: f64, now: f64, show: fn(f64) -> String, unit: &str) -> String {
    format!("{what} {} from {} to {}{unit}.", if now > before { "grew" } else { "fell" }, show(before), show(now))
}

fn within(variant: Option<&Variant>) -> String {
    variant
        .and_then(|variant| variant.within.as_deref())
        .map_or(String::new(), |range| format!(", in {}", clip(range, 80)))
}
