use warplens_verdict::{Cause, Per, Quantity};

use super::after;
use crate::units::{
    bytes, count, dimensions, duration, duration_change, percent, percent_change, plural, quantity, rate, rate_of,
};

/// One sentence of plain text.
pub fn sentence(cause: &Cause, per: Per) -> String {
    let per = super::suffix(per);
    match cause {
        Cause::Moved { what, before, now } => {
            let (name, show, unit) = words(*what, per);
            let is_count =
                matches!(what, Quantity::DramBytes | Quantity::Fp32Flops | Quantity::Fp64Flops) && *before > 0.0;
            let growth = if is_count { format!(" ({})", percent_change(now / before - 1.0)) } else { String::new() };
            format!(
                "{name} {} from {} to {}{unit}{growth}.",
                if now > before { "grew" } else { "fell" },
                show(*before),
                show(*now)
            )
        }
        Cause::RegisterTrade { before, now, spilled, growth } => format!(
            "Registers {} → {} {} occupancy from {} to {}{}{}.",
            before.0,
            now.0,
            if now.1 > before.1 { "raised" } else { "lowered" },
            percent(before.1),
            percent(now.1),
            spilled.map_or(String::new(), |size| {
                format!(
                    ", {} it uses {} more local memory per thread",
                    if now.1 > before.1 { "but" } else { "and" },
                    bytes(size.into())
                )
            }),
            growth
                .filter(|&growth| growth >= 1.0)
                .map_or(String::new(), |growth| format!(": {:.1}× slower", 1.0 + growth)),
        ),
        Cause::DoublesForFloats => "It now computes in doubles where it used floats.".to_owned(),
        Cause::DramWasNoLimit => "Yet it is no faster, so memory bandwidth was not the limit.".to_owned(),
        Cause::SameTraffic { growth, and_occupancy } => {
            format!(
                "Memory traffic ({}) {} the same.",
                percent_change(*growth),
                if *and_occupancy { "and occupancy are" } else { "is" }
            )
        }
        Cause::CausedWait { work, rank, added_ns } => {
            let place = rank.map_or(String::new(), |rank| format!(" on rank {rank}"));
            format!("The average rank waits {}{per} longer for {work}{place}.", duration(*added_ns))
        }
        Cause::Grid(before, now) => {
            format!("The grid went from {} to {} blocks.", dimensions(*before), dimensions(*now))
        }
        Cause::Block(before, now) => {
            format!("The block went from {} to {} threads.", dimensions(*before), dimensions(*now))
        }
        Cause::NewCopies { more, are_fills, size, within } => {
            let noun =
                [["copies", "copy"], ["fills", "fill"]][usize::from(*are_fills)][usize::from(rate(*more) == "1")];
            let size = size.map_or(String::new(), |size| format!(", {} each", bytes(size as f64)));
            format!("{} new {noun}{per}{size}{}.", rate(*more), after(", in ", within))
        }
        Cause::New { calls, within } => {
            format!("It is new, with {}{per}{}.", rate_of(*calls, "call"), after(", in ", within))
        }
        Cause::Was { title, is_guess: false } => format!("It was {title}."),
        Cause::Was { title, is_guess: true } => format!("The match with {title} in the baseline is a guess."),
        Cause::Kernels { added, count } => {
            format!("{} {}.", plural(*count, "kernel"), if *added { "added" } else { "removed" })
        }
        Cause::LargestPart { title, added_ns } => {
            format!("The largest part is {title}, {}.", duration_change(*added_ns))
        }
        Cause::Replaces { growth } => {
            format!("Kernels were replaced, fused or split, and together they changed by {}.", percent_change(*growth))
        }
        Cause::Overlaps => "It overlaps other work differently, which explains the change.".to_owned(),
        Cause::OnRank { rank, ns, others_ns } => {
            format!("It takes {} on rank {rank}, and {} on the others.", duration(*ns), duration(*others_ns))
        }
        Cause::BusiestRank { rank } => {
            format!("These are the figures of the rank that spends most, now rank {rank}.")
        }
        Cause::OnlyWaits { rank, late } => format!("Rank {rank} only waits here, for late rank {late}."),
        Cause::LateRank(finding) => super::findings::sentence(finding),
        Cause::NoLongerLate { rank } => format!("Rank {rank} is no longer late."),
        Cause::Occasional { every_steps } => {
            format!("It runs once in {} steps, and its time is spread over them.", rate(*every_steps))
        }
        Cause::Periodic(cost) => super::run::occasional(cost),
        Cause::OutsideLoop => "It runs outside the main loop, and its time is spread over the steps.".to_owned(),
        Cause::CallsHeldEqual => {
            "Its number of calls varies by chance, so the baseline is scaled to as many.".to_owned()
        }
        Cause::Steps { now, before } if now == before => format!("One of {}.", plural((*now).into(), "step")),
        Cause::Steps { now, before } => {
            format!("One of {}, against {} in the baseline.", plural((*now).into(), "step"), count((*before).into()))
        }
        Cause::Rest { change } => format!("The rest of the time changed by {}.", percent_change(*change)),
        Cause::MostlyIn { function } => format!("The change is mostly in {function}."),
        Cause::Sampled { error_ns } => format!("From CPU samples, with a counting error of {}.", duration(*error_ns)),
        Cause::Worded(text) => text.clone(),
    }
}

/// Its name, how to show it, and what follows the figure.
fn words(what: Quantity, per: &'static str) -> (&'static str, fn(f64) -> String, &'static str) {
    match what {
        Quantity::Registers => ("Registers", |number| count(number as u64), ""),
        Quantity::LocalMemory => ("Local memory", bytes, " per thread"),
        Quantity::SharedMemory => ("Shared memory", bytes, " per block"),
        Quantity::Occupancy => ("Occupancy", percent, ""),
        Quantity::AchievedOccupancy => ("Achieved occupancy", percent, ""),
        Quantity::DramBytes => ("Memory traffic", bytes, " per launch"),
        Quantity::DramShare => ("Bandwidth", percent, " of its peak"),
        Quantity::Fp32Flops => ("FP32 work", crate::units::flops, " per launch"),
        Quantity::Fp64Flops => ("FP64 work", crate::units::flops, " per launch"),
        Quantity::L2Hits => ("L2 hits", percent, ""),
        Quantity::BankConflicts => ("Bank conflicts in shared memory", rate, " per launch"),
        Quantity::SectorsPerLoad => {
            ("Memory sectors fetched", |number| quantity(number, ""), " per load (more means poorer coalescing)")
        }
        Quantity::SpillBytes => ("Traffic to local memory, where registers spill,", bytes, " per launch"),
        Quantity::Calls => ("Calls", rate, per),
        Quantity::Size => ("The size", bytes, " per call"),
        Quantity::WaitForKernels => ("Its wait for earlier GPU work", duration, per),
        Quantity::InMpi => ("Its time in MPI", duration, per),
        Quantity::LaunchedWork => ("The GPU work that it launches", duration, per),
        Quantity::Idle => ("GPU idle time", duration, per),
        Quantity::Copies => ("Time in copies", duration, per),
        Quantity::Communication => ("Time in communication", duration, per),
    }
}
