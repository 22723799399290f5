use std::path::PathBuf;
use std::process::ExitCode;

use pmuscope_collect::counted;
use pmuscope_dataset::{RunFolder, Versions};

use crate::console::{print, remark};

const EXAMPLES: &str = "\
Examples:
  pmuscope merge shards/* --out whole       join the folders of `collect --shard I/N`
  pmuscope merge whole late --out complete  add a shard that was missing

Parts from another machine, or with other stated sizes, settings or workloads, are refused. With gaps
the result is written and marked partial, and the exit status is 1; the collect command without
--shard fills them in.";

/// Join the shards of a sweep into one run folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The run folders to join
    #[arg(value_name = "DIR", required = true)]
    parts: Vec<PathBuf>,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Exit with status 0 even if there are gaps
    #[arg(long, overrides_with = "require_complete")]
    allow_gaps: bool,
    /// Exit with status 1 if there are gaps, after writing what there is [default]
    #[arg(long)]
    require_complete: bool,
    /// Join parts that were measured under different kernels or microcode
    #[arg(long)]
    mixed_versions: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let parts =
        args.parts.iter().map(|part| RunFolder::open(part)).collect::<Result<Vec<_>, _>>()?;
    let mut status = ExitCode::SUCCESS;
    let versions = if args.mixed_versions { Versions::Mixed } else { Versions::Same };
    for merged in RunFolder::merge(&parts, &args.out, versions)? {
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
            let label = if args.allow_gaps { "warning" } else { "error" };
            remark(format_args!("{label}: {} has gaps, and is marked partial", merged.pmu));
            status = ExitCode::from(u8::from(!args.allow_gaps));
        }
    }
    Ok(status)
}
