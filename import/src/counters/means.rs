//! Turns launches into a mean for each kernel.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use warplens_profile::{Allotment, Gauge, Launch, MeasuredKernel, MeasuredShape};

/// One launch, or the mean of `count` that were alike.
pub struct Measured<'a> {
    pub name: &'a str,
    pub launch: Launch,
    pub allotment: Allotment,
    pub count: u64,
    pub gauges: &'a [(Gauge, Option<f64>)],
}

#[derive(Default)]
pub struct Means {
    places: FxHashMap<String, usize>,
    kernels: Vec<Sums>,
}

#[derive(Default)]
struct Sums {
    name: String,
    shapes: BTreeMap<Launch, MeasuredShape>,
    /// Each with the launches that had it.
    gauges: BTreeMap<Gauge, (f64, f64)>,
}

impl Means {
    pub fn add(&mut self, Measured { name, launch, allotment, count, gauges }: Measured<'_>) {
        if !self.places.contains_key(name) {
            self.places.insert(name.to_owned(), self.kernels.len());
            self.kernels.push(Sums { name: name.to_owned(), ..Sums::default() });
        }
        let kernel = &mut self.kernels[self.places[name]];
        let shape = kernel.shapes.entry(launch).or_insert(MeasuredShape { launch, allotment, count: 0, total_ns: 0.0 });
        shape.count = shape.count.saturating_add(count);
        // Counters from different passes can disagree, so that a difference is negative.
        let known =
            gauges.iter().filter_map(|&(gauge, value)| Some((gauge, value.filter(|it| it.abs() < 1e30)?.max(0.0))));
        // No launch takes no time.
        for (gauge, value) in known.filter(|&(gauge, value)| gauge != Gauge::Nanoseconds || value > 0.0) {
            let (sum, launches) = kernel.gauges.entry(gauge).or_default();
            (*sum, *launches) = (*sum + value * count as f64, *launches + count as f64);
            shape.total_ns += if gauge == Gauge::Nanoseconds { value * count as f64 } else { 0.0 };
        }
    }

    /// Whether some launches of a kernel lack a figure that others have.
    pub fn is_uneven(&self) -> bool {
        let launches = |kernel: &Sums| kernel.shapes.values().map(|shape| shape.count as f64).sum::<f64>();
        let is_ratio = |gauge: &Gauge| matches!(gauge, Gauge::SectorsPerLoad | Gauge::L2HitRate);
        self.kernels
            .iter()
            .any(|it| it.gauges.iter().any(|(gauge, &(_, with))| !is_ratio(gauge) && with < launches(it)))
    }

    pub fn finish(self) -> Vec<MeasuredKernel> {
        let mean = |Sums { name, shapes, gauges }| {
            let mut shapes: Vec<MeasuredShape> = shapes.into_values().collect();
            shapes.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
            let means = gauges.into_iter().map(|(gauge, (sum, launches))| (gauge, sum / launches)).collect();
            MeasuredKernel { name, shapes, means }
        };
        self.kernels.into_iter().map(mean).collect()
    }
}
