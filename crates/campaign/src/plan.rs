//! What a source is asked for, and what it proposes.

use std::time::{Duration, Instant};

use pmuscope_dataset::{Metadata, Workload};

/// How thoroughly to measure, and for how long. `None` leaves it to the source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub repeats: Option<u32>,
    pub no_screen: bool,
    pub seed: u64,
    pub batch_size: Option<usize>,
    pub time_limit: Option<Duration>,
    pub workload_timeout: Option<Duration>,
}

impl Effort {
    /// When the time limit runs out, if it starts now.
    pub fn deadline(&self) -> Option<Instant> {
        self.time_limit.and_then(|limit| Instant::now().checked_add(limit))
    }

    /// The most events in a batch of groups of `group`; at least 1.
    pub fn batch_limit(&self, group: usize) -> usize {
        // The batch in hand overruns the time limit. A group takes about a second, so this keeps
        // the overrun near a quarter of a short limit.
        let within =
            |limit: Duration| (limit.as_secs() as usize / 4).max(1).saturating_mul(group.max(1));
        self.batch_size.or(self.time_limit.map(within)).unwrap_or(usize::MAX)
    }
}

/// What a source is about to do.
#[derive(Clone, Debug)]
pub struct Plan {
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
