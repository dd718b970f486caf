//! The CSV files of rocprofv3, rocprofv2 and rocprof. They hold the same tables under different column names.

mod common;
mod v2;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use warplens_profile::{Profile, RangeStyle};

use self::common::{Common, GPU_RELATIVE, Processes, agent_id};
use super::terms::Category;
use super::{LEFT_OUT, Machine, Operation, ROCPROF, ROCPROFV3, Shape, Tool};
use crate::csv::{Column, Header, Row};
use crate::recorder::{Gpu, Lane, Recorder};
use crate::{Format, Input, Reader};

pub const FORMAT: Format = Format {
    name: "rocprof's CSV",
    name_words: &[
        "csv",
        "trace",
        "results",
        "api",
        "agent",
        "info",
        "kernel",
        "kernels",
        "marker",
        "markers",
        "roctx",
        "hip",
        "hsa",
        "rccl",
        "rocdecode",
        "rocjpeg",
        "ompt",
        "core",
        "runtime",
        "compiler",
        "regions",
        "memory",
        "copy",
        "copies",
        "allocation",
        "scratch",
        "counter",
        "collection",
        "hcc",
        "ops",
        "async",
    ],
    recognise: |input| Ok(Header::find(input, Table::of).is_some()),
    reader: Reader::Files(read),
};

const ROCPROFV2: Tool = Tool { name: "rocprofv2", for_kernels: "record with --kernel-trace", ..ROCPROF };
const KERNEL_NAME: &str = "Kernel_Name";
const AGENT: &str = "Agent_Id|GPU_ID";
const START: &str = "Start_Timestamp|BeginNs";

/// What a file holds, in the order of reading: the later need what the earlier say of agents and processes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    Agents,
    Calls,
    Kernels,
    Copies,
    /// rocprofv2's calls, GPU work and ROCTx, none of which name a process or a thread.
    V2Calls,
    V2Operations,
    V2Markers,
    /// Allocations.
    LeftOut,
}

impl Table {
    fn of(header: &Header) -> Option<Table> {
        let has = |columns: &[&str]| columns.iter().all(|column| header.has(column));
        const BY_COLUMNS: &[(&[&str], Table)] = &[
            (&["Logical_Node_Id", "Agent_Type"], Table::Agents),
            (&["Domain", "Process_Id", "Function|Start_Timestamp"], Table::Calls),
            (&["Domain", "Function", START], Table::V2Calls),
            (&["Domain", "Operation", "Stop_Timestamp"], Table::V2Operations),
            (&["ROCTX_ID", "Message"], Table::V2Markers),
            (&[KERNEL_NAME, "Agent_Id|GPU_ID|Start_Timestamp|BeginNs"], Table::Kernels),
            (&["Kind", "Kernel_Id", START], Table::Kernels),
            (&["Direction", "Source_Agent_Id|Start_Timestamp"], Table::Copies),
            (&["Kind", "Operation", "Agent_Id"], Table::LeftOut),
        ];
        // Hardware counters have a reader of their own.
        BY_COLUMNS.iter().find(|(columns, _)| has(columns) && !header.has("Counter_Name")).map(|&(_, table)| table)
    }
}

fn read(inputs: &[Input]) -> Result<Profile> {
    let found = inputs.iter().filter_map(|input| Header::find(input, Table::of).map(|found| (input, found)));
    let mut files: Vec<(&Input, (Header, Table))> = found.collect();
    files.sort_by_key(|&(_, (_, table))| table);
    let any_has = |columns| files.iter().any(|(_, (header, _))| header.has(columns));
    let tool = match (any_has("Index"), any_has("Kind|Process_Id|Agent_Id")) {
        (true, _) => &ROCPROF,
        (false, true) => &ROCPROFV3,
        (false, false) => &ROCPROFV2,
    };
    let mut import = Import::default();
    for (input, (header, table)) in &files {
        import.file(input, header, *table).with_context(|| input.path.display().to_string())?;
    }
    super::finish(import.recorder, tool, &import.machine).with_context(|| inputs[0].path.display().to_string())
}

#[derive(Default)]
struct Import {
    recorder: Recorder,
    machine: Machine,
    processes: Processes,
    has_kernels: bool,
}

impl Import {
    fn file(&mut self, input: &Input, header: &Header, table: Table) -> Result<()> {
        match table {
            Table::Agents => self.agents(input, header),
            Table::Calls | Table::V2Calls => self.calls(input, header),
            Table::Kernels => self.kernels(input, header),
            Table::Copies => self.copies(input, header),
            Table::V2Operations => self.v2_operations(input, header),
            Table::V2Markers => self.v2_markers(input, header),
            Table::LeftOut => self.rows(input, header, header.column(KERNEL_NAME), |import, _| {
                import.recorder.count(LEFT_OUT);
                Ok(())
            }),
        }
    }

    fn rows(
        &mut self,
        input: &Input,
        header: &Header,
        free_text: Column,
        mut visit: impl FnMut(&mut Self, &Row) -> Result<()>,
    ) -> Result<()> {
        let diagnostics = header.rows(input, free_text, |row| visit(self, row))?;
        self.recorder.builder.diagnostics.absorb(&diagnostics);
        Ok(())
    }

    fn agents(&mut self, input: &Input, header: &Header) -> Result<()> {
        let [id, kind, product, name, units] =
            ["Logical_Node_Id", "Agent_Type", "Product_Name", "Name", "Cu_Count"].map(|name| header.column(name));
        let mut gpus = BTreeMap::new();
        self.rows(input, header, product, |import, row| {
            let id = row.uint(id)?.unwrap_or(0);
            if row.text(kind) == "GPU" {
                gpus.insert(id, (row.text(product).into_owned(), row.text(name).into_owned(), row.uint(units)?));
            } else {
                import.machine.add_cpu(id);
            }
            Ok(())
        })?;
        for (index, (id, (product, name, units))) in (0..).zip(gpus) {
            self.machine.add_gpu(id, Some(index), &product, &name, [units, None]);
            self.machine.add_gpu(GPU_RELATIVE + index, Some(index), &product, &name, [units, None]);
        }
        Ok(())
    }

    fn calls(&mut self, input: &Input, header: &Header) -> Result<()> {
        let (common, domain, function) = (Common::of(header)?, header.column("Domain"), header.required("Function")?);
        let (mut last_domain, mut category) = (Vec::new(), Category::Api);
        self.rows(input, header, function, |import, row| {
            if row.raw(domain) != last_domain {
                (last_domain, category) = (row.raw(domain).to_vec(), Category::named(&row.text(domain)));
            }
            let (timing, mut host) = (common.timing(row)?, import.processes.host(&common, row)?);
            // ROCm 6 gives a start/stop range no thread. Later versions make the two styles look alike.
            let mut style = RangeStyle::PushPop;
            if host.tid == 0 {
                (host.tid, style) = (host.pid, RangeStyle::StartEnd);
            }
            category.record(&mut import.recorder, host, &row.text(function), style, timing)
        })
    }

    fn kernels(&mut self, input: &Input, header: &Header) -> Result<()> {
        if header.has("Index") && !header.has(START) {
            bail!("its kernels have no times: record with `rocprof --stats` or `--timestamp on`");
        }
        let (common, name) = (Common::of(header)?, header.required(KERNEL_NAME)?);
        let [agent, queue, stream] = [AGENT, "Queue_Id", "Stream_Id"].map(|name| header.column(name));
        let grid = ["Grid_Size_X|Grid_Size|grd", "Grid_Size_Y", "Grid_Size_Z"].map(|name| header.column(name));
        let workgroup = ["Workgroup_Size_X|Workgroup_Size|wgr", "Workgroup_Size_Y", "Workgroup_Size_Z"];
        let workgroup = workgroup.map(|name| header.column(name));
        let vector = header.column("VGPR_Count|Arch_VGPR|vgpr");
        let accumulation = header.column("Accum_VGPR_Count|Accum_VGPR");
        let lds = header.column("Group_Segment_Size|LDS_Block_Size|LDS_Per_Workgroup|lds");
        let scratch = header.column("Private_Segment_Size|Scratch_Size|Scratch_Per_Workitem|scr");
        let scalar = header.column("SGPR_Count|SGPR");
        self.has_kernels = true;
        self.rows(input, header, name, |import, row| {
            let sizes = |[x, y, z]: [Column; 3]| anyhow::Ok([row.uint(x)?, row.uint(y)?, row.uint(z)?]);
            let shape = Shape {
                grid: sizes(grid)?,
                grid_counts_blocks: false,
                workgroup: sizes(workgroup)?,
                vector_registers: row.uint(vector)?,
                accumulation_registers: row.uint(accumulation)?,
                lds_bytes: row.uint(lds)?,
                scratch_bytes: row.uint(scratch)?,
            };
            let (timing, pid) = (common.timing(row)?, import.processes.host(&common, row)?.pid);
            let device = import.machine.gpu(agent_id(row, agent)?);
            let gpu = Gpu { pid, device, lane: Lane::of(row.uint(stream)?, row.uint(queue)?) };
            let (name, launch) = (row.text(name), shape.launch_on(import.machine.architecture(device)));
            if let Some(allotment) = super::scalar_allotment(row.uint(scalar)?) {
                import.recorder.allot(pid, &name, launch, allotment);
            }
            Operation::Kernel.record(&mut import.recorder, gpu, &name, launch, None, timing)
        })
    }

    fn copies(&mut self, input: &Input, header: &Header) -> Result<()> {
        let common = Common::of(header)?;
        let [direction, from, to, stream, bytes] =
            ["Direction", "Source_Agent_Id", "Destination_Agent_Id", "Stream_Id", "Bytes|Size"]
                .map(|name| header.column(name));
        self.rows(input, header, None, |import, row| {
            let direction = Operation::direction(&row.text(direction));
            let (device, direction) = import.machine.copy(direction, agent_id(row, from)?, agent_id(row, to)?);
            let lane = row.uint(stream)?.map_or(Lane::Copies, Lane::Stream);
            let gpu = Gpu { pid: import.processes.host(&common, row)?.pid, device, lane };
            import.recorder.copy(gpu, direction, row.uint(bytes)?, common.timing(row)?)
        })
    }
}
