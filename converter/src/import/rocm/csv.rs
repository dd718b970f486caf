//! The CSV files of rocprofv3, rocprofv2 and rocprof. They hold the same tables under different column names.

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use warplens_profile::{Launch, Profile, RangeStyle};

use super::terms::Category;
use super::{LEFT_OUT, Machine, Operation, ROCPROF, ROCPROFV3, Shape, Tool};
use crate::import::csv::{Column, Header, Row};
use crate::import::recorder::{Gpu, Host, Lane, Recorder, Timing};
use crate::import::{Format, Input, Reader};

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
    /// Kernels again, with a row for each hardware counter.
    KernelCounters,
    Copies,
    /// rocprofv2's calls, GPU work and ROCTx, none of which name a process or a thread.
    V2Calls,
    V2Operations,
    V2Markers,
    Allocations,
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
            (&[KERNEL_NAME, "Counter_Name", START], Table::KernelCounters),
            (&[KERNEL_NAME, "Counter_Name"], Table::Allocations),
            (&[KERNEL_NAME, "Agent_Id|GPU_ID|Start_Timestamp|BeginNs"], Table::Kernels),
            (&["Kind", "Kernel_Id", START], Table::Kernels),
            (&["Direction", "Source_Agent_Id|Start_Timestamp"], Table::Copies),
            (&["Kind", "Operation", "Agent_Id"], Table::Allocations),
        ];
        BY_COLUMNS.iter().find(|(columns, _)| has(columns)).map(|&(_, table)| table)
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
            Table::KernelCounters if !self.has_kernels => self.kernels(input, header),
            Table::Copies => self.copies(input, header),
            Table::V2Operations => self.v2_operations(input, header),
            Table::V2Markers => self.v2_markers(input, header),
            Table::KernelCounters | Table::Allocations => {
                self.rows(input, header, header.column(KERNEL_NAME), |import, _| {
                    import.recorder.count(LEFT_OUT);
                    Ok(())
                })
            }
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
        let [id, kind, product, name] =
            ["Logical_Node_Id", "Agent_Type", "Product_Name", "Name"].map(|name| header.column(name));
        let mut gpus = std::collections::BTreeMap::new();
        self.rows(input, header, product, |import, row| {
            let id = row.uint(id)?.unwrap_or(0);
            if row.text(kind) == "GPU" {
                gpus.insert(id, (row.text(product).into_owned(), row.text(name).into_owned()));
            } else {
                import.machine.add_cpu(id);
            }
            Ok(())
        })?;
        for (index, (id, (product, name))) in (0..).zip(gpus) {
            self.machine.add_gpu(id, Some(index), &product, &name);
            self.machine.add_gpu(GPU_RELATIVE + index, Some(index), &product, &name);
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
        let dispatch = header.column("Dispatch_Id").filter(|_| header.has("Counter_Name"));
        let grid = ["Grid_Size_X|Grid_Size|grd", "Grid_Size_Y", "Grid_Size_Z"].map(|name| header.column(name));
        let workgroup = ["Workgroup_Size_X|Workgroup_Size|wgr", "Workgroup_Size_Y", "Workgroup_Size_Z"];
        let workgroup = workgroup.map(|name| header.column(name));
        let vector = header.column("VGPR_Count|Arch_VGPR|vgpr");
        let accumulation = header.column("Accum_VGPR_Count|Accum_VGPR");
        let lds = header.column("Group_Segment_Size|LDS_Block_Size|LDS_Per_Workgroup|lds");
        let scratch = header.column("Private_Segment_Size|Scratch_Size|Scratch_Per_Workitem|scr");
        let mut dispatches = rustc_hash::FxHashSet::default();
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
            if row.uint(dispatch)?.is_some_and(|dispatch| !dispatches.insert((pid, dispatch))) {
                return Ok(());
            }
            let device = import.machine.gpu(agent_id(row, agent)?);
            let gpu = Gpu { pid, device, lane: Lane::of(row.uint(stream)?, row.uint(queue)?) };
            Operation::Kernel.record(&mut import.recorder, gpu, &row.text(name), shape.launch(), None, timing)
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

    fn v2_operations(&mut self, input: &Input, header: &Header) -> Result<()> {
        let (common, [operation, name]) =
            (Common::of(header)?, ["Operation", KERNEL_NAME].map(|name| header.column(name)));
        let pid = self.processes.main(None);
        // These rows name no GPU, so they go to the one that the kernel table named.
        let device = self.recorder.builder.process(pid).process.devices.first().map_or(0, |device| device.number);
        self.rows(input, header, name, |import, row| {
            let operation = Operation::named(&row.text(operation));
            let lane = if operation == Operation::Kernel { Lane::Queue(0) } else { Lane::Copies };
            if operation == Operation::Kernel && import.has_kernels {
                return Ok(());
            }
            let (gpu, timing) = (Gpu { pid, device, lane }, common.timing(row)?);
            operation.record(&mut import.recorder, gpu, &row.text(name), Launch::default(), None, timing)
        })
    }

    /// A row with a message opens a range, and one without closes the range of its id. What stays open was a mark.
    fn v2_markers(&mut self, input: &Input, header: &Header) -> Result<()> {
        let (id, message, time) = (header.column("ROCTX_ID"), header.column("Message"), header.required("Timestamp")?);
        let pid = self.processes.main(None);
        let host = Host { pid, tid: pid };
        let mut open: std::collections::BTreeMap<Option<u64>, Vec<(String, Option<u64>)>> = Default::default();
        self.rows(input, header, message, |import, row| {
            let (time, open) = (row.uint(time)?, open.entry(row.uint(id)?).or_default());
            if !row.text(message).is_empty() {
                open.push((row.text(message).into_owned(), time));
            } else if let Some((name, start)) = open.pop() {
                import.recorder.annotation(host, &name, RangeStyle::PushPop, Timing::unsigned(start, time, None))?;
            } else {
                import.recorder.count(crate::import::NEVER_OPENED);
            }
            Ok(())
        })?;
        open.into_values().flatten().try_for_each(|(name, time)| {
            self.recorder.annotation(host, &name, RangeStyle::PushPop, Timing::unsigned(time, time, None))
        })
    }
}

/// Added to the number of `GPU 2`, as `--agent-index type-relative` writes it, to tell it from `Agent 2`.
/// The sum is that number again when cut to a GPU's 32 bits.
const GPU_RELATIVE: u64 = 1 << 32;

fn agent_id(row: &Row, column: Column) -> Result<Option<u64>> {
    let text = row.text(column);
    let Some((kind, number)) = text.split_once(' ') else { return row.uint(column) };
    let number: u32 = number.parse().map_err(|_| row.fault(column, "is not an agent"))?;
    Ok(Some(u64::from(number) + if kind == "GPU" { GPU_RELATIVE } else { 0 }))
}

/// The columns that all tables of events have, or may have.
struct Common {
    start: Column,
    end: Column,
    link: Column,
    pid: Column,
    tid: Column,
    guid: Column,
}

impl Common {
    fn of(header: &Header) -> Result<Common> {
        Ok(Common {
            start: header.required(START)?,
            end: header.required("End_Timestamp|Stop_Timestamp|EndNs")?,
            link: header.column("Correlation_Id"),
            pid: header.column("Process_Id|PID"),
            tid: header.column("Thread_Id|TID"),
            guid: header.column("Guid"),
        })
    }

    fn timing(&self, row: &Row) -> Result<Timing> {
        Ok(Timing::unsigned(row.uint(self.start)?, row.uint(self.end)?, row.uint(self.link)?))
    }
}

/// rocprofv3 names the process only for calls. This remembers them, to place kernels and copies.
#[derive(Default)]
struct Processes {
    first: Option<u64>,
    last: Host,
    by_thread: FxHashMap<u64, u64>,
    /// An export from several databases gives each process a GUID.
    by_guid: FxHashMap<Vec<u8>, u64>,
}

impl Processes {
    fn host(&mut self, columns: &Common, row: &Row) -> Result<Host> {
        let (stated, tid, guid) = (row.uint(columns.pid)?, row.uint(columns.tid)?, row.raw(columns.guid));
        let pid = match stated {
            Some(pid) => pid,
            None if !guid.is_empty() => self.by_guid.get(guid).copied().or(tid).unwrap_or(0),
            None => tid.and_then(|tid| self.by_thread.get(&tid).copied()).unwrap_or_else(|| self.main(tid)),
        };
        let host = Host { pid, tid: tid.unwrap_or(pid) };
        if host != self.last {
            self.last = host;
            self.first.get_or_insert(pid);
            self.by_thread.insert(host.tid, pid);
            self.by_guid.entry(guid.to_vec()).or_insert(pid);
        }
        Ok(host)
    }

    /// The first process. Where no file names one, the first thread to launch stands for it.
    fn main(&mut self, tid: Option<u64>) -> u64 {
        *self.first.get_or_insert(tid.unwrap_or(0))
    }
}
