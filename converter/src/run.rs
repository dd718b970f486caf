//! One run of a program, from whatever inputs the user gave.

mod counters;
mod events;
mod join;
mod wlp_file;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use warplens_analysis::{Analysis, Comparison, Facts, Metric, Options, Rules, StepSource, Summary, judge};
use warplens_profile::wlp::{self, Timeline};
use warplens_profile::{Diagnostics, Profile};

pub(crate) use self::events::Compress;
use self::events::{Events, Held};
use self::join::join;
use self::wlp_file::WlpFile;
use crate::source::Checkout;
use crate::{output, ranks};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub analysis: Options,
    pub rules: Rules,
    /// The `nsys` that exports `.nsys-rep` files, if not the one on `PATH`.
    pub nsys: Option<PathBuf>,
}

pub struct Run {
    pub summary: Summary,
    pub diagnostics: Diagnostics,
    pub(crate) facts: Facts,
    events: Where,
    /// Its facts have changed since they were read from a file.
    is_amended: bool,
}

enum Where {
    /// The one that the summary came from.
    InFile(WlpFile),
    InMemory(Events),
}

impl Run {
    /// Reads traces, folders and `.wlp` files as the ranks of one run, and tells the user its diagnostics.
    ///
    /// `%r` in a path stands for the rank that a launcher gave this process.
    pub fn load(inputs: &[PathBuf], settings: &Settings) -> Result<Run> {
        Run::load_as(ranks::rank_for_any(inputs)?, inputs, settings, Compress::WhenAsked)
    }

    /// Like [`Run::load`], where `launcher_rank` is the rank of a lone process that does not know its own.
    pub(crate) fn load_as(
        launcher_rank: Option<u32>,
        inputs: &[PathBuf],
        settings: &Settings,
        compress: Compress,
    ) -> Result<Run> {
        let (wlp_paths, others) = sort_inputs(inputs)?;
        let counters::Sorted { traces: trace_paths, with_counters, only_counters } = counters::sort(others);
        let opened: Vec<Result<WlpFile>> = wlp_paths.par_iter().map(|path| WlpFile::open(path)).collect();
        let mut files = opened.into_iter().collect::<Result<Vec<_>>>()?;
        let has_trace = only_counters.is_empty() || !files.is_empty() || !trace_paths.is_empty();
        let mut run = if !has_trace {
            Run::of_counters(&only_counters, settings)?
        } else if files.len() == 1 && trace_paths.is_empty() {
            Run::from_file(files.remove(0), settings)?
        } else {
            let stored = files.first().and_then(|file| file.analysis().ok());
            let (parts, diagnostics) = join(&trace_paths, &files, settings.nsys.as_deref(), launcher_rank)?;
            Run::analyse(parts, diagnostics, &with_stored(settings, stored.as_ref()), compress)?.keeping(stored)
        };
        if has_trace {
            // Counters that merely lie beside a trace must not keep it from being read.
            run.add_counters(&with_counters)
                .unwrap_or_else(|error| output::warn(format!("passed over the counters in {error:#}")));
            run.add_counters(&only_counters)?;
        }
        run.diagnostics.iter().for_each(output::warn_once);
        run.facts.lost_launches().into_iter().for_each(output::warn_once);
        Ok(run)
    }

    /// Takes a `.wlp` file that is already in memory.
    pub fn from_wlp(bytes: Vec<u8>, settings: &Settings) -> Result<Run> {
        Run::from_file(WlpFile::in_memory(bytes)?, settings)
    }

    /// The run as a `.wlp` file.
    pub fn wlp(&self) -> Result<Cow<'_, [u8]>> {
        let figures = || self.facts.to_figures(&self.summary);
        match &self.events {
            Where::InFile(file) if self.is_amended => Ok(file.with_figures(&figures(), &self.diagnostics)?.into()),
            Where::InFile(file) => file.bytes(),
            Where::InMemory(events) => {
                Ok(wlp::assemble(Timeline::Whole(&events.encoded()), &self.diagnostics, &figures()).into())
            }
        }
    }

    /// Writes [`Run::wlp`] without making a copy of the events.
    pub(crate) fn write_wlp(&self, path: &Path) -> Result<()> {
        let Where::InMemory(events) = &self.events else { return output::write(path, &self.wlp()?) };
        let (parts, figures) = (events.encoded(), self.facts.to_figures(&self.summary));
        let pieces = wlp::pieces(Timeline::Whole(&parts), &self.diagnostics, &figures);
        output::write_with(path, |file| Ok(pieces.iter().try_for_each(|piece| file.write_all(piece))?))
    }

    /// They replace those of the same names.
    pub(crate) fn add_metrics(&mut self, metrics: &[Metric]) {
        self.facts.metrics.retain(|stored| metrics.iter().all(|new| new.name != stored.name));
        self.facts.metrics.extend(Metric::merged(metrics));
        self.is_amended |= !metrics.is_empty();
    }

    /// Finds its rows in `checkout`. If none is there, the places that it was stored with stay.
    pub(crate) fn locate(&mut self, checkout: &Checkout) {
        let sources = checkout.locate(&self.summary);
        if !sources.rows.is_empty() {
            (self.facts.sources, self.is_amended) = (sources, true);
        }
    }

    /// Takes over what the user had added to a file whose events it was made from.
    fn keeping(mut self, stored: Option<Analysis>) -> Run {
        if let Some(Analysis { facts, .. }) = stored {
            (self.facts.metrics, self.facts.sources) = (facts.metrics, facts.sources);
            facts.counters.iter().for_each(|counters| self.set_counters(counters.to_run()));
        }
        self
    }

    /// Frees the events, where only the tables are needed.
    pub(crate) fn without_events(self) -> Run {
        Run { events: Where::InMemory(Events::Encoded(Vec::new())), ..self }
    }

    /// Every event. It fails for a `.wlp` file that does not keep them all.
    pub fn profile(&self) -> Result<Cow<'_, Profile>> {
        match &self.events {
            Where::InFile(file) => Ok(Cow::Owned(file.profile()?)),
            Where::InMemory(events) => events.profile(&self.diagnostics),
        }
    }

    /// Compares with earlier runs, the most recent first, and gives the result in sentences.
    ///
    /// # Panics
    ///
    /// If there is no baseline.
    pub fn compare<'a>(&self, baselines: impl IntoIterator<Item = &'a Run>, rules: &Rules) -> Comparison {
        Comparison::from(&judge(&self.analysis(), &baselines.into_iter().map(Run::analysis).collect::<Vec<_>>(), rules))
    }

    /// All that is known of it without its events.
    pub fn analysis(&self) -> Analysis {
        Analysis::new(self.summary.clone(), self.facts.clone(), self.diagnostics.clone())
    }

    fn new(analysis: Analysis, events: Where) -> Run {
        Run {
            summary: analysis.summary,
            diagnostics: analysis.diagnostics,
            facts: analysis.facts,
            events,
            is_amended: false,
        }
    }

    fn from_file(file: WlpFile, settings: &Settings) -> Result<Run> {
        let stored = file.analysis();
        let shortcoming = stored.as_ref().ok().and_then(|stored| shortcoming(stored, &settings.analysis));
        if (stored.is_err() || shortcoming.is_some()) && file.has_all_events() {
            let (settings, parts) = (with_stored(settings, stored.as_ref().ok()), join::parts_of(&file)?);
            return Ok(Run::analyse(parts, file.head.diagnostics, &settings, Compress::WhenAsked)?.keeping(stored.ok()));
        }
        let mut stored = stored?;
        if let Some(shortcoming) = shortcoming {
            let note = format!("the tables {shortcoming}, and the .wlp file lacks the events to make them again");
            stored.diagnostics.note(&note);
        }
        Ok(Run::new(stored, Where::InFile(file)))
    }

    fn analyse(parts: Vec<Held>, diagnostics: Diagnostics, settings: &Settings, compress: Compress) -> Result<Run> {
        let (events, mut analysis) = Events::analyse(parts, diagnostics, &settings.analysis, compress)?;
        analysis.facts.rules = Some(settings.rules.clone()).filter(|rules| *rules != Rules::default());
        Ok(Run::new(analysis, Where::InMemory(events)))
    }
}

/// The `.wlp` files among and inside `inputs`, each once, and the other inputs.
pub fn sort_inputs(inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut wlp_paths, mut others, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for input in inputs {
        let input = ranks::expand(input)?;
        match wlp_file::find(&input) {
            found if found.is_empty() => others.push(input),
            found => wlp_paths.extend(found.into_iter().filter(|path| seen.insert(path.canonicalize().ok()))),
        }
    }
    Ok((wlp_paths, others))
}

/// How stored tables differ from those that `options` ask for.
fn shortcoming(stored: &Analysis, options: &Options) -> Option<&'static str> {
    let found_step = stored.summary.steps.as_ref().filter(|steps| steps.source == StepSource::Range);
    let is_stored_step = |step: &String| {
        stored.summary.requested_step.as_ref() == Some(step) || found_step.is_some_and(|steps| steps.name == *step)
    };
    if !stored.facts.is_current() {
        Some("were made by another version of warplens")
    } else if !options.step.as_ref().is_none_or(is_stored_step) {
        Some("were made for another step")
    } else {
        options.exact_names.then_some("fold names that differ by a counter")
    }
}

/// A step or thresholds that were set when converting hold until others are set.
fn with_stored(settings: &Settings, stored: Option<&Analysis>) -> Settings {
    let step = settings.analysis.step.clone().or_else(|| stored?.summary.requested_step.clone());
    let rules = stored.map_or(&settings.rules, |stored| stored.facts.rules_or(&settings.rules)).clone();
    Settings { analysis: Options { step, ..settings.analysis.clone() }, rules, ..settings.clone() }
}
