//! Orders runs by their size, and checks that they are of one program.

use itertools::Itertools;
use warplens_analysis::flow::{PathKind, PathRow};
use warplens_analysis::numbers::{mean, median};
use warplens_analysis::thresholds::DEVIATIONS;
use warplens_analysis::{RankRow, Row, Rules, StepSource, Summary, Table, names};
use warplens_profile::Loss;

use crate::compare::sides::{Side, Sides};
use crate::noise::scatter;

/// Runs are of one program if this share of the smallest's time is in rows that the other has too.
const MIN_COMMON_SHARE: f64 = 0.5;
const MIN_CAUSE_SHARE: f64 = 0.04;

/// Why some runs show no scaling.
#[derive(Clone, Debug, PartialEq)]
pub enum NotAStudy {
    /// That size, and whether it counts GPUs.
    OneSize(u32, bool),
    /// The two sizes.
    OtherProgram(u32, u32),
    OtherGpus(String, String),
    NothingToTime(u32),
    CutOff(u32),
    /// How many ranks were recorded, and how many there were.
    MissingRanks(u32, u32),
}

pub(super) struct AtSize<'a> {
    pub run: &'a Summary,
    pub size: u32,
    /// Of a step or of the run, and how far its own scatter can move that, as a share of it.
    pub ns: f64,
    pub noise: f64,
}

/// Whether a step means the same in all runs. A loop that was found from the calls can be a multiple of another's.
pub(super) fn have_one_step<'a>(runs: &[&'a Summary]) -> bool {
    let Some(steps) = runs.iter().map(|run| run.steps()).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let is_one_range = steps.iter().all(|it| it.source == StepSource::Range && it.name == steps[0].name);
    // Otherwise the largest kernel must run equally often in a step, or the loops have about as many rounds.
    let rows = |run: &'a Summary| run.steady().into_iter().flat_map(|tables| tables.rows(Table::Routines));
    let main = runs.first().and_then(|run| rows(run).find(|row| !row.is_communication()));
    let calls =
        |run: &'a Summary| Some(rows(run).find(|row| Some(&row.name) == main.map(|it| &it.name))?.per_step?.calls);
    let has_one_pace =
        runs.iter().all(|run| calls(run).zip(calls(runs[0])).is_some_and(|(a, b)| (a / b - 1.0).abs() < 0.1));
    is_one_range || has_one_pace || steps.iter().all(|it| it.count.abs_diff(steps[0].count) <= 1 + steps[0].count / 4)
}

/// Smallest first.
pub(super) fn by_size<'a>(runs: &[&'a Summary], has_steps: bool) -> Result<Vec<AtSize<'a>>, NotAStudy> {
    let mut all = runs.iter().map(|run| AtSize::of(run, has_steps)).collect::<Result<Vec<_>, _>>()?;
    all.sort_by(|a, b| a.size.cmp(&b.size).then(a.ns.total_cmp(&b.ns)));
    for other in all.iter().skip(1) {
        if !all[0].is_same_program(other) {
            return Err(NotAStudy::OtherProgram(all[0].size, other.size));
        }
        if !all[0].is_like(other) {
            let models = |own: &AtSize<'_>| {
                if own.has_gpus() { own.run.run.gpus.join(", ") } else { "no GPU".to_owned() }
            };
            return Err(NotAStudy::OtherGpus(models(&all[0]), models(other)));
        }
    }
    let groups = all.into_iter().chunk_by(|own| own.size);
    Ok(groups.into_iter().map(|(_, repeats)| AtSize::median(repeats.collect())).collect())
}

impl<'a> AtSize<'a> {
    fn of(run: &'a Summary, has_steps: bool) -> Result<AtSize<'a>, NotAStudy> {
        let about = &run.run;
        let size = if about.gpu_count > 0 { about.gpu_count } else { about.rank_count };
        if run.diagnostics.lost(Loss::CutOff) > 0 {
            return Err(NotAStudy::CutOff(size));
        }
        if let missing @ 1.. = about.missing_ranks() {
            return Err(NotAStudy::MissingRanks(about.rank_count, about.rank_count.saturating_add(missing)));
        }
        let main = run.loops.first().filter(|_| has_steps);
        let side = main.map_or_else(|| Side::of_run(run, 1.0), |main| Side::of_loop(run, main, 1.0));
        let clock = Sides::new(vec![side], 1, &Rules::default()).run().clock();
        let clock = clock.filter(|clock| clock.mean() > 0.0).ok_or(NotAStudy::NothingToTime(size))?;
        Ok(AtSize { run, size, ns: clock.mean(), noise: scatter(&clock.points) / clock.mean() })
    }

    /// `repeats` are recordings of one size, the fastest first. Their spread is noise too.
    fn median(mut repeats: Vec<AtSize<'a>>) -> AtSize<'a> {
        let times = repeats.iter().map(|own| own.ns).collect_vec();
        let (ns, middle) = (median(times.iter().copied()), repeats.swap_remove(times.len() / 2));
        let spread_ns = median(times.iter().map(|own| (own - ns).abs())) / (times.len() as f64).sqrt();
        AtSize { ns, noise: middle.noise.max(DEVIATIONS * spread_ns / ns), ..middle }
    }

    pub fn has_gpus(&self) -> bool {
        self.run.run.gpu_count > 0
    }

    /// Whether it ran on the same kind of hardware.
    pub fn is_like(&self, other: &AtSize<'_>) -> bool {
        let [own, others] = [self, other].map(|it| &it.run.run.gpus);
        self.has_gpus() == other.has_gpus()
            && (own == others || own.is_empty() || others.is_empty())
            && self.is_same_program(other)
    }

    /// The mean worker's work over the busiest one's, and the busiest one's over the time of a step.
    pub fn shares(&self) -> Option<[f64; 2]> {
        let ranks = &self.run.ranks;
        let share = |row: &RankRow| row.work_ns as f64 / row.elapsed_ns.max(1) as f64;
        let average = mean(ranks.iter().map(share));
        let busiest = self
            .run
            .flow
            .gpu_balance
            .map_or(ranks.iter().map(share).fold(0.0, f64::max), |(balance, _)| average / balance);
        (average > 0.0).then(|| [average / busiest, busiest])
    }

    /// The time on its critical path of what `like` is on another's.
    pub fn on_path(&self, like: &PathRow) -> Option<f64> {
        let path = self.run.flow.path.as_ref()?;
        let named = |row: &&PathRow| row.kind == like.kind && row.name == like.name;
        // Between two commits, line numbers move.
        let renamed = |row: &&PathRow| {
            row.kind == PathKind::Kernel
                && like.kind == row.kind
                && names::routine(&row.name) == names::routine(&like.name)
        };
        let row = path.rows.iter().find(named).or_else(|| path.rows.iter().take(200).find(renamed));
        Some(row.map_or(0.0, |row| row.ns * self.ns / path.total_ns.max(1.0)))
    }

    /// Whether some work of its own on the critical path has grown by half, and by a visible share of the step.
    pub fn has_other_work_than(&self, old: &AtSize<'_>) -> bool {
        let rows = self.run.flow.path.iter().flat_map(|path| &path.rows).take(50);
        rows.filter(|row| matches!(row.kind, PathKind::Range | PathKind::Kernel | PathKind::Copy))
            .filter_map(|row| self.on_path(row).zip(old.on_path(row)))
            .any(|(ns, old_ns)| ns > 1.5 * old_ns && ns - old_ns > MIN_CAUSE_SHARE * self.ns)
    }

    fn is_same_program(&self, other: &AtSize<'_>) -> bool {
        let tables = [Table::Routines, Table::Tree, Table::Functions];
        let (own, others) = (&self.run.whole, &other.run.whole);
        let Some(table) =
            tables.into_iter().find(|&table| !own.rows(table).is_empty() && !others.rows(table).is_empty())
        else {
            let [own, others] = [self, other].map(|it| &it.run.run.programs);
            return own.is_empty() || others.is_empty() || own.iter().any(|name| others.contains(name));
        };
        let known: rustc_hash::FxHashSet<&str> = others.rows(table).iter().map(|row| row.name.as_str()).collect();
        let rows = own.rows(table).iter().filter(|row| !row.is_communication());
        let time = |row: &Row| row.self_ns.unwrap_or(row.total_ns) as f64;
        rows.clone().filter(|row| known.contains(row.name.as_str())).map(time).sum::<f64>()
            >= MIN_COMMON_SHARE * rows.map(time).sum::<f64>()
    }
}
