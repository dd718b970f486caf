//! What a command's inputs stand for: files on this machine, a published run, or a site.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::run::tell_faults;
use crate::site::Address;
pub use crate::site::Need;
use crate::{Run, Settings};

/// `need` says how much of a published run to fetch.
pub fn run(inputs: &[PathBuf], settings: &Settings, need: Need) -> Result<Run> {
    published(inputs, settings, need)?.map_or_else(|| Run::load(inputs, settings), Ok)
}

/// `None` if no input is a link.
pub fn published(inputs: &[PathBuf], settings: &Settings, need: Need) -> Result<Option<Run>> {
    let Some(address) = inputs.iter().find_map(|input| Address::of(input)) else { return Ok(None) };
    ensure!(inputs.len() == 1, "a link is a whole run, so give it alone");
    address.run(settings, need).inspect(|run| tell_faults(&run.summary)).map(Some)
}

/// Each of `inputs` is one earlier run, or a site with those that suit `candidate`.
pub fn baselines(inputs: &[PathBuf], candidate: &Run, settings: &Settings, need: Need) -> Result<Vec<Run>> {
    let mut baselines = Vec::new();
    for input in inputs.chunks(1) {
        match Address::of(&input[0]).filter(|address| !address.is_of_run()) {
            Some(site) => baselines.extend(site.baselines(candidate, settings, need)?),
            None if need == Need::Tables => baselines.push(run(input, settings, need)?.without_events()),
            None => baselines.push(run(input, settings, need)?),
        }
    }
    Ok(baselines)
}
