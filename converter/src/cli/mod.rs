//! The command line: a module for each command.

mod action;
mod common;
mod convert;
mod diff;
mod export;
mod merge;
mod prune;
mod publish;
mod report;
mod serve;
mod stats;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "warplens", version, about)]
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
    Merge(merge::Args),
    Publish(publish::Args),
    Prune(prune::Args),
    Serve(serve::Args),
    Export(export::Args),
    Action(action::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Report(args) => args.run(),
        Command::Convert(args) => args.run(),
        Command::Stats(args) => args.run(),
        Command::Diff(args) => args.run(),
        Command::Merge(args) => args.run(),
        Command::Publish(args) => args.run(),
        Command::Prune(args) => args.run(),
        Command::Serve(args) => args.run(),
        Command::Export(args) => args.run(),
        Command::Action(args) => args.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("warplens: {error:#}");
        ExitCode::from(2)
    })
}
