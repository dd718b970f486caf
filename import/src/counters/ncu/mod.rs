//! Nsight Compute's CSV. Its details and summary pages have a row for each metric, and its raw page a column.

mod metrics;
mod units;

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use rustc_hash::FxHashMap;
use warplens_profile::{Architecture, CounterRun, Diagnostics, GpuSpec, Loss, stable_hash};

use self::metrics::{Metric, Values};
use self::units::scale;
use super::means::{Means, Measured};
use crate::csv::{Column, Header, Row};
use crate::recorder::numbers_in;
use crate::{CUT_OFF, Input};

const REPORT_MAGIC: &[u8] = b"NVR\0";
const KERNEL_NAME: &str = "Kernel Name";
const KERNEL_WORD: &str = "kernel";
const GPU_MODEL: &str = "device__attribute_display_name";

/// Whether its start looks like a report, a table of results, or what ncu prints.
pub fn recognise(input: &Input) -> bool {
    let head = if input.is_text() { input.head().to_ascii_lowercase() } else { Vec::new() };
    let has = |text: &str| memmem::find(&head, text.as_bytes()).is_some();
    let has_titles = has("kernel name") && (has("process id") || has("invocations"));
    is_report(input) || has("==prof== ") || has_titles || has("section: ") && has("metric name")
}

/// Looks through the whole file, since a program's output may come first.
pub fn has_table(input: &Input) -> bool {
    input.is_text() && matches!(Header::search(input, KERNEL_WORD, Columns::of), Ok(Some(_)))
}

fn is_report(input: &Input) -> bool {
    input.head().starts_with(REPORT_MAGIC) || input.path.extension().is_some_and(|end| end == "ncu-repz")
}

pub fn read(inputs: &[Input], diagnostics: &mut Diagnostics) -> Result<CounterRun> {
    let (mut reader, mut without_table) = (Reader::default(), Vec::new());
    let is_exported =
        |report: &Input| inputs.iter().any(|other| other.path == report.path.with_extension("csv") && has_table(other));
    for input in inputs {
        let has_table = is_report(input) && is_exported(input)
            || reader.file(input, diagnostics).with_context(|| input.path.display().to_string())?;
        without_table.extend((!has_table).then_some(input));
    }
    // A job's log may lie beside the results.
    if without_table.len() == inputs.len() {
        let why = match inputs[0].head() {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "it is UTF-16 text: save it as UTF-8",
            _ if recognise(&inputs[0]) => {
                "it holds no table of results: run ncu with --csv, and check that it measured a kernel"
            }
            _ => "it is not a result of Nsight Compute, rocprof-compute or rocprof's counters",
        };
        bail!("{}: {why}", inputs[0].path.display());
    }
    if reader.means.is_uneven() {
        diagnostics
            .note("some launches lack counters that others have, so those figures are means over fewer launches");
    }
    reader.run.tool = "Nsight Compute".to_owned();
    reader.run.kernels = reader.means.finish();
    Ok(reader.run)
}

#[derive(Default)]
struct Reader {
    run: CounterRun,
    means: Means,
    /// Short launches understate the clocks, so the peaks are those of the longest.
    longest_ns: f64,
    open: Option<OpenLaunch>,
    /// The fewest metrics that a launch of this file had so far.
    fewest_metrics: Option<usize>,
    /// The launches of this file and of earlier ones. A folder may hold several pages of one report.
    seen: Vec<(u64, Option<f64>)>,
    seen_earlier: FxHashMap<u64, Option<f64>>,
}

/// A launch whose metrics are still being read.
struct OpenLaunch {
    /// What its rows have in common.
    key: Vec<u8>,
    name: String,
    grid: Option<[u32; 3]>,
    block: Option<[u32; 3]>,
    count: u64,
    values: Values,
    /// With those that have no value.
    metrics: usize,
}

struct Columns {
    /// Those that tell launches apart.
    key: Vec<Column>,
    name: Column,
    process: Column,
    grid: Column,
    block: Column,
    capability: Column,
    invocations: Column,
    /// The name, unit and value of a row's one metric.
    metric: Option<[Column; 3]>,
}

impl Reader {
    /// False if the file has no table.
    fn file(&mut self, input: &Input, diagnostics: &mut Diagnostics) -> Result<bool> {
        if is_report(input) {
            let export = input.host.export_counters(&input.path, &input.plain_file()?)?;
            let export_input = Input::open((*export).as_ref(), &input.host)?;
            return self.table(&export_input, diagnostics);
        }
        Ok(input.is_text() && self.table(input, diagnostics)?)
    }

    fn table(&mut self, input: &Input, diagnostics: &mut Diagnostics) -> Result<bool> {
        let Some((header, columns)) = Header::search(input, KERNEL_WORD, Columns::of)? else { return Ok(false) };
        let least =
            columns.metric.map_or(header.names().len(), |metric| metric.into_iter().flatten().max().unwrap_or(0) + 1);
        let mut cells =
            Cells { header: &header, columns: &columns, by_name: FxHashMap::default(), by_column: Vec::new() };
        let (model, mut key, mut has_metrics) = (header.column(GPU_MODEL), Vec::new(), false);
        let is_cut_off = header.ragged_rows(input, least, |row| {
            if is_launch(row, &columns) {
                key.clear();
                columns.key.iter().for_each(|&column| key.extend(row.raw(column).iter().chain(b"\0")));
                if self.open.as_ref().is_none_or(|open| open.key != key) || columns.metric.is_none() {
                    self.begin(row, &columns, key.clone())?;
                    self.run.gpu_model = self.run.gpu_model.take().or(model.map(|_| row.text(model).into_owned()));
                }
            }
            cells.visit(row, |metric, scale, column| {
                let value = number(row, column)?.map(|value| (metric, value * scale));
                has_metrics = true;
                if let Some(open) = &mut self.open {
                    open.values.0.extend(value);
                    open.metrics += 1;
                }
                Ok(())
            })?;
            Ok(true)
        })?;
        ensure!(
            has_metrics || self.open.is_none(),
            "it has none of the metrics that warplens reads, or lacks its row of units: record with ncu --set detailed"
        );
        let last_metrics = self.open.as_ref().map(|last| last.metrics).filter(|&metrics| metrics > 0);
        let ends_inside_launch = last_metrics.zip(self.fewest_metrics).is_some_and(|(last, fewest)| last < fewest);
        self.close();
        self.fewest_metrics = None;
        self.seen_earlier.extend(self.seen.drain(..));
        diagnostics.count_loss(Loss::CutOff, CUT_OFF, (is_cut_off || ends_inside_launch).into());
        Ok(true)
    }

    fn begin(&mut self, row: &Row, columns: &Columns, key: Vec<u8>) -> Result<()> {
        self.close();
        let sizes = |column| numbers_in(&row.text(column)).map(|size| size as u32).collect::<Vec<_>>().try_into().ok();
        self.run.gpu.architecture =
            self.run.gpu.architecture.or_else(|| Architecture::parse(&row.text(columns.capability)));
        self.open = Some(OpenLaunch {
            key,
            name: row.text(columns.name).into_owned(),
            grid: sizes(columns.grid),
            block: sizes(columns.block),
            count: number(row, columns.invocations)?.map_or(1, |count| (count as u64).max(1)),
            values: Values::default(),
            metrics: 0,
        });
        Ok(())
    }

    fn close(&mut self) {
        // A line of the program's output can have as many commas as a row, but it has no metric.
        let Some(open) = self.open.take().filter(|open| open.metrics > 0) else { return };
        let OpenLaunch { key, name, grid, block, count, values, metrics } = open;
        self.fewest_metrics = Some(self.fewest_metrics.map_or(metrics, |fewest| fewest.min(metrics)));
        let identity = stable_hash(&format!("{}{name}", String::from_utf8_lossy(&key)));
        // In containers, ranks can have one host name and process id. Pages round a time differently.
        let ns = values.nanoseconds();
        let is_same =
            |earlier: &Option<f64>| earlier.zip(ns).is_none_or(|(earlier, ns)| (ns / earlier - 1.0).abs() < 0.01);
        if self.seen_earlier.get(&identity).is_some_and(is_same) {
            return;
        }
        self.seen.push((identity, ns));
        let (launch, allotment) = values.launch(grid, block);
        self.means.add(Measured { name: &name, launch, allotment, count, gauges: &values.gauges() });
        if let Some(ns) = values.nanoseconds().filter(|&ns| ns > self.longest_ns) {
            let (known, peaks) = (self.run.gpu, values.peaks());
            self.longest_ns = ns;
            self.run.gpu = GpuSpec::new(known.architecture, values.get(Metric::Processors).map(|count| count as u64));
            self.run.gpu.peaks = peaks;
            self.run.gpu.peaks.dram_bytes = peaks.dram_bytes.or(known.peaks.dram_bytes);
        }
    }
}

impl Columns {
    fn of(header: &Header) -> Option<Columns> {
        let [id, process, name, grid, block, device] =
            ["ID", "Process ID|Invocations", KERNEL_NAME, "Grid Size", "Block Size", "Device"]
                .map(|name| header.column(name));
        process.and(name)?;
        let metric = ["Metric Name", "Metric Unit", "Metric Value|Average"].map(|name| header.column(name));
        Some(Columns {
            key: if id.is_some() {
                vec![id, process, header.column("Host Name")]
            } else {
                vec![process, name, grid, block, device]
            },
            name,
            process,
            grid,
            block,
            capability: header.column("CC"),
            invocations: header.column("Invocations"),
            metric: metric.iter().all(Option::is_some).then_some(metric),
        })
    }
}

/// `None` for anything but a number, since ncu has many words for a metric that it could not read.
fn number(row: &Row, column: Column) -> Result<Option<f64>> {
    Ok(row.plain_number(column)?.parse().ok().filter(|number: &f64| number.is_finite()))
}

fn is_launch(row: &Row, columns: &Columns) -> bool {
    row.raw(columns.process).iter().find(|byte| !b"\" ".contains(byte)).is_some_and(u8::is_ascii_digit)
}

/// Finds the metrics that are wanted in a row, each with its scale.
struct Cells<'a> {
    header: &'a Header,
    columns: &'a Columns,
    /// By the name and the unit, as they stand in the details page.
    by_name: FxHashMap<Vec<u8>, Option<(Metric, f64)>>,
    by_column: Vec<(usize, Metric, f64)>,
}

impl Cells<'_> {
    fn visit(&mut self, row: &Row, mut visit: impl FnMut(Metric, f64, Column) -> Result<()>) -> Result<()> {
        match (self.columns.metric, is_launch(row, self.columns)) {
            (Some([name, unit, value]), true) => {
                let named = || {
                    let unit = row.text(unit);
                    Metric::named(&row.text(name), &unit).map(|metric| (metric, scale(&unit)))
                };
                let key = [row.raw(name), row.raw(unit)].concat();
                if let Some((metric, scale)) = *self.by_name.entry(key).or_insert_with(named) {
                    visit(metric, scale, value)?;
                }
            }
            (None, true) => {
                self.by_column.iter().try_for_each(|&(at, metric, scale)| visit(metric, scale, Some(at)))?;
            }
            // The raw page's row of units. Of the two ways that it has a launch's shape, only the metric is a number.
            (None, false) if (0..self.header.names().len()).any(|at| !row.text(Some(at)).is_empty()) => {
                let names = self.header.names().iter().enumerate();
                let names = names.filter(|&(at, _)| ![self.columns.grid, self.columns.block].contains(&Some(at)));
                let wanted = names.filter_map(|(at, name)| {
                    let unit = row.text(Some(at));
                    Some((at, Metric::named(name, &unit)?, scale(&unit)))
                });
                self.by_column = wanted.collect();
            }
            _ => {}
        }
        Ok(())
    }
}
