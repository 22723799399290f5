use std::process::ExitCode;

use pmuscope_collect::CollectArgs;
use pmuscope_collect::command::EXIT_STATUS;
use pmuscope_dataset::RunFolder;

const DEFAULT_OUT: &str = "pmuscope-run";
const EXAMPLES: &str = "\
Examples:
  pmuscope run                               every core PMU, into ./pmuscope-run
  pmuscope run --events 0x00-0xff --out m1   some IDs, into ./m1
  pmuscope run --source valgrind             simulated counters
  pmuscope run --time-limit 8h --out night   repeat it until it exits with 0";

/// Collect, analyze and write the report
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{EXIT_STATUS}"))]
pub(crate) struct Args {
    #[command(flatten)]
    collect: CollectArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut options = args.collect.resolve()?;
    let out = options.out.get_or_insert_with(|| DEFAULT_OUT.into()).clone();
    pmuscope_collect::collect(&options)?;
    if !options.dry_run {
        super::analyze::report_on(&RunFolder::open(&out)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
