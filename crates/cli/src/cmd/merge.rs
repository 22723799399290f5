use std::path::PathBuf;
use std::process::ExitCode;

use pmuscope_collect::counted;
use pmuscope_dataset::RunFolder;

use crate::console::{print, remark};

const EXAMPLES: &str = "\
Examples:
  pmuscope merge shards/* --out whole       join the folders of `collect --shard I/N`
  pmuscope merge whole late --out complete  add a shard that was missing

Parts from another CPU model, or with other settings or workloads, are refused. With gaps the
result is marked partial; the collect command without --shard fills them in.";

/// Join the shards of a sweep into one run folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The run folders to join
    #[arg(value_name = "DIR", required = true)]
    parts: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Exit with status 1 if there are gaps, after writing what there is
    #[arg(long)]
    require_complete: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let parts =
        args.parts.iter().map(|part| RunFolder::open(part)).collect::<Result<Vec<_>, _>>()?;
    let mut status = ExitCode::SUCCESS;
    for merged in RunFolder::merge(&parts, &args.out)? {
        let (events, folders) =
            (counted(merged.events, "events"), counted(merged.parts, "folders"));
        let mut text = format!("{}: {events} from {folders}", merged.pmu);
        if merged.duplicates > 0 {
            text += &format!("; {} were in more than one, and are kept once", merged.duplicates);
        }
        for gap in &merged.gaps {
            text += &format!("\n  gap: {gap}");
        }
        print(&format!("{text}\n"))?;
        if !merged.gaps.is_empty() {
            let label = if args.require_complete { "error" } else { "warning" };
            remark(format_args!("{label}: {} has gaps, and is marked partial", merged.pmu));
            status = ExitCode::from(u8::from(args.require_complete));
        }
    }
    Ok(status)
}
