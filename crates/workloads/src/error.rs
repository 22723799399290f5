use std::io;

/// Why a catalogue could not be made, or a workload could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot make workloads for this machine: {0}")]
    InvalidTarget(String),
    #[error("cannot run these workloads here: {0}")]
    WrongMachine(String),
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: io::Error },
    /// Only this workload is affected: skip it, and say so.
    #[error("workload {workload} cannot run: {reason}")]
    Unavailable { workload: String, reason: String },
}
