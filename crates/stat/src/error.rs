use std::io;

/// Why a program was not measured.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The dataset's recipes do not hold on this machine.
    #[error("the recipes of `{pmu}` cannot be used here: {reason}")]
    Foreign {
        /// The name of the dataset.
        pmu: String,
        /// Why not, and what to do.
        reason: String,
    },
    /// The program did not start.
    #[error("cannot start {program}: {cause}")]
    Start {
        /// As the user wrote it.
        program: String,
        /// The system's error.
        cause: io::Error,
    },
    /// The program started, but could not be watched.
    #[error("cannot wait for the program: {0}")]
    Wait(#[source] io::Error),
    /// The kernel would not count.
    #[error(transparent)]
    Pmu(#[from] pmuscope_pmu::Error),
    /// Groups could not be tried.
    #[error(transparent)]
    Measure(#[from] pmuscope_measure::Error),
    /// Valgrind is missing, or wrote no counts.
    #[error(transparent)]
    Valgrind(#[from] pmuscope_campaign::Error),
}

impl Error {
    /// The status that a shell gives a program that it cannot start.
    pub fn shell_status(&self) -> Option<u8> {
        match self {
            Self::Start { cause, .. } if cause.kind() == io::ErrorKind::NotFound => Some(127),
            Self::Start { .. } => Some(126),
            _ => None,
        }
    }
}
