use std::path::PathBuf;
use std::process::ExitCode;

use pmuscope_dataset::RunFolder;

use crate::live_report::report_on;

const EXAMPLES: &str = "\
Examples:
  pmuscope analyze pmuscope-run        Write pmuscope-run/report/
  pmuscope analyze datasets/valgrind   Try a recording from the source tree; it needs no PMU";

/// Work out what each event in a run folder counts, and write DIR/report/
///
/// It needs no PMU, so a folder can be collected on one machine and analysed on another. A partial
/// folder can be analysed too. A comparison that `compare --mapping` made is brought up to date.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A run folder, from `collect`, `import` or `merge`
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    report_on(&RunFolder::open(&args.dir)?)?;
    Ok(ExitCode::SUCCESS)
}
