//! The sentences that go with occupancy, counters, the critical path and messages.

use warplens_analysis::flow::{CriticalPath, Exchange, PathKind};
use warplens_analysis::tuning::{CounterRow, Counters, Fit, Limit, Occupancy};
use warplens_analysis::{Summary, Table};
use warplens_profile::{Architecture, Gauge, PeakSource};

use super::list;
use crate::units::{duration, percent, plural};

/// What a reader of the table should know, most important first.
pub fn notes(summary: &Summary, table: Table) -> Vec<String> {
    match table {
        Table::Counters => summary.counters.iter().flat_map(counter_notes).collect(),
        Table::CriticalPath => {
            summary.flow.path.iter().flat_map(|path| path_notes(path).into_iter().chain(gaps(summary))).collect()
        }
        Table::Messages => message_notes(summary),
        Table::Collectives => collective_notes(summary),
        Table::Resources => vec![
            "From the build log. Occupancy is the most that the registers allow. The stack holds arrays too."
                .to_owned(),
        ],
        _ => Vec::new(),
    }
}

/// What to record so that this table has rows. `None` where having none is no gap in the recording.
pub fn how_to_record(table: Table) -> Option<&'static str> {
    Some(match table {
        Table::Kernels | Table::Routines => "record with nsys --trace=cuda or rocprofv3 --kernel-trace",
        Table::Ranges | Table::Tree => {
            "annotate the program, and record with nsys --trace=nvtx or rocprofv3 --marker-trace"
        }
        Table::Memory => "record with nsys --trace=cuda or rocprofv3 --memory-copy-trace",
        Table::Mpi => "record with nsys --trace=mpi",
        Table::Api => "record with nsys --trace=cuda or rocprofv3 --hip-trace",
        Table::Offload => "record an OpenACC program with nsys --trace=openacc",
        Table::Os => "record with nsys --trace=osrt",
        Table::Functions => "record with nsys --sample=process-tree",
        Table::Counters => {
            "record with ncu --set detailed or rocprof-compute profile, and give the result with --counters"
        }
        Table::CriticalPath => {
            "it needs a timeline with any GPU work and, for a long run, a step: name one with --step"
        }
        Table::Phases => "it needs a trace with timestamps",
        Table::Messages => "it needs sends and receives: record several ranks with nsys --trace=mpi, of 2023 or later",
        Table::Operators => "record with PyTorch's profiler and record_shapes=True, or with emit_nvtx under nsys",
        Table::Collectives => "it needs kernels of NCCL or RCCL, or nsys --trace=mpi",
        Table::Resources => {
            "compile with -Xptxas -v, -gpu=ptxinfo or -Rpass-analysis=kernel-resource-usage, and give the log with --build-log"
        }
        Table::Graphs | Table::Ranks | Table::Findings => return None,
    })
}

/// `31%, limited by its 94 registers. At 80 registers it would be 38%.`
pub fn occupancy(occupancy: &Occupancy) -> String {
    let limit = match occupancy.limit {
        None => String::new(),
        Some(Limit::Registers) => format!(", limited by its {} registers", occupancy.registers),
        Some(Limit::SharedMemory) => ", limited by shared memory".to_owned(),
        Some(Limit::Blocks) => ", limited by its block size".to_owned(),
    };
    let next = occupancy
        .next_threshold()
        .map(|(registers, share)| format!(" At {registers} registers it would be {}.", percent(share)));
    format!("{}{limit}.{}", percent(occupancy.share), next.unwrap_or_default())
}

/// Where the roofs come from.
pub fn peak_source(counters: &Counters) -> &'static str {
    match counters.peaks.source {
        PeakSource::HeldClocks => "Peaks are Nsight Compute's, at the fixed clock speed that it profiles with.",
        PeakSource::Benchmark => "Peaks were measured by rocprof-compute's benchmarks.",
        _ => "Peaks are computed from the GPU's units and highest clocks.",
    }
}

/// Why counters were not joined to the trace, if some were not.
pub fn misfit(counters: &Counters) -> Option<String> {
    let of = |fit| counters.rows.iter().filter(|row| row.fit == fit && counters.has_trace).count() as u64;
    let apart = "so their figures are shown apart from the trace's, with the profiler's own times";
    match (of(Fit::OtherGpu), of(Fit::OtherSize), of(Fit::NotInTrace)) {
        (1.., ..) => Some(format!("The counters are from another kind of GPU, {apart}.")),
        (_, kernels @ 1.., _) => {
            Some(format!("The counters of {} are for another problem size, {apart}.", plural(kernels, "kernel")))
        }
        (.., 1..) if !counters.fits() => {
            Some("No measured kernel is in the trace: are they of the same program?".to_owned())
        }
        _ => None,
    }
}

fn counter_notes(counters: &Counters) -> Vec<String> {
    let times = match counters.has_trace && counters.fits() {
        true => "Times are the trace's",
        false => "Times were taken under the profiler, and can differ from a trace's",
    };
    let on = super::after(" on ", &counters.run.gpu_model);
    let about = format!("Means for one launch, from {}{on}. {times}.", counters.run.tool);
    let peaks = counters.peaks.dram_bytes.map(|_| peak_source(counters).to_owned());
    let unlike = counters.rows.iter().any(CounterRow::has_unlike_launches).then(|| {
        "A kernel whose launches differ tenfold, as when the first one pages memory in, gets no bound.".to_owned()
    });
    misfit(counters).into_iter().chain([about]).chain(unlike).chain(peaks).chain(what_to_record(counters)).collect()
}

fn what_to_record(counters: &Counters) -> Option<String> {
    let figures = [
        (Gauge::Nanoseconds, "times"),
        (Gauge::DramBytes, "memory traffic"),
        (Gauge::Fp32Flops, "FLOPs"),
        (Gauge::AchievedOccupancy, "achieved occupancy"),
        (Gauge::L2HitRate, "L2 hits"),
    ];
    let lacks = |gauge| counters.rows.iter().all(|row| row.measured.mean(gauge).is_none());
    let absent: Vec<String> =
        figures.into_iter().filter(|&(gauge, _)| lacks(gauge)).map(|(_, name)| name.to_owned()).collect();
    let advice = match counters.run.gpu.architecture {
        Some(Architecture::Amd(0x908)) => {
            "gfx908 cannot count FLOPs. For the others, run rocprof-compute profile with all its passes"
        }
        Some(Architecture::Amd(0x950)) => {
            "Run a rocprof-compute that reads TCC_EA0_RDREQ_128B_sum, with all its passes"
        }
        _ if counters.run.tool.starts_with("rocprof") => {
            "rocprof-compute profile records them. With rocprofv3, add passes for FETCH_SIZE, WRITE_SIZE, TCC_HIT_sum and TCC_MISS_sum"
        }
        _ => "Record with ncu --set detailed, and export with --page raw",
    };
    (!absent.is_empty()).then(|| format!("Not recorded: {}. {advice}.", list(absent)))
}

/// What sets the pace, and so what faster kernels could gain.
pub fn pace(path: &CriticalPath) -> String {
    let (gpu, communication) = path.shares();
    let (host, per) = ((1.0 - gpu - communication).max(0.0), if path.steps > 0 { " per step" } else { "" });
    let (setter, _) = [("The host", host), ("The GPU", gpu), ("Communication", communication)]
        .into_iter()
        .fold(("", -1.0), |a, b| if b.1 > a.1 { b } else { a });
    let parts = [(gpu, "on the GPU"), (host, "on the host"), (communication, "in communication")];
    let parts =
        parts.into_iter().filter(|part| part.0 >= 0.005).map(|(share, place)| format!("{} {place}", percent(share)));
    if let Some(busy) = path.contradicted_by {
        return format!(
            "The trace does not show what sets the pace: the path that it shows is {}, yet the GPU is busy for {} of the time.",
            list(parts.collect()),
            percent(busy)
        );
    }
    let gaps_ns: f64 = path.rows.iter().filter(|row| row.kind == PathKind::Gap).map(|row| row.ns).sum();
    let gain_ns = Some(gpu * path.total_ns - gaps_ns).filter(|&ns| ns >= 1.0);
    let gain = gain_ns.map(|ns| format!(" Faster kernels and copies could save at most {}{per}.", duration(ns)));
    let doubt = if path.lacks_mpi {
        " No communication was recorded, so a wait for another rank counts as work. That holds for neighbourhood collectives too, which nsys does not trace."
    } else {
        ""
    };
    format!(
        "{setter} sets the pace: the critical path is {}.{}{doubt}",
        list(parts.collect()),
        gain.unwrap_or_default()
    )
}

fn path_notes(path: &CriticalPath) -> Vec<String> {
    let over = match path.steps {
        0 => format!("the run's {}", duration(path.total_ns)),
        steps => format!(
            "the mean step of {}, and are from {}",
            duration(path.total_ns),
            plural(steps.into(), "steady step")
        ),
    };
    let notes = [
        Some(pace(path)),
        Some(match path.contradicted_by {
            None => format!("The rows add up to {over}. Speeding up a row saves at most its time here."),
            Some(_) => format!("The rows add up to {over}."),
        }),
        path.infers_waits.then(|| "Where a thread did nothing until some GPU work ended, it is taken to have waited for it.".to_owned()),
        path.is_inferred.then(|| {
            "The trace does not name the partners of MPI calls, so who waited for whom is inferred from times."
                .to_owned()
        }),
        path.has_hidden_waits.then(|| {
            "Waits in MPI_Test loops and one-sided calls are not in a trace, so the path may stay on a rank that only waits."
                .to_owned()
        }),
        path.lacks_calls.then(|| {
            "The trace lacks the calls that launch GPU work, so all of that work is taken to be on the path."
                .to_owned()
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// Its parts, as far as they are known.
pub fn exchange_parts(exchange: &Exchange) -> Vec<(&'static str, f64)> {
    let staging_ns = exchange.staging_copies_ns + exchange.staging_idle_ns;
    let transfer = if exchange.waiting_ns.is_some() { "Transfer" } else { "Transfer and waiting" };
    let parts = [
        ("Packing", Some(exchange.packing_ns)),
        ("Staging through the host", Some(staging_ns)),
        (transfer, exchange.transfer_ns),
        ("Waiting for a late partner", exchange.waiting_ns),
    ];
    parts.into_iter().filter_map(|(title, ns)| Some((title, ns.filter(|&ns| ns > 0.0)?))).collect()
}

pub fn exchange(exchange: &Exchange) -> String {
    let parts =
        exchange_parts(exchange).into_iter().map(|(title, ns)| format!("{} {}", title.to_lowercase(), duration(ns)));
    format!("{}, per step of the average rank: {}.", exchange_title(exchange), list(parts.collect()))
}

/// Without MPI calls, the copies need not be of halos, and the time between them may be any host work.
pub fn exchange_title(exchange: &Exchange) -> &'static str {
    if exchange.transfer_ns.is_some() { "Halos and other messages" } else { "Round trips through the host" }
}

fn gaps(summary: &Summary) -> Option<String> {
    let (messages, missing) = (&summary.flow.messages, summary.run.missing_ranks());
    let (calls, ranks) = (plural(messages.unmatched, "MPI call"), plural(missing.into(), "rank"));
    let what = match (missing, messages.unmatched) {
        (0, 0) => return None,
        (0, _) => format!("No partner was found for {calls}"),
        (_, 0) => format!("The trace lacks {ranks} of the run"),
        _ => format!("No partner was found for {calls}, and the trace lacks {ranks} of the run"),
    };
    Some(format!("{what}. Such waits are not followed, and count as communication."))
}

fn collective_notes(summary: &Summary) -> Vec<String> {
    let rows = || summary.flow.collectives.iter();
    let notes = [
        Some("Sums over all ranks and the whole trace. Exposed time is that in which the GPU did no other work."),
        rows().any(|row| row.bus_bytes_per_second.is_some()).then_some("Bus bandwidth is as in nccl-tests, so waiting for a late rank lowers it."),
        rows().any(|row| row.bytes.is_none() && row.name.contains("ccl")).then_some(
            "For NCCL's sizes, use a recent PyTorch, or record with nsys --trace=nvtx and export with --include-json true.",
        ),
        summary.has(Table::Mpi).then_some("nsys does not trace neighbourhood collectives, so their time counts as the host's."),
    ];
    notes.into_iter().flatten().map(str::to_owned).collect()
}

fn message_notes(summary: &Summary) -> Vec<String> {
    let messages = &summary.flow.messages;
    let notes = [
        Some(
            "Point-to-point messages over the whole trace. Waiting is the time until the partner entered its call."
                .to_owned(),
        ),
        gaps(summary),
        (messages.inferred > 0).then(|| {
            format!("Order alone pairs {} with their receives, as for wildcards.", plural(messages.inferred, "message"))
        }),
        (messages.pairs_left_out > 0)
            .then(|| format!("{} with the fewest bytes are left out.", plural(messages.pairs_left_out, "pair"))),
    ];
    notes.into_iter().flatten().collect()
}
