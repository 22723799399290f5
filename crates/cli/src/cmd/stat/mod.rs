mod json;
mod results;
mod text;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use pmuscope_dataset::{Dataset, Metadata, RunFolder, Source, Structure};
use pmuscope_mappings::Metric;
use pmuscope_pmu::Host;
use pmuscope_stat::{Meter, Program, Runs, Sheet};

use self::results::Results;
use crate::console::remark;
use crate::findings::{analyze_quietly, chosen};

const EXAMPLES: &str = "\
Examples:
  pmuscope stat pmuscope-run -- ./server --bench     Miss counts and rates, on standard error
  pmuscope stat pmuscope-run --rerun -- ./short      No multiplexing
  pmuscope stat pmuscope-run --json -o stat.json -- make

Valgrind simulates caches and TLBs apart, so with its recipes the program runs twice, the second
time with its output discarded.

Exit status: the program's; 128+N if signal N ended it; 127 if it was not found, and 126 if it cannot
be run; 1 if the folder's recipes cannot be used here.";

/// Run a program under a sweep's recipes, and print its miss counts and rates
///
/// Threads and children are counted, in the modes and on the type of core that were swept.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A run folder from this model of CPU, or from Valgrind
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// Use this dataset [default: the biggest core's; without one, Valgrind's]
    #[arg(long, value_name = "NAME")]
    pmu: Option<String>,
    /// Run the program once for each group of events, instead of multiplexing them
    #[arg(long)]
    rerun: bool,
    /// Run the program only once under Valgrind, and leave out the TLBs
    #[arg(long, conflicts_with = "rerun")]
    once: bool,
    /// Count every behaviour that has a recipe, not only the misses and what their rates need
    #[arg(long)]
    all: bool,
    /// Print JSON, in which rates are fractions
    #[arg(long)]
    json: bool,
    /// Write to this file instead of standard error
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut datasets = chosen(&RunFolder::open(&args.dir)?, args.pmu.as_deref())?;
    datasets.sort_by_key(|dataset| std::cmp::Reverse(worth(&dataset.metadata)));
    let (dataset, meter) = first_usable(&datasets)?;
    let findings = &analyze_quietly(std::slice::from_ref(dataset))?[0];
    let answers = pmuscope_report::answers(findings);
    let asked: Vec<_> = answers.iter().map(|answer| answer.behaviour.clone()).collect();
    let sheet = Sheet::new(findings, &asked, args.all || meter.is_unlimited());

    // A mistyped path must not cost a long run.
    let mut out: Box<dyn Write> = match &args.output {
        Some(path) => Box::new(
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
        ),
        None => Box::new(io::stderr()),
    };
    let runs = match (args.rerun, args.once) {
        (true, _) => Runs::EachGroup,
        (_, true) => Runs::Once,
        _ => Runs::Fewest,
    };
    let mut counted =
        match meter.count(&sheet.sets(), &mut Program::new(args.command.clone()), runs) {
            Ok(counted) => counted,
            Err(error) => {
                let Some(status) = error.shell_status() else { return Err(error.into()) };
                remark(format_args!("error: {error}"));
                return Ok(status.into());
            }
        };
    counted.notes.extend(notes(&findings.metadata, &datasets));

    let mut others: Vec<_> =
        sheet.counts(&counted).into_iter().map(|(name, count)| (name.clone(), count)).collect();
    let answers = answers.into_iter().map(|answer| {
        let place = others.iter().position(|(behaviour, _)| *behaviour == answer.behaviour);
        let outcome = place.map_or(Err(answer.note), |place| others.remove(place).1);
        (answer.title, answer.behaviour, outcome)
    });
    let results = Results {
        command: args.command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        metadata: &findings.metadata,
        answers: answers.collect(),
        others,
        metrics: Metric::ALL
            .iter()
            .map(|metric| (metric, sheet.metric(metric, &counted)))
            .collect(),
        counted,
    };
    let text = if args.json { json::write(&results) } else { text::write(&results) };
    let written = out.write_all(text.as_bytes());
    if let Some(path) = &args.output {
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(results.counted.status.into())
}

/// Hardware before simulation before the kernel's own events, and big cores before small ones.
fn worth(metadata: &Metadata) -> (bool, bool, [Option<u64>; 2]) {
    let is_core = metadata.perf.as_ref().is_some_and(|perf| perf.is_core);
    let sizes = [Structure::L1d, Structure::L2].map(|cache| metadata.reported.get(&cache).copied());
    (is_core, metadata.source == Source::Valgrind, sizes)
}

/// One core type may stand in for another that is out of reach. Nothing else stands in for a core.
fn first_usable<'a>(datasets: &'a [Dataset]) -> anyhow::Result<(&'a Dataset, Meter<'static>)> {
    let (best, rest) = datasets.split_first().context("the folder has no dataset")?;
    let open =
        |dataset: &'a Dataset| Meter::new(&Host, &dataset.metadata).map(|meter| (dataset, meter));
    open(best).or_else(|refusal| {
        let mut cores = rest.iter().filter(|dataset| worth(&dataset.metadata).0);
        cores.find_map(|dataset| open(dataset).ok()).ok_or_else(|| {
            match others(&best.metadata, datasets) {
                Some(others) => anyhow::anyhow!("{refusal}. {others}"),
                None => refusal.into(),
            }
        })
    })
}

fn notes(used: &Metadata, datasets: &[Dataset]) -> impl Iterator<Item = String> {
    let partial = used.why_partial().map(|why| format!("The sweep is partial: {why}."));
    partial.into_iter().chain(others(used, datasets))
}

fn others(used: &Metadata, datasets: &[Dataset]) -> Option<String> {
    let names = datasets.iter().map(|dataset| dataset.metadata.pmu.as_str());
    let names: Vec<_> = names.filter(|name| *name != used.pmu).collect();
    (!names.is_empty())
        .then(|| format!("For the folder's other recipes, add --pmu {}.", names.join(" or ")))
}
