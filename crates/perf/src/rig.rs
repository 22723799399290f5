//! The measuring side: a pinned thread, its open groups and one workload at a time.

use std::time::Instant;

use pmuscope_campaign::Error;
use pmuscope_campaign::worker::Service;
use pmuscope_measure::{
    Counters, Lineup, Reads, Tally, Windows, find_echoes, in_rounds, until_agreed,
};
use pmuscope_pmu::{Host, Kernel};
use pmuscope_workloads::{Arena, Catalogue, Stage, Subject};

use crate::protocol::{Answer, Reply, Request, Setup, Task};

/// About 10 ms: long enough for an idle core to reach its working frequency.
const TIMED_RUNS: usize = 100;
/// A system call or a fault happens once in an iteration, and fewer would be lost in the noise.
const FEWEST_PRINTED_ITERATIONS: u64 = 16;

pub struct Rig<'k> {
    catalogue: Catalogue,
    stage: Box<dyn Stage + 'k>,
    counters: Counters<'k>,
}

impl Service for Rig<'_> {
    const ROLE: &'static str = "perf";
    type Setup = Setup;
    type Request = Request;
    type Reply = Reply;

    fn start(setup: Setup) -> Result<Self, Error> {
        Self::new(&Host, &setup, || Ok(Box::new(Arena::new(&setup.target).map_err(Error::failed)?)))
    }

    fn handle(&mut self, request: Request) -> Result<Reply, Error> {
        let mut migrated = 0;
        loop {
            self.counters.return_to_cpu()?;
            let mut tally = Tally::default();
            let answer = match &request {
                Request::Arrange(request) => Answer::Arranged(self.counters.arrange(request)?),
                Request::Run { workload, lineups, task } => {
                    self.run(workload, lineups, *task, &mut tally)?
                }
            };
            // A pinned thread moves only when its cpuset changes or its CPU goes offline.
            if !self.counters.return_to_cpu()? {
                if migrated > 0 {
                    tally.reject("migrated", migrated);
                }
                return Ok(Reply { answer, tally });
            }
            migrated += tally.windows;
        }
    }
}

impl<'k> Rig<'k> {
    /// The stage is made once the thread is pinned, so that its memory lies near the CPU.
    pub fn new(
        kernel: &'k dyn Kernel,
        setup: &Setup,
        stage: impl FnOnce() -> Result<Box<dyn Stage + 'k>, Error>,
    ) -> Result<Self, Error> {
        Ok(Self {
            counters: Counters::new(kernel, &setup.counters)?,
            catalogue: Catalogue::new(&setup.target).map_err(Error::failed)?,
            stage: stage()?,
        })
    }

    fn run(
        &mut self,
        workload: &str,
        lineups: &[Lineup],
        task: Task,
        tally: &mut Tally,
    ) -> Result<Answer, Error> {
        let Some(entry) = self.catalogue.get(workload) else {
            return Err(Error::failed(format!("the worker has no workload {workload}")));
        };
        let counters = &mut self.counters;
        // Opening evicts caches, so it comes before the workload is warmed.
        let reads = if matches!(task, Task::Profile { .. }) { Reads::Chosen } else { Reads::Plain };
        counters.open(lineups, reads)?;
        let mut subject = match self.stage.load(entry) {
            Err(pmuscope_workloads::Error::Unavailable { reason, .. }) => {
                return Ok(Answer::Unavailable(reason));
            }
            subject => subject.map_err(Error::failed)?,
        };
        let mut windows = Windows::new(counters.kernel, entry, &mut *subject, tally);
        // A user's code need not trigger an event in every iteration.
        let at_most = |shorten_by: u64| if entry.user().is_some() { 1 } else { shorten_by };
        let answer = match task {
            Task::Screen { shorten_by } => {
                Answer::Samples(in_rounds(&mut windows, counters, lineups, at_most(shorten_by), 1)?)
            }
            Task::Fingerprint { rounds } => {
                let shorten_by = (entry.iterations() / FEWEST_PRINTED_ITERATIONS).clamp(1, 4);
                Answer::Samples(in_rounds(
                    &mut windows,
                    counters,
                    lineups,
                    at_most(shorten_by),
                    rounds,
                )?)
            }
            Task::Audit { seed } => {
                windows.shorten_pairs();
                Answer::Samples(until_agreed(&mut windows, counters, lineups, Some(1), seed)?)
            }
            Task::Profile { repeats, seed } => {
                Answer::Samples(until_agreed(&mut windows, counters, lineups, repeats, seed)?)
            }
            Task::Echo { limit } => {
                Answer::Echoes(find_echoes(&mut windows, counters, lineups, limit)?)
            }
            Task::Time => Answer::Nanoseconds(fastest_run(&mut *subject, entry.iterations())),
        };
        // A user's code may move on purpose. If its counters cannot follow, no event is at fault.
        let has_moved = entry.user().is_some() && counters.return_to_cpu()?;
        if has_moved && matches!(&answer, Answer::Samples(all) if all.contains(&None)) {
            return Ok(Answer::Unavailable(
                "it moves to a CPU that lacks these counters".to_owned(),
            ));
        }
        Ok(answer)
    }
}

fn fastest_run(subject: &mut dyn Subject, iterations: u64) -> f64 {
    let time = |_| {
        let start = Instant::now();
        subject.run(iterations);
        start.elapsed().as_nanos() as f64
    };
    (0..TIMED_RUNS).map(time).fold(f64::MAX, f64::min)
}
