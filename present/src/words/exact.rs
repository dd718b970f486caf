//! Exact changes and budgets.

use warplens_analysis::names::clip;
use warplens_analysis::{Budget, Exact};
use warplens_verdict::{BudgetCheck, ExactChange, Excess, Gate, Moved, Unchecked};

use super::{after, list};
use crate::units::{bytes, dimensions, percent, plural, rate};

const NAMED_EXCESSES: usize = 3;

/// `s_weno:714, 8% of the step: 94 → 32 registers, and now spills 432 B`
pub fn change(change: &ExactChange) -> String {
    format!("{}{}: {}.", change.title, after(", ", &context(change)), figures(change))
}

/// What follows its name.
pub fn context(change: &ExactChange) -> Option<String> {
    let share = change.share.map(|share| format!("{} of the step", percent(share)));
    let parts: Vec<String> = change.target.iter().map(|target| format!("for {target}")).chain(share).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub fn figures(change: &ExactChange) -> String {
    let mut parts: Vec<String> = change.figures.iter().map(figure).collect();
    if let [_, .., last] = &mut parts[..] {
        last.insert_str(0, "and ");
    }
    parts.join(", ") + &after(", against ", &change.was)
}

pub fn figure(&Moved { what, before, now, shapes }: &Moved) -> String {
    let [from, to] = shapes.map_or([before, now].map(|value| amount(what, value)), |shapes| shapes.map(dimensions));
    let noun = noun(what);
    match what {
        Exact::SpillBytes if before == 0.0 => format!("now spills {to}"),
        Exact::SpillBytes if now == 0.0 => "no longer spills".to_owned(),
        Exact::Grid | Exact::Block | Exact::Occupancy => format!("{noun} {from} → {to}"),
        // The two can round to the same.
        Exact::CopiedBytes if from == to => {
            format!("{} {} {noun}", bytes((now - before).abs()), if now > before { "more" } else { "less" })
        }
        _ => format!("{from} → {to} {noun}"),
    }
}

/// For a headline. `None` if all are kept.
pub fn unkept_budgets(checks: &[BudgetCheck]) -> Option<String> {
    let count = |gate| checks.iter().filter(|check| check.gate() == gate).count() as u64;
    let parts = [(count(Gate::Fails), "broken"), (count(Gate::CannotTell), "not checked")];
    let part = |(count, how)| {
        (count > 0).then(|| format!("{} {} {how}", plural(count, "budget"), if count == 1 { "is" } else { "are" }))
    };
    let parts: Vec<String> = parts.into_iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| format!("{}.", list(parts)))
}

/// A sentence for each that is not kept, the broken ones first.
pub fn budgets(checks: &[BudgetCheck]) -> Vec<String> {
    let of = |gate| checks.iter().filter(move |check| check.gate() == gate);
    of(Gate::Fails).chain(of(Gate::CannotTell)).map(budget).collect()
}

pub fn budget(BudgetCheck { budget, outcome }: &BudgetCheck) -> String {
    let name = format!(
        "The budget for {}{}",
        budget.what.name(),
        after(" in ", &budget.place.as_ref().map(|it| clip(it, 80)))
    );
    match outcome.as_deref() {
        Ok([]) => format!("{name} is kept."),
        Ok(all) => {
            let mut parts: Vec<String> = all.iter().take(NAMED_EXCESSES).map(|it| excess(budget, it)).collect();
            parts.extend((all.len() > NAMED_EXCESSES).then(|| format!("and {} more", all.len() - NAMED_EXCESSES)));
            format!("{name} is broken: {}.", parts.join("; "))
        }
        Err(why) => format!("{name} was not checked: {}.", unchecked(*why, budget.what)),
    }
}

fn excess(budget: &Budget, Excess { place, value, limit }: &Excess) -> String {
    let what = budget.what;
    let [value, over, limit] = [*value, value - limit, *limit].map(|figure| amount(what, figure));
    let whose = if budget.at_most.is_some() { "the limit of" } else { "the baseline's" };
    let how_much = format!("{value} {}, which is {over} over {whose} {limit}", noun(what));
    match place.as_ref().map(|place| clip(place, 80)) {
        Some(kernel) if Exact::OF_KERNELS.contains(&what) => format!("{kernel} has {how_much}"),
        place => format!("{how_much}{}", after(", mostly in ", &place)),
    }
}

fn unchecked(why: Unchecked, what: Exact) -> &'static str {
    match (why, what) {
        (Unchecked::NoMatch, _) => "nothing that has this figure is called so",
        (Unchecked::NoSteps, _) => "no step was found, so name it with --step",
        (Unchecked::Incomplete, _) => "the trace lost records",
        (Unchecked::Torn, _) => {
            "some kernels' lines in the build log are cut off or mixed, so build with Ninja or make -O"
        }
        (Unchecked::NoBaseline, _) => "no baseline has this figure",
        (_, Exact::SpillBytes) => "it needs a --build-log that has these kernels",
        (_, Exact::Registers | Exact::LocalBytes) => {
            "it needs a trace or a --build-log that states it for these kernels"
        }
        (_, Exact::DeviceMemoryBytes) => "it needs a trace from nsys --cuda-memory-usage=true",
        (_, Exact::Messages) => "it needs a trace with MPI calls",
        _ => "it needs a trace with the GPU's work, its copies and the calls to its runtime",
    }
}

fn amount(what: Exact, value: f64) -> String {
    match what {
        Exact::Occupancy => percent(value),
        _ if what.name().ends_with("_bytes") => bytes(value),
        _ => rate(value),
    }
}

fn noun(what: Exact) -> &'static str {
    match what {
        Exact::Launches => "launches per step",
        Exact::Synchronisations => "synchronisations per step",
        Exact::Allocations => "allocations per step",
        Exact::CopiesToHost => "copies to the host per step",
        Exact::CopiesToDevice => "copies to the device per step",
        Exact::CopiedBytes => "copied per step",
        Exact::Messages => "messages per step",
        Exact::SpillBytes => "of spills",
        Exact::LocalBytes => "of local memory",
        Exact::SharedBytes => "of shared memory",
        Exact::DeviceMemoryBytes => "of device memory",
        Exact::Registers | Exact::Steps | Exact::Grid | Exact::Block | Exact::Occupancy => what.name(),
    }
}
