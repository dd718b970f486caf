//! Makes a run of whatever inputs the user gave.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use warplens_analysis::{Options, Rules, StepSource, Summary, analyse};
use warplens_present::words;
use warplens_profile::{Diagnostics, LazyPart};
use warplens_verdict::{Role, lost_launches};

use super::wlp_file::{self, WlpFile};
use super::{Events, Run, builds, counters, parts};
use crate::progress::Task;
use crate::{launcher, output};

/// Compressing during the analysis takes more memory, which is what a larger trace is short of.
const MAX_EVENTS_TO_COMPRESS_EARLY: u64 = 30_000_000;
const DEFAULT_LIMIT_PERCENT: f64 = 5.0;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub analysis: Options,
    pub rules: Option<Rules>,
    /// The gate, in percent.
    pub fail_above: Option<f64>,
    /// Whether the problem grows with the number of ranks, if the user said so.
    pub is_weak: Option<bool>,
    /// The `nsys` that exports `.nsys-rep` files, if not the one on `PATH`.
    pub nsys: Option<PathBuf>,
}

impl Settings {
    pub(crate) fn are_met_by(&self, stored: &Summary) -> bool {
        shortcoming(stored, self).is_none()
    }

    /// The growth that recordings in turns are held to, as a fraction. They need one even without a gate.
    pub fn limit(&self) -> f64 {
        self.fail_above.unwrap_or(DEFAULT_LIMIT_PERCENT) / 100.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Compress {
    WhenAsked,
    /// During the analysis, which leaves some cores idle.
    Early,
}

impl Run {
    /// Reads traces, folders and `.wlp` files as the ranks of one run, and tells the user its diagnostics.
    ///
    /// `%r` in a path stands for the rank that a launcher gave this process.
    pub fn load(inputs: &[PathBuf], settings: &Settings) -> Result<Run> {
        Run::load_as(launcher::rank_for_any(inputs)?, inputs, settings, Compress::WhenAsked)
    }

    /// Like [`Run::load`], where `launcher_rank` is the rank of a lone process that does not know its own.
    pub(crate) fn load_as(
        launcher_rank: Option<u32>,
        inputs: &[PathBuf],
        settings: &Settings,
        compress: Compress,
    ) -> Result<Run> {
        let (wlp_paths, others) = sort_inputs(inputs)?;
        let (build_logs, others) = builds::sort(others);
        let counters::Sorted { traces: trace_paths, with_counters, only_counters } = counters::sort(others);
        let opened: Vec<Result<WlpFile>> = wlp_paths.par_iter().map(|path| WlpFile::open(path)).collect();
        let mut files = opened.into_iter().collect::<Result<Vec<_>>>()?;
        let has_trace =
            only_counters.is_empty() && build_logs.is_empty() || !files.is_empty() || !trace_paths.is_empty();
        let mut run = if !has_trace && only_counters.is_empty() {
            Run::analyse(Vec::new(), Diagnostics::default(), None, settings, Compress::WhenAsked)?
        } else if !has_trace {
            Run::of_counters(&only_counters, settings)?
        } else if files.len() == 1 && trace_paths.is_empty() {
            Run::from_file(files.remove(0), settings)?
        } else {
            let stored = files.first().and_then(|file| file.summary().ok());
            let traces = parts::read(&trace_paths, &files, settings.nsys.as_deref())?;
            let (parts, diagnostics) = warplens_import::join(traces, launcher_rank)?;
            Run::analyse(parts::all_or_none_at_hand(parts), diagnostics, stored, settings, compress)?
        };
        if has_trace {
            // Counters that merely lie beside a trace must not keep it from being read.
            run.add_counters(&with_counters)
                .unwrap_or_else(|error| output::warn(format!("passed over the counters in {error:#}")));
            run.add_counters(&only_counters)?;
        }
        run.add_build_logs(&build_logs)?;
        tell_faults(&run.summary);
        Ok(run)
    }

    /// Takes a `.wlp` file that is already in memory.
    pub fn from_wlp(bytes: Vec<u8>, settings: &Settings) -> Result<Run> {
        Run::from_file(WlpFile::in_memory(bytes)?, settings)
    }

    /// The stored summary serves, unless it is not the one that was asked for and the events can make that.
    fn from_file(file: WlpFile, settings: &Settings) -> Result<Run> {
        let stored = file.summary();
        let shortcoming = stored.as_ref().ok().and_then(|stored| shortcoming(stored, settings));
        if (stored.is_err() || shortcoming.is_some()) && file.has_all_events() {
            let parts = parts::of_file(&file)?;
            return Run::analyse(parts, file.head.diagnostics, stored.ok(), settings, Compress::WhenAsked);
        }
        let mut summary = stored?;
        if let Some(shortcoming) = shortcoming {
            let note = format!("the tables {shortcoming}, and the .wlp file lacks the events to make them again");
            summary.diagnostics.note(&note);
        }
        Ok(Run { summary, published: None, events: Events::InFile { file, is_amended: false } })
    }

    /// What the user had set in, or added to, the `stored` summary of the same events holds until it is set anew.
    pub(super) fn analyse(
        parts: Vec<LazyPart>,
        diagnostics: Diagnostics,
        stored: Option<Summary>,
        settings: &Settings,
        compress: Compress,
    ) -> Result<Run> {
        let _task = Task::open_ended("analysing");
        let stored = stored.unwrap_or_default();
        let build = stored.build();
        let Summary { requested_step, communication, rules, metrics, context, sources, counters, .. } = stored;
        let mut options = settings.analysis.clone();
        options.step = options.step.or(requested_step);
        // The user's file has the last word, also where it names none.
        if settings.rules.is_none() {
            options.communication = communication;
        }
        let is_early = compress == Compress::Early
            && parts.iter().map(LazyPart::event_count).sum::<u64>() <= MAX_EVENTS_TO_COMPRESS_EARLY;
        let encode = || {
            is_early.then(|| parts.par_iter().map(|part| LazyPart::Encoded(Cow::into_owned(part.encode()))).collect())
        };
        let (summary, encoded) = rayon::join(|| analyse(&parts, &options), encode);

        let rules = settings.rules.clone().or(rules).filter(|rules| *rules != Rules::default());
        let mut summary = Summary { diagnostics, rules, metrics, context, sources, ..summary? };
        counters.iter().for_each(|counters| summary.set_counters(counters.to_run()));
        summary.set_build(build);
        Ok(Run { summary, published: None, events: Events::InMemory(encoded.unwrap_or(parts)) })
    }
}

/// The `.wlp` files among and inside `inputs`, each once, and the other inputs.
pub fn sort_inputs(inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut wlp_paths, mut others, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for input in inputs {
        let input = launcher::expand(input)?;
        match wlp_file::find(&input) {
            found if found.is_empty() => others.push(input),
            found => wlp_paths.extend(found.into_iter().filter(|path| seen.insert(path.canonicalize().ok()))),
        }
    }
    Ok((wlp_paths, others))
}

/// How stored tables differ from those that `settings` ask for.
fn shortcoming(stored: &Summary, settings: &Settings) -> Option<&'static str> {
    let options = &settings.analysis;
    let found_step = stored.steps().filter(|steps| steps.source == StepSource::Range);
    let is_stored_step = |step: &String| {
        stored.requested_step.as_ref() == Some(step) || found_step.is_some_and(|steps| steps.name == *step)
    };
    if !stored.is_current() {
        Some("were made by another version of warplens")
    } else if !options.step.as_ref().is_none_or(is_stored_step) {
        Some("were made for another step")
    } else if settings.rules.is_some() && options.communication != stored.communication {
        Some("take other kernels for communication")
    } else {
        options.exact_names.then_some("fold names that differ by a counter")
    }
}

pub fn tell_faults(summary: &Summary) {
    summary.diagnostics.iter().for_each(output::warn_once);
    lost_launches(summary, Role::Run).iter().map(words::caveats::caveat).for_each(output::warn_once);
}
