//! Judges each row, and their sums: routines, and all GPU work.

use std::collections::BTreeMap;

use warplens_analysis::identity::routine_key;
use warplens_analysis::thresholds::{
    ASSUMED_DEVICE_NOISE, ASSUMED_HOST_NOISE, LAUNCH_JITTER_NS, MAX_CARD_SHIFT, PHASE_SHARE, SLIGHT,
};
use warplens_analysis::{OnRank, Row, RowId, RowRef, Table, names};

use super::card::Card;
use super::figure::{Figure, Outcome, Reading};
use super::pairing::Pairing;
use super::sides::{Side, Sides};
use crate::noise::{Tolerance, scatter};
use crate::{Cause, ComparedRow, Per, RowKind, RowVerdict};

/// Generated code can have as many routines as kernels. Those of the largest kernels get a row.
const MAX_ROUTINES: usize = 2_000;

/// A row with all that the verdict needs to know of it.
pub(crate) struct Judged<'a> {
    pub row: ComparedRow,
    pub outcome: Outcome,
    /// What it was made from: one, or several for a sum.
    pub parts: Vec<&'a Pairing<'a>>,
    /// How the figure was taken, if it is not the plain mean of the average rank.
    pub view: Option<Cause>,
    /// The growth, or fall, with which it makes a verdict. `None` if it cannot.
    pub weight: Option<f64>,
}

pub(crate) struct Judge<'a> {
    pub sides: &'a Sides<'a>,
    pub card: &'a Card,
    /// The time in which the GPU was busy.
    pub gpu: Figure,
    /// Its mean in the run and in the reference.
    pub gpu_ns: [f64; 2],
}

impl<'a> Judged<'a> {
    pub fn new(kind: RowKind, name: &str, title: String, (outcome, view): (Outcome, Option<Cause>)) -> Judged<'a> {
        Judged {
            row: ComparedRow::new(kind, name, title, outcome.change),
            outcome,
            parts: Vec::new(),
            view,
            weight: None,
        }
    }

    /// Its only part, unless it is a sum.
    pub fn single(&self) -> Option<&'a Pairing<'a>> {
        self.parts.first().copied().filter(|_| !matches!(self.row.kind, RowKind::Routine | RowKind::Gpu))
    }

    pub fn is_on_device(&self) -> bool {
        self.parts.first().is_some_and(|part| part.is_on_device)
    }

    pub fn is_of_one_rank(&self) -> bool {
        matches!(self.view, Some(Cause::BusiestRank { .. }))
    }
}

impl<'a> Judge<'a> {
    pub fn new(sides: &'a Sides<'a>, card: &'a Card) -> Judge<'a> {
        let gpu = Figure::of(sides, |_, side| side.gpu_time(sides.rules).or(Some(side.constant(0.0))));
        let gpu_ns = [gpu.now.as_ref(), gpu.before.first().map(|(_, old)| old)].map(|it| it.map_or(0.0, Reading::mean));
        Judge { sides, card, gpu, gpu_ns }
    }

    /// The largest change first.
    pub fn rows(&self, pairings: &'a [Pairing<'a>], with_sums: bool) -> Vec<Judged<'a>> {
        let mut rows: Vec<Judged<'a>> = pairings.iter().map(|pairing| self.single(pairing)).collect();
        let mut routines: BTreeMap<String, Vec<&Pairing<'_>>> = BTreeMap::new();
        for kernel in pairings.iter().filter(|it| it.table == Table::Kernels && with_sums) {
            let key = routine_key(kernel.any().routine.as_deref().unwrap_or_default());
            if routines.len() < MAX_ROUTINES || routines.contains_key(&key) {
                routines.entry(key).or_default().push(kernel);
            }
        }
        rows.extend(routines.into_values().map(|kernels| self.routine(kernels)));
        let on_device: Vec<&Pairing<'_>> = pairings.iter().filter(|it| it.is_on_device && with_sums).collect();
        rows.extend((!on_device.is_empty()).then(|| self.total(on_device)));
        for judged in &mut rows {
            let calls = [0, 1].map(|side| judged.parts.iter().map(|part| part.calls()[side]).sum());
            judged.row.calls = (self.sides.per == Per::Run).then_some(calls);
            let mut sizes = [judged.row.change.ns, judged.row.change.baseline_ns].into_iter().zip(self.gpu_ns);
            let is_large =
                |(own, all): (Option<f64>, f64)| own > Some(0.0) && own >= Some(self.sides.rules.min_share * all);
            judged.row.matters = judged.is_on_device() && sizes.any(is_large);
        }
        rows.sort_by(|a, b| b.row.change.added_ns().abs().total_cmp(&a.row.change.added_ns().abs()));
        rows
    }

    pub fn on_host(&self) -> Tolerance {
        Tolerance::of_host(self.sides.rules.host_floor)
    }

    /// Tests a figure of some `parts`, which are all the device's or all the host's.
    pub fn test(&self, figure: &Figure, parts: &[&Pairing<'_>]) -> Outcome {
        if parts.iter().any(|part| !part.is_on_device && part.table != Table::Operators) {
            return figure.judge(self.on_host());
        }
        figure.judge_on_card(self.on_device(figure, parts), |at| self.card.factor(at))
    }

    fn on_device(&self, figure: &Figure, parts: &[&Pairing<'_>]) -> Tolerance {
        let floor = self.sides.rules.device_floor.max(self.card.floor());
        // Other registers, grids or template arguments are no chance, and give the time a reason to move.
        if matches!(parts, [only] if only.has_other_launch() && !only.guessed || only.has_other_arguments()) {
            return Tolerance { floor, assumed: floor };
        }
        // Both sides count alike, so that swapping them swaps the verdict.
        let sides = figure.now.iter().chain(figure.before.first().map(|(_, old)| old));
        let ns = sides.map(Reading::mean).fold(f64::INFINITY, f64::min).max(1.0);
        let [calls, baseline_calls] = [0, 1].map(|side| parts.iter().map(|part| part.calls()[side]).sum::<f64>());
        let jitter = LAUNCH_JITTER_NS * calls.min(baseline_calls) / ns;
        // There are many small rows, so one must add as much as a row of a phase's size would.
        let smallness = (PHASE_SHARE * self.gpu_ns[0].min(self.gpu_ns[1]) / ns).max(1.0);
        let assumed = (ASSUMED_DEVICE_NOISE * smallness).min(ASSUMED_HOST_NOISE);
        Tolerance { floor: floor.max(jitter.min(ASSUMED_HOST_NOISE)), assumed }
    }

    fn single(&self, pairing: &'a Pairing<'a>) -> Judged<'a> {
        let (kind, reference) = (RowKind::of(pairing.table), |row: &Row| RowRef { table: pairing.table, id: row.id() });
        // Operators of one name differ by their shapes.
        let name = if kind == RowKind::Operator { &pairing.any().title(pairing.table) } else { &pairing.any().name };
        let mut judged = Judged::new(kind, name, pairing.title.clone(), self.outcome(pairing));
        judged.row.baseline_name = pairing.baseline().map(|row| row.name.clone());
        (judged.row.row, judged.row.baseline_row) = (pairing.row().map(reference), pairing.baseline().map(reference));
        judged.row.guessed = pairing.guessed;
        Judged { parts: vec![pairing], ..judged }
    }

    pub fn outcome(&self, pairing: &Pairing<'_>) -> (Outcome, Option<Cause>) {
        let (figure, view) = match with_equal_calls(pairing) {
            Some(figure) => (figure, Some(Cause::CallsHeldEqual)),
            None => (pairing.figure(|side, row| Some(side.time_in(pairing.table, row))), None),
        };
        let average = self.test(&figure, &[pairing]);
        let busiest =
            |at: usize| pairing.rows[at]?.over_steps.as_ref()?.busiest.as_ref().filter(|_| pairing.is_on_device);
        self.of_busiest(busiest, average).unwrap_or((average, view))
    }

    /// The figure of the rank that spends most, if that grew by more than noise beyond the `average`.
    fn of_busiest<'r>(
        &self,
        of: impl Fn(usize) -> Option<&'r OnRank>,
        average: Outcome,
    ) -> Option<(Outcome, Option<Cause>)> {
        let rank = of(0)?.rank;
        let figure = Figure::of(self.sides, |at, side| Some(side.reading(&of(at)?.ns)));
        // The greatest of many figures is noisier than their mean, and one of many cards may be a slow one.
        let floor = average.change.band.max(MAX_CARD_SHIFT);
        let outcome = figure.judge_on_card(Tolerance { floor, assumed: floor }, |at| self.card.factor(at));
        let stands_out =
            outcome.change.verdict == RowVerdict::Regressed && outcome.growth > average.growth + ASSUMED_DEVICE_NOISE;
        stands_out.then_some((outcome, Some(Cause::BusiestRank { rank })))
    }

    fn routine(&self, kernels: Vec<&'a Pairing<'a>>) -> Judged<'a> {
        // A side counts if it has all the kernels that the run, or the reference, has.
        let time = |at: usize, side: &Side<'_>| {
            let leader = if at < self.sides.reference { 0 } else { self.sides.reference };
            let rows = kernels.iter().filter(|it| it.rows[leader].is_some()).map(|it| Some(side.time(it.rows[at]?)));
            rows.collect::<Option<Vec<Reading>>>()?.into_iter().reduce(Reading::plus)
        };
        let outcome = match kernels[..] {
            [only] => self.outcome(only),
            _ => (self.test(&Figure::of(self.sides, time), &kernels), None),
        };
        let [name, baseline_name] =
            [0, self.sides.reference].map(|at| kernels.iter().find_map(|it| it.rows[at]?.routine.as_deref()));
        let shown = name.or(baseline_name).unwrap_or_default();
        let mut judged = Judged::new(RowKind::Routine, shown, names::clip(shown, 72), outcome);
        let reference = |name| RowRef { table: Table::Routines, id: RowId::of(name) };
        (judged.row.row, judged.row.baseline_row) = (name.map(reference), baseline_name.map(reference));
        judged.row.baseline_name = baseline_name.map(str::to_owned);
        Judged { parts: kernels, ..judged }
    }

    fn total(&self, parts: Vec<&'a Pairing<'a>>) -> Judged<'a> {
        let tolerance = self.on_device(&self.gpu, &parts).after(&self.sides.design.earlier(|pair| pair.gpu));
        let average = self.gpu.judge_on_card(tolerance, |at| self.card.factor(at));
        // The busiest rank's total is stored with the ignored rows in it.
        let busiest =
            |at: usize| self.sides.all[at].timing.busiest.as_ref().filter(|_| self.sides.rules.ignore.is_empty());
        let outcome = self.of_busiest(busiest, average).unwrap_or((average, None));
        Judged { parts, ..Judged::new(RowKind::Gpu, RowKind::ALL_GPU_WORK, RowKind::ALL_GPU_WORK.to_owned(), outcome) }
    }
}

/// Where a solver's iterations vary by chance, the time of one call is far steadier than that of a step.
fn with_equal_calls(pairing: &Pairing<'_>) -> Option<Figure> {
    let calls_of = |side: &Side<'_>, row: &Row| Some(side.reading(row.over_steps.as_ref()?.calls.as_ref()?));
    let (now, before) =
        (calls_of(pairing.sides.run(), pairing.row()?)?, calls_of(pairing.sides.base(), pairing.baseline()?)?);
    let more: Vec<f64> = now.points.iter().zip(&before.points).map(|(now, before)| now - before).collect();
    let by_chance = scatter(&more).min(2.0 * scatter(&before.points));
    let equalised = |side: &Side<'_>, row: &Row| {
        let (calls, mut time) = (calls_of(side, row)?, side.time(row));
        let usual_ns = time.mean() / calls.mean().max(f64::MIN_POSITIVE);
        let each = |(ns, calls): (&f64, &f64)| if *calls > 0.0 { ns / calls } else { usual_ns };
        time.points = time.points.iter().zip(&calls.points).map(each).collect();
        Some(time.times(now.mean() * usual_ns / time.mean().max(f64::MIN_POSITIVE)))
    };
    let varies = by_chance > SLIGHT * now.mean() && before.mean() > 0.0;
    (varies && (now.mean() - before.mean()).abs() <= by_chance).then(|| pairing.figure(equalised))
}
