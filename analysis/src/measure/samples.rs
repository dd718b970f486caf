//! The user's routines, from CPU samples. Time in a library counts for the routine that called it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use warplens_profile::{Detail, Dictionary, Frame, FrameId, TrackKind};

use crate::index::PartIndex;
use crate::names::libraries::{self, Library};
use crate::tally::{MAX_STACK_DEPTH, Scope, function_row, with_callers};
use crate::{Row, Table};

const MAX_ROUTINES: usize = 60;
const MAX_CALLEES: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SampledRoutine {
    pub name: String,
    pub module: Option<String>,
    /// For the average rank.
    pub ns: f64,
    /// The standard error that comes of counting samples.
    pub error_ns: f64,
    /// The library functions that it called, and their part of `ns`, largest first.
    pub callees: Vec<(String, f64)>,
    /// It is a call that spins until another rank, thread or GPU is done.
    pub waits: bool,
}

impl SampledRoutine {
    /// It is a library's function, whose samples had no stack that leads to the user's code.
    pub fn lacks_caller(&self) -> bool {
        !self.waits && self.module.as_deref().and_then(libraries::kind).is_some()
    }

    /// With only the fields that name it in the `functions` table.
    pub fn row(&self) -> Row {
        Row { name: self.name.clone(), location: self.module.clone(), ..Row::default() }
    }
}

#[derive(Default)]
struct Sums {
    ns: f64,
    variance: f64,
    callees: BTreeMap<String, f64>,
    waits: bool,
}

/// The routines of some ranks, by name and module.
#[derive(Default)]
pub(super) struct Routines(BTreeMap<(String, Option<String>), Sums>);

impl Routines {
    /// Over the steps of `scope` or, without any, the whole run.
    pub fn of(index: &PartIndex<'_>, scope: Scope<'_>) -> Routines {
        let mut sums: BTreeMap<_, Sums> = BTreeMap::new();
        let (dictionary, stacks) = (&index.part.dictionary, stacks(index, scope));
        for (stack, ns) in with_callers(dictionary, stacks.iter().map(|(&stack, &(_, ns))| (stack, ns))) {
            let (owner, callee, waits) = charge(dictionary, stack);
            let Row { name, location, .. } = function_row(dictionary, owner);
            let sum = sums.entry((name, location)).or_default();
            // Which routine called a library is known only from the samples that have their stack.
            let (count, counted_ns) = stacks[&stack];
            let sample_ns = if callee.is_some() { ns } else { counted_ns } / count;
            (sum.ns, sum.variance, sum.waits) = (sum.ns + ns, sum.variance + ns * sample_ns, waits);
            if let Some(callee) = callee {
                let title = function_row(dictionary, callee).title(Table::Functions);
                *sum.callees.entry(libraries::without_version(&title).to_owned()).or_default() += ns;
            }
        }
        Routines(sums)
    }

    pub fn absorb(&mut self, other: Routines) {
        for (key, more) in other.0 {
            let sum = self.0.entry(key).or_default();
            (sum.ns, sum.variance, sum.waits) = (sum.ns + more.ns, sum.variance + more.variance, more.waits);
            more.callees.into_iter().for_each(|(callee, ns)| *sum.callees.entry(callee).or_default() += ns);
        }
    }
}

/// For one of `divisor` steps or ranks, most time first.
pub(super) fn routines(Routines(sums): Routines, divisor: usize) -> Vec<SampledRoutine> {
    let share = 1.0 / divisor.max(1) as f64;
    let routine = |((name, module), sums): ((String, Option<String>), Sums)| {
        let mut callees: Vec<(String, f64)> = sums.callees.into_iter().map(|(name, ns)| (name, ns * share)).collect();
        callees.sort_by(|a, b| b.1.total_cmp(&a.1));
        callees.truncate(MAX_CALLEES);
        SampledRoutine {
            name,
            module,
            ns: sums.ns * share,
            error_ns: sums.variance.sqrt() * share,
            callees,
            waits: sums.waits,
        }
    };
    let mut routines: Vec<SampledRoutine> = sums.into_iter().map(routine).collect();
    routines.sort_by(|a, b| b.ns.total_cmp(&a.ns));
    routines.truncate(MAX_ROUTINES);
    routines
}

/// The count and the time of each stack.
fn stacks(index: &PartIndex<'_>, scope: Scope<'_>) -> FxHashMap<FrameId, (f64, f64)> {
    let (mut filter, mut stacks) = (scope.filter_or_all(index), FxHashMap::<FrameId, (f64, f64)>::default());
    for span in index.part.tracks_of(TrackKind::Samples).flat_map(|track| track.spans.iter()) {
        if let (Detail::Sample { stack }, Some(_)) =
            (index.part.dictionary.detail(span.label), filter.step_of(span.window()))
        {
            let (count, ns) = stacks.entry(stack).or_default();
            (*count, *ns) = (*count + 1.0, *ns + span.duration_ns() as f64);
        }
    }
    stacks
}

pub(super) fn waits(dictionary: &Dictionary, stack: FrameId) -> bool {
    charge(dictionary, stack).2
}

/// The frame that a sample counts for, the library function that this called, and whether the sample is a wait.
///
/// A wait keeps its own row, or a routine would seem slower whenever another rank is.
fn charge(dictionary: &Dictionary, stack: FrameId) -> (Frame, Option<Frame>, bool) {
    let library = |frame: Frame| libraries::kind(dictionary.string(frame.module?));
    let mut entered: Option<Frame> = None;
    for frame in dictionary.stack(stack).take(MAX_STACK_DEPTH) {
        match (library(frame), entered) {
            (Some(_), _) => entered = Some(frame),
            (None, Some(call)) if library(call) == Some(Library::Waits) => return (call, None, true),
            (None, callee) => return (frame, callee, false),
        }
    }
    // Nothing of the user's is on the stack, as in a runtime's own threads.
    let running = dictionary.frames[stack.index()];
    (running, None, dictionary.stack(stack).take(MAX_STACK_DEPTH).any(|frame| library(frame) == Some(Library::Waits)))
}
