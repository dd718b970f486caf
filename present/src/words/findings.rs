use warplens_analysis::findings::{Copies, CopyTime, Finding, FindingKind, HostTime};
use warplens_analysis::tuning::Bound;
use warplens_analysis::{Summary, Table};

use super::{after, list};
use crate::units::{bytes, count, duration, percent, plural, rate, rate_of};

/// Each kind's name in JSON and CSV, and its heading.
const TITLES: [(&str, &str); 14] = [
    ("busy-machine", "Busy machine"),
    ("gpu-idle", "Idle GPU"),
    ("launch-bound", "Launch overhead"),
    ("waiting-range", "Waiting, not working"),
    ("other-thread", "Work from another thread"),
    ("late-rank", "Load imbalance"),
    ("communication", "Communication"),
    ("copies-every-step", "Data movement"),
    ("pageable-copies", "Unpinned memory"),
    ("spilled-registers", "Local memory"),
    ("small-grid", "Grid too small"),
    ("below-roof", "Below the GPU's peak"),
    ("caused-wait", "Keeps other ranks waiting"),
    ("staging", "Round trips through the host"),
];

/// A heading of a few words.
pub fn title(finding: &Finding) -> &'static str {
    TITLES.iter().find(|(kind, _)| *kind == finding.kind()).map_or("Finding", |&(_, title)| title)
}

/// What to say of a run that has no findings, and whether that is good news. Most need GPU work or several ranks.
pub fn without_findings(summary: &Summary) -> (&'static str, bool) {
    let has_gpu_work = summary.has_kernels();
    match summary.breakdown.filter(|parts| parts.total_ns > 0.0) {
        Some(parts) if parts.compute_ns < 0.75 * parts.total_ns && has_gpu_work => {
            ("Kernels fill less than three quarters of the time, but no single cause stands out.", false)
        }
        Some(_) if has_gpu_work || summary.ranks.len() > 1 && summary.has(Table::Mpi) => ("Nothing stands out.", true),
        _ => (
            "Nothing could be checked: findings need a timeline with kernels, or with MPI calls of several ranks.",
            false,
        ),
    }
}

/// One sentence of plain text, with its evidence.
pub fn sentence(finding: &Finding) -> String {
    let per = if finding.ns_per_step.is_some() { " per step" } else { "" };
    let time = |ns: &f64| duration(*ns) + per;
    // Copies on several streams can add up to more than the step, which needs a word.
    let copy_time = |CopyTime { ns, exposed_ns }: &CopyTime| match *exposed_ns >= 0.9 * ns {
        true => time(ns),
        false => format!("{} over all streams, or {} without overlap", time(ns), duration(*exposed_ns)),
    };
    match &finding.what {
        FindingKind::GpuIdle { ns, is_shared, launching_ns, has_calls, host } => {
            let elsewhere = if *has_calls { "its own code" } else { "code or calls that were not traced" };
            let spent = |HostTime { ns, call, range }: &HostTime| {
                format!("{} in {}{}", duration(*ns), call.as_deref().unwrap_or(elsewhere), after(" inside ", range))
            };
            let others = if *is_shared { ", not counting other ranks' use of it" } else { "" };
            let host = list(host.iter().map(spent).collect());
            let more = launching_ns.map(|ns| format!(" Short gaps between launches add {}.", duration(ns)));
            format!(
                "The GPU is idle for {}{others}, of which the host spends {host}.{}",
                time(ns),
                more.unwrap_or_default()
            )
        }
        FindingKind::LaunchBound { ns, gaps, shorter_than_ns, range } => format!(
            "Launches limit the GPU: it idles {} in {} after kernels and copies shorter than {}{}. Fusing them, or \
             a graph, would save that.",
            time(ns),
            rate_of(*gaps, "gap"),
            duration(*shorter_than_ns),
            after(", mostly inside ", range),
        ),
        FindingKind::WaitingRange { range, ns, blocked_share, launched_ns } => format!(
            "{range} mostly waits for earlier GPU work: it is blocked on it for {} of its {}, and {}.",
            percent(*blocked_share),
            time(ns),
            launched_ns
                .map_or("it launches nothing itself".to_owned(), |ns| format!("its own GPU work takes {}", time(&ns))),
        ),
        FindingKind::OtherThread { range, own_ns, other_ns } => format!(
            "{range} seems to launch only {} of GPU work, but another thread launches {} while it is open.",
            duration(*own_ns),
            time(other_ns),
        ),
        FindingKind::LateRank { rank, also_late, own_ns, usual_ns, on_gpu, mostly_in } => format!(
            "Rank {rank} is late{}: it has {} of {}{per} against {} on the others{}.",
            match also_late[..] {
                [] => String::new(),
                [other] => format!(" (so is rank {other})"),
                _ => format!(" (so are {} more)", also_late.len()),
            },
            duration(*own_ns),
            if *on_gpu { "GPU work" } else { "work outside MPI" },
            duration(*usual_ns),
            after(", with most of the difference in ", mostly_in),
        ),
        FindingKind::Communication { ns, in_mpi, call, call_ns } => format!(
            "{} of the time is in {} with no other work under way: {}. The largest part is {call}, {}.",
            percent(finding.share),
            if *in_mpi { "MPI" } else { "communication" },
            time(ns),
            duration(call_ns.min(*ns)),
        ),
        FindingKind::CopiesEveryStep { time, copies, mostly_in } => {
            let each = |Copies { row, calls, bytes: size }: &Copies| {
                format!("{} {row}{}", rate(*calls), size.map_or(String::new(), |size| format!(" ({})", bytes(size))))
            };
            let copies = list(copies.iter().map(each).collect());
            format!("Copies in every step take {}: {copies}{}.", copy_time(time), after(", most in ", mostly_in))
        }
        FindingKind::PageableCopies { time, row, bytes_per_second } => format!(
            "Copies of pageable host memory take {}{}; pinned memory copies faster and can overlap kernels.",
            copy_time(time),
            bytes_per_second.map_or(String::new(), |speed| format!(" ({row} at {}/s)", bytes(speed))),
        ),
        FindingKind::SpilledRegisters { kernels, ns, top, local_bytes, registers } => format!(
            "Local memory, for arrays or spilled registers, is used in {} taking {}: {top} has {} per thread{}.",
            plural(*kernels, "kernel"),
            time(ns),
            bytes((*local_bytes).into()),
            registers.map_or(String::new(), |registers| format!(", with {} registers", count(registers.into()))),
        ),
        FindingKind::SmallGrid { top, blocks, processors, ns, others } => format!(
            "{top} launches {} on a GPU with {processors} multiprocessors, so part of the GPU is idle for its {}{}.",
            plural(*blocks, "block"),
            time(ns),
            if *others > 0 { format!(". The same goes for {}", plural(*others, "more kernel")) } else { String::new() },
        ),
        FindingKind::BelowRoof { kernel, share, dram_share, flops, bound, on_matrix_cores } => format!(
            "{kernel} takes {} of {} at {} of peak bandwidth{}.{}",
            percent(*share),
            if finding.ns_per_step.is_some() { "the step" } else { "the measured kernels' time" },
            percent(*dram_share),
            flops.map_or(String::new(), |(share, is_fp64)| format!(
                " and {} of the {} peak",
                percent(share),
                if *on_matrix_cores {
                    "matrix cores'"
                } else if is_fp64 {
                    "FP64"
                } else {
                    "FP32"
                }
            )),
            match bound {
                Bound::Unknown => String::new(),
                Bound::Memory if *dram_share < 0.6 =>
                    " It is bound by the caches or by memory instructions.".to_owned(),
                bound => format!(" It is bound by {}.", bound.name()),
            },
        ),
        FindingKind::CausedWait { work, rank, path_ns, wait_ns, is_alike_in_steps } => format!(
            "{work} puts {} on the critical path, {}, and the average rank waits {} for it.",
            time(path_ns),
            match rank {
                Some(rank) => format!("on rank {rank}"),
                None if *is_alike_in_steps => "on several ranks, one after the other".to_owned(),
                None => "on a different rank from step to step".to_owned(),
            },
            duration(*wait_ns),
        ),
        FindingKind::Staging(exchange) => format!(
            "Buffers go to the host and back in every step. The copies take {}, and the GPU idles {} next to them, which is {} of its idle time. {}",
            time(&exchange.staging_copies_ns),
            duration(exchange.staging_idle_ns),
            percent(exchange.share_of_idle),
            match exchange.transfer_ns {
                Some(_) => "GPU-aware MPI would send them from the GPU.",
                None => "If they are halos, use GPU-aware MPI. Otherwise keep them on the GPU.",
            },
        ),
        FindingKind::BusyMachine { ns, in_mpi } => format!(
            "The program waits for a CPU for {}, which is {} of the time: other programs share its cores, or it has more threads than cores.{}",
            time(ns),
            percent(finding.share),
            if *in_mpi < 0.25 {
                String::new()
            } else {
                format!(" {} of the time is in MPI, where ranks also wait for each other's turn.", percent(*in_mpi))
            },
        ),
        FindingKind::Worded { text, .. } => text.clone(),
    }
}
