//! From a run folder to the findings of its datasets.

use anyhow::{Context, ensure};
use pmuscope_dataset::{Findings, RunFolder};

/// Analyses every dataset of a run folder.
pub(crate) fn analyze(folder: &RunFolder) -> anyhow::Result<Vec<Findings>> {
    analyze_chosen(folder, None)
}

/// Analyses the dataset that `--pmu` names, or every one.
pub(crate) fn analyze_chosen(
    folder: &RunFolder,
    pmu: Option<&str>,
) -> anyhow::Result<Vec<Findings>> {
    let datasets = match pmu {
        Some(pmu) => vec![folder.dataset(pmu)?],
        None => folder.datasets()?,
    };
    datasets
        .iter()
        .map(|dataset| {
            pmuscope_analysis::analyze(dataset)
                .with_context(|| format!("cannot analyse {}", dataset.metadata.pmu))
        })
        .collect()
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
