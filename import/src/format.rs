use std::collections::BTreeMap;

use anyhow::Result;
use warplens_profile::{Annex, Profile};

use super::Input;

/// What the list in [`super::FORMATS`] needs to know about a format.
pub struct Format {
    /// As messages call it.
    pub name: &'static str,
    /// Words that the profiler adds to a file name. Files whose names differ only by these describe one process.
    pub name_words: &'static [&'static str],
    /// Looks at the content. Once this says yes, every fault in the file is an error of this format.
    pub recognise: fn(&Input) -> Result<bool>,
    pub reader: Reader,
}

pub enum Reader {
    /// A file is a whole trace. The caller puts its path before any error.
    File(fn(&Input) -> Result<Recording>),
    /// The files of one process are read together. Errors name the file themselves.
    Files(fn(&[Input]) -> Result<Recording>),
    /// Like `Files`, for sums without timestamps. They would count a timeline's events again, so they yield to any.
    Totals(fn(&[Input]) -> Result<Recording>),
}

/// What a reader finds.
#[derive(Default)]
pub struct Recording {
    pub profile: Profile,
    /// By process id.
    pub annexes: BTreeMap<u64, Annex>,
}

impl From<Profile> for Recording {
    fn from(profile: Profile) -> Recording {
        Recording { profile, annexes: BTreeMap::new() }
    }
}

impl Recording {
    pub fn absorb(&mut self, other: Recording) {
        self.profile.parts.extend(other.profile.parts);
        self.profile.diagnostics.absorb(&other.profile.diagnostics);
        self.annexes.extend(other.annexes);
    }
}
