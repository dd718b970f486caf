//! What each kernel needs, from a trace, a build log or both, and the same kernel in the baselines.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use warplens_analysis::tuning::{Resources, in_trace};
use warplens_analysis::{Exact, Row, RowId, RowRef, Rules, Summary, Table, identity, names};
use warplens_profile::{Architecture, CompiledKernel, Launch};

use super::{ExactChange, Moved, varies_by_itself};

const COMPARED: [Exact; 7] = [
    Exact::Registers,
    Exact::SpillBytes,
    Exact::LocalBytes,
    Exact::SharedBytes,
    Exact::Grid,
    Exact::Block,
    Exact::Occupancy,
];

/// One kernel of one run, for one architecture.
#[derive(Clone, Copy)]
pub(super) struct Kernel<'a> {
    pub summary: &'a Summary,
    pub traced: Option<&'a Row>,
    pub compiled: Option<&'a Resources>,
}

/// A kernel of the run, and itself in each baseline that has it, the latest first.
pub(super) struct Followed<'a> {
    pub kernel: Kernel<'a>,
    pub earlier: Vec<Kernel<'a>>,
}

impl<'a> Kernel<'a> {
    fn all(summary: &'a Summary) -> Vec<Kernel<'a>> {
        let mut that_ran: BTreeMap<RowId, &Resources> = BTreeMap::new();
        let only_compiled = summary
            .resources
            .iter()
            .filter(|&it| it.kernel.is_none_or(|kernel| !std::ptr::eq(*that_ran.entry(kernel).or_insert(it), it)));
        let only_compiled = only_compiled.map(|it| Kernel { summary, traced: None, compiled: Some(it) }).collect_vec();
        let traced = |row: &'a Row| Kernel { summary, traced: Some(row), compiled: that_ran.get(&row.id()).copied() };
        summary.whole.rows(Table::Kernels).iter().map(traced).chain(only_compiled).collect()
    }

    /// Enough of a row to be named and matched.
    pub fn row(&self) -> Row {
        let compiled =
            || self.compiled.map(|it| Row { routine: Some(names::routine(&it.compiled.name)), ..it.as_row() });
        self.traced.cloned().or_else(compiled).unwrap_or_default()
    }

    pub fn title(&self) -> String {
        self.compiled.map_or_else(|| self.row().title(Table::Kernels), |it| it.title.clone())
    }

    /// A compiler's figure is exact, and a trace's rounded.
    pub fn figure(&self, what: Exact) -> Option<f64> {
        self.in_log(what).or_else(|| self.in_trace(what))
    }

    /// This and the `other`'s figure, from the same source if they have one in common.
    pub fn both(&self, other: &Kernel<'_>, what: Exact) -> Option<(f64, f64)> {
        let (logs, traces) = (self.in_log(what).zip(other.in_log(what)), self.in_trace(what).zip(other.in_trace(what)));
        let share_a_source = self.compiled.and(other.compiled).is_some() || self.traced.and(other.traced).is_some();
        match what {
            // Only a trace has the launch's block, and its dynamic shared memory.
            Exact::Occupancy | Exact::SharedBytes => traces.or(logs),
            _ if share_a_source => logs.or(traces),
            _ => self.across_sources(other, what),
        }
    }

    /// Between a log and a trace, rounding must not look like a change.
    fn across_sources(&self, other: &Kernel<'_>, what: Exact) -> Option<(f64, f64)> {
        let (compiled, traced) = self.compiled.zip(other.traced).or(other.compiled.zip(self.traced))?;
        let figure = |kernel: &Kernel<'_>| match what {
            // Without a stack, nothing spills.
            Exact::SpillBytes => kernel.figure(what).or(kernel.figure(Exact::LocalBytes).filter(|&it| it == 0.0)),
            _ => kernel.figure(what),
        };
        let (own, theirs) = figure(self).zip(figure(other))?;
        let is_same = match what {
            Exact::LocalBytes => (own - theirs).abs() < 16.0,
            _ => what == Exact::Registers && compiled.compiled.agrees_with(traced.registers?),
        };
        Some((own, if is_same { own } else { theirs }))
    }

    fn in_log(&self, what: Exact) -> Option<f64> {
        let Resources { compiled, occupancy, .. } = self.compiled?;
        match what {
            Exact::Registers => compiled.registers.map(f64::from),
            Exact::SpillBytes => compiled.spill_bytes().map(f64::from),
            Exact::LocalBytes => compiled.stack_bytes.map(f64::from),
            Exact::SharedBytes => compiled.shared_bytes.map(f64::from),
            _ => occupancy.filter(|_| what == Exact::Occupancy),
        }
    }

    fn in_trace(&self, what: Exact) -> Option<f64> {
        match what {
            Exact::Registers => self.traced?.registers.map(f64::from),
            Exact::LocalBytes => self.launches().filter_map(|it| it.local_bytes).max().map(f64::from),
            Exact::SharedBytes => self.launches().map(|it| it.shared_bytes).all_equal_value().ok()?.map(f64::from),
            Exact::Occupancy => {
                self.shape(Exact::Block).and(self.summary.occupancy.get(&self.traced?.id())).map(|it| it.share)
            }
            _ => Some(self.shape(what)?.into_iter().map(f64::from).product()),
        }
    }

    /// `None` if its launches differ in it.
    fn shape(&self, what: Exact) -> Option<[u32; 3]> {
        let of = |launch: Launch| match what {
            Exact::Grid => launch.grid,
            _ => launch.block.filter(|_| what == Exact::Block),
        };
        self.launches().map(of).all_equal_value().ok()?
    }

    fn launches(&self) -> impl Iterator<Item = Launch> {
        self.traced.into_iter().flat_map(|row| &row.variants).filter_map(|variant| variant.launch)
    }

    fn gpu(&self) -> Option<Architecture> {
        self.summary.gpu.and_then(|gpu| gpu.architecture)
    }

    fn target(&self) -> Option<&'a str> {
        self.compiled?.compiled.target.as_deref()
    }
}

pub(super) fn follow<'a>(run: &'a Summary, baselines: &[&'a Summary]) -> Vec<Followed<'a>> {
    let own = Kernel::all(run);
    let mut followed = own.iter().map(|&kernel| Followed { kernel, earlier: Vec::new() }).collect_vec();
    // A log says more of a kernel that was only compiled than a trace does.
    for baseline in baselines.iter().sorted_by_key(|it| run.is_compiled_only() && !it.has(Table::Resources)) {
        let theirs = Kernel::all(baseline);
        let pairs = of_traces(&own, &theirs).into_iter().chain(of_logs(&own, &theirs)).chain(across(&own, &theirs));
        pairs.unique_by(|&(at, _)| at).for_each(|(at, twin)| followed[at].earlier.push(theirs[twin]));
    }
    followed
}

/// The traced kernels come first, in the order of their table.
fn of_traces(own: &[Kernel<'_>], theirs: &[Kernel<'_>]) -> Vec<(usize, usize)> {
    let Some((run, baseline)) = own.first().zip(theirs.first()) else { return Vec::new() };
    let [now, before] = [run, baseline].map(|it| it.summary.whole.rows(Table::Kernels));
    let is_same_gpu =
        run.gpu().zip(baseline.gpu()).map_or(run.summary.run.gpus == baseline.summary.run.gpus, |(a, b)| a == b);
    if is_same_gpu { matched(now, before) } else { Vec::new() }
}

/// Static kernels can share a name, and AMD's logs have one for each GPU. Those with equal figures go together first.
fn of_logs(own: &[Kernel<'_>], theirs: &[Kernel<'_>]) -> Vec<(usize, usize)> {
    let by_name = |kernels: &[Kernel<'_>], target| {
        let compiled = kernels
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.compiled.filter(|_| it.target() == target)?)));
        let groups =
            compiled.into_group_map_by(|(_, it)| &it.compiled.mangled_name).into_values().sorted_by_key(|it| it[0].0);
        let group =
            |twins: Vec<(usize, &Resources)>| (twins[0].1.as_row(), twins.into_iter().map(|it| it.0).collect_vec());
        groups.map(group).unzip::<_, _, Vec<Row>, Vec<_>>()
    };
    let figures = |kernel: &Kernel<'_>| COMPARED.map(|what| kernel.in_log(what));
    let mut pairs = Vec::new();
    for target in own.iter().filter(|it| it.compiled.is_some()).map(Kernel::target).collect::<BTreeSet<_>>() {
        let ((now, mut news), (before, mut olds)) = (by_name(own, target), by_name(theirs, target));
        for (new, old) in with_other_arguments(matched(&now, &before), &now, &before) {
            let (new, old) = (&mut news[new], &mut olds[old]);
            new.retain(|&at| {
                let same = old.iter().position(|&twin| figures(&own[at]) == figures(&theirs[twin]));
                same.map(|twin| pairs.push((at, old.remove(twin)))).is_none()
            });
            pairs.extend(new.iter().copied().zip(old.iter().copied()));
        }
    }
    pairs
}

/// Where one side has only a log and the other only a trace.
fn across(own: &[Kernel<'_>], theirs: &[Kernel<'_>]) -> Vec<(usize, usize)> {
    let log_to_trace = |log: &[Kernel<'_>], trace: &[Kernel<'_>]| {
        let (log, traced) = (log.first()?.summary, trace.first()?);
        let (gpu, rows) = (traced.gpu()?, traced.summary.whole.rows(Table::Kernels));
        (log.is_compiled_only() && !traced.summary.has(Table::Resources)).then_some(())?;
        let places: BTreeMap<RowId, usize> = rows.iter().map(Row::id).zip(0..).collect();
        let pairs = log.resources.iter().zip(in_trace(&log.resources, traced.summary)).enumerate();
        let pairs = pairs.filter(|(_, (it, _))| it.compiled.may_run_on(gpu));
        let pairs = pairs.filter_map(|(at, (it, row))| Some((&it.compiled, at, *places.get(&row?.id())?)));
        let is_other = |&(compiled, _, row): &(&CompiledKernel, usize, usize)| {
            rows[row].registers.is_some_and(|traced| !compiled.agrees_with(traced))
        };
        Some(pairs.sorted_by_key(is_other).unique_by(|it| it.2).map(|(_, at, row)| (at, row)).collect_vec())
    };
    let reversed = || Some(log_to_trace(theirs, own)?.into_iter().map(|(twin, at)| (at, twin)).collect());
    log_to_trace(own, theirs).or_else(reversed).unwrap_or_default()
}

/// A guess across routines would make another kernel's figures look like a change.
fn matched(now: &[Row], before: &[Row]) -> Vec<(usize, usize)> {
    let routine = |row: &Row| identity::routine_key(&names::routine(&row.name));
    let pairs = identity::matches(now, before).into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)));
    let sure = pairs.filter(|(at, it)| !it.guessed || routine(&now[*at]) == routine(&before[it.baseline]));
    sure.map(|(at, it)| (at, it.baseline)).collect()
}

/// Adds the instances of a template that are left, each with the one whose arguments begin most alike.
fn with_other_arguments(mut pairs: Vec<(usize, usize)>, now: &[Row], before: &[Row]) -> Vec<(usize, usize)> {
    let left = |rows: &[Row], taken: BTreeSet<usize>| {
        let left = (0..rows.len()).filter(|at| !taken.contains(at) && rows[*at].name.contains('<'));
        left.into_group_map_by(|&at| names::routine(&rows[at].name))
    };
    let (new, mut old) =
        (left(now, pairs.iter().map(|it| it.0).collect()), left(before, pairs.iter().map(|it| it.1).collect()));
    for (routine, instances) in new {
        let rivals = old.entry(routine).or_default();
        for at in instances {
            let shared =
                |twin: usize| now[at].name.bytes().zip(before[twin].name.bytes()).take_while(|(a, b)| a == b).count();
            let nearest = rivals.iter().position_max_by_key(|&&twin| shared(twin));
            pairs.extend(nearest.map(|place| (at, rivals.remove(place))));
        }
    }
    pairs
}

pub(super) fn changes(run: &Summary, baselines: &[&Summary], rules: &Rules) -> Vec<ExactChange> {
    let has_targets = !run.resources.iter().map(|it| &it.compiled.target).all_equal();
    let times = Times::of(baselines);
    let change = |Followed { kernel, earlier }: Followed<'_>| {
        let moved = |what| {
            let (now, before) = kernel.both(earlier.first()?, what)?;
            let shapes = earlier[0].shape(what).zip(kernel.shape(what)).map(<[_; 2]>::from);
            let is_fixed = !matches!(what, Exact::Grid | Exact::Block | Exact::SharedBytes)
                || !varies_by_itself(earlier.iter().map(|it| it.figure(what)));
            ((now != before || shapes.is_some_and(|[a, b]| a != b)) && is_fixed).then_some(Moved {
                what,
                before,
                now,
                shapes,
            })
        };
        let figures = COMPARED.into_iter().filter_map(moved).collect_vec();
        // Occupancy only follows from the others.
        figures.iter().find(|it| it.what != Exact::Occupancy)?;
        let row = Some(kernel.row()).filter(|row| !rules.ignores(Table::Kernels, row))?;
        let own = RowRef { table: Table::Kernels, id: row.id() };
        let compiled = kernel.compiled.map(|it| RowRef { table: Table::Resources, id: it.id() });
        let (ns, share) = earlier.iter().find_map(|twin| times.of_kernel(twin)).unzip();
        Some(ExactChange {
            was: Some(earlier[0].title()).filter(|was| was.contains('<') && *was != kernel.title()),
            title: kernel.title(),
            name: row.name,
            target: kernel.target().filter(|_| has_targets).map(str::to_owned),
            figures,
            ns,
            share: share.flatten(),
            row: kernel.traced.map(|_| own).or(compiled),
            source: run.sources.of(own).cloned(),
        })
    };
    follow(run, baselines).into_iter().filter_map(change).collect()
}

/// The kernels of the latest baseline that ran, by their names in it and in the baselines' logs.
#[derive(Default)]
struct Times<'a>(BTreeMap<&'a str, (f64, Option<f64>)>);

impl<'a> Times<'a> {
    fn of(baselines: &[&'a Summary]) -> Times<'a> {
        let Some(trace) = baselines.iter().find(|it| it.has_kernels()) else { return Times::default() };
        let time = |row: &Row| match (trace.steps(), row.per_step) {
            (Some(steps), Some(step)) => (step.ns, Some(step.ns / steps.mean_ns.max(1.0))),
            (Some(_), None) => (0.0, None),
            (None, _) => (row.total_ns as f64, None),
        };
        let logs = baselines.iter().rev().flat_map(|it| it.resources.iter().zip(in_trace(&it.resources, trace)));
        let compiled = logs.filter_map(|(it, row)| Some((it.compiled.name.as_str(), time(row?))));
        let traced = [&trace.whole, trace.main_tables()].into_iter().flat_map(|tables| tables.rows(Table::Kernels));
        Times(traced.map(|row| (row.name.as_str(), time(row))).chain(compiled).collect())
    }

    fn of_kernel(&self, kernel: &Kernel<'_>) -> Option<(f64, Option<f64>)> {
        let names = [kernel.compiled.map(|it| &it.compiled.name), kernel.traced.map(|row| &row.name)];
        names.into_iter().flatten().find_map(|name| self.0.get(name.as_str())).copied()
    }
}
