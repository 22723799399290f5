//! The `collect` command, which both binaries offer.

use std::process::ExitCode;

use crate::CollectArgs;

const EXAMPLES: &str = "\
Examples:
  pmuscope collect --out run                                 every core PMU
  pmuscope collect --pmu cpu --events event=0x24,umask=0-0xff --out run
  pmuscope collect --source valgrind --out run               simulated counters
  pmuscope collect --workload mine.so --out run              with your own code too
  pmuscope collect --config night.toml --dry-run             the plan and an estimate
  pmuscope collect --shard 3/8 --time-limit 8h --out part3   repeat it until it exits with 0";
/// Ends the help of every command that collects.
pub const EXIT_STATUS: &str = "Exit status: 0 done, 1 failed, 2 bad usage, 75 stopped early (repeat the command to carry on).";

/// Count event IDs over the workloads, into a run folder
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{EXIT_STATUS}"))]
pub struct Args {
    #[command(flatten)]
    collect: CollectArgs,
}

/// Runs the command.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    crate::collect(&args.collect.resolve()?)?;
    Ok(ExitCode::SUCCESS)
}
