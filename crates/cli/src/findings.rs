use anyhow::Context;
use pmuscope_dataset::{Findings, RunFolder};

/// Analyses every dataset of a run folder.
pub fn analyze(folder: &RunFolder) -> anyhow::Result<Vec<Findings>> {
    let datasets = folder.datasets()?;
    datasets
        .iter()
        .map(|dataset| {
            pmuscope_analysis::analyze(dataset)
                .with_context(|| format!("cannot analyse {}", dataset.metadata.pmu))
        })
        .collect()
}
