//! `DIR/report/`, and the tables in `DIR/mappings/` that the user chose to compare the run with.

use std::path::PathBuf;

use anyhow::anyhow;
use pmuscope_dataset::{Findings, OutputFile, OutputFolder, RunFolder, read_stored};
use pmuscope_mappings::{Table, compare};
use pmuscope_report::Report;

use crate::console::remark;

const MAPPINGS: &str = "mappings";
/// As for a table in any other format.
const MOST_BYTES: u64 = 64 << 20;

/// Writes the report. Each PMU is compared with the table that was chosen for it, or else with the
/// built-in one for its CPU.
pub(crate) fn write<'a>(
    folder: &RunFolder,
    findings: &'a [Findings],
) -> anyhow::Result<Report<'a>> {
    let report = report(folder, findings)?;
    tell_of(report.write(&folder.report_path())?);
    Ok(report)
}

/// The report as [`write`] makes it.
pub(crate) fn report<'a>(
    folder: &RunFolder,
    findings: &'a [Findings],
) -> anyhow::Result<Report<'a>> {
    let mut comparisons = Vec::new();
    for found in findings {
        let table = chosen_table(folder, &found.metadata.pmu)?;
        let table = table.or_else(|| Table::for_dataset(&found.metadata));
        comparisons.extend(table.map(|table| compare(found, &table)));
    }
    Ok(Report::with_comparisons(findings, comparisons))
}

/// The table that `compare --mapping` was last given for this PMU.
pub(crate) fn chosen_table(folder: &RunFolder, pmu: &str) -> anyhow::Result<Option<Table>> {
    let path = folder.path().join(MAPPINGS).join(file_name(pmu));
    if !path.exists() {
        return Ok(None);
    }
    let table = Table::from_kept(&read_stored(&path, MOST_BYTES)?).map_err(|cause| {
        anyhow!("{} is damaged: {cause}; remove it, and compare again", path.display())
    })?;
    Ok(Some(table))
}

/// Keeps a PMU's table with the run. `None` goes back to the built-in one.
pub(crate) fn choose_table(
    folder: &RunFolder,
    pmu: &str,
    table: Option<&Table>,
) -> anyhow::Result<()> {
    let place = folder.path().join(MAPPINGS);
    if table.is_some() || place.join(file_name(pmu)).exists() {
        let file = OutputFile::optional(&file_name(pmu), table.map(Table::to_kept));
        let aside = place.with_added_extension("kept");
        tell_of(OutputFolder::new(&place, "").write_keeping_edits(&[file], &aside)?);
    }
    Ok(())
}

/// The ending keeps it apart from any table that the user has put in the same folder.
fn file_name(pmu: &str) -> String {
    format!("{pmu}.chosen.json")
}

fn tell_of(aside: Option<PathBuf>) {
    if let Some(aside) = aside {
        let aside = aside.display();
        remark(format_args!("note: earlier files that may hold your edits were moved to {aside}"));
    }
}
