//! What the host and the guest say to each other, as JSON.
//!
//! Every instruction that the guest runs is simulated, so it does nothing but open groups and run
//! windows. A request names all that it needs, so that a restarted guest can carry on.

use std::collections::BTreeMap;
use std::ffi::CStr;

use pmuscope_dataset::{Machine, PerfPmu};
use pmuscope_measure::{Arranged, Arrangement, Lineup, Sample, Tally};
use pmuscope_workloads::Target;
use serde::{Deserialize, Serialize};

/// The file in gem5's output folder that holds the guest's last answer, or its error.
pub(crate) const REPLY_FILE: &CStr = c"reply.json";

/// The guest's first answer, which it gives unasked. It must keep this shape in every version.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Greeting {
    pub version: String,
}

/// The host's answer to the greeting. The guest then gives its [`Description`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub target: Target,
    pub include_kernel: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Description {
    pub machine: Machine,
    pub perf: PerfPmu,
    /// The events that the PMU says it has.
    pub named_events: BTreeMap<String, u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    Arrange(Arrangement),
    /// Runs `workloads` once each, in one window.
    Screen {
        lineup: Lineup,
        workloads: Vec<String>,
    },
    Profile(Profile),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub lineup: Lineup,
    pub workload: String,
    /// What the host's catalogue says, so that two different builds are caught.
    pub instructions: Option<u64>,
    pub repeats: u32,
    pub dump_statistics: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Arranged(Arranged),
    Screened(Sample),
    /// Each repeat, with the number of windows up to its end. Its own are the last two of those.
    Profiled(Vec<(Sample, usize)>, Tally),
    /// The group did not run.
    Lost,
    /// Why the workload cannot run.
    Unavailable(String),
}
