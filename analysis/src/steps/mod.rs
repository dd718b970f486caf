//! Finds the stretches of a program that repeat, and cuts each rank into their steps.

mod by_period;
mod by_range;
mod describe;
mod nested;
mod part_steps;
mod requested;
mod sequence;

pub(crate) use part_steps::PartSteps;
pub use requested::UnknownStep;
use warplens_profile::Window;

use crate::StepSource;
use crate::index::{NameId, Outline, PartIndex, Parts, RangeNames};
use crate::thresholds::{MAIN_LOOP_SHARE, PHASE_SHARE, SLIGHT};

/// Each costs a pass over the events.
const MAX_LOOPS: usize = 4;
/// How many ranks are asked for their loops.
const MAX_LEADERS: usize = 4;
const WHOLE_RUN: Window = Window { start: i64::MIN, end: i64::MAX };

/// A loop as one rank, the leader, ran it.
struct Found {
    name: String,
    /// The ranges that begin a step. Without any, the steps are periods of its launches or MPI calls.
    ranges: Vec<NameId>,
    /// When each step began and ended, without the time between them. It is never empty.
    markers: Vec<Window>,
}

/// How a run is cut into steps.
pub(crate) struct Plan<'a> {
    /// The main loop, then the others as they ran.
    loops: Vec<Found>,
    /// The part whose steps are counted and shown, and its steps in each loop.
    pub leader: usize,
    pub leader_steps: Vec<PartSteps>,
    outline: &'a Outline,
    /// The folded ones, so that `step 17` repeats.
    names: &'a RangeNames,
}

impl<'a> Plan<'a> {
    /// `requested` is the user's name for the step.
    pub fn find(
        run: &Parts<'a>,
        names: &'a RangeNames,
        requested: Option<&str>,
    ) -> Result<Option<Plan<'a>>, UnknownStep> {
        let requested = requested.map(|pattern| requested::ranges(run, names, pattern)).transpose()?;
        let of_rank = |index: &PartIndex<'_>| {
            let main = match &requested {
                Some((name, ranges)) => by_range::marked_by(index, names, name, ranges),
                None => by_range::declared(index, names).or_else(|| loop_within(index, names, WHOLE_RUN, true)),
            };
            let (loops, leader) = (with_other_loops(index, names, main?, requested.is_some()), index.number as usize);
            let mut leader_steps = PartSteps::of_loops(index, &loops);
            leader_steps.iter_mut().for_each(|steps| steps.drop_first(steps.warm_up_count()));
            Some(Plan { loops, leader, leader_steps, outline: &run.outlines[leader], names })
        };
        // The first rank may only read and write, so a second one must agree.
        let (asked, mut plans) = (if requested.is_some() { usize::MAX } else { MAX_LEADERS }, Vec::<Plan<'_>>::new());
        for plan in run.ranks().take(asked).filter_map(|at| run.with(at, of_rank)).take(MAX_LEADERS) {
            let agrees = |other: &Plan<'_>| other.loops[0].markers.len() == plan.loops[0].markers.len();
            let has_second = plans.iter().any(agrees);
            plans.retain(|other| agrees(other) || !has_second);
            plans.push(plan);
            if has_second {
                break;
            }
        }
        Ok(plans.into_iter().min_by_key(|plan| plan.loops[0].source() == StepSource::Period))
    }

    /// A part's steady steps in each loop. A helper process has none.
    pub fn steps_of(&self, index: &PartIndex<'_>) -> Vec<PartSteps> {
        if index.number as usize == self.leader {
            return self.leader_steps.clone();
        } else if index.rank.is_none() {
            return vec![PartSteps::default(); self.loops.len()];
        }
        let loops: Vec<Found> = self.loops.iter().map(|found| self.on_rank(index, found)).collect();
        let mut all = PartSteps::of_loops(index, &loops);
        all.iter_mut().zip(&self.leader_steps).for_each(|(own, leader)| own.drop_first(leader.warm_up.len()));
        all
    }

    /// A rank without the range may keep the same pace in its kernels. One that only writes files goes by the clock.
    fn on_rank(&self, index: &PartIndex<'_>, found: &Found) -> Found {
        let on_own_clock = |window: Window| index.on_own_clock(self.outline.on_run_clock(window));
        let (count, name) = (found.markers.len(), found.name.clone());
        let is_alike = |markers: &[Window]| markers.len() * 2 > count && markers.len() < count * 2;
        let by_range = by_range::marked_by(index, self.names, &name, &found.ranges);
        by_range.filter(|own| is_alike(&own.markers)).unwrap_or_else(|| {
            let periods = by_period::find(index, room(&self.loops, found.stretch()).map_or(WHOLE_RUN, on_own_clock));
            let fits = is_alike(&periods) && (found.ranges.is_empty() || periods.len().abs_diff(count) <= 1);
            let markers = if fits { periods } else { found.markers.iter().copied().map(on_own_clock).collect() };
            Found { name, ranges: Vec::new(), markers }
        })
    }
}

impl Found {
    fn stretch(&self) -> Window {
        self.markers[0].hull(self.markers[self.markers.len() - 1])
    }

    fn source(&self) -> StepSource {
        if self.ranges.is_empty() { StepSource::Period } else { StepSource::Range }
    }
}

/// The loop with most of the work of a stretch: a range that repeats, or else a period.
fn loop_within(index: &PartIndex<'_>, names: &RangeNames, within: Window, is_main: bool) -> Option<Found> {
    let holds_enough = |stretch: Window| {
        let share = |window| sequence::work_share(index, &[window]);
        match share(stretch) {
            _ if !is_main => is_large(index, stretch),
            // A library may tune itself for longer than a short run's steps take, but it does so before them.
            own => own >= MAIN_LOOP_SHARE || (own >= SLIGHT && share(Window::new(stretch.end, i64::MAX)) < own / 2.0),
        }
    };
    let by_period = || {
        let markers = Some(by_period::find(index, within)).filter(|markers| !markers.is_empty())?;
        Some(Found { name: "step".to_owned(), ranges: Vec::new(), markers }).filter(|it| holds_enough(it.stretch()))
    };
    let Some(range) = by_range::choose(index, names, within, holds_enough) else { return by_period() };
    // A range that launches nothing, and that some rounds of the kernels lack, is output.
    let is_idle = !index.ops.is_empty() && sequence::work_share(index, &range.markers) < SLIGHT;
    let is_finer = |period: &Found| period.markers.len() > range.markers.len() + 1;
    is_idle.then(by_period).flatten().filter(is_finer).or(Some(range))
}

/// Whether a stretch holds enough to be a phase: of the GPU's work, or of the time of ranks that work on the host.
fn is_large(index: &PartIndex<'_>, stretch: Window) -> bool {
    sequence::work_share(index, &[stretch]) >= PHASE_SHARE || sequence::mpi_share(index, stretch) >= MAIN_LOOP_SHARE
}

/// Adds the loops that take turns with the main one, or come before or after it.
fn with_other_loops(index: &PartIndex<'_>, names: &RangeNames, mut main: Found, is_named: bool) -> Vec<Found> {
    let mut others = Vec::from_iter(by_range::between_steps(index, names, &main));
    // Of two that take turns, either may be the longer in one run.
    if let Some(other) = others.first_mut().filter(|other| !is_named && other.markers.len() > main.markers.len()) {
        std::mem::swap(&mut main, other);
    }
    let taken = others.iter().map(Found::stretch).fold(main.stretch(), Window::hull);
    let mut rooms = vec![Window::new(i64::MIN, taken.start), Window::new(taken.end, i64::MAX)];
    while let Some(room) = rooms.pop().filter(|_| others.len() + 1 < MAX_LOOPS) {
        let Some(mut found) = is_large(index, room).then(|| loop_within(index, names, room, false)).flatten() else {
            continue;
        };
        if found.ranges.is_empty() {
            found.name = format!("the loop around {}", sequence::main_item(index, found.stretch()));
        }
        rooms.extend([Window::new(room.start, found.stretch().start), Window::new(found.stretch().end, room.end)]);
        others.push(found);
    }
    others.sort_by_key(|found| found.stretch().start);
    std::iter::once(main).chain(others).collect()
}

/// The stretch around a loop up to its neighbours. `None` if it has none.
fn room(loops: &[Found], own: Window) -> Option<Window> {
    let all = || loops.iter().map(Found::stretch);
    let start = all().map(|other| other.end).filter(|&end| end <= own.start).max();
    let end = all().map(|other| other.start).filter(|&start| start >= own.end).min();
    start.or(end).map(|_| Window::new(start.unwrap_or(i64::MIN), end.unwrap_or(i64::MAX)))
}
