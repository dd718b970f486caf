//! Turns lines into the rows of a comparison, and sums them into routines and the GPU's total.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::identity::routine_key;
use super::lines::{self, Line};
use super::sides::Sides;
use super::{Basis, Change, DiffRow, Kind, RowVerdict, Rules, TreeChange, causes};
use crate::units::{duration_change, plural};
use crate::{Row, RowId, RowRef, Table, names};

const TABLES: [(Table, Kind); 6] = [
    (Table::Kernels, Kind::Kernel),
    (Table::Graphs, Kind::Graph),
    (Table::Memory, Kind::Memory),
    (Table::Ranges, Kind::Range),
    (Table::Mpi, Kind::Mpi),
    (Table::Api, Kind::Api),
];

/// A row, and the line that it was made from unless it is a sum.
pub(super) struct Judged<'a> {
    pub row: DiffRow,
    pub line: Option<Line<'a>>,
}

pub(super) fn all<'a>(sides: &Sides<'a>, rules: &Rules) -> Vec<Judged<'a>> {
    let of_table = |(table, kind)| lines::of_table(sides, table, rules).into_iter().map(move |line| (kind, line));
    let lines: Vec<(Kind, Line<'a>)> = TABLES.into_iter().flat_map(of_table).collect();
    let on_device: Vec<&Line<'_>> = lines.iter().map(|(_, line)| line).filter(|line| line.is_on_device()).collect();
    let judge = Judge { sides, rules, device_weight: weight(&on_device, sides.basis) };

    let mut routines: BTreeMap<String, Vec<&Line<'_>>> = BTreeMap::new();
    for (_, line) in lines.iter().filter(|(kind, _)| *kind == Kind::Kernel) {
        routines.entry(routine_key(line.any().routine.as_deref().unwrap_or_default())).or_default().push(line);
    }
    let total =
        (!on_device.is_empty()).then(|| judge.sum(Kind::Gpu, Some("all GPU work"), Some("all GPU work"), &on_device));
    let sums: Vec<DiffRow> = routines.values().map(|kernels| judge.routine(kernels)).chain(total).collect();
    let single = lines.into_iter().map(|(kind, line)| Judged { row: judge.single(kind, &line), line: Some(line) });
    single.chain(sums.into_iter().map(|row| Judged { row, line: None })).collect()
}

/// Explains how a highlighted row can run on the GPU, and yet leave the GPU's total where it was.
pub(super) fn outside_total(rows: &[Judged<'_>]) -> Option<String> {
    let is_outside = |line: &Line<'_>| matches!(line.table, Table::Kernels | Table::Memory) && !line.is_on_device();
    let mut highlighted = rows.iter().filter(|judged| judged.row.highlight).filter_map(|judged| judged.line.as_ref());
    let note = "The total of GPU work leaves out copies to and from the host, and communication kernels.";
    highlighted.any(is_outside).then(|| note.to_owned())
}

/// The run's range tree, each range followed by those inside it.
pub(super) fn tree(sides: &Sides<'_>, rules: &Rules) -> Vec<TreeChange> {
    let mut lines = lines::of_table(sides, Table::Tree, rules);
    lines.retain(|line| line.row.is_some());
    let began: FxHashMap<&[String], i64> =
        lines.iter().map(|line| (line.any().path.as_slice(), line.any().first_ns)).collect();
    lines.sort_by_cached_key(|line| {
        let path = &line.any().path;
        (1..=path.len()).map(|length| (began.get(&path[..length]).copied(), &path[length - 1])).collect::<Vec<_>>()
    });
    let gpu_ns = |row: &Row| {
        let busy_ns = row.gpu.filter(|gpu| gpu.ops > 0)?.busy_ns;
        row.a_step(Some(busy_ns)).or(Some(busy_ns as f64 / row.count.max(1) as f64))
    };
    let change = |line: &Line<'_>| {
        let (now, before) = (gpu_ns(line.any()), known(line.baselines.iter().map(|row| gpu_ns((*row)?))));
        TreeChange {
            path: line.any().path.clone(),
            host: Change::judge(line.ns, &known(line.baselines_ns.iter().copied()), rules.host_floor),
            gpu: (now.is_some() || !before.is_empty()).then(|| Change::judge(now, &before, rules.device_floor)),
            row: Some(RowRef { table: Table::Tree, id: line.any().id() }),
        }
    };
    lines.iter().map(change).collect()
}

struct Judge<'a> {
    sides: &'a Sides<'a>,
    rules: &'a Rules,
    /// Of all device rows, in the run and in the reference.
    device_weight: [f64; 2],
}

impl Judge<'_> {
    fn single(&self, kind: Kind, line: &Line<'_>) -> DiffRow {
        let change = self.change(line);
        let reference = |row: &Row| RowRef { table: line.table, id: row.id() };
        DiffRow {
            kind,
            name: line.any().name.clone(),
            title: line.any().title(line.table),
            baseline_name: line.baseline().map(|row| row.name.clone()),
            change,
            matters: self.matters(&[line]),
            guessed: line.guessed,
            highlight: false,
            causes: causes::of_row(line, change, self.sides).into_iter().chain(causes::former_name(line)).collect(),
            row: line.row.map(reference),
            baseline_row: line.baselines[0].map(reference),
        }
    }

    fn routine(&self, kernels: &[&Line<'_>]) -> DiffRow {
        let name = kernels.iter().find_map(|line| line.row?.routine.as_deref());
        let baseline_name = kernels.iter().find_map(|line| line.baseline()?.routine.as_deref());
        let reference = |name: &str| RowRef { table: Table::Routines, id: RowId::of(name) };
        DiffRow {
            row: name.map(reference),
            baseline_row: baseline_name.map(reference),
            ..self.sum(Kind::Routine, name, baseline_name, kernels)
        }
    }

    fn sum(&self, kind: Kind, name: Option<&str>, baseline_name: Option<&str>, members: &[&Line<'_>]) -> DiffRow {
        // By call, a sum is the mean call of the members that all sides have, mixed alike on each side.
        let is_shared = |line: &Line<'_>| line.row.is_some() && line.baselines.iter().all(Option::is_some);
        let calls = |line: &Line<'_>| {
            line.row
                .zip(line.baseline())
                .filter(|_| is_shared(line))
                .map_or(0.0, |(new, old)| new.count.min(old.count) as f64)
        };
        let all_calls: f64 = members.iter().map(|line| calls(line)).sum();
        let factor = |line: &Line<'_>| {
            if self.sides.basis == Basis::Call && all_calls > 0.0 { calls(line) / all_calls } else { 1.0 }
        };
        let total = |ns: &dyn Fn(&Line<'_>) -> Option<f64>| {
            members.iter().filter_map(|line| Some(ns(line)? * factor(line))).reduce(|a, b| a + b)
        };
        let before = known((0..self.sides.baselines.len()).map(|side| total(&|line| line.baselines_ns[side])));
        let change = Change::judge(total(&|line| line.ns), &before, self.floor(members[0]));

        let shown = name.or(baseline_name).unwrap_or_default();
        DiffRow {
            kind,
            name: shown.to_owned(),
            title: names::clip(shown, 72),
            baseline_name: baseline_name.filter(|_| !before.is_empty()).map(str::to_owned),
            change,
            matters: self.matters(members),
            guessed: false,
            highlight: false,
            causes: if change.verdict == RowVerdict::Unchanged {
                Vec::new()
            } else {
                self.causes_of_sum(members, change)
            },
            row: None,
            baseline_row: None,
        }
    }

    fn causes_of_sum(&self, members: &[&Line<'_>], change: Change) -> Vec<String> {
        let count = |is: fn(&Line<'_>) -> bool| {
            members.iter().filter(|line| line.table == Table::Kernels && is(line)).count() as u64
        };
        let counts =
            [("added", count(|line| line.baseline().is_none())), ("removed", count(|line| line.row.is_none()))];
        let mut causes: Vec<String> = counts
            .iter()
            .filter(|(_, count)| *count > 0)
            .map(|(what, count)| format!("{} {what}.", plural(*count, "kernel")))
            .collect();
        let toward = |line: &Line<'_>| self.change(line).added_ns() * change.added_ns().signum();
        if let Some(largest) = members.iter().max_by(|a, b| toward(a).total_cmp(&toward(b))) {
            let (title, own) = (largest.any().title(largest.table), self.change(largest));
            causes.extend(
                (members.len() > 1)
                    .then(|| format!("The largest part is {title}, {}.", duration_change(own.added_ns()))),
            );
            causes.extend(causes::of_row(largest, own, self.sides));
        }
        causes
    }

    fn change(&self, line: &Line<'_>) -> Change {
        Change::judge(line.ns, &known(line.baselines_ns.iter().copied()), self.floor(line))
    }

    fn floor(&self, line: &Line<'_>) -> f64 {
        if line.is_on_device() { self.rules.device_floor } else { self.rules.host_floor }
    }

    fn matters(&self, members: &[&Line<'_>]) -> bool {
        let holds_share = |(own, all): (f64, f64)| own > 0.0 && own >= self.rules.min_share * all;
        members[0].is_on_device()
            && weight(members, self.sides.basis).into_iter().zip(self.device_weight).any(holds_share)
    }
}

/// How much time some lines stand for, in the run and in the reference: a step, or by call the whole trace.
fn weight(lines: &[&Line<'_>], basis: Basis) -> [f64; 2] {
    let of_line = |line: &Line<'_>| match basis {
        Basis::Step => [line.ns, line.baselines_ns[0]],
        Basis::Call => [line.row, line.baselines[0]].map(|row| Some(row?.total_ns as f64)),
    };
    [0, 1].map(|side| lines.iter().filter_map(|line| of_line(line)[side]).sum())
}

fn known(figures: impl Iterator<Item = Option<f64>>) -> Vec<f64> {
    figures.flatten().collect()
}
