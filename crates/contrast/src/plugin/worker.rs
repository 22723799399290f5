//! The worker that holds a shared object.

use std::path::PathBuf;
use std::time::Duration;

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{GroupOptions, Host, Pmu};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::hook::{Hook, Silence};
use pmuscope_campaign::Error;
use pmuscope_campaign::worker::Service;
use pmuscope_measure::{open_group, until_scheduled, window};
use pmuscope_valgrind::client;

/// A call that sleeps uses no CPU time, and must not be made ever longer for that.
const MOST_WALL_PER_CPU_TIME: u32 = 50;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Load(PathBuf),
    Time(u64),
    Count { iterations: u64, pmu: String, options: GroupOptions, events: Vec<Encoding> },
    Simulate(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Unloadable(String),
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
    const ROLE: &'static str = "contrast";
    type Setup = ();
    type Request = Request;
    type Reply = Reply;

    fn start((): ()) -> Result<Self, Error> {
        Ok(Self::default())
    }

    fn handle(&mut self, request: Request) -> Result<Reply, Error> {
        let _silence = Silence::new().map_err(Error::io("hide a shared object's output"))?;
        match (request, &self.hook) {
            (Request::Load(path), _) => Ok(match Hook::load(&path) {
                Ok(hook) => {
                    self.hook = Some(hook);
                    Reply::Done
                }
                Err(cause) => Reply::Unloadable(cause),
            }),
            (_, None) => Err(Error::failed("no shared object is loaded")),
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
