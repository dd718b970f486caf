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
    /// The shortest and the longest launch of each.
    spreads: BTreeMap<Launch, [f64; 2]>,
    gauges: BTreeMap<Gauge, Mean>,
}

#[derive(Default)]
struct Mean {
    sum: f64,
    weight: f64,
    launches: f64,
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
        let known = known.filter(|&(gauge, value)| gauge != Gauge::Nanoseconds || value > 0.0);
        let (ns, count) = (known.clone().find(|it| it.0 == Gauge::Nanoseconds).map(|it| it.1), count as f64);
        if let Some(ns) = ns {
            let [least, most] = kernel.spreads.entry(launch).or_insert([ns; 2]);
            (*least, *most, shape.total_ns) = (least.min(ns), most.max(ns), shape.total_ns + ns * count);
        }
        for (gauge, value) in known {
            let weight = count * ns.filter(|_| gauge.is_share_of_time()).unwrap_or(1.0);
            let mean = kernel.gauges.entry(gauge).or_default();
            *mean =
                Mean { sum: mean.sum + value * weight, weight: mean.weight + weight, launches: mean.launches + count };
        }
    }

    /// Whether some launches of a kernel lack a figure that others have.
    pub fn is_uneven(&self) -> bool {
        let launches = |kernel: &Sums| kernel.shapes.values().map(|shape| shape.count as f64).sum::<f64>();
        let is_ratio = |gauge: &Gauge| matches!(gauge, Gauge::SectorsPerLoad | Gauge::L2HitRate);
        self.kernels
            .iter()
            .any(|it| it.gauges.iter().any(|(gauge, mean)| !is_ratio(gauge) && mean.launches < launches(it)))
    }

    pub fn finish(self) -> Vec<MeasuredKernel> {
        let mean = |Sums { name, shapes, spreads, gauges }| {
            let mut shapes: Vec<MeasuredShape> = shapes.into_values().collect();
            shapes.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
            let means = gauges.into_iter().map(|(gauge, mean)| (gauge, mean.sum / mean.weight)).collect();
            let spread_ns = shapes.first().and_then(|main| spreads.get(&main.launch)).copied();
            MeasuredKernel { name, shapes, means, spread_ns }
        };
        self.kernels.into_iter().map(mean).collect()
    }
}
