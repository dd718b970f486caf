//! Why a kernel takes the time that it does: its occupancy, and what hardware counters and its compiler say of it.

mod counters;
mod join;
mod occupancy;
mod resources;

use std::collections::BTreeMap;

use itertools::Itertools;
use warplens_profile::GpuSpec;

pub use self::counters::{Bound, CounterRow, Counters, Fit};
pub use self::occupancy::{Limit, Occupancy};
pub use self::resources::{Resources, in_trace};
use crate::index::Outline;
use crate::{Row, RowId, Summary, Table};

/// `None` unless all GPUs of the run are alike.
pub(crate) fn common_gpu(outlines: &[Outline]) -> Option<GpuSpec> {
    let mut all = outlines.iter().flat_map(|outline| outline.hardware.specs.values());
    all.clone().map(|gpu| (gpu.architecture, gpu.processors)).all_equal().then(|| all.next().copied())?
}

/// For each kernel, in the shape in which it takes most time.
pub(crate) fn occupancies(summary: &Summary, outlines: &[Outline]) -> BTreeMap<RowId, Occupancy> {
    let of_row = |row: &Row| {
        let (architecture, launch) = (summary.gpu?.architecture?, row.variants.first()?.launch?);
        let allotment = outlines.iter().find_map(|outline| outline.hardware.allotment(&row.name, launch.shared_bytes));
        Some((row.id(), Occupancy::of(architecture, launch, allotment.unwrap_or_default())?))
    };
    // The steady steps come last, and so win.
    [&summary.whole, summary.main_tables()]
        .into_iter()
        .flat_map(|tables| tables.rows(Table::Kernels))
        .filter_map(of_row)
        .collect()
}

/// The product of a grid's or a block's sides.
pub(crate) fn volume(sides: [u32; 3]) -> u64 {
    sides.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
