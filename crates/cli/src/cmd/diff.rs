use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use pmuscope_dataset::{EventId, Findings, RunFolder};
use pmuscope_mappings::{Diff, diff};

use crate::console::{print, printable, remark};
use crate::findings::{analyze_chosen, require_pmu, require_whole};

const EXAMPLES: &str = "\
Examples:
  pmuscope diff before after                            Across a kernel or microcode update
  pmuscope diff before after --fail-on-change           The same, for CI
  pmuscope diff run run --pmu cpu_core --pmu cpu_atom   Two core types of one machine";

/// Of the events that only one run has, this many are named.
const SHOWN: usize = 8;

/// Show which verdicts changed between two runs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    first: PathBuf,
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    second: PathBuf,
    /// The dataset to take from both runs; give it twice for one from each [default: pair by name]
    #[arg(long, value_name = "NAME")]
    pmu: Vec<String>,
    /// Exit with status 1 if a verdict changed, an event or dataset is in only one run, or a run is
    /// partial
    #[arg(long)]
    fail_on_change: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.pmu.len() > 2 {
        remark("error: give --pmu once or twice");
        return Ok(ExitCode::from(2));
    }
    let folders = [RunFolder::open(&args.first)?, RunFolder::open(&args.second)?];
    let pmus = [args.pmu.first(), args.pmu.last()].map(|pmu| pmu.map(String::as_str));
    require_pmu(&folders[0], pmus[0])?;
    require_pmu(&folders[1], pmus[1])?;
    let (first, second) = (analyze(&folders[0], pmus[0])?, analyze(&folders[1], pmus[1])?);

    let is_single = first.len() == 1 && second.len() == 1;
    let is_pair =
        |one: &Findings, other: &Findings| is_single || one.metadata.pmu == other.metadata.pmu;
    let mut sections = Vec::new();
    let mut differs = false;
    for one in &first {
        if let Some(other) = second.iter().find(|other| is_pair(one, other)) {
            let diff = diff(one, other);
            differs |=
                diff.changes.len() + diff.only_in_first.len() + diff.only_in_second.len() > 0;
            sections.push(describe(&diff, [one, other], &args));
        }
    }
    let names = |run: &[Findings]| {
        run.iter().map(|found| &*found.metadata.pmu).collect::<Vec<_>>().join(", ")
    };
    ensure!(
        !sections.is_empty(),
        "the runs have no dataset in common ({} against {}); choose one of each with --pmu A --pmu B",
        names(&first),
        names(&second)
    );
    for (run, others, path) in [(&first, &second, &args.first), (&second, &first, &args.second)] {
        for found in run.iter().filter(|found| !others.iter().any(|other| is_pair(found, other))) {
            differs = true;
            sections.push(format!("{}: only in {}\n", found.metadata.pmu, path.display()));
        }
    }
    print(&sections.join("\n"))?;
    ensure!(!(differs && args.fail_on_change), "the runs differ (--fail-on-change)");
    if args.fail_on_change {
        require_whole(first.iter().chain(&second), "--fail-on-change")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn analyze(folder: &RunFolder, pmu: Option<&str>) -> anyhow::Result<Vec<Findings>> {
    let mut findings = analyze_chosen(folder, pmu)?;
    // The counts are most of the memory, and the second run needs as much again.
    findings.iter_mut().flat_map(|found| &mut found.events).for_each(|event| event.response = None);
    Ok(findings)
}

fn describe(diff: &Diff, runs: [&Findings; 2], args: &Args) -> String {
    let [one, other] = runs.map(|run| &run.metadata.pmu);
    let title = if one == other { one.clone() } else { format!("{one} against {other}") };
    let mut lines =
        vec![format!("{title}: {} changed, {} unchanged", diff.changes.len(), diff.unchanged)];
    lines.extend(
        diff.conditions
            .iter()
            .map(|row| format!("  {}: {} -> {}", row.label, row.first, row.second)),
    );
    for (events, path, pmu) in
        [(&diff.only_in_first, &args.first, one), (&diff.only_in_second, &args.second, other)]
    {
        if !events.is_empty() {
            let shown: Vec<_> = events.iter().take(SHOWN).map(EventId::to_string).collect();
            let more = if events.len() > SHOWN { ", ..." } else { "" };
            let (count, path) = (events.len(), path.display());
            lines.push(format!("  {count} only in {path} ({pmu}): {}{more}", shown.join(", ")));
        }
    }
    let width =
        diff.changes.iter().map(|change| change.event.to_string().len()).max().unwrap_or(0).min(40);
    lines.extend((width > 0).then(String::new));
    for change in &diff.changes {
        let note =
            if change.note.is_empty() { String::new() } else { format!("  ({})", change.note) };
        lines.push(format!(
            "  {:width$}  {} -> {}{note}",
            change.event, change.first, change.second
        ));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
