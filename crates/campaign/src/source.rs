//! Where counts come from. A new source is one folder here, and one case in the choice of sources.

pub(crate) mod gem5;
pub(crate) mod perf;
pub(crate) mod valgrind;

use std::time::Duration;

use pmuscope_dataset::{Metadata, Workload};

use crate::Error;
use crate::progress::Progress;
use crate::recording::Recording;

/// Measures one dataset. Opening a source finds every fault that it can, and writes nothing.
pub(crate) trait Source {
    fn plan(&self) -> Plan;

    /// Gives a status to every event that has none in `recording` yet.
    ///
    /// It calls [`Recording::checkpoint`] before each batch and passes [`Error::Stopped`] up.
    fn measure(&mut self, recording: &mut Recording, progress: &Progress) -> Result<(), Error>;
}

/// What a source is about to do.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// Its `settings`, `machine` and `includes_kernel` decide whether a run may be resumed or
    /// merged. The command, the start time and the settings that all sources share are added later.
    pub metadata: Metadata,
    /// The same options on the same CPU model must always give the same table.
    pub workloads: Vec<Workload>,
    /// The events to try in this shard; in a staged sweep, those of the first stage.
    pub events: usize,
    /// Further lines for the printed plan, such as "groups of 6 on CPU 3".
    pub details: Vec<String>,
    /// How long the whole dataset takes if no event is live, and if all are.
    pub estimate: (Duration, Duration),
}
