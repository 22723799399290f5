use std::process::ExitCode;

use pmuscope_collect::CollectArgs;
use pmuscope_collect::command::EXIT_STATUS;

use crate::live_report::collect_and_report;

const DEFAULT_OUT: &str = "pmuscope-run";
const EXAMPLES: &str = "\
Examples:
  pmuscope run                               every core PMU, into ./pmuscope-run
  pmuscope run --events 0x00-0xff --out m1   some IDs, into ./m1
  pmuscope run --source valgrind             simulated counters
  pmuscope run --time-limit 8h --out night   repeat it until it exits with 0";

/// Collect, analyze and write the report
///
/// The report is first written when the likeliest events are in, and is refreshed as the sweep goes
/// on. It is also written when a signal or the time limit stops the sweep.
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{EXIT_STATUS}"))]
pub(crate) struct Args {
    #[command(flatten)]
    collect: CollectArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut options = args.collect.resolve()?;
    let out = options.out.get_or_insert_with(|| DEFAULT_OUT.into()).clone();
    collect_and_report(&options, &out, None)?;
    Ok(ExitCode::SUCCESS)
}
