//! Blind analysis: from counts to verdicts, capacities, clusters and recipes.

use pmuscope_dataset::{Dataset, Error, Findings};

pub fn analyze(dataset: &Dataset) -> Result<Findings, Error> {
    let mut findings = Findings::default();
    findings.metadata = dataset.metadata.clone();
    findings.workloads = dataset.workloads.clone();
    Ok(findings)
}
