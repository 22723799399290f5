use std::path::PathBuf;
use std::process::ExitCode;

use pmuscope_collect::counted;
use pmuscope_dataset::{Dataset, OutputFile, OutputFolder, RunFolder};
use pmuscope_frames::{TableFormat, write_measurements};
use pmuscope_mappings::{ExportOptions, PerfJson, Table};
use serde_json::Value;

use super::compare::offers;
use crate::console::{print, printable, remark};
use crate::findings::{analyze_chosen, chosen, require_pmu, warn_if_partial};

const EXAMPLES: &str = "\
Examples:
  pmuscope export run --format perf-json                    Write run/export/<pmu>/, print the table
  pmuscope export run --format perf-json --out patch --names names.csv
  pmuscope export m1 --format perf-json --names apple-m1    Keep the Apple names that hold
  pmuscope export run --format parquet                      Write run/export/measurements.parquet

With perf-json, each PMU's folder holds events.json, metrics.json, mapfile.csv and summary.txt. An
export that would replace a file that you wrote or edited, or the export of another run, is refused.";

/// Write the findings as a table that Linux perf can build in, or every count as one tidy table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A run folder
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::PerfJson)]
    format: Format,
    /// Names for the identified events whose counts bear them out: a code,name CSV, or any table
    /// that `compare` reads
    #[arg(long, value_name = "NAME|PATH")]
    names: Option<PathBuf>,
    /// Leave out the related events, and the metrics that need them
    #[arg(long)]
    identified_only: bool,
    /// Export only this dataset
    #[arg(long, value_name = "NAME")]
    pmu: Option<String>,
    /// Write into this folder, and print only the paths [default: DIR/export]
    #[arg(short, long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The schema of Linux's tools/perf/pmu-events
    PerfJson,
    /// A row for each PMU, event, workload and repeat, with the workloads' columns
    Csv,
    /// The same table, typed and much smaller
    Parquet,
}

impl Args {
    fn out(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| self.dir.join("export"))
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.format {
        Format::PerfJson => export_findings(&args),
        Format::Csv => export_measurements(&args, TableFormat::Csv, "measurements.csv"),
        Format::Parquet => export_measurements(&args, TableFormat::Parquet, "measurements.parquet"),
    }
}

fn export_measurements(args: &Args, format: TableFormat, name: &str) -> anyhow::Result<ExitCode> {
    if args.names.is_some() || args.identified_only {
        remark(
            "error: --names and --identified-only need --format perf-json; this table has counts, not verdicts",
        );
        return Ok(ExitCode::from(2));
    }
    let folder = RunFolder::open(&args.dir)?;
    require_pmu(&folder, args.pmu.as_deref())?;
    let datasets = chosen(&folder, args.pmu.as_deref())?;
    datasets.iter().for_each(|dataset| warn_if_partial(&dataset.metadata));
    let experiments = datasets.iter().map(Dataset::experiment).collect::<Result<Vec<_>, _>>()?;
    // One PMU's table must not take the place of the whole run's.
    let place = args.pmu.as_ref().map_or_else(|| args.out(), |pmu| args.out().join(pmu));
    let path = place.join(name);
    let rows = OutputFolder::new(&place, &experiments.join(" "))
        .write_streamed(name, |out| write_measurements(&datasets, format, out, &path))?;
    remark(format_args!("wrote {}", counted(rows, "rows")));
    print(&format!("{}\n", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn export_findings(args: &Args) -> anyhow::Result<ExitCode> {
    let folder = RunFolder::open(&args.dir)?;
    require_pmu(&folder, args.pmu.as_deref())?;
    let offers = match &args.names {
        Some(names) => offers(&folder, args.pmu.as_deref(), |metadata| {
            Ok(Some(Table::open_for(names, metadata)?))
        })?,
        None => Vec::new(),
    };
    let findings = analyze_chosen(&folder, args.pmu.as_deref())?;
    let named = Table::match_up(&offers, &findings)?;

    let (mut tables, mut skipped) = (Vec::new(), Vec::new());
    for found in &findings {
        let names = named.iter().find(|(owner, _)| owner.metadata.pmu == found.metadata.pmu);
        let names = names.map(|(_, names)| *names);
        match PerfJson::new(found, ExportOptions { names, identified_only: args.identified_only }) {
            Ok(table) => tables.push((&found.metadata, table)),
            Err(reason @ pmuscope_mappings::Error::NothingToExport { .. }) => {
                skipped.push(reason.to_string())
            }
            Err(error) => return Err(error.into()),
        }
    }
    anyhow::ensure!(!tables.is_empty(), "{}", skipped.join("; "));
    let withheld = tables.iter().flat_map(|(_, table)| &table.withheld_names);
    for reason in skipped.iter().chain(withheld) {
        remark(format_args!("warning: {}", printable(reason)));
    }

    let out = args.out();
    let mut exports = Vec::new();
    for (metadata, table) in &tables {
        let experiment = folder.dataset(&metadata.pmu)?.experiment()?;
        exports.push((OutputFolder::new(&out.join(&metadata.pmu), &experiment), files(table)));
    }
    // Every refusal comes before the first write.
    exports.iter().try_for_each(|(place, files)| place.check(files))?;
    let mut listing = String::new();
    for ((metadata, table), (place, files)) in tables.iter().zip(&exports) {
        place.write(files)?;
        let path = place.path();
        let (events, metrics) =
            (counted(table.events.len(), "events"), counted(table.metrics.len(), "metrics"));
        listing += &format!("{}: {events}, {metrics}\n", path.display());
        if metadata.simulated {
            remark(format_args!(
                "warning: {} was simulated, so its table is not one to submit",
                metadata.pmu
            ));
        }
    }
    if args.out.is_some() {
        print(&listing)?;
    } else {
        listing.lines().for_each(remark);
        let all = tables.iter().flat_map(|(_, table)| table.events.iter().chain(&table.metrics));
        print(&to_json(&all.cloned().collect::<Vec<_>>()))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn files(table: &PerfJson) -> [OutputFile; 4] {
    let metrics = (!table.metrics.is_empty()).then(|| to_json(&table.metrics));
    [
        OutputFile::new("events.json", to_json(&table.events)),
        OutputFile::optional("metrics.json", metrics),
        OutputFile::optional("mapfile.csv", table.mapfile_line.clone().map(|line| line + "\n")),
        OutputFile::new("summary.txt", table.summary.as_str()),
    ]
}

fn to_json(entries: &[Value]) -> String {
    format!("{:#}\n", Value::from(entries))
}
