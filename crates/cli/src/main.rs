//! The `pmuscope` binary: arguments and messages only.

mod cmd;
mod console;
mod findings;
mod live_report;
mod report_folder;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Finds out what each CPU performance-counter event ID counts.
#[derive(Parser)]
#[command(name = "pmuscope", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(cmd::run::Args),
    Check(cmd::check::Args),
    Stat(cmd::stat::Args),
    Collect(cmd::collect::Args),
    Analyze(cmd::analyze::Args),
    Explain(cmd::explain::Args),
    Compare(cmd::compare::Args),
    Export(cmd::export::Args),
    Import(cmd::import::Args),
    Contrast(cmd::contrast::Args),
    Merge(cmd::merge::Args),
    Diff(cmd::diff::Args),
    Workloads(cmd::workloads::Args),
    Doctor(cmd::doctor::Args),
    Counters(cmd::counters::Args),
    Completions(cmd::completions::Args),
}

fn main() -> ExitCode {
    if let Some(status) = pmuscope_collect::serve_if_worker() {
        return status;
    }
    let outcome = match Cli::parse().command {
        Command::Run(args) => cmd::run::run(args),
        Command::Check(args) => cmd::check::run(args),
        Command::Stat(args) => cmd::stat::run(args),
        Command::Collect(args) => cmd::collect::run(args),
        Command::Analyze(args) => cmd::analyze::run(args),
        Command::Explain(args) => cmd::explain::run(args),
        Command::Compare(args) => cmd::compare::run(args),
        Command::Export(args) => cmd::export::run(args),
        Command::Import(args) => cmd::import::run(args),
        Command::Contrast(args) => cmd::contrast::run(args),
        Command::Merge(args) => cmd::merge::run(args),
        Command::Diff(args) => cmd::diff::run(args),
        Command::Workloads(args) => cmd::workloads::run(args),
        Command::Doctor(args) => cmd::doctor::run(args),
        Command::Counters(args) => cmd::counters::run(args),
        Command::Completions(args) => cmd::completions::run(args, Cli::command()),
    };
    outcome.unwrap_or_else(|error| pmuscope_collect::report_failure(&error))
}
