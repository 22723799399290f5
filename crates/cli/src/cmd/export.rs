use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use pmuscope_collect::counted;
use pmuscope_dataset::{RunFolder, write_atomically};
use pmuscope_mappings::{PerfJson, Table};
use serde_json::Value;

use crate::console::{print, remark};
use crate::findings::{analyze_chosen, require_pmu};

const EXAMPLES: &str = "\
Examples:
  pmuscope export run --format perf-json                    Write run/export/<pmu>/, print the table
  pmuscope export run --format perf-json --out patch --names names.csv
  pmuscope export m1 --format perf-json --names apple-m1    Keep Apple's names where there are any

Each PMU's folder holds events.json, metrics.json, mapfile.csv and summary.txt.";

/// Write the identified and related events as a table that Linux perf can build in
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A run folder
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::PerfJson)]
    format: Format,
    /// Names to use in place of generated ones: a code,name CSV, or any table that `compare` reads
    #[arg(long, value_name = "NAME|PATH")]
    names: Option<PathBuf>,
    /// Export only this dataset
    #[arg(long, value_name = "NAME")]
    pmu: Option<String>,
    /// Write the folders here, and print only their paths [default: DIR/export]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The schema of Linux's tools/perf/pmu-events
    PerfJson,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Format::PerfJson = args.format;
    let folder = RunFolder::open(&args.dir)?;
    require_pmu(&folder, args.pmu.as_deref())?;
    let names = args.names.as_ref().map(Table::open).transpose()?;
    let findings = analyze_chosen(&folder, args.pmu.as_deref())?;
    let candidates: Vec<_> = findings
        .iter()
        .filter_map(|found| Some((found.metadata.pmu.clone(), names.clone()?)))
        .collect();
    let named = Table::match_up(&candidates, &findings);

    let (mut tables, mut skipped) = (Vec::new(), Vec::new());
    for found in &findings {
        let names = named.iter().find(|(owner, _)| owner.metadata.pmu == found.metadata.pmu);
        match PerfJson::new(found, names.map(|(_, names)| *names)) {
            Ok(table) => tables.push((&found.metadata, table)),
            Err(reason @ pmuscope_mappings::Error::NothingToExport { .. }) => {
                skipped.push(reason.to_string())
            }
            Err(error) => return Err(error.into()),
        }
    }
    anyhow::ensure!(!tables.is_empty(), "{}", skipped.join("; "));
    skipped.iter().for_each(|reason| remark(format_args!("warning: {reason}")));

    let out = args.out.clone().unwrap_or_else(|| args.dir.join("export"));
    let mut listing = String::new();
    for (metadata, table) in &tables {
        let path = out.join(&metadata.pmu);
        write(table, &path)?;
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

fn write(table: &PerfJson, folder: &Path) -> anyhow::Result<()> {
    let files = [
        ("events.json", Some(to_json(&table.events))),
        ("metrics.json", (!table.metrics.is_empty()).then(|| to_json(&table.metrics))),
        ("mapfile.csv", table.mapfile_line.as_ref().map(|line| format!("{line}\n"))),
        ("summary.txt", Some(table.summary.clone())),
    ];
    for (name, contents) in files {
        let path = folder.join(name);
        match contents {
            Some(contents) => write_atomically(&path, contents.as_bytes())?,
            // An earlier export's metrics may name events that this one lacks.
            None => match fs::remove_file(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                outcome => outcome.with_context(|| format!("cannot remove {}", path.display()))?,
            },
        }
    }
    Ok(())
}

fn to_json(entries: &[Value]) -> String {
    format!("{:#}\n", Value::from(entries))
}
