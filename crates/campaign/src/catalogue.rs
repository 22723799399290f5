//! The workloads that the options select.

use pmuscope_dataset::Workload;
use pmuscope_workloads::{Catalogue, Entry, Target};

use crate::Error;

/// `--workloads`, and the seed of the catalogue.
#[derive(Clone, Debug, Default)]
pub struct WorkloadChoice {
    /// Without any, all are chosen.
    pub patterns: Vec<glob::Pattern>,
    pub seed: u64,
}

/// A catalogue, narrowed by `--workloads`. A worker rebuilds it from [`Self::target`], and finds
/// entries by name.
pub struct ChosenWorkloads {
    pub target: Target,
    pub entries: Vec<Entry>,
    /// What the catalogue skipped or cut short, for the dataset's notes.
    pub notes: Vec<String>,
}

impl ChosenWorkloads {
    pub fn new(choice: &WorkloadChoice, mut target: Target) -> Result<Self, Error> {
        target.seed = choice.seed;
        let catalogue = Catalogue::new(&target).map_err(Error::failed)?;
        let matches = |pattern: &glob::Pattern, entry: &Entry| {
            pattern.matches(entry.name()) || pattern.matches(&entry.workload().family)
        };
        for pattern in &choice.patterns {
            if !catalogue.entries().iter().any(|entry| matches(pattern, entry)) {
                return Err(Error::Usage(format!(
                    "--workloads {pattern} matches no workload; `pmuscope workloads` lists them"
                )));
            }
        }
        let is_chosen = |entry: &&Entry| {
            choice.patterns.is_empty()
                || choice.patterns.iter().any(|pattern| matches(pattern, entry))
        };
        let entries = catalogue.entries().iter().filter(is_chosen).cloned().collect();
        Ok(Self { target, entries, notes: catalogue.notes().to_vec() })
    }

    /// The rows of `workloads.csv`.
    pub fn rows(&self) -> Vec<Workload> {
        self.entries.iter().map(|entry| entry.workload().clone()).collect()
    }
}
