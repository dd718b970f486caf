//! Tables as columns and cells. Every output format and the page render these, so they show the same fields.

use warplens_profile::RangeStyle;

use crate::{Facts, Observation, RankRow, Row, Summary, Table, Tables, compat, units};

/// Row `i` of a sheet is row `i` of the table that it was made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name in JSON, CSV and URLs.
    pub field: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    /// Whether tables for people show it. JSON and CSV have every column.
    pub shown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Text,
    Count,
    Nanoseconds,
    Bytes,
    /// A fraction of one.
    Share,
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Cell {
    Unknown,
    Flag(bool),
    Whole(u64),
    Real(f64),
    Text(String),
    Path(Vec<String>),
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Whole(number) => Some(number as f64),
            Cell::Real(number) => Some(number),
            _ => None,
        }
    }

    /// As people read it. An unknown figure is empty.
    pub fn display(&self, unit: Unit) -> String {
        match (self, self.number(), unit) {
            (_, Some(ns), Unit::Nanoseconds) => units::duration(ns),
            (_, Some(bytes), Unit::Bytes) => units::bytes(bytes),
            (_, Some(share), Unit::Share) => units::percent(share),
            (_, Some(count), Unit::Count) => units::rate(count),
            (Cell::Flag(flag), ..) => if *flag { "yes" } else { "" }.to_owned(),
            _ => self.exact(),
        }
    }

    fn exact(&self) -> String {
        match self {
            Cell::Unknown => String::new(),
            Cell::Flag(flag) => flag.to_string(),
            Cell::Whole(number) => number.to_string(),
            Cell::Real(number) => number.to_string(),
            Cell::Text(text) => text.clone(),
            Cell::Path(names) => names.join(" > "),
        }
    }
}

impl Sheet {
    pub fn to_csv(&self) -> String {
        let field =
            |cell: &Cell| if cell.number().is_some() { cell.exact() } else { crate::names::for_csv(&cell.exact()) };
        let header: Vec<String> = self.columns.iter().map(|column| column.field.to_owned()).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in std::iter::once(header).chain(self.rows.iter().map(|row| row.iter().map(field).collect())) {
            writer.write_record(record).expect("every row has a cell for each column");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }

    fn new<R>(rows: &[R], fields: Vec<Field<'_, R>>) -> Sheet {
        let cells = |row: &R| fields.iter().map(|(_, cell)| cell(row)).collect();
        Sheet { rows: rows.iter().map(cells).collect(), columns: fields.iter().map(|(column, _)| *column).collect() }
    }
}

impl Summary {
    /// `table` over the steady steps if `steady` and there are any, else over the whole trace.
    ///
    /// `ranks` and `findings` are always about the steady steps where there are any.
    pub fn sheet(&self, table: Table, steady: bool) -> Sheet {
        match table {
            Table::Ranks => Sheet::new(&self.ranks, rank_fields(self.steps.is_some())),
            Table::Findings => compat::facts_of(self).findings_sheet(self),
            _ if steady => self.main_tables().sheet(table, self.steady.is_some()),
            _ => self.whole.sheet(table, false),
        }
    }
}

impl Facts {
    /// The `findings` table, with every observation. `summary` is that of the same run.
    pub fn findings_sheet(&self, summary: &Summary) -> Sheet {
        Sheet::new(&self.observations, finding_fields(summary.steps.is_some()))
    }
}

impl Tables {
    fn sheet(&self, table: Table, steady: bool) -> Sheet {
        let rows = self.rows(table);
        let mut sheet = Sheet::new(rows, row_fields(table, rows, steady));
        for (index, column) in sheet.columns.iter_mut().enumerate() {
            column.shown &= sheet.rows.iter().any(|row| row[index] != Cell::Unknown);
        }
        sheet
    }
}

type Field<'a, R> = (Column, Box<dyn Fn(&R) -> Cell + 'a>);

fn field<'a, R>(
    field: &'static str,
    title: &'static str,
    unit: Unit,
    shown: bool,
    cell: impl Fn(&R) -> Cell + 'a,
) -> Field<'a, R> {
    (Column { field, title, unit, shown }, Box::new(cell))
}

fn whole(number: Option<impl Into<u64>>) -> Cell {
    number.map_or(Cell::Unknown, |number| Cell::Whole(number.into()))
}

fn real(number: Option<f64>) -> Cell {
    number.map_or(Cell::Unknown, Cell::Real)
}

fn text(text: &Option<String>) -> Cell {
    text.clone().map_or(Cell::Unknown, Cell::Text)
}

fn row_fields<'a>(table: Table, rows: &[Row], steady: bool) -> Vec<Field<'a, Row>> {
    use Unit::{Bytes, Count, Nanoseconds as Ns, Share, Text};
    let nested = matches!(table, Table::Ranges | Table::Tree);
    let spread = !nested && table != Table::Functions;
    let sum = rows.iter().map(|row| row.total_ns as f64).sum::<f64>().max(1.0);

    let mut fields = vec![field("name", "Name", Text, true, |row: &Row| Cell::Text(row.name.clone()))];
    if steady {
        fields.push(field("ns_per_step", "A step", Ns, true, |row: &Row| real(row.per_step.map(|step| step.ns))));
        fields.push(field("calls_per_step", "Calls a step", Count, table != Table::Functions, |row: &Row| {
            real(row.per_step.map(|step| step.calls))
        }));
    }
    let (total_title, count_title) = if table == Table::Functions { ("Self", "Samples") } else { ("Total", "Count") };
    fields.push(field("total_ns", total_title, Ns, !steady, |row: &Row| Cell::Whole(row.total_ns)));
    if !nested {
        fields.push(field("share", "Share", Share, true, move |row: &Row| Cell::Real(row.total_ns as f64 / sum)));
    }
    fields.extend([
        field("count", count_title, Count, !steady, |row: &Row| Cell::Whole(row.count)),
        field("mean_ns", "Mean", Ns, table != Table::Functions, |row: &Row| real(row.mean_ns())),
        field("median_ns", "Median", Ns, spread, |row: &Row| real(row.median_ns)),
        field("min_ns", "Min", Ns, spread, |row: &Row| whole(row.min_ns)),
        field("max_ns", "Max", Ns, spread || table == Table::Ranges, |row: &Row| whole(row.max_ns)),
        field("stddev_ns", "Deviation", Ns, spread && !steady, |row: &Row| real(row.stddev_ns)),
    ]);

    // A summed figure. In the steady view, people see it for one step, in a column of its own.
    let mut sum_field =
        |names: [&'static str; 2], titles: [&'static str; 2], unit, shown: bool, figure: fn(&Row) -> Option<u64>| {
            fields.push(field(names[0], titles[0], unit, shown && !steady, move |row| whole(figure(row))));
            if steady {
                fields.push(field(names[1], titles[1], unit, shown, move |row: &Row| real(row.a_step(figure(row)))));
            }
        };
    match table {
        Table::Ranges | Table::Tree => {
            if table == Table::Tree {
                sum_field(["self_ns", "self_ns_per_step"], ["Self", "Self a step"], Ns, true, |row| row.self_ns);
            }
            sum_field(["gpu_busy_ns", "gpu_busy_ns_per_step"], ["GPU busy", "GPU busy a step"], Ns, true, |row| {
                row.gpu.map(|gpu| gpu.busy_ns)
            });
            let flat = table == Table::Ranges;
            sum_field(["gpu_span_ns", "gpu_span_ns_per_step"], ["GPU span", "GPU span a step"], Ns, flat, |row| {
                row.gpu.map(|gpu| gpu.span_ns)
            });
            sum_field(["gpu_ops", "gpu_ops_per_step"], ["Launches", "Launches a step"], Count, flat, |row| {
                row.gpu.map(|gpu| gpu.ops)
            });
            sum_field(["wait_ns", "wait_ns_per_step"], ["Waits for earlier work"; 2], Ns, !flat, |row| {
                row.gpu.map(|gpu| gpu.wait_ns)
            });
            sum_field(["mpi_ns", "mpi_ns_per_step"], ["In MPI", "In MPI"], Ns, true, |row| row.mpi_ns);
        }
        Table::Memory | Table::Mpi | Table::Offload => {
            sum_field(["bytes", "bytes_per_step"], ["Bytes", "Bytes a step"], Bytes, true, |row| row.bytes);
        }
        Table::Functions => {
            sum_field(["self_ns", "self_ns_per_step"], ["Self", "Self a step"], Ns, false, |row| Some(row.total_ns));
            sum_field(["inclusive_ns", "inclusive_ns_per_step"], ["With callees", "With callees"], Ns, true, |row| {
                row.inclusive_ns
            });
        }
        _ => {}
    }

    let domain = field("domain", "Domain", Text, false, |row: &Row| text(&row.domain));
    let routine = |shown| field("routine", "Routine", Text, shown, |row: &Row| text(&row.routine));
    fields.extend(match table {
        Table::Kernels => {
            vec![field("registers", "Registers", Count, true, |row: &Row| whole(row.registers)), routine(false)]
        }
        Table::Ranges => vec![
            domain,
            field("style", "Style", Text, false, |row: &Row| {
                text(
                    &row.style
                        .map(|style| if style == RangeStyle::PushPop { "push/pop" } else { "start/end" }.to_owned()),
                )
            }),
        ],
        Table::Tree => vec![domain, field("path", "Path", Text, false, |row: &Row| Cell::Path(row.path.clone()))],
        Table::Offload => vec![
            routine(true),
            field("location", "Source", Text, false, |row: &Row| text(&row.location)),
            field("variable", "Variable", Text, false, |row: &Row| text(&row.variable)),
        ],
        Table::Functions => vec![field("module", "Module", Text, true, |row: &Row| text(&row.location))],
        _ => Vec::new(),
    });
    fields
}

fn rank_fields<'a>(has_steps: bool) -> Vec<Field<'a, RankRow>> {
    use Unit::{Nanoseconds as Ns, Text};
    let a_step = move |row: &RankRow, ns: u64| real(has_steps.then(|| ns as f64 / f64::from(row.steps.max(1))));
    vec![
        field("rank", "Rank", Text, true, |row: &RankRow| Cell::Whole(row.rank.into())),
        field("work_ns", "Own work", Ns, !has_steps, |row: &RankRow| Cell::Whole(row.work_ns)),
        field("wait_ns", "Waiting", Ns, !has_steps, |row: &RankRow| Cell::Whole(row.wait_ns)),
        field("elapsed_ns", "Elapsed", Ns, !has_steps, |row: &RankRow| Cell::Whole(row.elapsed_ns)),
        field("work_ns_per_step", "Own work a step", Ns, has_steps, move |row: &RankRow| a_step(row, row.work_ns)),
        field("wait_ns_per_step", "Waiting a step", Ns, has_steps, move |row: &RankRow| a_step(row, row.wait_ns)),
        field("step_ns", "Step", Ns, has_steps, move |row: &RankRow| a_step(row, row.elapsed_ns)),
        field("node", "Node", Text, true, |row: &RankRow| text(&row.node.map(|node| format!("node {node}")))),
        field("late", "Late", Text, true, |row: &RankRow| Cell::Flag(row.late)),
    ]
}

fn finding_fields<'a>(has_steps: bool) -> Vec<Field<'a, Observation>> {
    use Unit::{Nanoseconds as Ns, Share, Text};
    vec![
        field("ns_per_step", "A step", Ns, has_steps, |row: &Observation| real(row.ns_per_step)),
        field("total_ns", "At stake", Ns, !has_steps, |row: &Observation| Cell::Whole(row.total_ns)),
        field("share", "Share", Share, true, |row: &Observation| Cell::Real(row.share)),
        field("kind", "Kind", Text, false, |row: &Observation| Cell::Text(row.kind().to_owned())),
        field("text", "Finding", Text, true, |row: &Observation| Cell::Text(row.to_string())),
    ]
}
