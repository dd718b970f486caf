//! Judges each line, and sums lines into routines and the GPU's total.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use warplens_analysis::identity::routine_key;
use warplens_analysis::measure::{Course, OnRank};
use warplens_analysis::{Row, RowId, RowRef, Rules, Table, names};

use super::card::{
    Card, {self},
};
use super::figures::{Figure, Time, device_time, with_equal_calls};
use super::lines::{
    Line, {self},
};
use super::noise::{Before, Outcome, Tolerance};
use super::sides::{Side, Sides};
use super::tolerances::{UNMEASURED_ROW, UNMEASURED_TOTAL};
use super::{Cause, ComparedRow, Per, RowKind, RowVerdict, TreeChange, causes, host_rows, obstacles};

/// A row with all that the verdict needs to know of it.
pub(super) struct Judged<'a> {
    pub row: ComparedRow,
    pub outcome: Outcome,
    /// The lines that it was made from: one, or several for a sum.
    pub lines: Vec<&'a Line<'a>>,
    /// It is the figure of the busiest rank.
    pub is_of_one_rank: bool,
    /// It is a sampled function that spins until something else is done.
    pub only_waits: bool,
    /// The growth, or fall, with which it makes a verdict. `None` if it cannot.
    pub weight: Option<f64>,
}

pub(super) struct Judge<'a> {
    pub sides: &'a Sides<'a>,
    pub rules: &'a Rules,
    pub card: Card,
    /// The time of all device rows, in the run and in the reference.
    pub device_ns: [f64; 2],
    /// The ranges that hold other ranges.
    parents: FxHashSet<&'a str>,
}

impl<'a> Judged<'a> {
    pub fn new(kind: RowKind, name: &str, title: String, outcome: Outcome) -> Judged<'a> {
        let row = ComparedRow {
            kind,
            name: name.to_owned(),
            title,
            baseline_name: outcome.change.baseline_ns.map(|_| name.to_owned()),
            change: outcome.change,
            calls: None,
            matters: false,
            guessed: false,
            highlight: false,
            causes: Vec::new(),
            row: None,
            baseline_row: None,
            source: None,
            hunk: None,
        };
        Judged { row, outcome, lines: Vec::new(), is_of_one_rank: false, only_waits: false, weight: None }
    }

    /// Its line, unless it is a sum.
    pub fn line(&self) -> Option<&'a Line<'a>> {
        self.lines.first().copied().filter(|_| !matches!(self.row.kind, RowKind::Routine | RowKind::Gpu))
    }

    pub fn is_on_device(&self) -> bool {
        self.lines.first().is_some_and(|line| line.is_on_device)
    }

    pub fn explain(&mut self, why: impl IntoIterator<Item = Cause>) {
        self.row.causes.extend(why.into_iter());
    }
}

impl<'a> Judge<'a> {
    pub fn new(sides: &'a Sides<'a>, rules: &'a Rules, card: Card) -> Judge<'a> {
        let paths = sides.run.tables.rows(Table::Tree).iter().map(|row| row.path.as_slice());
        let parents = paths.filter_map(|path| Some(path[path.len().checked_sub(2)?].as_str())).collect();
        let device_ns = [&sides.run, &sides.baselines[0]].map(|side| device_time(side, rules).course.mean());
        Judge { sides, rules, card, device_ns, parents }
    }

    pub fn rows(&self, lines: &'a [Line<'a>]) -> Vec<Judged<'a>> {
        let mut routines: BTreeMap<String, Vec<&Line<'_>>> = BTreeMap::new();
        for line in lines.iter().filter(|line| line.table == Table::Kernels) {
            routines.entry(routine_key(&names::routine(&line.any().name))).or_default().push(line);
        }
        let on_device: Vec<&Line<'_>> = lines.iter().filter(|line| line.is_on_device && !line.is_outside).collect();
        let sums = routines.into_values().map(|kernels| self.routine(kernels));
        let sums = sums.chain((!on_device.is_empty()).then(|| self.total(on_device)));
        let mut rows: Vec<Judged<'a>> = lines.iter().map(|line| self.single(line)).chain(sums).collect();
        for judged in rows.iter_mut().filter(|judged| judged.is_on_device()) {
            let sizes = [judged.row.change.ns, judged.row.change.baseline_ns].into_iter().zip(self.device_ns);
            judged.row.matters = sizes
                .into_iter()
                .any(|(own, all)| own.is_some_and(|own| own > 0.0 && own >= self.rules.min_share * all));
        }
        rows
    }

    /// The run's range tree, each range followed by those inside it.
    pub fn tree(&self) -> Vec<TreeChange> {
        let mut lines = lines::of_table(self.sides, Table::Tree, self.rules);
        lines.retain(|line| line.row.is_some());
        let began: FxHashMap<&[String], i64> =
            lines.iter().map(|line| (line.any().path.as_slice(), line.any().first_ns)).collect();
        lines.sort_by_cached_key(|line| {
            let path = &line.any().path;
            (1..=path.len()).map(|length| (began.get(&path[..length]).copied(), &path[length - 1])).collect::<Vec<_>>()
        });
        let change = |line: &Line<'_>| {
            let gpu = Figure::of(line, |side, row| {
                Some(Course::constant(side.each(row, row.gpu.filter(|gpu| gpu.ops > 0)?.busy_ns)))
            });
            let gpu = (gpu.now.is_some() || !gpu.before.is_empty()).then(|| self.on_card(gpu));
            TreeChange {
                path: line.any().path.clone(),
                host: Figure::of(line, |side, row| Some(side.time_of_path(row))).judge(self.on_host()).change,
                gpu: gpu.map(|gpu| gpu.judge(self.on_device(UNMEASURED_ROW)).change),
                row: Some(RowRef { table: Table::Tree, id: line.any().id() }),
            }
        };
        lines.iter().map(change).collect()
    }

    /// Whether a line is a range that holds no other.
    pub fn is_innermost(&self, line: &Line<'_>) -> bool {
        line.table == Table::Ranges && !self.parents.contains(line.any().name.as_str())
    }

    fn single(&self, line: &'a Line<'a>) -> Judged<'a> {
        let (outcome, view) = self.outcome(line);
        let reference = |row: &Row| RowRef { table: line.table, id: row.id() };
        let mut judged = Judged::new(kind_of(line.table), &line.any().name, line.title.clone(), outcome);
        judged.is_of_one_rank = matches!(view, Some(Cause::BusiestRank { .. }));
        judged.explain(causes::of_row(line, outcome.change, view.filter(|_| outcome.has_moved())));
        judged.explain(causes::former_name(line));
        let row = ComparedRow {
            baseline_name: line.baseline().map(|row| row.name.clone()),
            calls: (self.sides.per == Per::Run).then(|| line.calls()),
            guessed: line.guessed,
            row: line.row.map(reference),
            baseline_row: line.baseline().map(reference),
            ..judged.row
        };
        Judged { row, lines: vec![line], ..judged }
    }

    /// Also says how the figure was taken, if it is not the plain mean of the average rank.
    fn outcome(&self, line: &Line<'a>) -> (Outcome, Option<Cause>) {
        let held = with_equal_calls(line);
        let view = held.is_some().then_some(Cause::CallsHeldEqual);
        let figure = held.unwrap_or_else(|| Figure::of_times(line, |side, row| Some(Time::of(side, line.table, row))));
        if !line.is_on_device {
            let outcome = figure.judge(self.on_host());
            let may_decide = self.is_innermost(line) && !obstacles::has_kernels(self.sides.run.summary());
            let typical = may_decide.then(|| host_rows::by_median(line, outcome, self.on_host())).flatten();
            return typical.map_or((outcome, view), |typical| (typical, Some(Cause::Typical)));
        }
        let tolerance = self.for_lines(&[line], &figure, UNMEASURED_ROW);
        let outcome = self.on_card(figure).judge(tolerance);
        let busiest = |side: &Side<'a>, row: &Row| side.measured(line.table, row)?.busiest.as_ref();
        let now = line.row.and_then(|row| Some((&line.sides.run, busiest(&line.sides.run, row)?)));
        let before = line.before().filter_map(|(side, row)| Some((side, busiest(side, row)?)));
        self.of_busiest(now, before.collect(), outcome, tolerance).unwrap_or((outcome, view))
    }

    /// The figure of the rank that spends most, if that grew far more than the `average` shows.
    fn of_busiest(
        &self,
        now: Option<(&Side<'_>, &OnRank)>,
        before: Vec<(&Side<'_>, &OnRank)>,
        average: Outcome,
        tolerance: Tolerance,
    ) -> Option<(Outcome, Option<Cause>)> {
        let course = |(side, busiest): (&Side<'_>, &OnRank)| side.course(&busiest.ns);
        let figure =
            Figure { now: now.map(course), before: before.into_iter().map(course).map(Before::plain).collect() };
        // The greatest of many figures is noisier than their mean, and one of many other cards may be a slow one.
        let floor = (2.0 * self.rules.device_floor).max(average.change.band).max(self.card.allows(card::MAX_SHIFT));
        let outcome = self.on_card(figure).judge(tolerance.at_least(floor));
        let stands_out = outcome.change.verdict == RowVerdict::Regressed && outcome.growth > 1.5 * average.growth;
        stands_out.then_some((outcome, Some(Cause::BusiestRank { rank: now?.1.rank })))
    }

    fn routine(&self, kernels: Vec<&'a Line<'a>>) -> Judged<'a> {
        let time = |line: &Line<'_>, side: &Side<'_>, row: Option<&Row>| row.map(|row| Time::of(side, line.table, row));
        let now = Time::sum(kernels.iter().filter_map(|line| time(line, &line.sides.run, line.row)));
        // A baseline counts if it has all the kernels that the reference has.
        let before = (0..self.sides.baselines.len()).filter_map(|at| {
            let old = kernels.iter().filter(|line| line.baseline().is_some());
            Time::sum(
                old.map(|line| time(line, &line.sides.baselines[at], line.baselines[at]))
                    .collect::<Option<Vec<_>>>()?,
            )
        });
        let figure = Figure::beside_communication(now, before);
        let outcome = match kernels[..] {
            [only] => self.outcome(only).0,
            [first, ..] if !first.is_on_device => figure.judge(self.on_host()),
            _ => self.on_card(figure.clone()).judge(self.for_lines(&kernels, &figure, UNMEASURED_ROW)),
        };

        let name = kernels.iter().find_map(|line| line.row?.routine.as_deref());
        let baseline_name = kernels.iter().find_map(|line| line.baseline()?.routine.as_deref());
        let (shown, reference) =
            (name.or(baseline_name).unwrap_or_default(), |name| RowRef { table: Table::Routines, id: RowId::of(name) });
        let mut judged = self.sum(Judged::new(RowKind::Routine, shown, names::clip(shown, 72), outcome), kernels);
        (judged.row.row, judged.row.baseline_row) = (name.map(reference), baseline_name.map(reference));
        judged.row.baseline_name = baseline_name.map(str::to_owned);
        judged
    }

    /// Each side counts all its own rows, so the total does not depend on any name matching.
    fn total(&self, lines: Vec<&'a Line<'a>>) -> Judged<'a> {
        let busy = |side: &Side<'_>| {
            let time = device_time(side, self.rules);
            Time { course: time.course.times(1.0 - side.timing.overlap), ..time }
        };
        let figure = Figure::beside_communication(Some(busy(&self.sides.run)), self.sides.baselines.iter().map(busy));
        let tolerance = self.for_lines(&lines, &figure, UNMEASURED_TOTAL);
        let average = self.on_card(figure).judge(tolerance);
        // The busiest rank's total is stored with the ignored rows in it.
        let busiest =
            |side: &'a Side<'a>| Some((side, side.timing.busiest.as_ref().filter(|_| self.rules.ignore.is_empty())?));
        let before = self.sides.baselines.iter().filter_map(busiest).collect();
        let (outcome, view) =
            self.of_busiest(busiest(&self.sides.run), before, average, tolerance).unwrap_or((average, None));

        let mut judged = Judged::new(RowKind::Gpu, "all GPU work", "all GPU work".to_owned(), outcome);
        judged.is_of_one_rank = view.is_some();
        judged.explain(view);
        self.sum(judged, lines)
    }

    /// Gives a sum its members, and the causes that they show.
    fn sum(&self, mut judged: Judged<'a>, lines: Vec<&'a Line<'a>>) -> Judged<'a> {
        if judged.outcome.has_moved() {
            let members: Vec<_> = lines.iter().map(|&line| (line, self.outcome(line))).collect();
            judged.explain(causes::of_sum(members, judged.row.change));
        }
        let calls = [0, 1].map(|side| lines.iter().map(|line| line.calls()[side]).sum());
        judged.row.calls = (self.sides.per == Per::Run).then_some(calls);
        Judged { lines, ..judged }
    }
}

fn kind_of(table: Table) -> RowKind {
    match table {
        Table::Kernels => RowKind::Kernel,
        Table::Graphs => RowKind::Graph,
        Table::Memory => RowKind::Memory,
        Table::Mpi => RowKind::Mpi,
        Table::Api => RowKind::Api,
        _ => RowKind::Range,
    }
}
