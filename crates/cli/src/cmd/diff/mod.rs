mod json;
mod section;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use pmuscope_dataset::RunFolder;
use pmuscope_mappings::Run;

use crate::console::{print, remark};
use crate::findings::{analyze_chosen, require_pmu, require_whole};
use section::{Section, sections};

const EXAMPLES: &str = "\
Examples:
  pmuscope diff before after                            Across a kernel or microcode update
  pmuscope diff before after --fail-on-change           The same, for CI
  pmuscope diff run run --pmu cpu_core --pmu cpu_atom   Two core types of one machine
  pmuscope diff zen2 zen3 zen4 --json                   Every event of three machines";

/// Show which events changed between two or more runs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    first: PathBuf,
    #[arg(value_name = "DIR", required = true, value_hint = clap::ValueHint::DirPath)]
    others: Vec<PathBuf>,
    /// The dataset to take from every run, or give it once for each [default: match by name]
    #[arg(long, value_name = "NAME")]
    pmu: Vec<String>,
    /// Print the whole table as JSON, with the unchanged events too
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if an event changed, an event or dataset is not in every run, or a run is
    /// partial
    #[arg(long)]
    fail_on_change: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let paths: Vec<_> = [&args.first].into_iter().chain(&args.others).collect();
    if args.pmu.len() > 1 && args.pmu.len() != paths.len() {
        remark(format_args!(
            "error: give --pmu once, or once for each of the {} runs",
            paths.len()
        ));
        return Ok(ExitCode::from(2));
    }
    let mut folders = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let pmu = args.pmu.get(index).or(args.pmu.first()).map(String::as_str);
        let folder = RunFolder::open(path)?;
        require_pmu(&folder, pmu)?;
        folders.push((folder, pmu));
    }
    let mut runs: Vec<Vec<Run>> = Vec::new();
    for (folder, pmu) in &folders {
        runs.push(analyze_chosen(folder, *pmu)?.into_iter().map(Run::new).collect());
    }

    let sections = sections(&runs)?;
    let differs = sections.iter().any(|Section { columns, diff }| {
        columns.len() < runs.len()
            || diff.rows.iter().any(|row| row.changed || row.findings.iter().any(Option::is_none))
    });
    let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    print(&match args.json {
        true => json::describe(&sections, &paths, differs),
        false => text::describe(&sections, &paths),
    })?;
    if args.fail_on_change {
        ensure!(!differs, "the runs differ (--fail-on-change)");
        require_whole(runs.iter().flatten().map(Run::findings), "--fail-on-change")?;
    }
    Ok(ExitCode::SUCCESS)
}
