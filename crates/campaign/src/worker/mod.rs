//! Workers: this binary, executed again, so that a workload's crash or hang ends only the worker.
//!
//! Parent and worker exchange lines of JSON over the worker's standard input and output.

mod parent;
mod serve;

use std::fmt;
use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use parent::Worker;

use crate::Error;
use crate::determinism::TrialWorker;
use crate::source::perf::Rig;
use crate::source::valgrind::SimulatedWorker;

/// The first argument of a worker's command line. The second is its role.
const MARKER: &str = "__worker";

/// One line for each kind of worker: `(Kind::ROLE, serve::serve::<Kind>)`.
const ROLES: &[Role] = &[
    (SimulatedWorker::ROLE, serve::serve::<SimulatedWorker>),
    (Rig::ROLE, serve::serve::<Rig>),
    (TrialWorker::ROLE, serve::serve::<TrialWorker>),
    // A static binary cannot load shared objects.
    #[cfg(not(target_feature = "crt-static"))]
    (crate::contrast::PluginWorker::ROLE, serve::serve::<crate::contrast::PluginWorker>),
];

type Role = (&'static str, fn() -> ExitCode);

/// What a worker does. It must leave standard input and output alone.
pub(crate) trait Service: Sized {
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
pub(crate) enum Failure {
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

/// If this process was started as a worker, serves its parent and returns the status to exit with.
pub fn serve_if_worker() -> Option<ExitCode> {
    crate::source::gem5::serve_if_guest();
    let mut arguments = std::env::args_os().skip(1);
    let role = arguments.next().filter(|first| first == MARKER).and(arguments.next())?;
    ROLES.iter().find(|(name, _)| role == *name).map(|(_, serve)| serve())
}
