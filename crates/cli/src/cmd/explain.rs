use std::path::PathBuf;
use std::process::ExitCode;

use pmuscope_dataset::RunFolder;

use crate::console::print;

const EXAMPLES: &str = "\
Examples:
  pmuscope explain pmuscope-run                  Every active event, one line each
  pmuscope explain pmuscope-run 0xbf             What 0xbf counts, and why to believe it
  pmuscope explain pmuscope-run cpu_atom/0xc4    The same, on one of several PMUs
  pmuscope explain pmuscope-run l2_load_misses   The line to paste, and the arithmetic
  pmuscope explain pmuscope-run cache            Every cache behaviour and event; also tlb, \"l2 miss\"";

/// Show the evidence for an event, or what to type to measure a behaviour
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A run folder, from `collect`, `import` or `merge`
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// An event (0xbf, 191, a name, or as perf spells it), a behaviour, or loose words
    #[arg(value_name = "EVENT|BEHAVIOUR")]
    query: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = RunFolder::open(&args.dir)?;
    let findings = crate::findings::analyze(&folder)?;
    let report = crate::report_folder::report(&folder, &findings)?;
    let query = args.query.join(" ");
    print(&if args.query.is_empty() { report.list() } else { report.explain(&query)? })?;
    Ok(ExitCode::SUCCESS)
}
