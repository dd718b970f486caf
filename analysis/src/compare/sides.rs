//! Decides which baselines a run can be compared with, and by what unit.

use super::Basis;
use super::identity::match_kernels;
use crate::units::plural;
use crate::{StepSource, Steps, Summary, Table, Tables};

pub(super) struct Sides<'a> {
    pub run: &'a Summary,
    /// The first is the reference, whose names and launch shapes are quoted.
    pub baselines: Vec<&'a Summary>,
    /// The reference's place among the baselines that were given.
    pub reference: usize,
    pub basis: Basis,
    /// Why there can be no verdict.
    pub obstacle: Option<String>,
    pub notes: Vec<String>,
}

impl<'a> Sides<'a> {
    pub fn choose(run: &'a Summary, given: &'a [Summary]) -> Sides<'a> {
        let (mut kept, mut notes): (Vec<usize>, _) = ((0..given.len()).collect(), Vec::new());
        // Keeps those that pass, unless none does.
        let mut prefer = |passes: &dyn Fn(&Summary) -> bool, why: &str| {
            let passing: Vec<usize> = kept.iter().copied().filter(|&at| passes(&given[at])).collect();
            let left_out = kept.len() - passing.len();
            if !passing.is_empty() && left_out > 0 {
                notes.push(format!("Left out for {why}: {}.", plural(left_out as u64, "baseline")));
                kept = passing;
                return true;
            }
            left_out == 0
        };
        prefer(&|baseline| obstacle(run, baseline).is_none(), "other GPUs or rank counts");
        let basis =
            if prefer(&|baseline| have_same_steps(run, baseline), "another step") { Basis::Step } else { Basis::Call };

        if basis == Basis::Call {
            let why = if run.steps.is_none() && given[kept[0]].steps.is_none() {
                "No step repeats"
            } else {
                "The two sides have different steps"
            };
            notes.push(format!(
                "{why}, so times are for one call, and calls that were added or removed make no verdict."
            ));
        }
        for (side, name) in [(run, "the run"), (&given[kept[0]], "the baseline")] {
            notes.extend(
                side.steps.as_ref().and_then(Steps::describe_unfinished).map(|note| format!("In {name}, {note}")),
            );
        }
        if kept.len() == 1 {
            notes.push("With one baseline, noise is not measured, and the bands are the floors alone.".to_owned());
        }
        let baselines = kept.iter().map(|&at| &given[at]).collect();
        Sides { run, baselines, reference: kept[0], basis, obstacle: obstacle(run, &given[kept[0]]), notes }
    }

    pub fn tables(&self, side: &'a Summary) -> &'a Tables {
        if self.basis == Basis::Step { side.main_tables() } else { &side.whole }
    }
}

fn obstacle(run: &Summary, baseline: &Summary) -> Option<String> {
    let (new, old) = (&run.run, &baseline.run);
    let has_gpu_work = |side: &Summary| [Table::Kernels, Table::Graphs].into_iter().any(|table| side.has(table));
    let working_ranks = |side: &Summary| {
        u64::from(side.run.rank_count).saturating_sub(side.ranks.iter().filter(|rank| rank.work_ns == 0).count() as u64)
    };
    let shares_kernels = || {
        match_kernels(run.whole.rows(Table::Kernels), baseline.whole.rows(Table::Kernels)).iter().any(Option::is_some)
    };
    if new.gpus != old.gpus && !new.gpus.is_empty() && !old.gpus.is_empty() {
        Some(format!("The GPUs differ: {} against {}.", new.gpus.join(", "), old.gpus.join(", ")))
    } else if new.rank_count != old.rank_count {
        Some(format!("The rank counts differ: {} against {}.", plural(new.rank_count.into(), "rank"), old.rank_count))
    } else if has_gpu_work(run) != has_gpu_work(baseline) {
        Some(format!("Only the {} has kernels.", if has_gpu_work(run) { "run" } else { "baseline" }))
    } else if has_gpu_work(run) && working_ranks(run) != working_ranks(baseline) {
        Some(format!("GPU work is on {} against {}.", plural(working_ranks(run), "rank"), working_ranks(baseline)))
    } else if new.gpus != old.gpus && new.tools != old.tools && has_gpu_work(run) {
        Some("The profilers differ, and one side does not say which GPU it ran on.".to_owned())
    } else if run.has(Table::Kernels) && !have_same_steps(run, baseline) && !shares_kernels() {
        Some("The two sides have no step and no kernel in common.".to_owned())
    } else if !has_gpu_work(run) && (run.steps.is_some() || baseline.steps.is_some()) && !have_same_steps(run, baseline)
    {
        Some("There is no GPU work, and the two sides have different steps: name one with --step.".to_owned())
    } else {
        None
    }
}

fn have_same_steps(run: &Summary, baseline: &Summary) -> bool {
    let (Some(new), Some(old)) = (&run.steps, &baseline.steps) else { return false };
    if (new.source, &new.name) != (old.source, &old.name) {
        return false;
    }
    // Periods have no name. They are the same if most kernels are called as often in both.
    let [new_rows, old_rows] = [run, baseline].map(|side| side.main_tables().rows(Table::Kernels));
    let calls = |row: &crate::Row| row.per_step.map(|step| step.median_calls);
    let is_alike = || {
        let pairs =
            new_rows.iter().zip(match_kernels(new_rows, old_rows)).filter_map(|(row, at)| Some((row, &old_rows[at?])));
        let alike: Vec<bool> = pairs.map(|(new, old)| calls(new) == calls(old)).collect();
        new_rows.is_empty() || alike.iter().filter(|&&is| is).count() * 3 > alike.len()
    };
    new.source == StepSource::Range || is_alike()
}
