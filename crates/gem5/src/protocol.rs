//! What the host and the guest say to each other, as JSON.
//!
//! Every instruction that the guest runs is simulated, so it does nothing but run windows. The
//! host plans, subtracts and stores.

use std::collections::BTreeMap;
use std::ffi::CStr;

use pmuscope_dataset::{Machine, PerfPmu};
use pmuscope_workloads::Target;
use serde::{Deserialize, Serialize};

/// The file in gem5's output folder that holds the guest's last `Result<Reply, String>`.
pub(super) const REPLY_FILE: &CStr = c"reply.json";

/// The guest's first reply, which it gives unasked. It must keep this shape in every version.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Greeting {
    pub version: String,
}

/// The first request; the reply is a [`Description`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Setup {
    pub target: Target,
    pub include_kernel: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Description {
    pub machine: Machine,
    pub perf: PerfPmu,
    /// The events that the PMU says it has.
    pub named_events: BTreeMap<String, u64>,
    /// The cycle event, which has a counter of its own.
    pub cycles: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// Runs `workloads` once each under one group; the reply is a [`Screened`].
    Screen { events: Vec<u64>, workloads: Vec<String> },
    /// The reply is a [`Profiled`].
    Profile(Profile),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Profile {
    /// May be empty, if only statistics are wanted.
    pub events: Vec<u64>,
    pub workload: String,
    /// What the host's catalogue says, so that two different builds are caught.
    pub instructions: Option<u64>,
    pub repeats: u32,
    pub dump_statistics: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Screened {
    /// One total for each event.
    Counts(Vec<u64>),
    Refused {
        event: u64,
        reason: String,
    },
    Unscheduled,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Profiled {
    /// In order, with one block of `stats.txt` each if that was asked for. Those that are not
    /// interrupted come in pairs: `2n` iterations, then `n`.
    Windows(Vec<Window>),
    Unavailable(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Window {
    /// Empty if the group did not run throughout.
    pub counts: Vec<u64>,
    pub nanoseconds: u64,
    /// A timer tick fell into it, so it was run again.
    pub interrupted: bool,
}
