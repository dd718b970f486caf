//! The command line: a module for each command.

mod action;
mod bisect;
mod candidate;
mod check;
mod common;
mod completions;
mod convert;
mod diff;
mod export;
mod measure;
mod merge;
mod prune;
mod publish;
mod report;
mod scaling;
mod serve;
mod stats;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{allocator, output};

const AFTER_HELP: &str = "Examples:
  warplens report run.nsys-rep --open
  warplens stats rocprof-output/ --table kernels
  warplens convert rank*.sqlite -o run.wlp
  warplens diff run.wlp --baseline main.wlp --fail-above 5

An input is a trace, a folder or a .wlp file, plain or gzipped. Several inputs are the ranks of one run.

Exit status: 0 done, 1 the gate failed or a budget is broken, 2 bad input or usage, 3 a gate or a budget cannot tell.";

#[derive(Parser)]
#[command(name = "warplens", version, about, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Args),
    Convert(convert::Args),
    Stats(stats::Args),
    Diff(diff::Args),
    Check(check::Args),
    Measure(measure::Args),
    Bisect(bisect::Args),
    Scaling(scaling::Args),
    Merge(merge::Args),
    Publish(publish::Args),
    Prune(prune::Args),
    Serve(serve::Args),
    Export(export::Args),
    Action(action::Args),
    Completions(completions::Args),
}

/// Runs the command that the program's arguments name.
pub fn main() -> ExitCode {
    allocator::return_large_blocks();
    let outcome = match Cli::parse().command {
        Command::Report(args) => args.run(),
        Command::Convert(args) => args.run(),
        Command::Stats(args) => args.run(),
        Command::Diff(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Measure(args) => args.run(),
        Command::Bisect(args) => args.run(),
        Command::Scaling(args) => args.run(),
        Command::Merge(args) => args.run(),
        Command::Publish(args) => args.run(),
        Command::Prune(args) => args.run(),
        Command::Serve(args) => args.run(),
        Command::Export(args) => args.run(),
        Command::Action(args) => args.run(),
        Command::Completions(args) => args.run(),
    };
    outcome.unwrap_or_else(|error| {
        output::warn(format!("{error:#}"));
        ExitCode::from(2)
    })
}
