//! The course of a sweep, and what its steps share.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pmuscope_dataset::{EventId, EventStatus, Status};
use pmuscope_workloads::Entry;
use serde::de::DeserializeOwned;

use super::control::Controls;
use super::planner::{Lineup, Rejection, Runnable, Survey, has_counters};
use super::protocol::{Reads, Reply, Request, Task};
use super::{PerfSource, Rig, batch};
use crate::progress::Progress;
use crate::recording::Recording;
use crate::worker::{Failure, Worker};
use crate::{Error, stop};

/// The slowest workload takes a second to build on hardware, and far longer under an emulator.
const PATIENCE: Duration = Duration::from_secs(60);
/// Closing a tracepoint, or a generous repeat of one group.
const PATIENCE_PER_STEP: Duration = Duration::from_millis(250);
/// What the group size is divided by in each attempt at events that have not run yet. The second
/// is planned afresh for the counters that are left; the last has every event alone.
const ATTEMPTS: [usize; 4] = [1, 1, 8, usize::MAX];
/// Gives a passing user of the counters time to go.
const PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 200 });
/// So many events that all open and never run are no property of the events.
const SUSPICIOUSLY_MANY: usize = 16;
/// The medians absorb a smaller share of preempted windows.
const NOTABLY_DISTURBED: f64 = 0.01;
/// Among the first few windows, a single preempted one is a large share.
const FEWEST_WINDOWS_TO_JUDGE: u64 = 1000;

/// The way to a rig.
pub(super) trait Link {
    fn call(&mut self, request: &Request, patience: Duration) -> Result<Outcome, Error>;
}

type Outcome = Result<Reply, Failure>;

impl Link for Worker<Rig<'static>> {
    fn call(&mut self, request: &Request, patience: Duration) -> Result<Outcome, Error> {
        Worker::call(self, request, patience)
    }
}

impl Link for Rig<'_> {
    fn call(&mut self, request: &Request, _: Duration) -> Result<Outcome, Error> {
        self.answer(request).map(Ok)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Screening,
    Profiling,
}

/// Events that are ready to be counted.
pub(super) enum Candidates {
    /// They have yet to be packed, into groups of at most `limit`.
    Competing { events: Vec<Runnable>, limit: usize, is_first_attempt: bool },
    /// They need no counters, and are open.
    Grouped(Vec<Lineup>),
}

pub(super) type Statuses = Vec<(u64, EventStatus)>;

pub(super) struct Sweep<'a> {
    pub source: &'a PerfSource<'a>,
    pub recording: &'a mut Recording,
    pub progress: &'a Progress,
    pub controls: Controls,
    pub random: fastrand::Rng,
    link: &'a mut dyn Link,
    phase: Phase,
    /// Time up to here is in the metadata.
    accounted: Instant,
    disturbed_windows: u64,
    /// The workloads that had failed before the batch in hand, with their causes.
    failed_earlier: BTreeMap<String, String>,
}

impl<'a> Sweep<'a> {
    pub(crate) fn new(
        source: &'a PerfSource<'a>,
        link: &'a mut dyn Link,
        recording: &'a mut Recording,
        progress: &'a Progress,
    ) -> Self {
        Self {
            source,
            recording,
            progress,
            controls: Controls::default(),
            random: fastrand::Rng::with_seed(source.options.seed),
            link,
            phase: if source.screens() { Phase::Screening } else { Phase::Profiling },
            accounted: Instant::now(),
            disturbed_windows: 0,
            failed_earlier: BTreeMap::new(),
        }
    }

    pub(crate) fn run(mut self) -> Result<(), Error> {
        let outcome = self.both_stages();
        // The windows of a batch that was cut short are in the metadata, so its time must be too.
        self.enter(self.phase);
        self.progress.finish();
        outcome
    }

    fn both_stages(&mut self) -> Result<(), Error> {
        self.stage(self.source.events.first_stage())?;
        let statuses = self.recording.statuses().iter();
        let responded: Vec<u64> = statuses
            .filter(|(_, status)| batch::has_responded(status))
            .filter_map(|(event, _)| event.config())
            .collect();
        self.stage(self.source.events.second_stage(&responded))?;
        self.look_for_filter();
        Ok(())
    }

    fn stage(&mut self, mut events: Vec<u64>) -> Result<(), Error> {
        events.retain(|&config| self.recording.status(&EventId::raw(config)).is_none());
        if self.source.screens() && !events.is_empty() {
            events = self.screen(events)?;
        }
        if events.is_empty() { Ok(()) } else { self.profile(events) }
    }

    /// Books the time since the last call, and goes on in `phase`.
    pub(crate) fn enter(&mut self, phase: Phase) {
        let seconds =
            std::mem::replace(&mut self.accounted, Instant::now()).elapsed().as_secs_f64();
        let timing = &mut self.recording.metadata_mut().timing;
        match std::mem::replace(&mut self.phase, phase) {
            Phase::Screening => timing.screening_seconds += seconds,
            Phase::Profiling => timing.profiling_seconds += seconds,
        }
    }

    /// Deals events into equal parts of at most `size`, each in ascending order.
    ///
    /// Neighbouring IDs tend to need the same counters, and a mixture packs into fewer groups.
    pub(crate) fn deal(&mut self, mut events: Vec<u64>, size: usize) -> Vec<Vec<u64>> {
        if has_counters(&self.source.pmu) {
            self.random.shuffle(&mut events);
        }
        let parts = events.len().div_ceil(size).max(1);
        let even = events.len().div_ceil(parts).next_multiple_of(self.source.typical_group());
        let mut parts: Vec<_> = events.chunks(even.clamp(1, size)).map(<[u64]>::to_vec).collect();
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts
    }

    /// Offers events to `count`, which returns those that stopped running, and offers these again
    /// in smaller groups. Returns the status of each event that never got through.
    pub(crate) fn until_counted(
        &mut self,
        events: &[u64],
        reads: Reads,
        mut count: impl FnMut(&mut Self, Candidates) -> Result<Vec<u64>, Error>,
    ) -> Result<Statuses, Error> {
        let mut statuses = Statuses::new();
        let mut pending = events.to_vec();
        for (attempt, divisor) in ATTEMPTS.into_iter().enumerate() {
            if pending.is_empty() {
                break;
            }
            std::thread::sleep(PAUSE * attempt as u32);
            let (events, limit) = (std::mem::take(&mut pending), self.source.limit);
            let (candidates, rejected) = if has_counters(&self.source.pmu) {
                let survey: Survey = self.ask(&Request::Survey { events, limit, reads })?;
                let (limit, is_first_attempt) = (limit.div_ceil(divisor), attempt == 0);
                let events = survey.runnable;
                (Candidates::Competing { events, limit, is_first_attempt }, survey.rejected)
            } else {
                let (lineups, rejected) = self.ask(&Request::Fill { events, limit, reads })?;
                (Candidates::Grouped(lineups), rejected)
            };
            for (config, rejection) in rejected {
                match rejection {
                    Rejection::Unscheduled => pending.push(config),
                    refusal => statuses.push((config, refusal.into())),
                }
            }
            pending.extend(count(self, candidates)?);
        }
        self.ask::<()>(&Request::Close)?;
        if pending.len() >= SUSPICIOUSLY_MANY && 2 * pending.len() > events.len() {
            return Err(Error::failed(format!(
                "{} events of `{}` open but never run: something else holds the counters, such as \
                 `perf stat -a` or a monitoring agent. Stop it, then repeat the command to carry on",
                pending.len(),
                self.source.pmu.name()
            )));
        }
        statuses.extend(pending.into_iter().map(|config| (config, Rejection::Unscheduled.into())));
        Ok(statuses)
    }

    pub(crate) fn pack(
        &mut self,
        events: Vec<Runnable>,
        limit: usize,
        reads: Reads,
        orders: usize,
    ) -> Result<Vec<Lineup>, Error> {
        let lineups: Vec<Lineup> = self.ask(&Request::Pack { events, limit, reads, orders })?;
        if let Some(perf) = &mut self.recording.metadata_mut().perf {
            perf.counters = perf.counters.max(lineups.iter().map(|group| group.events.len()).max());
        }
        Ok(lineups)
    }

    /// Runs `task` on each workload for the lineups that still run, and hands each lineup's result
    /// to `take`, with the numbers of the workload and the lineup. Returns which lineups were lost.
    pub(crate) fn over_workloads<T: DeserializeOwned>(
        &mut self,
        workloads: &[Entry],
        lineups: &[Lineup],
        task: impl Fn(Vec<Lineup>, u64) -> Task,
        mut take: impl FnMut(usize, usize, T),
    ) -> Result<Vec<bool>, Error> {
        let mut lost = vec![false; lineups.len()];
        let mut has_run = lineups.is_empty();
        for (workload, entry) in workloads.iter().enumerate() {
            let running: Vec<usize> = (0..lineups.len()).filter(|&index| !lost[index]).collect();
            if running.is_empty() {
                break;
            }
            let chosen = running.iter().map(|&index| lineups[index].clone()).collect();
            let task = task(chosen, self.random.u64(..));
            let Some(results) = self.count::<Vec<Option<T>>>(entry, task)? else { continue };
            has_run = true;
            for (index, result) in running.into_iter().zip(results) {
                match result {
                    Some(result) => take(workload, index, result),
                    None => lost[index] = true,
                }
            }
        }
        // Without a single window, every event would pass for silent.
        if has_run { Ok(lost) } else { Err(self.nothing_ran(workloads)) }
    }

    /// Makes the failures so far final. It is called before each batch.
    pub(crate) fn accept_failed_workloads(&mut self) {
        self.failed_earlier.clone_from(&self.recording.metadata().quality.failed_workloads);
    }

    /// What stops every workload is no fault of theirs, so the next run tries them again.
    fn nothing_ran(&mut self, workloads: &[Entry]) -> Error {
        let failed = &mut self.recording.metadata_mut().quality.failed_workloads;
        let causes = std::mem::replace(failed, self.failed_earlier.clone());
        let example = workloads.iter().find_map(|entry| causes.get_key_value(entry.name()));
        let example = example.map(|(name, cause)| format!(": {name} {cause}")).unwrap_or_default();
        Error::failed(format!(
            "no workload could be run{example}. Mend that, then repeat the command to carry on"
        ))
    }

    /// `None` if the workload cannot run, now or earlier.
    pub(crate) fn count<T: DeserializeOwned>(
        &mut self,
        entry: &Entry,
        task: Task,
    ) -> Result<Option<T>, Error> {
        if self.recording.has_failed(entry.name()) {
            return Ok(None);
        }
        let steps = match &task {
            Task::Profile { lineups, repeats, .. } => lineups.len() as u32 * repeats.unwrap_or(1),
            Task::Screen { lineups, .. } | Task::Echo { lineups, .. } => lineups.len() as u32 / 4,
            Task::Time => 0,
        };
        let timeout = self.source.options.workload_timeout;
        let patience = timeout.unwrap_or(PATIENCE + PATIENCE_PER_STEP * steps);
        let request = Request::Run { workload: entry.name().to_owned(), task };
        let cause = match self.call::<Result<T, String>>(&request, patience)? {
            Ok(Ok(answer)) => return Ok(Some(answer)),
            Ok(Err(reason)) => format!("cannot run ({reason})"),
            Err(failure) => failure.to_string(),
        };
        self.recording.fail_workload(entry.name(), cause, self.progress);
        Ok(None)
    }

    /// For requests that run no workload. Something outside killed a worker that dies in one.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Error> {
        let patience = PATIENCE + PATIENCE_PER_STEP * self.source.descriptors as u32;
        match self.call(request, patience)? {
            Ok(answer) => Ok(answer),
            Err(_) => self.call(request, patience)?.map_err(|failure| {
                Error::failed(format!("the worker {failure} while opening or closing events"))
            }),
        }
    }

    fn call<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        patience: Duration,
    ) -> Result<Result<T, Failure>, Error> {
        stop::check()?;
        let Reply { answer, tally } = match self.link.call(request, patience)? {
            Ok(reply) => reply,
            Err(failure) => return Ok(Err(failure)),
        };
        let metadata = self.recording.metadata_mut();
        metadata.quality.windows += tally.windows;
        for (reason, windows) in tally.rejected {
            *metadata.quality.rejected_windows.entry(reason).or_default() += windows;
        }
        if self.phase == Phase::Profiling {
            metadata.timing.window_seconds += tally.nanoseconds as f64 / 1e9;
        }
        self.disturbed_windows += tally.disturbed;
        let windows = metadata.quality.windows.max(FEWEST_WINDOWS_TO_JUDGE);
        if self.disturbed_windows as f64 > NOTABLY_DISTURBED * windows as f64 {
            self.warn(
                "Other tasks shared the CPU, and over 1% of windows were preempted in every \
                 attempt. Counts of misses and context switches may be high; use an idle --cpu.",
            );
        }
        serde_json::from_value(answer).map(Ok).map_err(Error::failed)
    }

    /// Tells the user now, and the reader of the report later, once.
    pub(crate) fn warn(&mut self, sentence: &str) {
        if !self.recording.metadata().notes.iter().any(|note| note == sentence) {
            self.progress.warn(sentence);
            self.recording.note(sentence);
        }
    }

    /// The status of an event that read zero on each of `counters` counters.
    pub(crate) fn silent(&self, counters: Option<usize>) -> EventStatus {
        let detail = match counters {
            None => String::new(),
            Some(1) => "no response on its one counter".to_owned(),
            Some(counters) => format!("no response on any of {counters} counters"),
        };
        let doubt = if self.may_be_filtered() { "; the hypervisor may filter it" } else { "" };
        EventStatus::new(Status::Silent, detail + doubt)
    }

    pub(crate) fn may_be_filtered(&self) -> bool {
        let metadata = &self.source.metadata;
        self.source.pmu.is_core() && !metadata.machine.hypervisor.is_empty() && !metadata.simulated
    }

    pub(crate) fn set_statuses(&mut self, statuses: Statuses) {
        for (config, status) in statuses {
            self.recording.set_status(EventId::raw(config), status);
        }
    }
}
