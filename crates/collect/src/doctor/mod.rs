//! The `doctor` command.

mod text;

use std::process::ExitCode;

use pmuscope_pmu::{Diagnosis, Host};

use crate::output::print_as;

/// Says what this machine can count, and how to fix what it cannot
///
/// It decides by opening and running events, and changes no setting. It succeeds whatever it finds.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pmuscope doctor
  pmuscope doctor --json | jq -r '.problems[].fix'")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Runs the command.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    print_as(args.json, &Diagnosis::of_every_pmu(&Host), text::write)
}
