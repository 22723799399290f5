use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use pmuscope_collect::contrast::{self, Request};
use pmuscope_collect::{CollectArgs, Error};
use pmuscope_dataset::{Findings, RunFolder, Sides, Strictness};
use pmuscope_report::ContrastReport;

use crate::console::print;

const DEFAULT_OUT: &str = "pmuscope-contrast";
const EXAMPLES: &str = "\
Examples:
  pmuscope contrast './sort quick' './sort merge'        two commands, into ./pmuscope-contrast
  pmuscope contrast hit.so miss.so --with pmuscope-run   two snippets, labelled from a sweep
  pmuscope contrast hit.so miss.so --source valgrind     simulated counters

A command is split into words and run with no shell. A shared object (NAME.so) exports
`void setup(void)` and `void run(uint64_t n)`, and only `run` is counted.

A contrast does not resume. Exit status: 0 done, 1 failed or stopped, 2 bad usage.";

/// Find the events that tell two pieces of your own code apart
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |out| out.help("The folder for the CSV files and the page [default: pmuscope-contrast]")))]
#[command(mut_arg("repeats", |n| n.help("Count each side N times [default: 10; under Valgrind, 2]")))]
#[command(mut_arg("workload_timeout", |time| time.help("Give up on a side that runs this long [default: 30s]")))]
#[command(mut_arg("time_limit", |time| time.help("Stop after this long, and report the events counted so far")))]
pub(crate) struct Args {
    /// A command as one quoted string, or a shared object
    a: String,
    /// Another of the same kind
    b: String,
    /// Label each event with what this earlier sweep found
    #[arg(long, value_name = "DIR")]
    with: Option<PathBuf>,
    /// The n of a shared object's run(n) [default: enough for a millisecond]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    iterations: Option<u64>,
    /// Report only counts that differ by more than this
    #[arg(long, value_name = "PERCENT", default_value = "2", value_parser = share)]
    min_change: f64,
    /// The share of the reported differences that may be noise
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = share)]
    false_discovery_rate: f64,
    #[command(flatten)]
    collect: CollectArgs,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..100.0).contains(percent));
    percent.map(|percent: f64| percent / 100.0).ok_or("expected a percentage below 100, such as 5")
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let options = args.collect.resolve()?;
    let out = options.out.clone().unwrap_or_else(|| DEFAULT_OUT.into());
    // Both can fail, and should do so before hours of counting.
    let earlier = args.with.as_deref().map(read_sweep).transpose()?.unwrap_or_default();
    if !options.dry_run {
        check_writable(&out).with_context(|| format!("cannot write to {}", out.display()))?;
    }

    let request = Request { sides: [args.a, args.b], iterations: args.iterations };
    let counted = match contrast::count(&request, &options) {
        Err(Error::Stopped(cause)) => bail!("stopped by {cause} before any event was counted"),
        counted => counted?,
    };
    if options.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    let strictness =
        Strictness { false_discovery_rate: args.false_discovery_rate, margin: args.min_change };
    let mut notes: Vec<_> =
        counted.pmus.iter().filter_map(|sides| doubt_about(&earlier, sides)).collect();
    notes.extend(
        counted
            .stopped_by
            .map(|cause| format!("Stopped by {cause}: some events were not counted.")),
    );
    let report = ContrastReport {
        names: request.sides.each_ref().map(String::as_str),
        unit: &counted.unit,
        pmus: &counted.pmus,
        differences: &pmuscope_analysis::contrast(&counted.pmus, strictness),
        strictness,
        earlier: &earlier,
        notes,
    };
    report.write(&out)?;
    let page = out.join("contrast.html");
    print(&format!(
        "{}\nReport: {}, with CSV files beside it\n",
        report.summary(),
        page.display()
    ))?;
    if let Some(cause) = counted.stopped_by {
        bail!(
            "stopped by {cause}; a contrast does not resume, so narrow --events or allow more time"
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn read_sweep(folder: &Path) -> anyhow::Result<Vec<Findings>> {
    crate::findings::analyze(&RunFolder::open(folder).context("--with")?)
}

/// Leaves nothing behind.
fn check_writable(folder: &Path) -> std::io::Result<()> {
    let existing = folder.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    let probe = existing.join(format!(".pmuscope-{}.tmp", std::process::id()));
    fs::write(&probe, "").and_then(|()| fs::remove_file(&probe))
}

/// Why a sweep's labels may not fit a PMU.
fn doubt_about(earlier: &[Findings], sides: &Sides) -> Option<String> {
    let ours = &sides.metadata;
    let (pmu, cpu) = (&ours.pmu, &ours.machine.cpuid);
    let is_core = ours.perf.as_ref().is_some_and(|perf| perf.is_core);
    match earlier.iter().find(|findings| findings.metadata.pmu == *pmu) {
        None if earlier.is_empty() => None,
        None => Some(format!("The sweep has no {pmu} PMU, so those events have no labels.")),
        Some(Findings { metadata, .. }) if is_core && metadata.machine.cpuid != *cpu => {
            Some(format!(
                "The sweep of the {pmu} PMU is from another CPU than {cpu}: its labels may be wrong here."
            ))
        }
        Some(_) => None,
    }
}
