//! The measuring side: a pinned thread, its open groups and one workload at a time.

mod echo;
mod groups;
mod repeats;
mod window;

use std::time::Instant;

use pmuscope_pmu::{GroupOptions, Host, Kernel, Pinned, Pmu, ReadMode};
use pmuscope_workloads::{Arena, Catalogue, Stage, Subject};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::Serialize;
use serde_json::Value;

use super::planner::Planner;
use super::protocol::{Reads, Reply, Request, Setup, Tally, Task};
use crate::Error;
use crate::worker::Service;
use groups::OpenGroups;
use window::Windows;

pub(super) use repeats::FEWEST_REPEATS;

/// About 10 ms: long enough for an idle core to reach its working frequency.
const TIMED_RUNS: usize = 100;

pub(crate) struct Rig<'k> {
    kernel: &'k dyn Kernel,
    pmu: Pmu,
    cpu: usize,
    options: GroupOptions,
    catalogue: Catalogue,
    stage: Box<dyn Stage + 'k>,
    groups: OpenGroups<'k>,
    _pinned: Pinned<'k>,
}

impl Service for Rig<'static> {
    const ROLE: &'static str = "perf";
    type Setup = Setup;
    type Request = Request;
    type Reply = Reply;

    fn start(setup: Setup) -> Result<Self, Error> {
        Self::with_arena(&Host, &setup)
    }

    fn handle(&mut self, request: Request) -> Result<Reply, Error> {
        self.answer(&request)
    }
}

impl<'k> Rig<'k> {
    pub(crate) fn with_arena(kernel: &'k dyn Kernel, setup: &Setup) -> Result<Self, Error> {
        // Every event is a descriptor, and the usual soft limit of 1,024 is only a default.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        Self::new(kernel, setup, || Ok(Box::new(Arena::new(&setup.target).map_err(Error::failed)?)))
    }

    /// The stage is made once the thread is pinned, so that its memory lies near the CPU.
    pub(crate) fn new(
        kernel: &'k dyn Kernel,
        setup: &Setup,
        stage: impl FnOnce() -> Result<Box<dyn Stage + 'k>, Error>,
    ) -> Result<Self, Error> {
        let pmu = Pmu::named(kernel, &setup.pmu).map_err(Error::failed)?;
        Ok(Self {
            _pinned: Pinned::to(kernel, setup.cpu).map_err(Error::failed)?,
            groups: OpenGroups::new(kernel, pmu.clone()),
            kernel,
            pmu,
            cpu: setup.cpu,
            options: setup.options,
            catalogue: Catalogue::new(&setup.target).map_err(Error::failed)?,
            stage: stage()?,
        })
    }

    pub(crate) fn answer(&mut self, request: &Request) -> Result<Reply, Error> {
        let mut migrated = 0;
        loop {
            self.return_to_cpu()?;
            let mut tally = Tally::default();
            let answer = self.attempt(request, &mut tally)?;
            // A pinned thread moves only when its cpuset changes or its CPU goes offline.
            if !self.return_to_cpu()? {
                if migrated > 0 {
                    tally.reject("migrated", migrated);
                }
                return Ok(Reply { answer, tally });
            }
            migrated += tally.windows;
        }
    }

    /// Returns whether the thread had been let go.
    fn return_to_cpu(&self) -> Result<bool, Error> {
        if self.kernel.allowed_cpus() == [self.cpu] {
            return Ok(false);
        }
        match self.kernel.set_allowed_cpus(&[self.cpu]) {
            Ok(()) if self.kernel.allowed_cpus() == [self.cpu] => Ok(true),
            _ => Err(Error::failed(format!(
                "CPU {} was taken away during the run; repeat the command to carry on",
                self.cpu
            ))),
        }
    }

    fn attempt(&mut self, request: &Request, tally: &mut Tally) -> Result<Value, Error> {
        match *request {
            Request::Survey { ref events, limit, reads } => {
                encode(self.planner(limit, reads).survey(events)?)
            }
            Request::Pack { ref events, limit, reads, orders } => {
                encode(self.planner(limit, reads).pack(events, orders)?)
            }
            Request::Fill { ref events, limit, reads } => {
                encode(self.groups.fill(events, limit, options_for(self.options, reads))?)
            }
            Request::Close => {
                self.groups.close();
                Ok(Value::Null)
            }
            Request::Run { ref workload, ref task } => encode(self.run(workload, task, tally)?),
        }
    }

    fn planner(&mut self, limit: usize, reads: Reads) -> Planner<'_> {
        self.groups.close();
        let options = options_for(self.options, reads);
        Planner { kernel: self.kernel, pmu: &self.pmu, options, limit }
    }

    fn run(
        &mut self,
        workload: &str,
        task: &Task,
        tally: &mut Tally,
    ) -> Result<Result<Value, String>, Error> {
        let Some(entry) = self.catalogue.get(workload) else {
            return Err(Error::failed(format!("the worker has no workload {workload}")));
        };
        let plain = options_for(self.options, Reads::Plain);
        // Opening evicts caches, so it comes before the workload is warmed.
        match task {
            Task::Screen { lineups, .. } | Task::Echo { lineups, .. } => {
                self.groups.open(lineups, plain)?;
            }
            Task::Profile { lineups, reads, .. } => {
                self.groups.open(lineups, options_for(self.options, *reads))?;
            }
            Task::Time => {}
        }
        let mut subject = match self.stage.load(entry) {
            Ok(subject) => subject,
            Err(pmuscope_workloads::Error::Unavailable { reason, .. }) => return Ok(Err(reason)),
            Err(error) => return Err(Error::failed(error)),
        };
        let mut windows = Windows::new(self.kernel, entry, &mut *subject, tally);
        let groups = &mut self.groups;
        let answer = match *task {
            Task::Screen { ref lineups, shorten_by } => {
                let mut counts = Vec::with_capacity(lineups.len());
                for lineup in lineups {
                    counts.push(match groups.get(&lineup.orders[0]) {
                        Some(group) => windows.single(group, shorten_by)?.map(<[u64]>::to_vec),
                        None => None,
                    });
                }
                encode(counts)
            }
            Task::Profile { ref lineups, repeats, seed, .. } => {
                encode(repeats::measure(&mut windows, groups, lineups, repeats, seed)?)
            }
            Task::Echo { ref lineups, limit } => {
                let planner =
                    Planner { kernel: self.kernel, pmu: &self.pmu, options: plain, limit };
                encode(echo::find(&planner, &mut windows, groups, lineups)?)
            }
            Task::Time => encode(fastest_run(&mut *subject, entry.iterations())),
        };
        answer.map(Ok)
    }
}

fn options_for(mut chosen: GroupOptions, reads: Reads) -> GroupOptions {
    if reads == Reads::Plain {
        chosen.read = ReadMode::Syscall;
    }
    chosen
}

fn fastest_run(subject: &mut dyn Subject, iterations: u64) -> f64 {
    let time = |_| {
        let start = Instant::now();
        subject.run(iterations);
        start.elapsed().as_nanos() as f64
    };
    (0..TIMED_RUNS).map(time).fold(f64::MAX, f64::min)
}

fn encode(answer: impl Serialize) -> Result<Value, Error> {
    serde_json::to_value(answer).map_err(Error::failed)
}
