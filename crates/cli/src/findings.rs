//! From a run folder to the findings of its datasets.

use anyhow::{Context, bail, ensure};
use pmuscope_dataset::{Dataset, Findings, Metadata, RunFolder};

use crate::console::remark;

/// Analyses every dataset of a run folder.
pub(crate) fn analyze(folder: &RunFolder) -> anyhow::Result<Vec<Findings>> {
    analyze_chosen(folder, None)
}

/// Analyses the dataset that `--pmu` names, or every one, and warns of those that are partial.
pub(crate) fn analyze_chosen(
    folder: &RunFolder,
    pmu: Option<&str>,
) -> anyhow::Result<Vec<Findings>> {
    let findings = analyze_quietly(&chosen(folder, pmu)?)?;
    findings.iter().for_each(|found| warn_if_partial(&found.metadata));
    Ok(findings)
}

/// The dataset that `--pmu` names, or every one.
pub(crate) fn chosen(folder: &RunFolder, pmu: Option<&str>) -> anyhow::Result<Vec<Dataset>> {
    Ok(match pmu {
        Some(pmu) => vec![folder.dataset(pmu)?],
        None => folder.datasets()?,
    })
}

pub(crate) fn warn_if_partial(metadata: &Metadata) {
    if let Some(why) = metadata.why_partial() {
        remark(format_args!("warning: {} is partial: {why}", metadata.pmu));
    }
}

/// For a caller whose own text says which datasets are partial.
pub(crate) fn analyze_quietly(datasets: &[Dataset]) -> anyhow::Result<Vec<Findings>> {
    datasets
        .iter()
        .map(|dataset| {
            pmuscope_analysis::analyze(dataset)
                .with_context(|| format!("cannot analyse {}", dataset.metadata.pmu))
        })
        .collect()
}

/// A check that `flag` asks for cannot pass on counts that are not there.
pub(crate) fn require_whole<'a>(
    findings: impl IntoIterator<Item = &'a Findings>,
    flag: &str,
) -> anyhow::Result<()> {
    match findings.into_iter().find(|found| found.metadata.partial) {
        Some(found) => bail!("{} is partial, so it cannot pass ({flag})", found.metadata.pmu),
        None => Ok(()),
    }
}

/// Checks `--pmu` before any slow work, and lists the choices if it is wrong.
pub(crate) fn require_pmu(folder: &RunFolder, pmu: Option<&str>) -> anyhow::Result<()> {
    let Some(pmu) = pmu else { return Ok(()) };
    let (names, path) = (folder.pmus()?, folder.path().display());
    ensure!(
        names.iter().any(|name| name == pmu),
        "{path} has no dataset {pmu}; it has {}",
        names.join(", ")
    );
    Ok(())
}
