//! Reads GPU traces, and writes reports, comparisons and sites.

mod allocator;
mod candidate;
pub mod cli;
mod config;
mod diff;
mod export;
mod git;
mod github;
mod host;
mod input;
mod launcher;
mod measure;
mod output;
mod progress;
mod report;
mod run;
mod serve;
mod site;
mod source;
mod stats;
mod temporary;
mod text;

pub use run::{Run, Settings};
