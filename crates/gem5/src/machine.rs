//! The simulated machine, and the files that it is made from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use pmuscope_campaign::ChosenWorkloads;
use pmuscope_dataset::Structure;

/// Each field is named after its `--gem5-*` flag.
#[derive(Clone, Debug)]
pub struct Machine {
    pub cpu: String,
    pub prefetcher: String,
    pub capacities: BTreeMap<Structure, u64>,
    pub gem5: Option<PathBuf>,
    pub kernel: Option<PathBuf>,
    pub bootloader: Option<PathBuf>,
    pub collect: Option<PathBuf>,
    pub checkpoints: Option<PathBuf>,
    pub boot_timeout: Duration,
}

impl Machine {
    /// Roughly, for one pass with the default sizes.
    pub(crate) fn time_per_workload(&self) -> Duration {
        Duration::from_millis(if ["minor", "o3"].contains(&&*self.cpu) { 750 } else { 450 })
    }

    pub(crate) fn describe(&self, workloads: &ChosenWorkloads) -> String {
        let sizes = workloads.describe_capacities();
        format!("{} CPU, prefetcher {}; {sizes}", self.cpu, self.prefetcher)
    }

    /// The options of `machine.py` that shape the machine, without their dashes.
    pub(crate) fn shape(&self) -> Vec<(&'static str, String)> {
        let sizes = self.capacities.iter().map(|(part, size)| (part.name(), size.to_string()));
        [("cpu", self.cpu.clone()), ("prefetcher", self.prefetcher.clone())]
            .into_iter()
            .chain(sizes)
            .collect()
    }
}
