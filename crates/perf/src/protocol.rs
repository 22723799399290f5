//! What the sweep asks of the rig, which runs in the worker.
//!
//! A request names at most one workload, so that a crash can be blamed on it, and every group that
//! it needs, so that a new worker can carry on where a dead one stopped.

use std::collections::BTreeMap;

use pmuscope_pmu::GroupOptions;
use pmuscope_workloads::Target;
use serde::{Deserialize, Serialize};

use super::planner::{Lineup, Runnable};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub pmu: String,
    pub cpu: usize,
    pub target: Target,
    pub options: GroupOptions,
}

/// Each variant ends with the type of its answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    /// Runs each event alone. `Survey`.
    Survey { events: Vec<u64>, limit: usize, reads: Reads },
    /// Packs events that compete for counters. `Vec<Lineup>`.
    Pack { events: Vec<Runnable>, limit: usize, reads: Reads, orders: usize },
    /// Opens events that need no counters, and keeps them open. `(Vec<Lineup>, Vec<(u64, Rejection)>)`.
    Fill { events: Vec<u64>, limit: usize, reads: Reads },
    /// Closes every group. `()`.
    Close,
    /// Builds a workload and counts it. The answer is `Result<_, String>`, with the reason why the
    /// workload is unavailable.
    Run { workload: String, task: Task },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Task {
    /// One short window for each group. `Vec<Option<Vec<u64>>>`; `None` did not run.
    Screen { lineups: Vec<Lineup>, shorten_by: u64 },
    /// Differences of two windows. `Vec<Option<Vec<Sample>>>`; `None` did not run.
    Profile { lineups: Vec<Lineup>, reads: Reads, repeats: Option<u32>, seed: u64 },
    /// Which members repeat what their counter held before. `Option<Vec<Vec<bool>>>`; `None` if
    /// this workload cannot tell.
    Echo { lineups: Vec<Lineup>, limit: usize },
    /// The fastest of many runs, in nanoseconds. `f64`.
    Time,
}

/// How a group is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reads {
    /// By system call: cheap to open, and all members stop at the same moment.
    Plain,
    /// As `--read` says.
    Chosen,
}

/// One repeat of one lineup: a window of `2n` iterations less one of `n`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// Which of the lineup's orders was used.
    pub order: usize,
    pub counts: Vec<i64>,
    /// The longer window's counts, with the harness's share still in them.
    pub gross: Vec<u64>,
    pub nanoseconds: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub answer: serde_json::Value,
    pub tally: Tally,
}

/// The windows of one request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub windows: u64,
    /// Spent inside the windows that were kept.
    pub nanoseconds: u64,
    pub rejected: BTreeMap<String, u64>,
    /// Windows that were kept although every attempt was preempted.
    pub disturbed: u64,
}

impl Tally {
    pub(crate) fn reject(&mut self, reason: &str, windows: u64) {
        *self.rejected.entry(reason.to_owned()).or_default() += windows;
    }
}
