//! One run of a program: its summary, and its events wherever they are.

mod builds;
mod counters;
mod load;
mod node_key;
mod parts;
mod wlp_file;

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use warplens_analysis::source::Sources;
use warplens_analysis::{Metric, Summary};
use warplens_profile::wlp::{self, EncodedPart, Timeline};
use warplens_profile::{LazyPart, Profile};
use warplens_site::Entry;

pub use self::load::Settings;
pub(crate) use self::load::{Compress, sort_inputs, tell_faults};
use self::wlp_file::WlpFile;
use crate::output;
use crate::progress::Task;
use crate::source::Checkout;

pub struct Run {
    pub summary: Summary,
    /// Set if it was read from a site.
    pub(crate) published: Option<Entry>,
    events: Events,
}

enum Events {
    /// `is_amended` says that the summary is no longer the one in the file.
    InFile {
        file: WlpFile,
        is_amended: bool,
    },
    InMemory(Vec<LazyPart>),
}

impl Run {
    /// The run as a `.wlp` file.
    pub fn wlp(&self) -> Result<Cow<'_, [u8]>> {
        let Run { summary, events, .. } = self;
        Ok(match events {
            Events::InFile { file, is_amended: false } => file.bytes()?,
            Events::InFile { file, .. } => file.with_summary(summary)?.into(),
            Events::InMemory(parts) => {
                wlp::assemble(Timeline::Whole(&encode(parts)), &summary.diagnostics, &summary.encode()).into()
            }
        })
    }

    /// Writes [`Run::wlp`] without making a copy of the events.
    pub(crate) fn write_wlp(&self, path: &Path) -> Result<()> {
        let Events::InMemory(parts) = &self.events else { return output::write(path, &self.wlp()?) };
        let parts = encode(parts);
        let pieces = wlp::pieces(Timeline::Whole(&parts), &self.summary.diagnostics, &self.summary.encode());
        output::write_with(path, |file| Ok(pieces.iter().try_for_each(|piece| file.write_all(piece))?))
    }

    /// Every event. It fails for a `.wlp` file that does not keep them all.
    pub fn profile(&self) -> Result<Profile> {
        let parts = match &self.events {
            Events::InFile { file, .. } => return file.profile(),
            Events::InMemory(parts) => parts.par_iter().map(|part| part.decode().map(Cow::into_owned)),
        };
        Ok(Profile { parts: parts.collect::<Result<_, _>>()?, diagnostics: self.summary.diagnostics.clone() })
    }

    /// Like [`Run::profile`], without a copy of the events.
    pub(crate) fn into_profile(self) -> Result<Profile> {
        let Events::InMemory(parts) = self.events else { return self.profile() };
        let parts = parts.into_par_iter().map(LazyPart::into_decoded).collect::<Result<_, _>>()?;
        Ok(Profile { parts, diagnostics: self.summary.diagnostics })
    }

    /// They replace those of the same names.
    pub(crate) fn add_metrics(&mut self, metrics: &[Metric]) {
        if !metrics.is_empty() {
            let own = &mut self.amend().metrics;
            own.retain(|stored| metrics.iter().all(|new| new.name != stored.name));
            own.extend(Metric::merged(metrics));
        }
    }

    /// It replaces that of the same names.
    pub(crate) fn add_context(&mut self, context: &[(String, String)]) {
        if !context.is_empty() {
            self.amend().context.extend(context.iter().cloned());
        }
    }

    pub(crate) fn forget_sources(&mut self) {
        if self.summary.sources != Sources::default() {
            self.amend().sources = Sources::default();
        }
    }

    /// Finds its rows in `checkout`. If none is there, the places that it was stored with stay.
    pub(crate) fn locate(&mut self, checkout: &Checkout) {
        let sources = checkout.locate(&self.summary);
        if !sources.rows.is_empty() {
            self.amend().sources = sources;
        }
    }

    pub(crate) fn published_as(self, entry: Entry) -> Run {
        Run { published: Some(entry), ..self }
    }

    /// Frees the events, where only the tables are needed.
    pub(crate) fn without_events(self) -> Run {
        Run { events: Events::InMemory(Vec::new()), ..self }
    }

    fn amend(&mut self) -> &mut Summary {
        if let Events::InFile { is_amended, .. } = &mut self.events {
            *is_amended = true;
        }
        &mut self.summary
    }
}

fn encode(parts: &[LazyPart]) -> Vec<Cow<'_, EncodedPart>> {
    let _task = Task::open_ended("compressing");
    parts.par_iter().map(LazyPart::encode).collect()
}
