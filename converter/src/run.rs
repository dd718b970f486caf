//! One run of a program, from whatever inputs the user gave.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use warplens_analysis::{Options, Rules, Summary};
use warplens_profile::{Diagnostics, Profile};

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
}

impl Run {
    /// Reads traces, folders and `.wlp` files as the ranks of one run.
    pub fn load(_inputs: &[PathBuf], _settings: &Settings) -> Result<Run> {
        todo!()
    }

    /// Takes a `.wlp` file that is already in memory.
    pub fn from_wlp(_bytes: Vec<u8>, _settings: &Settings) -> Result<Run> {
        todo!()
    }

    /// The run as a `.wlp` file.
    pub fn wlp(&self) -> Result<Cow<'_, [u8]>> {
        todo!()
    }

    /// Every event. It fails for a `.wlp` file that does not keep them all.
    pub fn profile(&self) -> Result<Cow<'_, Profile>> {
        todo!()
    }
}
