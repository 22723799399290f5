mod json;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use pmuscope_analysis::join_runs;
use pmuscope_dataset::RunFolder;
use pmuscope_mappings::{Diff, Run, shared_names};

use crate::console::{print, remark};
use crate::findings::{analyze_chosen, require_pmu, require_whole};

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

/// The datasets that are compared with each other: one table.
struct Section<'a> {
    /// Each dataset, after the position of its folder on the command line.
    columns: Vec<(usize, &'a Run)>,
    diff: Diff<'a>,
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

fn pmu(run: &Run) -> &str {
    &run.findings().metadata.pmu
}

/// Datasets go together by name, or whatever their names if each folder has only one.
fn sections(runs: &[Vec<Run>]) -> anyhow::Result<Vec<Section<'_>>> {
    let is_single = runs.iter().all(|datasets| datasets.len() == 1);
    let mut groups: Vec<Vec<(usize, &Run)>> = Vec::new();
    for (folder, datasets) in runs.iter().enumerate() {
        for run in datasets {
            match groups.iter_mut().find(|group| is_single || pmu(group[0].1) == pmu(run)) {
                Some(group) => group.push((folder, run)),
                None => groups.push(vec![(folder, run)]),
            }
        }
    }
    let names = |datasets: &Vec<Run>| datasets.iter().map(pmu).collect::<Vec<_>>().join(", ");
    ensure!(
        groups.iter().any(|group| group.len() > 1),
        "the runs have no dataset in common ({}); choose one of each with --pmu A --pmu B",
        runs.iter().map(names).collect::<Vec<_>>().join(" against ")
    );
    groups.sort_by_key(|group| group.len() == 1);
    let mut sections = Vec::new();
    for columns in groups {
        let runs: Vec<_> = columns.iter().map(|(_, run)| *run).collect();
        let diff = Diff::new(&runs, &join_runs(&shared_names(&runs))?);
        sections.push(Section { columns, diff });
    }
    Ok(sections)
}
