use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use pmuscope_dataset::{Findings, Metadata, RunFolder};
use pmuscope_mappings::{Comparison, ComparisonRow, Outcome, Table, compare};

use crate::console::{print, printable, remark};
use crate::findings::{require_pmu, require_whole};
use crate::report_folder;

const EXAMPLES: &str = "\
Examples:
  pmuscope compare run                        Use the built-in table for the recorded CPU
  pmuscope compare m1 --mapping apple-m1
  pmuscope compare run --mapping linux/tools/perf/pmu-events/arch/x86
  pmuscope compare run --mapping alderlake_gracemont_core.json --pmu cpu_atom
  pmuscope compare run --mapping mine.csv --fail-on contradicted,missing

Built-in tables: amd-zen2, amd-zen3, amd-zen4, amd-zen5, apple-m1, apple-m2, arm-cortex-a53,
arm-cortex-a55, arm-neoverse-v1, arm-neoverse-v2, arm-pmuv3, intel-crestmont, intel-darkmont,
intel-goldencove, intel-gracemont, intel-icelake, intel-lioncove, intel-skylake, intel-skymont,
linux-software, valgrind. For another CPU, a run keeps the table of the perf that was installed there.";

/// The terminal shows this many events of one outcome; comparison.csv has them all.
const SHOWN: usize = 20;

/// Check a run against a published event table, and write DIR/report/comparison.csv
///
/// The table is kept with the run, so that `analyze` brings the comparison up to date.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A run folder
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// A built-in table, a Linux pmu-events folder, Intel's or Arm's JSON, a kpep plist, a PMU's
    /// folder in sysfs, saved output of `perf list --json` or `--details`, or a code,name[,formula]
    /// CSV [default: the table for the CPU]
    #[arg(long, value_name = "NAME|PATH")]
    mapping: Option<PathBuf>,
    /// Compare only this dataset [default: those that the table is for]
    #[arg(long, value_name = "NAME")]
    pmu: Option<String>,
    /// Exit with status 1 if any event has one of these outcomes, such as contradicted,missing,
    /// or if the run is partial
    #[arg(long, value_name = "OUTCOMES", value_delimiter = ',', value_parser = outcome)]
    fail_on: Vec<Outcome>,
}

fn outcome(text: &str) -> Result<Outcome, String> {
    let name = text.trim().to_lowercase().replace(['-', '_'], " ");
    Outcome::ALL.into_iter().find(|outcome| outcome.name() == name).ok_or_else(|| {
        let names = Outcome::ALL.map(|outcome| outcome.name().replace(' ', "-"));
        format!("expected {}", names.join(", "))
    })
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folder = RunFolder::open(&args.dir)?;
    require_pmu(&folder, args.pmu.as_deref())?;
    // Tables are read first, so that a mistyped name does not wait for the analysis.
    let tables = tables(&folder, &args)?;
    let findings = crate::findings::analyze(&folder)?;
    let chosen = Table::match_up(&tables, &findings)?;
    let mut comparisons = Vec::new();
    for (found, table) in chosen {
        let is_default = args.mapping.is_none() && Table::for_dataset(&found.metadata).is_some();
        report_folder::choose_table(&folder, &found.metadata.pmu, (!is_default).then_some(table))?;
        comparisons.push(compare(found, table));
    }
    report_folder::write(&folder, &findings)?;

    let text: String = comparisons.iter().map(describe).collect();
    print(&format!(
        "{text}Every event: {}\n",
        folder.report_path().join("comparison.csv").display()
    ))?;
    warn(&comparisons, &args);
    let total = |outcome| comparisons.iter().map(|done| done.count(outcome)).sum::<usize>();
    let failures =
        Outcome::ALL.into_iter().filter(|kind| args.fail_on.contains(kind) && total(*kind) > 0);
    let failures: Vec<_> = failures.map(|kind| format!("{} {kind}", total(kind))).collect();
    ensure!(failures.is_empty(), "{} (--fail-on)", failures.join(", "));
    if !args.fail_on.is_empty() {
        let is_asked = |found: &&Findings| tables.iter().any(|(pmu, _)| *pmu == found.metadata.pmu);
        require_whole(findings.iter().filter(is_asked), "--fail-on")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A table for each dataset that may be compared, with the dataset's name.
fn tables(folder: &RunFolder, args: &Args) -> anyhow::Result<Vec<(String, Table)>> {
    let mut knows_cpu = false;
    let tables = offers(folder, args.pmu.as_deref(), |metadata| {
        knows_cpu |= !metadata.machine.cpuid.is_empty();
        match (&args.mapping, Table::for_dataset(metadata)) {
            (Some(mapping), _) => Ok(Some(Table::open_for(mapping, metadata)?)),
            (None, None) => report_folder::chosen_table(folder, &metadata.pmu),
            (None, built_in) => Ok(built_in),
        }
    })?;
    let cause = match knows_cpu {
        true => "no built-in table is for this CPU",
        false => "the run recorded no CPU, so no built-in table can be chosen",
    };
    let names = Table::built_in_names().collect::<Vec<_>>().join(", ");
    ensure!(!tables.is_empty(), "{cause}; give --mapping a file, or one of {names}");
    Ok(tables)
}

/// The table that `open` gives for each chosen dataset, with the dataset's name.
pub(super) fn offers(
    folder: &RunFolder,
    pmu: Option<&str>,
    mut open: impl FnMut(&Metadata) -> anyhow::Result<Option<Table>>,
) -> anyhow::Result<Vec<(String, Table)>> {
    let mut tables = Vec::new();
    for metadata in folder.datasets()?.into_iter().map(|dataset| dataset.metadata) {
        if pmu.is_none_or(|pmu| pmu == metadata.pmu) {
            tables.extend(open(&metadata).transpose().map(|table| Ok((metadata.pmu, table?))));
        }
    }
    // In a folder of Linux's tables, a simulator's dataset has none although the core's has.
    if tables.iter().any(anyhow::Result::is_ok) {
        tables.retain(anyhow::Result::is_ok);
    }
    tables.into_iter().collect()
}

fn describe(comparison: &Comparison) -> String {
    let mut text = format!(
        "{}\n({} against {})\n\n",
        comparison.summary(),
        comparison.pmu,
        comparison.mapping
    );
    for outcome in [Outcome::Contradicted, Outcome::Missing] {
        let rows = comparison.rows.iter().filter(|row| row.outcome == outcome);
        let count = comparison.count(outcome);
        if count > 0 {
            let lines: String = rows.take(SHOWN).map(describe_row).collect();
            let rest = if count > SHOWN {
                format!("  and {} more\n", count - SHOWN)
            } else {
                String::new()
            };
            text += &format!("{outcome}:\n{lines}{rest}\n");
        }
    }
    text
}

fn describe_row(row: &ComparisonRow) -> String {
    let source = if row.inferred { " (inferred from the name)" } else { "" };
    let found = if row.found.is_empty() { String::new() } else { format!(", found {}", row.found) };
    let line = format!(
        "{} {}: expected {}{source}{found}; {}",
        row.event, row.name, row.expected, row.note
    );
    format!("  {}\n", printable(&line))
}

fn warn(comparisons: &[Comparison], args: &Args) {
    let judged =
        [Outcome::Reproduced, Outcome::Consistent, Outcome::Contradicted, Outcome::Missing];
    for comparison in comparisons {
        if judged.iter().all(|outcome| comparison.count(*outcome) == 0) {
            let Comparison { pmu, mapping, .. } = comparison;
            let is_listed =
                |row: &ComparisonRow| row.id.is_some() && row.outcome != Outcome::Undocumented;
            let cause = if comparison.rows.iter().any(is_listed) {
                ": the notes in comparison.csv say why"
            } else {
                ", because the run has none of them; is it the right table?"
            };
            remark(format_args!("warning: no event of {mapping} could be checked on {pmu}{cause}"));
        }
    }
    if comparisons.len() > 1 && args.mapping.is_some() {
        remark("note: if the table is for one of these PMUs only, choose it with --pmu");
    }
}
