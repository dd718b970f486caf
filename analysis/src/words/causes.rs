use super::after;
use crate::compare::{Quantity, Why};
use crate::units::{
    bytes, count, dimensions, duration, duration_change, percent, percent_change, plural, quantity, rate, rate_of,
};
use crate::{Cause, Per};

impl Cause {
    /// One sentence of plain text.
    pub fn sentence(&self, per: Per) -> String {
        let per = per.suffix();
        match &self.0 {
            Why::Moved { what, before, now } => {
                let (name, show, unit) = what.words(per);
                let is_count =
                    matches!(what, Quantity::DramBytes | Quantity::Fp32Flops | Quantity::Fp64Flops) && *before > 0.0;
                let growth =
                    if is_count { format!(" ({})", percent_change(now / before - 1.0)) } else { String::new() };
                format!(
                    "{name} {} from {} to {}{unit}{growth}.",
                    if now > before { "grew" } else { "fell" },
                    show(*before),
                    show(*now)
                )
            }
            Why::RegisterTrade { before, now, spilled, growth } => format!(
                "Registers {} → {} {} occupancy from {} to {}{}{}.",
                before.0,
                now.0,
                if now.1 > before.1 { "raised" } else { "lowered" },
                percent(before.1),
                percent(now.1),
                spilled.map_or(String::new(), |size| {
                    format!(
                        ", {} {} per thread spilled to local memory",
                        if now.1 > before.1 { "but" } else { "and" },
                        bytes(size.into())
                    )
                }),
                growth
                    .filter(|&growth| growth >= 1.0)
                    .map_or(String::new(), |growth| format!(": {:.1}× slower", 1.0 + growth)),
            ),
            Why::DoublesForFloats => "It now computes in doubles where it used floats.".to_owned(),
            Why::DramWasNoLimit => "Yet it is no faster, so memory bandwidth was not the limit.".to_owned(),
            Why::SameTraffic { growth, and_occupancy } => {
                format!(
                    "Memory traffic ({}) {} the same.",
                    percent_change(*growth),
                    if *and_occupancy { "and occupancy are" } else { "is" }
                )
            }
            Why::CausedWait { work, rank, added_ns } => {
                let place = rank.map_or(String::new(), |rank| format!(" on rank {rank}"));
                format!("The average rank waits {}{per} longer for {work}{place}.", duration(*added_ns))
            }
            Why::Grid(before, now) => {
                format!("The grid went from {} to {} blocks.", dimensions(*before), dimensions(*now))
            }
            Why::Block(before, now) => {
                format!("The block went from {} to {} threads.", dimensions(*before), dimensions(*now))
            }
            Why::NewCopies { more, are_fills, size, within } => {
                let noun =
                    [["copies", "copy"], ["fills", "fill"]][usize::from(*are_fills)][usize::from(rate(*more) == "1")];
                let size = size.map_or(String::new(), |size| format!(", {} each", bytes(size as f64)));
                format!("{} new {noun}{per}{size}{}.", rate(*more), after(", in ", within))
            }
            Why::New { calls, within } => {
                format!("It is new, with {}{per}{}.", rate_of(*calls, "call"), after(", in ", within))
            }
            Why::Was { title, is_guess: false } => format!("It was {title}."),
            Why::Was { title, is_guess: true } => format!("The match with {title} in the baseline is a guess."),
            Why::Kernels { added, count } => {
                format!("{} {}.", plural(*count, "kernel"), if *added { "added" } else { "removed" })
            }
            Why::LargestPart { title, added_ns } => {
                format!("The largest part is {title}, {}.", duration_change(*added_ns))
            }
            Why::Replaces { growth } => {
                format!(
                    "Kernels were replaced, fused or split, and together they changed by {}.",
                    percent_change(*growth)
                )
            }
            Why::Overlaps => "It overlaps other work differently, which explains the change.".to_owned(),
            Why::OnRank { rank, ns, others_ns } => {
                format!("It takes {} on rank {rank}, and {} on the others.", duration(*ns), duration(*others_ns))
            }
            Why::BusiestRank { rank } => {
                format!("These are the figures of the rank that spends most, now rank {rank}.")
            }
            Why::OnlyWaits { rank, late } => format!("Rank {rank} only waits here, for late rank {late}."),
            Why::LateRank(observation) => observation.to_string(),
            Why::NoLongerLate { rank } => format!("Rank {rank} is no longer late."),
            Why::Occasional { every_steps } => {
                format!("It runs once in {} steps, and its time is spread over them.", rate(*every_steps))
            }
            Why::Periodic(cost) => cost.describe(),
            Why::OutsideLoop => "It runs outside the main loop, and its time is spread over the steps.".to_owned(),
            Why::CallsHeldEqual => {
                "Its number of calls varies by chance, so the baseline is scaled to as many.".to_owned()
            }
            Why::Typical => "These are medians over the steps, because pauses blur the mean.".to_owned(),
            Why::Rest { change } => format!("The rest of the time changed by {}.", percent_change(*change)),
            Why::MostlyIn { function } => format!("The change is mostly in {function}."),
            Why::Sampled { error_ns } => format!("From CPU samples, with a counting error of {}.", duration(*error_ns)),
            Why::Worded(text) => text.clone(),
        }
    }
}

impl Quantity {
    /// Its name, how to show it, and what follows the figure.
    fn words(self, per: &'static str) -> (&'static str, fn(f64) -> String, &'static str) {
        match self {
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
}
