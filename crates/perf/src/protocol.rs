//! What the sweep asks of the rig, which runs in the worker.
//!
//! A request names at most one workload, so that a crash can be blamed on it, and every group that
//! it needs, so that a new worker can carry on where a dead one stopped.

use pmuscope_measure::{Arranged, Arrangement, Lineup, Sample, Tally};
use pmuscope_workloads::Target;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub counters: pmuscope_measure::Setup,
    pub target: Target,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Arrange(Arrangement),
    /// Builds a workload, and counts it with each lineup.
    Run {
        workload: String,
        lineups: Vec<Lineup>,
        task: Task,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Task {
    /// One short window.
    Screen { shorten_by: u64 },
    /// One short window in each round, but long enough to count what is rare.
    Fingerprint { rounds: usize },
    /// One difference of two short windows.
    Audit { seed: u64 },
    /// Differences of two windows.
    Profile { repeats: Option<u32>, seed: u64 },
    /// Which members repeat what their counter held before.
    Echo { limit: usize },
    /// The fastest of many runs.
    Time,
}

impl Task {
    /// A workload triggers its behaviour in every iteration, so a short window loses nothing.
    pub const FULL_GROUPS: Self = Self::Screen { shorten_by: 4 };
    /// That pass has a group for each event, where the first had one for six or eight.
    pub const EVERY_COUNTER: Self = Self::Screen { shorten_by: 16 };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Arranged(Arranged),
    /// For each lineup; `None` did not run.
    Samples(Vec<Option<Vec<Sample>>>),
    /// `None` if this workload cannot tell.
    Echoes(Option<Vec<Vec<bool>>>),
    Nanoseconds(f64),
    /// Why the workload cannot run.
    Unavailable(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub answer: Answer,
    pub tally: Tally,
}
