//! The worker that holds a shared object.

use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use pmuscope_campaign::Error;
use pmuscope_campaign::worker::Service;
use pmuscope_dataset::Encoding;
use pmuscope_measure::{open_group, until_scheduled, window};
use pmuscope_pmu::{GroupOptions, Host, Pmu};
use pmuscope_valgrind::client;
use pmuscope_workloads::{Hook, Statement};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// A call that sleeps uses no CPU time, and must not be made ever longer for that.
const MOST_WALL_PER_CPU_TIME: u32 = 50;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Open(OsString),
    Describe,
    SetUp,
    Time(u64),
    Count { iterations: u64, pmu: String, options: GroupOptions, events: Vec<Encoding> },
    Simulate(u64),
}

impl fmt::Display for Request {
    /// Where the object was, to follow "crashed" or "hung".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open(_) => write!(f, "while it was loaded"),
            Self::Describe => write!(f, "in pmuscope_describe() or pmuscope_iterations()"),
            Self::SetUp => write!(f, "in setup()"),
            Self::Time(n) | Self::Count { iterations: n, .. } => write!(f, "in run({n})"),
            Self::Simulate(n) => write!(f, "in run({n}) under Valgrind"),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Unusable(String),
    Stated(Statement),
    Took(Duration),
    Counted(Vec<u64>),
    DidNotRun,
}

#[derive(Default)]
pub struct PluginWorker {
    hook: Option<Hook>,
    pmu: Option<Pmu>,
}

impl Service for PluginWorker {
    const ROLE: &'static str = "plugin";
    type Setup = ();
    type Request = Request;
    type Reply = Reply;

    fn start((): ()) -> Result<Self, Error> {
        Ok(Self::default())
    }

    fn handle(&mut self, request: Request) -> Result<Reply, Error> {
        match (request, &self.hook) {
            (Request::Open(path), _) => Ok(match Hook::open(path.as_ref()) {
                Ok(hook) => {
                    self.hook = Some(hook);
                    Reply::Done
                }
                Err(cause) => Reply::Unusable(cause),
            }),
            (_, None) => Err(Error::failed("no shared object is loaded")),
            (Request::Describe, Some(hook)) => {
                Ok(hook.statement().map_or_else(Reply::Unusable, Reply::Stated))
            }
            (Request::SetUp, Some(hook)) => {
                hook.setup();
                Ok(Reply::Done)
            }
            (Request::Time(iterations), Some(hook)) => {
                Ok(Reply::Took(time(hook, iterations).min(time(hook, iterations))))
            }
            (Request::Count { iterations, pmu, options, events }, Some(hook)) => {
                let pmu = match &self.pmu {
                    Some(known) => known,
                    None => self.pmu.insert(Pmu::named(&Host, &pmu).map_err(Error::failed)?),
                };
                let Ok(mut group) = open_group(&Host, pmu, &events, &options)? else {
                    return Ok(Reply::DidNotRun);
                };
                let mut counts = Vec::new();
                let mut count = || window(&mut group, &mut || hook.run(iterations), &mut counts);
                // The first call warms the caches, and the harness too.
                count()?;
                Ok(until_scheduled(count)?.map_or(Reply::DidNotRun, |_| Reply::Counted(counts)))
            }
            (Request::Simulate(iterations), Some(hook)) => {
                client::send(client::Request::Start);
                simulate(hook, iterations, client::Request::Zero);
                simulate(hook, iterations, client::Request::Dump);
                client::send(client::Request::Stop);
                Ok(Reply::Done)
            }
        }
    }
}

/// The time that a call takes, without the time for which other tasks held the CPU.
fn time(hook: &Hook, iterations: u64) -> Duration {
    let now = |clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default();
    let (wall, busy) = (now(ClockId::Monotonic), now(ClockId::ProcessCPUTime));
    hook.run(iterations);
    let (wall, busy) = (now(ClockId::Monotonic) - wall, now(ClockId::ProcessCPUTime) - busy);
    busy.max(wall / MOST_WALL_PER_CPU_TIME)
}

#[inline(never)]
fn simulate(hook: &Hook, iterations: u64, ending: client::Request) {
    client::send(client::Request::Zero);
    hook.run(iterations);
    client::send(ending);
}
