//! How a collection ends early, and the exit status of each way.

use std::io;
use std::process::ExitCode;

/// What clap exits with.
const BAD_USAGE: u8 = 2;
/// `EX_TEMPFAIL` of sysexits.h, which job schedulers can be told to requeue.
const TRY_AGAIN: u8 = 75;

/// Why a collection did not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options ask for something that makes no sense.
    #[error("{0}")]
    Usage(String),
    /// A signal or the time limit ended the run early. The same command carries on.
    #[error("stopped by {0}; repeat the command to carry on")]
    Stopped(&'static str),
    /// The run folder cannot be written or resumed.
    #[error(transparent)]
    Dataset(#[from] pmuscope_dataset::Error),
    #[error(transparent)]
    Measuring(#[from] pmuscope_measure::Error),
    /// A file or a process outside the run folder failed.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried, as it follows the word "cannot".
        action: String,
        /// The system's error.
        cause: io::Error,
    },
    /// A source could not measure.
    #[error(transparent)]
    Failed(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// 2 for bad usage, 75 for a run that stopped early and can be resumed, and otherwise 1.
    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Usage(_) => ExitCode::from(BAD_USAGE),
            Self::Stopped(_) => ExitCode::from(TRY_AGAIN),
            _ => ExitCode::FAILURE,
        }
    }

    /// Wraps a source's own error, or a message.
    pub fn failed(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Failed(cause.into())
    }

    /// For `map_err`; `action` follows the word "cannot".
    pub fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action: action.into(), cause }
    }
}
