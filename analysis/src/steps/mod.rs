//! Finds the stretch of the program that repeats, and tells its warm-up from its steady state.

mod by_period;
mod by_range;
mod nested;
mod part_steps;
mod sequence;

use itertools::Itertools;
pub(crate) use part_steps::PartSteps;
use warplens_profile::Window;

use crate::index::{GpuOp, NameId, Outline, PartIndex, Parts, RangeNames};
use crate::numbers::{mean, median};
use crate::{StepSource, StepTime, Steps, activity, names};

/// A loop with less of the run's work than this is not the main one.
const MAIN_LOOP_SHARE: f64 = 0.25;
/// Beside the main loop, another with this share of the GPU's work is a phase of the run.
const OTHER_LOOP_SHARE: f64 = 0.1;
/// The most points in the chart of step times.
const MAX_STEP_TIMES: usize = 400;
/// How many ranks are asked for a step before concluding that there is none.
const MAX_LEADERS: usize = 4;

pub(crate) struct Found {
    pub steps: Steps,
    /// The steady steps of each part. A helper process has none.
    pub steady: Vec<PartSteps>,
    /// The time of each steady step, on the average rank.
    pub steady_times_ns: Vec<f64>,
    /// The part whose steps are counted and shown.
    pub leader: usize,
    /// From its first step to its last, on its own clock.
    host_stretch: Window,
}

/// `names` are the folded ones, so that `step 17` repeats.
pub(crate) fn find(run: &Parts<'_>, names: &RangeNames, requested: Option<&str>) -> Result<Option<Found>, UnknownStep> {
    let range = match requested {
        Some(name) => Some(named(run, names, name)?),
        None => run.ranks().take(MAX_LEADERS).find_map(|at| run.with(at, |index| by_range::choose(index, names))),
    };
    let own_steps = |index: &PartIndex<'_>| {
        let markers = match range {
            _ if index.rank.is_none() => None,
            Some(range) => {
                by_range::repeats(index, names, |name| name == range).into_iter().next().map(|found| found.instances)
            }
            None => Some(periods(index)).filter(|periods| !periods.is_empty()),
        };
        let steps = if range.is_some() { PartSteps::from_ranges } else { PartSteps::from_periods };
        markers.map(|markers| (markers.clone(), steps(index, markers))).unwrap_or_default()
    };
    let (markers, mut parts): (Vec<Vec<Window>>, Vec<PartSteps>) = run.visit(run.all(), own_steps).unzip();

    let mut counts: Vec<usize> = markers.iter().map(Vec::len).filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let Some(&count) = counts.get(counts.len() / 2) else { return Ok(None) };
    let leader = markers.iter().position(|markers| markers.len() == count).unwrap_or(0);
    let is_alike = |markers: &Vec<Window>| markers.len() * 2 > count && markers.len() < count * 2;
    // A rank without the range may keep the same pace in its kernels. One that only writes files goes by the clock.
    let borrowed_steps = |index: &PartIndex<'_>| {
        let by_period =
            range.map(|_| periods(index)).filter(|periods| periods.len().abs_diff(count) <= 1 && is_alike(periods));
        let on_own_clock = |&marker| index.on_own_clock(run.outlines[leader].on_run_clock(marker));
        let markers = by_period.unwrap_or_else(|| markers[leader].iter().map(on_own_clock).collect());
        (index.number as usize, PartSteps::from_periods(index, markers))
    };
    run.visit(run.ranks().filter(|&at| !is_alike(&markers[at])), borrowed_steps)
        .for_each(|(at, steps)| parts[at] = steps);

    let (name, source) =
        range.map_or(("step", StepSource::Period), |range| (&names.get(range).name, StepSource::Range));
    let (steps, mut steady_times_ns) = describe(name, source, &run.outlines[leader], &parts[leader].timed, &parts);
    let host_stretch = parts[leader].host.iter().copied().reduce(Window::hull).unwrap_or_default();
    steady_times_ns.drain(..steps.warm_up as usize);
    parts.iter_mut().for_each(|part| part.drop_first(steps.warm_up as usize));
    Ok(Some(Found { steps, steady: parts, steady_times_ns, leader, host_stretch }))
}

/// The steps that the work itself shows.
fn periods(index: &PartIndex<'_>) -> Vec<Window> {
    if index.ops.is_empty() {
        let active_ns = activity::active_window(index).map_or(0, Window::duration_ns);
        return by_period::in_mpi_calls(index, MAIN_LOOP_SHARE * active_ns as f64);
    }
    let ops = sequence::followed(index);
    by_period::in_launches(index, ops, MAIN_LOOP_SHARE * sequence::kernel_work(index, ops))
}

/// For the largest loop before the main one and the largest after it, its main kernel and the time of each round
/// but the first.
pub(crate) fn other_loops(leader: &PartIndex<'_>, found: &Found) -> Vec<(String, Vec<f64>)> {
    let (ops, part) = (sequence::followed(leader), leader.part);
    let all_work = sequence::kernel_work(leader, ops);
    let launched_before = |time: i64| ops.partition_point(|op| op.launch(part).start < time);
    let rounds = |ops: &[GpuOp]| {
        let kernels = ops.iter().filter(|&&op| sequence::is_kernel(leader, op)).map(|op| op.event.span(part));
        let times = kernels.map(|span| (span.label, span.duration_ns() as f64)).into_grouping_map().sum();
        let (main, _) = times.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))?;
        let periods = by_period::in_launches(leader, ops, OTHER_LOOP_SHARE * all_work);
        let timed = PartSteps::from_launches(leader, ops, periods).timed;
        let times_ns = timed.get(1..)?.iter().map(|round| round.duration_ns() as f64).collect();
        Some((names::short_kernel(part.dictionary.name(main)), times_ns))
    };
    let Window { start, end } = found.host_stretch;
    [&ops[..launched_before(start)], &ops[launched_before(end)..]].into_iter().filter_map(rounds).collect()
}

/// The range that the user means, by the name in the tables or by that of any of its instances.
fn named(run: &Parts<'_>, names: &RangeNames, wanted: &str) -> Result<NameId, UnknownStep> {
    let by_instance = |index: &PartIndex<'_>| {
        let (dictionary, of_labels) = (&index.part.dictionary, &names.of_labels[index.number as usize]);
        dictionary
            .labels
            .iter()
            .zip(of_labels)
            .find_map(|(label, &name)| name.filter(|_| dictionary.string(label.name) == wanted))
    };
    let by_row = names.names.iter().position(|range| range.name == wanted).map(|at| at as NameId);
    by_row.or_else(|| run.visit(run.all(), by_instance).flatten().next()).ok_or_else(|| {
        let longest =
            run.visit(run.all(), |index| by_range::repeats(index, names, |_| true)).find(|all| !all.is_empty());
        let repeating = longest.into_iter().flatten().filter(|range| range.instances.len() > 1).take(5);
        UnknownStep {
            name: wanted.to_owned(),
            repeating: repeating.map(|range| names::clip(&names.get(range.name).name, 60)).collect(),
        }
    })
}

/// Gives the time of every step too.
fn describe(
    name: &str,
    source: StepSource,
    leader: &Outline,
    windows: &[Window],
    parts: &[PartSteps],
) -> (Steps, Vec<f64>) {
    let on_all_ranks =
        |step: usize| parts.iter().filter_map(move |part| part.timed.get(step)).map(|window| window.duration_ns());
    let times_ns: Vec<f64> = (0..windows.len()).map(|step| mean(on_all_ranks(step).map(|ns| ns as f64))).collect();
    let unrecorded = parts.iter().map(|part| part.unrecorded).max().unwrap_or(0);
    let warm_up = warm_up_count(&times_ns).max(unrecorded.min(times_ns.len().saturating_sub(1)));
    let median_ns = median(times_ns[warm_up..].iter().copied());
    let distance = |window: &&Window| window.duration_ns().abs_diff(median_ns as u64);

    let group_size = windows.len().div_ceil(MAX_STEP_TIMES);
    let groups = [0..warm_up, warm_up..windows.len()]
        .into_iter()
        .flat_map(|all| all.clone().step_by(group_size).map(move |first| first..all.end.min(first + group_size)));
    let times = groups.map(|group| StepTime {
        first: group.start as u32,
        count: group.len() as u32,
        ns: mean(times_ns[group.clone()].iter().copied()),
        max_ns: group.clone().flat_map(on_all_ranks).max().unwrap_or(0),
        window: leader.on_run_clock(windows[group.start].hull(windows[group.end - 1])),
    });
    let began = leader.extent.map_or(0, |extent| extent.start);
    let steps = Steps {
        name: name.to_owned(),
        source,
        count: windows.len() as u32,
        warm_up: warm_up as u32,
        unfinished: parts.iter().map(|part| part.unfinished as u32).max().unwrap_or(0),
        start_up_ns: Window::new(began, windows[0].start).duration_ns(),
        median_ns,
        mean_ns: mean(times_ns[warm_up..].iter().copied()),
        steady: leader.on_run_clock(windows[warm_up].hull(windows[windows.len() - 1])),
        typical: leader.on_run_clock(windows[warm_up..].iter().min_by_key(distance).copied().unwrap_or_default()),
        times: times.collect(),
        occasional: Vec::new(),
    };
    (steps, times_ns)
}

/// The first step pays for loading kernels even where that does not show. Those after it go while they stand
/// out, as they do until a GPU's clock has come up.
fn warm_up_count(times_ns: &[f64]) -> usize {
    let [_first, rest @ ..] = times_ns else { return 0 };
    let usual = median(rest.iter().copied());
    let scatter = median(rest.iter().map(|ns| (ns - usual).abs()));
    let slow = rest.iter().take_while(|&&ns| ns > 1.03 * usual && ns > usual + 5.0 * scatter).count();
    (1 + slow.min(rest.len() / 3)).min(rest.len())
}

/// The step that was asked for names no range of the run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no range is called {name:?}, so it cannot be the step{}", suggest(.repeating))]
pub struct UnknownStep {
    pub name: String,
    /// The longest ranges that repeat.
    pub repeating: Vec<String>,
}

fn suggest(repeating: &[String]) -> String {
    let quoted = repeating.iter().map(|name| format!("{name:?}"));
    if repeating.is_empty() {
        String::new()
    } else {
        format!("; ranges that repeat include {}", quoted.collect::<Vec<_>>().join(", "))
    }
}
