//! `pmuscope-collect`: the commands that measure, as a small binary for boards, guests and simulators.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use pmuscope_collect::{command, counters, doctor, report_failure, serve_if_worker};

const EXAMPLES: &str = "\
Examples:
  pmuscope-collect doctor
  pmuscope-collect collect --out run    then `pmuscope analyze run`, on any machine";

/// Counts CPU performance-counter events for pmuscope to analyse.
#[derive(Parser)]
#[command(name = "pmuscope-collect", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Collect(Box<command::Args>),
    Doctor(doctor::Args),
    Counters(counters::Args),
}

fn main() -> ExitCode {
    if let Some(status) = serve_if_worker() {
        return status;
    }
    let outcome = match Cli::parse().command {
        Command::Collect(args) => command::run(*args),
        Command::Doctor(args) => doctor::run(args),
        Command::Counters(args) => counters::run(args),
    };
    outcome.unwrap_or_else(|error| report_failure(&error))
}
