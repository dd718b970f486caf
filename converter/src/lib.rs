//! Reads GPU traces, and writes reports, comparisons and sites.

pub mod cli;
mod config;
mod diff;
mod export;
mod github;
mod import;
mod output;
mod progress;
mod ranks;
mod report;
mod run;
mod serve;
mod site;
mod text;

pub use run::{Run, Settings};
