use anyhow::Result;
use warplens_profile::Profile;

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
    File(fn(&Input) -> Result<Profile>),
    /// The files of one process are read together. Errors name the file themselves.
    Files(fn(&[Input]) -> Result<Profile>),
    /// Like `Files`, for sums without timestamps. They would count a timeline's events again, so they yield to any.
    Totals(fn(&[Input]) -> Result<Profile>),
}
