mod json;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use pmuscope_check::{Plan, Request, Sweep};
use pmuscope_collect::{CollectArgs, Error, collect};
use pmuscope_dataset::RunFolder;
use pmuscope_pmu::Host;

use crate::console::print;
use crate::findings::analyze_quietly;

const EXAMPLES: &str = "\
Examples:
  pmuscope check                                     perf's generic hardware and cache events
  pmuscope check L1-dcache-load-misses page-faults
  pmuscope check r01d1 cpu/event=0xd1,umask=8/u mem_load_retired.l2_miss
  pmuscope check --pmu software --mapping claim.csv 0x02

Exit status: 0 if the events pass; 1 if one is contradicted or missing, if one that was named could
not be measured, or if no generic event could be confirmed; 2 for an unknown name or bad usage; 75 if
stopped early with --out (repeat the command to carry on).";

/// Check that events count what their names say
///
/// It sweeps these events, with a few others that show the sizes of the caches and TLBs, and holds
/// each against what is published of it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |out| out.help("Keep the counts and a report in this folder [default: keep nothing]")))]
#[command(mut_arg("events", |events| events.help("More events to check")))]
#[command(mut_arg("pmus", |pmus| pmus.help("Look for the events on this PMU only; may be repeated")))]
pub(crate) struct Args {
    /// Events as `perf stat -e` takes them [default: perf's generic hardware and cache events]
    #[arg(value_name = "EVENT")]
    named: Vec<String>,
    /// The table that says what they count, as for `compare` [default: this CPU's]
    #[arg(long, value_name = "NAME|PATH")]
    mapping: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collect: CollectArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let options = args.collect.resolve()?;
    let flags = options.for_check()?;
    let request =
        Request { events: [args.named, flags.events].concat(), mapping: args.mapping, ..flags };
    let plan = Plan::new(&Host, &request)?;
    let scratch;
    let out = match &options.out {
        Some(out) => out,
        None => {
            let made = tempfile::TempDir::with_prefix("pmuscope-");
            scratch =
                made.context("cannot create a temporary folder; set TMPDIR, or give --out")?;
            scratch.path()
        }
    };
    for sweep in &plan.sweeps {
        match collect(&options.for_sweep(sweep.pmu(), sweep.specs(), out)?) {
            Err(Error::Stopped(cause)) if options.out.is_none() => {
                bail!("stopped by {cause}; with --out, a check can be carried on")
            }
            outcome => outcome?,
        }
    }
    if options.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    let mut findings = Vec::new();
    if !plan.sweeps.is_empty() {
        let folder = RunFolder::open(out)?;
        findings = analyze_quietly(&folder.datasets()?)?;
        if options.out.is_some() {
            crate::report_folder::write(&folder, &findings)?;
        }
        let pmus: Vec<_> = plan.sweeps.iter().map(Sweep::pmu).collect();
        findings.retain(|found| pmus.contains(&found.metadata.pmu.as_str()));
    }
    let checklist = plan.judge(&findings)?;
    print(&if args.json { json::write(&checklist) } else { text::write(&checklist) })?;
    Ok(if checklist.passes() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
