//! Counter results as part of a run, or as all of it.

use std::path::PathBuf;

use anyhow::Result;
use warplens_import::counters::{self, Content};
use warplens_present::words;
use warplens_profile::{Device, Diagnostics, LazyPart, Rank, RankSource};

use super::{Run, Settings};
use crate::run::Compress;
use crate::{host, output};

/// A run's inputs by what they hold. One with both a trace and counters is in the first two lists.
#[derive(Default)]
pub struct Sorted {
    pub traces: Vec<PathBuf>,
    pub with_counters: Vec<PathBuf>,
    pub only_counters: Vec<PathBuf>,
}

pub fn sort(inputs: Vec<PathBuf>) -> Sorted {
    let (host, mut sorted) = (host::with_nsys(None), Sorted::default());
    match counters::content_of(&inputs, &host) {
        Content::NoCounters => sorted.traces = inputs,
        Content::CountersAlone => sorted.only_counters = inputs,
        Content::CountersAndTrace => {
            for input in inputs {
                match counters::content_of(std::slice::from_ref(&input), &host) {
                    Content::NoCounters => sorted.traces.push(input),
                    Content::CountersAlone => sorted.only_counters.push(input),
                    Content::CountersAndTrace => {
                        sorted.with_counters.push(input.clone());
                        sorted.traces.push(input);
                    }
                }
            }
        }
    }
    sorted
}

impl Run {
    /// Without a trace, the kernels' times are those that the counters were taken with.
    pub(super) fn of_counters(paths: &[PathBuf], settings: &Settings) -> Result<Run> {
        let (counters, diagnostics) = counters::read(paths, &host::with_nsys(None))?;
        let mut part = counters.to_part();
        part.process.rank = Some(Rank { number: 0, source: RankSource::Order });
        part.process.devices = vec![Device { model: counters.gpu_model.clone(), ..Device::default() }];
        let mut run = Run::analyse(vec![LazyPart::Decoded(part)], diagnostics, None, settings, Compress::WhenAsked)?;
        run.summary.set_counters(counters);
        Ok(run)
    }

    /// They replace any that it had.
    pub(crate) fn add_counters(&mut self, paths: &[PathBuf]) -> Result<()> {
        if !paths.is_empty() {
            let (counters, own) = counters::read(paths, &host::with_nsys(None))?;
            // What they lack is no loss of the trace's.
            let mut notes = Diagnostics::default();
            own.iter().for_each(|note| notes.note(&format!("in the counter results, {}", note.message)));
            notes.iter().for_each(output::warn_once);
            self.summary.diagnostics.absorb(&notes);
            self.amend().set_counters(counters);
            self.summary.counters.iter().filter_map(words::tables::misfit).for_each(output::warn_once);
        }
        Ok(())
    }
}
