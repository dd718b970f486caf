use crate::*; use warplens_profile::*;
#[derive(Clone, Debug, Default)]
pub struct Options { pub step: Option<String>, pub exact_names: bool }
#[derive(Debug, thiserror::Error)]
#[error("no such step")]
pub struct UnknownStep;
pub fn summarize(_: &Profile, _: &Options) -> Result<Summary, UnknownStep> { unimplemented!() }
/// The tables of the events that start inside `window` (run clock). `profile` needs only the chunks that touch it.
pub fn tables_within(_: &Profile, _window: Window) -> Tables { unimplemented!() }
