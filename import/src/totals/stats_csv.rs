//! The summaries that `rocprof --stats`, `rocprofv3 --stats` and `nsys stats --format csv` write.

use anyhow::{Context, Result};
use warplens_profile::{Detail, LabelId, Launch, PartBuilder, Profile, ProfileBuilder, RangeStyle, Total};

use super::NO_TIMELINE;
use crate::csv::{Column, Header, TOTAL_ROW, is_same_title};
use crate::kernel_name::KernelNames;
use crate::recorder::{base_name, cuda_direction};
use crate::rocm::Operation;
use crate::{Format, Input, Reader};

pub const FORMAT: Format = Format {
    name: "a profiler's summary",
    name_words: &[
        "csv",
        "stats",
        "summary",
        "results",
        "kernel",
        "kernels",
        "domain",
        "marker",
        "roctx",
        "api",
        "hip",
        "hsa",
        "rccl",
        "kfd",
        "memory",
        "copy",
        "allocation",
        "scratch",
        "sum",
        "cuda",
        "gpu",
        "kern",
        "mem",
        "time",
        "nvtx",
        "pushpop",
        "startend",
        "mpi",
        "event",
        "osrt",
        "openacc",
        "gpukernsum",
        "cudaapisum",
        "gpumemtimesum",
        "nvtxsum",
        "nvtxppsum",
        "osrtsum",
    ],
    recognise: |input| Ok(Header::find(input, Columns::of).is_some()),
    reader: Reader::Totals(read),
};

/// A column of times, and the nanoseconds in its unit.
type TimeColumn = (Column, f64);

struct Columns {
    name: Column,
    count: Column,
    /// Total, shortest, longest and deviation.
    times: [TimeColumn; 4],
}

impl Columns {
    fn of(header: &Header) -> Option<Columns> {
        let times = [
            &["TotalDurationNs", "Total Time", "Duration"][..],
            &["MinNs", "Min", "Minimum"],
            &["MaxNs", "Max", "Maximum"],
            &["StdDev"],
        ];
        let columns = Columns {
            name: header.column("Name|Range|Operation"),
            count: header.column("Calls|Instances|Num Calls|Count|Operations"),
            times: times.map(|titles| time_column(header, titles)),
        };
        // The reports with these columns repeat the rows of others.
        let is_repeat = header.has("Category|GridXYZ|NVTX Range");
        let has_share = header.has("Percentage|Time (%)|Percent (Inc)");
        columns.name.and(columns.count).and(columns.times[0].0).filter(|_| has_share && !is_repeat).map(|_| columns)
    }
}

/// Finds a title such as `Total Time (us)`.
fn time_column(header: &Header, titles: &[&str]) -> TimeColumn {
    let found = header.names().iter().enumerate().find_map(|(index, name)| {
        let (title, unit) = name.split_once('(').unwrap_or((name, "ns)"));
        let unit_ns = match &*unit.to_lowercase() {
            "ns)" | "nsec)" => 1.0,
            "us)" | "µs)" | "μs)" => 1e3,
            "ms)" => 1e6,
            "s)" | "sec)" => 1e9,
            _ => return None,
        };
        titles.iter().any(|wanted| is_same_title(title, wanted)).then_some((Some(index), unit_ns))
    });
    found.unwrap_or((None, 1.0))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Kernels,
    Copies,
    Ranges,
    Api,
    Mpi,
    Os,
    Offload,
    /// Sums of the other files, or of allocations.
    Domains,
}

impl Kind {
    /// rocprof gives all its summaries one header, so their rows tell them apart. Only ranges can have any name.
    fn of(input: &Input, header: &Header, rows: &[Row]) -> Kind {
        let all = |test: &dyn Fn(&str) -> bool| rows.iter().all(|row| test(&row.name));
        let all_start = |prefixes: &[&str]| {
            all(&|name| prefixes.iter().any(|prefix| name.starts_with(prefix)) && !name.contains('('))
        };
        let file_name = input.path.file_name().unwrap_or_default().to_string_lossy();
        let domains =
            ["KERNEL_DISPATCH", "HIP_", "HSA_", "MARKER_", "RCCL_", "MEMORY_", "SCRATCH_", "COUNTER_", "ROC", "OMPT"];
        match () {
            () if header.has("Range") => Kind::Ranges,
            () if header.has("Operation") => Kind::Copies,
            () if all_start(&["MPI_"]) => Kind::Mpi,
            () if header.has("Num Calls") && all_start(&["cu"]) => Kind::Api,
            () if header.has("Num Calls") && rows.iter().any(|row| row.name.contains('@')) => Kind::Offload,
            () if header.has("Num Calls") => Kind::Os,
            () if header.has("Instances") => Kind::Kernels,
            () if file_name.contains("marker") || file_name.contains("roctx_stats") => Kind::Ranges,
            () if all(&|name| Operation::named(name) != Operation::Kernel) => Kind::Copies,
            () if all_start(&domains) => Kind::Domains,
            () if all_start(&["hip", "__hip", "hsa_", "hsaKmt", "nccl", "rocDec", "rocJpeg"]) => Kind::Api,
            () => Kind::Kernels,
        }
    }
}

struct Row {
    name: String,
    is_start_end: bool,
    total: Total,
}

fn read(inputs: &[Input]) -> Result<Profile> {
    let (mut builder, mut labels_seen) = (ProfileBuilder::default(), Vec::new());
    for input in inputs {
        let mut read = || {
            let tables = Header::find_all(input, Columns::of, is_message)?;
            tables
                .iter()
                .try_for_each(|(header, columns)| table(input, (header, columns), &mut builder, &mut labels_seen))
        };
        read().with_context(|| input.path.display().to_string())?;
    }
    let mut profile = builder.finish();
    if !profile.parts.is_empty() {
        profile.diagnostics.note(NO_TIMELINE);
    }
    Ok(profile)
}

/// What `nsys stats` prints between its reports.
fn is_message(line: &[u8]) -> bool {
    ["Processing [", "Running [", "SKIPPED: ", "** "]
        .iter()
        .any(|start| line.trim_ascii_start().starts_with(start.as_bytes()))
}

/// `earlier` has the sorted labels of the tables so far: `nvtx_sum` and `nvtx_pushpop_sum` list the same ranges.
fn table(
    input: &Input,
    (header, columns): (&Header, &Columns),
    builder: &mut ProfileBuilder,
    earlier: &mut Vec<LabelId>,
) -> Result<()> {
    let (style, mut rows) = (header.column("Style"), Vec::new());
    let diagnostics = header.rows(input, columns.name, |row| {
        let time = |index: usize| {
            let (column, scale) = columns.times[index];
            let time = row.float(column)?;
            anyhow::ensure!(time.is_none_or(|time| time >= 0.0), row.fault(column, "is below zero"));
            Ok(time.map(|time| time * scale))
        };
        let whole = |time: Option<f64>| time.map(|time| time.round() as u64);
        let total = Total {
            label: LabelId::default(),
            count: row.uint(columns.count)?.ok_or_else(|| row.fault(columns.count, "is missing"))?,
            total_ns: whole(time(0)?).ok_or_else(|| row.fault(columns.times[0].0, "is missing"))?,
            min_ns: whole(time(1)?),
            max_ns: whole(time(2)?),
            stddev_ns: time(3)?,
        };
        rows.push(Row {
            name: row.text(columns.name).into_owned(),
            is_start_end: row.text(style) == "StartEnd",
            total,
        });
        Ok(())
    })?;
    builder.diagnostics.absorb(&diagnostics);
    // A range may be called Total too, but then it does not match the others to the nanosecond.
    if let [others @ .., last] = &rows[..]
        && last.name.eq_ignore_ascii_case("total")
        && others.iter().map(|row| u128::from(row.total.total_ns)).sum::<u128>() == last.total.total_ns.into()
    {
        rows.pop();
        builder.diagnostics.count(TOTAL_ROW, 1);
    }

    let (kind, is_nsys) = (Kind::of(input, header, &rows), !header.has("Calls"));
    let process = builder.process(0);
    process.process.tool = Some(if is_nsys { "nsys stats" } else { "rocprof" }.to_owned());
    let mut labels = Vec::new();
    for row in &rows {
        if let Some(label) = label(process, kind, row, is_nsys).filter(|label| earlier.binary_search(label).is_err()) {
            process.push_total(Total { label, ..row.total });
            labels.push(label);
        }
    }
    earlier.append(&mut labels);
    earlier.sort();
    Ok(())
}

fn label(process: &mut PartBuilder, kind: Kind, row: &Row, is_nsys: bool) -> Option<LabelId> {
    let name = row.name.as_str();
    Some(match kind {
        Kind::Domains => return None,
        Kind::Api => process.label(name, Detail::Api),
        Kind::Mpi => process.label(name, Detail::Mpi { bytes: None }),
        Kind::Os => process.label(name, Detail::Os),
        Kind::Offload => {
            // `Compute Construct@/src/m_weno.f90:702`
            let name = name
                .split_once('@')
                .map_or(name.to_owned(), |(region, place)| format!("{region}@{}", base_name(place)));
            process
                .label(&name, Detail::Offload { file: None, line: None, function: None, variable: None, bytes: None })
        }
        Kind::Ranges => {
            let (domain, name) = name.split_once(':').filter(|_| is_nsys).unwrap_or(("", name));
            let domain = (!domain.is_empty()).then(|| process.string(domain));
            let style = if row.is_start_end { RangeStyle::StartEnd } else { RangeStyle::PushPop };
            process.label(name, Detail::Range { domain, style, payload: None })
        }
        Kind::Copies if is_nsys && name.contains("memset") => process.fill_label(None),
        Kind::Copies if is_nsys => process.copy_label(cuda_direction(name), None, None),
        Kind::Copies | Kind::Kernels => match Operation::named(name) {
            Operation::Kernel => process.label(KernelNames::default().plain(name), Detail::Kernel(Launch::default())),
            Operation::Copy(direction) => process.copy_label(direction, None, None),
            Operation::Fill => process.fill_label(None),
            Operation::Barrier => return None,
        },
    })
}
