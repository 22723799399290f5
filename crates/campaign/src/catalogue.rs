//! The workloads that the options select.

use pmuscope_dataset::{Metadata, Workload};
use pmuscope_workloads::{Catalogue, Entry, Target, UserWorkload};

use crate::Error;

/// `--workloads`, `--workload`, and the seed of the catalogue.
#[derive(Clone, Debug, Default)]
pub struct WorkloadChoice {
    /// Without any, all are chosen.
    pub patterns: Vec<glob::Pattern>,
    /// They run whatever the patterns are.
    pub user_workloads: Vec<UserWorkload>,
    pub seed: u64,
}

/// A catalogue, narrowed by `--workloads`. A worker rebuilds it from [`Self::target`], and finds
/// entries by name.
pub struct ChosenWorkloads {
    pub target: Target,
    pub entries: Vec<Entry>,
    /// Those of `entries` that screening runs.
    pub screening: Vec<Entry>,
    /// What the catalogue skipped or cut short, for the dataset's notes.
    pub notes: Vec<String>,
}

impl ChosenWorkloads {
    pub fn new(choice: &WorkloadChoice, mut target: Target) -> Result<Self, Error> {
        target.seed = choice.seed;
        target.user_workloads.clone_from(&choice.user_workloads);
        let catalogue = Catalogue::new(&target).map_err(Error::failed)?;
        let matches = |pattern: &glob::Pattern, entry: &Entry| {
            pattern.matches(entry.name()) || pattern.matches(&entry.workload().family)
        };
        for pattern in &choice.patterns {
            if !catalogue.entries().iter().any(|entry| matches(pattern, entry)) {
                let advice = match pattern.as_str().ends_with(".so") {
                    true => "a shared object is added by --workload, without the s",
                    false => "`pmuscope workloads` lists them",
                };
                return Err(Error::Usage(format!(
                    "--workloads {pattern} matches no workload; {advice}"
                )));
            }
        }
        let is_chosen = |entry: &&Entry| {
            choice.patterns.is_empty()
                || entry.user().is_some()
                || choice.patterns.iter().any(|pattern| matches(pattern, entry))
        };
        let entries: Vec<_> = catalogue.entries().iter().filter(is_chosen).cloned().collect();
        // A part of the screening set could miss a behaviour that the chosen workloads have.
        let is_whole = catalogue.entries().iter().all(|one| !one.is_screening() || is_chosen(&one));
        let screening = entries.iter().filter(|entry| entry.is_screening() || !is_whole);
        let screening = screening.cloned().collect();
        Ok(Self { target, entries, screening, notes: catalogue.notes().to_vec() })
    }

    /// For a simulator, whose geometry is the target's.
    pub fn record_geometry(&self, metadata: &mut Metadata) {
        metadata.machine.page_size = Some(self.target.page_size);
        metadata.machine.line_size = Some(self.target.line_size);
        metadata.reported = self.target.reported.clone();
        metadata.notes = self.notes.clone();
    }

    /// As in "l1d 16 KiB, dtlb 16 entries".
    pub fn describe_capacities(&self) -> String {
        let sizes = self
            .target
            .reported
            .iter()
            .map(|(part, size)| format!("{part} {}", part.describe(*size)));
        sizes.collect::<Vec<_>>().join(", ")
    }

    /// The rows of `workloads.csv`.
    pub fn rows(&self) -> Vec<Workload> {
        self.entries.iter().map(|entry| entry.workload().clone()).collect()
    }
}
