//! What parent and worker agree on.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// The first argument of a worker's command line. The second is its role.
pub(super) const MARKER: &str = "__worker";

/// What a worker does. Its standard input and output are /dev/null.
pub trait Service: Sized {
    const ROLE: &'static str;
    /// Sent again whenever the worker is restarted.
    type Setup: Serialize + DeserializeOwned;
    /// Should concern one workload, so that a failure can be blamed on it.
    type Request: Serialize + DeserializeOwned;
    type Reply: Serialize + DeserializeOwned;

    fn start(setup: Self::Setup) -> Result<Self, Error>;

    /// An error here ends the whole collection.
    fn handle(&mut self, request: Self::Request) -> Result<Self::Reply, Error>;
}

/// How a worker ended in the middle of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// With its signal or exit status, and its last words.
    Crashed(String),
    Hung(Duration),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crashed(cause) => write!(f, "crashed ({cause})"),
            Self::Hung(patience) => write!(f, "hung for {}", humantime::format_duration(*patience)),
        }
    }
}
