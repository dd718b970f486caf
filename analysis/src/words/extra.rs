//! The sentences that go with occupancy, counters, the critical path and messages.

use warplens_profile::{Architecture, Gauge, PeakSource};

use super::list;
use crate::flow::{CriticalPath, Exchange, Messages, PathKind};
use crate::tuning::{Counters, Fit, Limit, Occupancy};
use crate::units::{bytes, duration, percent, plural};
use crate::{Extra, Facts};

impl Facts {
    /// What a reader of the table should know, most important first.
    pub fn notes(&self, extra: Extra) -> Vec<String> {
        match extra {
            Extra::Counters => self.counters.iter().flat_map(Counters::notes).collect(),
            Extra::CriticalPath => {
                let gaps = self.flow.messages.gaps().filter(|_| self.flow.path.is_some());
                self.flow.path.iter().flat_map(CriticalPath::notes).chain(gaps).collect()
            }
            Extra::Messages => self.flow.messages.notes(),
        }
    }
}

impl Occupancy {
    /// `31%, limited by its 94 registers. At 80 registers it would be 38%.`
    pub fn describe(&self) -> String {
        let limit = match self.limit {
            None => String::new(),
            Some(Limit::Registers) => format!(", limited by its {} registers", self.registers),
            Some(Limit::SharedMemory) => ", limited by shared memory".to_owned(),
            Some(Limit::Blocks) => ", limited by its block size".to_owned(),
        };
        let next = self
            .next_threshold()
            .map(|(registers, share)| format!(" At {registers} registers it would be {}.", percent(share)));
        format!("{}{limit}.{}", percent(self.share), next.unwrap_or_default())
    }
}

impl Counters {
    /// Where the roofs come from.
    pub fn peak_source(&self) -> &'static str {
        match self.peaks.source {
            PeakSource::HeldClocks => "Peaks are Nsight Compute's, at the fixed clock speed that it profiles with.",
            PeakSource::Benchmark => "Peaks were measured by rocprof-compute's benchmarks.",
            _ => "Peaks are computed from the GPU's units and highest clocks.",
        }
    }

    /// Why counters were not joined to the trace, if some were not.
    pub fn misfit(&self) -> Option<String> {
        let of = |fit| self.rows.iter().filter(|row| row.fit == fit && self.has_trace).count() as u64;
        let apart = "so their figures are shown apart from the trace's, with the profiler's own times";
        match (of(Fit::OtherGpu), of(Fit::OtherSize), of(Fit::NotInTrace)) {
            (1.., ..) => Some(format!("The counters are from another kind of GPU, {apart}.")),
            (_, kernels @ 1.., _) => {
                Some(format!("The counters of {} are for another problem size, {apart}.", plural(kernels, "kernel")))
            }
            (.., 1..) if !self.fits() => {
                Some("No measured kernel is in the trace: are they of the same program?".to_owned())
            }
            _ => None,
        }
    }

    fn notes(&self) -> Vec<String> {
        let times = match self.has_trace && self.fits() {
            true => "Times are the trace's",
            false => "Times were taken under the profiler, and can differ from a trace's",
        };
        let on = super::after(" on ", &self.run.gpu_model);
        let about = format!("Means for one launch, from {}{on}. {times}.", self.run.tool);
        let peaks = self.peaks.dram_bytes.map(|_| self.peak_source().to_owned());
        self.misfit().into_iter().chain([about]).chain(peaks).chain(self.what_to_record()).collect()
    }

    fn what_to_record(&self) -> Option<String> {
        let figures = [
            (Gauge::Nanoseconds, "times"),
            (Gauge::DramBytes, "memory traffic"),
            (Gauge::Fp32Flops, "FLOPs"),
            (Gauge::AchievedOccupancy, "achieved occupancy"),
            (Gauge::L2HitRate, "L2 hits"),
        ];
        let lacks = |gauge| self.rows.iter().all(|row| row.measured.mean(gauge).is_none());
        let absent: Vec<String> =
            figures.into_iter().filter(|&(gauge, _)| lacks(gauge)).map(|(_, name)| name.to_owned()).collect();
        let advice = match self.run.gpu.architecture {
            Some(Architecture::Amd(0x908)) => {
                "gfx908 cannot count FLOPs. For the others, run rocprof-compute profile with all its passes"
            }
            Some(Architecture::Amd(0x950)) => {
                "Run a rocprof-compute that reads TCC_EA0_RDREQ_128B_sum, with all its passes"
            }
            _ if self.run.tool.starts_with("rocprof") => {
                "rocprof-compute profile records them. With rocprofv3, add passes for FETCH_SIZE, WRITE_SIZE, TCC_HIT_sum and TCC_MISS_sum"
            }
            _ => "Record with ncu --set detailed, and export with --page raw",
        };
        (!absent.is_empty()).then(|| format!("Not recorded: {}. {advice}.", list(absent)))
    }
}

impl CriticalPath {
    /// What sets the pace, and so what faster kernels could gain.
    pub fn pace(&self) -> String {
        let (gpu, communication) = self.shares();
        let (host, per) = ((1.0 - gpu - communication).max(0.0), if self.steps > 0 { " per step" } else { "" });
        let (setter, _) = [("The host", host), ("The GPU", gpu), ("Communication", communication)]
            .into_iter()
            .fold(("", -1.0), |a, b| if b.1 > a.1 { b } else { a });
        let parts = [(gpu, "on the GPU"), (host, "on the host"), (communication, "in communication")];
        let parts = parts
            .into_iter()
            .filter(|part| part.0 >= 0.005)
            .map(|(share, place)| format!("{} {place}", percent(share)));
        let gaps_ns: f64 = self.rows.iter().filter(|row| row.kind == PathKind::Gap).map(|row| row.ns).sum();
        let gain_ns = Some(gpu * self.total_ns - gaps_ns).filter(|&ns| ns >= 1.0);
        let gain = gain_ns.map(|ns| format!(" Faster kernels and copies could save at most {}{per}.", duration(ns)));
        let doubt = if self.lacks_mpi {
            " No MPI call was recorded, so any wait for another rank counts as the host's."
        } else {
            ""
        };
        format!(
            "{setter} sets the pace: the critical path is {}.{}{doubt}",
            list(parts.collect()),
            gain.unwrap_or_default()
        )
    }

    fn notes(&self) -> Vec<String> {
        let over = match self.steps {
            0 => format!("the run's {}", duration(self.total_ns)),
            steps => format!(
                "the mean step of {}, and are from {}",
                duration(self.total_ns),
                plural(steps.into(), "steady step")
            ),
        };
        let notes = [
            Some(self.pace()),
            Some(format!("The rows add up to {over}. Speeding up a row saves at most its time here.")),
            self.is_inferred.then(|| {
                "The trace does not name the partners of MPI calls, so who waited for whom is inferred from times."
                    .to_owned()
            }),
            self.has_hidden_waits.then(|| {
                "Waits in MPI_Test loops and one-sided calls are not in a trace, so the path may stay on a rank that only waits."
                    .to_owned()
            }),
            self.lacks_calls.then(|| {
                "The trace lacks the calls that launch GPU work, so all of that work is taken to be on the path."
                    .to_owned()
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Exchange {
    /// Its parts, as far as they are known.
    pub fn parts(&self) -> Vec<(&'static str, f64)> {
        let staging_ns = self.staging_copies_ns + self.staging_idle_ns;
        let transfer = if self.waiting_ns.is_some() { "Transfer" } else { "Transfer and waiting" };
        let parts = [
            ("Packing", Some(self.packing_ns)),
            ("Staging through the host", Some(staging_ns)),
            (transfer, self.transfer_ns),
            ("Waiting for a late partner", self.waiting_ns),
        ];
        parts.into_iter().filter_map(|(title, ns)| Some((title, ns.filter(|&ns| ns > 0.0)?))).collect()
    }

    pub fn describe(&self) -> String {
        let parts = self.parts().into_iter().map(|(title, ns)| format!("{} {}", title.to_lowercase(), duration(ns)));
        format!("{}, per step of the average rank: {}.", self.title(), list(parts.collect()))
    }

    /// Without MPI calls, the copies need not be of halos, and the time between them may be any host work.
    pub fn title(&self) -> &'static str {
        if self.transfer_ns.is_some() { "Halos and other messages" } else { "Round trips through the host" }
    }
}

impl Messages {
    fn gaps(&self) -> Option<String> {
        let (calls, ranks) = (plural(self.unmatched, "MPI call"), plural(self.missing_ranks.into(), "rank"));
        let what = match (self.missing_ranks, self.unmatched) {
            (0, 0) => return None,
            (0, _) => format!("No partner was found for {calls}"),
            (_, 0) => format!("The trace lacks {ranks} of the run"),
            _ => format!("No partner was found for {calls}, and the trace lacks {ranks} of the run"),
        };
        Some(format!("{what}. Such waits are not followed, and count as communication."))
    }

    fn notes(&self) -> Vec<String> {
        let nccl = self
            .collectives
            .iter()
            .map(|(name, &(calls, size))| format!("{name}: {}, {}.", plural(calls, "call"), bytes(size as f64)));
        let notes = [
            Some(
                "Point-to-point messages over the whole trace. Waiting is the time until the partner entered its call."
                    .to_owned(),
            ),
            self.gaps(),
            (self.inferred > 0).then(|| {
                format!("Order alone pairs {} with their receives, as for wildcards.", plural(self.inferred, "message"))
            }),
            (self.pairs_left_out > 0)
                .then(|| format!("{} with the fewest bytes are left out.", plural(self.pairs_left_out, "pair"))),
        ];
        notes.into_iter().flatten().chain(nccl).collect()
    }
}
