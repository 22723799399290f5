//! What can go wrong with a simulated machine.

use std::path::PathBuf;
use std::time::Duration;

use humantime::format_duration;

#[derive(Debug, thiserror::Error)]
pub(super) enum Gem5Error {
    #[error("--{flag} {} {problem}", path.display())]
    Input { flag: &'static str, path: PathBuf, problem: &'static str },
    #[error("the guest kernel panicked: {0}")]
    Panic(String),
    #[error("gem5 stopped ({status}): {last_words}")]
    Exited { status: String, last_words: String },
    #[error("the guest timed out after {}; {flag} allows it longer", format_duration(*limit))]
    Timeout { limit: Duration, flag: &'static str },
    #[error("in the guest: {0}")]
    Guest(String),
    #[error("{0}; build --gem5-collect from the same source as this program")]
    Mismatch(String),
}

impl From<Gem5Error> for pmuscope_campaign::Error {
    fn from(error: Gem5Error) -> Self {
        Self::failed(error)
    }
}

impl Gem5Error {
    /// Whether `error` means that the machine died or hung, which a workload may have caused.
    pub(super) fn is_crash(error: &pmuscope_campaign::Error) -> bool {
        let pmuscope_campaign::Error::Failed(cause) = error else { return false };
        matches!(
            cause.downcast_ref(),
            Some(Self::Panic(_) | Self::Exited { .. } | Self::Timeout { .. })
        )
    }
}
