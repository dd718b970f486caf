//! The kernels of a build log, each beside its row in the trace.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use warplens_profile::{Allotment, CompiledKernel, Launch};

use super::{Occupancy, join};
use crate::{Row, RowId, Summary, Table, Variant, names};

/// A log does not tell the block. With this one, only the registers limit occupancy.
const USUAL_BLOCK: [u32; 3] = [128, 1, 1];
const WAVES_ON_CDNA: u32 = 8;
const WAVES_ON_GFX908: u32 = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    pub compiled: CompiledKernel,
    pub title: String,
    /// The most that its registers allow.
    pub occupancy: Option<f64>,
    /// Its row in `kernels`, if it is the code that ran.
    pub kernel: Option<RowId>,
}

impl Resources {
    /// As far as a log tells it, so that it can be followed through renames like a trace's kernel.
    pub fn as_row(&self) -> Row {
        let CompiledKernel { name, registers, shared_bytes, .. } = self.compiled.clone();
        let launch = Some(Launch { registers, shared_bytes, ..Launch::default() });
        Row { name, variants: vec![Variant { launch, ..Variant::default() }], ..Row::default() }
    }

    /// Names it in URLs.
    pub fn id(&self) -> RowId {
        let CompiledKernel { mangled_name, target, registers, stack_bytes, .. } = &self.compiled;
        RowId::of(&format!("{mangled_name} {target:?} {registers:?} {stack_bytes:?}"))
    }
}

impl Summary {
    pub fn is_compiled_only(&self) -> bool {
        self.has(Table::Resources) && self.run.extent.is_none() && !self.has_kernels()
    }

    /// What was given to [`Summary::set_build`].
    pub fn build(&self) -> Vec<CompiledKernel> {
        self.resources.iter().map(|row| row.compiled.clone()).collect()
    }

    /// How many kernels its build log has that could not be read.
    pub fn torn_records(&self) -> u64 {
        self.diagnostics
            .iter()
            .filter(|it| it.message == warplens_profile::TORN_RECORDS)
            .filter_map(|it| it.count)
            .sum()
    }

    /// Joins a build log to the run's kernels, in place of any that it had.
    pub fn set_build(&mut self, build: Vec<CompiledKernel>) {
        let is_gfx908 = build.iter().any(|it| it.is_for_cdna && it.waves > Some(WAVES_ON_CDNA));
        let occupancy = |compiled: &CompiledKernel| match compiled.waves.filter(|_| compiled.is_for_cdna) {
            Some(waves) => Some(f64::from(waves) / f64::from(if is_gfx908 { WAVES_ON_GFX908 } else { WAVES_ON_CDNA })),
            None => {
                let launch = Launch { block: Some(USUAL_BLOCK), registers: compiled.registers, ..Launch::default() };
                Some(Occupancy::of(compiled.architecture()?, launch, Allotment::default())?.share)
            }
        };
        let names = build.iter().map(|compiled| compiled.name.clone()).unique().collect_vec();
        let mut titles = names.iter().map(|name| names::short_kernel(name)).collect_vec();
        names::make_distinct(&mut titles, |at| names[at].clone());
        let titles: BTreeMap<String, String> = names.into_iter().zip(titles).collect();
        let row = |compiled: CompiledKernel| Resources {
            title: titles[&compiled.name].clone(),
            occupancy: occupancy(&compiled),
            kernel: None,
            compiled,
        };
        let rows = build.into_iter().map(row).collect_vec();

        let gpu = self.gpu.and_then(|gpu| gpu.architecture);
        let mut timed = in_trace(&rows, self).into_iter().zip(rows).collect_vec();
        for (traced, row) in &mut timed {
            let ran = |traced: &&Row| {
                gpu.is_none_or(|gpu| row.compiled.may_run_on(gpu))
                    && traced.registers.is_none_or(|registers| row.compiled.agrees_with(registers))
            };
            row.kernel = traced.filter(ran).map(Row::id);
        }
        timed.sort_by_key(|(traced, row)| {
            std::cmp::Reverse((traced.map(|it| it.total_ns), row.compiled.spill_bytes(), row.compiled.registers))
        });
        self.resources = timed.into_iter().map(|(_, row)| row).collect();
    }
}

/// For each of `rows`, the same kernel in a trace of this or another build: in its main loop, if it runs there.
pub fn in_trace<'a>(rows: &[Resources], trace: &'a Summary) -> Vec<Option<&'a Row>> {
    let traced = trace.whole.rows(Table::Kernels);
    let distinct = rows.iter().unique_by(|row| &row.compiled.name).filter(|_| !traced.is_empty());
    let own = distinct.map(Resources::as_row).collect_vec();
    let steady: BTreeMap<&str, &Row> =
        trace.main_tables().rows(Table::Kernels).iter().map(|row| (row.name.as_str(), row)).collect();
    let in_loop = |row: &'a Row| steady.get(row.name.as_str()).copied().unwrap_or(row);
    let pairs = own.iter().zip(join::rows_of(&own, traced));
    let found: BTreeMap<&str, &Row> = pairs.filter_map(|(own, at)| Some((&*own.name, in_loop(&traced[at?])))).collect();
    rows.iter().map(|row| found.get(row.compiled.name.as_str()).copied()).collect()
}
