//! A run's counters, each kernel's beside its time.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_profile::{CounterRun, Gauge, MeasuredKernel, Peaks};

use super::{Occupancy, join};
use crate::{Row, RowId, Summary, Table, findings, names};

/// A unit that is this busy bounds a kernel, as in Nsight Compute's own advice.
const BUSY: f64 = 0.6;
/// Launches of one shape that differ by this factor have no mean that says anything.
const UNLIKE_FACTOR: f64 = 10.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    /// Without its kernels, which are in the rows.
    pub run: CounterRun,
    /// The roofs that the rows are held against.
    pub peaks: Peaks,
    /// The run has a trace too.
    pub has_trace: bool,
    /// Most time first.
    pub rows: Vec<CounterRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterRow {
    pub measured: MeasuredKernel,
    pub title: String,
    /// Its row in `kernels`.
    pub kernel: Option<RowId>,
    pub fit: Fit,
    /// For one launch: the trace's if it fits, because counters are read with the clocks held.
    pub ns: Option<f64>,
    /// Of the step or, without one that fits, of the time of all measured kernels.
    pub share: f64,
    pub occupancy: Option<f64>,
    /// Of the peak bandwidth, and of that for FP32, FP64 or the matrix cores, whichever is nearest.
    pub dram_share: Option<f64>,
    pub flops_share: Option<f64>,
    pub bound: Bound,
}

/// Whether the counters are of the launches in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fit {
    Same,
    OtherSize,
    OtherGpu,
    NotInTrace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Bound {
    Memory,
    Compute,
    Latency,
    Unknown,
}

impl Summary {
    /// Its counters, if its kernels' times are theirs too.
    pub fn counters_alone(&self) -> Option<&Counters> {
        self.counters.as_ref().filter(|own| !own.has_trace && self.run.tools == [own.run.tool.clone()])
    }

    /// Joins counter results of the same program to the run's kernels, in place of any that it had.
    pub fn set_counters(&mut self, mut run: CounterRun) {
        let summary = &*self;
        let has_trace = summary.run.extent.is_some();
        let (kernels, rows) = (std::mem::take(&mut run.kernels), summary.whole.rows(Table::Kernels));
        let architectures = summary.gpu.and_then(|gpu| gpu.architecture).zip(run.gpu.architecture);
        let is_other_gpu = architectures.is_some_and(|(traced, measured)| traced != measured);
        let mut counters = Counters { peaks: run.gpu.peaks, has_trace, ..Counters::default() };
        for (measured, row) in join::rows_of(&Vec::from_iter(kernels.iter().map(join::as_row)), rows)
            .into_iter()
            .zip(kernels)
            .map(|(at, own)| (own, at.map(|at| &rows[at])))
        {
            let steady =
                row.and_then(|row| summary.steady()?.rows(Table::Kernels).iter().find(|it| it.name == row.name));
            let fit = match steady.or(row) {
                None => Fit::NotInTrace,
                Some(_) if is_other_gpu => Fit::OtherGpu,
                Some(_) if !has_trace && summary.run.tools == [run.tool.clone()] => Fit::Same,
                Some(row) => join::fit(&measured, row),
            };
            let traced = steady.or(row).filter(|_| fit == Fit::Same);
            let step_ns = summary.steps().map(|steps| steps.mean_ns.max(1.0));
            let share = traced.zip(step_ns).map(|(row, step_ns)| row.per_step.map_or(0.0, |step| step.ns / step_ns));
            counters.rows.push(CounterRow::new(
                measured,
                &run,
                row.map(Row::id),
                fit,
                traced.filter(|_| has_trace),
                share,
            ));
        }
        // The trace's times go with its own clocks, which are higher than those that were held.
        let traced_peaks = summary.gpu.map(|gpu| gpu.peaks).filter(|peaks| peaks.dram_bytes.is_some());
        counters.peaks = traced_peaks.filter(|_| has_trace && counters.fits()).unwrap_or(counters.peaks);
        counters.run = run;
        counters.complete();
        if !has_trace {
            let of_kernel = |row: &CounterRow| {
                let shape = row.measured.shapes.first()?;
                Some((row.kernel?, Occupancy::of(counters.run.gpu.architecture?, shape.launch, shape.allotment)?))
            };
            self.occupancy.extend(counters.rows.iter().filter_map(of_kernel));
        }
        self.findings = findings::with_counters(self, &counters);
        self.counters = Some(counters);
    }
}

impl Counters {
    /// What was given to [`Summary::set_counters`].
    pub fn to_run(&self) -> CounterRun {
        let mut run = self.run.clone();
        run.kernels = self.rows.iter().map(|row| row.measured.clone()).collect();
        run
    }

    /// Those that were measured on launches like the ones of this row of `kernels`.
    pub fn of_kernel(&self, kernel: RowId) -> Option<&CounterRow> {
        self.rows.iter().find(|row| row.kernel == Some(kernel) && row.fit == Fit::Same)
    }

    /// Whether any kernel was measured as it ran.
    pub fn fits(&self) -> bool {
        self.rows.iter().any(|row| row.fit == Fit::Same)
    }

    /// Adds what depends on all rows, or on the peaks.
    fn complete(&mut self) {
        let total_ns = |row: &CounterRow| row.ns.unwrap_or(0.0) * row.measured.count() as f64;
        let all_ns: f64 = self.rows.iter().map(total_ns).sum();
        let has_steps = self.rows.iter().any(|row| row.share > 0.0);
        for row in &mut self.rows {
            row.share = if has_steps { row.share } else { total_ns(row) / all_ns.max(1.0) };
            let is_traced = self.has_trace && row.fit == Fit::Same;
            let peaks = if is_traced { self.peaks } else { self.run.gpu.peaks };
            let of_peak = |gauge, peak: Option<f64>| Some(row.rate(gauge)? / peak?);
            let (stated, computed) = (row.measured.mean(Gauge::DramShare), of_peak(Gauge::DramBytes, peaks.dram_bytes));
            let flops = [of_peak(Gauge::Fp32Flops, peaks.fp32_flops), of_peak(Gauge::Fp64Flops, peaks.fp64_flops)];
            row.dram_share = if is_traced { computed.or(stated) } else { stated.or(computed) };
            // Matrix cores have roofs of their own.
            let mean = |gauge| row.measured.mean(gauge).unwrap_or(0.0);
            let on_matrix = mean(Gauge::MatrixFlops) / (mean(Gauge::Fp32Flops) + mean(Gauge::Fp64Flops)).max(1.0);
            let on_vector_units = flops.into_iter().flatten().map(|share| share * (1.0 - on_matrix));
            row.flops_share = on_vector_units.chain(row.measured.mean(Gauge::MatrixBusy)).reduce(f64::max);
            row.bound = row.find_bound();
        }
        self.rows.sort_by(|a, b| b.share.total_cmp(&a.share).then(total_ns(b).total_cmp(&total_ns(a))));
        let mut titles: Vec<String> = self.rows.iter().map(|row| names::short_kernel(&row.measured.name)).collect();
        names::make_distinct(&mut titles, |at| self.rows[at].measured.name.clone());
        self.rows.iter_mut().zip(titles).for_each(|(row, title)| row.title = title);
    }
}

impl CounterRow {
    fn new(
        measured: MeasuredKernel,
        run: &CounterRun,
        kernel: Option<RowId>,
        fit: Fit,
        traced: Option<&Row>,
        share: Option<f64>,
    ) -> CounterRow {
        let of_shapes = measured.shapes.iter().map(|shape| {
            Some(Occupancy::of(run.gpu.architecture?, shape.launch, shape.allotment)?.share * shape.count as f64)
        });
        let computed = of_shapes.sum::<Option<f64>>().map(|sum| sum / measured.count().max(1) as f64);
        CounterRow {
            title: String::new(),
            kernel,
            fit,
            ns: traced.and_then(Row::mean_ns).or(measured.mean(Gauge::Nanoseconds)),
            share: share.unwrap_or(0.0),
            occupancy: measured.mean(Gauge::Occupancy).or(computed),
            dram_share: None,
            flops_share: None,
            bound: Bound::Unknown,
            measured,
        }
    }

    /// Names it in URLs.
    pub fn id(&self) -> RowId {
        self.kernel.unwrap_or_else(|| RowId::of(&format!("measured\0{}", self.measured.name)))
    }

    /// For each second.
    pub fn rate(&self, gauge: Gauge) -> Option<f64> {
        Some(self.measured.mean(gauge)? * 1e9 / self.ns.filter(|&ns| ns > 0.0)?)
    }

    /// Its place on a roofline: FLOPs for each byte, and for each second. `None` if it has no bytes or no FLOPs.
    pub fn on_roofline(&self) -> Option<(f64, f64)> {
        let flops = [Gauge::Fp32Flops, Gauge::Fp64Flops].into_iter().filter_map(|gauge| self.rate(gauge)).sum::<f64>();
        Some((flops / self.rate(Gauge::DramBytes)?, flops)).filter(|(intensity, _)| intensity.is_normal())
    }

    pub fn is_mostly_fp64(&self) -> bool {
        self.measured.mean(Gauge::Fp64Flops) > self.measured.mean(Gauge::Fp32Flops)
    }

    pub fn is_on_matrix_cores(&self) -> bool {
        self.flops_share > Some(0.0) && self.flops_share == self.measured.mean(Gauge::MatrixBusy)
    }

    pub fn has_unlike_launches(&self) -> bool {
        self.measured.spread_ns.is_some_and(|[least, most]| most > UNLIKE_FACTOR * least)
    }

    /// Bandwidth and FLOPs alone cannot show latency, since a cache or integer work may be the limit.
    fn find_bound(&self) -> Bound {
        let [memory_busy, compute_busy] =
            [Gauge::MemoryBusy, Gauge::ComputeBusy].map(|gauge| self.measured.mean(gauge));
        let most = |shares: [Option<f64>; 2]| shares.into_iter().flatten().fold(0.0, f64::max);
        let (memory, compute) = (most([memory_busy, self.dram_share]), most([compute_busy, self.flops_share]));
        let knows_matrix =
            self.measured.mean(Gauge::MatrixBusy).is_some() || self.measured.mean(Gauge::MatrixFlops) <= Some(0.0);
        match () {
            () if self.has_unlike_launches() => Bound::Unknown,
            () if memory >= BUSY && memory >= compute => Bound::Memory,
            () if compute >= BUSY => Bound::Compute,
            () if memory_busy.and(compute_busy).and(self.dram_share).is_some() && knows_matrix => Bound::Latency,
            () => Bound::Unknown,
        }
    }
}

impl Bound {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
