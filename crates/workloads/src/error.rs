//! Why workloads cannot be made or run.

use std::io;

/// Why a catalogue could not be made, or a workload could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A size in the [`Target`](crate::Target) is out of range.
    #[error("cannot make workloads for this machine: {0}")]
    InvalidTarget(String),
    /// The workloads were made for another machine than this one.
    #[error("cannot run these workloads here: {0}")]
    WrongMachine(String),
    /// The operating system refused something that every workload needs.
    #[error("cannot {action}: {cause}")]
    System {
        /// What was attempted.
        action: &'static str,
        /// What the system answered.
        cause: io::Error,
    },
    /// Only this workload is affected: skip it, and say so.
    #[error("workload {workload} cannot run: {reason}")]
    Unavailable {
        /// The name of the workload.
        workload: String,
        /// A clause that says what it lacks.
        reason: String,
    },
}
