//! Which datasets are compared with which.

use anyhow::ensure;
use pmuscope_frames::join_runs;
use pmuscope_mappings::{Diff, Run, shared_names};

/// The datasets that are compared with each other: one table.
pub(super) struct Section<'a> {
    /// Each dataset, after the position of its folder on the command line.
    pub columns: Vec<(usize, &'a Run)>,
    pub diff: Diff<'a>,
}

pub(super) fn pmu(run: &Run) -> &str {
    &run.findings().metadata.pmu
}

/// Datasets go together by name, or whatever their names if each folder has only one.
pub(super) fn sections(runs: &[Vec<Run>]) -> anyhow::Result<Vec<Section<'_>>> {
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
