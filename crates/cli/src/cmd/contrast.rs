use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use pmuscope_collect::{CollectArgs, ContrastRequest as Request, Error, Options, contrast};
use pmuscope_dataset::{
    Findings, OutputFile, OutputFolder, RunFolder, Sides, Strictness, checksum, numbered_paths,
};
use pmuscope_report::ContrastReport;

use crate::console::{print, remark};

const DEFAULT_OUT: &str = "pmuscope-contrast";
const EXAMPLES: &str = "\
Examples:
  pmuscope contrast './sort quick' './sort merge'        two commands, into ./pmuscope-contrast
  pmuscope contrast hit.so miss.so --with pmuscope-run   two snippets, labelled from a sweep
  pmuscope contrast hit.so miss.so --source valgrind     simulated counters

A command is split into words and run with no shell. A shared object (NAME.so) exports
`void setup(void)` and `void run(uint64_t n)`, and only `run` is counted; see pmuscope.h.

Earlier results are never replaced: with no --out, a second contrast goes to ./pmuscope-contrast-2.
A contrast does not resume. Exit status: 0 done, 1 failed or stopped, 2 bad usage.";

/// Find the events that tell two pieces of your own code apart
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |out| out.help("The folder for the CSV files and the page [default: pmuscope-contrast, or the next free pmuscope-contrast-N]")))]
#[command(mut_arg("repeats", |n| n.help("Count each side N times [default: 10; under Valgrind, 2]")))]
#[command(mut_arg("workload_timeout", |time| time.help("Give up on a side that runs this long [default: 30s]")))]
#[command(mut_arg("time_limit", |time| time.help("Stop after this long, and report the events counted so far")))]
pub(crate) struct Args {
    /// A command as one quoted string, or a shared object
    a: String,
    /// Another of the same kind
    b: String,
    /// Label each event with what this earlier sweep found, put explained events first, and fold aliases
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
    /// Show A and B in the results as you wrote them [default: only the programs' names]
    #[arg(long)]
    show_commands: bool,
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
    let request = Request { sides: [args.a, args.b], iterations: args.iterations };
    let mut experiment = experiment(&request, &options);
    // These can fail, and should do so before hours of counting.
    let mut earlier = args.with.as_deref().map(read_sweep).transpose()?.unwrap_or_default();
    if !options.dry_run {
        let out = options.out.clone().unwrap_or_else(next_default_out);
        check_writable(&out).with_context(|| format!("cannot write to {}", out.display()))?;
        OutputFolder::new(&out, &experiment).check_names(ContrastReport::FILE_NAMES)?;
    }

    let counted = match contrast(&request, &options) {
        Err(Error::Stopped(cause)) => bail!("stopped by {cause} before any event was counted"),
        counted => counted?,
    };
    if options.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    let strictness =
        Strictness { false_discovery_rate: args.false_discovery_rate, margin: args.min_change };
    let mut notes: Vec<_> =
        counted.pmus.iter().filter_map(|sides| vet_labels(&mut earlier, sides)).collect();
    notes.extend(
        counted
            .stopped_by
            .map(|cause| format!("Stopped by {cause}: some events were not counted.")),
    );
    let names = if args.show_commands { request.sides.clone() } else { request.program_names() };
    let report = ContrastReport {
        names: names.each_ref().map(String::as_str),
        iterations: counted.iterations,
        pmus: &counted.pmus,
        differences: &pmuscope_analysis::contrast(&counted.pmus, strictness),
        strictness,
        earlier: &earlier,
        notes,
    };
    // The results come first, so that a full disk does not take them all.
    let shown = print(&report.summary());
    if counted.stopped_by.is_some() {
        // They must not stand in the way of a narrower contrast.
        experiment.clear();
    }
    let page = store(&report.files()?, options.out.as_deref(), &experiment)?.join("contrast.html");
    shown.and_then(|()| {
        print(&format!("\nReport: {}, with CSV files beside it\n", page.display()))
    })?;
    if let Some(cause) = counted.stopped_by {
        bail!(
            "stopped by {cause}; a contrast does not resume, so narrow --events or allow more time"
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// Tells this contrast from another. It is too short to give away a secret among the arguments,
/// and a chance match does no harm: results that it lets through are moved, not replaced.
fn experiment(request: &Request, options: &Options) -> String {
    let Request { sides, iterations } = request;
    let traits = serde_json::json!([sides, iterations, options.recorded_command()]);
    checksum(traits.to_string().as_bytes())[..4].to_owned()
}

fn next_default_out() -> PathBuf {
    // A contrast that was killed leaves at most hidden files.
    let is_hidden = |entry: fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_free = |path: &PathBuf| match fs::read_dir(path) {
        Ok(entries) => entries.flatten().all(is_hidden),
        Err(_) => path.symlink_metadata().is_err(),
    };
    numbered_paths(Path::new(DEFAULT_OUT)).find(is_free).expect("the numbers do not end")
}

/// Returns the folder that the files went to.
fn store(files: &[OutputFile], out: Option<&Path>, experiment: &str) -> anyhow::Result<PathBuf> {
    let Some(out) = out else {
        // Another contrast may take a folder first.
        loop {
            let out = next_default_out();
            if OutputFolder::new(&out, experiment).write_if_vacant(files)? {
                return Ok(out);
            }
        }
    };
    let folder = OutputFolder::new(out, experiment);
    if let Some(aside) = folder.write_keeping_all(files, &out.join("earlier"))? {
        remark(format_args!("note: the earlier results were moved to {}", aside.display()));
    }
    Ok(out.to_owned())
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

/// Drops a sweep's findings if they do not fit a PMU, and says why its events have no labels.
fn vet_labels(earlier: &mut [Findings], sides: &Sides) -> Option<String> {
    let ours = &sides.metadata;
    let pmu = &ours.pmu;
    earlier.first()?;
    let Some(sweep) = earlier.iter_mut().find(|findings| findings.metadata.pmu == *pmu) else {
        return Some(format!("The sweep has no {pmu} PMU, so those events have no labels."));
    };
    let theirs = &sweep.metadata.machine;
    let is_core = ours.perf.as_ref().is_some_and(|perf| perf.is_core);
    let other = if is_core && theirs.cpuid != ours.machine.cpuid {
        format!("CPU than {}", ours.machine.cpuid)
    } else if pmu == "tracepoint" && theirs.kernel != ours.machine.kernel {
        format!("kernel than {}", ours.machine.kernel)
    } else {
        let note = format!("The sweep of the {pmu} PMU is partial, so some labels may be lacking.");
        return sweep.metadata.partial.then_some(note);
    };
    sweep.events.clear();
    Some(format!("The sweep of the {pmu} PMU is from another {other}, so its labels are not used."))
}
