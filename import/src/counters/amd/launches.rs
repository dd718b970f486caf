//! Collects each launch's counters from all passes.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use warplens_profile::{Allotment, Architecture, Diagnostics, Launch};

use super::formulas::{self, CYCLES_OF_WAVES, Values};
use super::system::System;
use super::{KERNEL_NAME, START};
use crate::Input;
use crate::counters::means::{Means, Measured};
use crate::csv::{Column, Header, Row};
use crate::kernel_name::KernelNames;
use crate::rocm::{Shape, register_factor, scalar_allotment};

#[derive(Default)]
pub struct Launches {
    names: Vec<String>,
    name_places: FxHashMap<String, usize>,
    plain_names: KernelNames,
    /// By the workload, the rank in it, the launch's number and its name.
    all: BTreeMap<(usize, usize, u64, usize), Box<OneLaunch>>,
    /// The processes of each pass, which are its ranks in order.
    processes: FxHashMap<(usize, String), Vec<u64>>,
    files: u32,
}

#[derive(Default)]
struct OneLaunch {
    launch: Launch,
    allotment: Allotment,
    values: Values,
    /// Each pass has its own, here with its number of rows.
    durations: Vec<(f32, u32)>,
    /// The file and the start time of the last row.
    last_pass: (u32, u64),
    /// A bit for each counter that this pass was the first to have.
    own_counters: u64,
}

/// In this file alone, `SQ_ACCUM_PREV_HIRES` is the sum of waves.
pub fn counts_waves(input: &Input) -> bool {
    super::file_name(input).contains("SQ_LEVEL_WAVES")
}

/// Passes differ in their counters: in the columns, or in the counter of a process's first row.
pub fn pass_of(header: &Header, first_row: &Row) -> String {
    header.names().join(",") + &first_row.text(header.column("Counter_Name"))
}

impl Launches {
    pub fn read(&mut self, input: &Input, header: &Header, workload: usize, system: &System) -> Result<Diagnostics> {
        let [name, number, process, counter, value, start, end] = [
            KERNEL_NAME,
            "Dispatch_ID|Index",
            "Process_Id|pid",
            "Counter_Name",
            "Counter_Value",
            START,
            "End_Timestamp|EndNs",
        ]
        .map(|names| header.column(names));
        let (has_waves, is_omniperf_1) = (counts_waves(input), header.has("Index"));
        let place = |name: &str| match name {
            "SQ_ACCUM_PREV_HIRES" if has_waves => formulas::place("SQ_LEVEL_WAVES_ACCUM"),
            "GRBM_GUI_ACTIVE" if has_waves && is_omniperf_1 => formulas::place(CYCLES_OF_WAVES),
            _ => formulas::place(name),
        };
        let columns: Vec<(usize, usize)> =
            header.names().iter().enumerate().filter_map(|(at, name)| Some((at, place(name)?))).collect();
        // Beside a merged file, these only give times that it lacks.
        let only_fills = counter.is_none() && (has_waves || columns.is_empty());
        let shapes = ShapeColumns::of(header);
        let (mut places, mut ranks) = (FxHashMap::<Vec<u8>, Option<usize>>::default(), FxHashMap::default());
        let mut last_name = (Vec::new(), 0);
        self.files += 1;
        let (starts_at_zero, mut shift) = (self.all.keys().any(|key| (key.0, key.2) == (workload, 0)), None);
        let adds_launches = !only_fills || self.all.is_empty();
        header.rows(input, name, |row| {
            if last_name.0 != row.raw(name) || last_name.0.is_empty() {
                last_name = (row.raw(name).to_vec(), self.name_place(&row.text(name)));
            }
            let pid = whole(row, process)?.unwrap_or(0);
            let rank = *ranks.entry(pid).or_insert_with(|| {
                let pass = self.processes.entry((workload, pass_of(header, row))).or_default();
                pass.extend((!pass.contains(&pid)).then_some(pid));
                pass.iter().position(|&known| known == pid).unwrap_or(0)
            });
            let number = whole(row, number)?.unwrap_or(0);
            // ROCm 6.1 and 6.2 number the times from 1, and the counters from 0.
            let shift = *shift.get_or_insert(u64::from(only_fills && starts_at_zero && number == 1));
            let key = (workload, rank, number.saturating_sub(shift), last_name.1);
            if !adds_launches && !self.all.contains_key(&key) {
                return Ok(());
            }
            let launch = self.all.entry(key).or_default();
            if launch.launch == Launch::default() {
                (launch.launch, launch.allotment) = shapes.launch(row, system)?;
            }
            let (start, end) = (timestamp(row, start)?, timestamp(row, end)?);
            if let Some((start, end)) = start.zip(end).filter(|(start, end)| start < end)
                && (!only_fills || launch.durations.is_empty())
            {
                launch.add_duration((end - start) as f32);
            }
            let pass = (self.files, start.unwrap_or(0));
            if counter.is_some() {
                if !places.contains_key(row.raw(counter)) {
                    places.insert(row.raw(counter).to_vec(), place(&row.text(counter)));
                }
                if let Some(place) = places[row.raw(counter)] {
                    launch.add(pass, place, row.float(value)?);
                }
            }
            columns.iter().try_for_each(|&(at, place)| row.float(Some(at)).map(|value| launch.add(pass, place, value)))
        })
    }

    /// With multiplexing, launches take turns at the counters. Each gets the mean of those that it lacks from its like.
    fn complete_multiplexed(&mut self) {
        let alike = self.all.iter_mut().map(|(key, one)| ((key.3, one.launch), &mut one.values.0)).into_group_map();
        for launches in alike.into_values() {
            let mean = |at: usize| {
                let known = launches.iter().filter_map(|values| values[at]).collect_vec();
                (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
            };
            let means = Values(std::array::from_fn(mean)).0;
            if launches.iter().all(|values| values.iter().flatten().count() < means.iter().flatten().count()) {
                let pairs = launches.into_iter().flat_map(|values| values.iter_mut().zip(means));
                pairs.for_each(|(value, mean)| *value = value.or(mean));
            }
        }
    }

    pub fn means(mut self, system: &System) -> Means {
        self.complete_multiplexed();
        let mut means = Means::default();
        let factor = register_factor(system.gpu.architecture, self.all.values().filter_map(|one| one.launch.registers));
        for ((.., name), mut one) in self.all {
            let ns = one.median_ns();
            means.add(Measured {
                name: &self.names[name],
                launch: Launch { registers: one.launch.registers.map(|it| it.saturating_mul(factor)), ..one.launch },
                allotment: one.allotment,
                count: 1,
                gauges: &one.values.gauges(system, ns),
            });
        }
        means
    }

    fn name_place(&mut self, name: &str) -> usize {
        let name = Some(self.plain_names.plain(name)).filter(|name| !name.is_empty()).unwrap_or("unknown kernel");
        *self.name_places.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }
}

impl OneLaunch {
    fn add_duration(&mut self, ns: f32) {
        match self.durations.last_mut() {
            Some((last, rows)) if *last == ns => *rows += 1,
            _ => self.durations.push((ns, 1)),
        }
    }

    /// Rows of one pass are the instances of a counter, and add up. A later pass only repeats it.
    fn add(&mut self, pass: (u32, u64), place: usize, value: Option<f64>) {
        if std::mem::replace(&mut self.last_pass, pass) != pass {
            self.own_counters = 0;
        }
        let known = &mut self.values.0[place];
        if let Some(value) = value.filter(|_| known.is_none() || self.own_counters & 1 << place != 0) {
            *known.get_or_insert(0.0) += value;
            self.own_counters |= 1 << place;
        }
    }

    fn median_ns(&mut self) -> Option<f64> {
        self.durations.sort_by(|a, b| a.0.total_cmp(&b.0));
        let rows = || self.durations.iter().flat_map(|&(ns, rows)| std::iter::repeat_n(f64::from(ns), rows as usize));
        let count = rows().count();
        Some(rows().nth(count.checked_sub(1)? / 2)?.midpoint(rows().nth(count / 2)?))
    }
}

struct ShapeColumns([Column; 7], bool);

impl ShapeColumns {
    fn of(header: &Header) -> ShapeColumns {
        let names = [
            "Grid_Size|grd",
            "Workgroup_Size|wgr",
            "VGPR_Count|Arch_VGPR|vgpr",
            "Accum_VGPR_Count|Accum_VGPR",
            "LDS_Block_Size|LDS_Per_Workgroup|lds",
            "Scratch_Size|Scratch_Per_Workitem|scr",
            "SGPR_Count|SGPR",
        ];
        ShapeColumns(names.map(|names| header.column(names)), header.has("vgpr"))
    }

    fn launch(&self, row: &Row, system: &System) -> Result<(Launch, Allotment)> {
        let ShapeColumns([grid, workgroup, vector, accumulation, lds, scratch, scalar], is_old) = *self;
        // Until July 2022, rocprof took gfx90a's granule of 8 registers for one of 4.
        let factor = if is_old && system.gpu.architecture == Some(Architecture::Amd(0x90a)) { 2 } else { 1 };
        let shape = Shape {
            grid: [whole(row, grid)?, None, None],
            grid_counts_blocks: false,
            workgroup: [whole(row, workgroup)?, None, None],
            vector_registers: whole(row, vector)?.map(|count| count.saturating_mul(factor)),
            accumulation_registers: whole(row, accumulation)?,
            lds_bytes: whole(row, lds)?,
            scratch_bytes: whole(row, scratch)?,
        };
        Ok((shape.launch_on(system.gpu.architecture), scalar_allotment(whole(row, scalar)?).unwrap_or_default()))
    }
}

fn whole(row: &Row, column: Column) -> Result<Option<u64>> {
    row.uint(column).or_else(|_| Ok(row.float(column)?.map(|number| number as u64)))
}

/// A merged file has the mean over the passes. One that a spreadsheet rounded tells nothing.
fn timestamp(row: &Row, column: Column) -> Result<Option<u64>> {
    let is_rounded = row.raw(column).len() < 14 && row.raw(column).iter().any(|byte| b"Ee".contains(byte));
    if is_rounded { Ok(None) } else { whole(row, column) }
}
