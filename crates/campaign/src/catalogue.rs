//! The workloads that the options select.

use pmuscope_dataset::Workload;
use pmuscope_workloads::{Catalogue, Entry, Target};

use crate::{Error, Options, Preset};

/// A catalogue, narrowed by `--workloads`. A worker rebuilds it from [`Self::target`], and finds
/// entries by name.
pub(crate) struct ChosenWorkloads {
    pub target: Target,
    pub entries: Vec<Entry>,
    /// What the catalogue skipped or cut short, for the dataset's notes.
    pub notes: Vec<String>,
}

impl ChosenWorkloads {
    /// The workloads for counters that run on `cpu`.
    pub(crate) fn native(options: &Options, cpu: usize) -> Result<Self, Error> {
        let preset = match options.preset {
            Preset::Default => pmuscope_workloads::Preset::Hardware,
            Preset::Simulator => pmuscope_workloads::Preset::Tiny,
        };
        Self::new(options, Target::host(preset, cpu))
    }

    pub(crate) fn new(options: &Options, mut target: Target) -> Result<Self, Error> {
        target.seed = options.seed;
        let catalogue = Catalogue::new(&target).map_err(Error::failed)?;
        let matches = |pattern: &glob::Pattern, entry: &Entry| {
            pattern.matches(entry.name()) || pattern.matches(&entry.workload().family)
        };
        for pattern in &options.workloads {
            if !catalogue.entries().iter().any(|entry| matches(pattern, entry)) {
                return Err(Error::Usage(format!(
                    "--workloads {pattern} matches no workload; `pmuscope workloads` lists them"
                )));
            }
        }
        let is_chosen = |entry: &&Entry| {
            options.workloads.is_empty()
                || options.workloads.iter().any(|pattern| matches(pattern, entry))
        };
        let entries = catalogue.entries().iter().filter(is_chosen).cloned().collect();
        Ok(Self { target, entries, notes: catalogue.notes().to_vec() })
    }

    /// The rows of `workloads.csv`.
    pub(crate) fn rows(&self) -> Vec<Workload> {
        self.entries.iter().map(|entry| entry.workload().clone()).collect()
    }
}
