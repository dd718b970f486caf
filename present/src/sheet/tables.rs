//! The columns of each [`Table`].

use warplens_analysis::findings::Finding;
use warplens_analysis::flow::CriticalPath;
use warplens_analysis::tuning::Counters;
use warplens_analysis::{Loop, Phase, RankRow, Row, Summary, Table};
use warplens_profile::RangeStyle;

use super::{Cell, Field, Sheet, Unit, field, real, text, whole};
use crate::sheet::counters::counter_fields;
use crate::sheet::flow::{collective_fields, pair_fields, path_fields};
use crate::sheet::resources::resource_fields;
use crate::words;

/// `table` over the steady steps of one of the run's loops or, without one, over the whole trace.
///
/// The tables that are not made of [`Row`]s are always about the main loop, where there is one.
pub fn of_table(summary: &Summary, table: Table, within: Option<&Loop>) -> Sheet {
    let (has_steps, no_counters, no_path) = (summary.steps().is_some(), Counters::default(), CriticalPath::default());
    let (counters, path) =
        (summary.counters.as_ref().unwrap_or(&no_counters), summary.flow.path.as_ref().unwrap_or(&no_path));
    let sheet = match table {
        Table::Findings => return Sheet::new(&summary.findings, finding_fields(has_steps)),
        Table::Phases => Sheet::new(&summary.phases(), phase_fields(summary)),
        Table::Ranks => Sheet::new(&summary.ranks, rank_fields(has_steps, has_communication(summary))),
        Table::Counters => Sheet::new(&counters.rows, counter_fields(counters)),
        Table::CriticalPath => Sheet::new(&path.rows, path_fields(path)),
        Table::Messages => Sheet::new(&summary.flow.messages.pairs, pair_fields()),
        Table::Collectives => Sheet::new(&summary.flow.collectives, collective_fields()),
        Table::Resources => Sheet::new(&summary.resources, resource_fields()),
        Table::Operators => {
            let rows = within.map_or(&summary.whole, |own| &own.tables).rows(table);
            Sheet::new(rows, operator_fields(rows, within.is_some()))
        }
        _ => {
            let rows = within.map_or(&summary.whole, |own| &own.tables).rows(table);
            let mut fields = row_fields(table, rows, within.map(|own| own.steps.mean_ns), summary.has(Table::Api));
            let occupancy = |row: &Row| summary.occupancy.get(&row.id());
            if table == Table::Kernels {
                fields.push(field("occupancy", "Occupancy", Unit::Share, true, move |row| {
                    real(occupancy(row).map(|it| it.share))
                }));
                fields.push(field("occupancy_limit", "Limited by", Unit::Text, false, move |row| {
                    text(&occupancy(row).and_then(|it| Some(it.limit?.name().to_owned())))
                }));
            }
            Sheet::new(rows, fields)
        }
    };
    sheet.without_empty_columns()
}

/// A short name for each row of [`of_table`], where its rows have names.
pub fn titles(summary: &Summary, table: Table, within: Option<&Loop>) -> Vec<String> {
    match table {
        Table::Phases => summary.phases().iter().map(|phase| phase.name.to_owned()).collect(),
        Table::Counters => summary.counters.iter().flat_map(|it| &it.rows).map(|row| row.title.clone()).collect(),
        Table::CriticalPath => summary.flow.path.iter().flat_map(|it| &it.rows).map(|row| row.title.clone()).collect(),
        Table::Messages => summary.flow.messages.pairs.iter().map(|it| format!("{} → {}", it.from, it.to)).collect(),
        Table::Resources => summary.resources.iter().map(|row| row.title.clone()).collect(),
        Table::Collectives => summary.flow.collectives.iter().map(|row| row.name.clone()).collect(),
        _ => within.map_or(&summary.whole, |own| &own.tables).titles(table),
    }
}

fn has_communication(summary: &Summary) -> bool {
    summary.has(Table::Mpi) || summary.whole.rows(Table::Kernels).iter().any(|row| row.is_communication())
}

/// `step_ns` is set for a table of the steady steps. Only a trace that `has_calls` to the runtime shows their waits.
fn row_fields<'a>(table: Table, rows: &[Row], step_ns: Option<f64>, has_calls: bool) -> Vec<Field<'a, Row>> {
    use Unit::{Bytes, Count, Nanoseconds as Ns, Share, Text};
    let steady = step_ns.is_some();
    let nested = matches!(table, Table::Ranges | Table::Tree);
    let spread = !nested && table != Table::Functions;
    let sum = rows.iter().map(|row| row.total_ns as f64).sum::<f64>().max(1.0);

    let mut fields = vec![field("name", "Name", Text, true, |row: &Row| Cell::Text(row.name.clone()))];
    if steady {
        fields.push(field(
            "ns_per_step",
            if table == Table::Functions { "Self per step" } else { "Time per step" },
            Ns,
            true,
            |row: &Row| real(row.per_step.map(|step| step.ns)),
        ));
        fields.push(field("step_share", "Of the step", Share, true, move |row: &Row| {
            real(row.per_step.zip(step_ns).map(|(step, step_ns)| step.ns / step_ns.max(1.0)))
        }));
        fields.push(field("calls_per_step", "Calls per step", Count, table != Table::Functions, |row: &Row| {
            real(row.per_step.map(|step| step.calls))
        }));
    }
    let (total_title, count_title) =
        if table == Table::Functions { ("Self time", "Samples") } else { ("Total", "Count") };
    fields.push(field("total_ns", total_title, Ns, !steady, |row: &Row| Cell::Whole(row.total_ns)));
    if !nested {
        fields.push(field("share", "Of the table", Share, !steady, move |row: &Row| {
            Cell::Real(row.total_ns as f64 / sum)
        }));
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
                sum_field(["self_ns", "self_ns_per_step"], ["Self time", "Self per step"], Ns, true, |row| row.self_ns);
            }
            sum_field(["gpu_busy_ns", "gpu_busy_ns_per_step"], ["GPU busy", "GPU busy per step"], Ns, true, |row| {
                row.gpu.map(|gpu| gpu.busy_ns)
            });
            sum_field(["gpu_self_ns", "gpu_self_ns_per_step"], ["GPU self", "GPU self per step"], Ns, true, |row| {
                row.gpu?.self_ns
            });
            let flat = table == Table::Ranges;
            sum_field(["gpu_span_ns", "gpu_span_ns_per_step"], ["GPU span", "GPU span per step"], Ns, flat, |row| {
                row.gpu.map(|gpu| gpu.span_ns)
            });
            sum_field(["gpu_ops", "gpu_ops_per_step"], ["Launches", "Launches per step"], Count, flat, |row| {
                row.gpu.map(|gpu| gpu.ops)
            });
            let waits: fn(&Row) -> Option<u64> =
                if has_calls { |row| row.gpu.map(|gpu| gpu.wait_ns) } else { |_| None };
            sum_field(["wait_ns", "wait_ns_per_step"], ["Waits for earlier work"; 2], Ns, !flat, waits);
            sum_field(["mpi_ns", "mpi_ns_per_step"], ["In MPI", "In MPI"], Ns, true, |row| row.mpi_ns);
        }
        Table::Memory | Table::Mpi | Table::Offload => {
            sum_field(["bytes", "bytes_per_step"], ["Bytes", "Bytes per step"], Bytes, true, |row| row.bytes);
        }
        Table::Functions => {
            sum_field(["self_ns", "self_ns_per_step"], ["Self time", "Self per step"], Ns, false, |row| {
                Some(row.total_ns)
            });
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

fn operator_fields<'a>(rows: &[Row], steady: bool) -> Vec<Field<'a, Row>> {
    use Unit::{Count, Nanoseconds as Ns, Share, Text};
    let sum = rows.iter().map(|row| row.total_ns as f64).sum::<f64>().max(1.0);
    let mut fields = vec![field("name", "Name", Text, true, |row: &Row| Cell::Text(row.name.clone()))];
    if steady {
        fields.push(field("gpu_ns_per_step", "GPU time per step", Ns, true, |row: &Row| {
            real(row.per_step.map(|it| it.ns))
        }));
        fields.push(field("calls_per_step", "Calls per step", Count, true, |row: &Row| {
            real(row.per_step.map(|it| it.calls))
        }));
    }
    fields.extend([
        field("gpu_ns", "GPU time", Ns, !steady, |row: &Row| Cell::Whole(row.total_ns)),
        field("share", "Of the table", Share, true, move |row: &Row| Cell::Real(row.total_ns as f64 / sum)),
        field("count", "Count", Count, !steady, |row: &Row| Cell::Whole(row.count)),
        field("mean_ns", "Mean", Ns, true, |row: &Row| real(row.mean_ns())),
        field("shapes", "Shapes", Text, false, |row: &Row| text(&row.shapes)),
    ]);
    fields
}

fn phase_fields(summary: &Summary) -> Vec<Field<'_, Phase<'_>>> {
    use Unit::{Count, Nanoseconds as Ns, Share, Text};
    let steps = |phase: &Phase<'_>| phase.place.map(|place| &summary.loops[place].steps);
    let run_ns = summary.run.extent.map_or(1, |extent| extent.duration_ns().max(1)) as f64;
    vec![
        field("name", "Name", Text, true, |phase: &Phase<'_>| Cell::Text(phase.name.to_owned())),
        field("kind", "Kind", Text, true, |phase: &Phase<'_>| Cell::Text(phase.kind.name().to_owned())),
        field("count", "Steps", Count, true, move |phase: &Phase<'_>| whole(steps(phase).map(|it| it.count))),
        field("total_ns", "Total", Ns, true, |phase: &Phase<'_>| Cell::Whole(phase.total_ns)),
        field("share", "Of the run", Share, true, move |phase: &Phase<'_>| Cell::Real(phase.total_ns as f64 / run_ns)),
        field("step_ns", "Time per step", Ns, true, move |phase: &Phase<'_>| real(steps(phase).map(|it| it.mean_ns))),
    ]
}

fn rank_fields<'a>(has_steps: bool, has_communication: bool) -> Vec<Field<'a, RankRow>> {
    use Unit::{Nanoseconds as Ns, Text};
    let a_step = move |row: &RankRow, ns: u64| real(has_steps.then(|| ns as f64 / f64::from(row.steps.max(1))));
    vec![
        field("rank", "Rank", Text, true, |row: &RankRow| Cell::Whole(row.rank.into())),
        field("work_ns", "Own work", Ns, !has_steps, |row: &RankRow| Cell::Whole(row.work_ns)),
        field("wait_ns", "Waiting", Ns, !has_steps, move |row: &RankRow| {
            whole(has_communication.then_some(row.wait_ns))
        }),
        field("elapsed_ns", "Elapsed", Ns, !has_steps, |row: &RankRow| Cell::Whole(row.elapsed_ns)),
        field("work_ns_per_step", "Own work per step", Ns, has_steps, move |row: &RankRow| a_step(row, row.work_ns)),
        field("wait_ns_per_step", "Waiting per step", Ns, has_steps, move |row: &RankRow| {
            if has_communication { a_step(row, row.wait_ns) } else { Cell::Unknown }
        }),
        field("step_ns", "Time per step", Ns, has_steps, move |row: &RankRow| a_step(row, row.elapsed_ns)),
        field("node", "Node", Text, true, |row: &RankRow| text(&row.node.map(|node| format!("node {node}")))),
        field("late", "Late", Text, true, |row: &RankRow| Cell::Flag(row.late)),
    ]
}

fn finding_fields<'a>(has_steps: bool) -> Vec<Field<'a, Finding>> {
    use Unit::{Nanoseconds as Ns, Share, Text};
    vec![
        field("ns_per_step", "Time per step", Ns, has_steps, |row: &Finding| real(row.ns_per_step)),
        field("total_ns", "At stake", Ns, !has_steps, |row: &Finding| Cell::Whole(row.total_ns)),
        field("share", "Share", Share, true, |row: &Finding| Cell::Real(row.share)),
        field("kind", "Kind", Text, false, |row: &Finding| Cell::Text(row.kind().to_owned())),
        field("text", "Finding", Text, true, |row: &Finding| Cell::Text(words::findings::sentence(row))),
    ]
}
