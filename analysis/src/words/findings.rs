use std::fmt;

use super::{after, list};
use crate::findings::{Copies, CopyTime, HostTime, Observed};
use crate::units::{bytes, count, duration, percent, plural, rate, rate_of};
use crate::{FindingKind, Observation};

impl Observation {
    /// Its name in JSON and CSV.
    pub fn kind(&self) -> &'static str {
        self.what.finding_kind().map_or("communication", FindingKind::name)
    }

    /// A heading of a few words.
    pub fn title(&self) -> &'static str {
        match self.what.finding_kind() {
            Some(FindingKind::GpuIdle) => "Idle GPU",
            Some(FindingKind::WaitingRange) => "Waiting, not working",
            Some(FindingKind::LateRank) => "Load imbalance",
            Some(FindingKind::CopiesEveryStep) => "Data movement",
            Some(FindingKind::PageableCopies) => "Unpinned memory",
            Some(FindingKind::LaunchBound) => "Launch overhead",
            Some(FindingKind::SpilledRegisters) => "Register pressure",
            Some(FindingKind::OtherThread) => "Work from another thread",
            None => "Communication",
        }
    }
}

/// One sentence of plain text, with its evidence.
impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let per = if self.ns_per_step.is_some() { " per step" } else { "" };
        let time = |ns: &f64| duration(*ns) + per;
        // Copies on several streams can add up to more than the step, which needs a word.
        let copy_time = |CopyTime { ns, exposed_ns }: &CopyTime| match *exposed_ns >= 0.9 * ns {
            true => time(ns),
            false => format!("{} over all streams, or {} without overlap", time(ns), duration(*exposed_ns)),
        };
        f.write_str(&match &self.what {
            Observed::GpuIdle { ns, is_shared, has_calls, host } => {
                let elsewhere = if *has_calls { "its own code" } else { "code or calls that were not traced" };
                let spent = |HostTime { ns, call, range }: &HostTime| {
                    format!("{} in {}{}", duration(*ns), call.as_deref().unwrap_or(elsewhere), after(" inside ", range))
                };
                let others = if *is_shared { " beyond other ranks' turns on it" } else { "" };
                let host = list(host.iter().map(spent).collect());
                format!("The GPU is idle for {}{others}, of which the host spends {host}.", time(ns))
            }
            Observed::LaunchBound { ns, gaps, shorter_than_ns, range } => format!(
                "Launches limit the GPU: it idles {} in {} after kernels and copies shorter than {}{}, which fusing them \
                 or a graph would save.",
                time(ns),
                rate_of(*gaps, "gap"),
                duration(*shorter_than_ns),
                after(", most in ", range),
            ),
            Observed::WaitingRange { range, ns, blocked_share, launched_ns } => format!(
                "{range} mostly waits for earlier kernels: it is blocked on them for {} of its {}, and {}.",
                percent(*blocked_share),
                time(ns),
                launched_ns.map_or("it launches nothing itself".to_owned(), |ns| format!("its own GPU work takes {}", time(&ns))),
            ),
            Observed::OtherThread { range, own_ns, other_ns } => format!(
                "{range} seems to launch only {} of GPU work, but another thread launches {} while it is open.",
                duration(*own_ns),
                time(other_ns),
            ),
            Observed::LateRank { rank, also_late, own_ns, usual_ns, on_gpu, mostly_in } => format!(
                "Rank {rank} is late{}: it has {} of {}{per} against {} on the others{}.",
                match also_late[..] {
                    [] => String::new(),
                    [other] => format!(", and so is rank {other}"),
                    _ => format!(", and so are {} more", also_late.len()),
                },
                duration(*own_ns),
                if *on_gpu { "GPU work" } else { "work outside MPI" },
                duration(*usual_ns),
                after(", with most of the difference in ", mostly_in),
            ),
            Observed::Communication { ns, in_mpi, call, call_ns } => format!(
                "{} of the time is in {} with no other work under way: {}. The largest part is {call}, {}.",
                percent(self.share),
                if *in_mpi { "MPI" } else { "communication" },
                time(ns),
                duration(call_ns.min(*ns)),
            ),
            Observed::CopiesEveryStep { time, copies, mostly_in } => {
                let each = |Copies { row, calls, bytes: size }: &Copies| {
                    format!("{} {row}{}", rate(*calls), size.map_or(String::new(), |size| format!(" ({})", bytes(size))))
                };
                let copies = list(copies.iter().map(each).collect());
                format!("Copies in every step take {}: {copies}{}.", copy_time(time), after(", most in ", mostly_in))
            }
            Observed::PageableCopies { time, row, bytes_per_second } => format!(
                "Copies of pageable host memory take {}{}; pinned memory copies faster and can overlap kernels.",
                copy_time(time),
                bytes_per_second.map_or(String::new(), |speed| format!(" ({row} at {}/s)", bytes(speed))),
            ),
            Observed::SpilledRegisters { kernels, ns, top, local_bytes, registers } => format!(
                "Registers may be spilling in {} taking {}: {top} has {} of local memory a thread{}.",
                plural(*kernels, "kernel"),
                time(ns),
                bytes((*local_bytes).into()),
                registers.map_or(String::new(), |registers| format!(" beside {} registers", count(registers.into()))),
            ),
            Observed::Worded { text, .. } => text.clone(),
        })
    }
}
